package journey

import (
	"context"
	"errors"
	"maps"
	"slices"

	"kwhere/internal/cluster"
	"kwhere/internal/text/human"
	"kwhere/kafka"
	"kwhere/kafka/record"
)

// sourcesOf returns the links back to what a record was made from, and a verdict if the evidence leads to no record.
// topics are those in which a likely source is looked for.
func (w *Walker) sourcesOf(ctx context.Context, r *entry, topics []string) ([]link, Step) {
	t, err := r.site.transactionOf(ctx, r)
	if !errors.Is(err, errNoCommitLog) {
		r.site.fail(err)
	}
	if t != nil {
		r.site.fail(t.err)
		return w.sourcesIn(ctx, t, r)
	}
	if originals, _ := w.mirrorsOf(ctx, r, true); len(originals) > 0 {
		return originals, Step{}
	}
	if r.failure != nil {
		return sourceOfLetter(ctx, r)
	}
	return w.likelySources(ctx, r, topics, ""), Step{}
}

// sourcesIn is for a record that an exactly-once application wrote.
func (w *Walker) sourcesIn(ctx context.Context, t *transaction, r *entry) (links []link, verdict Step) {
	o := &output{entry: r}
	if i := slices.IndexFunc(t.outputs, func(o *output) bool { return o.is(r) }); i >= 0 {
		o = t.outputs[i]
	}
	if len(o.sources) == 0 && t.lostInputs == "" && !t.usesRecordTime() {
		o = &output{r, o.firm, origin{sources: t.inputs, link: ByTransaction, clue: "with nothing to pick an input"}}
	}
	if len(o.sources) <= mostCandidates {
		for _, in := range o.sources {
			links = append(links, t.linkTo(in, o))
		}
	}
	switch {
	case len(links) > 0:
		return links, Step{}
	case r.failure != nil:
		return sourceOfLetter(ctx, r)
	case t.lostInputs != "":
		if links = w.likelySources(ctx, r, t.site.topicsOf(t.group), t.group); len(links) > 0 {
			return links, Step{}
		}
	}
	verdict = Step{Outcome: Unknown, Via: t.site.via(t.group), Link: ByTransaction, At: timeOf(t.marker.timestamp)}
	verdict.Evidence = "wrote it, and nothing tells from which input"
	verdict.Detail = "A " + t.name() + " wrote it, and consumed " + human.Plural(len(t.inputs), "record") + "."
	if t.lostInputs != "" {
		verdict.Evidence, verdict.Detail = "wrote it, from an input that is not to be had", "A "+t.name()+" wrote it, but "+t.lostInputs+"."
	}
	return nil, verdict
}

// topicsOf returns the topics that a group reads.
func (s *site) topicsOf(group string) []string {
	return keep(s.readTopics(), func(topic string) bool {
		for _, g := range s.readers[topic] {
			if g.Name == group {
				return true
			}
		}
		return false
	})
}

// readTopics returns the topics that some group reads. Only those can hold a likely source.
func (s *site) readTopics() []string {
	return keep(namesOf(s.topics()), func(topic string) bool { return len(s.readers[topic]) > 0 })
}

// queryBefore asks for the records before r in some topics.
func (w *Walker) queryBefore(ctx context.Context, r *entry, topics []string) query {
	const nearest = 500 // ms that are read first, since an allowance may end
	q := query{r: r, back: true, others: keep(topics, func(topic string) bool { return topic != r.Topic })}
	q.spans = []span{{r.timestamp - nearest, r.timestamp + 1}, {r.timestamp - w.options.Within.Milliseconds(), r.timestamp - nearest}}
	if len(r.traces) > 0 {
		q.offsets = r.site.consumedAround(ctx, r.timestamp)
	}
	return q
}

// mayFeed reports that a reader of the leftover may have made r from one of its records, as [reader.mayHaveWritten] would judge.
func (l *leftover) mayFeed(r *entry) bool {
	if r.outcome == record.Committed && len(r.traces) == 0 {
		return false
	}
	return slices.ContainsFunc(r.site.readers[l.topic], func(g cluster.Group) bool {
		reached := func(window kafka.Range) bool { return g.Commits[window.TopicPartition] > window.From }
		return viaOf(g).Connector == "" && (len(g.Members) > 0 || l.err != nil || slices.ContainsFunc(l.windows, reached))
	})
}

