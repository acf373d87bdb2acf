package e2e

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"
)

// runIn runs a tool in a folder, and returns what it printed. It has no deadline, since it may have to compile.
func runIn(t *testing.T, dir, name string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), name, args...)
	cmd.Dir = dir
	return strings.TrimSpace(runCommand(t, cmd, "").ok(t))
}

// installedCommand prepares an installed binary to run in an empty folder.
func installedCommand(t *testing.T, binary string, args ...string) *exec.Cmd {
	t.Helper()
	cmd := kwhereCommand(t, args...)
	cmd.Path, cmd.Dir = binary, t.TempDir()
	return cmd
}

func expectVersion(t *testing.T, binary, pattern string) {
	t.Helper()
	got := runCommand(t, installedCommand(t, binary, "--version"), "").ok(t)
	if !regexp.MustCompile(`^kwhere version ` + pattern + ` \(go`).MatchString(got) {
		t.Errorf("--version prints %q, want the version %s", got, pattern)
	}
}

func expectDemoToRun(t *testing.T, binary string) {
	t.Helper()
	cmd := installedCommand(t, binary, "demo")
	cmd.Env = append(cmd.Env, "PATH=") // it needs no other program
	term := openTerminal(t, cmd, 80, 24)
	term.waitFor("simulated", "audit_log")
	term.press("ctrl+c")
	if code := term.exitCode(); code != 0 {
		t.Errorf("the demo exits with %d:\n%s", code, term.Screen())
	}
}

func TestInstallFromTheArchive(t *testing.T) {
	if testing.Short() {
		t.Skip("-short leaves out the builds of a release")
	}
	if runtime.GOOS != "linux" && runtime.GOOS != "darwin" {
		t.Skip("there is no tar archive for " + runtime.GOOS)
	}
	tar, dist := needProgram(t, "tar"), t.TempDir()
	runIn(t, moduleRoot, "go", "run", "./internal/dev/release",
		"-draft", "-deb=false", "-version", "v1.2.3", "-targets", runtime.GOOS+"/"+runtime.GOARCH, "-o", dist)

	name := "kwhere_1.2.3_" + runtime.GOOS + "_" + runtime.GOARCH
	archive, err := os.ReadFile(filepath.Join(dist, name+".tar.gz"))
	must(t, err)
	sums, err := os.ReadFile(filepath.Join(dist, "SHA256SUMS"))
	must(t, err)
	if want := fmt.Sprintf("%x  %s.tar.gz\n", sha256.Sum256(archive), name); string(sums) != want {
		t.Errorf("the checksums are %q, want %q", sums, want)
	}

	runIn(t, dist, tar, "-xzf", name+".tar.gz")
	for _, file := range []string{"kwhere.1", "completions/kwhere.bash", "completions/_kwhere",
		"completions/kwhere.fish", "docs/install.md"} {
		text, err := os.ReadFile(filepath.Join(dist, name, file))
		if err != nil || !strings.Contains(string(text), "kwhere") {
			t.Errorf("%s holds %.100q, %v", file, text, err)
		}
	}
	binary := filepath.Join(dist, name, "kwhere")
	expectVersion(t, binary, `1\.2\.3`)
	expectDemoToRun(t, binary)
}

// TestInstallFromAClone sees only what is committed, so it finds a file that the build needs and git ignores.
func TestInstallFromAClone(t *testing.T) {
	if testing.Short() {
		t.Skip("-short leaves out the builds of a release")
	}
	prefix, err := exec.Command("git", "-C", moduleRoot, "rev-parse", "--show-prefix", "--verify", "HEAD").Output()
	if err != nil || prefix[0] != '\n' {
		t.Skip("this is not a git checkout, or there is no git")
	}
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no pseudo-terminals of this kind")
	}
	clone, bin := t.TempDir(), t.TempDir()
	t.Setenv("GOBIN", bin)
	binary := filepath.Join(bin, "kwhere")
	runIn(t, clone, "git", "clone", "--quiet", "--depth=1", "--no-tags", "file://"+moduleRoot, ".")

	runIn(t, clone, "go", "install", "-ldflags=-w", "-buildvcs=false", ".")
	expectVersion(t, binary, `[\d.]+-dev`)

	runIn(t, clone, "go", "install", "-ldflags=-w", "-buildvcs=true", ".")
	expectVersion(t, binary, `[\d.]+-dev\+`+runIn(t, clone, "git", "rev-parse", "HEAD")[:12])

	runIn(t, clone, "git", "update-ref", "refs/tags/v1.2.3", "HEAD")
	runIn(t, clone, "go", "install", "-ldflags=-w", "-buildvcs=true", ".")
	expectVersion(t, binary, `1\.2\.3`)

	must(t, os.RemoveAll(clone))
	expectDemoToRun(t, binary)
}
