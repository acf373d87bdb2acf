package records

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"kwhere/internal/demo/sim"
	"kwhere/internal/serde"
	"kwhere/internal/serde/filter"
	"kwhere/internal/text/when"
	"kwhere/kafka"
)

const epoch = 1_700_000_000_000

var latest = when.Position{Kind: when.Latest}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// topic is "t" on a simulated cluster.
type topic struct {
	Browser
	sim    *sim.Cluster
	writer *kgo.Client
}

func newTopic(t *testing.T, partitions int32) topic {
	t.Parallel()
	cluster, err := sim.Start(sim.Options{})
	must(t, err)
	t.Cleanup(func() { _ = cluster.Close() })
	must(t, cluster.CreateTopic("t", partitions, nil))
	writer, err := kgo.NewClient(kgo.SeedBrokers(cluster.Brokers...), kgo.DefaultProduceTopic("t"),
		kgo.RecordPartitioner(kgo.ManualPartitioner()))
	must(t, err)
	t.Cleanup(writer.Close)
	client := kafka.NewClient(kafka.Config{Brokers: cluster.Brokers})
	t.Cleanup(client.Close)
	return topic{Browser{Source: Brokers(client, "t"), Decoder: new(serde.Decoder)}, cluster, writer}
}

// write makes record i, with the value i, at epoch + i milliseconds unless shape says otherwise.
func (tp topic) write(t *testing.T, from, to int, shape func(i int, r *kgo.Record)) {
	var records []*kgo.Record
	for i := from; i < to; i++ {
		r := &kgo.Record{Value: fmt.Append(nil, i), Timestamp: time.UnixMilli(epoch + int64(i))}
		shape(i, r)
		records = append(records, r)
	}
	must(t, tp.writer.ProduceSync(t.Context(), records...).FirstErr())
}

// skewed leaves partition 3 empty and partition 2 nearly so.
func skewed(i int, r *kgo.Record) {
	r.Partition = int32(i % 7 / 6)
	if i%400 == 0 {
		r.Partition = 2
	}
}

func places(rows []*Row) (places []string) {
	for _, row := range rows {
		places = append(places, row.Place())
	}
	return places
}

// walk pages from a window to one end, and returns every row met, the oldest first.
func walk(t *testing.T, b Browser, w Window, older bool) (Window, []*Row) {
	t.Helper()
	all := w.Rows
	for older && w.Older || !older && w.Newer {
		next, err := b.Extend(t.Context(), w, older)
		must(t, cmp.Or(err, next.Unread))
		if len(next.Rows) > windowRows {
			t.Fatalf("the window has grown to %d rows", len(next.Rows))
		}
		if older {
			all = slices.Concat(next.Rows[:slices.Index(next.Rows, w.Rows[0])], all)
		} else {
			all = slices.Concat(all, next.Rows[slices.Index(next.Rows, w.Rows[len(w.Rows)-1])+1:])
		}
		w = next
	}
	return w, all
}

func expectCounting(t *testing.T, rows []*Row, from, to int) {
	t.Helper()
	if len(rows) != to-from {
		t.Fatalf("%d rows, want %d", len(rows), to-from)
	}
	for i, row := range rows {
		if string(row.Value) != fmt.Sprint(from+i) {
			t.Fatalf("row %d is record %s, want %d", i, row.Value, from+i)
		}
	}
}

func TestPagingMergesByTimeBothWays(t *testing.T) {
	tp := newTopic(t, 4)
	tp.write(t, 0, 2500, skewed)
	w, at, err := tp.Seek(t.Context(), latest)
	must(t, err)
	if at != pageRows || !w.Older || w.Newer {
		t.Fatalf("at %d, older %v, newer %v", at, w.Older, w.Newer)
	}
	w, rows := walk(t, tp.Browser, w, true)
	expectCounting(t, rows, 0, 2500)
	_, rows = walk(t, tp.Browser, w, false)
	expectCounting(t, rows, 0, 2500)

	w, at, err = tp.Seek(t.Context(), when.Position{Kind: when.Time, Time: time.UnixMilli(epoch + 1234)})
	must(t, err)
	expectCounting(t, w.Rows[at-3:at+3], 1231, 1237)
	w, at, err = tp.Around(t.Context(), rows[400].Record)
	must(t, err)
	expectCounting(t, w.Rows[at-3:at+3], 397, 403)
}

func TestPagingLosesNothingWhenTimesAreDisordered(t *testing.T) {
	tp := newTopic(t, 5)
	random := rand.New(rand.NewPCG(1, 2))
	tp.write(t, 0, 1800, func(_ int, r *kgo.Record) {
		r.Partition, r.Timestamp = random.Int32N(5), time.UnixMilli(epoch+random.Int64N(50))
	})
	w, _, err := tp.Seek(t.Context(), latest)
	must(t, err)
	for _, older := range []bool{true, false} {
		var rows []*Row
		w, rows = walk(t, tp.Browser, w, older)
		if distinct := len(slices.Compact(slices.Sorted(slices.Values(places(rows))))); len(rows) != 1800 || distinct != 1800 {
			t.Errorf("older=%v: %d rows, %d distinct", older, len(rows), distinct)
		}
	}
}

