package demo

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-zookeeper/zk"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"go.uber.org/goleak"

	"kwhere/internal/demo/sim"
	"kwhere/internal/explain/rebalance"
	"kwhere/internal/wait"
	"kwhere/kafka"
	"kwhere/logreader"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// visitor looks at a running demo with clients of its own.
type visitor struct {
	*Cluster
	ctx   context.Context
	admin *kadm.Client
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (v visitor) await(t *testing.T, what string, reached func() bool) {
	t.Helper()
	for !reached() {
		if !wait.Sleep(v.ctx, 50*time.Millisecond) {
			t.Fatalf("never seen: %s", what)
		}
	}
}

// read returns what a topic holds now, aborted records and markers included.
func (v visitor) read(t *testing.T, topic string) []*kgo.Record {
	t.Helper()
	ends, err := v.admin.ListEndOffsets(v.ctx, topic)
	check(t, err)
	unread := map[int32]int64{}
	ends.Each(func(o kadm.ListedOffset) {
		if o.Offset > 0 {
			unread[o.Partition] = o.Offset
		}
	})
	client, err := kgo.NewClient(kgo.SeedBrokers(v.Brokers...), kgo.ConsumeTopics(topic), kgo.KeepControlRecords())
	check(t, err)
	defer client.Close()
	var records []*kgo.Record
	for len(unread) > 0 {
		fetches := client.PollFetches(v.ctx)
		check(t, fetches.Err())
		for _, r := range fetches.Records() {
			records = append(records, r)
			if r.Offset+1 >= unread[r.Partition] {
				delete(unread, r.Partition)
			}
		}
	}
	return records
}

func (v visitor) lag(t *testing.T, group string) kadm.DescribedGroupLag {
	t.Helper()
	lags, err := v.admin.Lag(v.ctx, group)
	check(t, errors.Join(err, lags.Error()))
	return lags[group]
}

func murmur2(r *kgo.Record, partitions int) int32 {
	return int32(kgo.StickyKeyPartitioner(nil).ForTopic("").Partition(r, partitions))
}

func TestSimulatedDemo(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	startCtx, started := context.WithCancel(ctx)
	c, err := Start(startCtx, Options{Topics: 2})
	started() // the demo must outlast this
	check(t, err)
	defer func() { check(t, c.Close()) }()
	admin, err := kadm.NewOptClient(kgo.SeedBrokers(c.Brokers...))
	check(t, err)
	defer admin.Close()
	v := visitor{c, ctx, admin}

	t.Run("orders", v.testOrders)
	t.Run("split keys", v.testSplitKeys)
	t.Run("kinds of records", v.testKindsOfRecords)
	t.Run("sick partitions", v.testSickPartitions)
	t.Run("ZooKeeper", v.testZooKeeper)
	t.Run("members", v.testMembers)
	t.Run("lag", v.testLag)
	t.Run("generations", v.testGenerations)
	t.Run("log directories", v.testLogDirs)

	check(t, c.Close())
	if _, err := os.Stat(filepath.Dir(c.LogDirs[0])); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("the log directories outlast Close: %v", err)
	}
}

func (v visitor) testOrders(t *testing.T) {
	records := v.read(t, orders)
	for _, r := range records {
		if r.Partition != murmur2(r, 6) || len(r.Headers) != 2 || !strings.HasPrefix(string(r.Key), "order-") {
			t.Fatalf("%s is in partition %d with headers %v", r.Key, r.Partition, r.Headers)
		}
	}
	oldest := slices.MinFunc(records, func(a, b *kgo.Record) int { return a.Timestamp.Compare(b.Timestamp) })
	if age := time.Since(oldest.Timestamp); len(records) < 7200 || age < history {
		t.Errorf("%d orders, the oldest from %v ago", len(records), age)
	}
}

func (v visitor) testSplitKeys(t *testing.T) {
	for topic, other := range map[string]func(*kgo.Record) int32{
		inventory: func(r *kgo.Record) int32 { return int32(crc32.ChecksumIEEE(r.Key) % 6) },
		shipments: func(r *kgo.Record) int32 { return murmur2(r, 4) },
	} {
		var usual, unusual int
		for _, r := range v.read(t, topic) {
			switch r.Partition {
			case murmur2(r, 6):
				usual++
			case other(r):
				unusual++
			default:
				t.Fatalf("nothing explains %s in %s-%d", r.Key, topic, r.Partition)
			}
		}
		if usual < 100 || unusual < 100 {
			t.Errorf("%s: %d records where murmur2 puts them, %d elsewhere", topic, usual, unusual)
		}
	}
}

