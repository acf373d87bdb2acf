package diff

import (
	"bytes"
	"iter"
	"slices"
)

// These bound the search for what two lists share. Lists that differ more are paired by position, which is still a true
// account of how one becomes the other, if not the shortest.
const maxEdits, maxComparisons = 1000, 20_000_000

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
	for _, same := range common(items{a.src, a.spans[start:endA]}, items{b.src, b.spans[start:endB]}) {
		runs = append(runs, run{start + same.a, start + same.b, same.length})
	}
	return append(runs, run{endA, endB, a.len() - endA})
}

// common returns the runs that the fewest removals and additions leave, by Myers's algorithm, or none if that takes too long.
//
// A path has taken x items of a and y of b. reach[e][i] is the largest x of a path with i removals among its e edits.
func common(a, b items) []run {
	var reach [][]int
	for edits, work := 0, 0; edits <= maxEdits && work <= maxComparisons; edits++ {
		row := make([]int, edits+1)
		reach = append(reach, row)
		for i := range row {
			x, _ := afterEdit(reach, edits, i)
			y := x - (2*i - edits)
			for x < a.len() && y < b.len() && bytes.Equal(a.at(x), b.at(y)) {
				x, y, work = x+1, y+1, work+1
			}
			row[i] = x
			if x == a.len() && y == b.len() {
				return runsTo(reach, i)
			}
		}
	}
	return nil
}

// afterEdit returns the x of the best path right after its last edit, and its removals before that edit.
func afterEdit(reach [][]int, edits, removals int) (x, before int) {
	switch {
	case edits == 0:
		return 0, 0
	case removals == 0 || removals < edits && reach[edits-1][removals] > reach[edits-1][removals-1]:
		return reach[edits-1][removals], removals
	}
	return reach[edits-1][removals-1] + 1, removals - 1
}

// runsTo follows a path of the last row back to its start.
func runsTo(reach [][]int, removals int) (runs []run) {
	for edits := len(reach) - 1; edits >= 0; edits-- {
		x, before := afterEdit(reach, edits, removals)
		if length := reach[edits][removals] - x; length > 0 {
			runs = append(runs, run{x, x - (2*removals - edits), length})
		}
		removals = before
	}
	slices.Reverse(runs)
	return runs
}
