package diff

import (
	"bytes"
	"iter"
)

// maxTable bounds the table that finds what two lists share. Longer ones are paired by position, which is still a true
// account of how one becomes the other, if not the shortest.
const maxTable = 1 << 20

// align yields the indexes of the items that differ, in pairs, with -1 beside one that only one side has.
// An item that was put in or taken out does not make all later ones differ.
func align(a, b items) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		i, j := 0, 0
		for _, same := range shared(a, b) {
			for i < same.a || j < same.b {
				left, right := -1, -1
				if i < same.a {
					left, i = i, i+1
				}
				if j < same.b {
					right, j = j, j+1
				}
				if (left < 0 || right < 0 || !bytes.Equal(a.at(left), b.at(right))) && !yield(left, right) {
					return
				}
			}
			i, j = i+same.length, j+same.length
		}
	}
}

// run is items that both sides have, from an index on each.
type run struct{ a, b, length int }

// shared returns runs in order. The last one reaches the end of both sides, and may be empty.
func shared(a, b items) []run {
	start, endA, endB := 0, a.len(), b.len()
	for start < min(endA, endB) && bytes.Equal(a.at(start), b.at(start)) {
		start++
	}
	for start < min(endA, endB) && bytes.Equal(a.at(endA-1), b.at(endB-1)) {
		endA, endB = endA-1, endB-1
	}
	runs := []run{{0, 0, start}}
	if n, m := endA-start, endB-start; n > 0 && m > 0 && n <= maxTable/m {
		ids := map[string]int{}
		for _, same := range longestCommon(a.numbered(ids, start, endA), b.numbered(ids, start, endB)) {
			runs = append(runs, run{start + same.a, start + same.b, 1})
		}
	}
	return append(runs, run{endA, endB, a.len() - endA})
}

// numbered gives equal items equal numbers, so that each is read once.
func (s items) numbered(ids map[string]int, from, to int) (numbers []int) {
	for i := from; i < to; i++ {
		id, known := ids[string(s.at(i))]
		if !known {
			id = len(ids)
			ids[string(s.at(i))] = id
		}
		numbers = append(numbers, id)
	}
	return numbers
}

func longestCommon(a, b []int) (common []run) {
	width := len(b) + 1
	lengths := make([]uint16, (len(a)+1)*width) // of what a[i:] and b[j:] share
	for i := len(a) - 1; i >= 0; i-- {
		for j := len(b) - 1; j >= 0; j-- {
			at := i*width + j
			lengths[at] = max(lengths[at+1], lengths[at+width])
			if a[i] == b[j] {
				lengths[at] = lengths[at+width+1] + 1
			}
		}
	}
	for i, j := 0, 0; i < len(a) && j < len(b); {
		switch at := i*width + j; {
		case a[i] == b[j]:
			common, i, j = append(common, run{i, j, 1}), i+1, j+1
		case lengths[at+width+1] == lengths[at]: // a change in place explains as much
			i, j = i+1, j+1
		case lengths[at+width] >= lengths[at+1]:
			i++
		default:
			j++
		}
	}
	return common
}
