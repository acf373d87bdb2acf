package e2e

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
)

// CompareSeesThroughCompactionTransactionsAndRetention copies what kcat reads of a drawn topic, and then has Kafka
// change the original's offsets in all the ways that it does.
func (s kraftMode) CompareSeesThroughCompactionTransactionsAndRetention(t *testing.T) {
	needProgram(t, "kcat")
	plan := drawTopic(rand.New(rand.NewPCG(1, 1)), compactedTopic)
	plan.partitions, plan.records, plan.keys, plan.maxBatch, plan.order = 2, 1, 20, 20, ascending
	plan.transactions, plan.leavesOpen, plan.deletesPrefixes, plan.compacted, plan.codecs = true, false, false, false, []int{0}
	original := (&comparison{cluster: s.cluster}).writeTopic(t, plan)
	original.records, original.compacted = 200, true // it is compacted only once it has been copied
	for _, name := range []string{"segment.ms", "min.compaction.lag.ms", "cleanup.policy"} {
		s.setTopicConfig(t, original.name, name, original.configs()[name])
	}
	s.setTopicConfig(t, original.name, "min.cleanable.dirty.ratio", "0.0") // as the brokers write it back
	original.write(t, original.records-1, true)
	original.endTransactions(t)
	copyTo := func(partitions int32, records []javaRecord) string {
		topic := s.createTopic(t, topicSpec{partitions: partitions, replicas: 1, configs: map[string]string{"retention.ms": "-1"}})
		var copies []*kgo.Record
		for _, r := range records {
			c := &kgo.Record{Partition: r.Partition % partitions, Key: r.Key, Value: r.Value, Timestamp: time.UnixMilli(r.Timestamp)}
			for _, h := range r.Headers {
				c.Headers = append(c.Headers, kgo.RecordHeader{Key: h.Key, Value: h.Value})
			}
			copies = append(copies, c)
		}
		s.produce(t, topic, copies...)
		return topic
	}
	read := s.kcatRecords(t, original.name, "read_committed")
	whole := copyTo(2, read)
	expect := func(exit int, phrase string, args ...string) string {
		t.Helper()
		got := s.kwhere(t, append([]string{"compare", original.name, "-o", "csv"}, args...)...)
		if got.exit != exit || !strings.Contains(got.stdout+got.stderr, phrase) {
			t.Errorf("want exit %d and %q: %v", exit, phrase, got)
		}
		return got.stdout
	}
	expect(0, fmt.Sprintf("equal: %d records", len(read)), whole)
	expect(0, "equal", copyTo(1, read))

	lost := slices.IndexFunc(read, func(r javaRecord) bool { return len(r.Value) > 1 && r.Offset > 10 })
	expect(1, fmt.Sprintf("missing,0,%d,,1,", read[lost].Offset), copyTo(2, slices.Delete(slices.Clone(read), lost, lost+1)))
	expect(3, "lacks the last 2 records", copyTo(2, read[:len(read)-2]), "--wait", "0")

	group, commits := uniqueName(t), kadm.Offsets{}
	commits.Add(kadm.Offset{Topic: original.name, At: read[9].Offset + 1, LeaderEpoch: -1})
	eventually(t, func() error { return original.admin.CommitAllOffsets(stepContext(t), group, commits) })
	offsets := expect(0, fmt.Sprintf("%s,0,10,", whole), whole, "--group", group)
	s.kwhereWithInput(t, offsets, "groups", "reset", uniqueName(t), "--from-file", "-", "--yes").ok(t)

	purged := copyTo(2, read)
	s.kwhere(t, "topics", "purge", purged, "--before", "5", "--yes").ok(t)
	expect(0, "not compared: 10 records", purged)

	original.compact(t) // which writes a record to each partition
	expect(3, "that compaction has removed from "+original.name, whole, "--wait", "0")
	expect(3, "lacks the last 2 records", whole, "--wait", "0")
}
