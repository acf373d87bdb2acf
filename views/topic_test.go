package views

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kwhere/internal/demo/sim"
)

func TestTopicKeepsItsLastOwnersThroughARebalance(t *testing.T) {
	t.Parallel()
	simulated, settings := simulate(t, sim.Options{})
	check(t, simulated.CreateTopic("orders", 2, nil))
	holding, release := context.WithCancel(t.Context())
	defer release()
	hold := func(context.Context, *kgo.Client, map[string][]int32) { <-holding.Done() }
	first := joinGroup(t, simulated, "first", kgo.OnPartitionsRevoked(hold))
	screen, _ := explore(t, settings)
	screen.WaitFor("▸ orders")
	screen.Press("enter")
	screen.WaitFor("g first no commit")
	first.CommitOffsetsSync(t.Context(), map[string]map[int32]kgo.EpochOffset{"orders": {0: {Epoch: -1}}}, nil)

	joinGroup(t, simulated, "second")
	screen.WaitFor("g first? 0", "g first? no commit", "last known owner")
	release()
	screen.WaitFor("g first 0", "g second no commit")
}

func TestFiguresFromBeforeTheBrokersDiedDoNotPassForFresh(t *testing.T) {
	t.Parallel()
	simulated, settings := simulate(t, sim.Options{})
	check(t, simulated.CreateTopic("orders", 1, nil))
	screen, _ := explore(t, settings)
	screen.WaitFor("▸ orders")
	screen.Press("enter")
	screen.WaitFor("0/s 0 B")
	simulated.StopBrokers()
	if shown := screen.WaitFor("ZooKeeper's view", "offsets, owners and lag are "); strings.Contains(shown, "0/s") {
		t.Errorf("an old rate shows:\n%s", shown)
	}
}

func TestFiguresGiveTheirAgeWhileABrokerHangs(t *testing.T) {
	t.Parallel()
	simulated, settings := simulate(t, sim.Options{})
	settings.Kafka.Timeout = time.Minute
	check(t, simulated.CreateTopic("orders", 1, nil))
	joinGroup(t, simulated, "first")
	var hanging atomic.Bool
	simulated.Kafka.ControlKey(kmsg.ListOffsets.Int16(), func(kmsg.Request) (kmsg.Response, error, bool) {
		simulated.Kafka.KeepControl()
		return nil, nil, hanging.Load() // handled without a reply
	})
	screen, _ := explore(t, settings)
	screen.Press("2")
	screen.WaitFor("g classic Stable 1")
	screen.Press("1")
	screen.WaitFor("orders 1 3 0/s")
	screen.Press("enter")
	screen.WaitFor("g first")
	hanging.Store(true)
	screen.WaitFor("offsets, owners and lag are ")
	screen.Press("esc")
	screen.WaitFor("orders 1 3 ?")
	screen.Press("2")
	screen.WaitFor("states and lag are ")
}

func TestBigClusterReadsTheRowsInView(t *testing.T) {
	t.Parallel()
	simulated, settings := simulate(t, sim.Options{EmptyTopics: 250})
	client, err := kgo.NewClient(kgo.SeedBrokers(simulated.Brokers...))
	check(t, err)
	defer client.Close()
	var offsets kadm.Offsets
	offsets.AddOffset("topic-00000", 0, 0, -1)
	for i := range 120 {
		check(t, kadm.NewClient(client).CommitAllOffsets(t.Context(), fmt.Sprintf("group-%03d", i), offsets))
	}
	screen, _ := explore(t, settings)
	screen.WaitFor("2,500 partitions", "topic-00000 10 3 0/s")
	screen.Press("G")
	screen.WaitFor("topic-00249 10 3 0/s")
	screen.Press("2")
	screen.WaitFor("group-000 offsets only Empty 0 0")
	screen.Press("G")
	screen.WaitFor("group-119 offsets only Empty 0 0")
}

func TestOneFailingLeaderCostsOnlyItsOwnFigures(t *testing.T) {
	t.Parallel()
	simulated, settings := simulate(t, sim.Options{})
	check(t, simulated.CreateTopic("orders", 2, nil))
	check(t, simulated.SetReplicas("orders", 0, 1))
	check(t, simulated.SetReplicas("orders", 1, 2))
	simulated.Kafka.ControlKey(kmsg.ListOffsets.Int16(), func(kmsg.Request) (kmsg.Response, error, bool) {
		simulated.Kafka.KeepControl()
		if simulated.Kafka.CurrentNode() == 2 {
			return nil, errors.New("hang up"), true
		}
		return nil, nil, false
	})
	screen, _ := explore(t, settings)
	screen.WaitFor("incomplete: broker 2", "orders 2 1 ?")
	screen.Press("enter")
	screen.WaitFor("incomplete: broker 2", "0 1 1 1 0 0 0 0/s", "1 2 2 2 ? ? ? ?")
}
