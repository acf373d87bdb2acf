package checks

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kwhere/internal/brokers"
	"kwhere/internal/cluster"
	"kwhere/internal/config"
	"kwhere/internal/demo/connectserver"
	"kwhere/internal/demo/sim"
	"kwhere/internal/dev/plantest"
	"kwhere/internal/explain/lag"
	"kwhere/internal/topics"
	"kwhere/kafka"
)

type rig struct{ plantest.Rig }

var safe = map[string]string{minISR: "2"}

func newRig(t *testing.T) rig {
	return rig{plantest.NewWith(t, sim.Options{ConsumerOffsets: true}, safe)}
}

func (r rig) client(options ...kgo.Opt) *kgo.Client {
	client, err := kgo.NewClient(append(options, kgo.SeedBrokers(r.Sim.Brokers...), kgo.RecordPartitioner(kgo.ManualPartitioner()))...)
	r.Check(err)
	r.Cleanup(client.Close)
	return client
}

// write puts records of these ages into partition 0.
func (r rig) write(topic string, ages ...time.Duration) {
	client := r.client()
	for _, age := range ages {
		r.Check(client.ProduceSync(r.Context(), &kgo.Record{Topic: topic, Timestamp: time.Now().Add(-age)}).FirstErr())
	}
}

func at(topic string, offset int64) kadm.Offsets {
	offsets := kadm.Offsets{}
	offsets.AddOffset(topic, 0, offset, -1)
	return offsets
}

func (r rig) commit(group, topic string, offset int64) {
	r.Check(kadm.NewClient(r.client()).CommitAllOffsets(r.Context(), group, at(topic, offset)))
}

func (r rig) run(change func(*Options)) Report {
	r.Helper()
	options := Defaults()
	if change != nil {
		change(&options)
	}
	report, err := New(r.Cluster, options).Run(r.Context(), func(Report) {})
	r.Check(err)
	return report
}

