package connectors

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"kwhere/internal/change"
	"kwhere/internal/cluster"
	"kwhere/internal/connect"
	"kwhere/internal/live"
	"kwhere/internal/text/human"
	"kwhere/themes"
	"kwhere/ui"
	"kwhere/views/kit"
)

// row is a connector itself, or one of its tasks.
type row struct {
	connect.Instance
	of *connect.Connector
}

func (r row) id() string { return fmt.Sprint(r.of.Name, "\x00", r.of.Source, "\x00", r.Task) }

type screen struct {
	kit.List[row]
	connectors *kit.Watch[[]connect.Connector]
	// wanted is the connector to put the cursor on, once it is listed.
	wanted string
}

func open(s *kit.Session, about kit.Connector) {
	v := &screen{wanted: about.Name}
	v.connectors = kit.Poll(s, live.Every[[]connect.Connector](3*time.Second),
		func(ctx context.Context, _ []connect.Connector) ([]connect.Connector, error) {
			return connect.Read(ctx, s.Cluster)
		})
	v.List = kit.List[row]{
		Session: s, Name: "connectors", Table: newTable(), Watches: kit.Watches{v.connectors},
		Rows: v.rows, Head: v.head, Note: note, Offers: v.offers,
	}
	s.Shell.Push(v)
}

func (v *screen) Update(now time.Time) {
	v.List.Update(now)
	if v.wanted == "" || !v.connectors.Loaded() {
		return
	}
	rows := v.rows()
	if i := slices.IndexFunc(rows, func(r row) bool { return r.of.Name == v.wanted }); i >= 0 {
		v.Table.Select(rows[i].id())
	}
	v.wanted = ""
}

// rows has the troubled connectors first.
func (v *screen) rows() (rows []row) {
	for _, troubled := range []bool{true, false} {
		for i := range v.connectors.Value {
			if c := &v.connectors.Value[i]; c.Troubled() == troubled {
				for _, instance := range c.Instances {
					rows = append(rows, row{instance, c})
				}
			}
		}
	}
	return rows
}

func (v *screen) head(width int) []ui.Text {
	var sources []string
	troubled := 0
	for _, c := range v.connectors.Value {
		if !slices.Contains(sources, c.Source) {
			sources = append(sources, c.Source)
		}
		if c.Troubled() {
			troubled++
		}
	}
	facts := []ui.Text{ui.Plain(human.Plural(len(v.connectors.Value), "connector"))}
	if troubled > 0 {
		facts = append(facts, ui.Bad(fmt.Sprintf("%d in trouble", troubled)))
	}
	if len(sources) > 0 {
		facts = append(facts, ui.Dim("from "+strings.Join(sources, ", ")))
	}
	return append([]ui.Text{ui.Facts(facts...)}, v.connectors.Notice(width)...)
}

func newTable() ui.Table[row] {
	name := func(r row) string { return r.of.Name }
	return ui.Table[row]{
		ID:        row.id,
		Name:      name,
		Command:   func() []string { return []string{"connectors"} },
		Words:     func(r row) string { return fmt.Sprint(r.of.Name, " ", r.State, " ", r.Worker, " ", r.of.Topics) },
		Problem:   row.Troubled,
		Continues: func(above, r row) bool { return above.of == r.of },
		Empty:     ui.Dim("no connectors"),
		Columns: []ui.Column[row]{
			{Title: "CONNECTOR", Shrink: 22, Names: true, Once: true, Compare: ui.By(name),
				Cell: func(r row) ui.Text { return ui.Plain(name(r)) }},
			{Title: "TYPE", Once: true, Optional: 1, Cell: func(r row) ui.Text { return ui.Dim(r.of.Type) }},
			{Title: "TASK", Numeric: true, Cell: taskCell},
			{Title: "STATE", Flash: true, Cell: stateCell, Compare: ui.By(func(r row) string { return r.State })},
			{Title: "LAG", Numeric: true, Once: true, Cell: lagCell, Compare: ui.By(func(r row) int64 { return r.of.Lag.Offsets })},
			{Title: "WORKER", Optional: 2, Cell: func(r row) ui.Text { return ui.Dim(r.Worker) }},
			{Title: "TOPICS OR CAUSE", Shrink: 24, Cell: detailCell},
		},
	}
}

func taskCell(r row) ui.Text {
	if r.Task == connect.NoTask {
		return nil
	}
	return ui.Plain(strconv.Itoa(r.Task))
}

