package journey

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"

	"kwhere/internal/cluster"
	"kwhere/kafka"
	"kwhere/kafka/partitioner"
)

// This file chooses what to read where no transaction says where to look.

// One step may read these fractions of the search's limit.
const (
	candidatesShare = 4  // of the topics that show a sign of belonging to the journey
	othersShare     = 32 // of all others
	// A topic that has no more than smallTopic in the time is read without a sample.
	smallTopic = 128 << 10
)

const (
	sampleOffsets = 50
	// usualRecord is a guess in bytes, where nothing tells.
	usualRecord = 400
	// disorder is how many offsets are read past a time, since the time index finds only the first record that is newer.
	disorder = 2_000
)

// span is a stretch of time in Unix milliseconds, without its end.
type span struct{ from, to int64 }

// query asks for the records that may be linked to one.
type query struct {
	r     *entry
	back  bool
	spans []span
	// offsets are searched too, if they are of the topics below.
	offsets []kafka.Range
	// candidates must be read. others are read as far as that is cheap, and become candidates if a sample suggests it.
	candidates, others []string
}

func (q query) key() searchKey { return searchKey{q.r.place(), q.back} }

// findings are a query's answer.
type findings struct {
	// entries has the records of each topic that a consumer gets.
	entries map[string][]*entry
	// err says which topics could not be read.
	err error
	openEnd
}

// allowance is what a step may still read. It outlasts the round.
type allowance struct{ candidates, others int64 }

type searcher struct {
	*site
	query
	left    *allowance
	windows map[string][]kafka.Range
}

func (s *site) search(ctx context.Context, q query) findings {
	w, key := s.walker, q.key()
	if w.allowances[key] == nil {
		w.allowances[key] = &allowance{w.options.MaxBytes / candidatesShare, w.options.MaxBytes / othersShare}
	}
	x := searcher{site: s, query: q, left: w.allowances[key]}
	if w.redrawing && w.searched[key] { // from here on the sweeps read for it
		x.left = new(allowance)
	}
	w.searched[key] = true
	x.findWindows(ctx)
	x.readCandidates(ctx, q.candidates)
	x.readOthers(ctx)
	found := findings{entries: map[string][]*entry{}, openEnd: openEnd{r: q.r, back: q.back}}
	for _, topic := range slices.Concat(x.candidates, x.others) {
		if _, taken := found.entries[topic]; !taken {
			found.entries[topic] = x.entriesOf(topic)
			x.account(ctx, topic, &found)
		}
	}
	found.err = cmp.Or(ctx.Err(), found.err)
	w.searches = append(w.searches, found.openEnd)
	return found
}

// findWindows turns the times into offsets, for each topic that has any.
func (x *searcher) findWindows(ctx context.Context) {
	x.windows = map[string][]kafka.Range{}
	topics := slices.Concat(x.candidates, x.others)
	slices.Sort(topics)
	all := x.partitionsOf(slices.Compact(topics)...)
	for _, time := range x.spans {
		from := x.offsetsAt(ctx, time.from, all...)
		active := keep(all, func(which kafka.TopicPartition) bool {
			offset, found := from[which]
			return found && offset < x.log(which).HighWatermark
		})
		to := x.offsetsAt(ctx, time.to, active...)
		for _, which := range active {
			if end, found := to[which]; found && (from[which] < end || slices.Contains(x.candidates, which.Topic)) {
				x.windows[which.Topic] = append(x.windows[which.Topic], kafka.Range{TopicPartition: which, From: from[which], To: end})
			}
		}
	}
	for _, r := range x.offsets {
		if slices.Contains(all, r.TopicPartition) {
			x.windows[r.Topic] = append(x.windows[r.Topic], r)
		}
	}
}

func (x *searcher) windowsOf(topics []string) (all []kafka.Range) {
	for _, topic := range topics {
		all = append(all, x.windows[topic]...)
	}
	return all
}

func (x *searcher) widened(windows []kafka.Range) []kafka.Range {
	windows = slices.Clone(windows)
	for i := range windows {
		windows[i].To += disorder
	}
	return windows
}

// readRest leaves out what has been swept.
func (x *searcher) readRest(ctx context.Context, allowance *int64, ranges []kafka.Range) {
	x.readWithin(ctx, allowance, x.unsearched(x.key(), ranges))
}

func (x *searcher) readCandidates(ctx context.Context, topics []string) {
	x.readRest(ctx, &x.left.candidates, x.windowsOf(topics))
}

// readOthers spends a small allowance: on the quiet topics, then on a sample of each busy one, and then on what is left.
func (x *searcher) readOthers(ctx context.Context) {
	others := keep(x.others, func(topic string) bool { return len(x.windows[topic]) > 0 && !slices.Contains(x.candidates, topic) })
	sizes := x.estimate(ctx, others)
	slices.SortStableFunc(others, func(a, b string) int {
		return cmp.Or(cmp.Compare(sharedWords(b, x.r.Topic), sharedWords(a, x.r.Topic)), cmp.Compare(sizes[a], sizes[b]))
	})
	small, large := keep(others, func(t string) bool { return sizes[t] <= smallTopic }), keep(others, func(t string) bool {
		return sizes[t] > smallTopic
	})
	for some := range slices.Chunk(small, 4*topicsAtOnce) {
		x.readRest(ctx, &x.left.others, x.windowsOf(some))
	}
	for some := range slices.Chunk(large, topicsAtOnce) {
		samples := make([]kafka.Range, len(some))
		for i, topic := range some {
			samples[i] = x.sampleOf(topic)
		}
		x.readRest(ctx, &x.left.others, samples)
	}
	related := keep(others, func(topic string) bool { return x.related(ctx, topic) })
	x.candidates = slices.Concat(x.candidates, related)
	x.readCandidates(ctx, related)
	x.readRest(ctx, &x.left.others, x.widened(x.windowsOf(x.candidates)))
	for _, topic := range large {
		if sizes[topic] <= x.left.others {
			x.readRest(ctx, &x.left.others, x.windows[topic])
		}
	}
}

