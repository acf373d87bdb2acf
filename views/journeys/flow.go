package journeys

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"kwhere/internal/explain/evidence"
	"kwhere/internal/explain/journey"
	"kwhere/internal/live"
	"kwhere/internal/text/human"
	"kwhere/ui"
	"kwhere/views/kit"
)

// FlowScreen is the map of the topics, and the groups and connectors between them.
type FlowScreen struct {
	kit.List[journey.FlowLine]
	search *search[journey.Flow]
	// topic is empty for the whole cluster.
	topic string
}

func openFlow(s *kit.Session, topic string) {
	v := &FlowScreen{topic: topic}
	v.search = newSearch(s, func(w *journey.Walker) func(context.Context, *live.Feed[journey.Flow]) {
		return func(ctx context.Context, feed *live.Feed[journey.Flow]) { w.FollowFlow(ctx, topic, feed) }
	})
	v.List = kit.List[journey.FlowLine]{
		Session: s, Name: strings.TrimSpace("flow " + topic), Watches: kit.Watches{v.search}, Head: v.head, Offers: v.offers,
		Rows: func() []journey.FlowLine { return journey.FlowLines(v.edges()) },
		Table: ui.Table[journey.FlowLine]{
			Columns: v.columns(), ID: func(l journey.FlowLine) string { return l.Path }, Command: v.command,
			Caveats: func(width int) []ui.Text { return v.search.caveats(width, v.search.Value.Coverage) },
		},
	}
	s.Shell.Push(v)
}

func (v *FlowScreen) edges() []journey.Edge {
	if v.topic == "" {
		return v.search.Value.Edges
	}
	return v.search.Value.Around(v.topic)
}

func (v *FlowScreen) command() []string {
	args := append([]string{"flow"}, optionsOf(v.Session).flags()...)
	if v.topic != "" {
		args = append(args, "--", v.topic)
	}
	return args
}

func (v *FlowScreen) columns() []ui.Column[journey.FlowLine] {
	return []ui.Column[journey.FlowLine]{
		{Title: "TOPIC AND READER", Shrink: 30, Cell: func(l journey.FlowLine) ui.Text {
			name := ui.Plain(l.Writer())
			switch {
			case l.OfTopic && l.To == v.topic:
				name = ui.Accent(l.To)
			case l.OfTopic:
				name = ui.Strong(l.To)
			}
			if l.Again {
				name = ui.Cat(name, ui.Dim(" ↑ above"))
			}
			return ui.Cat(ui.Dim(l.Branches), name)
		}},
		{Title: "LAG", Numeric: true, Cell: func(l journey.FlowLine) ui.Text {
			switch {
			case l.OfTopic, l.Link == journey.ByConnector:
				return nil
			case !l.Lag.Known:
				return ui.Dim("-")
			case l.Lag.Incomplete:
				return ui.Plain("≥" + human.Count(l.Lag.Offsets))
			}
			return ui.Plain(human.Count(l.Lag.Offsets))
		}},
		{Title: "EVIDENCE", Cell: func(l journey.FlowLine) ui.Text {
			switch {
			case l.Link == journey.ByGroup && !v.search.Value.Finished:
				return ui.Dim("…")
			case l.Link == journey.ByGroup && !l.Certain:
				return ui.Warning("not searched in full")
			case l.Link == journey.ByGroup:
				return ui.Dim("no output seen")
			case !l.OfTopic || l.Link == "":
				return nil
			case l.Certain:
				return ui.Plain(string(l.Link))
			}
			return ui.Facts(ui.Plain(string(l.Link)), ui.Warning("likely"))
		}},
	}
}

func (v *FlowScreen) head(width int) []ui.Text {
	f := v.search.Value
	line := coverageText(width, "by each topic's newest records", f.Coverage)
	if !f.Finished && !v.search.stopped {
		line = kit.ProgressText(f.Done, ui.Plain("mapping"), ui.Dim(f.Summary())).Clip(width)
	}
	lines := append([]ui.Text{line}, v.search.caveats(width, f.Coverage)...)
	if f.Finished && len(v.Table.Rows()) == 0 {
		text := "No group reads any topic, and no record shows a source."
		if v.topic != "" {
			text = "No group reads " + v.topic + ", and its newest records show no source."
		}
		lines = append(lines, kit.VerdictText(width, evidence.Line{Text: text})...)
	}
	return lines
}

// onCluster splits off the cluster's name that a topic of another cluster has in front.
func onCluster(name string) (cluster, topic string) {
	i := strings.LastIndexByte(name, ':')
	return name[:max(i, 0)], name[i+1:]
}

func (v *FlowScreen) offers(l journey.FlowLine, ok bool) (actions []ui.Action) {
	switch {
	case ok && l.OfTopic:
		cluster, topic := onCluster(l.To)
		about := kit.Topic{Name: topic}
		actions = append(actions, elsewhere(kit.Do("enter", "topic", "open the topic", func() { v.Show(about) }), cluster))
		for _, link := range v.Links(about) {
			if slices.Contains(link.Keys, journeyKey) || slices.Contains(link.Keys, "O") || slices.Contains(link.Keys, "m") {
				link.Quiet = false
				actions = append(actions, elsewhere(link, cluster))
			}
		}
	case ok:
		cluster, topic := onCluster(cmp.Or(l.From, l.To))
		actions = append(actions, elsewhere(viaAction(v.Session, "enter", l.Via, topic, nil), cluster))
	}
	f := v.search.Value
	return slices.Concat(actions, v.search.actions(f.Finished), []ui.Action{coverageAction(v.Session, f.Coverage)})
}
