package views

import (
	"io"
	"slices"
	"strings"
	"testing"

	"kwhere/internal/config"
	"kwhere/internal/demo"
	"kwhere/internal/demo/sim"
	"kwhere/themes"
	"kwhere/ui/uitest"
)

// explore opens the explorer on any settings.
func explore(t testing.TB, settings config.Settings) (*uitest.Driver, *Explorer) {
	t.Helper()
	theme, err := themes.Load(themes.Dark, "")
	if err != nil {
		t.Fatal(err)
	}
	x, err := newExplorer(t.Context(), settings, theme, io.Discard)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(x.close)
	return uitest.New(t, x.shell), x
}

// simulate starts an empty, quiet cluster, and returns settings that reach it through ZooKeeper.
func simulate(t testing.TB, options sim.Options) (*sim.Cluster, config.Settings) {
	t.Helper()
	simulated, err := sim.Start(options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = simulated.Close() })
	settings := config.Settings{Name: "test", SecurityProtocol: "PLAINTEXT", LogDirs: simulated.LogDirs}
	settings.ZooKeeper.Connect = simulated.ZooKeeper
	return simulated, settings
}

// exploreDemo opens the explorer on the demo, with all its life.
func exploreDemo(t testing.TB) (*uitest.Driver, *Explorer) {
	t.Helper()
	running, err := demo.Start(t.Context(), demo.Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = running.Close() })
	screen, x := explore(t, running.Settings(config.Settings{}))
	screen.WaitFor("orders")
	return screen, x
}

// goTo opens a topic, a group ("billing (group)") or a screen by its name.
// The prompt offers what was known when it opened, so it is opened again until the name shows beside the typed one.
func goTo(screen *uitest.Driver, name string) {
	screen.WaitUntil(name+" among the prompt's choices", func(string) bool {
		screen.Type(":" + name)
		shown := screen.Screen()
		offered := !slices.ContainsFunc(strings.Fields(name), func(word string) bool { return strings.Count(shown, word) < 2 })
		if !offered {
			screen.Press("esc")
		}
		return offered
	})
	screen.Press("enter")
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestDemoIsLabelledAndShowsOwnersBesideTheISR(t *testing.T) {
	t.Parallel()
	screen, _ := exploreDemo(t)
	screen.WaitFor("demo · simulated", "zk /kafka", "1 offline")
	goTo(screen, "orders")
	screen.WaitFor("6 partitions · RF 3 · min ISR 2", "ISR", "billing billing-1", "fraud-check fraud")
}

// follow takes steps: keys, ":name" for the prompt, "=text" to type, and "?phrase" to wait for.
func follow(screen *uitest.Driver, steps []string) {
	for _, step := range steps {
		switch step[0] {
		case ':':
			goTo(screen, step[1:])
		case '=':
			screen.Type(step[1:])
		case '?':
			screen.WaitFor(step[1:])
		default:
			screen.Press(strings.Fields(step)...)
		}
	}
}