// estimate returns about how many bytes each topic has in the windows.
func (x *searcher) estimate(ctx context.Context, topics []string) map[string]int64 {
	if x.sizes == nil && len(topics) > fewTopics {
		dirs, _ := x.Kafka.LogDirs(ctx, x.topology.Brokers) // they only decide what is read first
		x.sizes = map[kafka.TopicPartition]int64{}
		maps.Copy(x.sizes, cluster.Sizes(x.topology, dirs))
	}
	sizes := map[string]int64{}
	for _, r := range x.windowsOf(topics) {
		l, perOffset := x.log(r.TopicPartition), int64(usualRecord)
		if size := x.sizes[r.TopicPartition]; size > 0 {
			perOffset = size/max(l.HighWatermark-l.Start, 1) + 1
		}
		sizes[r.Topic] += (r.To - r.From) * perOffset
	}
	return sizes
}

// sampleOf takes the records nearest in time, from the partition of the record's key if that has any.
func (x *searcher) sampleOf(topic string) kafka.Range {
	sample := x.windows[topic][0]
	choice, hashed := partitioner.Murmur2.ByKey([]byte(x.r.key), len(x.partitionsOf(topic)))
	if i := slices.IndexFunc(x.windows[topic], func(r kafka.Range) bool { return r.Partition == choice.Partition }); i >= 0 && hashed {
		sample = x.windows[topic][i]
	}
	if x.back {
		sample.From = max(sample.From, sample.To-sampleOffsets)
	}
	sample.To = min(sample.To, sample.From+sampleOffsets)
	return sample
}

// related reports that what was read of a topic has something in common with the record or with those around it.
func (x *searcher) related(ctx context.Context, topic string) bool {
	var seen []*entry
	var more bool // whether being related would have more of it read
	for _, r := range x.windows[topic] {
		st := x.stretch(r)
		seen, more = append(seen, keep(st.entries, (*entry).delivered)...), more || st.err != nil || !x.back && !st.atEnd
	}
	if len(seen) == 0 || !more {
		return false
	}
	near := x.neighboursOf(ctx, x.r)
	return near.inheritedBy(seen, 2) || slices.ContainsFunc(seen, func(e *entry) bool {
		return !x.back && e.failure != nil && e.failure.Topic == x.r.Topic || near.knows(e)
	})
}

// entriesOf returns what was read of a topic, in order of time.
func (x *searcher) entriesOf(topic string) (entries []*entry) {
	for _, r := range x.widened(x.windows[topic]) {
		entries = append(entries, keep(x.stretch(r).entries, (*entry).delivered)...)
	}
	slices.SortFunc(entries, func(a, b *entry) int {
		return cmp.Or(cmp.Compare(a.timestamp, b.timestamp), cmp.Compare(a.Partition, b.Partition), cmp.Compare(a.offset, b.offset))
	})
	return slices.Compact(entries) // windows may overlap
}

// failure says whether all partitions of a topic have failed, and returns the error of the first that has.
func (s *site) failure(topic string) (all bool, _ error) {
	partitions := s.partitionsOf(topic)
	failed := keep(partitions, func(which kafka.TopicPartition) bool { return s.log(which).err != nil })
	if len(failed) == 0 {
		return false, nil
	}
	return len(failed) == len(partitions), s.log(failed[0]).err
}

// account adds to the findings what was not read of a topic.
func (x *searcher) account(ctx context.Context, topic string, found *findings) {
	w, candidate, entries := x.walker, slices.Contains(x.candidates, topic), found.entries[topic]
	all, err := x.failure(topic)
	switch {
	case err == nil && len(x.unsearched(x.key(), x.windows[topic])) == 0, err != nil && x.gone(ctx, topic):
		return
	case err != nil && (candidate || all || errors.Is(err, kafka.ErrDenied)):
		found.err = cmp.Or(found.err, err)
		x.fail(err)
		return
	case err != nil: // what that means depends on the branches' ends
	case len(entries) > 0:
		w.sampled[x.qualified(topic)] = true
	default:
		w.skipped[x.qualified(topic)] = true
	}
	letters := len(entries) == 0 || deadLetterName.MatchString(topic) ||
		slices.ContainsFunc(entries, func(e *entry) bool { return e.failure != nil })
	found.left = append(found.left, &leftover{topic: topic, windows: x.windows[topic], err: err, letters: letters, needed: candidate})
}

func (s *site) qualified(topic string) string {
	if s.name == "" {
		return topic
	}
	return s.name + ":" + topic
}

// sharedWords counts the parts that two topics' names have in common.
func sharedWords(a, b string) int {
	theirs := strings.FieldsFunc(b, partsWords)
	return len(keep(strings.FieldsFunc(a, partsWords), func(word string) bool { return slices.Contains(theirs, word) }))
}

var (
	deadLetterName = regexp.MustCompile(`(?i)(^|[^a-z])(dl[tq]|retr(y|ies)|errors?|fail(ed|ures?)|parking)($|[^a-z])|dead.?letter`)
	retryName      = regexp.MustCompile(`(?i)[^a-z]retry[^a-z]*$`)
)
