package journey

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"kwhere/internal/cluster"
	"kwhere/internal/explain/evidence"
	"kwhere/internal/text/human"
	"kwhere/kafka"
)

// A search first only samples the busy topics. That is enough where each branch has an end of its own: a link, or a verdict
// such as waiting. To say that nothing can be linked takes more. So this file spends the rest of the limit on the topics that
// such open ends have left, and reports those that remain.

// topicsAtOnce are read together, so that their order holds when an allowance ends.
const topicsAtOnce = 16

// leftover is a topic whose time a search has not read whole.
type leftover struct {
	topic   string
	windows []kafka.Range
	// err is the failure of one of its partitions.
	err error
	// letters says that it may hold dead letters, and needed that the answer is not whole without it.
	letters, needed bool
}

// openEnd is a search that has left something.
type openEnd struct {
	r    *entry
	back bool
	left []*leftover
}

func (end openEnd) key() searchKey { return searchKey{end.r.place(), end.back} }

// need marks the leftovers on which an answer depends, and returns their topics.
func (end openEnd) need(matters func(*leftover) bool) (topics []string) {
	for _, l := range keep(end.left, matters) {
		l.needed, topics = true, append(topics, l.topic)
		if l.err != nil {
			end.r.site.fail(fmt.Errorf("%s: %w", end.mayBeIn([]string{l.topic}), cluster.WithoutPartial(l.err)))
		}
	}
	return topics
}

func (end openEnd) mayBeIn(topics []string) string {
	if end.back {
		return "a source may be in " + evidence.Named("topic", topics, namedTopics)
	}
	return "an output may be in " + evidence.Named("topic", topics, namedTopics)
}

func windowsOf(left []*leftover) (windows []kafka.Range) {
	for _, l := range left {
		windows = append(windows, l.windows...)
	}
	return windows
}

// openEnds returns the searches with what is needed of them: those forwards first, and in each the likeliest topics first.
func (w *Walker) openEnds() (ends []openEnd) {
	for _, back := range []bool{false, true} {
		for _, end := range w.searches {
			end.left = keep(end.left, func(l *leftover) bool { return l.needed })
			if end.back != back || len(end.left) == 0 {
				continue
			}
			slices.SortStableFunc(end.left, func(a, b *leftover) int {
				return cmp.Or(cmp.Compare(sharedWords(b.topic, end.r.Topic), sharedWords(a.topic, end.r.Topic)),
					cmp.Compare(offsetsIn(a.windows), offsetsIn(b.windows)))
			})
			ends = append(ends, end)
		}
	}
	return ends
}

func offsetsIn(ranges []kafka.Range) (n int64) {
	for _, r := range ranges {
		n += r.To - r.From
	}
	return n
}

// closeEnds sweeps and draws the tree again in turns, until no end is open or there is no more room.
func (w *Walker) closeEnds(ctx context.Context, start *entry) {
	for w.sweepEnds(ctx) && ctx.Err() == nil {
		before := w.tree
		w.redrawing = true
		w.draw(ctx, start)
		w.redrawing = false
		if ctx.Err() != nil { // a search that is stopped keeps what it had found
			w.tree = before
		}
	}
	w.reportEnds()
	w.noteFailures()
}

// noteFailures names the partitions that failed, if no end depends on them.
func (w *Walker) noteFailures() {
	var failed []*leftover
	for _, end := range w.searches {
		failed = append(failed, keep(end.left, func(l *leftover) bool { return l.err != nil })...)
	}
	for _, l := range failed {
		if !slices.ContainsFunc(failed, func(other *leftover) bool { return other.needed && other.topic == l.topic }) {
			w.note("Topic " + l.topic + " shows no sign of the record, but " + l.err.Error() + ".")
		}
	}
}

// sweepEnds reports whether it got anywhere. It pauses when it has something for the tree, which may close an end.
func (w *Walker) sweepEnds(ctx context.Context) (advanced bool) {
	ends, o := w.openEnds(), newLookout()
	for _, end := range ends {
		o.add(end.r, end.back)
		// A later step may have read the rest, which this one has then not seen yet.
		advanced = advanced || slices.ContainsFunc(end.left, func(l *leftover) bool {
			return l.err == nil && len(end.r.site.unsearched(end.key(), l.windows)) == 0
		})
	}
	for _, end := range ends {
		w.doing = "the rest of " + human.Plural(len(end.left), "busy topic")
		moved, spotted := w.sweepEnd(ctx, o, end)
		advanced = advanced || moved
		if spotted {
			break
		}
	}
	return advanced
}

