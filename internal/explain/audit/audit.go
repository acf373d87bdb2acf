// Package audit samples a topic, and explains how its keys are routed and how
// its producers batch.
package audit

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"kwhere/internal/cluster"
	"kwhere/kafka"
)

// How many records a sample has, roughly. A part of it is held in memory; reading all holds none.
const (
	DefaultSample = 100_000
	LargestSample = 2_000_000
)

// Options say how much to read.
type Options struct {
	// Sample is about how many records to read; [DefaultSample] by default.
	Sample int
	// All reads every record.
	All bool
	// Progress, if set, is called now and then.
	Progress func(Progress)
}

// Progress is how far the reading has come.
type Progress struct {
	Records  int64
	Fraction float64
}

// Report is the audit of a topic. Shares are of the whole topic: each sampled
// record counts for as many as it stands for.
type Report struct {
	Topic string
	// Sampled counts the records that were read, aborted ones too. Whole says that they are all that there are.
	Sampled int64
	Whole   bool
	// Loads has each partition's records, by number.
	Loads []Load
	// NullShare and EmptyShare are of all records.
	NullShare, EmptyShare float64
	// Keys counts the distinct keys that were compared, without the empty one.
	// They are one in KeysOneIn of those that were read.
	Keys, KeysOneIn int
	Routing
	// Split and Hot have the most frequent key first.
	Split, Hot []Key
	// Batching is that of all producers together. Producers has the busiest first.
	Batching  Batching
	Producers []Batching
	// Missing names what could not be read.
	Missing error

	keys     []*keyTally
	arrivals arrivals
}

// Run audits a topic. It fails only if nothing could be read: see [Report.Missing].
func Run(ctx context.Context, c *cluster.Cluster, name string, options Options) (*Report, error) {
	topic, overview, err := c.Topic(ctx, name)
	if err = cmp.Or(err, overview.BrokersErr); err != nil {
		return nil, err
	}
	bounds, boundsErr := c.BoundsOf(ctx, overview.Topology)
	s := sampler{client: c.Kafka, tally: newTally(len(topic.Partitions), mostKeys), lastBatch: map[int32]int64{}, progress: options.Progress}
	s.read(ctx, plan(topic, bounds, options))
	missing := kafka.Partial(append(s.failures, boundsErr)...)
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case missing != nil && s.tally.sampled == 0:
		return nil, missing
	}
	for _, p := range topic.Partitions {
		if _, _, known := boundsOf(bounds, p); !known {
			s.tally.loads[p.Partition].Unread = true
		}
	}
	report := s.tally.report()
	report.Topic, report.Whole, report.Missing = name, !s.skipped && missing == nil, missing
	return report, nil
}

func (t *tally) report() *Report {
	r := &Report{Sampled: t.sampled, Loads: t.loads, KeysOneIn: 1 << t.keys.level, keys: t.keys.compared(), arrivals: t.arrivals}
	r.Keys = len(r.keys)
	r.NullShare, r.EmptyShare = ratio(t.null, t.records), ratio(t.empty, t.records)
	for i := range r.Loads {
		r.Loads[i].Share = ratio(r.Loads[i].Records, t.records)
	}
	r.Routing = explainRouting(r.keys, len(r.Loads))
	r.Split, r.Hot = r.splitKeys(t.records), r.hotKeys(t)
	r.Batching, r.Producers = t.batches.report()
	return r
}

func ratio(part, whole float64) float64 {
	if whole == 0 {
		return 0
	}
	return part / whole
}

// Growth is what adding partitions would do to the keys.
type Growth struct {
	To int
	// Keys and Records are the shares of the distinct keys, and of their records, that would go elsewhere.
	Keys, Records float64
	// Assumed says that the sample shows no partitioner, so this is for murmur2.
	Assumed bool
}

// CheckGrowth refuses a count that a topic cannot grow to.
func CheckGrowth(partitions, to int) error {
	const most = 1_000_000
	if to <= partitions || to > most {
		return fmt.Errorf("the topic can only grow: give a count from %d to %d", partitions+1, most)
	}
	return nil
}

// Grow hashes the sampled keys over a count that [CheckGrowth] accepts, each by its own partitioner.
func (r *Report) Grow(to int) Growth {
	var usual Route
	if i := slices.IndexFunc(r.Routes, func(route Route) bool { return route.Partitions > 1 }); i >= 0 {
		usual = r.Routes[i]
	}
	var keys, moved, records float64
	for _, key := range r.keys {
		for _, p := range key.places {
			route, fits := r.routeOf(key, p.partition)
			if !fits || route.Partitions == 1 { // one partition shows no hash
				route = usual
			}
			hash := key.hashes[route.hash]
			if records += p.records; hash%uint32(len(r.Loads)) != hash%uint32(to) {
				keys, moved = keys+1/float64(len(key.places)), moved+p.records
			}
		}
	}
	return Growth{To: to, Keys: ratio(keys, float64(len(r.keys))), Records: ratio(moved, records), Assumed: len(r.clients()) == 0}
}

func timeOf(timestamp int64) time.Time {
	if timestamp <= 0 {
		return time.Time{}
	}
	return time.UnixMilli(timestamp)
}
