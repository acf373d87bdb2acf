package journey

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"kwhere/internal/cluster"
	"kwhere/internal/connect"
)

// This file turns the links of a flow's samples into edges.

// writer is a producer in one topic.
type writer struct {
	topic    string
	producer int64
}

func writerOf(r *entry) writer { return writer{r.site.qualified(r.Topic), r.producer} }

func (m *mapper) explain(ctx context.Context, tail []*entry, hints *neighbours) {
	s, samples := tail[0].site, samplesOf(tail)
	m.samples[s.qualified(tail[0].Topic)] = samples
	for _, r := range samples {
		if ctx.Err() != nil {
			return
		}
		if t, _ := s.transactionOf(ctx, r); t != nil { // an error is reported below
			s.fail(t.err)
			m.addTransaction(t)
			m.explained[writerOf(r)] = true
			continue
		}
		links, _ := m.sourcesOf(ctx, r, suspects(r, hints))
		m.addLinks(r, links)
		if f := r.failure; f != nil && len(links) == 0 && f.Offset >= 0 && f.Offset < s.log(originOf(f).TopicPartition).Start {
			l := letterLink(r, r, &entry{site: s, TopicPartition: originOf(f).TopicPartition}) // its source has expired
			m.add(m.edges, Edge{From: s.qualified(f.Topic), To: s.qualified(r.Topic), Via: l.Via, Link: ByDeadLetter})
		}
	}
}

// addLinks adds the edges from the sources of a sample.
func (m *mapper) addLinks(r *entry, links []link) {
	for _, l := range links {
		e := Edge{From: l.to.site.qualified(l.to.Topic), To: r.site.qualified(r.Topic), Via: l.Via, Link: l.Link, Certain: l.Certain}
		if m.votes[e.key()] == nil {
			m.votes[e.key()] = map[Place]bool{}
		}
		m.votes[e.key()][r.place()] = true
		// One shared key may be chance.
		if l.Link != ByKey || len(m.votes[e.key()]) >= min(2, len(m.samples[e.To])) {
			m.add(m.edges, e)
			m.explained[writerOf(r)] = true
		}
	}
}

// addSourceConnectors adds the topics that Connect says its source connectors have written.
func (m *mapper) addSourceConnectors(ctx context.Context, s *site) {
	sources, err := connect.Sources(ctx, s.Cluster, s.topology, s.groups)
	if err != nil {
		s.fail(fmt.Errorf("a source connector may be missing: %w", cluster.WithoutPartial(err)))
	}
	for _, c := range sources {
		for _, topic := range c.Topics {
			if _, exists := s.topology.Topic(topic); exists {
				m.add(m.edges, Edge{To: s.qualified(topic), Via: Via{Connector: c.Name}, Link: ByConnector, Certain: c.Type != ""})
			}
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
				if e := (Edge{From: s.qualified(topic), Via: viaOf(g), Link: ByGroup}); !reads[e.key()] {
					e.Certain = e.Via.Connector != "" || !m.unsearched[e.From]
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
