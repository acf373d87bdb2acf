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
	names  ui.Names // of the members
	// span is 0 while every event has the same room.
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
		Words:      func(r row) string { return r.text().String() },
		Command:    func() []string { return []string{"rebalances", "--", about.Key.Name} },
		Caveats:    v.caveats,
		NamedBelow: true,
		Columns: []ui.Column[row]{
			{Title: "TIME", Cell: ofEvent(func(r row) ui.Text { return ui.Plain(human.Recent(r.At, v.now)) }),
				Export: func(r row) string { return human.Time(r.At) }},
			{Title: "GEN", Numeric: true, Cell: ofEvent(func(r row) ui.Text {
				if r.Generation == rebalance.Unnumbered {
					return nil
				}
				return kit.Count(r.Generation)
			})},
			{Title: "MEMBERS", Numeric: true, Optional: 2, Cell: ofEvent(func(r row) ui.Text { return kit.Count(len(r.Members)) })},
			{Title: "SOURCE", Optional: 1, Cell: ofEvent(func(r row) ui.Text { return ui.Dim(eventSources[r.Source()]) })},
			{Title: "EVENT", Shrink: 60, Names: true, Cell: row.text},
			{Title: "MOVED", OnlyExported: true, Export: movesInWords},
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
	v.partitions, v.names = v.history.Partitions(), memberNames(v.history.Events)
	v.onlyTopic = onlyTopicOf(v.partitions)
	v.events.SetRows(rows)
}

// zoom steps through the spans. The first step, either way, is to the one that holds all that is known.
func (v *rebalancesScreen) zoom(step int) {
	if v.span == 0 {
		v.span = v.fittingSpan()
		return
	}
	v.span = laneSpans[min(max(slices.Index(laneSpans, v.span)+step, 0), len(laneSpans)-1)]
}

func (v *rebalancesScreen) Actions() (actions []ui.Action) {
	if row, ok := v.events.Selected(); ok && !row.gap {
		partition := kit.Quiet(kit.Do("p", "partition", "open the group at the first partition that the event moved", func() {
			v.Show(kit.Group{Key: v.key, Topic: row.Moved[0].Topic, Partition: &row.Moved[0].Partition})
		}))
		if len(row.Moved) == 0 {
			partition.Unavailable = "no partition is known to have moved"
		}
		shares := kit.Do("enter", "who had what", "name each member, with its partitions before and after", func() {
			v.showShares(row.Event)
		})
		actions = append(actions, shares, partition)
	}
	actions = append(actions,
		ui.Action{Keys: []string{"+", "="}, Label: "zoom in", Help: "show a shorter time, to scale", Run: func() { v.zoom(-1) }},
		kit.Do("-", "zoom out", "show a longer time, to scale", func() { v.zoom(1) }))
	byEvent := kit.Do("e", "by event", "give every event the same room", func() { v.span = 0 })
	byEvent.Quiet = v.span == 0
	actions = append(actions, byEvent)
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
	summary := ui.Facts(ui.Strong(kit.GroupName(v.key)), v.state(), ui.Plain(human.Plural(v.history.Rebalances(), "rebalance")+" known"),
		v.topicFact())
	lines := slices.Concat(summary.Wrap(width), v.notices(width), v.caveats(width))
	lines = lines[:min(len(lines), height/3)]
	selected, _ := v.events.Selected()
	detail := v.detail(width, max(height/5, 2), selected)
	lines = append(lines, v.laneLines(width, (height-len(lines))*3/5, selected.At)...)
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

// laneLines has the legend, and as many lanes as fit with it.
func (v *rebalancesScreen) laneLines(width, height int, marked time.Time) []ui.Text {
	const aroundLanes = 3
	if len(v.partitions) == 0 {
		return nil
	}
	l, title := v.newLanes(width, v.partitions), "ownership"
	if v.span == 0 {
		l = l.byEvent(marked)
	} else {
		l = l.byTime(v.span, marked)
	}
	legend := l.legend(max(height/4, height-aroundLanes-len(v.partitions), 2))
	v.laneFit = max(height-aroundLanes-len(legend), 1)
	v.firstLane = max(min(v.firstLane, len(v.partitions)-v.laneFit), 0)
	shown := v.partitions[v.firstLane:min(v.firstLane+v.laneFit, len(v.partitions))]
	if len(shown) < len(v.partitions) {
		title = human.Count(len(shown)) + " of " + human.Plural(len(v.partitions), "partition")
	}
	return slices.Concat([]ui.Text{l.rule(title)}, legend, l.lines(shown), []ui.Text{l.polling(), l.axis(marked)})
}
