package journey

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"kwhere/internal/text/human"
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

// linkTo describes the step between an output and one of its sources. to is the end that the step leads to.
func (t *transaction) linkTo(to *entry, o *output) link {
	l := link{to: to, Step: Step{
		Via: t.site.via(t.group), Link: o.link, Certain: o.certain, Evidence: "same transaction " + o.clue,
	}}
	if to == o.entry {
		l.At = timeOf(t.marker.timestamp)
	}
	l.Detail = fmt.Sprintf("A %s consumed %s and wrote %s.", t.name(), human.Plural(len(t.inputs), "record"), human.Count(len(t.outputs)))
	switch {
	case o.link == ByDeadLetter:
		l.Evidence = "dead-letter headers and transaction"
	case len(o.sources) > 1:
		l.Candidates = len(o.sources)
		l.Detail += fmt.Sprintf(" %d of its inputs fit the output equally well.", len(o.sources))
	case o.certain:
		l.Detail += " No other of its inputs fits the output."
	case t.lostInputs != "":
		l.Detail += " Another input may fit too: " + t.lostInputs + "."
	case !o.firm:
		l.Detail += " The producer's epoch stays the same, and its transactions are too close in time to be told apart for sure."
	default:
		l.Detail += " This input fits best, but the evidence does not rule out another."
	}
	return l
}

// outputsOf returns what a transaction made of one of its inputs, or else the verdict.
func (t *transaction) outputsOf(r *entry, c crossing) ([]link, Step) {
	var links, shared []link
	for _, o := range t.outputs {
		switch {
		case !slices.ContainsFunc(o.sources, r.is):
		case len(o.sources) == 1:
			links = append(links, t.linkTo(o.entry, o))
		default:
			shared = append(shared, t.linkTo(o.entry, o))
		}
	}
	verdict := Step{Outcome: Passed, Via: t.site.via(t.group), At: timeOf(t.marker.timestamp)}
	if len(shared) > 2*mostCandidates {
		verdict.Evidence = "passed it; " + human.Count(len(shared)) + " outputs fit it and other inputs alike"
		verdict.Detail = "A " + t.name() + " consumed it, and nothing tells which of those outputs is its own."
		return links, verdict
	}
	if links = append(links, shared...); len(links) > 0 {
		return links, Step{}
	}
	if links = t.possibleOutputs(r, c); len(links) > 0 {
		return links, Step{}
	}
	return nil, t.judgeAbsence(r, c, verdict)
}

// stateful reports that the task which read r changed a store in this transaction.
func (t *transaction) stateful(r *entry) bool {
	return slices.ContainsFunc(t.outputs, func(o *output) bool { return isChangelog(o.Topic) && o.Partition == r.Partition })
}

// unexplained returns the outputs for which no input was found, and that may therefore be anyone's.
func (t *transaction) unexplained() []*output {
	ofLost := t.lostInputs != "" && t.usesRecordTime() // they then have the timestamps of the inputs that are lost
	return keep(t.outputs, func(o *output) bool { return len(o.sources) == 0 && (!ofLost || o.brokerTime) })
}

// possibleOutputs is for an input that no output points to. It may be part of an aggregate, or the source of an unexplained output.
func (t *transaction) possibleOutputs(r *entry, c crossing) (links []link) {
	if !r.delivered() || c.compacted {
		return nil
	}
	candidates, clue := t.unexplained(), "with nothing to pick an output"
	candidates = keep(candidates, func(o *output) bool { return o.brokerTime || !t.mostlyInherits[o.Topic] })
	if t.stateful(r) {
		// A windowed store puts the window after the key.
		candidates, clue = keep(t.outputs, func(o *output) bool {
			return r.hasKey && o.timestamp >= r.timestamp && (o.sameKey(r) || isChangelog(o.Topic) && isWindowOf(o.key, r.key))
		}), "and key: an aggregate"
	}
	if len(candidates) > mostCandidates {
		return nil
	}
	for _, o := range candidates {
		possible := output{o.entry, o.firm, origin{sources: t.inputs, link: ByTransaction, clue: clue}}
		if t.stateful(r) {
			possible.sources = append(slices.Clip(o.sources), r)
		}
		links = append(links, t.linkTo(o.entry, &possible))
	}
	return links
}

