package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/twmb/franz-go/pkg/kgo"
)

// These tests check the helpers against each other, so that a failure elsewhere points at kwhere.

func (s bothModes) HarnessClusterIsAsDescribed(t *testing.T) {
	brokers, err := s.admin(t).ListBrokers(t.Context())
	must(t, err)
	var got []string
	for _, b := range brokers {
		got = append(got, fmt.Sprintf("%d %s:%d %s", b.NodeID, b.Host, b.Port, *b.Rack))
	}
	if want := []string{"1 " + s.Brokers[0] + " a", "2 " + s.Brokers[1] + " b", "3 " + s.Brokers[2] + " c"}; !slices.Equal(got, want) {
		t.Errorf("brokers are %q, want %q", got, want)
	}

	topic := s.createTopic(t, topicSpec{assignment: [][]int32{{2}}, configs: map[string]string{"compression.type": "gzip"}})
	s.produce(t, topic, kgo.StringRecord("on disk"))
	segment := filepath.Join(s.LogDirs[1], topic+"-0", "00000000000000000000.log")
	_, err = os.Stat(segment)
	must(t, err)
	dumpTool := "kafka.tools.DumpLogSegments"
	if s.kraft() {
		dumpTool = "org.apache." + dumpTool
	}
	dump := runCommand(t, s.Tool(t.Context(), dumpTool, "--print-data-log", "--files", segment), "").ok(t)
	if !strings.Contains(dump, "payload: on disk") || !strings.Contains(strings.ToLower(dump), "compresscodec: gzip") {
		t.Errorf("Kafka's own tool shows:\n%s", dump)
	}
}

func (s bothModes) HarnessClientsAgree(t *testing.T) {
	topic := s.createTopic(t, topicSpec{partitions: 6, replicas: 3})
	want := []javaRecord{
		{Partition: 1, Offset: 0, Timestamp: 4_000, Key: []byte{}, Headers: []javaHeader{{"\"é\"", nil}, {"h", []byte{}}}},
		{Partition: 1, Offset: 1, Timestamp: 3_000, Value: []byte{0, 0xff}},
	}
	// Retention runs every second, and would remove records from 1970.
	for i := range want {
		want[i].Timestamp += time.Now().UnixMilli()
	}
	if diff := cmp.Diff(want, s.javaProduce(t, topic, want, "compression.type=lz4")); diff != "" {
		t.Errorf("Java produced (-want +got):\n%s", diff)
	}
	s.kcat(t, "from kcat\n", "-P", "-t", topic, "-p", "5").ok(t)

	got := s.javaRead(t, topic)
	if len(got) != 3 || got[2].Partition != 5 || string(got[2].Value) != "from kcat" {
		t.Fatalf("Java read %+v", got)
	}
	if diff := cmp.Diff(want, got[:2]); diff != "" {
		t.Errorf("Java read (-want +got):\n%s", diff)
	}
	if sizes := s.kcat(t, "", "-C", "-e", "-t", topic, "-p", "1", "-f", `%K %S\n`).ok(t); sizes != "0 -1\n-1 2\n" {
		t.Errorf("kcat read keys and values of the sizes %q", sizes)
	}
}

func (s bothModes) HarnessTransactions(t *testing.T) {
	topic := s.createTopic(t, topicSpec{partitions: 6})
	for _, ending := range []string{abortTransaction, commitTransaction, leaveTransactionOpen} {
		written := s.javaProduce(t, topic, []javaRecord{{Partition: 3, Key: []byte("order-42"), Value: []byte(ending)}},
			ending, javaPartitioner)
		if written[0].Partition != 0 {
			t.Fatalf("Java put the key in partition %d, want 0", written[0].Partition)
		}
	}
	if got := s.javaRead(t, topic, readCommitted); len(got) != 1 || string(got[0].Value) != commitTransaction {
		t.Errorf("the committed records are %+v", got)
	}
	offsets := s.kcat(t, "", "-C", "-e", "-t", topic, "-p", "0", "-X", "isolation.level=read_uncommitted", "-f", "%o ").ok(t)
	if offsets != "0 2 4 " {
		t.Errorf("all records have the offsets %q, want a marker between each two", offsets)
	}
}

func (s bothModes) HarnessMembersShareAGroup(t *testing.T) {
	topic, group := s.createTopic(t, topicSpec{partitions: 4}), uniqueName(t)
	s.produce(t, topic, &kgo.Record{Partition: 2}, &kgo.Record{Partition: 2})
	java := s.javaMember(t, group, "a-java", topic)
	java.waitToOwn(t, topic, 4)
	if got := java.waitToConsume(t, 2); got[1] != (memberOffset{topic, 2, 1}) {
		t.Errorf("Java read %v", got)
	}

	kcat := s.kcatMember(t, group, "b-kcat", topic)
	theirs, ours := kcat.waitToOwn(t, topic, 2), java.waitToOwn(t, topic, 2)
	if !slices.Equal(append(ours, theirs...), []int32{0, 1, 2, 3}) {
		t.Errorf("Java owns %v and kcat %v", ours, theirs)
	}
	s.produce(t, topic, &kgo.Record{Partition: 2})
	if got := kcat.waitToConsume(t, 1); got[0] != (memberOffset{topic, 2, 2}) {
		t.Errorf("kcat read %v, and so did not resume at Java's commit", got)
	}
	java.stop(t)
	kcat.waitToOwn(t, topic, 4)
	kcat.stop(t)
}

func (s zooKeeperMode) HarnessCooperativeMembers(t *testing.T) {
	topic, group := s.createTopic(t, topicSpec{partitions: 4}), uniqueName(t)
	kcat := s.kcatMember(t, group, "kcat", topic, "partition.assignment.strategy=cooperative-sticky")
	kcat.waitToOwn(t, topic, 4)
	s.javaMember(t, group, "java", topic, cooperativeRebalance).waitToOwn(t, topic, 2)
	kcat.waitToOwn(t, topic, 2)
}

func (s kraftMode) HarnessConsumerProtocolMember(t *testing.T) {
	topic, group := s.createTopic(t, topicSpec{partitions: 2}), uniqueName(t)
	s.javaMember(t, group, "java", topic, consumerProtocol).waitToOwn(t, topic, 2)
	groups, err := s.admin(t).DescribeConsumerGroups(t.Context(), group)
	must(t, err)
	if members := groups[group].Members; len(members) != 1 || members[0].ClientID != "java" {
		t.Errorf("the broker describes the group as %+v", groups[group])
	}
}
