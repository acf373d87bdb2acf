// Package audit samples a topic, and explains how its keys are routed and how
// its producers batch.
package audit

import (
	"context"

	"kwhere/internal/cluster"
	"kwhere/internal/coverage"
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
	topic, _, err := c.LiveTopic(ctx, name)
	if err != nil {
		return nil, err
	}
	extents, held, err := coverage.Replicated(ctx, c.Kafka, topic)
	s := &sampler{
		client: c.Kafka, topic: topic, extents: extents, progress: options.Progress,
		tally: newTally(len(topic.Partitions), maxKeys), lastBatch: map[int32]int64{}, resumeAt: map[int32]int64{},
	}
	s.coverage.Fail(err)
	for _, hidden := range held {
		s.coverage.Fail(hidden)
	}
	s.read(ctx, plan(topic, extents, options))
	s.coverage.Fail(c.Kafka.CheckExtents(ctx, topic, extents))
	missing := s.coverage.Verdict().Err()
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case missing != nil && s.tally.sampled == 0:
		return nil, missing
	}
	for _, p := range topic.Partitions {
		if e, known := extents[p.TopicPartition]; !known || e.HighWatermark < e.End {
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
