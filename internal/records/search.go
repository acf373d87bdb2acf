package records

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"kwhere/internal/coverage"
	"kwhere/internal/serde"
	"kwhere/internal/serde/filter"
	"kwhere/internal/text/when"
	"kwhere/kafka"
)

// Hits are what a search has found so far.
type Hits struct {
	// Selection is the zero value until the topics are known.
	Selection
	// Span is the query's range, with times ago worked out.
	Span Span
	// Rows are the newest hits that fit in a window, the oldest first. Matches says what matched in each.
	Rows    []*Row
	Matches map[*Row]Match
	// Found counts all hits, and Arrived those of them that following brought.
	Found, Arrived int64
	// InTopics counts the topics that have a hit.
	InTopics int
	// Progress, Done and Stopped are about the records that were there at the start. Stopped comes with Done.
	Progress      Progress
	Done, Stopped bool
	Following     bool
	// Unread and Doubts are why "no hit" may not mean "not there". Trouble is what holds the search up.
	Unread, Trouble error
	Doubts          filter.Doubts
	// Hints name the paths of the jq expression that no record has.
	Hints []string

	// What the verdict says, once done.
	whole    bool
	searched int64
}

// Complete reports that every record was read and judged.
func (h Hits) Complete() bool {
	return h.Done && !h.Stopped && h.whole && h.Unread == nil && h.Doubts.Notes() == nil
}

// Search is one query of one or many topics. The exported fields must not change after the first run.
type Search struct {
	Query Query
	Scope Scope
	// Decoder reads the topics that Decoders has none for.
	Decoder     *serde.Decoder
	Decoders    map[string]*serde.Decoder
	Uncommitted bool

	// running is held through a run, and guards the fields below it.
	running    sync.Mutex
	matcher    *matcher
	past, tail *Scan
	pastRead   bool
	total      int64
	elapsed    time.Duration
	rows       map[*Record]*Row
	matches    map[*Row]Match

	found hitSet
}

// Run searches, and reports as it goes and at its end. With follow it then goes on with the records that have come since
// the search began, until ctx ends. A further run takes up where the last one ended: no hit is skipped or counted twice.
func (s *Search) Run(ctx context.Context, follow bool, publish func(Hits)) {
	s.running.Lock()
	defer s.running.Unlock()
	if s.past == nil {
		if err := s.prepare(ctx); err != nil {
			if ctx.Err() != nil {
				err = nil
			}
			publish(Hits{Done: true, Stopped: true, Unread: err})
			return
		}
	}
	if s.pastRead {
		publish(s.report(ctx)) // the caller may have missed the last run's last report
	} else {
		s.readPast(ctx, publish)
	}
	if s.pastRead && follow && s.CanFollow() && ctx.Err() == nil {
		s.follow(ctx, publish)
	}
}

// CanFollow reports that the query has no end.
func (s *Search) CanFollow() bool { return s.Query.To == "" }

func (s *Search) prepare(ctx context.Context) error {
	span, err := s.Query.Span(time.Now())
	if err != nil {
		return err
	}
	selection, err := s.Scope(ctx, s.Query.Words())
	if err != nil {
		return err
	}
	s.matcher, err = s.newMatcher(ctx, selection.Topics)
	if err != nil {
		return err
	}
	scan := &Scan{Source: selection.Source, Options: kafka.ReadOptions{Uncommitted: s.Uncommitted}, Key: s.matcher.key}
	launch := time.Now()
	if _, err := scan.LookUp(ctx, span); err != nil {
		return err
	}
	scan.Trouble = func(err error) { s.found.update(func(h *Hits) { h.Trouble = err }) }
	s.found.begin(selection, span, scan.Bounds)
	s.past, s.total = scan, scan.Bounds.Offsets()

	// Offsets that are held back now come through the tail when they are released, unless the past has had them by then.
	s.tail = &Scan{Source: scan.Source, Bounds: scan.Bounds, Options: scan.Options, Trouble: scan.Trouble, Unread: func(error) {}}
	s.tail.Options.Follow, s.tail.Bounds.Held, s.tail.Bounds.Ranges = true, nil, endless(scan.Bounds.Ranges)
	for i, r := range scan.Bounds.Ranges {
		s.tail.Bounds.Ranges[i].From = r.To
	}
	s.tail.Late = Late{From: span.From, Joined: func(kafka.Range) {}}
	if span.From.Kind == when.Latest {
		s.tail.Late.From = when.Position{Kind: when.Time, Time: launch}
	}
	return nil
}

