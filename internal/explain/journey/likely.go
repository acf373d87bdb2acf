package journey

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"kwhere/internal/cluster"
	"kwhere/internal/explain/evidence"
	"kwhere/internal/text/human"
)

// This file links records that no transaction ties together. None of its links is certain: a trace id is shared by all
// that one request causes, a timestamp by all of a millisecond, and a key by all about one thing.

// mostOutputs is how many records of one topic are shown as likely outputs of one record.
const mostOutputs = 20

// clueOf returns the best evidence that out was made from in, or "".
func clueOf(in, out *entry) Link {
	const producersClocks = 250
	switch {
	case in.otherTrace(out):
	case in.sharedTrace(out) != "":
		if out.timestamp >= in.timestamp-producersClocks {
			return ByTraceHeader
		}
	case out.mayInherit(in):
		return ByTimestamp
	case out.timestamp >= in.timestamp && in.sameKey(out):
		return ByKey
	}
	return ""
}

var clueOrder = []Link{ByKey, ByTimestamp, ByTraceHeader}

func strength(by Link) int64 { return int64(slices.Index(clueOrder, by)) }

// rivals returns the other records of in's topic that share the clue with out, and are no less like it.
// beaten says that one of them is the better source.
func (n *neighbours) rivals(in, out *entry, by Link) (rivals []*entry, beaten bool) {
	var all []*entry
	switch by {
	case ByTraceHeader:
		for _, trace := range out.traces {
			all = append(all, n.byTrace[trace.id]...)
		}
	case ByTimestamp:
		all = n.byTime[out.timestamp]
	default:
		all = n.byKey[out.key]
	}
	score := func(e *entry) int64 {
		if e.timestamp == out.timestamp { // an inherited timestamp counts for more than any content
			return likeness(e, out) + 1<<20
		}
		return likeness(e, out)
	}
	own := score(in)
	for _, e := range all[:min(len(all), 4*mostCompared)] {
		if e.is(in) || clueOf(e, out) == "" || slices.Contains(rivals, e) {
			continue
		}
		switch theirs := score(e); {
		case theirs > own:
			return nil, true
		case theirs == own:
			rivals = append(rivals, e)
		}
	}
	return rivals, false
}

// together reports two records that one producer wrote in one go, so that neither can have been made from the other.
// Further apart they may well be: a service often reads a topic that it writes itself.
func together(a, b *entry) bool {
	const roundTrip = 2 // ms
	return a.sameProducer(b) && distance(a.timestamp, b.timestamp) < roundTrip
}

// pairing judges whether one record was made from another by one of its readers.
type pairing struct {
	in      *entry
	readers []*reader
	// derived says that in was itself made from a record, which may have had further outputs.
	derived bool
	// inherited remembers by topic whether its records have the timestamps of in's topic.
	inherited map[string]bool
}

// judge returns the link to out, if there is one. beside are the records around out in its topic.
func (p *pairing) judge(ctx context.Context, out *entry, beside []*entry) (l link, ok bool) {
	in, s := p.in, p.in.site
	by := clueOf(in, out)
	if by == "" || out.failure != nil && (in.failure == nil || *in.failure != *out.failure) || p.coincide(out, by) {
		return link{}, false
	}
	near := s.neighboursOf(ctx, in)
	rivals, beaten := near.rivals(in, out, by)
	writers := keep(p.readers, func(g *reader) bool { return g.mayHaveWritten(in, out, by) })
	// A reader that has no group shows only by a trace id.
	if beaten || len(writers) == 0 && (by != ByTraceHeader || out.timestamp < in.timestamp || in.sameProducer(out)) {
		return link{}, false
	}
	owners := keep(p.readers, func(g *reader) bool { return g.streams && g.owns(ctx, out) })
	if len(owners) > 0 {
		writers = keep(writers, func(g *reader) bool { return slices.Contains(owners, g) })
	}
	switch {
	case len(owners) > 0 && len(writers) == 0: // its writer's transactions have told all
		return link{}, false
	case len(owners) == 0 && s.owners[out.Topic] != "":
		return link{}, false
	case together(in, out) && len(owners) == 0 && !isRepartition(in.Topic) && (p.derived || !slices.ContainsFunc(writers, isStreams)):
		return link{}, false
	case by == ByTimestamp && len(owners) == 0 && !p.inherits(near, out, beside, writers):
		return link{}, false
	case by == ByKey && !near.confirmsKey(out, beside):
		return link{}, false
	}
	if streams := keep(writers, isStreams); len(streams) > 0 && out.timestamp == in.timestamp {
		writers = streams
	}
	if len(writers) == 1 && writers[0].hasBetterInput(ctx, in, out) {
		return link{}, false
	}
	// The transaction that wrote it knows its inputs better.
	if t, _ := s.transactionOf(ctx, out); t != nil {
		writers = keep(p.readers, func(g *reader) bool { return g.bridging && g.Name == t.group })
		i := slices.IndexFunc(t.outputs, func(o *output) bool { return o.is(out) })
		if len(writers) == 0 || i >= 0 && t.outputs[i].certain && !isRepartition(t.outputs[i].sources[0].Topic) {
			return link{}, false
		}
	}
	return likelyLink(in, out, by, rivals, writers), true
}

