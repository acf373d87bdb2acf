package sim_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kwhere/internal/demo/sim"
)

// journalReader returns a function that reads on in one partition of
// __consumer_offsets until it has seen the given records, in that order.
func (r *rig) journalReader(partition int32) func(want ...string) {
	cl := r.client(kgo.ConsumePartitions(map[string]map[int32]kgo.Offset{"__consumer_offsets": {partition: kgo.NewOffset().AtStart()}}))
	return func(want ...string) {
		r.t.Helper()
		var seen []string
		for len(want) > 0 {
			records := cl.PollRecords(r.ctx, 1).Records()
			if len(records) == 0 {
				r.t.Fatalf("saw %q, and not %q", seen, want)
			}
			seen = append(seen, summary(records[0]))
			if seen[len(seen)-1] == want[0] {
				want = want[1:]
			}
		}
	}
}

func summary(r *kgo.Record) string {
	switch keyType := r.Key[1]; {
	case r.Value == nil:
		return fmt.Sprint("tombstone of type ", keyType)
	case keyType == 1:
		key, value := kmsg.NewOffsetCommitKey(), kmsg.NewOffsetCommitValue()
		return fmt.Sprintf("commit %[2]v %[3]v at %[4]v (%[1]v)",
			errors.Join(key.ReadFrom(r.Key), value.ReadFrom(r.Value)), key.Topic, key.Partition, value.Offset)
	case keyType == 2:
		return generationSummary(r.Value)
	case keyType == 3:
		return fmt.Sprint("group epoch ", (&kbin.Reader{Src: r.Value[2:]}).Int32())
	default:
		return fmt.Sprint("type ", keyType)
	}
}

func generationSummary(data []byte) string {
	var value kmsg.GroupMetadataValue
	if err := value.ReadFrom(data); err != nil {
		return err.Error()
	}
	text := fmt.Sprint("generation ", value.Generation)
	for _, m := range value.Members {
		var assignment kmsg.ConsumerMemberAssignment
		if err := assignment.ReadFrom(m.Assignment); err != nil {
			return err.Error()
		}
		for _, t := range assignment.Topics {
			text += fmt.Sprintf(" %s%s %s %s%v",
				m.ClientID, m.ClientHost, *value.Protocol, t.Topic, slices.Sorted(slices.Values(t.Partitions)))
		}
	}
	return text
}

func TestJournalOfAClassicGroup(t *testing.T) {
	r := start(t, sim.Options{ConsumerOffsets: true})
	check(t, r.CreateTopic("t", 2, nil))
	expect := r.journalReader(4) // "billing".hashCode() is -109829509
	check(t, r.RecordPast(r.ctx, "billing", "t",
		[]sim.Generation{{At: time.Now().Add(-time.Hour), Owners: map[string][]int32{"old": {0, 1}}}}))
	member := r.client(kgo.ClientID("new"), kgo.ConsumerGroup("billing"), kgo.ConsumeTopics("t"), kgo.Balancers(kgo.RangeBalancer()))
	expect("generation 1 old/127.0.0.1 range t[0 1]", "generation 2 new/127.0.0.1 range t[0 1]")
	member.Close()
	expect("generation 3")

	check(t, r.admin.CommitAllOffsets(r.ctx, "billing", kadm.Offsets{"t": {1: {Topic: "t", Partition: 1, At: 7}}}))
	expect("commit t 1 at 7 (<nil>)")
	_, err := r.admin.DeleteGroup(r.ctx, "billing")
	check(t, err)
	expect("tombstone of type 1", "tombstone of type 2")
}

func TestJournalOfAKIP848Group(t *testing.T) {
	r := start(t, sim.Options{ConsumerOffsets: true})
	check(t, r.CreateTopic("t", 2, nil))
	expect := r.journalReader(3) // "g".hashCode() is 103
	member := r.client(kgo.ConsumerGroup("g"), kgo.ConsumeTopics("t"), kgo.ServerSideBalancer())
	expect("type 5", fmt.Sprint("group epoch ", r.awaitEpoch("g")), "type 7", "type 6", "type 8")
	member.Close()
	expect("tombstone of type 8", "tombstone of type 7", "tombstone of type 5", "type 6")
}

func (r *rig) awaitEpoch(group string) int32 {
	r.t.Helper()
	var epoch int32
	r.await("a member in "+group, func() bool {
		info := r.Kafka.GroupInfo(group)
		if info == nil {
			return false
		}
		epoch = info.Epoch
		return info.NumAssigned() > 0
	})
	return epoch
}

func (r *rig) await(what string, reached func() bool) {
	r.t.Helper()
	for !reached() {
		select {
		case <-r.ctx.Done():
			r.t.Fatal("never seen: ", what)
		case <-time.After(10 * time.Millisecond):
		}
	}
}

func TestClientsCannotWriteTheJournal(t *testing.T) {
	r := start(t, sim.Options{ConsumerOffsets: true})
	if err := r.produce(kgo.AllISRAcks(), "__consumer_offsets", 0); !errors.Is(err, kerr.InvalidTopicException) {
		t.Errorf("got %v, want INVALID_TOPIC_EXCEPTION", err)
	}
	if !r.metadata().Topics[0].IsInternal || r.Kafka.PartitionInfo("__consumer_offsets", 0).HighWatermark != 0 {
		t.Error("want an internal topic that is still empty")
	}
}
