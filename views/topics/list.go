package topics

import (
	"context"
	"errors"
	"strings"
	"time"

	"kwhere/internal/live"
	"kwhere/internal/text/human"
	"kwhere/internal/topics"
	"kwhere/kafka"
	"kwhere/themes"
	"kwhere/ui"
	"kwhere/views/kit"
)

func openTopics(s *kit.Session, _ kit.TopLevel) {
	s.Shell.Reset(kit.Keep(s, "topics", func() *ListScreen { return newTopicsScreen(s, "") }))
}

// ListScreen lists all topics, or those of a fold. Until the cluster has answered once, it shows the reason in their place.
type ListScreen struct {
	kit.List[topics.Summary]
	activity *topics.Activity
	// prefix is that of the fold that was opened, or empty.
	prefix string
	folded bool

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

func newTopicsScreen(s *kit.Session, prefix string) *ListScreen {
	activity := topics.NewActivity(s.Live)
	v := &ListScreen{
		activity: activity,
		prefix:   prefix,
		state:    kit.Follow(s, s.Live.State),
		rates:    kit.Follow(s, activity.Rates, activity.PollRates),
		sizes:    kit.Follow(s, activity.Sizes, activity.PollSizes),
		readers:  kit.Follow(s, s.Live.Readers, s.Live.PollReaders),
	}
	v.List = kit.List[topicRow]{
		Session: s, Name: "topics", Watches: kit.Watches{v.state, v.rates, v.sizes, v.readers},
		Rows: v.rows, Head: v.head, Offers: v.offers, OffersLast: v.links,
	}
	v.Table = ui.Table[topicRow]{
		ID:      func(r topicRow) string { return r.Name },
		Name:    func(r topicRow) string { return r.Name },
		Words:   func(r topicRow) string { return strings.Join(namesOf(r), " ") },
		Akin:    foldsWith,
		Problem: func(r topicRow) bool { return r.Health.Troubled() || r.Err != nil },
		Command: v.command,
		Empty:   ui.Dim("No topics yet, or none that you may describe. Press N to create one."),
		Columns: v.columns(),
	}
	return v
}

func (v *ListScreen) command() []string {
	if v.Table.OnlyProblems() {
		return []string{"topics", "--problems"}
	}
	return []string{"topics"}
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
	v.activity.Focus(topics.WorthPolling(v.Table.InView()))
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
	if row.Folded != nil {
		return []ui.Action{kit.Do("enter", "open", "list the topics of this fold", func() { v.openFold(row) })}
	}
	open := func() { v.Show(kit.Topic{Name: row.Name}) }
	return []ui.Action{kit.Do("enter", "open", "show the topic's partitions and who reads them", open)}
}

func (v *ListScreen) links(row topicRow, ok bool) []ui.Action {
	if !ok {
		return nil
	}
	var subjects []kit.Subject
	if marked := namesOf(v.Table.Marked()...); len(marked) > 0 {
		subjects = append(subjects, kit.Topics(marked))
	}
	// A fold is no topic, so nothing that changes one is offered for it.
	if row.Folded != nil {
		subjects = append(subjects, kit.Topics(namesOf(row)))
	} else {
		subjects = append(subjects, kit.Topic{Name: row.Name})
	}
	return append(v.Links(append(subjects, All{})...), v.foldAction())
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
		kit.HealthText(state.Total))
	if v.prefix != "" {
		totals = ui.Cat(ui.Dim("the topics that start with "), ui.Strong(v.prefix))
	}
	head := append(totals.Wrap(width), notice...)
	head = append(head, kit.ErrorAlert(width, themes.Warning, "an under-replicated topic may also be under min ISR: ", state.MinISRErr)...)
	if errors.Is(v.sizes.Err, kafka.ErrDenied) {
		head = append(head, ui.Paragraph(width, themes.Dim, "sizes are "+v.sizes.Err.Error())...)
	}
	head = append(head, kit.SweepNotice(width, "the write rates of all topics", v.allRates)...)
	return append(head, kit.SweepNotice(width, "the sizes of all topics", v.allSizes)...)
}
