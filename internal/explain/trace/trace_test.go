package trace

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"kwhere/internal/cluster"
	"kwhere/internal/config"
	"kwhere/internal/demo/sim"
	"kwhere/internal/demo/txn"
	"kwhere/kafka"
	"kwhere/kafka/record"
)

// Over six partitions, Java puts this key in 0, sarama in 2 and librdkafka in 4.
const key = "order-42"

// rig is a simulated cluster with a topic t of six partitions.
type rig struct {
	*testing.T
	sim     *sim.Cluster
	cluster *cluster.Cluster
	writer  *kgo.Client
}

func newRig(t *testing.T, options sim.Options) rig {
	t.Parallel()
	r := rig{T: t}
	var err error
	r.sim, err = sim.Start(options)
	r.must(err)
	t.Cleanup(func() { _ = r.sim.Close() })
	r.must(r.sim.CreateTopic("t", 6, nil))
	r.cluster, err = cluster.Open(config.Settings{Kafka: kafka.Config{Brokers: r.sim.Brokers, ReadOnly: true}, LogDirs: r.sim.LogDirs})
	r.must(err)
	t.Cleanup(r.cluster.Close)
	r.writer = r.client()
	return r
}

func (r rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r rig) client(options ...kgo.Opt) *kgo.Client {
	client, err := kgo.NewClient(append(options, kgo.SeedBrokers(r.sim.Brokers...),
		kgo.DefaultProduceTopic("t"), kgo.RecordPartitioner(kgo.ManualPartitioner()))...)
	r.must(err)
	r.Cleanup(client.Close)
	return client
}

func (r rig) write(key string, partition int32, age time.Duration, times int) {
	records := make([]*kgo.Record, times)
	for i := range records {
		records[i] = &kgo.Record{Key: []byte(key), Value: []byte("value"), Partition: partition, Timestamp: time.Now().Add(-age)}
	}
	r.must(r.writer.ProduceSync(r.Context(), records...).FirstErr())
}

func (r rig) commit(offset int64) {
	offsets := kadm.Offsets{}
	offsets.AddOffset("t", 0, offset, -1)
	r.must(kadm.NewClient(r.writer).CommitAllOffsets(r.Context(), "g", offsets))
}

func (r rig) find(ctx context.Context, key string, progress func(Search)) Search {
	search, err := FindKey(ctx, r.cluster, "t", Key{Bytes: []byte(key)}, progress)
	r.must(err)
	return search
}

func (r rig) tracer(partition int32, offset int64) *Tracer {
	return NewTracer(r.cluster, kafka.TopicPartition{Topic: "t", Partition: partition}, offset)
}

// expect traces once, and looks for phrases in all that the story says.
func (r rig) expect(tracer *Tracer, phrases ...string) Trace {
	r.Helper()
	t, err := tracer.Trace(r.Context())
	r.must(err)
	story := Story{Trace: t, HasLogDirs: true, Now: time.Now()}
	told := fmt.Sprint(story.Verdict(), story.Path(), story.Groups(), story.Limits())
	for _, phrase := range phrases {
		if !strings.Contains(told, phrase) {
			r.Errorf("no %q in %s", phrase, told)
		}
	}
	return t
}

func TestTheHashedPartitionAnswersFirstAndTheNewestWins(t *testing.T) {
	r := newRig(t, sim.Options{})
	r.write(key, 0, time.Hour, 3)
	r.write(key, 5, time.Minute, 1)
	r.write("other", 5, time.Second, 15_000)
	var early []Sighting
	search := r.find(t.Context(), key, func(s Search) {
		if early == nil {
			early = s.Sightings
		}
	})
	if len(early) != 1 || early[0].Partition != 0 || early[0].Offset != 2 {
		t.Errorf("first reported: %+v", early)
	}
	if s := search.Sightings; !search.Complete() || len(s) != 2 || s[0].Partition != 5 || s[0].Offset != 0 || search.Fraction() != 1 {
		t.Errorf("%+v", search)
	}
	r.expect(r.tracer(5, 0), "not where its key hashes to", "Java would pick 0, librdkafka 4, sarama 2")
}

