package routing

import (
	"slices"
	"testing"

	"kwhere/kafka/partitioner"
)

var oneOffline = Layout{Partitions: 4, Available: []int32{0, 1, 3}}

func TestCounterTakesTurnsOverAvailablePartitions(t *testing.T) {
	starts := map[int32]bool{}
	for seed := range uint64(50) {
		r := NewRouter(partitioner.Murmur2, seed)
		var got []int32
		for range 3 {
			got = append(got, r.Next(nil, oneOffline).Partition)
			r.Next([]byte("keyed records take no turn"), oneOffline)
		}
		starts[got[0]] = true
		slices.Sort(got)
		if !slices.Equal(got, oneOffline.Available) {
			t.Fatalf("three turns went to %v", got)
		}
	}
	if len(starts) != 3 {
		t.Errorf("the start is not random: %v", starts)
	}
}

func TestAllPartitionsAreUsedWhenNoneIsAvailable(t *testing.T) {
	r := NewRouter(partitioner.RoundRobin, 0)
	r.Next(nil, Layout{Partitions: 4})
	if c := r.Next(nil, Layout{Partitions: 4}); c.Partition != 1 || c.String() != "turn 2 of all 4, none available" {
		t.Errorf("got %d, %q", c.Partition, c)
	}
}

func TestACopyLooksAhead(t *testing.T) {
	for _, kind := range partitioner.Kinds() {
		r := NewRouter(kind, 7)
		for range 100 {
			ahead := r
			want, got := ahead.Next(nil, oneOffline), r.Next(nil, oneOffline)
			if got != want || got.Partition == 2 {
				t.Fatalf("%s: foresaw %+v, chose %+v", kind, want, got)
			}
			r.NewBatch(got.Partition, oneOffline)
			r.Added(40, 100, false)
		}
	}
}

func TestStickyMovesOnlyForItsOwnNewBatch(t *testing.T) {
	r := NewRouter(partitioner.Murmur2Sticky, 1)
	for range 50 {
		before := r.Next(nil, oneOffline).Partition
		if r.NewBatch(2, oneOffline) || r.Next(nil, oneOffline).Partition != before {
			t.Fatal("moved for another partition's batch")
		}
		if !r.NewBatch(before, oneOffline) || r.Next(nil, oneOffline).Partition == before {
			t.Fatal("stayed after its own new batch")
		}
	}
}

func TestUniformLetsGoByBytes(t *testing.T) {
	for _, tt := range []struct {
		bytes      int
		open, want bool
	}{{99, false, false}, {100, false, true}, {199, true, false}, {200, true, true}} {
		r := NewRouter(partitioner.Murmur2Uniform, 1)
		r.Next(nil, oneOffline)
		if got := r.Added(tt.bytes, 100, tt.open); got != tt.want {
			t.Errorf("%+v: got %v", tt, got)
		}
	}
}

func TestUniformPrefersShortQueues(t *testing.T) {
	l := oneOffline
	l.Queued = func(p int32) int { return []int{0, 3, 9, 1}[p] }
	r := NewRouter(partitioner.Murmur2Uniform, 1)
	var counts [4]int
	for range 8000 {
		counts[r.Next(nil, l).Partition]++
		r.Added(1, 1, false)
	}
	for p, want := range []int{4000, 1000, 0, 3000} {
		if counts[p] < want*9/10 || counts[p] > want*11/10 {
			t.Errorf("partition %d was drawn %d times, want about %d", p, counts[p], want)
		}
	}
}
