package views

import (
	"context"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kwhere/internal/cluster"
	"kwhere/internal/demo/sim"
	"kwhere/views/kit"
)

// joinGroup adds a member to the group g, on the topic orders. It neither reads nor commits.
func joinGroup(t *testing.T, simulated *sim.Cluster, clientID string, options ...kgo.Opt) *kgo.Client {
	t.Helper()
	client, err := kgo.NewClient(append([]kgo.Opt{
		kgo.SeedBrokers(simulated.Brokers...), kgo.ClientID(clientID), kgo.ConsumerGroup("g"), kgo.ConsumeTopics("orders"),
		kgo.Balancers(kgo.RangeBalancer()), kgo.DisableAutoCommit(), kgo.HeartbeatInterval(100 * time.Millisecond),
	}, options...)...)
	check(t, err)
	t.Cleanup(client.Close)
	return client
}

func showGroup(x *Explorer, name string) {
	x.session.Show(kit.Group{Key: cluster.GroupKey{Name: name}})
}

func TestGroupKeepsOwnersThroughARebalanceAndHistoryThroughAReturn(t *testing.T) {
	t.Parallel()
	simulated, settings := simulate(t, sim.Options{ConsumerOffsets: true})
	check(t, simulated.CreateTopic("orders", 2, nil))
	screen, x := explore(t, settings)
	showGroup(x, "g")
	screen.WaitFor("does not exist")
	holding, release := context.WithCancel(t.Context())
	joinGroup(t, simulated, "first", kgo.OnPartitionsRevoked(func(context.Context, *kgo.Client, map[string][]int32) { <-holding.Done() }))
	screen.WaitFor("Stable", "a first", "no commit", "first joined · 2 partitions assigned")

	second := joinGroup(t, simulated, "second")
	screen.WaitFor("PreparingRebalance", "last known owners", "a first?")
	release()
	screen.WaitFor("b second ←a", "← former owner", "second joined · 1 partition moved · took")
	joinGroup(t, simulated, "third")
	screen.Press("]")
	screen.WaitFor("1 idle", "b second 127.0.0.1 1 ", "c third", "third joined")

	screen.Press("esc")
	second.Close()
	showGroup(x, "g")
	screen.WaitFor("second left", "third joined")
	screen.Press("r")
	if shown := screen.WaitFor("4 rebalances known", "b second → c third partition 1"); strings.Contains(shown, "keeps rebalancing") {
		t.Error(shown)
	}
}

func TestGroupShowsARebalanceWhileLeadersHang(t *testing.T) {
	t.Parallel()
	simulated, settings := simulate(t, sim.Options{})
	check(t, simulated.CreateTopic("orders", 2, nil))
	settings.Kafka.Timeout = time.Hour
	joinGroup(t, simulated, "first")
	screen, x := explore(t, settings)
	showGroup(x, "g")
	screen.WaitFor("a first", "no commit")
	var hung atomic.Bool
	simulated.Kafka.ControlKey(int16(kmsg.ListOffsets), func(request kmsg.Request) (kmsg.Response, error, bool) {
		simulated.Kafka.KeepControl()
		if request.(*kmsg.ListOffsetsRequest).Topics[0].Partitions[0].Timestamp != -1 {
			return nil, nil, false // the members ask for the start, and only kwhere for the end
		}
		hung.Store(true)
		return nil, nil, true // no answer
	})
	screen.WaitUntil("a request that hangs", func(string) bool { return hung.Load() })
	joinGroup(t, simulated, "second")
	screen.WaitFor("b second ←a")
}

func TestGroupsOfTheDemo(t *testing.T) {
	t.Parallel()
	screen, x := exploreDemo(t)
	showGroup(x, "billing")
	screen.WaitFor("keeps rebalancing: billing-3", "LEADER ISR OWNER COMMITTED END LAG BEHIND", "ownership, last 5 min", "aaaaaaaa")
	showGroup(x, "nightly-export")
	screen.WaitFor("Empty", "nobody", "expired unread")
	showGroup(x, "analytics")
	screen.WaitFor("reads clicks", " min ")
	showGroup(x, "fraud-check")
	screen.Press("]")
	screen.WaitFor("KIP-848", "TARGET", "reached")
	x.session.Show(kit.Group{Key: cluster.GroupKey{Name: "legacy-mailer", InZooKeeper: true}})
	screen.WaitFor("legacy-mailer (zk)", "shipments-0", "ZooKeeper keeps no past")
	for _, keys := range [][]string{{"]"}, {"r", "+", "-", "]"}} {
		showGroup(x, "billing")
		screen.Press(keys...)
		screen.Resize(50, 12)
		screen.WaitFor("billing")
		screen.Resize(200, 60)
		screen.WaitFor("billing-3 left")
	}
}
