package views

import (
	"os"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"

	"kwhere/internal/config"
	"kwhere/internal/config/configfile"
	"kwhere/ui/uitest"
)

// exploreNothing starts as a bare kwhere does, for a user with these clusters.
func exploreNothing(t *testing.T, flags config.Flags, clusters ...configfile.Cluster) (*uitest.Driver, *Explorer) {
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	for _, c := range clusters {
		check(t, configfile.Add(c))
	}
	settings, err := config.Resolve(t.Context(), flags)
	check(t, err)
	return explore(t, settings)
}

func brokerWithTopic(t *testing.T, topic string, options ...kfake.Opt) string {
	broker, err := kfake.NewCluster(append(options, kfake.NumBrokers(1), kfake.SeedTopics(1, topic))...)
	check(t, err)
	t.Cleanup(broker.Close)
	return broker.ListenAddrs()[0]
}

// fillInCluster moves to a field and types, or for a choice picks.
func fillInCluster(t *testing.T, screen *uitest.Driver, label, value string) {
	t.Helper()
	pressUntil := func(key, wanted string) {
		for presses := 0; !strings.Contains(screen.Screen(), wanted); presses++ {
			screen.Press(key)
			if presses > 30 {
				t.Fatalf("no %q in:\n%s", wanted, screen.Screen())
			}
		}
	}
	pressUntil("tab", "▸ "+label+"  ")
	if strings.Contains(screen.Screen(), "‹ ") {
		pressUntil("right", "‹ "+value+" ›")
		return
	}
	screen.Press("ctrl+u")
	screen.Type(value)
}

func TestWithNoClusterTheDemoIsOneKeyAway(t *testing.T) {
	screen, _ := exploreNothing(t, config.Flags{})
	screen.WaitFor("add your cluster", "demo")
	screen.Press("enter")
	screen.WaitFor("demo · simulated", "orders")
}

func TestSwitchingTakesEachClustersOwnReadOnlyFlag(t *testing.T) {
	clusters := []configfile.Cluster{
		{Name: "prod", Color: "red", ReadOnly: true, Brokers: brokerWithTopic(t, "of-prod")},
		{Name: "test", Brokers: brokerWithTopic(t, "of-test")},
	}
	for _, flag := range []bool{false, true} {
		screen, x := exploreNothing(t, config.Flags{ReadOnly: flag}, clusters...)
		screen.WaitFor("● prod", "PLAINTEXT read-only")
		screen.Press("enter")
		screen.WaitFor("of-prod")
		if !x.ReadOnly() {
			t.Error("prod can be changed")
		}
		goTo(screen, "clusters")
		screen.WaitFor("read-only · open")
		screen.Press("j", "enter")
		screen.WaitFor("of-test")
		if x.ReadOnly() != flag {
			t.Errorf("with --read-only=%v, test is read-only: %v", flag, x.ReadOnly())
		}
	}
}

func TestAClusterIsTriedBeforeItIsSaved(t *testing.T) {
	t.Setenv("KWHERE_TEST_SECRET", "hunter2")
	addr := brokerWithTopic(t, "guarded", kfake.EnableSASL(), kfake.Superuser("SCRAM-SHA-512", "alice", "hunter2"))
	screen, _ := exploreNothing(t, config.Flags{})
	screen.Press("N")
	for _, field := range [][2]string{{"name", "prod"}, {"brokers", addr}, {"security", "SASL_PLAINTEXT"},
		{"user", "alice"}, {"password", "hunter3"}} {
		fillInCluster(t, screen, field[0], field[1])
	}
	if strings.Contains(screen.Screen(), "hunter") {
		t.Errorf("the password shows:\n%s", screen.Screen())
	}
	screen.Press("enter")
	screen.WaitFor("Cannot connect", "authentication failed", "save anyway")
	if _, err := os.Stat(configfile.Path()); err == nil {
		t.Error("it was saved")
	}

	screen.Press("enter")
	fillInCluster(t, screen, "passwords are", "in environment variables")
	if strings.Contains(screen.Screen(), "hunter") {
		t.Errorf("the password shows:\n%s", screen.Screen())
	}
	fillInCluster(t, screen, "password", "KWHERE_TEST_SECRET")
	screen.Press("enter")
	screen.WaitFor("prod", "guarded")
	if saved, _ := os.ReadFile(configfile.Path()); !strings.Contains(string(saved), "env: KWHERE_TEST_SECRET") ||
		strings.Contains(string(saved), "hunter") {
		t.Errorf("the config file is:\n%s", saved)
	}
}

func TestConnectingOnceSavesNothing(t *testing.T) {
	screen, _ := exploreNothing(t, config.Flags{})
	screen.Press("o", "enter")
	screen.WaitFor("give brokers")
	screen.Type(brokerWithTopic(t, "passing"))
	screen.Press("enter")
	screen.WaitFor("passing")
	if _, err := os.Stat(configfile.Path()); err == nil {
		t.Error("a config file was written")
	}
}

func TestAFaultyClusterIsExplainedAndCanBeRemoved(t *testing.T) {
	screen, _ := exploreNothing(t, config.Flags{}, configfile.Cluster{Name: "old", Properties: "gone.properties"})
	screen.WaitFor("has a fault")
	screen.Press("enter")
	screen.WaitFor("Cannot open old", "cannot read")
	screen.Press("esc", "d")
	screen.WaitFor("tells which default")
	screen.Press("D", "y")
	if file, err := configfile.Load(); err != nil || len(file.Clusters) > 0 || file.Default != "" {
		t.Errorf("the file still has %v, %v", file, err)
	}
}