func (v visitor) testKindsOfRecords(t *testing.T) {
	for _, c := range []struct {
		topic, kind string
		is          func(*kgo.Record) bool
	}{
		{clicks, "keyless zstd record", func(r *kgo.Record) bool { return r.Key == nil && r.Attrs.CompressionType() == 4 }},
		{payments, "abort marker", func(r *kgo.Record) bool { return r.Attrs.IsControl() && r.Key[3] == 0 }},
		{payments, "commit marker", func(r *kgo.Record) bool { return r.Attrs.IsControl() && r.Key[3] == 1 }},
		{profiles, "tombstone", func(r *kgo.Record) bool { return r.Value == nil }},
		{profiles, "CJK key", func(r *kgo.Record) bool { return string(r.Key) == "用户-8" }},
		{shopCheckouts, "nested JSON of a few KB", func(r *kgo.Record) bool { return len(r.Value) > 4000 && json.Valid(r.Value) }},
		{shopFailures, "stack trace", func(r *kgo.Record) bool { return json.Valid(r.Value) && string(r.Headers[2].Value) == stackTrace }},
		{sensors, "long key", func(r *kgo.Record) bool { return len(r.Key) == 8 && r.Value[0] == 0xCA }},
	} {
		if !slices.ContainsFunc(v.read(t, c.topic), c.is) {
			t.Errorf("%s has no %s", c.topic, c.kind)
		}
	}
	if left := len(v.read(t, profiles)); left > 200 {
		t.Errorf("%d of 900 profiles are left after compaction", left)
	}
	if records := v.read(t, sandbox); len(records) != 0 {
		t.Errorf("the sandbox holds %d records", len(records))
	}
}

func (v visitor) testSickPartitions(t *testing.T) {
	all, err := v.admin.ListTopics(v.ctx)
	check(t, err)
	var sick []string
	all.EachPartition(func(p kadm.PartitionDetail) {
		if len(p.ISR) < len(p.Replicas) {
			sick = append(sick, fmt.Sprint(p.Topic, "-", p.Partition, " ", p.Leader, p.ISR))
		}
	})
	slices.Sort(sick)
	if want := []string{"audit_log-1 2 [2 3]", "audit_log-2 3 [3]", "audit_log-3 -1 [4]"}; !slices.Equal(sick, want) {
		t.Errorf("got %q, want %q", sick, want)
	}
	if len(all["topic-00001"].Partitions) != 10 {
		t.Errorf("no extra topic among %v", all.Names())
	}
}

func (v visitor) testZooKeeper(t *testing.T) {
	conn, _, err := zk.Connect([]string{strings.TrimSuffix(v.ZooKeeper, "/kafka")},
		20*time.Second, zk.WithLogger(log.New(io.Discard, "", 0)))
	check(t, err)
	defer conn.Close()
	for path, part := range map[string]string{
		"/consumers/legacy-mailer/owners/shipments/5": "legacy-mailer_",
		"/config/users/reports":                       "stored_key=",
		"/config/topics/orders":                       `"min.insync.replicas":"2"`,
		"/kafka-acl/Topic/payments":                   `"Deny"`,
		"/kafka-acl-extended/prefixed/Group/reports-": `"User:reports"`,
	} {
		if data, _, err := conn.Get("/kafka" + path); !strings.Contains(string(data), part) {
			t.Errorf("%s = %s (%v), want %s in it", path, data, err, part)
		}
	}
}

func (v visitor) testMembers(t *testing.T) {
	for name, want := range map[string]string{
		billing: "range [2 2 2]", "search-indexer": "cooperative-sticky [0 1 1 1]", "sandbox-reader": "range [3 3]",
	} {
		v.await(t, name+" with "+want, func() bool {
			g := v.lag(t, name)
			var owned []int
			for _, m := range g.Members {
				count := 0
				if assigned, ok := m.Assigned.AsConsumer(); ok && len(assigned.Topics) > 0 {
					count = len(assigned.Topics[0].Partitions)
				}
				owned = append(owned, count)
			}
			slices.Sort(owned)
			return fmt.Sprint(g.Protocol, " ", owned) == want
		})
	}
	v.await(t, "a KIP-848 group of two", func() bool {
		described, err := v.admin.DescribeConsumerGroups(v.ctx, "fraud-check")
		return err == nil && len(described["fraud-check"].Members) == 2
	})
}

