package journey

import (
	"cmp"
	"context"
	"maps"
	"slices"
)

// This file turns the links of a flow's samples into edges.

func (m *mapper) explain(ctx context.Context, tail []*entry, hints *neighbours) {
	samples := samplesOf(tail)
	for _, r := range samples {
		if ctx.Err() != nil {
			return
		}
		s := r.site
		if t, _ := s.transactionOf(ctx, r); t != nil { // an error is reported below
			s.fail(t.err)
			m.addTransaction(t)
			continue
		}
		links, _ := m.sourcesOf(ctx, r, suspects(r, hints))
		for _, l := range links {
			e := Edge{From: l.to.site.qualified(l.to.Topic), To: s.qualified(r.Topic), Via: l.Via, Link: l.Link, Certain: l.Certain}
			m.votes[e.key()]++
			// One shared key may be chance.
			if l.Link != ByKey || m.votes[e.key()] >= min(2, len(samples)) {
				m.add(m.edges, e)
			}
		}
		if f := r.failure; f != nil && len(links) == 0 && f.Offset >= 0 && f.Offset < s.log(originOf(f).TopicPartition).Start {
			l := letterLink(r, r, &entry{site: s, TopicPartition: originOf(f).TopicPartition}) // its source has expired
			m.add(m.edges, Edge{From: s.qualified(f.Topic), To: s.qualified(r.Topic), Via: l.Via, Link: ByDeadLetter})
		}
	}
}

// addTransaction adds the edges of all its outputs.
func (m *mapper) addTransaction(t *transaction) {
	s := t.site
	var all, lost []string
	for _, c := range t.consumed {
		if c.moved && !slices.Contains(all, c.Topic) {
			all = append(all, c.Topic)
		}
		if c.lost && !slices.Contains(lost, c.Topic) {
			lost = append(lost, c.Topic)
		}
	}
	for _, o := range t.outputs {
		e := Edge{To: s.qualified(o.Topic), Via: s.via(t.group), Link: o.link}
		topics := all
		switch {
		case len(o.sources) > 0 && !slices.ContainsFunc(o.sources, func(in *entry) bool { return in.Topic != o.sources[0].Topic }):
			e.From, e.Certain = s.qualified(o.sources[0].Topic), o.certain || len(all) == 1 && o.firm
			if e.Certain {
				m.add(m.edges, e)
				continue
			}
			topics = []string{o.sources[0].Topic}
		case len(o.sources) == 0 && len(lost) > 0:
			topics = lost
		}
		for _, topic := range topics {
			e.From, e.Certain = s.qualified(topic), len(all) == 1 && o.firm
			if topic != o.Topic {
				m.add(m.guesses, e)
			}
		}
	}
}

func (e Edge) key() edgeKey { return edgeKey{e.From, e.To, e.Via} }

// add keeps the best evidence for each edge.
func (m *mapper) add(edges map[edgeKey]Edge, e Edge) {
	old, known := edges[e.key()]
	if !known || e.Certain && !old.Certain || e.Certain == old.Certain && old.Link == ByKey {
		edges[e.key()] = e
	}
}

// flow completes the edges that samples have shown with the guesses, Streams' own topics and the groups.
func (m *mapper) flow() Flow {
	edges := maps.Clone(m.edges)
	writes, reads := map[edgeKey]bool{}, map[edgeKey]bool{}
	mark := func() {
		for _, e := range edges {
			writes[edgeKey{to: e.To, via: e.Via}], reads[edgeKey{from: e.From, via: e.Via}] = true, true
		}
	}
	mark()
	for key, e := range m.guesses {
		if e.Certain || !writes[edgeKey{to: e.To, via: e.Via}] {
			edges[key] = cmp.Or(m.edges[key], e)
		}
	}
	mark()
	for _, s := range m.sites {
		for topic, group := range s.owners {
			e := Edge{To: s.qualified(topic), Via: s.via(group), Link: ByName}
			for _, input := range s.topicsOf(group) {
				e.From = s.qualified(input)
				if s.owners[input] == "" && !writes[edgeKey{to: e.To, via: e.Via}] {
					edges[e.key()] = e
				}
			}
		}
	}
	mark()
	for _, s := range m.sites {
		for _, topic := range s.readTopics() {
			for _, g := range s.readers[topic] {
				if e := (Edge{From: s.qualified(topic), Via: viaOf(g), Link: ByGroup, Certain: true}); !reads[e.key()] {
					edges[e.key()] = e
				}
			}
		}
	}
	return Flow{Edges: slices.SortedFunc(maps.Values(edges), compareEdges), Coverage: m.coverage(), Done: m.done}
}

func compareEdges(a, b Edge) int {
	return cmp.Or(cmp.Compare(a.From, b.From), cmp.Compare(a.Via.Label(), b.Via.Label()), cmp.Compare(a.To, b.To))
}
