package e2e

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/exec"
	"reflect"
	"sync"
	"testing"
	"time"

	gocmp "github.com/google/go-cmp/cmp"

	"kwhere/internal/demo/apache"
)

// A test is an exported method of one of these suites, in any file:
//
//	func (s bothModes) TopicsAreListed(t *testing.T)
//
// Tests of the first three share a cluster and run a few at a time. They must leave the cluster working, touch
// only topics and groups of their own, and call neither t.Parallel nor t.Setenv.
type (
	bothModes     struct{ *cluster }
	zooKeeperMode struct{ *cluster }
	kraftMode     struct{ *cluster }

	// faults run in both modes, one at a time, after the others. The cluster is healed after each.
	faults struct{ *cluster }
	// zooKeeperFaults are those that need ZooKeeper, or that would show nothing new under KRaft.
	zooKeeperFaults struct{ *cluster }
)

const (
	testsAtOnce = 4

	// patience bounds each wait. It is long because machines are busy; a passing test never uses it up.
	patience = time.Minute
)

func TestZooKeeper(t *testing.T) {
	c := new(cluster)
	version := cmp.Or(os.Getenv("KWHERE_OLD_KAFKA"), apache.ZooKeeperVersion)
	runSuites(t, c, version, reflect.ValueOf(zooKeeperMode{c}), reflect.ValueOf(zooKeeperFaults{c}))
}

func TestKRaft(t *testing.T) {
	c := new(cluster)
	runSuites(t, c, apache.KRaftVersion, reflect.ValueOf(kraftMode{c}))
}

func runSuites(t *testing.T, c *cluster, version string, modeSuite reflect.Value, modeFaults ...reflect.Value) {
	options := c.withPlugins(t, install(t, version))
	// The first test that -run lets through starts the cluster, so a filter that matches none costs nothing.
	start := sync.OnceValue(func() error { return c.start(t, options) })
	run := func(test suiteTest, prepare func(*testing.T)) {
		t.Run(test.name, func(t *testing.T) {
			must(t, start())
			prepare(t)
			test.run(t)
		})
	}

	var running sync.WaitGroup
	slots := make(chan struct{}, testsAtOnce)
	for _, test := range testsOf(t, modeSuite, reflect.ValueOf(bothModes{c})) {
		slots <- struct{}{}
		running.Go(func() {
			defer func() { <-slots }()
			run(test, func(*testing.T) {})
		})
	}
	running.Wait()

	whole := true
	for _, test := range testsOf(t, append(modeFaults, reflect.ValueOf(faults{c}))...) {
		run(test, func(t *testing.T) {
			if !whole {
				t.Fatal("the cluster did not recover from an earlier fault")
			}
			t.Cleanup(func() {
				whole = false
				c.heal(t)
				whole = true
			})
		})
	}
}

type suiteTest struct {
	name string
	run  func(*testing.T)
}

func testsOf(t *testing.T, suites ...reflect.Value) []suiteTest {
	var tests []suiteTest
	for _, suite := range suites {
		for i := range suite.NumMethod() {
			name := suite.Type().Method(i).Name
			if run, ok := suite.Method(i).Interface().(func(*testing.T)); ok {
				tests = append(tests, suiteTest{name, run})
			} else if _, inherited := reflect.TypeFor[*cluster]().MethodByName(name); !inherited {
				t.Errorf("%s.%s is exported but is no func(*testing.T), so it would never run", suite.Type().Name(), name)
			}
		}
	}
	return tests
}

// install fetches a release unless it is cached, and skips the test if it cannot be had.
func install(t *testing.T, version string) *apache.Release {
	t.Helper()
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
	for deadline := time.Now().Add(patience); ; time.Sleep(100 * time.Millisecond) {
		err := check()
		if err == nil {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("still after %v: %v", patience, err)
		}
	}
}

// patiently returns a context for one step of a test. Unlike t.Context, it also works in a cleanup.
func patiently(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(t.Context()), 2*patience)
	t.Cleanup(cancel)
	return ctx
}
