package views

import (
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kwhere/internal/demo/sim"
	"kwhere/kafka"
	"kwhere/ui"
	"kwhere/ui/uitest"
)

// operate opens the explorer on the topic orders, whose one partition on broker 1
// has five records, of which the stopped group billing has read three.
func operate(t *testing.T, readOnly bool) (*uitest.Driver, *Explorer, *sim.Cluster) {
	t.Parallel()
	simulated, settings := simulate(t, sim.Options{})
	check(t, simulated.CreateTopic("orders", 1, nil))
	check(t, simulated.SetReplicas("orders", 0, 1))
	producer, err := kgo.NewClient(kgo.SeedBrokers(simulated.Brokers...), kgo.DefaultProduceTopic("orders"), kgo.ProducerLinger(0))
	check(t, err)
	defer producer.Close()
	for range 5 {
		check(t, producer.ProduceSync(t.Context(), kgo.StringRecord("v")).FirstErr())
	}
	client := kafka.NewClient(kafka.Config{Brokers: simulated.Brokers})
	defer client.Close()
	check(t, client.SetCommits(t.Context(), "billing", kafka.Offsets{{Topic: "orders"}: 3}))
	check(t, client.CreateACLs(t.Context(), []kafka.ACL{
		{Principal: "User:bob", Host: "*", Operation: "Read", ResourceType: "Topic", ResourceName: "ord", Prefixed: true},
	}))

	settings.Kafka.ReadOnly = readOnly
	screen, x := explore(t, settings)
	screen.WaitFor("orders", "billing")
	return screen, x, simulated
}

// fillIn types into a form's fields in turn, and submits it.
func fillIn(screen *uitest.Driver, values ...string) {
	for _, value := range values {
		if value != "" {
			screen.Press("ctrl+u")
			screen.Type(value)
		}
		screen.Press("tab")
	}
	screen.Press("enter")
}

func agree(screen *uitest.Driver, plan string, result string) {
	screen.WaitFor("on cluster test", plan)
	screen.Press("enter", "y") // enter must do nothing here
	screen.WaitFor(result)
}

func TestATopicIsCreatedGrownAndConfigured(t *testing.T) {
	screen, _, simulated := operate(t, false)
	screen.Press("N")
	fillIn(screen, "orders", "2", "", "")
	screen.WaitFor("New topic", "already exists")
	fillIn(screen, "refunds")
	agree(screen, "partitions none → 2", "Created topic refunds with 2 partitions of 3 replicas each.")
	screen.Press("enter")

	screen.WaitFor("▸ refunds")
	screen.Press("+")
	fillIn(screen, "4")
	agree(screen, "50% of keys will move", "Topic refunds has 4 partitions.")
	screen.Press("enter", "C")
	fillIn(screen, "retention.ms", "60000")
	agree(screen, "lower retention.ms", "Topic refunds has retention.ms=60000.")
	if got := len(simulated.Kafka.PartitionInfos("refunds")); got != 4 {
		t.Errorf("%d partitions", got)
	}
}

func TestPurgingAndDeletingNeedTheNameTyped(t *testing.T) {
	screen, _, simulated := operate(t, false)
	screen.Press("enter", "X")
	fillIn(screen, "4")
	screen.WaitFor("offsets 0 to 4 → offsets 4 to 4", "have not read them all: billing")
	fillIn(screen, "orders")
	screen.WaitFor("Purged 4 offsets")

	screen.Press("enter", "D")
	screen.WaitFor("on cluster test", "lose their commits: billing")
	fillIn(screen, "y")
	screen.WaitFor("type orders exactly")
	if simulated.Kafka.TopicInfo("orders") == nil {
		t.Fatal("the topic is gone before its name was typed")
	}
	fillIn(screen, "orders")
	screen.WaitFor("Deleted topic orders.")
	screen.Press("enter")
	screen.WaitFor("No topics yet")
}

func TestAResetCanBeUndoneAndAGroupDeleted(t *testing.T) {
	screen, _, _ := operate(t, false)
	screen.Press("2")
	screen.WaitFor("▸ billing")
	screen.Press("enter", "R")
	screen.WaitFor("position")
	fillIn(screen, "earliest")
	agree(screen, "orders-0 3 → 0 (-3)", "read the commits back")
	screen.Press("u")
	agree(screen, "orders-0 0 → 3 (+3)", "read the commits back")
	screen.Press("enter", "D")
	screen.WaitFor("orders-0 3 → no commit")
	fillIn(screen, "billing")
	screen.WaitFor("Deleted group billing.")
}

func TestWhatCannotBeChangedSaysWhy(t *testing.T) {
	t.Parallel()
	screen, _ := exploreDemo(t)
	screen.WaitFor("billing")
	goTo(screen, "billing (group)")
	screen.Press("R")
	screen.WaitFor("group billing is active")
	screen.Press("esc")
	goTo(screen, kafka.OffsetsTopic)
	for key, label := range map[string]string{"+": "grow", "X": "purge", "D": "delete topic"} {
		screen.Press(key)
		screen.WaitFor(label + " is unavailable: topic " + kafka.OffsetsTopic + " is internal")
	}
}

