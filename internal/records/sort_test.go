package records

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"kwhere/kafka"
	"kwhere/kafka/record"
)

type jsonSink struct{ lines []string }

func (s *jsonSink) Flush() error { return nil }

func (s *jsonSink) Add(r *Record) error {
	s.lines = append(s.lines, string(r.JSON()))
	return nil
}

func randomRecords(random *rand.Rand, n int) (all []*Record) {
	data := func() []byte {
		if random.IntN(4) == 0 {
			return nil
		}
		if random.IntN(100) == 0 {
			return []byte(strings.Repeat("y", maxSortedBody-20+random.IntN(40)))
		}
		return []byte(strings.Repeat("x", []int{0, 1, 63, 64, 500}[random.IntN(5)]))
	}
	for i := range n {
		which := kafka.TopicPartition{Topic: []string{"t", "t.a", "ta", "u"}[random.IntN(4)], Partition: random.Int32N(12)}
		r := &Record{Batch: &Batch{TopicPartition: which, Outcome: []record.Outcome{"", record.Aborted}[random.IntN(2)]}}
		r.Offset, r.Timestamp, r.Key, r.Value = int64(i), random.Int64N(50)-1, data(), data()
		for range random.IntN(3) {
			r.Headers = append(r.Headers, record.Header{Key: string(data()), Value: data()})
		}
		all = append(all, r)
	}
	return all
}

func TestSorterAgreesWithASortInMemory(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("TMPDIR", dir)
	for seed := range uint64(30) {
		random := rand.New(rand.NewPCG(seed, 1))
		all := randomRecords(random, random.IntN(300))
		sorter := &Sorter{Limit: []int{0, 1, 9}[seed%3]}
		sorter.entries.Memory = []int{1, 4000, 40_000, 0}[seed%4]
		for _, r := range all {
			must(t, sorter.Add(r))
		}
		var got, want jsonSink
		must(t, sorter.Drain(t.Context(), &got))
		sorter.Close()
		slices.SortFunc(all, byTime)
		if sorter.Limit > 0 {
			all = all[:min(len(all), sorter.Limit)]
		}
		for _, r := range all {
			must(t, want.Add(r))
		}
		if !slices.Equal(got.lines, want.lines) {
			t.Errorf("seed %d: the %d records differ from the %d wanted", seed, len(got.lines), len(want.lines))
		}
	}
	if left, _ := os.ReadDir(dir); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}

	t.Setenv("TMPDIR", filepath.Join(dir, "absent"))
	sorter, two := new(Sorter), randomRecords(rand.New(rand.NewPCG(1, 1)), 2)
	sorter.entries.Memory = 1
	must(t, sorter.Add(two[0]))
	if err := sorter.Add(two[1]); err == nil || !strings.Contains(err.Error(), "TMPDIR") {
		t.Errorf("without a folder: %v", err)
	}
}
