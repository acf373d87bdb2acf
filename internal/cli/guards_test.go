package cli

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
)

func writeSettings(t *testing.T, lines ...string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "client.properties")
	if err := os.WriteFile(path, []byte(strings.Join(lines, "\n")), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestAClusterSavedAsReadOnlyRefusesChangesByEveryRoad(t *testing.T) {
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	c := simulate(t)
	file := writeSettings(t, "bootstrap.servers="+c.Brokers[0])
	run(t, "", "-F", file, "topics", "create", "orders", "--partitions", "1").expect(t, exitDone)
	run(t, "a\n", "-F", file, "produce", "orders").expect(t, exitDone)
	run(t, "", "clusters", "add", "prod", "-F", file, "--read-only").expect(t, exitDone)

	// Only the brokers' own list shows that the last two lead to the same cluster.
	for _, road := range [][]string{{"-F", file}, {"-b", c.Brokers[0]}, {"-b", c.Brokers[1]}, {"-z", c.ZooKeeper}} {
		for _, line := range []string{"topics purge orders --yes", "topics create more --partitions 1", "produce orders"} {
			run(t, "b\n", append(strings.Fields(line), road...)...).expect(t, exitFailed, "read-only mode is on", "under the name prod")
		}
		if o := run(t, "", append(road, "consume", "orders", "-o", "json")...).expect(t, exitDone); strings.Count(o.stdout, "\n") != 1 {
			t.Errorf("with %v, the topic has %s", road, o.stdout)
		}
	}
	run(t, "", "clusters", "add", "admin", "-F", file).expect(t, exitDone)
	run(t, "", "-c", "admin", "topics", "purge", "orders", "--yes").expect(t, exitDone, "Purged 1 offset")
}

func TestARegistrysLoginReachesNoOtherServer(t *testing.T) {
	t.Parallel()
	var asked, loggedIn atomic.Int32
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		asked.Add(1)
		if r.Header.Get("Authorization") != "" {
			loggedIn.Add(1)
		}
		w.WriteHeader(http.StatusUnauthorized)
	}))
	defer other.Close()
	own := httptest.NewServer(http.RedirectHandler(other.URL, http.StatusTemporaryRedirect))
	defer own.Close()
	file := writeSettings(t, "schema.registry.url="+own.URL, "basic.auth.user.info=u:hunter2")
	route := []string{"-F", file, "route", "--partitions", "3", "--key-format", "subject:orders-key", `"k"`}

	if o := run(t, "", route...); !strings.Contains(o.stderr, "it redirects to") || asked.Load() > 0 {
		t.Errorf("a redirect was followed %d times: %s", asked.Load(), o.stderr)
	}
	o := run(t, "", append(route, "--registry", other.URL)...)
	if !strings.Contains(o.stderr, "did not come with this registry") || asked.Load() == 0 || loggedIn.Load() > 0 {
		t.Errorf("%d of %d requests had the login: %s", loggedIn.Load(), asked.Load(), o.stderr)
	}
}

func TestARegistrysRefusalNamesTheLikelySlip(t *testing.T) {
	t.Parallel()
	registry := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusUnauthorized)
	}))
	defer registry.Close()
	file := writeSettings(t, "schema.registry.url="+registry.URL, "basic.auth.user.info=u:${PASSWORD}")
	o := run(t, "", "-F", file, "route", "--partitions", "3", "--key-format", "subject:orders-key", `"k"`)
	if !strings.Contains(o.stderr, "HTTP 401") || !strings.Contains(o.stderr, "line 2: a variable in the value is not expanded") {
		t.Error(o.stderr)
	}
}
