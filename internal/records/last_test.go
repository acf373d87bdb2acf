package records

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"kwhere/internal/demo/txn"
)

// keepingSink keeps what it is given.
type keepingSink struct{ records []*Record }

func (s *keepingSink) Flush() error { return nil }

func (s *keepingSink) Add(r *Record) error {
	s.records = append(s.records, r.clone())
	return nil
}

// newestOf is --last by its definition, from a read of everything.
func newestOf(all []*Record, n int) []*Record {
	var last []*Record
	taken := map[int32]int{}
	for _, r := range slices.Backward(all) {
		if taken[r.Batch.Partition]++; taken[r.Batch.Partition] <= n {
			last = append(last, r)
		}
	}
	slices.SortFunc(last, oldestFirst)
	return last[max(len(last)-n, 0):]
}

func oldestFirst(a, b *Record) int {
	return cmp.Or(cmp.Compare(a.Timestamp, b.Timestamp), cmp.Compare(a.Batch.Partition, b.Batch.Partition), cmp.Compare(a.Offset, b.Offset))
}

func TestLastIsTheNewestOfEachPartitionsLast(t *testing.T) {
	const partitions, records = 5, 6000
	for seed, shape := range []string{"in order", "late ones", "shuffled", "equal", "one busy partition", "aborts", "mostly aborts"} {
		t.Run(shape, func(t *testing.T) {
			tp, random := newTopic(t, partitions), rand.New(rand.NewPCG(1, uint64(seed)))
			draw := func(i int, r *kgo.Record) {
				r.Partition, r.Key = random.Int32N(partitions), [][]byte{nil, {}, []byte("k")}[i%3]
				if i%5 == 0 {
					r.Headers = []kgo.RecordHeader{{Key: "h", Value: r.Key}, {Value: r.Value}}
				}
				switch {
				case shape == "late ones" && i%50 == 0, shape == "shuffled":
					r.Timestamp = time.UnixMilli(epoch + random.Int64N(records))
				case shape == "equal":
					r.Timestamp = time.UnixMilli(epoch + int64(i/2500))
				case shape == "one busy partition" && i > records/3:
					r.Partition = 3
				}
			}
			aborting := tp.through(t, kgo.TransactionalID("aborting"))
			for from := 0; from < records; from += 1000 {
				tp.write(t, from, from+1000, draw)
				if aborted := map[string]int{"aborts": 100, "mostly aborts": 3000}[shape]; aborted > 0 {
					must(t, aborting.writer.BeginTransaction())
					aborting.write(t, from, from+aborted, draw)
					must(t, txn.End(t.Context(), aborting.writer, kgo.TryAbort))
				}
			}
			tp.expectLast(t, 0, 1, 2, 7, 90, 2100, records-1, 5*records)
		})
	}
}

func (tp topic) expectLast(t *testing.T, counts ...int) {
	bounds, err := tp.Source.Bounds(t.Context(), false)
	must(t, err)
	all := new(keepingSink)
	must(t, (&Scan{Source: tp.Source, Bounds: bounds, Serial: true}).Run(t.Context(), func() Sink { return all }))
	for i, n := range counts {
		scan, got, set := Scan{Source: tp.Source, Bounds: bounds}, new(keepingSink), newNewest(n, bounds.Ranges)
		set.spool.inMemory = 1000 // the rest goes through a file, or is read a second time
		if i%2 == 0 {
			set.spool.limit = 2000
		}
		must(t, scan.last(t.Context(), set, got))
		must(t, scan.Coverage.Verdict().Err())
		next := map[int32]int64{}
		for _, r := range got.records {
			if r.Offset < next[r.Batch.Partition] {
				t.Fatalf("of the last %d, %s came out of turn", n, r.Place())
			}
			next[r.Batch.Partition] = r.Offset + 1
		}
		slices.SortFunc(got.records, oldestFirst)
		if want := newestOf(all.records, n); len(want) != len(got.records) || len(want) > 0 && !reflect.DeepEqual(got.records, want) {
			t.Errorf("the last %d are %d records, and not the %d expected", n, len(got.records), len(want))
		}
	}
}

func TestReplayedRecordsHideNoNewerOnesFromAWindow(t *testing.T) {
	tp := newTopic(t, 2)
	tp.write(t, 0, 600, func(i int, r *kgo.Record) { r.Partition = int32(i / 550) })
	tp.write(t, 600, 640, func(_ int, r *kgo.Record) { r.Partition, r.Timestamp = 1, time.UnixMilli(epoch-1) })
	w, _, err := tp.Seek(t.Context(), latest)
	must(t, err)
	// Each partition keeps its order, so the replayed records follow the newest one.
	expectCounting(t, w.Rows, 640-pageRows, 640)
	_, rows := walk(t, tp.Browser, w, true)
	if got := fmt.Sprint(len(rows), " ", string(rows[0].Value)); got != "640 0" {
		t.Errorf("paging back gave the count and first value %s", got)
	}
}
