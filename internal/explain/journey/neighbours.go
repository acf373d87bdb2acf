package journey

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"unicode"

	"kwhere/kafka"
)

// neighbours are the records of one topic from about the same time. They show what else an output may have come from.
type neighbours struct {
	byTime                  map[int64][]*entry
	byKey, byTrace, byValue map[string][]*entry
	all                     []*entry
	// from and to enclose the time that was read in every partition.
	from, to int64
}

func newNeighbours() *neighbours {
	return &neighbours{
		byTime: map[int64][]*entry{}, byKey: map[string][]*entry{}, byTrace: map[string][]*entry{}, byValue: map[string][]*entry{},
	}
}

// neighbourhood is a topic around a record's time.
type neighbourhood struct {
	of    Place
	topic string
}

func (s *site) neighboursOf(ctx context.Context, r *entry) *neighbours {
	return s.neighboursIn(ctx, r.Topic, r)
}

// neighboursIn returns the records of a topic from about r's time. In r's own topic, r is among them.
func (s *site) neighboursIn(ctx context.Context, topic string, r *entry) *neighbours {
	if known := s.walker.neighbours[neighbourhood{r.place(), topic}]; known != nil {
		return known
	}
	const total, fewest, margin, allowed = 12_000, 20, 2_000, 4 << 20
	partitions := s.partitionsOf(topic)
	each := max(total/int64(max(len(partitions), 1)), fewest)
	first, at := s.offsetsAt(ctx, r.timestamp-margin, partitions...), s.offsetsAt(ctx, r.timestamp, partitions...)
	last := s.offsetsAt(ctx, r.timestamp+margin, partitions...)
	n := newNeighbours()
	n.from, n.to = r.timestamp-margin, r.timestamp+margin
	own := kafka.Range{TopicPartition: r.TopicPartition}
	if topic == r.Topic { // records with the same key are in the same partition, and matter for longer
		own.From, own.To = r.offset-100, r.offset+400
		n.add(r)
	}
	ranges := []kafka.Range{own}
	for which, offset := range at {
		from, to := max(first[which], offset-each/4), min(last[which], offset+each)
		ranges = append(ranges, kafka.Range{TopicPartition: which, From: from, To: to})
	}
	s.readWithin(ctx, new(int64(allowed)), ranges)
	seen := map[Place]bool{r.place(): true}
	for i, window := range ranges {
		st := s.stretch(window)
		records := keep(st.entries, (*entry).delivered)
		if i > 0 && len(records) > 0 && (st.err != nil || st.To < last[st.TopicPartition]) {
			n.to = min(n.to, records[len(records)-1].timestamp)
		}
		if i > 0 && len(records) > 0 && st.From > first[st.TopicPartition] {
			n.from = max(n.from, records[0].timestamp+1)
		}
		for _, e := range records {
			if !seen[e.place()] {
				seen[e.place()] = true
				n.add(e)
			}
		}
	}
	s.walker.neighbours[neighbourhood{r.place(), topic}] = n
	return n
}

func (n *neighbours) add(e *entry) {
	n.all, n.byTime[e.timestamp] = append(n.all, e), append(n.byTime[e.timestamp], e)
	if e.hasKey {
		n.byKey[e.key] = append(n.byKey[e.key], e)
	}
	if e.head != "" {
		n.byValue[e.head] = append(n.byValue[e.head], e)
	}
	for _, trace := range e.traces {
		n.byTrace[trace.id] = append(n.byTrace[trace.id], e)
	}
}

// sharingClue returns the neighbours that have a record's timestamp, key or trace id. One may come twice.
func (n *neighbours) sharingClue(e *entry) []*entry {
	alike := slices.Concat(n.byTime[e.timestamp], n.byKey[e.key])
	for _, trace := range e.traces {
		alike = append(alike, n.byTrace[trace.id]...)
	}
	return alike
}

// knows reports a record of another topic that shares a key, value or trace with a neighbour, or a timestamp and more.
func (n *neighbours) knows(e *entry) bool {
	return e.hasKey && len(n.byKey[e.key]) > 0 || slices.ContainsFunc(n.byValue[e.head], e.sameValue) ||
		slices.ContainsFunc(e.traces, func(trace traceID) bool { return len(n.byTrace[trace.id]) > 0 }) ||
		slices.ContainsFunc(n.byTime[e.timestamp], func(other *entry) bool { return kinship(other, e) > 0 })
}

// inheritedBy reports that the records of another topic have the neighbours' timestamps, at least so many different ones,
// and more often than chance explains.
func (n *neighbours) inheritedBy(records []*entry, atLeast int) bool {
	hits, misses := map[int64]bool{}, map[int64]bool{}
	from, to := n.to, n.from
	for _, e := range records {
		switch {
		case e.timestamp < n.from || e.timestamp >= n.to:
			continue
		case len(n.byTime[e.timestamp]) > 0:
			hits[e.timestamp] = true
		default:
			misses[e.timestamp] = true
		}
		from, to = min(from, e.timestamp), max(to, e.timestamp)
	}
	const margin = 50
	taken := 0
	for ms := range n.byTime {
		if from-margin <= ms && ms <= to+margin {
			taken++
		}
	}
	return len(hits) >= atLeast && len(misses) <= len(hits)/10 && improbable(float64(taken)/float64(to-from+2*margin), len(hits))
}

// sharesRareWord reports a word such as an id that both records have, and hardly any other neighbour.
func (n *neighbours) sharesRareWord(in, out *entry) bool {
	const mostOthers = 3
	return slices.ContainsFunc(sharedIDs(in, out), func(word string) bool {
		return len(keep(n.all, func(e *entry) bool { return e.hasWord(word) })) <= mostOthers
	})
}

// sharedIDs returns the words with a digit that both records have.
func sharedIDs(a, b *entry) []string {
	const shortest = 3
	return keep(a.wordList(), func(word string) bool {
		return len(word) >= shortest && strings.ContainsFunc(word, unicode.IsDigit) && b.hasWord(word)
	})
}

// confirmsKey tests a link by a key that comes up again and again, as a user's does: unrelated topics then share it all the time.
// If the link is real, the records that out's producer wrote next to it have their keys among the neighbours too.
func (n *neighbours) confirmsKey(out *entry, beside []*entry) bool {
	const nearest, fewest = 8, 3
	if len(n.byKey[out.key]) < 2 && len(keep(beside, out.sameKey)) < 2 {
		return true
	}
	others := keep(beside, func(e *entry) bool {
		return e.TopicPartition == out.TopicPartition && e.producer == out.producer && e.hasKey && !e.sameKey(out)
	})
	slices.SortFunc(others, func(a, b *entry) int {
		return cmp.Compare(distance(a.offset, out.offset), distance(b.offset, out.offset))
	})
	others = others[:min(len(others), nearest)]
	return len(others) < fewest || 2*len(keep(others, func(e *entry) bool { return len(n.byKey[e.key]) > 0 })) >= len(others)
}
