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
	// ByConnector is for a topic that a source connector writes.
	ByConnector Link = "connector"
)

// Edge says that records of one topic become records of another.
type Edge struct {
	// From and To have a cluster's name and a colon in front if they are not on the first cluster.
	// To is empty for [ByGroup], and From for [ByConnector].
	From, To string
	Via      Via
	Link     Link
	// Certain is false for [ByGroup] if From was not searched whole for the sources of other topics.
	Certain bool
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

type edgeKey struct {
	from, to string
	via      Via
}

type mapper struct {
	*Walker
	edges map[edgeKey]Edge
	// guesses count only where no edge explains a topic or an input. votes has the samples behind an edge by key.
	guesses map[edgeKey]Edge
	votes   map[edgeKey]map[Place]bool
	// samples has those of each topic, and explained the producers whose samples have led to an edge.
	samples   map[string][]*entry
	explained map[writer]bool
	// rest is what the sweeps have left.
	rest backlog
	done float64
}

// Flow follows the newest records of every topic one step back, and calls progress, if that is set, now and then.
// With a topic, only the edges of [Flow.Around] it are searched for to the limit, and only those decide whether the flow is whole.
// If ctx ends, it returns what it has found, unfinished. With an error there is no result.
func (w *Walker) Flow(ctx context.Context, topic string, progress func(Flow)) (Flow, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	m := &mapper{
		Walker: w, edges: map[edgeKey]Edge{}, guesses: map[edgeKey]Edge{}, votes: map[edgeKey]map[Place]bool{},
		samples: map[string][]*entry{}, explained: map[writer]bool{},
	}
	err := w.begin(ctx, func() {
		if progress != nil {
			progress(m.flow())
		}
	})
	if err != nil {
		return Flow{}, err
	}
	for _, s := range w.sites {
		m.addSourceConnectors(ctx, s)
		m.followSamples(ctx, s)
	}
	m.searchSilent(ctx, topic)
	f := m.flow()
	f.Finished = ctx.Err() == nil
	if f.Finished {
		lagged, err := f.withLags(ctx, w.sites[0].Cluster, w.sites[0].groups)
		f.Edges, f.Err = lagged.Edges, kafka.Partial(f.Err, err)
	}
	return f, nil
}

// followSamples is the first half of the work.
func (m *mapper) followSamples(ctx context.Context, s *site) {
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
		m.advance(float64(i+1) / float64(len(tails)) / 2)
	}
}

func (m *mapper) advance(done float64) {
	m.done = max(m.done, done)
	m.report()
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
	before, after := f.reach(topic)
	return keep(f.Edges, func(e Edge) bool { return after[e.From] || before[e.To] })
}

// reach returns the topics that lead to one, and those that it leads to. It is among both.
func (f Flow) reach(topic string) (before, after map[string]bool) {
	along := func(near, far func(Edge) string) map[string]bool {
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
	return along(to, from), along(from, to)
}