// coincide reports two records that share nothing but the millisecond, as some in every busy topic do. It spares reading their neighbours.
func (p *pairing) coincide(out *entry, by Link) bool {
	return by == ByTimestamp && !slices.ContainsFunc(p.readers, isStreams) && kinship(p.in, out) == 0 && len(sharedIDs(p.in, out)) == 0
}

// hasBetterInput reports that another topic of the same application has a record with out's timestamp that is more like it than in.
func (g *reader) hasBetterInput(ctx context.Context, in, out *entry) bool {
	const mostTopics = 6
	topics := keep(cluster.TopicsOf(g.Group), func(topic string) bool { return topic != in.Topic && topic != out.Topic })
	if in.timestamp != out.timestamp || isRepartition(out.Topic) && !isRepartition(in.Topic) {
		return false
	}
	return slices.ContainsFunc(topics[:min(len(topics), mostTopics)], func(topic string) bool {
		return slices.ContainsFunc(g.site.neighboursIn(ctx, topic, in).byTime[out.timestamp], func(e *entry) bool {
			return kinship(e, out) > kinship(in, out)
		})
	})
}

// inherits decides whether an equal timestamp is more than chance: by the content, or by the records around. Two producers that
// keep the same pace meet again and again, so the records around count alone only for Streams, which is known to pass timestamps on.
func (p *pairing) inherits(near *neighbours, out *entry, beside []*entry, writers []*reader) bool {
	streams := slices.ContainsFunc(writers, isStreams)
	if p.in.sameKey(out) || p.in.sameValue(out) || streams && kinship(p.in, out) > 0 {
		return true
	}
	if _, known := p.inherited[out.Topic]; !known {
		p.inherited[out.Topic] = near.inheritedBy(beside, 1)
	}
	rare := kinship(p.in, out) > 0 || near.sharesRareWord(p.in, out)
	// An application whose producers are known has hardly written with another.
	unknown := slices.ContainsFunc(writers, func(g *reader) bool { return g.streams && len(g.producers) == 0 })
	return p.inherited[out.Topic] && (streams || rare) || unknown && rare
}

func likelyLink(in, out *entry, by Link, rivals []*entry, writers []*reader) link {
	l := link{to: out, rivals: rivals, Step: Step{Link: by}}
	switch by {
	case ByTraceHeader:
		l.Evidence = "same " + in.sharedTrace(out)
		l.Detail = "Both records carry the same id, which all records of one request share."
	case ByTimestamp:
		l.Evidence = "same timestamp"
		if in.sameKey(out) {
			l.Evidence += " and key"
		}
		l.Detail = "Streams, and some other applications, give an output the timestamp of its input."
	default:
		l.Evidence = "same key, " + gap(out.timestamp-in.timestamp) + " later"
		l.Detail = "Nothing but key and time links the two: another application may have written it."
	}
	if len(rivals) > 0 {
		l.Candidates = len(rivals) + 1
		l.Detail += fmt.Sprintf(" %d records of %s fit it equally well.", l.Candidates, in.Topic)
	}
	for _, g := range writers {
		l.among = append(l.among, g.via)
	}
	switch {
	case len(writers) == 1:
		l.Via = writers[0].via
		if writers[0].bridging {
			l.Detail += " The records or commits in between have been deleted."
		}
	case len(writers) > 1:
		l.Detail += " Any of " + evidence.Some(l.among, mostCandidates) + " may have written it."
	}
	return l
}

func gap(ms int64) string {
	if ms < 1000 {
		return fmt.Sprint(ms, " ms")
	}
	return human.Duration(time.Duration(ms) * time.Millisecond)
}

// likelyOutputs returns the records among the findings that may have been made from r.
func (w *Walker) likelyOutputs(ctx context.Context, r *entry, readers []*reader, found findings) (links []link) {
	p := pairing{r, readers, len(w.steps) > 1, map[string]bool{}}
	for _, topic := range slices.Sorted(maps.Keys(found.entries)) {
		var inTopic []link
		for _, e := range found.entries[topic] {
			if topic == r.Topic || w.visited[e.place()] || len(inTopic) > mostCompared {
				continue
			}
			// What the start's own producer writes next about the same thing has not come round in a loop.
			sequel := topic == w.records[0].Topic && e.sameProducer(w.records[0])
			// An older timestamp may be that of a slow clock, but not of the one that stamped an earlier step.
			older := e.timestamp < r.timestamp && slices.ContainsFunc(w.records, e.sameProducer)
			if l, ok := p.judge(ctx, e, found.entries[topic]); ok && !older && (l.Link != ByKey || !sequel) {
				inTopic = append(inTopic, l)
			}
		}
		links = append(links, w.pick(ctx, r, readers, best(inTopic, func(l link) int64 { return strength(l.Link) }))...)
	}
	return links
}

