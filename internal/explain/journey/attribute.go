package journey

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
)

// This file decides from which of a transaction's inputs each of its outputs came.

const (
	// mostCandidates is how many records are shown where the evidence cannot choose. More would be noise.
	mostCandidates = 5
	// mostCompared bounds the inputs whose content is compared with one output.
	mostCompared = 500
	// luck is the highest chance of a coincidence that still counts as a sign.
	luck = 0.05
)

// origin is the inputs that an output may have come from. It has none if nothing tells.
type origin struct {
	sources []*entry
	certain bool
	link    Link
	// clue is what picked the sources, as it follows "same transaction".
	clue string
}

// inputIndex finds a transaction's inputs by what an output may share with them.
type inputIndex struct {
	byTime         map[int64][]*entry
	byKey, byTrace map[string][]*entry
	byWord         map[string][]*entry // made on first use
	// stamped has the timestamps of the outputs, and keyed the outputs of each topic and key.
	stamped map[int64]bool
	keyed   map[[2]string][]*output
}

func (t *transaction) attribute() {
	x := &inputIndex{
		byTime: map[int64][]*entry{}, byKey: map[string][]*entry{}, byTrace: map[string][]*entry{},
		stamped: map[int64]bool{}, keyed: map[[2]string][]*output{},
	}
	for _, in := range t.inputs {
		x.byTime[in.timestamp] = append(x.byTime[in.timestamp], in)
		if in.hasKey {
			x.byKey[in.key] = append(x.byKey[in.key], in)
		}
		for _, trace := range in.traces {
			if !slices.Contains(x.byTrace[trace.id], in) {
				x.byTrace[trace.id] = append(x.byTrace[trace.id], in)
			}
		}
	}
	for _, o := range t.outputs {
		x.stamped[o.timestamp] = true
		x.keyed[[2]string{o.Topic, o.key}] = append(x.keyed[[2]string{o.Topic, o.key}], o)
	}
	t.judgeTimestamps(x)
	for _, o := range t.outputs {
		o.origin = t.originOf(o, x)
		o.link = cmp.Or(o.link, ByTransaction)
		// Another input may fit as well if some are lost, and a record that may be of another transaction proves nothing.
		o.certain = o.certain && (o.link == ByDeadLetter || o.firm && t.lostInputs == "" && t.skipped == 0)
	}
}

// judgeTimestamps finds the topics whose outputs inherit their inputs' timestamps.
//
// Under load, an output that is stamped with the present time often meets some input's timestamp. So every output in the
// topic must meet one, and chance must be ruled out: because Streams shows in its commit that it works with the records' own
// timestamps, or because the inputs are too sparse for so many hits.
func (t *transaction) judgeTimestamps(x *inputIndex) {
	t.inherits, t.mostlyInherits = map[string]bool{}, map[string]bool{}
	if len(t.inputs) == 0 {
		return
	}
	stamps, lead := map[string]map[int64]bool{}, map[string]int{}
	for _, o := range t.outputs {
		if stamps[o.Topic] == nil {
			stamps[o.Topic], t.inherits[o.Topic] = map[int64]bool{}, true
		}
		stamps[o.Topic][o.timestamp] = true
		if len(x.byTime[o.timestamp]) > 0 && !o.brokerTime {
			lead[o.Topic]++
		} else if o.failure == nil && o.firm || o.brokerTime {
			lead[o.Topic]--
			t.inherits[o.Topic] = false
		}
	}
	if t.usesRecordTime() {
		for topic := range stamps {
			t.mostlyInherits[topic] = lead[topic] >= 0 || t.lostInputs != ""
		}
		return
	}
	// An output that has the present time was stamped after the transaction before ended, and before this one's commit.
	from := slices.MinFunc(t.inputs, func(a, b *entry) int { return cmp.Compare(a.timestamp, b.timestamp) }).timestamp
	if t.before != nil {
		from = max(from, t.before.timestamp-lookBack)
	}
	taken := 0
	for ms := range x.byTime {
		if ms >= from {
			taken++
		}
	}
	density := float64(taken) / float64(max(t.first().timestamp-from, 0)+1)
	for topic, distinct := range stamps {
		t.inherits[topic] = t.inherits[topic] && improbable(density, len(distinct))
	}
}

// improbable reports that chance would hardly give so many hits, if it gives each with that probability.
func improbable(probability float64, hits int) bool {
	chance := 1.0
	for range min(hits, 64) {
		chance *= min(probability, 1)
	}
	return chance <= luck
}

// usesRecordTime reports a Streams application that has no timestamp extractor of its own.
func (t *transaction) usesRecordTime() bool {
	return slices.ContainsFunc(t.consumed, func(c consumed) bool {
		return c.streamTime != 0 && slices.ContainsFunc(c.entries, func(e *entry) bool { return !e.marker && e.timestamp == c.streamTime })
	})
}

// feeding keeps the inputs that can lead to an output: Streams never writes to a repartition topic what it read from there.
func feeding(o *output, inputs []*entry) []*entry {
	if !isRepartition(o.Topic) {
		return inputs
	}
	return keep(inputs, func(in *entry) bool { return in.Topic != o.Topic })
}

