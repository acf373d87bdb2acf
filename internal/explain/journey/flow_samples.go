package journey

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"kwhere/kafka"
)

// This file chooses the records that a flow follows back, and where it first looks for their sources.

const (
	// tailOffsets are read at the end of a partition, and before a commit.
	tailOffsets = 40
	// tailSamples is how many of each topic's records are followed back.
	tailSamples = 4
	// fewTopics is how many topics are all searched for each sample's source.
	fewTopics = 12
)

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
		s.fail(m.overLimit(0, "some topics were not sampled"))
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
	scores := map[string]int64{}
	for _, e := range hints.sharingClue(r) {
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