// likelySources looks for the records before r that lead to it. writer is the group that wrote r in a transaction whose
// inputs are lost, or else empty.
func (w *Walker) likelySources(ctx context.Context, r *entry, topics []string, writer string) []link {
	q := w.queryBefore(ctx, r, topics)
	if writer != "" {
		q.candidates, q.others = q.others, nil
	}
	found := r.site.search(ctx, q)
	var links []link
	for _, topic := range slices.Sorted(maps.Keys(found.entries)) {
		fitting := keep(found.entries[topic], func(e *entry) bool {
			return e.timestamp <= r.timestamp && clueOf(e, r) != "" && !w.visited[e.place()]
		})
		inTopic := w.judgeBest(ctx, fitting, r, writer)
		// A busy topic has a record in every millisecond, which must not hide one with the key.
		akin := keep(fitting, func(e *entry) bool { return kinship(e, r) > 0 })
		if len(inTopic) == 0 && len(akin) < len(fitting) {
			inTopic = w.judgeBest(ctx, akin, r, writer)
		}
		links = append(links, inTopic...)
	}
	if len(links) == 0 {
		found.need(func(l *leftover) bool { return l.mayFeed(r) })
	}
	// Of a chain that shares the evidence, the last is the source.
	links = best(links, func(l link) int64 { return strength(l.Link) })
	links = best(links, func(l link) int64 { return l.to.timestamp })
	links = best(links, func(l link) int64 {
		if isRepartition(l.to.Topic) && l.to.sameKey(r) {
			return 2*kinship(l.to, r) + 1
		}
		return 2 * kinship(l.to, r)
	})
	for i := range links {
		if len(links) > 1 {
			links[i].Candidates = max(links[i].Candidates, len(links))
		}
	}
	return links
}

// judgeBest returns the links from those records of one topic that fit r best.
func (w *Walker) judgeBest(ctx context.Context, fitting []*entry, r *entry, writer string) (links []link) {
	fitting = best(fitting, func(e *entry) int64 { return strength(clueOf(e, r)) })
	fitting = best(mostLike(r, fitting), func(e *entry) int64 { return e.timestamp })
	if len(fitting) > mostCandidates {
		return nil
	}
	for _, e := range fitting {
		if l, ok := w.judgeSource(ctx, e, r, writer); ok {
			links = append(links, l)
		}
	}
	return links
}

// judgeSource decides whether a reader of in has made r from it.
func (w *Walker) judgeSource(ctx context.Context, in, r *entry, writer string) (link, bool) {
	s := r.site
	readers, _ := s.readersOf(ctx, in)
	for _, g := range readers {
		c := g.lastCrossing()
		g.bridging = g.Name == writer
		// An exactly-once reader would have written r in a transaction.
		g.loose = g.bridging || writer == "" && (g.past() || len(g.Members) > 0) && (c.at == nil || c.at.producer < 0)
	}
	p := pairing{in, readers, false, map[string]bool{}}
	beside := keep(s.neighboursOf(ctx, r).all, func(e *entry) bool { return e.producer == r.producer })
	l, ok := p.judge(ctx, r, beside)
	switch {
	case !ok || len(l.among) == 0:
		return link{}, false
	case in.timestamp == r.timestamp && writer == "" && !w.precedes(ctx, in, r, readers):
		return link{}, false
	}
	l.to = in
	return l, true
}

// consumedAround returns the offsets that the groups committed next after a time. That finds a source however far behind its reader was.
func (s *site) consumedAround(ctx context.Context, ms int64) (ranges []kafka.Range) {
	const commitInterval, scanned, most = 35_000, 1_000, 5_000
	logs, _ := s.commitLogs(ctx) // without them, the time alone is searched
	for _, st := range s.around(ctx, s.offsetsAt(ctx, ms, logs...), scanned, func(st stretch) (bool, bool) {
		return st.within(ms-commitInterval, ms+commitInterval)
	}) {
		type position struct {
			group string
			kafka.TopicPartition
		}
		before, done := map[position]int64{}, map[position]bool{}
		for _, e := range keep(st.entries, func(e *entry) bool { return e.commit != nil && e.producer < 0 && e.commit.offset >= 0 }) {
			at, offset := position{e.commit.group, e.commit.TopicPartition}, e.commit.offset
			if from, known := before[at]; e.timestamp >= ms && e.timestamp < ms+commitInterval && !done[at] && (!known || from < offset) {
				ranges = append(ranges, kafka.Range{TopicPartition: at.TopicPartition, From: max(from, offset-most), To: offset})
				done[at] = true
			}
			before[at] = offset
		}
	}
	return ranges
}

// precedes decides the direction between two records with the same timestamp, which an application has passed on.
// If r's own topic is read by such an application too, in may as well be its output, and is left to the search forwards.
func (w *Walker) precedes(ctx context.Context, in, r *entry, readers []*reader) bool {
	if slices.ContainsFunc(readers, func(g *reader) bool { return g.loose && g.streams && g.owns(ctx, r) }) {
		// Within one application, a repartition topic follows the topics that others write.
		return !isRepartition(in.Topic) || !isRepartition(r.Topic) && in.sameKey(r)
	}
	own, _ := r.site.readersOf(ctx, r)
	return !slices.ContainsFunc(own, func(g *reader) bool {
		exactlyOnce := g.lastCrossing().at != nil && g.lastCrossing().at.producer >= 0
		if exactlyOnce {
			return in.outcome != ""
		}
		return g.streams || !slices.ContainsFunc(readers, isStreams)
	})
}
