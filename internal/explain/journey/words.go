package journey

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"kwhere/internal/explain/evidence"
	"kwhere/internal/text/human"
)

// Line is one line of a journey as a tree. A record that has a link takes two: the link, and the record.
type Line struct {
	*Step
	// Branches are the tree's lines before the text.
	Branches string
	// OfRecord is true for the line that shows the step's record, and false for that of its link or verdict.
	OfRecord bool

	start time.Time
}

// Lines draws the tree: the sources upwards from the start, and what it became downwards.
func (j Journey) Lines() []Line {
	if len(j.Steps) == 0 {
		return nil
	}
	back := 1
	for back < len(j.Steps) && j.Steps[back].Back {
		back++
	}
	sources := branch(j.Steps[1:back], "┌ ")
	slices.Reverse(sources)
	lines := slices.Concat(sources, []Line{{Step: &j.Steps[0], OfRecord: true}}, branch(j.Steps[back:], "└ "))
	for i := range lines {
		lines[i].start = j.Steps[0].At
	}
	return lines
}

func branch(steps []Step, corner string) (lines []Line) {
	for i, indent := range indentsOf(len(steps), func(i int) int { return steps[i].Depth }) {
		lines = append(lines, Line{Step: &steps[i], Branches: indent.before + indent.fork(corner)})
		if steps[i].Record != nil {
			lines = append(lines, Line{Step: &steps[i], Branches: indent.before + indent.below(), OfRecord: true})
		}
	}
	return lines
}

// indent places a node of a tree: before has the lines of its ancestors, and last says that no sibling follows.
type indent struct {
	before string
	last   bool
}

func (in indent) fork(corner string) string {
	if in.last {
		return corner
	}
	return "├ "
}

func (in indent) below() string {
	if in.last {
		return "  "
	}
	return "│ "
}

// indentsOf lays out n nodes that are in depth-first order, and whose depths start at 1.
func indentsOf(n int, depth func(int) int) []indent {
	indents := make([]indent, n)
	var later []int // the depths of the nodes that follow and have no ancestor in between
	for i := n - 1; i >= 0; i-- {
		later = keep(later, func(d int) bool { return d <= depth(i) })
		indents[i].last = !slices.Contains(later, depth(i))
		if indents[i].last {
			later = append(later, depth(i))
		}
	}
	var ancestors []string
	for i := range indents {
		ancestors = ancestors[:depth(i)-1]
		indents[i].before = strings.Join(ancestors, "")
		ancestors = append(ancestors, indents[i].below())
	}
	return indents
}

// Doubt says how sure a step is. It is empty for a certain one, and for a verdict that claims nothing.
func (s *Step) Doubt() string {
	switch {
	case s.Certain, s.Record == nil && s.Outcome != NoOutput:
		return ""
	case s.Candidates > 1:
		return fmt.Sprintf("likely, 1 of %d", s.Candidates)
	}
	return "likely"
}

// Tone marks the steps that are bad news.
func (s *Step) Tone() evidence.Tone {
	if s.Outcome == DeadLetter || s.Outcome == Blocked || s.Outcome == Unknown || s.Unsearched {
		return evidence.Warning
	}
	return evidence.Neutral
}

// Aside is what follows a record's place: what is wrong with it, or else its value.
func (s *Step) Aside(width int) string {
	if s.Remark != "" {
		return s.Remark
	}
	if s.Bare {
		return "(its value could not be read)"
	}
	return s.Value.Preview(width)
}

// Summary says how much was read.
func (c Coverage) Summary() string {
	var left string
	if n := len(c.Sampled) + len(c.Skipped) + len(c.Unsearched); n > 0 {
		left = human.Plural(n, "busy topic") + " not searched in full"
	}
	read := fmt.Sprintf("read %s in %s of %s", human.Bytes(c.Bytes), human.Count(c.Read), human.Plural(c.Topics, "topic"))
	return evidence.Facts(read, left)
}

// Limits are sentences about what the search has left out by design.
func (c Coverage) Limits() (sentences []string) {
	const named = 3
	if len(c.Sampled) > 0 {
		sentences = append(sentences, "A sample showed no sign of a link in "+evidence.Named("topic", c.Sampled, named)+
			", so the rest was not read.")
	}
	if len(c.Skipped) > 0 {
		sentences = append(sentences, "Nothing points to "+evidence.Named("topic", c.Skipped, named)+
			", and the allowance for samples was spent; --max-mb raises it.")
	}
	return append(sentences, c.Notes...)
}

// Reason is the text of a link's or a verdict's line.
func (s *Step) Reason() string {
	switch {
	case s.Via == Via{}:
		return s.Evidence
	case s.Record == nil:
		return s.Via.Label() + ": " + s.Evidence
	}
	return s.Via.Label() + " ─ " + s.Evidence
}

// Clock is the time of day to show on the line, with the days since the start if there are any.
func (l Line) Clock() string {
	if l.At.IsZero() || l.Record != nil && !l.OfRecord {
		return ""
	}
	if days := dayOf(l.At) - dayOf(l.start); days != 0 && !l.start.IsZero() {
		return fmt.Sprintf("%s %+dd", human.ClockMillis(l.At), days)
	}
	return human.ClockMillis(l.At)
}

func dayOf(t time.Time) int64 {
	year, month, day := t.Date()
	return time.Date(year, month, day, 0, 0, 0, 0, time.UTC).Unix() / (24 * 60 * 60)
}

// Day is the date of the start, unless that is today.
func (j Journey) Day(now time.Time) string {
	if start := j.Steps[0].At; !start.IsZero() && dayOf(start) != dayOf(now) {
		return human.Date(start)
	}
	return ""
}

// End says that a branch ends at this record, since no group reads its topic. Otherwise it is empty.
func (l Line) End() string {
	if l.Unread && !l.Back && l.Remark == "" {
		return "no group reads it"
	}
	return ""
}