// pick chooses among the likely outputs in one topic, which are in order of time and have one kind of evidence.
func (w *Walker) pick(ctx context.Context, r *entry, readers []*reader, links []link) []link {
	if len(links) == 0 {
		return nil
	}
	topic := links[0].to.Topic
	if links[0].Link == ByKey {
		links = beforeNextOfKey(r, r.site.neighboursOf(ctx, r), readers, links)
	}
	limit := mostOutputs
	if slices.ContainsFunc(links, func(l link) bool { return l.Link == ByKey || len(l.rivals) > 0 }) {
		limit = mostCandidates
	}
	if len(links) > limit {
		links = best(links, func(l link) int64 { return likeness(r, l.to) })
	}
	if len(links) > limit {
		w.note(fmt.Sprintf("%s of %s fit %s equally well, so none of them is shown.", human.Plural(len(links), "record"), topic, r.place()))
		return nil
	}
	for i := range links {
		if links[i].Link == ByKey && len(links) > 1 {
			links[i].Candidates = max(links[i].Candidates, len(links))
		}
	}
	return links
}

// beforeNextOfKey drops the outputs that follow the next input with the same key, if r has an earlier one or was done with by then.
func beforeNextOfKey(r *entry, near *neighbours, readers []*reader, links []link) []link {
	later := keep(near.byKey[r.key], func(e *entry) bool { return e.timestamp > r.timestamp })
	if len(later) == 0 {
		return links
	}
	next := best(later, func(e *entry) int64 { return -e.timestamp })[0].timestamp
	before := keep(links, func(l link) bool { return l.to.timestamp < next })
	busy := slices.ContainsFunc(readers, func(g *reader) bool {
		return g.loose && (g.lastCrossing().at == nil || g.lastCrossing().at.timestamp >= next)
	})
	if len(before) == 0 && busy {
		return links
	}
	return before
}

// later reports that a likely output of r is better explained as that of another of r's outputs.
// All records of a chain share its trace id, timestamp or key, so the evidence alone does not tell a child from a grandchild.
func later(r *entry, l link, all []link, readers []*reader) bool {
	c := l.to
	// With more producers than readers, somebody must have written from a later topic.
	writers := map[string]bool{}
	for _, other := range all {
		switch {
		case other.Link == ByDeadLetter, other.Link == ByTransaction, other.Link == ByMirror:
		case other.to.producer < 0, other.to.sameProducer(r): // the producer does not tell the applications apart
			writers[other.to.Topic] = true
		default:
			writers[fmt.Sprint("producer ", other.to.producer)] = true
		}
	}
	crowded := len(writers) > len(keep(readers, func(g *reader) bool { return g.loose && g.via.Connector == "" }))
	return slices.ContainsFunc(all, func(other link) bool {
		b := other.to
		if b.Topic == c.Topic || b.site != c.site || len(b.site.readers[b.Topic]) == 0 || clueOf(b, c) == "" {
			return false
		}
		closer := kinship(b, c) - kinship(r, c)
		switch {
		case isRepartition(b.Topic):
			return closer > 0 || closer == 0 && !isRepartition(c.Topic) && b.sameKey(c)
		case together(b, c), b.sameProducer(c) && !c.sameProducer(r), isRepartition(c.Topic) && l.Via != (Via{}):
			return false
		}
		ordered := b.timestamp < c.timestamp || !slices.Contains(clueOrder, other.Link) || len(c.site.readers[c.Topic]) == 0
		return b.timestamp <= c.timestamp && (closer > 0 || ordered && crowded)
	})
}

// spansAfter returns the times in which r's outputs are looked for: after its own, and around the commits that passed it.
func (w *Walker) spansAfter(r *entry, readers []*reader) []span {
	const longestCommitInterval = 5 * 60_000
	within := w.options.Within.Milliseconds()
	spans := []span{{r.timestamp, r.timestamp + within}}
	if len(r.traces) > 0 { // the next producer's clock may be behind
		spans[0].from -= lookBack
	}
	for _, g := range readers {
		for _, c := range g.crossings[max(len(g.crossings)-2, 0):] {
			around := span{c.at.timestamp - within, c.at.timestamp + within}
			if c.before != nil {
				around.from = min(around.from, max(c.before.timestamp, c.at.timestamp-longestCommitInterval))
			}
			if c.at.timestamp >= r.timestamp {
				around.from = max(around.from, r.timestamp)
			}
			if g.loose && !c.compacted {
				spans = append(spans, around)
			}
		}
	}
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.from, b.from) })
	merged := spans[:1]
	for _, next := range spans[1:] {
		if last := &merged[len(merged)-1]; next.from <= last.to {
			last.to = max(last.to, next.to)
		} else {
			merged = append(merged, next)
		}
	}
	return merged
}
