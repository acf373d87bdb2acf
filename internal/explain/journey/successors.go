package journey

import (
	"cmp"
	"context"
	"slices"

	"kwhere/kafka"
)

// successors is all that one record leads to.
type successors struct {
	// direct are claimed. deferred count only if none of those leads to them.
	direct, deferred []link
	// known has the links of its readers' transactions, even to records that are in the tree already.
	known   []link
	readers []*reader
	found   findings
	ends    []Step
}

func (w *Walker) successorsOf(ctx context.Context, r *entry) (next successors) {
	readers, blocker := r.site.readersOf(ctx, r)
	for _, g := range readers {
		next.known = append(next.known, g.follow(ctx, r, blocker)...)
	}
	next.readers, next.direct = readers, w.claim(next.known)
	if !r.delivered() && !slices.ContainsFunc(readers, (*reader).past) {
		return next
	}
	copies, ends := w.mirrorsOf(ctx, r, false)
	next.direct, next.ends = append(next.direct, w.claim(copies)...), ends

	next.found = r.site.search(ctx, w.queryAfter(ctx, r, readers))
	letters, passedOn := w.lettersOf(r, readers, next.found)
	next.direct, next.deferred = append(next.direct, w.claim(letters)...), passedOn
	if !r.delivered() { // what shares its key and timestamp was made from the record that was sent again
		return next
	}
	likely := w.likelyOutputs(ctx, r, readers, next.found)
	all := slices.Concat(next.direct, likely)
	slices.SortStableFunc(likely, func(a, b link) int { return cmp.Compare(a.to.timestamp, b.to.timestamp) })
	for _, l := range likely {
		if later(r, l, all, readers) {
			next.deferred = append(next.deferred, l)
		} else {
			next.direct = append(next.direct, w.claim([]link{l})...)
		}
	}
	return next
}

// queryAfter chooses where to look for a record's outputs outside transactions.
func (w *Walker) queryAfter(ctx context.Context, r *entry, readers []*reader) query {
	s := r.site
	q := query{r: r, spans: w.spansAfter(r, readers)}
	topics := namesOf(s.topics())
	loose := keep(readers, func(g *reader) bool { return g.loose })
	q.candidates = keep(topics, func(topic string) bool {
		return deadLetterName.MatchString(topic) && sharedWords(topic, r.Topic) > 0 ||
			slices.ContainsFunc(loose, func(g *reader) bool { return s.owners[topic] == g.Name })
	})
	// What a Streams application writes to its own topics, it writes with the producers of its outputs.
	for _, g := range keep(loose, func(g *reader) bool { return len(s.internal[g.Name]) > 0 }) {
		s.askProducers(ctx, s.partitionsOf(topics...))
		for _, which := range s.partitionsOf(topics...) {
			byApp := func(p kafka.Producer) bool { return g.ownsProducer(ctx, p.ID) }
			if which.Topic != r.Topic && !slices.Contains(q.candidates, which.Topic) && slices.ContainsFunc(s.producers[which], byApp) {
				q.candidates = append(q.candidates, which.Topic)
			}
		}
	}
	q.others = keep(topics, func(topic string) bool {
		return topic != r.Topic && (len(loose) > 0 || len(r.traces) > 0 || deadLetterName.MatchString(topic))
	})
	return q
}