func (s *Search) readPast(ctx context.Context, publish func(Hits)) {
	started := time.Now().Add(-s.elapsed)
	s.found.resume(func(h *Hits) { h.Done, h.Stopped = false, false })
	var err error
	repeatDuring(func() {
		err = s.past.Run(ctx, func() Sink { return s.matcher.sink(ctx, &s.found) })
		verdict := s.past.Coverage.Verdict()
		s.found.update(func(h *Hits) {
			h.Done, h.Stopped, h.Trouble, h.whole, h.searched = true, err != nil, nil, verdict.Whole(), verdict.Offsets()
		})
	}, func() {
		s.elapsed = time.Since(started)
		publish(s.report(ctx))
	})
	s.pastRead = err == nil
	s.past.Bounds.Ranges = unpassed(s.past, func(r kafka.Range) int64 { return r.To })
}

func (s *Search) follow(ctx context.Context, publish func(Hits)) {
	s.found.resume(func(h *Hits) { h.Following = true })
	s.tail.Coverage.Want(s.tail.Bounds.Ranges...)
	repeatDuring(func() {
		if s.tail.Run(ctx, func() Sink { return s.matcher.sink(ctx, &s.found) }) == nil {
			s.tail.Coverage.Fail(errors.New("no partition is left to follow"))
		}
		s.found.update(func(h *Hits) { h.Following, h.Trouble = false, nil })
	}, func() { publish(s.report(ctx)) })
	s.tail.Bounds.Ranges = unpassed(s.tail, func(r kafka.Range) int64 { return r.From })
}

// unpassed returns a scan's ranges from where its end cut them short. For one that it did not, otherwise gives the start.
func unpassed(scan *Scan, otherwise func(kafka.Range) int64) []kafka.Range {
	stops := boundary{}
	for _, err := range slices.Backward(scan.Coverage.Verdict().Unread) { // so that a partition's lowest stays
		if rest, ok := errors.AsType[*kafka.ReadError](err); ok && errors.Is(err, coverage.ErrStopped) {
			stops[rest.TopicPartition] = rest.From
		}
	}
	ranges := slices.Clone(scan.Bounds.Ranges)
	for i, r := range ranges {
		ranges[i].From = otherwise(r)
		if stop, stopped := stops[r.TopicPartition]; stopped {
			ranges[i].From = min(max(stop, r.From), r.To)
		}
	}
	return ranges
}

// report decodes only the hits that are new among the newest. A row that was made as ctx ended is not kept for the next run.
func (s *Search) report(ctx context.Context) Hits {
	hits, newest := s.found.snapshot()
	hits.Progress = s.past.Progress(time.Now())
	hits.Progress.Total, hits.Progress.Elapsed = s.total, s.elapsed
	if hits.Done { // the counters have a batch twice if a run ended within it
		hits.Progress.Offsets = hits.searched
	}
	unread := s.past.Coverage.Failures()
	if s.pastRead && unread != nil {
		rest, madeUp := s.withoutFollowed(s.past.Coverage.Verdict().Unread)
		unread, hits.whole, hits.Progress.Offsets = kafka.Partial(rest...), len(rest) == 0, hits.searched+madeUp
	}
	hits.Unread = kafka.Partial(unread, s.tail.Coverage.Failures())
	hits.Doubts, hits.Hints = s.matcher.doubts(), s.matcher.hints(len(hits.Topics) > 1)

	rows := make(map[*Record]*Row, len(newest))
	hits.Matches = make(map[*Row]Match, len(newest))
	for _, r := range newest {
		row, known := s.rows[r]
		match := s.matches[row]
		if !known {
			row = Browser{Decoder: s.decoderOf(r.Batch.Topic)}.decode(ctx, []*Record{r})[0]
			match = s.matcher.locate(ctx, row)
		}
		if known || ctx.Err() == nil {
			rows[r] = row
		}
		hits.Rows, hits.Matches[row] = append(hits.Rows, row), match
	}
	s.rows, s.matches = rows, hits.Matches
	return hits
}

// withoutFollowed drops the offsets that were held back from the past and have come through the tail, and counts them.
func (s *Search) withoutFollowed(unread []error) (rest []error, offsets int64) {
	followed := s.tail.Coverage.Verdict().Read
	for _, err := range unread {
		held, ok := errors.AsType[*kafka.ReadError](err)
		if ok && slices.ContainsFunc(followed, func(r kafka.Range) bool {
			return r.TopicPartition == held.TopicPartition && r.From <= held.From && held.To <= r.To
		}) {
			offsets += held.To - held.From
		} else {
			rest = append(rest, err)
		}
	}
	return rest, offsets
}

func (s *Search) decoderOf(topic string) *serde.Decoder {
	if decoder := s.Decoders[topic]; decoder != nil {
		return decoder
	}
	return s.Decoder
}
