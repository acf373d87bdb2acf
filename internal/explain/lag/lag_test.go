package lag

import (
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kwhere/internal/cluster"
	"kwhere/internal/demo/sim"
	"kwhere/internal/demo/txn"
	"kwhere/kafka"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// bench is one partition, with a producer of transactions and a group that owns it.
type bench struct {
	*testing.T
	sim      *sim.Cluster
	producer *kgo.Client
	cluster  *cluster.Cluster
	tracker  *Tracker
	start    time.Time
	fetches  atomic.Int32
	denied   atomic.Bool
	empty    atomic.Bool
	inView   bool
}

var only = kafka.TopicPartition{Topic: "t"}

func newBench(t *testing.T) *bench {
	simulated, err := sim.Start(sim.Options{})
	check(t, err)
	t.Cleanup(func() { _ = simulated.Close() })
	check(t, simulated.CreateTopic("t", 1, nil))
	b := &bench{T: t, sim: simulated, start: time.Now(), inView: true,
		cluster: &cluster.Cluster{Kafka: kafka.NewClient(kafka.Config{Brokers: simulated.Brokers})}}
	t.Cleanup(b.cluster.Close)
	b.tracker = NewTracker(b.cluster.Kafka)
	b.producer, err = kgo.NewClient(kgo.SeedBrokers(simulated.Brokers...), kgo.TransactionalID("p"), kgo.DefaultProduceTopic("t"))
	check(t, err)
	t.Cleanup(b.producer.Close)
	simulated.Kafka.ControlKey(int16(kmsg.Fetch), func(request kmsg.Request) (kmsg.Response, error, bool) {
		simulated.Kafka.KeepControl()
		b.fetches.Add(1)
		reply := request.ResponseKind().(*kmsg.FetchResponse)
		reply.Topics = []kmsg.FetchResponseTopic{{Topic: "t",
			Partitions: []kmsg.FetchResponseTopicPartition{{ErrorCode: kerr.TopicAuthorizationFailed.Code}}}}
		if b.empty.Load() {
			part := kmsg.NewFetchResponseTopicPartition()
			part.HighWatermark, part.LastStableOffset = 4, 4
			reply.Topics[0].Partitions[0] = part
		}
		return reply, nil, b.denied.Load() || b.empty.Load()
	})
	return b
}

// write begins a transaction of three records, stamped with the start.
func (b *bench) write() {
	check(b.T, b.producer.BeginTransaction())
	for range 3 {
		check(b.T, b.producer.ProduceSync(b.Context(), &kgo.Record{Timestamp: b.start}).FirstErr())
	}
}

func (b *bench) end(how kgo.TransactionEndTry) {
	check(b.T, txn.End(b.Context(), b.producer, how))
}

// expect assesses a commit some seconds after the start.
func (b *bench) expect(seconds int, committed int64, want string) {
	b.Helper()
	bounds, err := b.cluster.Bounds(b.Context(), "t")
	check(b.T, err)
	group := cluster.Group{Commits: kafka.Offsets{},
		Group: kafka.Group{Members: []kafka.Member{{ID: "m", Assigned: []kafka.TopicPartition{only}}}}}
	if committed != cluster.Unknown {
		group.Commits[only] = committed
	}
	now := b.start.Add(time.Duration(seconds) * time.Second)
	p := b.tracker.Assess(b.Context(), now, bounds.Ownership(group), bounds.Topology,
		func(kafka.TopicPartition) bool { return b.inView }).Partitions[only]
	got := "-"
	if behind, known := p.Behind(now); known {
		got = behind.Round(time.Second).String()
	}
	for _, finding := range p.Findings {
		got += fmt.Sprint(" ", finding.Kind, map[bool]string{true: "!"}[finding.Alarm])
	}
	if got != want {
		b.Errorf("at %d s, committed %d: got %q, want %q (%v)", seconds, committed, got, want, p.Err)
	}
}

func TestTransactions(t *testing.T) {
	b := newBench(t)
	b.write()
	b.expect(20, 0, "20s open-transaction") // an old timestamp does not make it an old transaction
	b.expect(31, 0, "31s open-transaction!")
	b.expect(32, 1, "32s") // it has read into the transaction, so it does not wait for it
	b.end(kgo.TryCommit)
	b.expect(33, 0, "33s")
	b.expect(34, 3, "- only-markers")
	b.expect(300, 3, "- only-markers")
	b.expect(301, 4, "-")
	b.write()
	b.end(kgo.TryAbort)
	b.expect(302, 3, "- only-aborted")
	b.write()
	b.end(kgo.TryCommit)
	b.expect(303, 3, "5m3s")
	b.expect(304, 99, "- past-end!")
	b.expect(305, cluster.Unknown, "- no-commit")
}

func TestFetchesOnlyWhatIsInViewOrStandsStill(t *testing.T) {
	b := newBench(t)
	b.write()
	b.end(kgo.TryCommit)
	b.inView = false
	b.expect(0, 0, "-")
	b.expect(10, 0, "-")
	b.expect(16, 0, "16s stuck")
	fetches := b.fetches.Load()
	b.inView = true
	b.expect(17, 0, "17s stuck")
	if b.fetches.Load() != fetches {
		t.Error("the same record was fetched again")
	}
	b.expect(18, 1, "18s")
	b.expect(40, 1, "40s")         // it is now known to commit seldom
	b.expect(80, 1, "1m20s stuck") // Connect commits once a minute
	b.expect(95, 1, "1m35s stuck!")
}

func TestTheOldestRecordIsLookedUpAgainThoughNoOffsetMoves(t *testing.T) {
	b := newBench(t)
	b.write()
	b.end(kgo.TryCommit)
	b.expect(1, 0, "1s")
	b.tracker.tracks[only].head.written = b.start.Add(-time.Hour) // as of a record that is then compacted away
	b.expect(2, 0, "1h0m2s")
	b.expect(31, 0, "31s stuck")
}

func TestAFailedSecondLookRaisesNoAlarm(t *testing.T) {
	b := newBench(t)
	b.write()
	b.end(kgo.TryAbort)
	b.expect(1, 0, "- only-aborted")
	for i, fault := range []kfake.Fault{
		{Keys: []kmsg.Key{kmsg.Fetch}},
		{Keys: []kmsg.Key{kmsg.ListOffsets}, When: func(r kmsg.Request) bool { return r.(*kmsg.ListOffsetsRequest).IsolationLevel == 1 }},
	} {
		fault.Err, fault.Count = kerr.UnknownServerError, -1
		failing := b.sim.Kafka.Fault(fault)
		b.expect(100+i, 0, "- only-aborted")
		failing.Remove()
	}
}

func TestOnlyTheOwnersOtherCommitsRaiseAnEarlyAlarm(t *testing.T) {
	for committer, want := range map[string]bool{"owner": true, "another": false} {
		claim := func(partition int32, owner string, committed int64) cluster.Claim {
			return cluster.Claim{TopicPartition: kafka.TopicPartition{Topic: "t", Partition: partition},
				Owners: []kafka.Member{{ID: owner}}, Committed: committed, End: 20}
		}
		ownership := cluster.Ownership{Claims: []cluster.Claim{claim(0, "owner", 0), {}}}
		tracker := NewTracker(nil) // without a topology, nothing is fetched
		for second := int64(0); second <= 20; second += 5 {
			ownership.Claims[1] = claim(1, committer, second)
			tracker.Assess(t.Context(), time.Unix(second, 0), ownership, kafka.Topology{}, func(kafka.TopicPartition) bool { return false })
		}
		if got := tracker.tracks[only].commitAge.finding(time.Unix(20, 0), ownership.Claims[0]); got.Alarm != want {
			t.Errorf("while %s commits: %+v", committer, got)
		}
	}
}

func TestRefusalIsNotTakenForAnEmptyRest(t *testing.T) {
	b := newBench(t)
	b.write()
	b.end(kgo.TryCommit)
	b.denied.Store(true)
	b.expect(0, 3, "-")
	b.expect(20, 3, "-")
	if b.fetches.Load() != 1 {
		t.Errorf("%d fetches after a refusal", b.fetches.Load())
	}
}

func TestTrend(t *testing.T) {
	for want, lagAt := range map[string]func(second int64) int64{
		"":                        func(int64) int64 { return 0 },
		"steady":                  func(s int64) int64 { return 40 + 100*(s%5) + s%3 }, // commits every five seconds
		"growing by 10/s":         func(s int64) int64 { return 10 * s },
		"caught up in about 14 s": func(s int64) int64 { return 4400 - 100*s },
	} {
		var s series
		for second := range int64(31) {
			s.add(time.Unix(second, 0), lagAt(second), 1)
			if second < 12 && s.trend().Known {
				t.Errorf("a trend after %d s", second)
			}
		}
		if got := s.trend().String(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
		s.add(time.Unix(31, 0), 0, 2)
		if s.trend().Known {
			t.Error("sums of different partitions were compared")
		}
	}
}

func TestARestThatWasNotSentIsNotCalledCompacted(t *testing.T) {
	b := newBench(t)
	b.write()
	b.end(kgo.TryCommit)
	b.empty.Store(true)
	b.expect(0, 0, "-")
	if err := b.tracker.tracks[only].head.err; err == nil {
		t.Error("empty replies passed for an answer")
	}
}

func TestALagWithAStuckPartitionIsNotSteady(t *testing.T) {
	b := newBench(t)
	b.write()
	b.end(kgo.TryCommit)
	bounds, err := b.cluster.Bounds(t.Context(), "t")
	check(t, err)
	owner := []kafka.Member{{ID: "m"}}
	for second := range int64(17) {
		ownership := cluster.Ownership{Claims: []cluster.Claim{
			{TopicPartition: only, Owners: owner, End: 4},
			{TopicPartition: kafka.TopicPartition{Topic: "u"}, Owners: owner, Committed: second, End: second},
		}}
		now := b.start.Add(time.Duration(second) * time.Second)
		report := b.tracker.Assess(t.Context(), now, ownership, bounds.Topology, func(kafka.TopicPartition) bool { return true })
		if trend := report.Trend.String(); trend != "" || (report.Stuck == 1) != (second >= 15) {
			t.Errorf("at %d s, the trend is %q and %d are stuck", second, trend, report.Stuck)
		}
	}
}

func TestOnlyAPartitionThatItsOwnerHasLeftBehindIsWatched(t *testing.T) {
	b := newBench(t)
	check(t, b.sim.CreateTopic("u", 1, nil))
	other := kafka.TopicPartition{Topic: "u"}
	check(t, b.producer.BeginTransaction())
	for _, r := range []*kgo.Record{{Timestamp: b.start}, {Topic: "u", Timestamp: b.start},
		{Topic: "u", Timestamp: b.start.Add(10 * time.Second)}} {
		check(t, b.producer.ProduceSync(t.Context(), r).FirstErr())
	}
	b.end(kgo.TryCommit)
	bounds, err := b.cluster.Bounds(t.Context(), "t", "u")
	check(t, err)
	for name, c := range map[string]struct {
		after     time.Duration
		elsewhere int64
		watched   int
	}{
		"it commits seldom":               {time.Minute, 1, 0},
		"it has committed a newer record": {time.Minute, 2, 1},
		"the record has only just come":   {12 * time.Second, 2, 0},
	} {
		ownership := bounds.Ownership(cluster.Group{
			Commits: kafka.Offsets{only: 0, other: c.elsewhere},
			Group:   kafka.Group{Members: []kafka.Member{{ID: "m", Assigned: []kafka.TopicPartition{only, other}}}},
		})
		now, tracker := b.start.Add(c.after), NewTracker(b.cluster.Kafka)
		report := tracker.Assess(t.Context(), now, ownership, bounds.Topology, func(kafka.TopicPartition) bool { return true })
		if got := tracker.leftBehind(t.Context(), now, ownership, report); len(got) != c.watched {
			t.Errorf("%s: %+v", name, got)
		}
	}
}
