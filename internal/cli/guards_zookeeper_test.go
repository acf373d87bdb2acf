package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"kwhere/internal/config/configfile"
	"kwhere/internal/dev/porttest"
)

func TestAClusterSavedAsReadOnlyByItsZooKeeperIsSoAtItsBrokers(t *testing.T) {
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	c, other := simulate(t), simulate(t)
	run(t, "", "-b", c.Brokers[0], "topics", "create", "orders", "--partitions", "1").expect(t, exitDone)
	refuses := func() {
		t.Helper()
		for _, line := range []string{"topics delete orders --yes", "produce orders"} {
			run(t, "a\n", append(strings.Fields(line), "-b", c.Brokers[1])...).expect(t, exitFailed, "under the name prod")
		}
	}
	run(t, "", "clusters", "add", "prod", "-z", c.ZooKeeper, "--read-only").expect(t, exitDone)
	refuses()

	// An entry that was written by hand learns its brokers when it is used.
	if err := os.RemoveAll(filepath.Join(configfile.Dir(), "brokers")); err != nil {
		t.Fatal(err)
	}
	run(t, "", "-c", "prod", "brokers").expect(t, exitDone)
	refuses()

	run(t, "", "clusters", "add", "away", "-z", porttest.Closed(t), "--read-only", "--timeout", "200ms").
		expect(t, exitDone, "away is not yet read-only at its brokers' own addresses")
	o := run(t, "", "-b", other.Brokers[0], "topics", "create", "t", "--partitions", "1").expect(t, exitDone)
	if strings.Contains(o.stderr, "read-only") {
		t.Errorf("another cluster: %s", o.stderr)
	}
}

func TestALoginThatCameWithAZooKeeperReachesNoOtherBroker(t *testing.T) {
	t.Parallel()
	c := simulate(t)
	file := writeSettings(t, "zookeeper.connect="+c.ZooKeeper, "security.protocol=SASL_PLAINTEXT", "sasl.mechanism=PLAIN",
		"sasl.username=u", "sasl.password=hunter2")
	run(t, "", "-F", file, "-b", porttest.Closed(t), "topics").expect(t, exitUsage, "came with other servers", "-X bootstrap.servers=")
}
