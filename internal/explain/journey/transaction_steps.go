package journey

import (
	"fmt"
	"slices"
	"strings"

	"kwhere/internal/text/human"
)

// This file turns what is known of a transaction into steps and verdicts.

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
