package journey

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"kwhere/internal/explain/evidence"
)

// A reader with no output is a flow's open end. Before the flow says that nothing of it can be seen, its topic is swept for the
// source of every sample that has none.

// searchSilent is the second half of the work. topic is empty for the whole flow.
func (m *mapper) searchSilent(ctx context.Context, topic string) {
	// A new edge ends a silence, or brings further topics within reach.
	for edges := -1; edges < len(m.edges) && ctx.Err() == nil; {
		edges = len(m.edges)
		m.unsearched, m.rest = map[string]bool{}, backlog{}
		f := m.flow()
		for _, s := range m.sites {
			m.searchSilentOn(ctx, s, f, topic)
		}
	}
	if topics := slices.Sorted(maps.Keys(m.unsearched)); len(topics) > 0 && ctx.Err() == nil {
		m.gaps.Fail(m.overLimit(m.rest.size(), "an edge may lead from "+evidence.Named("topic", topics, namedTopics)))
	}
}

func (m *mapper) searchSilentOn(ctx context.Context, s *site, f Flow, around string) {
	quiet := map[string]bool{}
	for _, e := range f.Edges {
		quiet[e.From] = quiet[e.From] || e.Link == ByGroup && e.Via.Connector == ""
	}
	before, after := f.reach(around)
	silent := keep(s.readTopics(), func(topic string) bool { return quiet[s.qualified(topic)] })
	downstream := keep(silent, func(topic string) bool { return around == "" || after[s.qualified(topic)] })
	orphans, o := m.orphansOn(s, f), newLookout()
	for _, r := range orphans {
		o.add(r, true)
	}
	for i, r := range orphans {
		topics := downstream
		if before[s.qualified(r.Topic)] {
			topics = silent
		}
		topics = keep(topics, func(topic string) bool { return topic != r.Topic })
		if len(topics) > 0 && !m.explained[writerOf(r)] && ctx.Err() == nil {
			m.sweepFor(ctx, o, r, topics)
		}
		m.advance(0.5 + float64(i+1)/float64(len(orphans))/2)
	}
	for _, topic := range downstream { // they were searched whole, or are reported
		delete(m.sampled, s.qualified(topic))
	}
}

// orphansOn returns the samples that nothing explains, newest first: of each producer two, which an edge by key needs.
func (m *mapper) orphansOn(s *site, f Flow) (orphans []*entry) {
	fed, taken := map[string]bool{}, map[writer]int{}
	for _, e := range f.Edges {
		fed[e.To] = fed[e.To] || e.Link == ByConnector
	}
	for _, topic := range namesOf(s.topics()) {
		for _, r := range m.samples[s.qualified(topic)] {
			if by := writerOf(r); !m.explained[by] && !fed[by.topic] && r.failure == nil && taken[by] < 2 {
				orphans, taken[by] = append(orphans, r), taken[by]+1
			}
		}
	}
	slices.SortStableFunc(orphans, func(a, b *entry) int { return cmp.Compare(b.timestamp, a.timestamp) })
	return orphans
}

// sweepFor searches topics whole for the source of a sample.
func (m *mapper) sweepFor(ctx context.Context, o *lookout, r *entry, topics []string) {
	s := r.site
	if m.room() <= 0 { // even to look up their offsets would be in vain
		topics = keep(topics, func(topic string) bool { return !m.unsearched[s.qualified(topic)] })
	}
	// With whole seconds, the samples of all busy topics share a few lookups by time.
	x, second := searcher{site: s, query: m.queryBefore(ctx, r, topics)}, r.timestamp/1000*1000
	x.spans = []span{{second - m.options.Within.Milliseconds(), second + 1000}}
	x.findWindows(ctx)
	topics = keep(topics, func(topic string) bool {
		_, err := s.failure(topic)
		return (&leftover{topic: topic, windows: x.windows[topic], err: err}).mayFeed(r)
	})
	s.sweep(ctx, o, x.key(), x.windowsOf(topics))
	clues := newNeighbours()
	for _, topic := range topics {
		rest := s.unsearched(x.key(), x.windows[topic])
		switch _, err := s.failure(topic); {
		case err != nil && !s.gone(ctx, topic):
			s.fail(err)
		case err == nil && len(rest) > 0:
			m.unsearched[s.qualified(topic)] = true
			m.rest.add(s, rest)
		}
	}
	for _, window := range x.windowsOf(topics) {
		for _, e := range keep(s.stretch(window).entries, func(e *entry) bool { return e.delivered() && clueOf(e, r) != "" }) {
			clues.add(e)
		}
	}
	if len(clues.all) > 0 {
		m.addLinks(r, m.likelySources(ctx, r, suspects(r, clues), ""))
	}
}