func stateCell(r row) ui.Text {
	switch {
	case r.State == connect.Running:
		return ui.Good(r.State)
	case r.State == connect.Failed:
		return ui.Bad(r.State)
	case r.Troubled():
		return ui.Warning(r.State)
	}
	return ui.Plain(r.State)
}

func lagCell(r row) ui.Text {
	switch lag := r.of.Lag; {
	case lag.Incomplete:
		return ui.Dim("?")
	case lag.Known:
		return kit.Count(lag.Offsets)
	}
	return nil
}

func detailCell(r row) ui.Text {
	switch {
	case r.Trace != "":
		return ui.Bad(r.Cause())
	case r.Task == connect.NoTask:
		return ui.Plain(strings.Join(r.of.Topics, " "))
	}
	return nil
}

func note(r row, width int) []ui.Text {
	lines := []ui.Text{ui.Rule(width, ui.Plain(r.Name()), ui.Dim(r.Worker))}
	if r.Trace != "" {
		lines = append(lines, ui.Alert(width, themes.Bad, r.Cause())...)
	}
	if len(r.of.Topics) > 0 {
		lines = append(lines, ui.Hang(width, ui.Dim("topics "), ui.Plain(strings.Join(r.of.Topics, " ")))...)
	}
	const maxLines = 6
	return lines[:min(len(lines), maxLines)]
}

func (v *screen) offers(r row, ok bool) (actions []ui.Action) {
	if !ok {
		return nil
	}
	c := r.of
	if r.Trace != "" {
		actions = append(actions, kit.Do("enter", "stack trace", "show the whole failure", func() { v.showTrace(r) }))
	}
	if c.Group != "" {
		group := kit.Group{Key: cluster.GroupKey{Name: c.Group}}
		actions = append(actions, kit.Do("o", "group", "open the sink's group", func() { v.Show(group) }))
	}
	if len(c.Topics) > 0 {
		actions = append(actions, kit.Do("t", "topic", "open a topic that it reads or writes", func() { v.chooseTopic(c) }))
	}
	restart := connect.Restart{}
	if r.Task != connect.NoTask {
		restart.Task = &r.Task
	}
	onWorker := []ui.Action{
		kit.Do("c", "config", "show its settings, with secrets masked", func() { openConfig(v.Session, c.Name) }),
		v.changing(kit.Keyed("R", "restart", "restart this task, or what has failed of this connector"), c.Name, restart.Plan),
		kit.Quiet(v.changing(kit.Keyed("P", "pause", "pause the connector and its tasks"), c.Name, connect.Pause)),
		kit.Quiet(v.changing(kit.Keyed("U", "resume", "resume the connector and its tasks"), c.Name, connect.Resume)),
	}
	if v.Settings.Connect.URL == "" {
		for i := range onWorker {
			onWorker[i].Unavailable = connect.ErrNoURL.Error()
		}
	}
	return append(actions, onWorker...)
}

func (v *screen) changing(
	action ui.Action, name string, plan func(context.Context, *cluster.Cluster, string) (*change.Plan, error),
) ui.Action {
	action.Run = func() {
		v.Propose(kit.Proposal{
			Title:   "Connector " + name,
			Plan:    func(ctx context.Context) (*change.Plan, error) { return plan(ctx, v.Cluster, name) },
			Outcome: func(*ui.Dialog) { v.connectors.Refresh() },
		})
	}
	return kit.Writing(action)
}

func (v *screen) showTrace(r row) {
	body := ui.Alert(kit.PlanWidth, themes.Bad, r.Cause())
	for line := range strings.Lines(strings.ReplaceAll(r.Trace, "\t", "  ")) {
		body = append(body, ui.Plain(strings.TrimRight(line, "\r\n")).Wrap(kit.PlanWidth)...)
	}
	v.Shell.Ask(&ui.Dialog{
		Title: r.of.Name + ": " + r.Name(), Width: kit.PlanWidth, Body: body,
		Choices: []ui.Action{kit.Do("y", "copy", "", func() { v.Shell.Copy(r.Trace) }), kit.Closing},
	})
}

func (v *screen) chooseTopic(c *connect.Connector) {
	if len(c.Topics) == 1 {
		v.Show(kit.Topic{Name: c.Topics[0]})
		return
	}
	topic := kit.Hinted("topic", "", c.Topics...)
	form := &ui.Dialog{Title: "Topics of " + c.Name, Verb: "open", Width: kit.PlanWidth, Fields: []*ui.Field{topic}}
	form.Submit = func() error {
		v.Show(kit.Topic{Name: topic.Value()})
		return nil
	}
	v.Shell.Ask(form)
}
