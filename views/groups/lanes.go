package groups

import (
	"maps"
	"slices"
	"strings"
	"time"

	"kwhere/internal/cluster"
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

// lanes draw who owned some partitions when: a row for each, and a column for each span of time.
type lanes struct {
	view         *groupView
	width, label int
	// scale says how the columns divide time.
	scale   string
	columns []rebalance.Span
	moments []rebalance.Moment
}

// newLanes has room for the names of the partitions, and no columns yet.
func (v *groupView) newLanes(width int, partitions []kafka.TopicPartition) lanes {
	l := lanes{view: v, width: width, label: len("  watched  ")}
	for _, p := range partitions {
		l.label = min(max(l.label, ui.Plain(v.partitionName(p)).Width()+4), width/3)
	}
	return l
}

// byTime gives every column the same time. The span ends now or, if that would leave a moment out, has it in the middle.
func (l lanes) byTime(span time.Duration, including time.Time) lanes {
	length, end := strings.Replace(human.Duration(span), ".0 ", " ", 1), l.view.now
	l.scale, l.columns = "last "+length, make([]rebalance.Span, l.width-l.label)
	step := span / time.Duration(len(l.columns))
	if !including.IsZero() && end.Sub(including) > span-step {
		l.scale, end = length, including.Add(span/2)
	}
	// The columns start on whole steps, so that the picture only shifts as time passes.
	from := end.Truncate(step).Add(-step * time.Duration(len(l.columns)-1))
	for i := range l.columns {
		l.columns[i] = rebalance.Span{From: from, To: from.Add(step)}
		from = from.Add(step)
	}
	if last := &l.columns[len(l.columns)-1]; last.To.After(l.view.now) {
		last.To = l.view.now
	}
	return l.withMoments()
}

// byEvent gives every event the same room, so that the seconds of a restart show beside the days between two.
func (l lanes) byEvent(including time.Time) lanes {
	l.scale, l.columns = "event by event", l.view.history.ByEvent(l.width-l.label, including, l.view.now)
	return l.withMoments()
}

// crowded reports lanes to scale in which a run of events, such as a rolling restart, would blur.
func (l lanes) crowded() bool {
	const minColumns, maxBlurred = 2, 2
	first, events, blurred := l.columns[0], l.view.history.Events, 0
	for i := len(events) - 1; i > 0 && events[i-1].At.After(first.From); i-- {
		if events[i].At.Sub(events[i-1].At)-events[i].Took < minColumns*first.To.Sub(first.From) {
			blurred++
		}
	}
	return blurred > maxBlurred
}

func (l lanes) withMoments() lanes {
	l.moments = make([]rebalance.Moment, len(l.columns))
	for i, span := range l.columns {
		l.moments[i] = l.view.history.During(span)
	}
	return l
}

func (l lanes) rule(title string) ui.Text {
	return ui.Rule(l.width, ui.Cat(ui.Strong(title), ui.Plain(", "+l.scale)), ui.Dim("· rebalancing  - nobody  ? not seen"))
}

// laneCell is one column of a lane.
type laneCell struct {
	glyph string
	role  themes.Role
}

func (l lanes) line(label ui.Text, cell func(column int) laneCell) ui.Text {
	line := ui.Cat(ui.Space(2), label, ui.Space(2))
	for from := 0; from < len(l.moments); {
		first, to := cell(from), from+1
		for to < len(l.moments) && cell(to) == first {
			to++
		}
		line, from = ui.Cat(line, ui.Styled(first.role, strings.Repeat(first.glyph, to-from))), to
	}
	return line
}

func (l lanes) lines(partitions []kafka.TopicPartition) (lines []ui.Text) {
	labels := make([]string, len(partitions))
	for i, p := range partitions {
		labels[i] = l.view.partitionName(p)
	}
	names := ui.NewNames(labels...)
	for i, p := range partitions {
		label := names.Abridge(ui.Plain(labels[i]), l.label-4).Fit(l.label - 4)
		if p.Topic == l.view.onlyTopic {
			label = ui.Plain(labels[i]).Right(l.label - 4)
		}
		lines = append(lines, l.line(label, func(column int) laneCell { return l.ownerAt(column, p) }))
	}
	return lines
}

func (l lanes) ownerAt(column int, p kafka.TopicPartition) laneCell {
	switch moment := l.moments[column]; {
	case moment.Rebalancing:
		return laneCell{"·", themes.Warning}
	case !moment.Known && l.columns[column].From.Before(l.view.history.Start()):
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
	return l.line(ui.Dim("watched").Fit(l.label-4), func(column int) laneCell {
		if l.moments[column].Polled {
			return laneCell{"━", themes.Dim}
		}
		return laneCell{" ", themes.Dim}
	})
}

// axis has the times of the two ends, and a mark under one moment.
func (l lanes) axis(marked time.Time) ui.Text {
	width, now := len(l.columns), l.view.now
	from, to := l.columns[0].From, l.columns[width-1].To
	left, right := ui.Dim(human.Recent(from, now)), ui.Dim("now")
	if now.Sub(to) > time.Second {
		right = ui.Dim(human.Recent(to, now))
	}
	column := slices.IndexFunc(l.columns, func(s rebalance.Span) bool { return !s.To.Before(marked) })
	if column < 0 || marked.Before(from) {
		return ui.Cat(ui.Space(l.label), ui.Spread(width, left, right))
	}
	if column <= left.Width() {
		left = nil
	}
	if column >= width-right.Width()-1 {
		right = nil
	}
	axis := ui.Spread(width, left, right)
	return ui.Cat(ui.Space(l.label), axis.Slice(0, column), ui.Accent("▲"), axis.Slice(column+1, width))
}

// members returns one member for each letter in view, by letter.
func (l lanes) members() []kafka.Member {
	byLetter := map[int]kafka.Member{}
	for _, moment := range l.moments {
		for _, m := range moment.Members {
			if n, known := l.view.history.Letter(m.ID); known {
				byLetter[n] = m
			}
		}
	}
	var members []kafka.Member
	for _, n := range slices.Sorted(maps.Keys(byLetter)) {
		members = append(members, byLetter[n])
	}
	return members
}

// legend names the letters in view, as fully as some lines allow. Members with one client id are told apart by their hosts.
func (l lanes) legend(maxLines int) []ui.Text {
	const minWidth = 17
	members, bearers := l.members(), map[string]int{}
	for _, m := range members {
		bearers[cluster.MemberName(m)]++
	}
	entries, texts := make([]ui.Text, len(members)), make([]string, len(members))
	for i, m := range members {
		entries[i] = l.view.memberText(m)
		if bearers[cluster.MemberName(m)] > 1 {
			entries[i] = ui.Join(ui.Space(1), entries[i], ui.Dim(m.Host))
		}
		texts[i] = entries[i].String()
	}
	names, room := ui.NewNames(texts...), l.width-2
	for perLine := 1; ; perLine++ {
		width := (room+2)/perLine - 2
		short := make([]ui.Text, len(entries))
		for i, entry := range entries {
			short[i] = names.Abridge(entry, width)
		}
		lines := flow(short, room)
		if len(lines) <= maxLines {
			return lines
		}
		if (room+2)/(perLine+1)-2 < minWidth {
			return append(lines[:maxLines-1], ui.Dim("  … "+human.Plural(len(members), "member")+" in all: enter names those of an event"))
		}
	}
}

// flow puts as many whole entries on each indented line as fit.
func flow(entries []ui.Text, width int) (lines []ui.Text) {
	for _, entry := range entries {
		if len(lines) == 0 || lines[len(lines)-1].Width()+entry.Width() > width {
			lines = append(lines, nil)
		}
		lines[len(lines)-1] = ui.Cat(lines[len(lines)-1], ui.Space(2), entry)
	}
	return lines
}
