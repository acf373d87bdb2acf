package e2e

import (
	"cmp"
	"os"
	"reflect"
	"sync"
	"testing"

	"kwhere/internal/demo/apache"
)

// A test is an exported method of one of these suites, in any file that is not a _test.go file:
//
//	func (s bothModes) TopicsAreListed(t *testing.T)
//
// Tests of the first three share a cluster and run a few at a time. They must leave the cluster working, touch
// only topics and groups of their own, and call neither t.Parallel nor t.Setenv.
type (
	bothModes     struct{ *cluster }
	zooKeeperMode struct{ *cluster }
	kraftMode     struct{ *cluster }

	// faults run in both modes, one at a time. The cluster is healed after each.
	faults struct{ *cluster }
	// zooKeeperFaults are those that need ZooKeeper, or that would show nothing new under KRaft.
	zooKeeperFaults struct{ *cluster }

	// comparisons run in both modes, one at a time, since their load would disturb other tests.
	comparisons struct{ *cluster }
)

const testsAtOnce = 4

// Mode says where a cluster keeps its metadata.
type Mode int

// The modes.
const (
	ZooKeeper Mode = iota
	KRaft
)

func (m Mode) version() string {
	if m == KRaft {
		return apache.KRaftVersion
	}
	return cmp.Or(os.Getenv("KWHERE_OLD_KAFKA"), apache.ZooKeeperVersion)
}

// RunShared runs the tests that share a working cluster.
func RunShared(t *testing.T, mode Mode) {
	c, start := lazyCluster(t, mode)
	ofMode := reflect.ValueOf(zooKeeperMode{c})
	if mode == KRaft {
		ofMode = reflect.ValueOf(kraftMode{c})
	}
	runTogether(t, start, testsOf(t, ofMode, reflect.ValueOf(bothModes{c})))
}

// RunFaults runs the tests that stop, freeze or reconfigure servers.
func RunFaults(t *testing.T, mode Mode) {
	c, start := lazyCluster(t, mode)
	tests := testsOf(t, reflect.ValueOf(faults{c}))
	if mode == ZooKeeper {
		tests = append(testsOf(t, reflect.ValueOf(zooKeeperFaults{c})), tests...)
	}
	c.runInTurn(t, start, tests)
}

// RunComparison runs the comparison with kcat.
func RunComparison(t *testing.T, mode Mode) {
	c, start := lazyCluster(t, mode)
	c.runInTurn(t, start, testsOf(t, reflect.ValueOf(comparisons{c})))
}

// lazyCluster returns a cluster of three brokers that runs from the first call of start.
// So a -run filter that matches no test costs nothing.
func lazyCluster(t *testing.T, mode Mode) (c *cluster, start func() error) {
	c = new(cluster)
	options := c.withPlugins(t, install(t, mode.version()))
	return c, sync.OnceValue(func() error { return c.start(t, options) })
}

// runTogether runs a few tests at a time.
func runTogether(t *testing.T, start func() error, tests []suiteTest) {
	var running sync.WaitGroup
	slots := make(chan struct{}, testsAtOnce)
	for _, test := range tests {
		slots <- struct{}{}
		running.Go(func() {
			defer func() { <-slots }()
			t.Run(test.name, func(t *testing.T) {
				must(t, start())
				test.run(t)
			})
		})
	}
	running.Wait()
}

// runInTurn runs one test at a time, and heals the cluster after each.
func (c *cluster) runInTurn(t *testing.T, start func() error, tests []suiteTest) {
	healthy := true
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			must(t, start())
			if !healthy {
				t.Fatal("the cluster did not recover from an earlier fault")
			}
			t.Cleanup(func() {
				healthy = false
				c.heal(t)
				healthy = true
			})
			test.run(t)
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
			run, isTest := suite.Method(i).Interface().(func(*testing.T))
			_, inherited := reflect.TypeFor[*cluster]().MethodByName(name)
			switch {
			case isTest:
				tests = append(tests, suiteTest{name, run})
			case !inherited:
				t.Errorf("%s.%s is exported but is no func(*testing.T), so it would never run", suite.Type().Name(), name)
			}
		}
	}
	return tests
}
