package topics

import (
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"kwhere/kafka"
)

func TestSpread(t *testing.T) {
	plain := []kafka.Broker{{ID: 1}, {ID: 2}, {ID: 4}}
	racked := []kafka.Broker{{ID: 1, Rack: "a"}, {ID: 2, Rack: "a"}, {ID: 3, Rack: "b"}}
	for _, c := range []struct {
		current [][]int32
		brokers []kafka.Broker
		count   int
		want    string
	}{
		{[][]int32{{1, 2}, {2, 3}, {3, 1}}, plain, 0, "[[1 2] [2 4] [4 1]]"},
		{[][]int32{{1}, {1}, {1}}, plain, 0, "[[2] [4] [1]]"},
		{[][]int32{{1}, {2}}, racked, 2, "[[1 3] [2 3]]"},
		{[][]int32{{1, 2, 4}, {2, 4, 1}, {4, 1, 2}}, plain, 1, "[[1] [2] [4]]"},
	} {
		if got := fmt.Sprint(spread(c.current, c.brokers, c.count)); got != c.want {
			t.Errorf("%v on %v gives %s, want %s", c.current, c.brokers, got, c.want)
		}
	}
}

func TestSpreadIsValidEvenAndStable(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		ids := func(n int) *rapid.Generator[[]int32] {
			return rapid.SliceOfNDistinct(rapid.Int32Range(1, 7), n, n, rapid.ID)
		}
		count, racks := rapid.IntRange(1, 3).Draw(t, "count"), rapid.Int32Range(1, 3).Draw(t, "racks")
		current := rapid.SliceOfN(ids(rapid.IntRange(1, 3).Draw(t, "before")), 1, 20).Draw(t, "current")
		allowed := ids(rapid.IntRange(count, 6).Draw(t, "brokers")).Draw(t, "ids")
		var brokers []kafka.Broker
		for _, id := range allowed {
			brokers = append(brokers, kafka.Broker{ID: id, Rack: fmt.Sprint(id % racks)})
		}
		placed, load := spread(current, brokers, count), make([]int, len(allowed))
		for _, replicas := range placed {
			if len(slices.Compact(slices.Sorted(slices.Values(replicas)))) != count || len(without(replicas, allowed)) > 0 {
				t.Fatalf("placed on %v", replicas)
			}
			for _, id := range replicas {
				load[slices.Index(allowed, id)]++
			}
		}
		if racks == 1 && slices.Max(load)-slices.Min(load) > 1 {
			t.Errorf("the loads are %v", load)
		}
		if again := spread(placed, brokers, count); fmt.Sprint(again) != fmt.Sprint(placed) {
			t.Errorf("%v moves on to %v", placed, again)
		}
	})
}
