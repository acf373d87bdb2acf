package groups

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"kwhere/internal/explain/rebalance"
	"kwhere/internal/text/human"
	"kwhere/kafka"
	"kwhere/ui"
	"kwhere/views/kit"
)

// rebalancesScreen has a group's lanes, and every event with what it moved.
type rebalancesScreen struct {
	groupView
	events     ui.Table[eventRow]
	partitions []kafka.TopicPartition
	// rowsOf is the version of the history that the rows show.
	rowsOf int
	// span is 0 to fit all that is known.
	span               time.Duration
	firstLane, laneFit int
}

// eventRow is an event, or the generations that are missing before it.
type eventRow struct {
	rebalance.Event
	gap bool
}

// eventSources words [rebalance.Event.Source]: kwhere watched the event happen, read it from __consumer_offsets, or both.
var eventSources = map[string]string{"poll": "watched", "log": "offsets log", "both": "watched + log"}

func (r eventRow) text() ui.Text {
	switch {
	case r.gap && r.Unfinished:
		return ui.Dim(r.MissingSentence())
	case r.gap:
		return ui.Warning(r.MissingSentence())
	}
	return eventText(r.Event)
}

func openRebalances(s *kit.Session, about kit.Group) {
	type row = eventRow
	v := &rebalancesScreen{groupView: newGroupView(s, about.Key), rowsOf: -1}
	ofEvent := func(cell func(row) ui.Text) func(row) ui.Text {
		return func(r row) ui.Text {
			if r.gap {
				return nil
			}
			return cell(r)
		}
	}
	v.events = ui.Table[row]{
		ID: func(r row) string {
			return r.At.String() + strconv.Itoa(int(r.Generation)) + strconv.FormatBool(r.gap)
		},
		Words: func(r row) string { return r.text().String() },
		Copy:  func(r row) string { return r.At.Format(time.RFC3339) + " " + r.text().String() },
		Columns: []ui.Column[row]{
			{Title: "TIME", Cell: ofEvent(func(r row) ui.Text { return ui.Plain(human.Recent(r.At, v.now)) })},
			{Title: "GEN", Numeric: true, Cell: ofEvent(func(r row) ui.Text {
				if r.Generation == rebalance.Unnumbered {
					return nil
				}
				return kit.Count(r.Generation)
			})},
			{Title: "MEMBERS", Numeric: true, Optional: 2, Cell: ofEvent(func(r row) ui.Text { return kit.Count(len(r.Members)) })},
			{Title: "SOURCE", Optional: 1, Cell: ofEvent(func(r row) ui.Text { return ui.Dim(eventSources[r.Source()]) })},
			{Title: "EVENT", Shrink: 60, Names: true, Cell: row.text},
		},
	}
	s.Shell.Push(v)
}

func (v *rebalancesScreen) Title() string { return "rebalances" }

func (v *rebalancesScreen) Update(now time.Time) {
	v.update(now)
	v.events.Empty = v.noEvents()
	if v.history.Version == v.rowsOf {
		return
	}
	v.rowsOf = v.history.Version
	var rows []eventRow
	for _, event := range slices.Backward(v.history.Events) {
		rows = append(rows, eventRow{Event: event})
		if event.Missing > 0 {
			rows = append(rows, eventRow{event, true})
		}
	}
	v.partitions = v.history.Partitions()
	v.events.SetRows(rows)
}

func (v *rebalancesScreen) shownSpan() time.Duration {
	if v.span == 0 {
		return v.fittingSpan()
	}
	return v.span
}

func (v *rebalancesScreen) Actions() []ui.Action {
	zoom := func(step int) func() {
		return func() { v.span = laneSpans[min(max(slices.Index(laneSpans, v.shownSpan())+step, 0), len(laneSpans)-1)] }
	}
	actions := []ui.Action{
		{Keys: []string{"+", "="}, Label: "zoom in", Help: "show a shorter time", Run: zoom(-1)},
		kit.Do("-", "zoom out", "show a longer time", zoom(1)),
	}
	if len(v.partitions) > v.laneFit {
		actions = append(actions,
			kit.Do("]", "more lanes", "show the next partitions", func() { v.firstLane += v.laneFit }),
			kit.Quiet(kit.Do("[", "earlier lanes", "show the previous partitions", func() { v.firstLane -= v.laneFit })))
	}
	return append(actions, v.events.Actions(v.Shell)...)
}

func (v *rebalancesScreen) Render(width, height int) []ui.Text {
	if !v.group.Loaded() {
		return v.group.Notice(width)
	}
	summary := ui.Facts(ui.Strong(kit.GroupName(v.key)), v.state(), ui.Plain(human.Plural(v.history.Rebalances(), "rebalance")+" known"))
	lines := slices.Concat(summary.Wrap(width), v.notices(width), v.caveats(width))
	lines = lines[:min(len(lines), height/3)]
	selected, _ := v.events.Selected()
	detail := v.detail(width, selected)
	detail = detail[:min(len(detail), max(height/5, 2))]

	const aroundLanes = 4
	v.laneFit = max((height-len(lines))*3/5-aroundLanes, 1)
	v.firstLane = max(min(v.firstLane, len(v.partitions)-v.laneFit), 0)
	if shown := v.partitions[v.firstLane:min(v.firstLane+v.laneFit, len(v.partitions))]; len(shown) > 0 {
		l, title := v.lanes(width, shown, v.shownSpan()), "ownership"
		if len(shown) < len(v.partitions) {
			title = human.Count(len(shown)) + " of " + human.Plural(len(v.partitions), "partition")
		}
		lines = slices.Concat(lines, []ui.Text{l.rule(title), l.legend()}, l.lines(), []ui.Text{l.polling(), l.axis(selected.At)})
	}
	room := height - len(lines) - len(detail)
	return slices.Concat(lines, ui.Fill(v.events.Render(width, room), room), detail)
}

func (v *rebalancesScreen) caveats(width int) (lines []ui.Text) {
	sentences := v.journal.Value.Caveats()
	if v.journal.Err != nil {
		sentences = append(sentences, v.journal.Err.Error())
	}
	if len(sentences) == 0 {
		return nil
	}
	return ui.Dim(strings.Join(sentences, "; ")).Wrap(width)
}

// detail has a line for each pair of members between which the event moved something.
func (v *rebalancesScreen) detail(width int, row eventRow) []ui.Text {
	if row.gap || len(row.Moved) == 0 {
		return nil
	}
	type handover struct{ from, to *kafka.Member }
	var handovers []handover
	moved := map[handover][]kafka.TopicPartition{}
	for _, move := range row.Moved {
		h := handover{move.From, move.To}
		if moved[h] == nil {
			handovers = append(handovers, h)
		}
		moved[h] = append(moved[h], move.TopicPartition)
	}
	who := func(m *kafka.Member) ui.Text {
		if m == nil {
			return ui.Dim("nobody")
		}
		return v.memberText(*m).Abridge(width / 3)
	}
	title := "moved at " + human.Recent(row.At, v.now)
	if row.Missing > 0 && !row.Unfinished {
		title += ", or in the missing generations"
	}
	lines := []ui.Text{ui.Rule(width, ui.Strong(title), ui.Dim(human.Plural(len(row.Moved), "partition")))}
	for _, h := range handovers {
		text := ui.Cat(who(h.from), ui.Plain(" → "), who(h.to), ui.Plain("  "+partitionList(moved[h])))
		lines = append(lines, ui.Hang(width, ui.Space(2), text)...)
	}
	return lines
}
