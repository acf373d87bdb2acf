package e2e

import (
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"kwhere/internal/explain/lag"
)

type traced struct {
	Partition int32
	Offset    int64
	RoutedBy  []string `json:"routed_by"`
	Leader    int32
	ISR       []int32
	Segment   string
	Position  int64
	Tombstone bool
	Aborted   bool
	Newest    bool
	Verdict   string
	AlsoIn    []struct{ Partition int32 } `json:"also_in"`
	Copies    []struct {
		Broker     int32
		Dir        string `json:"log_dir"`
		Segment    string
		Position   int64
		IndexEntry *int64 `json:"index_entry"`
	}
	Groups []struct {
		Group     string
		ClientID  string `json:"client_id"`
		Committed *int64
		Passed    bool
	}
}

// runTrace asks again while the answer is incomplete, as it is while a new cluster's coordinators load.
func (c *cluster) runTrace(t *testing.T, args ...string) (got outcome) {
	t.Helper()
	eventually(t, func() error {
		got = c.kwhere(t, append([]string{"trace"}, args...)...)
		if got.exit == 3 {
			return errors.New(got.String())
		}
		return nil
	})
	return got
}

func (c *cluster) trace(t *testing.T, args ...string) traced {
	t.Helper()
	return jsonLines[traced](t, c.runTrace(t, append(args, "-o", "json")...).ok(t))[0]
}

func (c *cluster) logDirFlags() (flags []string) {
	for _, dir := range c.LogDirs {
		flags = append(flags, "--log-dir", dir)
	}
	return flags
}

func (term terminal) traceKey(topic, key string) {
	term.t.Helper()
	term.selectTopic(topic)
	term.typeText("t")
	term.waitFor("Trace a key")
	term.typeText(key)
	term.press("enter")
}

// TraceFollowsJavasRecord checks each step against Java, franz-go or the bytes of the files.
func (s bothModes) TraceFollowsJavasRecord(t *testing.T) {
	topic := s.createTopic(t, topicSpec{partitions: 6, replicas: 3, configs: map[string]string{"index.interval.bytes": "200"}})
	var records []javaRecord
	for i := range 300 {
		records = append(records, javaRecord{Key: fmt.Append(nil, "order-", i%100), Value: fmt.Append(nil, "value ", i)})
	}
	newest := s.javaProduce(t, topic, records, javaPartitioner, "batch.size=200", "acks=all")[242]

	// The group stands just before the record, and has no member yet.
	group, commit := uniqueName(t), kadm.Offsets{}
	commit.AddOffset(topic, newest.Partition, newest.Offset, -1)
	eventually(t, func() error { return s.admin(t).CommitAllOffsets(t.Context(), group, commit) })

	got := s.trace(t, append(s.logDirFlags(), topic, "--key", "order-42")...)
	if got.Partition != newest.Partition || got.Offset != newest.Offset || !got.Newest || !slices.Equal(got.RoutedBy, []string{"murmur2"}) {
		t.Fatalf("traced %+v, but Java wrote %+v", got, newest)
	}
	topics, err := s.admin(t).ListTopics(stepContext(t), topic)
	must(t, err)
	if p := topics[topic].Partitions[got.Partition]; got.Leader != p.Leader || len(got.ISR) != len(p.ISR) {
		t.Errorf("leader %d and ISR %v, but franz-go sees %+v", got.Leader, got.ISR, p)
	}
	got.checkBytes(t, topic)
	if g := got.Groups; len(g) != 1 || g[0].Group != group || g[0].Passed || *g[0].Committed != newest.Offset {
		t.Errorf("groups before the consumer starts: %+v", g)
	}

	screen := openKwhere(t, append(s.logDirFlags(), "-b", s.bootstrap())...)
	screen.traceKey(topic, "order-42")
	screen.waitFor("not yet: it is next")
	s.javaMember(t, group, "reader", topic).waitToConsume(t, len(records)-int(newest.Offset))
	screen.waitFor("passed by")

	got = s.trace(t, topic, "--partition", fmt.Sprint(newest.Partition), "--offset", fmt.Sprint(newest.Offset))
	if g := got.Groups; len(g) != 1 || !g[0].Passed || g[0].ClientID != "reader" || got.Segment != "" {
		t.Errorf("after the consumer has read it, without log directories: %+v", got)
	}
}

// checkBytes reads the batch header and the index entry that each copy names.
func (got traced) checkBytes(t *testing.T, topic string) {
	t.Helper()
	if len(got.Copies) != 3 || got.Copies[0].Broker != got.Leader || got.Copies[0].Position != got.Position ||
		got.Copies[0].IndexEntry == nil {
		t.Fatalf("copies of a record led by %d: %+v", got.Leader, got.Copies)
	}
	for _, c := range got.Copies {
		path := filepath.Join(c.Dir, fmt.Sprint(topic, "-", got.Partition), c.Segment)
		log, err := os.ReadFile(path)
		must(t, err)
		base := int64(binary.BigEndian.Uint64(log[c.Position:]))
		if last := base + int64(binary.BigEndian.Uint32(log[c.Position+23:])); got.Offset < base || got.Offset > last {
			t.Errorf("byte %d of %s starts offsets %d to %d, not %d", c.Position, path, base, last, got.Offset)
		}
		if c.IndexEntry == nil {
			continue // a follower that copied everything in one append has none
		}
		index, err := os.ReadFile(strings.TrimSuffix(path, ".log") + ".index")
		must(t, err)
		entry := index[8**c.IndexEntry:]
		offset, position := int64(binary.BigEndian.Uint32(entry)), int64(binary.BigEndian.Uint32(entry[4:]))
		if offset == 0 || offset > got.Offset || position > c.Position {
			t.Errorf("entry %d of broker %d is offset %d at byte %d", *c.IndexEntry, c.Broker, offset, position)
		}
	}
}

