package compare

import (
	"fmt"
	"strings"
	"time"

	"kwhere/internal/text/human"
	"kwhere/kafka"
)

// Result is what a comparison found, besides its runs. Pairs are of A and B.
type Result struct {
	Partitions [2]int
	Records    [2]int64
	// Same counts the records that both have, in order.
	Same        int64
	Differences map[Kind]int64
	// Expired and Compacted count a side's records that the other side has deleted.
	Expired, Compacted [2]int64
	// Unjudged counts those whose twin may be among what was not read.
	Unjudged int64
	// Unsettled counts those that may differ only because a compacted copy is behind.
	Unsettled int64
	// Tails are the records at the ends of A's partitions that B lacks.
	Tails []Tail
	// ByKey says that order was compared only within each key, in some partition or in all.
	ByKey bool
	// Notes say what was not taken for a difference, and why.
	Notes []string
	// Unread names what could not be read. Doubts are all else that keeps "no difference" from being certain.
	Unread, Doubts []error
	// Offsets are the commits, translated to B. Refusal says why there are none.
	Offsets []Offset
	Refusal error
}

// Tail is the records at the end of a partition of A that B lacks.
type Tail struct {
	Position
	Count int64
	// Since is the first one's timestamp.
	Since time.Time
	// Stalled says that nothing shows them to be on their way.
	Stalled bool
}

// count reports whether the fate is a difference.
func (r *Result) count(e *entry, kind fate) bool {
	switch kind {
	case expired:
		r.Expired[e.side]++
	case compacted:
		r.Compacted[e.side]++
	case unjudged:
		r.Unjudged++
	case unsettled:
		r.Unsettled++
	case pending:
		if len(r.Tails) == 0 || r.Tails[len(r.Tails)-1].Partition != e.partition {
			r.Tails = append(r.Tails, Tail{Position: Position{e.partition, e.offset}, Since: time.UnixMilli(e.timestamp)})
		}
		r.Tails[len(r.Tails)-1].Count++
	default:
		r.Differences[kind]++
		return true
	}
	return false
}

// Differ reports that there is a run.
func (r Result) Differ() bool { return len(r.Differences) > 0 }

// Err says why the answer is not whole, or is nil.
func (r Result) Err() error {
	return kafka.Partial(kafka.Partial(r.Unread...), kafka.Partial(r.Doubts...))
}

// Summary is the verdict in a line.
func (r Result) Summary() string {
	var parts []string
	for _, kind := range Kinds {
		if n := r.Differences[kind]; n > 0 {
			parts = append(parts, human.Count(n)+" "+string(kind))
		}
	}
	same := human.Plural(r.Same, "record") + " in both"
	switch {
	case r.Differ():
		return "they differ: " + strings.Join(parts, ", ") + "; " + same
	case r.Err() != nil:
		return "no difference in what could be judged: " + same
	case len(r.Tails) > 0:
		return "no difference as far as the copy has got: " + same
	case r.Same < max(r.Records[sideA], r.Records[sideB]):
		return "no difference in what both still keep: " + same
	}
	return "equal: " + same
}

func (r Result) notes(a, b string) (notes []string) {
	names := [2]string{a, b}
	note := func(n int64, format string, s side) {
		if n > 0 {
			notes = append(notes, fmt.Sprintf(format, human.Plural(n, "record"), names[s], names[s.other()]))
		}
	}
	for s := range side(2) {
		note(r.Expired[s], "not compared: %s of %s from before the start of %s, which has deleted its oldest", s)
		note(r.Compacted[s], "not compared: %s of %s that compaction has removed from %s", s)
	}
	if text := tailsText(r.Tails, false, a, b); text != "" {
		notes = append(notes, text+". It has grown there since, so the copy is catching up")
	}
	if r.Unjudged > 0 {
		notes = append(notes, "not judged: "+human.Plural(r.Unjudged, "record")+" that may be among what was not read")
	}
	if r.Partitions[sideA] != r.Partitions[sideB] {
		notes = append(notes, fmt.Sprintf("with %d and %d partitions, a record may lie in any, and order is compared within each key",
			r.Partitions[sideA], r.Partitions[sideB]))
	} else if r.ByKey {
		notes = append(notes, "order is compared within each key")
	}
	return notes
}

// tailsText describes the tails that are stalled, or those that are not.
func tailsText(tails []Tail, stalled bool, a, b string) string {
	const maxNamed = 4
	var places []string
	var count int64
	var oldest time.Time
	for _, t := range tails {
		if t.Stalled == stalled {
			if count == 0 || t.Since.Before(oldest) {
				oldest = t.Since
			}
			count, places = count+t.Count, append(places, fmt.Sprintf("partition %d from offset %d", t.Partition, t.Offset))
		}
	}
	if count == 0 {
		return ""
	}
	if len(places) > maxNamed {
		places = append(places[:maxNamed], fmt.Sprintf("and %d more", len(places)-maxNamed))
	}
	text := fmt.Sprintf("%s lacks the last %s of %s (%s)", b, human.Plural(count, "record"), a, strings.Join(places, ", "))
	if age := time.Since(oldest); oldest.UnixMilli() >= 0 && age > 0 {
		text += ", the first of them " + human.Duration(age) + " old"
	}
	return text
}
