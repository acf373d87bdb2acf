package compare

import (
	"context"
	"slices"
	"sort"
)

const (
	// maxEdits and maxWindow bound one search for the fewest edits. Within them an alignment is the best that there is.
	maxEdits, maxWindow = 1024, 1 << 16
	// sureRun is how many equal records in a row show that two places belong together.
	sureRun = 64
)

// aligner finds a long common subsequence, a window at a time. The zero value is ready, and may be used again.
// A poor alignment can call more records reordered than need be, but never changes how many are missing, extra or doubled.
type aligner struct {
	a, b  window
	match func(i, j int)
	// trace has a row for each number of edits d, at d(d+1)/2. Its item t is how far into a the best path
	// with t deletions from a gets, or -1: the algorithm of Myers.
	trace []int32
	// credit is how far searches for a long gap may still look in vain, which keeps the whole linear.
	credit int
}

// align calls match with rising indexes of equal entries, from i and j on.
func (l *aligner) align(ctx context.Context, a, b *sequence, i, j int, match func(i, j int)) {
	l.match, l.credit = match, 4*(a.length+b.length)
	for i < a.length && j < b.length && ctx.Err() == nil {
		switch x, y := a.at(i), b.at(j); {
		case x.content == y.content:
			match(i, j)
			i, j = i+1, j+1
		case !x.mayMatchFrom(y):
			i++
		case !y.mayMatchFrom(x):
			j++
		default:
			l.a.open(a, i, y)
			l.b.open(b, j, x)
			i, j = l.resume(i, j)
		}
	}
}

// mayMatchFrom reports that the other side has e at or after one of its entries.
func (e *entry) mayMatchFrom(other *entry) bool { return e.is(shared) && e.twin.offset >= other.offset }

// window is those entries from some index on that can still be matched. They are loaded as they are needed.
type window struct {
	of    *sequence
	next  int
	other *entry
	items []item
}

type item struct {
	index   int
	content [16]byte
}

func (w *window) open(of *sequence, from int, other *entry) {
	*w = window{of, from, other, w.items[:0]}
}

func (w *window) has(n int) bool {
	for ; n >= len(w.items) && w.next < w.of.length; w.next++ {
		if e := w.of.at(w.next); e.mayMatchFrom(w.other) {
			w.items = append(w.items, item{w.next, e.content})
		}
	}
	return n < len(w.items)
}

// path is the end of a way through the windows: x items of a and y of b, of which edits were not matched.
type path struct{ x, y, edits int }

func (p path) matches() int { return (p.x + p.y - p.edits) / 2 }

func (p path) deletions() int { return (p.x - p.y + p.edits) / 2 }

// resume matches on past a difference, and returns where to go on.
func (l *aligner) resume(i, j int) (int, int) {
	best, ended := l.search()
	if !ended && best.matches() < 8*maxEdits { // that many come by chance, where few records differ
		if nextI, nextJ, found := l.jump(i, j); found {
			return nextI, nextJ
		}
	}
	if best.matches() == 0 {
		return i + maxEdits/2, j + maxEdits/2
	}
	for n, run := range l.runs(best) {
		if n > 0 && !ended && run[0].edits > maxEdits/2 { // the last steps were chosen without a look ahead
			break
		}
		for x, y := run[0].x, run[0].y; x < run[1].x; x, y = x+1, y+1 {
			l.match(l.a.items[x].index, l.b.items[y].index)
			i, j = l.a.items[x].index+1, l.b.items[y].index+1
		}
	}
	return i, j
}

// search returns the path with the most matches. ended says that it did not run out of edits.
func (l *aligner) search() (best path, ended bool) {
	l.trace = l.trace[:0]
	for edits := range maxEdits + 1 {
		for deletions := range edits + 1 {
			p, _, ok := l.step(edits, deletions)
			for ok && max(p.x, p.y) < maxWindow && l.a.has(p.x) && l.b.has(p.y) && l.a.items[p.x].content == l.b.items[p.y].content {
				p.x, p.y = p.x+1, p.y+1
			}
			l.trace = append(l.trace, int32(p.x))
			if !ok {
				continue
			}
			if p.matches() > best.matches() {
				best = p
			}
			endA, endB := !l.a.has(p.x), !l.b.has(p.y)
			if max(p.x, p.y) >= maxWindow || endA && (endB || p.matches() == p.x) || endB && p.matches() == p.y {
				return p, true
			}
		}
	}
	return best, false
}