// originOf tries each clue, from the strongest to the weakest.
func (t *transaction) originOf(o *output, x *inputIndex) origin {
	if o.failure != nil {
		if i := slices.IndexFunc(t.inputs, o.names); i >= 0 {
			return origin{t.inputs[i : i+1], true, ByDeadLetter, ""}
		}
	}
	if len(t.inputs) == 1 && t.lostInputs == "" && len(feeding(o, t.inputs)) == 1 {
		return t.onlyInput(o)
	}
	var traced []*entry
	for _, trace := range o.traces {
		if traced == nil {
			traced = feeding(o, x.byTrace[trace.id])
		}
	}
	if found := t.byTimestamp(o, x, traced); len(found.sources) > 0 {
		return found
	}
	if len(traced) > 0 {
		return origin{sources: narrow(o, traced), certain: len(traced) == 1 && !t.streams, clue: "and " + o.sharedTrace(traced[0])}
	}
	if t.streams && t.lostInputs != "" && !o.brokerTime { // its input is among the lost
		return origin{}
	}
	if keyed := feeding(o, x.byKey[o.key]); o.hasKey && len(keyed) > 0 {
		return origin{sources: x.inOrder(o, narrow(o, keyed), keyed), clue: "and key"}
	}
	return origin{sources: x.byContent(o, t.inputs), clue: "and a word of the content"}
}

func narrow(o *output, candidates []*entry) []*entry {
	if len(candidates) > mostCompared {
		return candidates
	}
	return mostLike(o.entry, candidates)
}

// onlyInput is for a transaction that consumed one record. What it wrote came from that, unless the output shows that it
// stems from state or a timer: under Streams by another timestamp, and elsewhere by an older one or another trace.
func (t *transaction) onlyInput(o *output) origin {
	const producersClocks = 1_000
	in := t.inputs[0]
	if o.mayInherit(in) {
		return origin{sources: t.inputs, certain: true, clue: "and timestamp"}
	}
	offByOne := slices.ContainsFunc(t.following, func(next *entry) bool { return kinship(next, o.entry) > kinship(in, o.entry) })
	certain := !t.streams && o.timestamp > in.timestamp-producersClocks && !o.otherTrace(in) && !offByOne
	return origin{sources: t.inputs, certain: certain, clue: "with no other input"}
}

// byTimestamp picks the inputs with the output's timestamp. traced are those with its trace id.
func (t *transaction) byTimestamp(o *output, x *inputIndex, traced []*entry) origin {
	tied := keep(feeding(o, x.byTime[o.timestamp]), o.mayInherit)
	if len(traced) > 0 {
		tied = keep(tied, func(in *entry) bool { return in.sharedTrace(o.entry) != "" })
	}
	inherits := t.inherits[o.Topic]
	if !inherits && !t.mostlyInherits[o.Topic] { // it may be a coincidence, so it needs a second sign
		tied = keep(tied, func(in *entry) bool { return kinship(in, o.entry) > 0 })
	}
	if len(tied) != 1 {
		return origin{sources: x.inOrder(o, narrow(o, tied), tied), clue: "and timestamp"}
	}
	in := tied[0]
	var keyed []*entry
	if o.hasKey {
		keyed = feeding(o, x.byKey[o.key])
	}
	// An aggregate keeps its highest timestamp, so the update for a late record has that of the record before.
	late := keep(keyed, func(other *entry) bool {
		return other.timestamp < in.timestamp && !x.stamped[other.timestamp] &&
			(other.TopicPartition != in.TopicPartition || other.offset > in.offset)
	})
	if len(late) > 0 && len(traced) != 1 && t.stateful(in) {
		return origin{sources: append(late, in), clue: "and timestamp or key"}
	}
	contradicted := kinship(in, o.entry) == 0 && slices.ContainsFunc(keyed, func(other *entry) bool { return !x.stamped[other.timestamp] })
	return origin{sources: tied, certain: (inherits || len(traced) == 1) && !contradicted && !o.otherTrace(in), clue: "and timestamp"}
}

// inOrder pairs inputs and outputs of one key by their order, if there are as many of each and nothing else tells them apart.
func (x *inputIndex) inOrder(o *output, alike, all []*entry) []*entry {
	outputs := x.keyed[[2]string{o.Topic, o.key}]
	apart := func(in *entry) bool { return in.TopicPartition != all[0].TopicPartition || !in.sameKey(o.entry) }
	if len(alike) < 2 || len(all) != len(outputs) || slices.ContainsFunc(all, apart) {
		return alike
	}
	if paired := all[slices.Index(outputs, o)]; slices.Contains(alike, paired) {
		return []*entry{paired}
	}
	return alike
}

// byContent returns the one input that shares the most words with the output which look like ids and are in no other input.
func (x *inputIndex) byContent(o *output, inputs []*entry) []*entry {
	if x.byWord == nil {
		x.byWord = map[string][]*entry{}
		for _, in := range inputs {
			for _, word := range in.wordList() {
				if strings.ContainsFunc(word, unicode.IsDigit) {
					x.byWord[word] = append(x.byWord[word], in)
				}
			}
		}
	}
	var sharing []*entry
	for _, word := range o.wordList() {
		for _, in := range feeding(o, x.byWord[word][:min(len(x.byWord[word]), mostCompared)]) {
			if (len(x.byWord[word]) == 1 || kinship(in, o.entry) > 0) && !slices.Contains(sharing, in) {
				sharing = append(sharing, in)
			}
		}
	}
	return narrow(o, sharing)
}
