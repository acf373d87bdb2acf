package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
)

// Markers and an aborted transaction make the offsets of the copy differ.
func (s zooKeeperMode) MirrorMakerCopy(t *testing.T) {
	s.needKafka(t, "3.9", "this MirrorMaker")
	topic, group := s.createTopic(t, topicSpec{partitions: 2, replicas: 1}), uniqueName(t)
	batch := func(name string) (records []javaRecord) {
		for i := range 20 {
			records = append(records, javaRecord{Partition: int32(i % 2), Key: fmt.Appendf(nil, "%s-%d", name, i), Value: []byte("same")})
		}
		return records
	}
	s.javaProduce(t, topic, batch("aborted"), abortTransaction)
	written := s.javaProduce(t, topic, batch("kept"), commitTransaction)
	sixth := written[slices.IndexFunc(written, func(r javaRecord) bool { return string(r.Key) == "kept-10" })]
	must(t, s.admin(t).CommitAllOffsets(t.Context(), group, kadm.Offsets{topic: {0: {Topic: topic, At: sixth.Offset, LeaderEpoch: -1}}}))
	copied, mirror := s.startMirrorMaker(t, topic)
	eventually(t, func() error {
		if o := s.kwhere(t, "compare", topic, copied, "--complete"); o.exit != 0 {
			return fmt.Errorf("%s", o)
		}
		return nil
	})
	eventually(t, func() error { // the status is written a moment after the task starts
		if o := s.kwhere(t, "connectors"); o.exit != 0 || !strings.Contains(o.stdout, "MirrorSourceConnector") {
			return fmt.Errorf("%s", o)
		}
		return nil
	})
	eventually(t, func() error { // its exit code depends on the other tests' topics
		o := s.kwhere(t, "flow", copied, "--max-mb", "1", "-o", "json")
		if !strings.Contains(o.stdout, fmt.Sprintf(`{"from":null,"to":%q,"via":"MirrorSourceConnector","source":"connector"`, copied)) {
			return fmt.Errorf("the flow lacks the source connector: %s", o)
		}
		return nil
	})
	mirror.Kill()

	type step struct {
		Topic, Outcome, Link string
		Offset               int64
		Certain              bool
	}
	for start, want := range map[string]step{
		topic:  {copied, "written", "mirror", 5, true},
		copied: {topic, "source", "mirror", sixth.Offset, true},
	} {
		o := s.kwhere(t, "journey", start, "--key", "kept-10", "-o", "json")
		if !slices.Contains(jsonLines[step](t, o.stdout), want) {
			t.Errorf("the step %+v is missing from %s", want, o)
		}
	}
	if got := s.kwhere(t, "compare", topic, copied, "--group", group, "-o", "json").ok(t); !strings.Contains(got, `"committed":5`) {
		t.Errorf("the group's offsets in the copy are %s", got)
	}

	s.produce(t, copied, &kgo.Record{Key: []byte("kept-10"), Value: []byte("same")})
	s.kwhere(t, "compare", topic, copied).says(t, 1, "doubled")
}