func TestWhatIsOlderThanASightingIsNotRead(t *testing.T) {
	r := newRig(t, sim.Options{})
	r.write("other", 1, time.Hour, 25_000)
	r.write(key, 0, 0, 1)
	if s := r.find(t.Context(), key, func(Search) {}); !s.Complete() || s.Read != alwaysSearched+1 || s.Skipped != 25_000-alwaysSearched {
		t.Errorf("%+v", s)
	}
	if s := r.find(t.Context(), "absent", func(Search) {}); s.Read != 25_001 || !strings.HasPrefix(s.NotFound("t", "absent"), "No record") {
		t.Errorf("%+v", s)
	}
}

func TestAPartialSearchClaimsNeitherAbsentNorNewest(t *testing.T) {
	r := newRig(t, sim.Options{})
	r.write(key, 0, time.Hour, 1)
	r.write(key, 5, 0, 1)
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	stopped := r.find(ctx, key, func(Search) { stop() })
	r.must(r.sim.SetLeader("t", 5, sim.NoLeader))
	offline := r.find(t.Context(), key, func(Search) {})

	found := r.expect(r.tracer(0, 0))
	for want, search := range map[string]Search{"So far": stopped, "In what could be read": offline} {
		if verdict := (Story{Trace: found, Search: &search}).Verdict().Text; !strings.HasPrefix(verdict, want) {
			t.Errorf("%q, want %q", verdict, want)
		}
		if text := search.NotFound("t", "x"); !strings.Contains(text, "may be in the rest") {
			t.Error(text)
		}
	}
	_, err := r.tracer(5, 0).Trace(t.Context())
	if _, partial := errors.AsType[*kafka.PartialError](err); partial || !strings.Contains(fmt.Sprint(err), "no leader") {
		t.Errorf("without a leader: %#v", err)
	}
}

func TestTheEmptyKeyIsNotNull(t *testing.T) {
	r := newRig(t, sim.Options{})
	r.must(r.writer.ProduceSync(t.Context(), &kgo.Record{Key: []byte{}}, &kgo.Record{}).FirstErr())
	if s := r.find(t.Context(), "", func(Search) {}).Sightings; len(s) != 1 || s[0].Offset != 0 {
		t.Errorf("%+v", s)
	}
	r.expect(r.tracer(0, 1), "has no key", "tombstone", "nothing was hashed")
}

func TestAGroupIsSeenToPassAndToMoveBack(t *testing.T) {
	r := newRig(t, sim.Options{})
	tracer := r.tracer(0, 3)
	r.commit(0)
	r.expect(tracer, "is not written yet")
	r.write(key, 0, 0, 5)
	r.expect(tracer, "murmur2 501153024 mod 6 = 0", "g has not committed past it", "3 offsets to go", "(no members)")
	for _, step := range []struct {
		commit int64
		want   string
	}{{3, "it is next"}, {4, "passed by"}, {1, "moved back before it"}, {99, "commit past the end"}} {
		r.commit(step.commit)
		if got := r.expect(tracer, step.want).Readers[0]; got.Passed != (step.commit == 4) {
			t.Errorf("at commit %d: %+v", step.commit, got)
		}
	}
	r.write(key, 1, 0, 1)
	r.expect(r.tracer(1, 0), "no commit in this partition")

	r.commit(1)
	purge := kadm.Offsets{}
	purge.AddOffset("t", 0, 5, -1)
	_, err := kadm.NewClient(r.writer).DeleteRecords(t.Context(), purge)
	r.must(err)
	r.expect(r.tracer(0, 3), "was deleted by retention or a purge", "deleted before it got there")
}

func TestAnotherRecordAtTheOffsetIsNotTraced(t *testing.T) {
	r := newRig(t, sim.Options{})
	r.write(key, 0, 0, 1)
	r.commit(1)
	expecting := func(key, value string) *Tracer {
		tracer := r.tracer(0, 0)
		tracer.Expect(record.Record{Key: []byte(key), Value: []byte(value)})
		return tracer
	}
	same := expecting(key, "value")
	r.expect(same, "is in t-0 at offset 0. Group g has committed past it.")
	byKey, byOtherKey := r.tracer(0, 0), r.tracer(0, 0)
	byKey.ExpectKey([]byte(key))
	byOtherKey.ExpectKey([]byte("lost"))
	r.expect(byKey, "is in t-0 at offset 0.")
	for _, other := range []*Tracer{expecting(key, "lost"), expecting("lost", "value"), byOtherKey} {
		for range 2 {
			if r.expect(other, "Offset 0 of t-0 was used again", "unknown: the offset was reused").HasRecord() {
				t.Error("the other record is shown")
			}
		}
	}
	for _, leader := range []int32{2, 3} {
		r.must(r.sim.SetLeader("t", 0, leader))
		r.expect(same, "is in t-0 at offset 0.", fmt.Sprint("leader ", leader))
	}
	r.must(r.sim.Kafka.DeleteRecords("t", 0, 1))
	r.expect(same, "deleted by retention")
	r.expect(byOtherKey, "was used again", "unknown: the offset was reused")

	pastTheEnd := r.tracer(0, 1)
	pastTheEnd.Expect(record.Record{})
	r.expect(pastTheEnd, "now ends at 1: the record was lost", "unknown: the record may be lost")
}

