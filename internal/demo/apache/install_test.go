//go:build unix

package apache

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

// These tests stand shell scripts in for Java and Maven. The real ones are tested in internal/dev/e2e.
const (
	java8       = `echo 'openjdk version "1.8.0_392"' >&2`
	java17      = `echo 'openjdk version "17.0.15" 2025-04-15' >&2`
	mavenCopies = `/bin/mkdir lib && : > lib/kafka_2.13-3.9.2.jar && : > lib/kafka_2.13-4.4.0.jar`
)

// machineWith leaves only the given programs on PATH, and an empty cache.
func machineWith(t *testing.T, programs map[string]string) {
	t.Helper()
	bin, cache := t.TempDir(), t.TempDir()
	for name, script := range programs {
		if err := os.WriteFile(filepath.Join(bin, name), []byte("#!/bin/sh\n"+script+"\n"), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("PATH", bin)
	t.Setenv("JAVA_HOME", "")
	t.Setenv("HOME", cache)
	t.Setenv("XDG_CACHE_HOME", cache)
}

func TestInstallNamesWhatIsMissing(t *testing.T) {
	for name, test := range map[string]struct {
		version  string
		programs map[string]string
		want     string
	}{
		"no Java":     {"3.9", nil, "needs Java 8 or later, but java was not found; install"},
		"old Java":    {"4.4", map[string]string{"java": java8}, "java is Java 8; install"},
		"broken Java": {"4.4", map[string]string{"java": "echo No runtime present.; exit 1"}, `does not run ("No runtime present.")`},
		"no Maven":    {"3.9", map[string]string{"java": java8}, "install Maven"},
		"no jars": {
			"4.99.1", map[string]string{"java": java17,
				"mvn": "echo '[ERROR] Could not find artifact'; echo '[ERROR] Re-run with -X'; exit 1"},
			"settings.xml. Maven said:\nCould not find artifact",
		},
	} {
		t.Run(name, func(t *testing.T) {
			machineWith(t, test.programs)
			_, err := Install(t.Context(), test.version, nil)
			if !errors.Is(err, ErrUnavailable) || !strings.Contains(err.Error(), test.want) {
				t.Errorf("got %v, want an ErrUnavailable with %q", err, test.want)
			}
		})
	}
}

func TestInstallsAtOnceShareOneCacheEntry(t *testing.T) {
	machineWith(t, map[string]string{"java": java17, "mvn": mavenCopies})
	var installs sync.WaitGroup
	for range 3 {
		installs.Go(func() {
			if _, err := Install(t.Context(), "3.9", nil); err != nil {
				t.Error(err)
			}
		})
	}
	installs.Wait()

	if err := os.Remove(filepath.Join(os.Getenv("PATH"), "mvn")); err != nil {
		t.Fatal(err)
	}
	release, err := Install(t.Context(), "3.9.2", nil)
	if err != nil {
		t.Fatalf("cached jars still need Maven: %v", err)
	}
	if entries, _ := os.ReadDir(release.Dir()); len(entries) != 1 || entries[0].Name() != "lib" {
		t.Errorf("the cache holds %v, want only lib", entries)
	}
}

func TestFailedStartShowsTheLogAndLeavesNothing(t *testing.T) {
	machineWith(t, map[string]string{"mvn": mavenCopies, "java": `case "$*" in
		-version) ` + java17 + `;;
		*kafka.Kafka*) printf 'ERROR Invalid value\n\tat a.Frame\n'; exit 1;;
	esac`})
	temp := t.TempDir()
	t.Setenv("TMPDIR", temp)
	_, err := Start(t.Context(), Options{Version: "4.4", Brokers: 1})
	if want := "broker-1 ended (exit status 1); its log ends:\nERROR Invalid value"; err == nil || !strings.HasSuffix(err.Error(), want) {
		t.Errorf("got %v, want it to end in %q", err, want)
	}
	if errors.Is(err, ErrUnavailable) {
		t.Error("a broker that fails counts as unavailable, so tests would skip")
	}
	if left, _ := os.ReadDir(temp); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}
