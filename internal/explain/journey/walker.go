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
	// starts has the origins that were found, and their topics' ids. A journey goes on if its start is deleted.
	starts   map[Place]*entry
	startIDs map[Place]string

	round
}

// round is the state of one walk.
type round struct {
	records          []*entry // those of the steps, from the start on
	steps            []Step
	visited          map[Place]bool
	neighbours       map[neighbourhood]*neighbours
	gaps             *coverage.Coverage
	notes            []string
	sampled, skipped map[string]bool

	bytesBefore int64
	doing       string
	progress    func()
	stopped     func() bool
	reportedAt  time.Time
}

// NewWalker returns a walker that has read nothing yet.
func NewWalker(c *cluster.Cluster, options Options) *Walker {
	options.Within, options.MaxBytes = cmp.Or(options.Within, DefaultWithin), cmp.Or(options.MaxBytes, DefaultMaxBytes)
	options.Decoder = cmp.Or(options.Decoder, new(serde.Decoder))
	w := &Walker{
		options: options, read: map[string]bool{}, allowances: map[searchKey]*allowance{}, shown: map[Place]shownRecord{},
		starts: map[Place]*entry{}, startIDs: map[Place]string{},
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
		visited: map[Place]bool{}, neighbours: map[neighbourhood]*neighbours{}, gaps: new(coverage.Coverage),
		sampled: map[string]bool{}, skipped: map[string]bool{}, progress: progress, bytesBefore: w.bytes,
		stopped: func() bool { return ctx.Err() != nil },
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
	w.read[s.qualified(batch.Topic)] = true
	w.report()
}

func (w *Walker) report() {
	if time.Since(w.reportedAt) > progressEvery {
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
	c.Skipped = slices.Sorted(maps.Keys(w.skipped))
	c.Sampled = keep(slices.Sorted(maps.Keys(w.sampled)), func(topic string) bool { return !w.skipped[topic] })
	for _, s := range w.sites {
		c.Topics += len(s.topology.Topics)
	}
	return c
}