func (v visitor) testLag(t *testing.T) {
	before := v.lag(t, "analytics").Lag
	v.await(t, "analytics far behind, with every commit moving", func() bool {
		lag := v.lag(t, "analytics").Lag
		return lag.Total() > 3000 && !slices.ContainsFunc(lag.Sorted(), func(p kadm.GroupMemberLag) bool {
			return p.Commit.At == before[clicks][p.Partition].Commit.At
		})
	})
	export := v.lag(t, "nightly-export")
	if p := export.Lag[sensors][0]; export.State != "Empty" || p.Commit.At >= p.Start.Offset {
		t.Errorf("nightly-export is %s at %d, and the log starts at %d", export.State, p.Commit.At, p.Start.Offset)
	}
	v.await(t, "warehouse caught up but for one partition", func() bool {
		lag := v.lag(t, "warehouse").Lag
		stuck := lag[inventory][stuckPartition]
		return stuck.Member != nil && stuck.Lag > 10 && lag.Total()-stuck.Lag < 5
	})
	v.await(t, "ledger caught up", func() bool { return v.lag(t, "ledger").Lag.Total() < 10 })
}

func (v visitor) testGenerations(t *testing.T) {
	client := kafka.NewClient(kafka.Config{Brokers: v.Brokers})
	defer client.Close()
	history := func(name string) []rebalance.Event {
		var recorder rebalance.Recorder
		_, err := rebalance.NewJournal(client, &recorder, rebalance.DefaultScan).Read(v.ctx, kafka.Group{Name: name})
		check(t, err)
		return recorder.History().Events
	}
	for _, g := range groups() {
		v.await(t, "the history of "+g.name, func() bool {
			events := history(g.name)
			for _, e := range events {
				if !e.Compared || e.Missing > 0 || len(e.Left) > 1 {
					t.Fatalf("generation %d of %s: %s %s", e.Generation, g.name, e.Summary(), e.MissingSentence())
				}
			}
			return g.members == 0 || slices.ContainsFunc(events, func(e rebalance.Event) bool { return len(e.Members) == g.members })
		})
	}
	live, err := client.Group(v.ctx, billing)
	check(t, err)
	if past := history(billing); len(past) < 9 || past[0].Members[0].ID != live.Members[0].ID {
		t.Errorf("%s is not the member that founded the group in %+v", live.Members[0].ID, past)
	}
}

func (v visitor) testLogDirs(t *testing.T) {
	for i, path := range v.LogDirs {
		dir, err := logreader.OpenDir(path)
		check(t, err)
		if dir.BrokerID != int32(i+1) || dir.ClusterID != sim.ClusterID || len(dir.Problems) > 0 || dir.Replica(orders, 0) == nil {
			t.Fatalf("%s reads as %+v", path, dir)
		}
		for _, replica := range dir.Replicas {
			w, err := logreader.Open(replica.Path)
			check(t, err)
			var findings []*logreader.Finding
			totals, err := w.Verify(v.ctx,
				logreader.VerifyOptions{Records: true, Report: func(f *logreader.Finding) { findings = append(findings, f) }})
			check(t, err)
			if totals.Damaged > 0 || replica.Topic == orders && totals.Segments < 3 {
				t.Errorf("%s: %+v %v", replica.Path, totals, findings)
			}
		}
	}
}

func TestStartGivesUp(t *testing.T) {
	if _, err := Start(t.Context(), Options{Topics: -1}); err == nil || !strings.Contains(err.Error(), "negative") {
		t.Errorf("with -1 topics: %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Start(ctx, Options{}); !errors.Is(err, context.Canceled) {
		t.Errorf("with a cancelled context: %v", err)
	}
}

func BenchmarkStartAndClose(b *testing.B) {
	for b.Loop() {
		c, err := Start(b.Context(), Options{})
		check(b, err)
		check(b, c.Close())
	}
}
