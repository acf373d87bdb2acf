package groups

import (
	"slices"
	"strings"
	"time"

	"kwhere/internal/explain/rebalance"
	"kwhere/internal/text/human"
	"kwhere/kafka"
	"kwhere/themes"
	"kwhere/ui"
)

// laneSpans are the lengths of time that lanes can show.
var laneSpans = []time.Duration{
	time.Minute, 5 * time.Minute, 15 * time.Minute, 30 * time.Minute, time.Hour, 2 * time.Hour, 6 * time.Hour,
	24 * time.Hour, 7 * 24 * time.Hour, 30 * 24 * time.Hour,
}

// fittingSpan is the shortest that holds all that is known.
func (v *groupView) fittingSpan() time.Duration {
	for _, span := range laneSpans {
		if start := v.history.Start(); start.IsZero() || v.now.Sub(start) < span {
			return span
		}
	}
	return laneSpans[len(laneSpans)-1]
}

// lanes draw who owned some partitions when: a row for each, and a column for each step of time.
type lanes struct {
	view         *groupView
	partitions   []kafka.TopicPartition
	width, label int
	span, step   time.Duration
	from         time.Time
	moments      []rebalance.Moment
}

func (v *groupView) lanes(width int, partitions []kafka.TopicPartition, span time.Duration) lanes {
	l := lanes{view: v, partitions: partitions, width: width, label: len("  watched  "), span: span}
	for _, p := range partitions {
		l.label = min(max(l.label, ui.Plain(p.String()).Width()+4), width/3)
	}
	l.moments = make([]rebalance.Moment, width-l.label)
	// The columns start on whole steps, so that the picture only shifts as time passes.
	l.step = span / time.Duration(len(l.moments))
	l.from = v.now.Truncate(l.step).Add(-l.step * time.Duration(len(l.moments)-1))
	for i := range l.moments {
		from := l.from.Add(l.step * time.Duration(i))
		to := from.Add(l.step)
		if to.After(v.now) {
			to = v.now
		}
		l.moments[i] = v.history.During(rebalance.Span{From: from, To: to})
	}
	return l
}

func (l lanes) rule(title string) ui.Text {
	span := strings.Replace(human.Duration(l.span), ".0 ", " ", 1)
	return ui.Rule(l.width, ui.Cat(ui.Strong(title), ui.Plain(", last "+span)), ui.Dim("· rebalancing  - nobody  ? not seen"))
}

// laneCell is one column of a lane.
type laneCell struct {
	glyph string
	role  themes.Role
}

func (l lanes) line(label ui.Text, cell func(column int) laneCell) ui.Text {
	line := ui.Cat(ui.Space(2), label.Abridge(l.label-4).Fit(l.label-4), ui.Space(2))
	for from := 0; from < len(l.moments); {
		first, to := cell(from), from+1
		for to < len(l.moments) && cell(to) == first {
			to++
		}
		line, from = ui.Cat(line, ui.Styled(first.role, strings.Repeat(first.glyph, to-from))), to
	}
	return line
}

func (l lanes) lines() (lines []ui.Text) {
	for _, p := range l.partitions {
		lines = append(lines, l.line(ui.Plain(p.String()), func(column int) laneCell { return l.ownerAt(column, p) }))
	}
	return lines
}

func (l lanes) ownerAt(column int, p kafka.TopicPartition) laneCell {
	switch moment := l.moments[column]; {
	case moment.Rebalancing:
		return laneCell{"·", themes.Warning}
	case !moment.Known && l.from.Add(l.step*time.Duration(column)).Before(l.view.history.Start()):
		return laneCell{" ", themes.Dim}
	case !moment.Known:
		return laneCell{"?", themes.Dim}
	default:
		switch owners := rebalance.Owners(moment.Members, p); len(owners) {
		case 0:
			return laneCell{"-", themes.Dim}
		case 1:
			letter, role := l.view.letter(owners[0])
			return laneCell{letter, role}
		}
		return laneCell{"*", themes.Accent}
	}
}

// polling shows when kwhere was watching the group. Elsewhere the lanes come from __consumer_offsets.
func (l lanes) polling() ui.Text {
	return l.line(ui.Dim("watched"), func(column int) laneCell {
		if l.moments[column].Polled {
			return laneCell{"━", themes.Dim}
		}
		return laneCell{" ", themes.Dim}
	})
}

// axis has the time at the left, and a mark under one moment.
func (l lanes) axis(marked time.Time) ui.Text {
	width := len(l.moments)
	axis := ui.Spread(width, ui.Dim(human.Recent(l.from, l.view.now)), ui.Dim("now"))
	if !marked.Before(l.from) {
		column := min(int(marked.Sub(l.from)/l.step), width-1)
		if column < len(human.Recent(l.from, l.view.now)) || column >= width-len("now") {
			axis = ui.Space(width)
		}
		axis = ui.Cat(axis.Slice(0, column), ui.Accent("▲"), axis.Slice(column+1, width))
	}
	return ui.Cat(ui.Space(l.label), axis)
}

// legend names the letters in view.
func (l lanes) legend() ui.Text {
	named := map[string]ui.Text{}
	var letters []string
	for _, moment := range l.moments {
		for _, m := range moment.Members {
			if letter, _ := l.view.letter(m); named[letter] == nil {
				named[letter], letters = l.view.memberText(m), append(letters, letter)
			}
		}
	}
	slices.Sort(letters)
	entries := make([]ui.Text, len(letters))
	for i, letter := range letters {
		entries[i] = named[letter]
	}
	return ui.Cat(ui.Space(2), ui.Join(ui.Space(2), entries...)).Abridge(l.width)
}