func TestAGroupDoesNotPassARecordThatWasCompactedAway(t *testing.T) {
	r := newRig(t, sim.Options{})
	_, err := kadm.NewClient(r.writer).AlterTopicConfigs(t.Context(),
		[]kadm.AlterConfig{{Name: "cleanup.policy", Value: new("compact")}}, "t")
	r.must(err)
	r.write("first", 0, 0, 1)
	r.write(key, 0, 0, 1)
	r.commit(0)
	passed, waited := r.tracer(0, 1), r.tracer(0, 1)
	r.expect(passed, "is in t-0 at offset 1.")
	r.expect(waited, "is in t-0 at offset 1.")
	r.write(key, 0, 0, 1)
	r.write("last", 0, 0, 1)
	r.sim.Kafka.Compact()
	waited.fetched = waited.fetched.Add(-fetchAgainAfter)
	r.expect(waited, "was compacted away")
	r.commit(4)
	r.expect(passed, "was compacted away")
}

func TestATransactionIsSeenToAbort(t *testing.T) {
	r := newRig(t, sim.Options{})
	plain := r.writer
	r.writer = r.client(kgo.TransactionalID("x"))
	r.must(r.writer.BeginTransaction())
	r.write(key, 0, 0, 1)
	tracer := r.tracer(0, 0)
	r.expect(tracer, "still open")
	r.must(txn.End(t.Context(), r.writer, kgo.TryAbort))
	r.writer = plain
	r.commit(2)
	r.expect(r.tracer(0, 0), "passed, perhaps skipping it")
	r.expect(tracer, "was aborted")
	r.expect(r.tracer(0, 1), "marker that aborts")
}

func TestOnlyMatchingDirectoriesAreBelieved(t *testing.T) {
	r := newRig(t, sim.Options{LogDirs: true})
	r.write(key, 0, 0, 1)
	r.write(key, 1, time.Hour, 1)
	r.must(r.sim.SetLeader("t", 0, 2))
	r.must(r.sim.Sync(t.Context()))
	if c := r.expect(r.tracer(0, 0), "leader 2 · 00000000000000000000.log").Copies; len(c) != 3 ||
		c[0].Broker != 2 || c[0].Dir != r.sim.LogDirs[1] {
		t.Errorf("%+v", c)
	}

	const segment = "t-0/00000000000000000000.log"
	otherRecord, err := os.ReadFile(filepath.Join(r.sim.LogDirs[0], "t-1/00000000000000000000.log"))
	r.must(err)
	for _, c := range []struct{ file, content, want string }{
		{"meta.properties", "version=0\nbroker.id=1\ncluster.id=another\n", "belongs to cluster another"},
		{"meta.properties", "version=0\nbroker.id=9\n", "broker 9 is not a replica"},
		{"t-0/partition.metadata", "version: 0\ntopic_id: AAAAAAAAAAAAAAAAAAAABw\n", "another topic of this name"},
		{segment, string(otherRecord), "another record at this offset"},
		{segment, "", "does not reach this offset yet"},
	} {
		dir := t.TempDir()
		r.must(os.CopyFS(filepath.Join(dir, "t-0"), os.DirFS(filepath.Join(r.sim.LogDirs[0], "t-0"))))
		r.must(os.WriteFile(filepath.Join(dir, c.file), []byte(c.content), 0o600))
		r.cluster.Settings.LogDirs = []string{dir}
		if copies := r.expect(r.tracer(0, 0), c.want).Copies; len(copies) != 1 || copies[0].Segment != "" {
			t.Errorf("%s: %+v", c.want, copies)
		}
	}
}
