package journey

import (
	"slices"
	"strings"

	"kwhere/internal/explain/evidence"
)

// Subject is the start's key, or its place if it has none.
func (j Journey) Subject() string {
	if start := j.Steps[0]; len(start.Record.Key) > 0 {
		return evidence.Key(start.Record.Key)
	}
	return j.Steps[0].String()
}

// Verdict says in one sentence how far the record got, and the worst that became of it.
func (j Journey) Verdict() evidence.Line {
	reached, perhaps, worst, sure := j.survey()
	var parts []string
	if len(reached) > 0 {
		parts = append(parts, "reached "+evidence.Some(reached, 3))
	}
	if len(perhaps) > 0 {
		parts = append(parts, "probably reached "+evidence.Some(perhaps, 3))
	}
	line := evidence.Line{}
	past := j.past()
	if j.Steps[0].Remark != "" && len(past) > 0 {
		line.Tone = evidence.Warning
	}
	if worst != nil && (worst.Outcome != Passed || len(parts) == 0) {
		parts, line.Tone = append(parts, worst.fate(worst.Certain && sure[*worst.From])), max(line.Tone, worst.Tone())
	}
	if len(parts) == 0 && line.Tone == evidence.Neutral {
		parts = []string{j.standstill()}
	}
	parts = append(past, parts...)
	if n := len(parts); n > 1 {
		parts[n-1] = "and " + parts[n-1]
	}
	line.Text = j.Subject() + " " + strings.TrimSuffix(strings.Join(parts, ", "), ".") + "."
	return line
}

// survey returns the topics that the record has reached for certain and perhaps, the worst end of a branch, and whether
// the whole way to each record is certain.
func (j Journey) survey() (reached, perhaps []string, worst *Step, sure map[Place]bool) {
	sure = map[Place]bool{j.Steps[0].Place: true}
	rank := func(s *Step) int {
		return slices.Index([]Outcome{Passed, NoOutput, Waiting, Unknown, Blocked, DeadLetter}, s.Outcome)
	}
	for i := range j.Steps[1:] {
		s := &j.Steps[1+i]
		if s.Back {
			continue
		}
		if s.Record != nil {
			sure[s.Place] = s.Certain && sure[*s.From]
		}
		topic := s.qualifiedTopic()
		switch {
		case s.Outcome != Written && (worst == nil || rank(s) > rank(worst) || s.Unsearched && worst.Outcome == Passed):
			worst = s
		case s.Outcome != Written, isRepartition(s.Topic), slices.Contains(reached, topic), slices.Contains(perhaps, topic):
		case sure[s.Place]:
			reached = append(reached, topic)
		default:
			perhaps = append(perhaps, topic)
		}
	}
	return reached, perhaps, worst, sure
}

// past words where the start came from, along the first line of its sources, and how it became a dead letter if it is one.
func (j Journey) past() (parts []string) {
	var origin *Step
	came := "came from "
	for i := 1; i < len(j.Steps) && j.Steps[i].Back && j.Steps[i].Depth == i && j.Steps[i].Record != nil; i++ {
		origin = &j.Steps[i]
		if !origin.Certain {
			came = "probably came from "
		}
	}
	if origin == nil {
		return nil
	}
	parts = []string{came + origin.qualifiedTopic()}
	if first := j.Steps[1]; first.Link == ByDeadLetter {
		first.Outcome, first.Remark = DeadLetter, j.Steps[0].Remark
		parts = append(parts, first.fate(first.Certain))
	}
	return parts
}

func (p Place) qualifiedTopic() string { return strings.TrimPrefix(p.Cluster+":"+p.Topic, ":") }

// standstill is the verdict on a record that has no step forwards.
func (j Journey) standstill() string {
	switch start := j.Steps[0]; {
	case j.Doing != "":
		return "is being followed"
	case j.Err != nil:
		return "is in " + start.Topic + ", and not all that may follow was read"
	case start.Unread:
		return "is in " + start.Topic + ", which no group reads"
	default:
		return "is in " + start.Topic
	}
}

// fate words the end of a branch for the verdict.
func (s *Step) fate(sure bool) string {
	was, by := "was ", ""
	if !sure {
		was = "was probably "
	}
	if s.Via.Label() != "" {
		by = " by " + s.Via.Label()
	}
	switch s.Outcome {
	case DeadLetter:
		return strings.TrimSuffix(was+"dead-lettered"+by+": "+s.Remark, ": ")
	case NoOutput:
		return was + "consumed" + by + " with no output"
	case Blocked:
		return "is held up in " + s.From.Topic + ": " + s.Via.Label() + " is " + s.Evidence
	case Waiting:
		if s.Via.Label() == "" {
			return "has not been mirrored yet"
		}
		return "is waiting in " + s.From.Topic + " for " + s.Via.Label()
	case Passed:
		if s.Unsearched {
			return "was passed" + by + ", and not all topics were searched for an output"
		}
		return "was passed" + by + ", and nothing can be linked to it"
	}
	return "cannot be followed past " + s.From.Topic
}
