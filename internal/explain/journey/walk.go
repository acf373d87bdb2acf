package journey

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"kwhere/internal/cluster"
	"kwhere/internal/explain/trace"
	"kwhere/kafka"
	"kwhere/kafka/record"
)

// This file grows the tree of a journey.

const (
	// mostSteps bounds a journey, and mostRounds the times that one branch may pass through the same topic.
	mostSteps  = 300
	mostRounds = 8
)

// link is a step to a record, before it has its place in the tree.
type link struct {
	Step
	to *entry
	// among has the groups that may have written the record, and rivals the other records that it may have come from.
	among  []Via
	rivals []*entry
}

// Origin is the record at which a journey starts.
type Origin struct {
	kafka.TopicPartition
	Offset int64
	// Expected, if set, is the record that was seen there. Another one at that offset is an error.
	Expected *record.Record
}

func (w *Walker) journey() Journey {
	return Journey{Steps: slices.Clone(w.steps), Coverage: w.coverage(), Doing: w.doing}
}

// Walk finds the journey of a record as it is now, and calls progress, if that is set, now and then.
// If ctx ends, it returns what it has found, unfinished. With an error there is no result.
func (w *Walker) Walk(ctx context.Context, from Origin, progress func(Journey)) (Journey, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	err := w.begin(ctx, func() {
		if progress != nil && len(w.steps) > 0 {
			progress(w.journey())
		}
	})
	if err != nil {
		return Journey{}, err
	}
	start, err := w.findStart(ctx, from)
	if err != nil {
		return Journey{}, cluster.WithoutPartial(err)
	}
	w.base, w.spentBefore = w.tree, w.spent[start.place()]
	w.draw(ctx, start)
	w.closeEnds(ctx, start)
	w.spent[start.place()] += w.bytes - w.bytesBefore
	w.doing = ""
	j := w.journey()
	j.Finished = ctx.Err() == nil
	return j, nil
}

// draw grows the tree from nothing. What was read before is not read again.
func (w *Walker) draw(ctx context.Context, start *entry) {
	w.tree = newTree()
	w.gaps.Fail(w.base.gaps.Failures())
	w.notes = slices.Clone(w.base.notes)
	w.visited[start.place()] = true
	w.addRecord(ctx, link{to: start, Step: Step{Outcome: Start, Certain: true}})
	w.goBack(ctx, start, 1)
	w.goOn(ctx, start, nil)
}

func (w *Walker) findStart(ctx context.Context, from Origin) (*entry, error) {
	s, place := w.sites[0], Place{TopicPartition: from.TopicPartition, Offset: from.Offset}
	seen, id := w.starts[place], s.topicIDs[from.Topic]
	if seen != nil && id != w.startIDs[place] {
		return nil, fmt.Errorf("%w, so its offsets now name other records", kafka.ErrRecreated)
	}
	if from.Expected != nil {
		seen = &entry{site: s, TopicPartition: from.TopicPartition, offset: from.Offset}
		seen.describe(from.Expected, nil)
	}
	e, _ := s.entryAt(ctx, from.TopicPartition, from.Offset) // the tracer below explains any failure
	switch {
	case e != nil && !e.marker && (seen == nil || e.sameContent(seen)):
		w.starts[place], w.startIDs[place] = e, id
		return e, nil
	case e == nil && w.starts[place] != nil:
		return w.starts[place], nil
	}
	tracer := trace.NewTracer(s.Cluster, from.TopicPartition, from.Offset)
	if from.Expected != nil {
		tracer.Expect(*from.Expected)
	}
	t, err := tracer.Trace(ctx)
	switch {
	case err != nil:
		return nil, err
	case e != nil && !e.marker:
		t.State = trace.Replaced
	case t.State == trace.Present:
		return nil, fmt.Errorf("%s cannot be read from the brokers yet", place)
	}
	return nil, errors.New(trace.Story{Trace: t, Now: time.Now()}.Verdict().Text)
}

// addRecord appends the step of a link, with its record in full.
func (w *Walker) addRecord(ctx context.Context, l link) {
	e, step := l.to, l.Step
	shown := w.fetchWhole(ctx, e)
	step.Place, step.Record, step.Value = e.place(), shown.record, shown.value
	step.Bare = shown.bare
	if step.At.IsZero() {
		step.At = timeOf(e.timestamp)
	}
	switch {
	case step.Outcome != "":
	case step.Back:
		step.Outcome = Source
	case l.Link == ByDeadLetter && !retryName.MatchString(e.Topic):
		step.Outcome = DeadLetter
	default:
		step.Outcome = Written
	}
	switch {
	case e.outcome == record.Aborted:
		step.Remark = "its transaction was aborted"
	case e.outcome == record.StillOpen:
		step.Remark = "its transaction is still open"
		step.OpenProducer = new(e.producer)
	case e.failure != nil && (step.Outcome != Written || l.Link == ByDeadLetter):
		step.Remark = errorOf(shown.record)
	}
	step.Unread = len(e.site.readers[e.Topic]) == 0
	w.steps, w.records = append(w.steps, step), append(w.records, e)
	w.report()
}