// step returns where the best path with so many edits and deletions stands after its last edit, and the path before that.
func (l *aligner) step(edits, deletions int) (p, from path, ok bool) {
	p = path{x: -1}
	if edits == 0 {
		return path{}, from, true
	}
	row := l.trace[(edits-1)*edits/2:]
	earlier := func(deletions int) path {
		return path{int(row[deletions]), int(row[deletions]) + edits - 1 - 2*deletions, edits - 1}
	}
	if deletions < edits {
		if before := earlier(deletions); before.x >= 0 && l.b.has(before.y) {
			p, from, ok = path{before.x, before.y + 1, edits}, before, true
		}
	}
	if deletions > 0 {
		if before := earlier(deletions - 1); before.x >= max(p.x, 0) && l.a.has(before.x) {
			p, from, ok = path{before.x + 1, before.y, edits}, before, true
		}
	}
	return p, from, ok
}

// runs returns the start and the end of each run of matches on a path, in order.
func (l *aligner) runs(end path) (runs [][2]path) {
	for {
		start, before, _ := l.step(end.edits, end.deletions())
		if start.x < end.x {
			runs = append(runs, [2]path{start, end})
		}
		if end.edits == 0 {
			slices.Reverse(runs)
			return runs
		}
		end = before
	}
}

// jump looks for the nearest place on either side at which the other's next records follow.
func (l *aligner) jump(i, j int) (nextI, nextJ int, found bool) {
	a, b := l.a.of, l.b.of
	reach := min(max(a.length-i, b.length-j), l.credit)
	for skip := 1; skip < reach; skip++ {
		switch {
		case commonRun(a, i+skip, b, j, sureRun) == min(sureRun, b.length-j):
			return i + skip, j, true
		case commonRun(a, i, b, j+skip, sureRun) == min(sureRun, a.length-i):
			return i, j + skip, true
		}
	}
	l.credit -= reach
	return i, j, false
}

func commonRun(a *sequence, i int, b *sequence, j, limit int) (n int) {
	for n < limit && i+n < a.length && j+n < b.length && a.at(i+n).content == b.at(j+n).content {
		n++
	}
	return n
}

// shift is how many of one side's first records to skip, and how many then equal the other side's.
type shift struct {
	skip, run int
	// sameOffset says that the two begin at one offset, as a copy from the very start does.
	sameOffset bool
}

func (s shift) beats(other shift) bool {
	return s.run > other.run || s.run == other.run && s.run > 0 && s.sameOffset && !other.sameOffset
}

// findShift finds where in whole the other side, rest, begins. Among equals it takes the first or, if latest is set, the last.
func findShift(whole, rest *sequence, maxSkip int, latest bool) (best shift) {
	j := 0
	for j < rest.length && !rest.at(j).is(shared) {
		j++
	}
	if j == rest.length {
		return best
	}
	maxSkip = min(maxSkip, whole.length-1)
	credit := 8*(whole.length+rest.length) + 1<<16
	try := func(skip int) {
		found := shift{skip, commonRun(whole, skip, rest, j, rest.length), whole.at(skip).offset == rest.at(j).offset}
		credit -= found.run
		if found.beats(best) {
			best = found
		}
	}
	level := sort.Search(maxSkip, func(i int) bool { return whole.at(i).offset >= rest.at(j).offset })
	if whole.at(level).offset == rest.at(j).offset {
		try(level)
	}
	if latest {
		try(min(max(whole.length-(rest.length-j), 0), maxSkip))
	}
	for n := 0; n <= maxSkip && credit > 0 && best.run < rest.length-j; n++ {
		if latest {
			try(maxSkip - n)
		} else {
			try(n)
		}
	}
	return best
}
