package topics

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"kwhere/internal/cluster"
	"kwhere/internal/live"
	"kwhere/internal/text/human"
	"kwhere/internal/topics"
	"kwhere/kafka"
	"kwhere/themes"
	"kwhere/ui"
	"kwhere/views/kit"
)

func openTopics(s *kit.Session, _ kit.TopLevel) {
	s.Shell.Reset(kit.Keep(s, "topics", func() *ListScreen { return newTopicsScreen(s) }))
}

type ListScreen struct {
	*kit.Session
	activity *topics.Activity
	table    ui.Table[topicRow]
	versions kit.Versions

	state   live.Snapshot[live.State]
	rates   live.Snapshot[map[string]topics.Rate]
	sizes   live.Snapshot[map[string]topics.Size]
	readers live.Readers

	allRates, allSizes live.SweepProgress

	opened        time.Time
	shown         context.Context
	diagnosis     ui.Screen
	stopDiagnosis context.CancelFunc
}

type topicRow struct {
	*kafka.Topic
	health cluster.Health
}

func newTopicsScreen(s *kit.Session) *ListScreen {
	v := &ListScreen{Session: s, activity: topics.NewActivity(s.Live)}
	v.table = ui.Table[topicRow]{
		ID:      func(r topicRow) string { return r.Name },
		Problem: func(r topicRow) bool { return r.health.Troubled() || r.Err != nil },
		Empty:   ui.Dim("No topics yet, or none that we may describe. Press N to create one."),
		Columns: []ui.Column[topicRow]{
			{Title: "TOPIC", Shrink: 20, Names: true, Cell: topicName, Compare: ui.By(func(r topicRow) string { return r.Name })},
			{Title: "PARTS", Numeric: true, Flash: true, Cell: func(r topicRow) ui.Text { return r.figure(len(r.Partitions)) },
				Compare: ui.By(func(r topicRow) int { return len(r.Partitions) })},
			{Title: "RF", Numeric: true, Cell: func(r topicRow) ui.Text { return r.figure(r.ReplicationFactor()) }},
			{Title: "WRITES", Numeric: true, Cell: v.rate,
				Compare: ui.By(func(r topicRow) float64 { return rateOf(v.rates.Value[r.Name]) })},
			{Title: "TREND", Optional: 3, Cell: func(r topicRow) ui.Text { return kit.TrendCell(v.rates.Value[r.Name].History()) }},
			{Title: "SIZE", Numeric: true, Optional: 1, Cell: v.size,
				Compare: ui.By(func(r topicRow) int64 { return v.sizes.Value[r.Name].Bytes })},
			{Title: "HEALTH", Shrink: 13, Flash: true, Cell: v.health, Compare: ui.By(func(r topicRow) int { return severity(r.health) })},
			{Title: "READ BY", Shrink: 12, Names: true, Optional: 2, Cell: v.readBy},
		},
	}
	return v
}

// figure is not zero for a topic that could not be read.
func (r topicRow) figure(n int) ui.Text {
	if r.Err != nil {
		return kit.Missing(r.Err)
	}
	return kit.Count(n)
}

func (v *ListScreen) rate(r topicRow) ui.Text {
	rate, read := v.rates.Value[r.Name]
	if r.Err != nil || r.health.Offline > 0 || !read && v.rates.Err != nil || kit.IsOld(v.rates, v.activity.RatePace(), v.opened) {
		return ui.Dim("?")
	}
	return rateCell(rate)
}

func topicName(r topicRow) ui.Text {
	if r.Internal {
		return ui.Dim(r.Name)
	}
	return ui.Plain(r.Name)
}

// health names only the worst trouble; the topic's own screen has the rest.
func (v *ListScreen) health(r topicRow) ui.Text {
	switch {
	case r.Err != nil:
		return ui.Warning("unreadable")
	case r.health.Offline > 0:
		return healthText(cluster.Health{Offline: r.health.Offline})
	case r.health.UnderMinISR > 0:
		return healthText(cluster.Health{UnderMinISR: r.health.UnderMinISR})
	case r.health.Troubled():
		return healthText(r.health)
	case v.state.Stale || v.state.Value.NoController() != nil:
		return ui.Dim("?")
	}
	return ui.Dim("ok")
}

func (v *ListScreen) size(r topicRow) ui.Text {
	switch size, known := v.sizes.Value[r.Name]; {
	case r.Err != nil:
		return kit.Missing(r.Err)
	case !known || v.sizes.Stale:
		return kit.Missing(v.sizes.Err)
	case size.Incomplete:
		return ui.Warning("≥ " + sizeText(size.Bytes, size.Local))
	default:
		return ui.Plain(sizeText(size.Bytes, size.Local))
	}
}