func (w *Walker) fetchWhole(ctx context.Context, e *entry) shownRecord {
	if shown, known := w.shown[e.place()]; known {
		return shown
	}
	one := []kafka.Range{{TopicPartition: e.TopicPartition, From: e.offset, To: e.offset + 1}}
	found, _, _ := e.site.Kafka.FirstOf(ctx, one, kafka.ReadOptions{Uncommitted: true, TopicIDs: e.site.topicIDs})
	whole, ok := found[e.TopicPartition]
	if !ok { // the link stands, although the record has just gone
		bare := &record.Record{Offset: e.offset, Timestamp: e.timestamp}
		if e.hasKey {
			bare.Key = []byte(e.key)
		}
		return shownRecord{record: bare, bare: true}
	}
	w.bytes += int64(whole.Batch.Size)
	w.shown[e.place()] = shownRecord{record: &whole.Record, value: w.options.Decoder.Value(ctx, e.Topic, &whole.Record)}
	return w.shown[e.place()]
}

// addVerdict appends the step that ends a branch, if it has an outcome.
func (w *Walker) addVerdict(verdict Step, from *entry, depth int) {
	if verdict.Outcome != "" {
		verdict.Cluster, verdict.From, verdict.Depth = from.site.name, new(from.place()), depth
		w.steps = append(w.steps, verdict)
	}
}

// claim keeps the links to records that are not in the tree yet. A record has one place in it, which also ends every loop.
func (w *Walker) claim(links []link) []link {
	return keep(links, func(l link) bool {
		fresh := !w.visited[l.to.place()]
		w.visited[l.to.place()] = true
		return fresh
	})
}

// halt says why a branch is not followed further, or nothing.
func (w *Walker) halt(ctx context.Context, rounds int) Step {
	var why string
	switch {
	case ctx.Err() != nil:
		return Step{Outcome: Unknown, Evidence: "the search was stopped here"}
	case len(w.steps) >= mostSteps:
		why = fmt.Sprint("the journey has more than ", mostSteps, " steps")
	case rounds >= mostRounds:
		why = "it goes round in a loop"
	default:
		return Step{}
	}
	w.gaps.Fail(errors.New("a branch was not followed to its end, since " + why))
	return Step{Outcome: Unknown, Evidence: "not followed further: " + why, Detail: "Start another journey at this record to go on."}
}

func (w *Walker) goBack(ctx context.Context, r *entry, depth int) {
	const deepest = 4 * mostRounds
	verdict := w.halt(ctx, depth*mostRounds/deepest)
	var links []link
	if verdict.Outcome == "" {
		w.doing = "where " + r.place().String() + " came from"
		links, verdict = w.sourcesOf(ctx, r, r.site.readTopics())
	}
	verdict.Back = true
	w.addVerdict(verdict, r, depth)
	for _, l := range w.claim(links) {
		l.Back, l.From, l.Depth = true, new(r.place()), depth
		w.addRecord(ctx, l)
		w.goBack(ctx, l.to, depth+1)
	}
}

// goOn adds what a record became. path has the topics on the way to it.
func (w *Walker) goOn(ctx context.Context, r *entry, path []string) {
	depth, topic := len(path)+1, r.site.qualified(r.Topic)
	if verdict := w.halt(ctx, len(keep(path, func(before string) bool { return before == topic }))); verdict.Outcome != "" {
		w.addVerdict(verdict, r, depth)
		return
	}
	w.doing = "what " + r.place().String() + " became"
	next := w.successorsOf(ctx, r)
	var taken []link
	follow := func(links []link) {
		for _, l := range links {
			if len(w.steps) >= mostSteps {
				w.addVerdict(w.halt(ctx, 0), r, depth)
				return
			}
			l.From, l.Depth, taken = new(r.place()), depth, append(taken, l)
			w.addRecord(ctx, l)
			w.goOn(ctx, l.to, append(slices.Clip(path), topic))
		}
	}
	follow(next.direct)
	for _, l := range next.deferred { // one at a time, since each may lead to the next
		follow(w.claim([]link{l}))
	}
	for _, g := range next.readers {
		w.addVerdict(g.conclude(r, slices.Concat(taken, next.known), next.found), r, depth)
	}
	for _, end := range next.ends {
		w.addVerdict(end, r, depth)
	}
}
