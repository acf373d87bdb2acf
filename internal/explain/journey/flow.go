package journey

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"kwhere/internal/cluster"
	"kwhere/kafka"
)

// Evidence that only an [Edge] has.
const (
	// ByName is for an internal topic of a Streams application that has no record to go by.
	ByName Link = "streams-topic"
	// ByGroup is for a reader that writes nothing that can be seen.
	ByGroup Link = "group"
)

// Edge says that records of one topic become records of another.
type Edge struct {
	// From and To have a cluster's name and a colon in front if they are not on the first cluster. To is empty for [ByGroup].
	From, To string
	Via      Via
	Link     Link
	Certain  bool
	// Lag is that of Via in From.
	Lag cluster.TotalLag
}

// Flow is a map of the topics and the applications between them.
type Flow struct {
	// Edges are sorted by From, Via and To.
	Edges []Edge
	Coverage
	// Finished is false while the topics are being sampled, and if that was stopped. Done is the share that is behind.
	Finished bool
	Done     float64
}

const (
	// tailOffsets are read at the end of a partition, and before a commit.
	tailOffsets = 40
	// tailSamples is how many of each topic's records are followed back.
	tailSamples = 4
	// fewTopics is how many topics are all searched for each sample's source.
	fewTopics = 12
)

type edgeKey struct {
	from, to string
	via      Via
}

type mapper struct {
	*Walker
	edges map[edgeKey]Edge
	// guesses count only where no edge explains a topic or an input. votes counts the samples behind an edge by key.
	guesses map[edgeKey]Edge
	votes   map[edgeKey]int
	done    float64
}

// Flow follows the newest records of every topic one step back, and calls progress, if that is set, now and then.
// If ctx ends, it returns what it has found, unfinished. With an error there is no result.
func (w *Walker) Flow(ctx context.Context, progress func(Flow)) (Flow, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	m := &mapper{Walker: w, edges: map[edgeKey]Edge{}, guesses: map[edgeKey]Edge{}, votes: map[edgeKey]int{}}
	err := w.begin(ctx, func() {
		if progress != nil {
			progress(m.flow())
		}
	})
	if err != nil {
		return Flow{}, err
	}
	for _, s := range w.sites {
		tails := m.readTails(ctx, s)
		hints := m.readHints(ctx, s)
		// Transactions and dead letters say where to look, so their edges come first.
		telling := func(topic string) int {
			return slices.IndexFunc(tails[topic], func(e *entry) bool { return e.outcome != "" || e.failure != nil })
		}
		topics := slices.Sorted(maps.Keys(tails))
		slices.SortStableFunc(topics, func(a, b string) int { return cmp.Compare(min(telling(b), 0), min(telling(a), 0)) })
		for i, topic := range topics {
			m.explain(ctx, tails[topic], hints)
			m.done = float64(i+1) / float64(len(tails))
			w.report()
		}
	}
	f := m.flow()
	f.Finished = ctx.Err() == nil
	if f.Finished {
		lagged, err := f.withLags(ctx, w.sites[0].Cluster, w.sites[0].groups)
		f.Edges, f.Err = lagged.Edges, kafka.Partial(f.Err, err)
	}
	return f, nil
}

// readTails returns the last records of each topic, oldest first: of one partition, and of more while that is cheap.
func (m *mapper) readTails(ctx context.Context, s *site) map[string][]*entry {
	const mostPartitions, atOnce = 8, 32
	topics := namesOf(s.topics())
	s.locate(ctx, s.partitionsOf(topics...)...)
	// A topic that nobody reads is likelier to be bulk than one in the middle of a pipeline.
	rank := func(topic string) int {
		if len(s.readers[topic]) > 0 || deadLetterName.MatchString(topic) {
			return 0
		}
		return 1
	}
	slices.SortStableFunc(topics, func(a, b string) int { return cmp.Compare(rank(a), rank(b)) })
	ranges := map[string][]kafka.Range{}
	for _, which := range s.partitionsOf(topics...) {
		if l := s.log(which); l.Start < l.HighWatermark && len(ranges[which.Topic]) < mostPartitions {
			ranges[which.Topic] = append(ranges[which.Topic], tailOf(which, l.HighWatermark))
		}
	}
	for _, pass := range []struct {
		partitions int
		allowed    int64
	}{{1, m.options.MaxBytes * 7 / 8}, {mostPartitions, m.options.MaxBytes / othersShare}} {
		for some := range slices.Chunk(topics, atOnce) {
			var wanted []kafka.Range
			for _, topic := range some {
				wanted = append(wanted, ranges[topic][:min(len(ranges[topic]), pass.partitions)]...)
			}
			s.readWithin(ctx, &pass.allowed, wanted)
		}
	}
	tails := map[string][]*entry{}
	for _, topic := range topics {
		if tail := m.takeTail(ctx, s, topic, ranges[topic]); len(tail) > 0 {
			tails[topic] = tail
		}
	}
	return tails
}

func tailOf(which kafka.TopicPartition, end int64) kafka.Range {
	return kafka.Range{TopicPartition: which, From: end - tailOffsets, To: end}
}