// holdMove has the controller report orders-0 as moving from broker 1 to 2 for as long as the flag is set.
func holdMove(simulated *sim.Cluster) *atomic.Bool {
	moving := new(atomic.Bool)
	simulated.Kafka.ControlKey(kmsg.AlterPartitionAssignments.Int16(), func(req kmsg.Request) (kmsg.Response, error, bool) {
		moving.Store(req.(*kmsg.AlterPartitionAssignmentsRequest).Topics[0].Partitions[0].Replicas != nil)
		return nil, nil, false
	})
	simulated.Kafka.ControlKey(kmsg.ListPartitionReassignments.Int16(), func(req kmsg.Request) (kmsg.Response, error, bool) {
		simulated.Kafka.KeepControl()
		reply := req.ResponseKind().(*kmsg.ListPartitionReassignmentsResponse)
		reply.Topics = []kmsg.ListPartitionReassignmentsResponseTopic{{Topic: "orders",
			Partitions: []kmsg.ListPartitionReassignmentsResponseTopicPartition{
				{Replicas: []int32{2, 1}, AddingReplicas: []int32{2}, RemovingReplicas: []int32{1}},
			}}}
		return reply, nil, moving.Load()
	})
	return moving
}

func TestAThrottledMoveIsWatchedAndGuardedUntilItIsCleared(t *testing.T) {
	screen, x, simulated := operate(t, false)
	moving := holdMove(simulated)
	screen.Press("R")
	fillIn(screen, "2", "", "", "1KiB")
	agree(screen, "throttle of broker 2 none → 1 KiB/s", "1 partition moving")
	screen.WaitFor("throttled", "orders-0 1 2")

	x.Leave(func() { t.Error("left without a question") })
	screen.WaitFor("moving under a throttle")
	screen.Press("n", "X")
	screen.WaitFor("moving to 2 → 1")
	screen.Press("n", "esc")

	moving.Store(false)
	screen.WaitFor("are in place. The throttle is cleared.")
	left := false
	x.Leave(func() { left = true })
	if !left {
		t.Error("the finished move still holds the explorer open")
	}
}

func TestLeadersAreElected(t *testing.T) {
	screen, _, simulated := operate(t, false)
	screen.Press("E")
	screen.WaitFor("lead already")
	check(t, simulated.SetReplicas("orders", 0, 2, 1))
	screen.Press("enter", "E")
	agree(screen, "broker 1 → broker 2", "Handed 1 partition")
}

func TestACLsAreListedAddedCheckedAndDeleted(t *testing.T) {
	screen, _, _ := operate(t, false)
	screen.Press("a")
	screen.WaitFor("from the brokers", "apply to topic orders", "User:bob allow Read Topic ord prefixed *")
	screen.Press("N")
	fillIn(screen, "alice", "", "", "", "", "", "Write")
	agree(screen, "allow User:alice Write on topic orders", "Added 1 rule.")
	screen.Press("enter")
	screen.WaitFor("User:alice allow Write")

	screen.Press("c")
	fillIn(screen, "bob")
	screen.WaitFor("Read allowed allow User:bob Read on topics that start with ord", "Write denied no rule allows it",
		"Describe allowed implied by")
	screen.Press("enter", "f")
	fillIn(screen, "alice")
	screen.WaitGone("User:bob")

	screen.Press("D")
	screen.WaitFor("Delete 1 rule", "on cluster test")
	fillIn(screen, "User:alice")
	screen.WaitFor("Deleted 1 rule.")
	screen.Press("enter")
	screen.WaitFor("1 rule · from the brokers", "No rules.")
}

func TestReadOnlyModeTurnsOffEveryWritingAction(t *testing.T) {
	screen, x, simulated := operate(t, true)
	holdMove(simulated).Store(true)
	changing := simulated.Kafka.Fault(kfake.Fault{Observe: true, Count: -1, Keys: []kmsg.Key{
		kmsg.CreateTopics, kmsg.CreatePartitions, kmsg.DeleteTopics, kmsg.DeleteRecords, kmsg.IncrementalAlterConfigs, kmsg.ElectLeaders,
		kmsg.AlterPartitionAssignments, kmsg.OffsetCommit, kmsg.OffsetDelete, kmsg.DeleteGroups,
		kmsg.CreateACLs, kmsg.DeleteACLs, kmsg.Produce,
	}})
	var refused []string
	for _, visit := range []struct{ keys, shows string }{
		{"1", "▸ orders"}, {"enter", "1 partition"}, {"c", "cleanup.policy"}, {"1 W", "1 partition moving"},
		{"2", "▸ billing"}, {"enter", "orders-0"}, {"a", "apply to group billing"}, {"1 a", "User:bob"},
	} {
		screen.Press(strings.Fields(visit.keys)...)
		screen.WaitFor(visit.shows)
		for _, action := range slices.DeleteFunc(x.shell.Top().Actions(), func(a ui.Action) bool { return !a.Writes }) {
			screen.Press(action.Keys[0])
			screen.WaitFor(action.Label + " is unavailable: read-only")
			refused = append(refused, action.Label)
		}
	}
	for _, label := range []string{"new topic", "edit", "set a config", "grow", "elect leaders", "reassign", "purge", "delete topic",
		"cancel moves", "reset offsets", "delete group", "new rules", "delete", "delete matching"} {
		if !slices.Contains(refused, label) {
			t.Errorf("%q was not refused", label)
		}
	}
	if changing.Hits() > 0 {
		t.Errorf("%d changing requests were sent", changing.Hits())
	}
}
