package coverage

import (
	"slices"
	"sort"
)

// span is the offsets from one up to, and not including, another.
type span struct{ from, to int64 }

// spans are in order, and neither overlap nor touch.
type spans []span

func (s *spans) add(from, to int64) {
	from = max(from, 0)
	if from >= to {
		return
	}
	all := *s
	first := sort.Search(len(all), func(i int) bool { return all[i].to >= from })
	after := sort.Search(len(all), func(i int) bool { return all[i].from > to })
	if first < after {
		from, to = min(from, all[first].from), max(to, all[after-1].to)
	}
	*s = slices.Replace(all, first, after, span{from, to})
}

func (s spans) without(holes spans) (rest spans) {
	for _, left := range s {
		for len(holes) > 0 && holes[0].from < left.to {
			hole := holes[0]
			if hole.from > left.from {
				rest = append(rest, span{left.from, hole.from})
			}
			left.from = max(left.from, hole.to)
			if hole.to > left.to { // it may reach into the next span
				break
			}
			holes = holes[1:]
		}
		if left.from < left.to {
			rest = append(rest, left)
		}
	}
	return rest
}
