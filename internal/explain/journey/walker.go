package journey

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"kwhere/internal/cluster"
	"kwhere/internal/coverage"
	"kwhere/internal/serde"
	"kwhere/kafka"
	"kwhere/kafka/record"
)

const progressEvery = 100 * time.Millisecond

type searchKey struct {
	Place
	back bool
}

// shownRecord is a step's record in full.
type shownRecord struct {
	record *record.Record
	value  serde.Decoded
	bare   bool
}

// Walker follows records. It keeps what it has read, so that walking again reads only what is new. Calls take turns.
type Walker struct {
	options Options
	sites   []*site

	mu sync.Mutex
	// held is about the memory of what is kept, and bytes counts all that was read.
	held, bytes int64
	read        map[string]bool
	allowances  map[searchKey]*allowance
	shown       map[Place]shownRecord
	// spent has the bytes that were read for each start. A live journey gets no new limit for its sweeps in each round.
	spent map[Place]int64
	// starts has the origins that were found, and their topics' ids. A journey goes on if its start is deleted.
	starts   map[Place]*entry
	startIDs map[Place]string

	round
}

// round is the state of one walk.
type round struct {
	tree
	// base is the tree before its first step, with what is wrong with the clusters.
	base       tree
	neighbours map[neighbourhood]*neighbours
	searched   map[searchKey]bool
	// redrawing says that the tree is being drawn again, and is for now less than what was reported.
	redrawing bool

	bytesBefore, spentBefore int64
	doing                    string
	progress                 func()
	stopped                  func() bool
	reportedAt               time.Time
}

// tree is the steps of a journey, and what they lack.
type tree struct {
	records  []*entry // those of the steps, from the start on
	steps    []Step
	visited  map[Place]bool
	searches []openEnd
	gaps     *coverage.Coverage
	notes    []string
	// sampled, skipped and unsearched are as in [Coverage].
	sampled, skipped, unsearched map[string]bool
}

func newTree() tree {
	return tree{
		visited: map[Place]bool{}, gaps: new(coverage.Coverage),
		sampled: map[string]bool{}, skipped: map[string]bool{}, unsearched: map[string]bool{},
	}
}

// NewWalker returns a walker that has read nothing yet.
func NewWalker(c *cluster.Cluster, options Options) *Walker {
	options.Within, options.MaxBytes = cmp.Or(options.Within, DefaultWithin), cmp.Or(options.MaxBytes, DefaultMaxBytes)
	options.Decoder = cmp.Or(options.Decoder, new(serde.Decoder))
	w := &Walker{
		options: options, read: map[string]bool{}, allowances: map[searchKey]*allowance{}, shown: map[Place]shownRecord{},
		starts: map[Place]*entry{}, startIDs: map[Place]string{}, spent: map[Place]int64{},
	}
	w.sites = []*site{newSite(w, "", c)}
	for _, other := range options.Others {
		w.sites = append(w.sites, newSite(w, other.Settings.Name, other))
	}
	return w
}

// begin starts a round. Only the first cluster must answer.
func (w *Walker) begin(ctx context.Context, progress func()) error {
	w.round = round{
		tree: newTree(), neighbours: map[neighbourhood]*neighbours{}, searched: map[searchKey]bool{},
		progress: progress, bytesBefore: w.bytes, stopped: func() bool { return ctx.Err() != nil },
	}
	for _, s := range w.sites[1:] {
		s.fail(s.begin(ctx))
	}
	return cluster.WithoutPartial(w.sites[0].begin(ctx))
}

// full reports that the walker keeps, or this round has read, all that it may.
func (w *Walker) full() bool { return max(w.held, w.bytes-w.bytesBefore) >= w.options.MaxBytes }

func (w *Walker) count(s *site, batch *kafka.Batch) {
	w.bytes += int64(batch.Size)
	l := s.log(batch.TopicPartition)
	l.bytes, l.records = l.bytes+int64(batch.Size), l.records+int64(max(batch.Count, 1))
	w.read[s.qualified(batch.Topic)] = true
	w.report()
}

func (w *Walker) report() {
	if !w.redrawing && time.Since(w.reportedAt) > progressEvery {
		w.reportedAt = time.Now()
		w.progress()
	}
}

func (w *Walker) note(text string) {
	if !slices.Contains(w.notes, text) {
		w.notes = append(w.notes, text)
	}
}

func (w *Walker) coverage() Coverage {
	c := Coverage{Read: len(w.read), Bytes: w.bytes, Within: w.options.Within, Notes: slices.Clone(w.notes), Err: w.gaps.Failures()}
	c.Unsearched = slices.Sorted(maps.Keys(w.unsearched))
	c.Skipped = keep(slices.Sorted(maps.Keys(w.skipped)), func(topic string) bool { return !w.unsearched[topic] })
	c.Sampled = keep(slices.Sorted(maps.Keys(w.sampled)), func(topic string) bool { return !w.skipped[topic] && !w.unsearched[topic] })
	for _, s := range w.sites {
		c.Topics += len(s.topology.Topics)
	}
	return c
}