func (s bothModes) TraceFindsAKeyWhereverItIs(t *testing.T) {
	topic := s.createTopic(t, topicSpec{partitions: 6})
	// Java would put the key in partition 0, kcat puts it in 4, and no client would in 5.
	s.produce(t, topic, &kgo.Record{Key: []byte("order-42"), Value: []byte("first")})
	s.kcat(t, "order-42:second\n", "-P", "-t", topic, "-K:").ok(t)
	if got := s.trace(t, topic, "--key", "order-42"); got.Partition != 4 ||
		!slices.Equal(got.RoutedBy, []string{"crc32"}) || len(got.AlsoIn) != 1 {
		t.Errorf("after kcat: %+v", got)
	}

	buried := []*kgo.Record{{Key: []byte("order-42"), Partition: 5}}
	for i := range 30_000 {
		buried = append(buried, &kgo.Record{Key: strconv.AppendInt(nil, int64(i), 10), Value: []byte("v"), Partition: 5})
	}
	s.produce(t, topic, buried...)
	if got := s.trace(t, topic, "--key", "order-42"); got.Partition != 5 || got.Offset != 0 || !got.Tombstone || len(got.RoutedBy) != 0 {
		t.Errorf("a tombstone under 30,000 records: %+v", got)
	}
	absent := s.runTrace(t, topic, "--key", "order-43")
	if absent.exit != 1 || !strings.Contains(absent.stderr, "all of it, 30,003 offsets") {
		t.Error(absent)
	}
}

func (s bothModes) TraceTellsWhatIsAtAnOffset(t *testing.T) {
	topic := s.createTopic(t, topicSpec{})
	s.writeEveryKindOfBatch(t, topic)
	purge := kadm.Offsets{}
	purge.AddOffset(topic, 0, 10, -1)
	deleted, err := s.admin(t).DeleteRecords(stepContext(t), purge)
	must(t, err)
	must(t, deleted.Error())
	for offset, want := range map[int]string{
		3: "the partition now starts at 10", 50: "No group reads", 100: "transaction was aborted", 120: "marker that aborts",
		121: "No group reads", 141: "marker that commits", 142: "still open", 162: "is not written yet",
	} {
		got := s.runTrace(t, topic, "--partition", "0", "--offset", strconv.Itoa(offset))
		if !strings.Contains(got.stdout+got.stderr, want) || (got.exit == 0) != (got.stdout != "") {
			t.Errorf("want %q of %v", want, got)
		}
	}
}

func (s bothModes) TraceDisbelievesAnEarlierTopicsFiles(t *testing.T) {
	spec := topicSpec{name: uniqueName(t), assignment: [][]int32{{1}}}
	write := func(value string) {
		s.produce(t, s.createTopic(t, spec), kgo.KeyStringRecord("k", value))
	}
	write("earlier")
	old, partition := t.TempDir(), spec.name+"-0"
	must(t, os.Mkdir(filepath.Join(old, partition), 0o700))
	for _, name := range []string{"meta.properties", partition + "/00000000000000000000.log", partition + "/partition.metadata"} {
		if data, err := os.ReadFile(filepath.Join(s.LogDirs[0], name)); err == nil { // old brokers write no topic id
			must(t, os.WriteFile(filepath.Join(old, name), data, 0o600))
		}
	}
	if got := s.trace(t, spec.name, "--key", "k", "--log-dir", old); len(got.Copies) != 1 || got.Copies[0].Broker != 1 {
		t.Fatalf("a copy of the broker's files: %+v", got)
	}
	s.deleteTopic(t, spec.name)
	eventually(t, func() error {
		if _, err := os.Stat(filepath.Join(s.LogDirs[0], partition)); err == nil {
			return fmt.Errorf("%s is still on disk", partition)
		}
		return nil
	})
	write("later")
	if got := s.runTrace(t, spec.name, "--key", "k", "--log-dir", old).ok(t); !strings.Contains(got, "is ignored") ||
		strings.Contains(got, ".log") {
		t.Error(got)
	}
}

func (s bothModes) TraceTellsOfCompaction(t *testing.T) {
	topic := s.createTopic(t, topicSpec{configs: map[string]string{"cleanup.policy": "compact", "segment.ms": "100",
		"min.cleanable.dirty.ratio": "0"}})
	s.produce(t, topic, kgo.KeyStringRecord("kept", "1"), kgo.KeyStringRecord("replaced", "1"))
	screen := openKwhere(t, "-b", s.bootstrap())
	screen.traceKey(topic, "replaced")
	screen.waitFor("-0 at offset 1.")
	s.produce(t, topic, kgo.KeyStringRecord("replaced", "2"))
	eventually(t, func() error {
		s.produce(t, topic, kgo.KeyStringRecord("next", "a write rolls the segment, which the cleaner may then take"))
		if got := s.runTrace(t, topic, "--partition", "0", "--offset", "1"); got.exit != 1 ||
			!strings.Contains(got.stderr, "compacted away") {
			return errors.New(got.String())
		}
		return nil
	})
	if got := s.trace(t, topic, "--key", "replaced"); got.Offset != 2 {
		t.Errorf("the record that replaced it: %+v", got)
	}
	// The cleaner spares the newest segment, so this is a group whose end was read before the later writes.
	if got := s.lagTracker(t, topic)(0, 1, 2).Findings; len(got) != 1 || got[0].Kind != lag.Compacted {
		t.Errorf("a lag of that offset alone: %+v", got)
	}
	screen.waitFor("compacted away") // the trace that was open all along
}
