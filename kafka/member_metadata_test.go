package kafka

import (
	"slices"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"
)

func encodedAssignment(version int16, topic string, partitions ...int32) []byte {
	topics := []kmsg.ConsumerMemberAssignmentTopic{{Topic: topic, Partitions: partitions}}
	return (&kmsg.ConsumerMemberAssignment{Version: version, Topics: topics}).AppendTo(nil)
}

func TestDecodeAssignment(t *testing.T) {
	whole, owned := encodedAssignment(0, "orders", 2, 0, 2), []TopicPartition{{"orders", 0}, {"orders", 2}}
	for name, test := range map[string]struct {
		data []byte
		want []TopicPartition
		odd  bool
	}{
		"sorted, without repeats": {data: whole, want: owned},
		"trailing bytes":          {data: append(slices.Clone(whole), "more"...), want: owned},
		"a future version":        {data: encodedAssignment(99, "orders", 0, 2), want: owned},
		"no user data":            {data: whole[:len(whole)-4], want: owned},
		"empty":                   {},
		"cut short":               {data: whole[:len(whole)-6], odd: true},
		"Schema Registry's JSON":  {data: []byte(`{"error":0,"master":"sr-1"}`), odd: true},
		"no topic's name":         {data: encodedAssignment(0, "\x1b[2J", 0), odd: true},
		"a negative partition":    {data: encodedAssignment(0, "orders", -1), odd: true},
	} {
		if got, err := decodeAssignment(test.data); !slices.Equal(got, test.want) || (err != nil) != test.odd {
			t.Errorf("%s: got %v, %v", name, got, err)
		}
	}
}

func TestDecodeSubscription(t *testing.T) {
	for version := range int16(5) {
		data := (&kmsg.ConsumerMemberMetadata{Version: version, Topics: []string{"a", "b"}}).AppendTo(nil)
		if got := decodeSubscription(data); !slices.Equal(got, []string{"a", "b"}) {
			t.Errorf("version %d: got %q", version, got)
		}
		if got := decodeSubscription(data[:10]); got != nil {
			t.Errorf("version %d, cut short: got %q", version, got)
		}
	}
}

func FuzzMemberMetadata(f *testing.F) {
	f.Add(encodedAssignment(1, "orders", 1, 0))
	f.Add((&kmsg.ConsumerMemberMetadata{Version: 3, Topics: []string{"orders"}}).AppendTo(nil))
	f.Add([]byte{0, 0, 0x7f, 0xff, 0xff, 0xff})
	f.Fuzz(func(t *testing.T, data []byte) {
		if topics := decodeSubscription(data); 3*len(topics) > len(data) {
			t.Errorf("%d topics from %d bytes", len(topics), len(data))
		}
		partitions, err := decodeAssignment(data)
		if 4*len(partitions) > len(data) || err != nil && partitions != nil || !slices.IsSortedFunc(partitions, TopicPartition.Compare) {
			t.Errorf("got %v, %v", partitions, err)
		}
	})
}

func TestStreamsTasksReadEachSource(t *testing.T) {
	topology := &kmsg.StreamsGroupDescribeResponseGroupTopology{}
	topology.Subtopologies = slices.Grow(topology.Subtopologies, 2)[:2]
	topology.Subtopologies[0].SubtopologyID, topology.Subtopologies[0].SourceTopics = "0", []string{"orders", "clicks"}
	topology.Subtopologies[1].SubtopologyID, topology.Subtopologies[1].SourceTopics = "1", []string{"other"}
	got := TaskInputs(subtopologiesOf(topology), []Task{{"0", 1}})
	if !slices.Equal(got, []TopicPartition{{"clicks", 1}, {"orders", 1}}) {
		t.Errorf("got %v", got)
	}
}
