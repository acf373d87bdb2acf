package records

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"kwhere/kafka"
)

type entrySink struct{ entries []entry }

func (s *entrySink) Flush() error { return nil }

func (s *entrySink) Add(r *Record) error {
	s.entries = append(s.entries, entry{timestamp: r.Timestamp, offset: r.Offset, partition: r.Batch.TopicPartition})
	return nil
}

func TestLastIsTheNewestOfEachPartitionsLast(t *testing.T) {
	const partitions, records = 4, 400
	// Large values do not fit in memory together, and are read a second time.
	for name, size := range map[string]int{"small": 1, "large": 120 << 10} {
		t.Run(name, func(t *testing.T) {
			tp := newTopic(t, partitions)
			random := rand.New(rand.NewPCG(1, uint64(size)))
			written := make([][]entry, partitions)
			tp.write(t, 0, records, func(i int, r *kgo.Record) {
				r.Partition, r.Value = random.Int32N(partitions), make([]byte, size)
				if random.IntN(4) == 0 {
					r.Timestamp = time.UnixMilli(epoch + random.Int64N(records))
				}
				own := &written[r.Partition]
				which := kafka.TopicPartition{Topic: "t", Partition: r.Partition}
				*own = append(*own, entry{timestamp: r.Timestamp.UnixMilli(), offset: int64(len(*own)), partition: which})
			})
			bounds, err := tp.Source.Bounds(t.Context(), false)
			must(t, err)
			for _, n := range []int{0, 1, 2, 7, 90, 350, records} {
				var want []entry
				for _, own := range written {
					want = append(want, own[max(len(own)-n, 0):]...)
				}
				slices.SortFunc(want, entry.compare)
				want = want[len(want)-n:]

				scan, got := Scan{Source: tp.Source, Bounds: bounds}, new(entrySink)
				must(t, scan.Last(t.Context(), n, got))
				must(t, scan.Coverage.Verdict().Err())
				slices.SortFunc(got.entries, entry.compare)
				if !slices.Equal(got.entries, want) {
					t.Errorf("the last %d are %v, want %v", n, got.entries, want)
				}
			}
		})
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