func (m *mapper) takeTail(ctx context.Context, s *site, topic string, ranges []kafka.Range) (tail []*entry) {
	var unread error
	for _, r := range ranges {
		st := s.stretch(r)
		tail, unread = append(tail, keep(st.entries, (*entry).delivered)...), cmp.Or(unread, st.err)
	}
	for _, which := range s.partitionsOf(topic) {
		unread = cmp.Or(s.log(which).err, unread)
	}
	switch {
	case len(tail) > 0 || unread == nil:
	case errors.Is(unread, errTooMany):
		m.skipped[s.qualified(topic)] = true
		s.fail(errors.New("some topics were not sampled, since the allowance was spent; --max-mb raises it"))
	case !s.gone(ctx, topic):
		s.fail(unread)
	}
	slices.SortStableFunc(tail, func(a, b *entry) int { return cmp.Compare(a.timestamp, b.timestamp) })
	return tail
}

// readHints returns the records that the groups have read last, which is where the newest outputs come from.
// It is nil if so few topics are read that all can be searched.
func (m *mapper) readHints(ctx context.Context, s *site) *neighbours {
	const mostPartitions = 16
	topics := s.readTopics()
	if len(topics) <= fewTopics {
		return nil
	}
	var ranges []kafka.Range
	for _, topic := range topics {
		partitions := s.partitionsOf(topic)
		for _, which := range partitions[:min(len(partitions), mostPartitions)] {
			for _, g := range s.readers[topic] {
				if at, committed := g.Commits[which]; committed {
					ranges = append(ranges, kafka.Range{TopicPartition: which, From: at - tailOffsets, To: at + tailOffsets})
				}
			}
			ranges = append(ranges, tailOf(which, s.log(which).HighWatermark))
		}
	}
	s.readWithin(ctx, new(m.options.MaxBytes/8), ranges)
	hints := newNeighbours()
	for _, r := range slices.Compact(ranges) {
		for _, e := range keep(s.stretch(r).entries, (*entry).delivered) {
			hints.add(e)
		}
	}
	return hints
}

// suspects returns the topics in which a record's source is looked for.
func suspects(r *entry, hints *neighbours) []string {
	if hints == nil {
		return r.site.readTopics()
	}
	alike := slices.Concat(hints.byTime[r.timestamp], hints.byKey[r.key])
	for _, trace := range r.traces {
		alike = append(alike, hints.byTrace[trace.id]...)
	}
	scores := map[string]int64{}
	for _, e := range alike {
		if e.Topic != r.Topic && clueOf(e, r) != "" {
			scores[e.Topic] = max(scores[e.Topic], kinship(e, r))
		}
	}
	topics := slices.Sorted(maps.Keys(scores))
	slices.SortStableFunc(topics, func(a, b string) int { return cmp.Compare(scores[b], scores[a]) })
	return topics[:min(len(topics), mostCandidates)]
}

// samplesOf picks from a tail the newest record of each producer and of each dead letter's source, and then the newest others.
func samplesOf(tail []*entry) (samples []*entry) {
	type kind struct {
		producer     int64
		topic, group string
	}
	kindOf := func(e *entry) kind {
		if e.failure == nil {
			return kind{producer: e.producer}
		}
		return kind{e.producer, e.failure.Topic, e.failure.Group}
	}
	for _, e := range slices.Backward(tail) {
		if len(samples) < 2*tailSamples && !slices.ContainsFunc(samples, func(other *entry) bool { return kindOf(other) == kindOf(e) }) {
			samples = append(samples, e)
		}
	}
	for _, e := range slices.Backward(tail) {
		if len(samples) < tailSamples && !slices.Contains(samples, e) {
			samples = append(samples, e)
		}
	}
	return samples
}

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

// withLags returns the flow with the groups' lags. Those of other clusters stay unknown.
func (f Flow) withLags(ctx context.Context, c *cluster.Cluster, groups []cluster.Group) (Flow, error) {
	bounds, err := c.Bounds(ctx, cluster.TopicsOf(groups...)...)
	byKey := map[cluster.GroupKey]cluster.Group{}
	for _, g := range groups {
		byKey[g.Key()] = g
	}
	f.Edges = slices.Clone(f.Edges)
	for i, e := range f.Edges {
		g := byKey[e.Via.Group]
		inTopic := cluster.Group{Commits: kafka.Offsets{}, ShareLags: g.ShareLags}
		for which, offset := range g.Commits {
			if which.Topic == e.From {
				inTopic.Commits[which] = offset
			}
		}
		f.Edges[i].Lag = bounds.TotalLag(inTopic)
	}
	if err != nil {
		err = errors.New("some lags are unknown: " + err.Error())
	}
	return f, err
}

// Around returns the edges that lead to a topic and from it, however many steps away.
func (f Flow) Around(topic string) []Edge {
	reach := func(near, far func(Edge) string) map[string]bool {
		reached := map[string]bool{topic: true}
		for grown := true; grown; {
			grown = false
			for _, e := range f.Edges {
				if reached[near(e)] && far(e) != "" && !reached[far(e)] {
					reached[far(e)], grown = true, true
				}
			}
		}
		return reached
	}
	from, to := func(e Edge) string { return e.From }, func(e Edge) string { return e.To }
	after, before := reach(from, to), reach(to, from)
	return keep(f.Edges, func(e Edge) bool { return after[e.From] || before[e.To] })
}