func (v *ListScreen) readBy(r topicRow) ui.Text {
	var names []string
	for _, group := range v.readers.ByTopic[r.Name] {
		names = append(names, kit.GroupName(cluster.Group{Group: group}.Key()))
	}
	return ui.Dim(strings.Join(names, ", "))
}

func (v *ListScreen) Title() string { return "topics" }

func (v *ListScreen) Open(ctx context.Context) {
	v.shown, v.opened, v.diagnosis = ctx, time.Now(), nil
	v.Shell.Go(ctx, v.activity.PollRates)
	v.Shell.Go(ctx, v.activity.PollSizes)
	v.Shell.Go(ctx, v.Live.PollReaders)
}

func (v *ListScreen) Update(now time.Time) {
	v.activity.ReadAll(v.table.SortedBy() == "WRITES", v.table.SortedBy() == "SIZE")
	setRows := v.table.SetRows
	if v.allRates.Running || v.allSizes.Running {
		setRows = v.table.SetLateRows
	}
	v.allRates, v.allSizes = v.activity.Progress()
	v.state, v.readers = v.Live.State.Latest(), v.Live.Readers.Latest().Value
	v.rates, v.sizes = v.activity.Rates.Latest(), v.activity.Sizes.Latest()
	v.diagnose(now)
	if v.versions.Moved(v.state.Version, v.rates.Version, v.sizes.Version) {
		setRows(topicRows(v.state.Value))
	}
	var names []string
	for _, row := range v.table.InView() {
		names = append(names, row.Name)
	}
	v.activity.Focus(names)
}

// topicRows puts topics with offline partitions first, and internal ones last.
func topicRows(state live.State) []topicRow {
	var offline, internal []topicRow
	rows := make([]topicRow, 0, len(state.Topics))
	for i := range state.Topics {
		switch row := (topicRow{&state.Topics[i], state.Health[i]}); {
		case row.health.Offline > 0:
			offline = append(offline, row)
		case row.Internal:
			internal = append(internal, row)
		default:
			rows = append(rows, row)
		}
	}
	return append(slices.Insert(rows, 0, offline...), internal...)
}

func (v *ListScreen) diagnose(now time.Time) {
	switch failing := v.state.Stale && !v.state.Loaded(); {
	case failing && v.diagnosis == nil:
		var ctx context.Context
		ctx, v.stopDiagnosis = context.WithCancel(v.shown)
		v.diagnosis = v.Embed(kit.Unreachable{})
		v.diagnosis.Open(ctx)
	case !failing && v.diagnosis != nil:
		v.stopDiagnosis()
		v.diagnosis = nil
	}
	if v.diagnosis != nil {
		v.diagnosis.Update(now)
	}
}

func (v *ListScreen) Actions() []ui.Action {
	if v.diagnosis != nil {
		return v.diagnosis.Actions()
	}
	row, ok := v.table.Selected()
	if !ok {
		return slices.Concat(v.Links(kit.TopicList{}), v.table.Actions(v.Shell))
	}
	open := kit.Do("enter", "open", "show the topic's partitions and who reads them", func() { v.Shell.Push(newTopicScreen(v.Session, row.Name)) })
	return slices.Concat([]ui.Action{open}, v.table.Actions(v.Shell), v.Links(kit.Topic{Name: row.Name}, kit.TopicList{}))
}

func (v *ListScreen) Render(width, height int) []ui.Text {
	if v.diagnosis != nil {
		return v.diagnosis.Render(width, height)
	}
	notice := kit.FeedNotice(width, v.state)
	if !v.state.Loaded() {
		return notice
	}
	state := v.state.Value
	if notice == nil && v.rates.Err != nil {
		notice = kit.FeedNotice(width, v.rates)
	}
	if notice == nil {
		notice = kit.ErrorAlert(width, themes.Warning, "READ BY may lack a group: ", v.Live.Readers.Latest().Err)
	}
	totals := ui.Facts(ui.Strong(human.Plural(len(state.Topics), "topic")), ui.Plain(human.Plural(state.Partitions, "partition")), healthText(state.Total))
	head := append(totals.Wrap(width), notice...)
	head = append(head, kit.ErrorAlert(width, themes.Warning, "an under-replicated topic may also be under min ISR: ", state.MinISRErr)...)
	if errors.Is(v.sizes.Err, kafka.ErrDenied) {
		head = append(head, ui.Paragraph(width, themes.Dim, "sizes are "+v.sizes.Err.Error())...)
	}
	head = append(head, kit.SweepNotice(width, "the write rates of all topics", v.allRates)...)
	head = append(head, kit.SweepNotice(width, "the sizes of all topics", v.allSizes)...)
	return kit.WithHeader(head, width, height, v.table.Render)
}
