package e2e

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"reflect"
	"testing"
	"time"

	gocmp "github.com/google/go-cmp/cmp"

	"kwhere/internal/demo/apache"
)

// maxWait bounds each wait. It is long because machines are busy; a passing test never uses it up.
const maxWait = time.Minute

// install fetches a release unless it is cached, and skips the test if it cannot be had.
func install(t *testing.T, version string) *apache.Release {
	t.Helper()
	if testing.Short() {
		t.Skip("-short leaves out the tests on real Kafka")
	}
	release, err := apache.Install(t.Context(), version, t.Output())
	if errors.Is(err, apache.ErrUnavailable) {
		unavailable(t, err)
	}
	must(t, err)
	return release
}

// needProgram returns the path of a program, and skips the test if there is none.
func needProgram(t *testing.T, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		unavailable(t, err)
	}
	return path
}

// unavailable skips a test for want of a tool, or fails it where every test has to run.
func unavailable(t *testing.T, why error) {
	t.Helper()
	if os.Getenv("KWHERE_REQUIRE_KAFKA") == "1" {
		t.Fatalf("KWHERE_REQUIRE_KAFKA=1 allows no skip: %v", why)
	}
	t.Skip(why)
}

// expectSame makes a diff only on failure: one of large values takes many seconds.
func expectSame[T any](t *testing.T, what string, want, got T) {
	t.Helper()
	if !reflect.DeepEqual(want, got) {
		t.Errorf("%s (-want +got):\n%.3000s", what, gocmp.Diff(want, got))
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// eventually repeats check until it returns nil, and fails the test with its last error if it never does.
func eventually(t *testing.T, check func() error) {
	t.Helper()
	for deadline := time.Now().Add(maxWait); ; time.Sleep(100 * time.Millisecond) {
		err := check()
		if err == nil {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("still after %v: %v", maxWait, err)
		}
	}
}

// stepContext returns a context for one step of a test. Unlike t.Context, it also works in a cleanup.
func stepContext(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(t.Context()), 2*maxWait)
	t.Cleanup(cancel)
	return ctx
}
