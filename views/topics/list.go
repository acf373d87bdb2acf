package topics

import (
	"context"
	"errors"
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

// ListScreen lists all topics. Until the cluster has answered once, it shows the reason in their place.
type ListScreen struct {
	kit.List[topics.Summary]
	activity *topics.Activity

	state   *kit.Watch[live.State]
	rates   *kit.Watch[map[string]topics.Rate]
	sizes   *kit.Watch[map[string]topics.Size]
	readers *kit.Watch[live.Readers]

	allRates, allSizes live.SweepProgress

	// shown ends when the screen is covered.
	shown         context.Context
	diagnosis     ui.Screen
	stopDiagnosis context.CancelFunc
}

type topicRow = topics.Summary

func newTopicsScreen(s *kit.Session) *ListScreen {
	activity := topics.NewActivity(s.Live)
	v := &ListScreen{
		activity: activity,
		state:    kit.Follow(s, s.Live.State),
		rates:    kit.Follow(s, activity.Rates, activity.PollRates),
		sizes:    kit.Follow(s, activity.Sizes, activity.PollSizes),
		readers:  kit.Follow(s, s.Live.Readers, s.Live.PollReaders),
	}
	v.List = kit.List[topicRow]{
		Session: s, Name: "topics", Watches: kit.Watches{v.state, v.rates, v.sizes, v.readers},
		Rows: func() []topicRow { return topics.Ranked(v.state.Value) },
		Head: v.head, Offers: v.offers, OffersLast: v.links,
	}
	v.Table = ui.Table[topicRow]{
		ID:      func(r topicRow) string { return r.Name },
		Problem: func(r topicRow) bool { return r.Health.Troubled() || r.Err != nil },
		Empty:   ui.Dim("No topics yet, or none that you may describe. Press N to create one."),
		Columns: []ui.Column[topicRow]{
			{Title: "TOPIC", Shrink: 20, Names: true, Cell: topicName, Compare: ui.By(func(r topicRow) string { return r.Name })},
			{Title: "PARTS", Numeric: true, Flash: true, Cell: func(r topicRow) ui.Text { return figure(r, len(r.Partitions)) },
				Compare: ui.By(func(r topicRow) int { return len(r.Partitions) })},
			{Title: "RF", Numeric: true, Cell: func(r topicRow) ui.Text { return figure(r, r.ReplicationFactor()) }},
			{Title: "WRITES", Numeric: true, Cell: v.rate,
				Compare: ui.By(func(r topicRow) float64 { return rateOf(v.rates.Value[r.Name]) })},
			{Title: "TREND", Optional: 3, Cell: func(r topicRow) ui.Text { return kit.TrendCell(v.rates.Value[r.Name].History()) }},
			{Title: "SIZE", Numeric: true, Optional: 1, Cell: v.size,
				Compare: ui.By(func(r topicRow) int64 { return v.sizes.Value[r.Name].Bytes })},
			{Title: "HEALTH", Shrink: 13, Flash: true, Cell: v.health,
				Compare: ui.By(func(r topicRow) int { return -r.Health.Severity() })},
			{Title: "READ BY", Shrink: 12, Names: true, Optional: 2, Cell: v.readBy},
		},
	}
	return v
}

// figure is a count or, for a topic that could not be read, the reason: a zero would be wrong.
func figure(r topicRow, n int) ui.Text {
	if r.Err != nil {
		return kit.Missing(r.Err)
	}
	return kit.Count(n)
}

func (v *ListScreen) rate(r topicRow) ui.Text {
	rate, read := v.rates.Value[r.Name]
	if r.Err != nil || r.Health.Offline > 0 || !read && v.rates.Err != nil || v.rates.Old(v.activity.RatePace()) {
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
	case r.Health.Offline > 0:
		return healthText(cluster.Health{Offline: r.Health.Offline})
	case r.Health.UnderMinISR > 0:
		return healthText(cluster.Health{UnderMinISR: r.Health.UnderMinISR})
	case r.Health.Troubled():
		return healthText(r.Health)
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
	for _, group := range v.readers.Value.ByTopic[r.Name] {
		names = append(names, kit.GroupName(cluster.Group{Group: group}.Key()))
	}
	return ui.Dim(strings.Join(names, ", "))
}

// Open implements [ui.Screen].
func (v *ListScreen) Open(ctx context.Context) {
	v.shown, v.diagnosis = ctx, nil
	v.List.Open(ctx)
}

// Update implements [ui.Screen]. It also says which topics are worth a poll: those in view, or all that a sort needs.
func (v *ListScreen) Update(now time.Time) {
	v.activity.ReadAll(v.Table.SortedBy() == "WRITES", v.Table.SortedBy() == "SIZE")
	v.Filling = v.allRates.Running || v.allSizes.Running // as of the last update, so that a sweep's last rows count too
	v.allRates, v.allSizes = v.activity.Progress()
	v.List.Update(now)
	v.diagnose(now)
	var names []string
	for _, row := range v.Table.InView() {
		names = append(names, row.Name)
	}
	v.activity.Focus(names)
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

// Actions implements [ui.Screen].
func (v *ListScreen) Actions() []ui.Action {
	if v.diagnosis != nil {
		return v.diagnosis.Actions()
	}
	return v.List.Actions()
}

func (v *ListScreen) offers(row topicRow, ok bool) []ui.Action {
	if !ok {
		return v.Links(All{})
	}
	open := func() { v.Show(kit.Topic{Name: row.Name}) }
	return []ui.Action{kit.Do("enter", "open", "show the topic's partitions and who reads them", open)}
}

func (v *ListScreen) links(row topicRow, ok bool) []ui.Action {
	if !ok {
		return nil
	}
	var marked kit.Topics
	for _, r := range v.Table.Marked() {
		marked = append(marked, r.Name)
	}
	if len(marked) > 0 {
		return v.Links(marked, kit.Topic{Name: row.Name}, All{})
	}
	return v.Links(kit.Topic{Name: row.Name}, All{})
}

// Render implements [ui.Screen].
func (v *ListScreen) Render(width, height int) []ui.Text {
	if v.diagnosis != nil {
		return v.diagnosis.Render(width, height)
	}
	return v.List.Render(width, height)
}

// head has the totals, the most serious of the feeds' notices, and what else the columns may lack.
func (v *ListScreen) head(width int) []ui.Text {
	state, notice := v.state.Value, v.state.Notice(width)
	if notice == nil && v.rates.Err != nil {
		notice = v.rates.Notice(width)
	}
	if notice == nil {
		notice = kit.ErrorAlert(width, themes.Warning, "READ BY may lack a group: ", v.readers.Err)
	}
	totals := ui.Facts(ui.Strong(human.Plural(len(state.Topics), "topic")), ui.Plain(human.Plural(state.Partitions, "partition")),
		healthText(state.Total))
	head := append(totals.Wrap(width), notice...)
	head = append(head, kit.ErrorAlert(width, themes.Warning, "an under-replicated topic may also be under min ISR: ", state.MinISRErr)...)
	if errors.Is(v.sizes.Err, kafka.ErrDenied) {
		head = append(head, ui.Paragraph(width, themes.Dim, "sizes are "+v.sizes.Err.Error())...)
	}
	head = append(head, kit.SweepNotice(width, "the write rates of all topics", v.allRates)...)
	return append(head, kit.SweepNotice(width, "the sizes of all topics", v.allSizes)...)
}