// sweepEnd takes the offsets that are nearest in time first, in all topics, since most applications answer at once.
func (w *Walker) sweepEnd(ctx context.Context, o *lookout, end openEnd) (advanced, spotted bool) {
	const firstReach = 2_000
	began, longest := w.bytes, int64(0)
	for _, r := range windowsOf(end.left) {
		longest = max(longest, r.To-r.From)
	}
	for reach, reached := int64(firstReach), int64(0); reached < longest && !spotted; reach, reached = 4*reach, reach {
		for some := range slices.Chunk(end.left, topicsAtOnce) {
			moved, kept := end.r.site.sweep(ctx, o, end.key(), nearest(windowsOf(some), reach, end.back))
			advanced, spotted = advanced || moved, spotted || kept
			if spotted && w.bytes-began > w.options.MaxBytes/othersShare { // drawing again has its cost too
				break
			}
		}
	}
	return advanced, spotted
}

// nearest cuts ranges to so many offsets from their starts or, going back, from their ends.
func nearest(ranges []kafka.Range, offsets int64, back bool) []kafka.Range {
	for i, r := range ranges {
		if back {
			ranges[i].From = max(r.From, r.To-offsets)
		} else {
			ranges[i].To = min(r.To, r.From+offsets)
		}
	}
	return ranges
}

// reportEnds makes the journey incomplete if an end is still open.
func (w *Walker) reportEnds() {
	rest, topics := backlog{}, map[bool][]string{}
	for _, end := range w.openEnds() {
		s := end.r.site
		for _, l := range keep(end.left, func(l *leftover) bool { return l.err == nil }) { // a failure has its own report
			name := s.qualified(l.topic)
			w.unsearched[name] = true
			if !slices.Contains(topics[end.back], name) {
				topics[end.back] = append(topics[end.back], name)
			}
			rest.add(s, s.unsearched(end.key(), l.windows))
		}
	}
	var missing []string
	for _, back := range []bool{false, true} {
		if len(topics[back]) > 0 {
			missing = append(missing, openEnd{back: back}.mayBeIn(topics[back]))
		}
	}
	if len(missing) > 0 && !w.stopped() {
		w.gaps.Fail(w.overLimit(rest.size(), strings.Join(missing, ", and ")))
	}
}

// namedTopics is how many topics a message names.
const namedTopics = 5

// backlog is the offsets that would have to be read, each once.
type backlog map[*partitionLog][]kafka.Range

func (b backlog) add(s *site, ranges []kafka.Range) {
	for _, r := range ranges {
		l := s.log(r.TopicPartition)
		b[l] = append(without(b[l], r), r)
	}
}

// size estimates the bytes by what was read of each partition, or else of all others.
func (b backlog) size() (size int64) {
	usual := float64(usualRecord)
	var bytes, records int64
	for l := range b {
		bytes, records = bytes+l.bytes, records+l.records
	}
	if records > 0 {
		usual = float64(bytes) / float64(records)
	}
	for l, parts := range b {
		each := usual
		if l.records > 0 {
			each = float64(l.bytes) / float64(l.records)
		}
		size += int64(each * float64(offsetsIn(parts)))
	}
	return size
}

// ErrLimit is part of [Coverage.Err] if a higher [Options.MaxBytes] would give more of the answer.
var ErrLimit = errors.New("not all was read")

// overLimit names what may be missing, and a limit that leaves room for so many more bytes.
func (w *Walker) overLimit(more int64, missing string) error {
	const mib = 1 << 20
	limit := w.options.MaxBytes
	enough := max(2*limit, (limit+more)*3/2)
	step := int64(mib)
	for enough > 16*step {
		step *= 2
	}
	return fmt.Errorf("%w within %s, so try --max-mb %d: %s", ErrLimit, human.Bytes(limit), (enough+step-1)/step*step/mib, missing)
}