// isWindowOf reports the key of a window store: the record's key, the window's start as an i64, and an i32 or another i64.
func isWindowOf(stored, key string) bool {
	rest, ok := strings.CutPrefix(stored, key)
	return ok && (len(rest) == 12 || len(rest) == 16)
}

// judgeAbsence says "no output" only if the whole transaction was read, and each of its outputs belongs to another input.
func (t *transaction) judgeAbsence(r *entry, c crossing, verdict Step) Step {
	passed := func(evidence, why string) Step {
		verdict.Evidence, verdict.Detail = "passed it; "+evidence, "A "+t.name()+" committed past it. "+why
		return verdict
	}
	switch unexplained := t.unexplained(); {
	case t.err != nil:
		verdict.Outcome, verdict.Evidence, verdict.Detail = Unknown, "passed it, in a transaction that was not read whole", t.err.Error()
		return verdict
	case !r.delivered():
		return passed("an aborted record is skipped", "A read_committed consumer never gets an aborted record.")
	case c.compacted:
		return passed("that commit is compacted", "An earlier one may have consumed it: compaction has removed the commits before.")
	case t.lostOutputs != "":
		return passed("its transaction is not whole", "Nothing that is left points to it, but "+t.lostOutputs+".")
	case len(t.outputs) == 0:
		verdict.Certain = true
	case t.stateful(r):
		return passed("it may be part of an aggregate", "No output points to it, but the task changed its state.")
	case len(unexplained) > 0:
		return passed("nothing tells which output is its own", fmt.Sprintf("That consumed %s, and for %s no input can be picked.",
			human.Plural(len(t.inputs), "record"), human.Plural(len(unexplained), "output")))
	default:
		// Only Streams is known to keep no state outside the transaction.
		verdict.Certain = t.streams && !slices.ContainsFunc(t.outputs, func(o *output) bool {
			return !o.firm || !t.inherits[o.Topic] || o.timestamp == r.timestamp && !o.certain
		})
	}
	verdict.Outcome, verdict.Link, verdict.Evidence = NoOutput, ByTransaction, "consumed it, with no output"
	verdict.Detail = "A " + t.name() + " consumed it, and wrote nothing."
	if len(t.outputs) > 0 {
		verdict.Detail = fmt.Sprintf("A %s consumed it, and wrote %s for other inputs.", t.name(), human.Plural(len(t.outputs), "record"))
	}
	if c.before == nil && !t.startedBy(r) {
		return t.firstCommit(r, verdict)
	}
	return verdict
}

// startedBy reports evidence that the application was reading r's partition by the time it came to r.
func (t *transaction) startedBy(r *entry) bool {
	return slices.ContainsFunc(t.outputs, func(o *output) bool {
		return len(o.sources) == 1 && o.sources[0].TopicPartition == r.TopicPartition && o.sources[0].offset < r.offset
	}) || slices.ContainsFunc(t.consumed, func(c consumed) bool { return c.TopicPartition == r.TopicPartition && c.To == r.offset+1 })
}

// firstCommit weakens "no output" where no earlier commit was found: a new group may begin at the end of a partition.
func (t *transaction) firstCommit(r *entry, verdict Step) Step {
	verdict.Certain = false
	verdict.Detail += " No earlier commit was found, so the group may also have begun to read after this record."
	if !slices.ContainsFunc(t.inputs, r.is) {
		verdict.Outcome, verdict.Link, verdict.Evidence = Passed, "", "passed it with its first commit, perhaps unread"
	}
	return verdict
}