// expect wants exactly these findings in this order, each as "severity kind subject", and then ": " and a part of its texts.
func (r rig) expect(findings []Finding, want ...string) {
	r.Helper()
	var got []string
	for _, f := range findings {
		got = append(got, fmt.Sprintf("%s %s %s: %s | %s | %s", f.Severity, f.Kind, f.Subject, f.Detail, f.Who(), f.Next))
	}
	if !slices.EqualFunc(got, want, func(got, want string) bool {
		head, part, _ := strings.Cut(want, ": ")
		return strings.HasPrefix(got, head+": ") && strings.Contains(got, part)
	}) {
		r.Errorf("got\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

// whole wants a report without gaps.
func (r rig) whole(report Report) []Finding {
	r.Helper()
	if len(report.Gaps)+len(report.Pending) > 0 {
		r.Errorf("gaps %v, pending %v", report.Gaps, report.Pending)
	}
	return report.Findings
}

func TestHealthyClusterGivesAnEmptyList(t *testing.T) {
	r := newRig(t)
	r.write("t", time.Minute, time.Second)
	r.write("other", time.Minute) // it has the brokers' default min.insync.replicas, 1
	r.commit("readers", "t", 1)
	r.expect(r.whole(r.run(nil)))
}

func TestPartitionsWorstFirstWithWhoIsHurt(t *testing.T) {
	r := newRig(t)
	for _, name := range []string{"dark", "short", "lone", "slow"} {
		r.Check(r.Sim.CreateTopic(name, 2, safe))
	}
	r.commit("billing", "short", 0)
	r.Check(r.Sim.SetReplicas("dark", 1, 4, 5))
	r.Check(r.Sim.SetISR("short", 0, 1))
	r.Check(r.Sim.SetISR("slow", 1, 1, 2))
	r.Check(r.Sim.SetReplicas("lone", 0, 2))
	r.expect(r.run(nil).Findings,
		"error broker-down broker 4: every client of topic dark", "error broker-down broker 5",
		"error offline dark: bring back one of brokers 4 and 5",
		"error under-min-isr short: whose writes fail; group billing | find what makes brokers 2 and 3 lag",
		"warning under-replicated slow: the ISR lacks broker 3 in partition 1", "warning one-replica lone: in partition 0")

	r.expect(r.whole(r.run(func(o *Options) { o.Topics = []string{"sl*"} })), "warning under-replicated slow")
	r.expect(r.whole(r.run(func(o *Options) { o.Topics = []string{"t"} })))
	r.expect(r.whole(r.run(func(o *Options) { o.Topics, o.Skip = []string{"slow"}, []Kind{UnderReplicated} })))
}

func TestOneCauseInManyTopicsIsFolded(t *testing.T) {
	r := newRig(t)
	for i := range 6 {
		r.Check(r.Sim.CreateTopic(fmt.Sprint("many-", i), 1, safe))
		r.Check(r.Sim.SetISR(fmt.Sprint("many-", i), 0, 1, 2))
	}
	r.Check(r.Sim.SetISR("t", 0, 1, 3))
	report := r.run(nil)
	r.expect(report.Folded(), "warning under-replicated 6 topics: lacks broker 3: many-0, many-1, many-2 and 3 more",
		"warning under-replicated t: lacks broker 2")
	if len(report.Findings) != 7 {
		t.Errorf("%d findings", len(report.Findings))
	}
}

func TestSettingsThatCanLoseData(t *testing.T) {
	r := newRig(t)
	r.Check(r.Sim.CreateTopic("unclean", 1, map[string]string{minISR: "2", uncleanElection: "true"}))
	r.Check(r.Sim.CreateTopic("lowered", 1, map[string]string{minISR: "1"}))
	r.Check(r.Sim.CreateTopic("shrunk", 1, nil))
	r.Check(r.Sim.SetISR("shrunk", 0, 1))
	r.write("other", 0)
	r.expect(r.whole(r.run(func(o *Options) { o.Skip = []Kind{UnderReplicated} })),
		"warning unsafe-setting lowered: --set min.insync.replicas=2", "warning unsafe-setting shrunk",
		"warning unsafe-setting unclean: a replica that lacks records may lead")
}

func TestGroupsThatLoseRecordsOrPassALimit(t *testing.T) {
	r := newRig(t)
	r.Check(r.Sim.CreateTopic("brief", 1, map[string]string{minISR: "2", "retention.ms": "3600000"}))
	r.write("brief", 50*time.Minute, time.Minute)
	r.write("t", 3*time.Hour, 2*time.Hour, time.Hour, 0)
	r.commit("late", "brief", 0)
	r.commit("in-time", "brief", 1)
	r.commit("lost", "t", 0)
	r.commit("ahead", "t", 9)
	r.commit("slow", "t", 2)
	_, err := kadm.NewClient(r.client()).DeleteRecords(r.Context(), at("t", 1))
	r.Check(err)
	r.expect(r.whole(r.run(nil)), "warning expired lost: 1 offset expired unread in t-0, and the group has no members",
		"warning expiring late: is 50 min old, and the topic keeps records for 60 min", "warning past-end ahead")

	slow := func(maxLag int64, maxBehind time.Duration) []Finding {
		return r.whole(r.run(func(o *Options) { o.Groups, o.MaxLag, o.MaxBehind = []string{"slow"}, maxLag, maxBehind }))
	}
	r.expect(slow(2, 61*time.Minute))
	r.expect(slow(1, 59*time.Minute), "error lag slow: its lag is 2, over the limit of 1", "error behind slow: 60 min old")
	r.expect(r.whole(r.run(func(o *Options) { o.Topics, o.MaxLag = []string{"brief"}, 1 })), "error lag late", "warning expiring late")
}

func TestAGroupAtTheSizeLimitIsExpiring(t *testing.T) {
	r := newRig(t)
	r.Check(r.Sim.CreateTopic("small", 1, map[string]string{minISR: "2", "retention.bytes": "750"}))
	r.write("small", make([]time.Duration, 10)...)
	r.commit("far", "small", 0)
	r.commit("near", "small", 8)
	r.expect(r.whole(r.run(nil)), "warning expiring far: of retention.bytes")
}

func TestACommitThatStandsIsWatched(t *testing.T) {
	r := newRig(t)
	r.write("t", time.Hour, time.Hour)
	r.commit("sleepers", "t", 0)
	member := r.client(kgo.ConsumerGroup("sleepers"), kgo.ConsumeTopics("t"), kgo.DisableAutoCommit(), kgo.Balancers(kgo.RangeBalancer()))
	r.Check(member.PollRecords(r.Context(), 1).Err())

	options := Defaults()
	options.Wait = 0
	checker := New(r.Cluster, options)
	report, err := checker.Run(r.Context(), func(Report) {})
	r.Check(err)
	if len(report.Findings) > 0 || len(report.Gaps) != 1 || !strings.Contains(report.Gaps[0].Err.Error(), "sleepers may be stuck") {
		t.Errorf("without a wait: %+v", report)
	}

	// A tracker that saw the same commit earlier stands in for the wait.
	for stood, want := range map[time.Duration]string{
		20 * time.Second: "warning stuck sleepers: or commits seldom", time.Hour: "error stuck sleepers",
	} {
		key := cluster.GroupKey{Name: "sleepers"}
		group, err := r.Cluster.Group(r.Context(), key)
		r.Check(err)
		bounds, err := r.Cluster.Bounds(r.Context(), "t")
		r.Check(err)
		checker.trackers[key] = lag.NewTracker(r.Cluster.Kafka)
		checker.trackers[key].Glance(r.Context(), time.Now().Add(-stood), bounds.Ownership(group), bounds.Topology)
		report, err = checker.Run(r.Context(), func(Report) {})
		r.Check(err)
		r.expect(r.whole(report), want)
	}

	// A group that is catching up ends the wait with its next commit.
	options.Wait = time.Hour
	report, err = New(r.Cluster, options).Run(r.Context(), func(progress Report) {
		if len(progress.Watching) > 0 {
			_ = member.CommitRecords(r.Context(), &kgo.Record{Topic: "t", LeaderEpoch: -1})
		}
	})
	r.Check(err)
	r.expect(r.whole(report))
}

func TestOnlyTheGroupThatKeepsRebalancingIsFlapping(t *testing.T) {
	r := newRig(t)
	past := func(group string, ago time.Duration) {
		var generations []sim.Generation
		for i := range 9 {
			owners := map[string][]int32{"steady": {0}}
			if i%2 == 1 {
				owners["crasher"] = nil
			}
			generations = append(generations, sim.Generation{At: time.Now().Add(-ago - time.Duration(9-i)*time.Minute), Owners: owners})
		}
		r.Check(r.Sim.RecordPast(r.Context(), group, "t", generations))
		r.commit(group, "t", 0)
	}
	past("calmed", 15*time.Minute)
	past("it's here", 0)
	checker := New(r.Cluster, Defaults())
	for range 2 { // the second reads only what is new
		report, err := checker.Run(r.Context(), func(Report) {})
		r.Check(err)
		r.expect(r.whole(report), "warning flapping it's here: has joined and left 4 times")
		r.expect(report.Findings, `warning flapping it's here: kwhere rebalances 'it'\''s here' has`)
	}
	if gaps := r.run(func(o *Options) { o.Scan = 1 }).Gaps; len(gaps) != 1 || gaps[0].Names() != "flapping" {
		t.Errorf("a scan that is cut short gives %v", gaps)
	}
}

func TestALongTransactionNamesWhoWaits(t *testing.T) {
	r := newRig(t)
	producer := r.client(kgo.TransactionalID("checkout"), kgo.TransactionTimeout(5*time.Minute))
	r.Check(producer.BeginTransaction())
	r.Check(producer.ProduceSync(r.Context(), &kgo.Record{Topic: "t"}).FirstErr())
	r.commit("ledger", "t", 0)
	r.commit("elsewhere", "other", 0)
	r.expect(r.whole(r.run(nil)))
	strict := func(groups ...string) []Finding {
		return r.whole(r.run(func(o *Options) { o.MaxTransaction, o.Groups = 0, groups }))
	}
	r.expect(strict(), "warning long-transaction checkout: cannot get past it; group ledger")
	r.expect(strict("ledger"), "warning long-transaction checkout: in t-0, and holds back 1 offset")
	r.expect(strict("elsewhere"))
}

func TestConnectors(t *testing.T) {
	r := newRig(t)
	worker, err := connectserver.Start(sim.ClusterID, map[string]*connectserver.Connector{"sink": connectserver.FailedSink("t", "g")})
	r.Check(err)
	r.Cluster.Settings.Connect.URL = worker.URL
	r.expect(r.whole(r.run(nil)), "error connector sink: task 1 is FAILED")
	r.expect(r.whole(r.run(func(o *Options) { o.Topics = []string{"t"} })), "error connector sink: copies from t")
	r.expect(r.whole(r.run(func(o *Options) { o.Topics = []string{"other"} })))
	r.Check(worker.Close())
	if gaps := r.run(nil).Gaps; len(gaps) != 1 || gaps[0].Names() != "connector" {
		t.Errorf("a worker that is down gives %v", gaps)
	}
}

func TestUnusedTopics(t *testing.T) {
	r := newRig(t)
	const old = 8 * 24 * time.Hour
	for _, name := range []string{"forgotten", "archive", "revived", "_schemas"} {
		r.Check(r.Sim.CreateTopic(name, 2, map[string]string{minISR: "2", "retention.ms": "-1"}))
		r.write(name, old)
	}
	r.Check(r.client().ProduceSync(r.Context(), &kgo.Record{Topic: "revived", Partition: 1}).FirstErr())
	r.commit("auditors", "archive", 1)
	r.expect(r.whole(r.run(nil)), "note unused forgotten: no record of the last 7 d")
	r.expect(r.whole(r.run(func(o *Options) { o.Topics, o.UnusedAfter = []string{"other"}, 0 })), "note unused other: never written")
}

func TestWhatIsDeniedIsNamed(t *testing.T) {
	r := newRig(t)
	r.Check(r.Sim.SetISR("t", 0, 1))
	r.Sim.Kafka.ControlKey(kmsg.DescribeConfigs.Int16(), func(req kmsg.Request) (kmsg.Response, error, bool) {
		r.Sim.Kafka.KeepControl()
		reply := req.ResponseKind().(*kmsg.DescribeConfigsResponse)
		for _, asked := range req.(*kmsg.DescribeConfigsRequest).Resources {
			reply.Resources = append(reply.Resources, kmsg.DescribeConfigsResponseResource{
				ErrorCode: kerr.TopicAuthorizationFailed.Code, ResourceType: asked.ResourceType, ResourceName: asked.ResourceName})
		}
		return reply, nil, true
	})
	report := r.run(nil)
	r.expect(report.Findings, "warning under-replicated t")
	if len(report.Gaps) != 1 || !errors.Is(report.Gaps[0].Err, kafka.ErrDenied) ||
		report.Gaps[0].Names() != "under-min-isr,under-replicated,unsafe-setting,unused" {
		t.Errorf("gaps: %v", report.Gaps)
	}
}

func TestAWrongNameIsAnError(t *testing.T) {
	r := newRig(t)
	for _, options := range []Options{{Topics: []string{"othr"}}, {Groups: []string{"nobody"}}} {
		if _, err := New(r.Cluster, options).Run(r.Context(), func(Report) {}); !errors.Is(err, kafka.ErrNotFound) {
			t.Errorf("%+v: %v", options, err)
		}
	}
}

// layout is a run on brokers 1, 2 and so on in these racks, with one topic whose partitions are led by their first replica.
func layout(racks string, replicas ...[]int32) *run {
	r := &run{Checker: &Checker{options: Defaults()}}
	for i, rack := range racks {
		r.overview.Brokers = append(r.overview.Brokers, kafka.Broker{ID: int32(i + 1), Rack: strings.TrimSpace(string(rack))})
	}
	topic := kafka.Topic{Name: "t"}
	for i, ids := range replicas {
		topic.Partitions = append(topic.Partitions,
			kafka.Partition{TopicPartition: kafka.TopicPartition{Topic: "t", Partition: int32(i)}, Leader: ids[0], Replicas: ids, ISR: ids})
	}
	r.topics = []kafka.Topic{topic}
	r.overview.Topics = r.topics
	r.shifts = func() map[int32]brokers.Shift {
		return brokers.Shifts(topics.Arrangement{Topology: r.overview.Topology}, nil)
	}
	return r
}

func TestRacksAndSkew(t *testing.T) {
	r := newRig(t)
	found := func(findings []Finding, err error) []Finding {
		r.Check(err)
		return findings
	}
	placement := func(l *run) []Finding {
		l.cluster = r.Cluster
		return found(l.placement(t.Context()))
	}
	r.expect(placement(layout("aab", []int32{1, 3}, []int32{1, 2})), "warning one-rack t: in partition 1")
	r.expect(placement(layout("aaa", []int32{1, 2})))
	r.expect(placement(layout("  ab", []int32{1, 2})))
	r.expect(placement(layout("a", []int32{1})))

	r.expect(found(layout("ab", slices.Repeat([][]int32{{1, 2}}, 9)...).leaders(t.Context())))
	r.expect(found(layout("ab", slices.Repeat([][]int32{{1, 2}}, 40)...).leaders(t.Context())),
		"warning leader-skew broker 1: brokers balance", "warning leader-skew broker 2: it leads 0 partitions, and the brokers' mean is 20")
	restarted := layout("ab", slices.Repeat([][]int32{{1, 2}, {2, 1}}, 20)...)
	r.expect(found(restarted.leaders(t.Context())))
	for i := range restarted.topics[0].Partitions {
		restarted.topics[0].Partitions[i].Leader = 1
	}
	r.expect(found(restarted.leaders(t.Context())), "warning leader-skew broker 1: brokers elect", "warning leader-skew broker 2")

	disks := layout("abcd", []int32{1})
	disks.logDirs = func() ([]kafka.LogDir, error) {
		holding := func(gib int64) []kafka.Replica { return []kafka.Replica{{Bytes: gib << 30}} }
		return []kafka.LogDir{
			{Broker: 1, Replicas: holding(140), Capacity: 100, Free: 4}, {Broker: 2, Replicas: holding(80), Capacity: 100, Free: 6},
			{Broker: 3, Replicas: holding(80), Capacity: -1}, {Broker: 4, Path: "/data", Err: errors.New("failed")},
		}, nil
	}
	r.expect(found(disks.disks(t.Context())), "warning disk-full broker 1: 96%", "error disk-failed broker 4: /data")
}

func BenchmarkTenThousandTopics(b *testing.B) {
	simulated, err := sim.Start(sim.Options{EmptyTopics: 10000})
	if err != nil {
		b.Fatal(err)
	}
	defer func() { _ = simulated.Close() }()
	for b.Loop() {
		// The simulation answers one request at a time, so on a busy machine its brokers would pass for frozen.
		c, err := cluster.Open(config.Settings{Kafka: kafka.Config{Brokers: simulated.Brokers, Timeout: 5 * time.Minute}})
		if err != nil {
			b.Fatal(err)
		}
		report, err := New(c, Defaults()).Run(b.Context(), func(Report) {})
		c.Close()
		if err != nil || len(report.Gaps)+len(report.Findings) > 0 {
			b.Fatal(err, report.Gaps, report.Summary())
		}
	}
}