func TestPagesOfLargeRecordsAreShort(t *testing.T) {
	tp := newTopic(t, 2)
	tp.write(t, 0, 21, func(i int, r *kgo.Record) { r.Partition, r.Key = int32(i%2), make([]byte, 900_000) })
	w, _, err := tp.Seek(t.Context(), latest)
	must(t, err)
	if len(w.Rows) > 10 {
		t.Errorf("the first page has %d rows", len(w.Rows))
	}
	_, rows := walk(t, tp.Browser, w, true)
	expectCounting(t, rows, 0, 21)
	w, _, err = tp.Seek(t.Context(), when.Position{Kind: when.Earliest})
	must(t, err)
	_, rows = walk(t, tp.Browser, w, false)
	expectCounting(t, rows, 0, 21)
}

func TestFollowingKeepsTheNewestAndCanPageBackToTheRest(t *testing.T) {
	tp := newTopic(t, 1)
	inOrder := func(int, *kgo.Record) {}
	tp.write(t, 0, 5, inOrder)
	ctx, stop := context.WithTimeout(t.Context(), time.Minute)
	defer stop()
	var last Tail
	tp.Follow(ctx, func(tail Tail) {
		if last.Rows == nil {
			tp.write(t, 5, 3005, inOrder)
		}
		last = tail
		if tail.Arrived == 3000 {
			stop()
		}
	})
	if len(last.Rows) > windowRows {
		t.Errorf("%d rows were kept", len(last.Rows))
	}
	_, rows := walk(t, tp.Browser, last.Window, true)
	expectCounting(t, rows, 0, 3005)
}

func searchAll(t *testing.T, b Browser, query filter.Query) (last Hits) {
	search := Search{Query: Query{Text: query.Grep, Match: Regexp, Where: query.Where}, Scope: Only(b.Source), Decoder: b.Decoder,
		Uncommitted: b.Uncommitted}
	search.Run(t.Context(), false, func(hits Hits) { last = hits })
	return last
}

func TestSearchKeepsTheNewestHitsAndKnowsWhenItIsPartial(t *testing.T) {
	tp := newTopic(t, 4)
	tp.write(t, 0, 5000, skewed)
	hits := searchAll(t, tp.Browser, filter.Query{Grep: "."})
	if !hits.Complete() || hits.Found != 5000 || hits.Progress.Share() != 1 {
		t.Errorf("found %d, complete %v, at %s", hits.Found, hits.Complete(), hits.Progress)
	}
	expectCounting(t, hits.Rows, 4000, 5000)

	must(t, tp.sim.SetLeader("t", 2, sim.NoLeader))
	hits = searchAll(t, tp.Browser, filter.Query{Grep: "^400$"})
	if hits.Found != 0 || hits.Complete() {
		t.Errorf("found %d, complete %v", hits.Found, hits.Complete())
	}
}

func TestPagingDoesNotJoinATopicToItsNamesake(t *testing.T) {
	tp := newTopic(t, 1)
	w, _, err := tp.Seek(t.Context(), latest)
	must(t, err)
	_, err = kadm.NewClient(tp.writer).DeleteTopic(t.Context(), "t")
	must(t, cmp.Or(err, tp.sim.CreateTopic("t", 1, nil)))
	if _, err := tp.Extend(t.Context(), w, false); !errors.Is(err, kafka.ErrRecreated) {
		t.Errorf("got %v", err)
	}
}

func TestPagingGoesOnAfterAnElectionOnlyInTheSameLog(t *testing.T) {
	tp := newTopic(t, 1)
	tp.write(t, 0, 3, func(int, *kgo.Record) {})
	w, _, err := tp.Seek(t.Context(), latest)
	must(t, err)
	must(t, tp.sim.SetLeader("t", 0, 2))
	must(t, tp.sim.SetLeader("t", 0, 3))
	tp.write(t, 3, 5, func(int, *kgo.Record) {})
	extended, err := tp.Extend(t.Context(), w, false)
	must(t, err)
	expectCounting(t, extended.Rows, 0, 5)

	// The simulation loses no records, so these windows are made to be of another log.
	longer := Window{Bounds: w.Bounds, low: w.low, high: boundary{{Topic: "t"}: 6}}
	w.Rows[2].Timestamp++
	for _, lost := range []Window{w, longer} {
		if _, err := tp.Extend(t.Context(), lost, false); !errors.Is(err, kafka.ErrCutBack) {
			t.Errorf("got %v", err)
		}
	}
}

func TestAnOpenTransactionIsNotTakenForALoss(t *testing.T) {
	tp := newTopic(t, 1)
	producer, err := kgo.NewClient(kgo.SeedBrokers(tp.sim.Brokers...), kgo.DefaultProduceTopic("t"), kgo.TransactionalID("p"))
	must(t, err)
	defer producer.Close()
	must(t, producer.BeginTransaction())
	must(t, producer.ProduceSync(t.Context(), kgo.StringRecord("open")).FirstErr())
	everything := tp.Browser
	everything.Uncommitted = true
	w, _, err := everything.Seek(t.Context(), latest)
	must(t, err)
	must(t, cmp.Or(tp.sim.SetLeader("t", 0, 2), tp.sim.SetLeader("t", 0, 3)))
	_, err = tp.Extend(t.Context(), w, false)
	must(t, err)
	_, _, err = tp.Around(t.Context(), w.Rows[0].Record)
	must(t, err)
}
