package clusters

import (
	"context"
	"slices"
	"strings"
	"time"

	"kwhere/internal/config"
	"kwhere/internal/config/configfile"
	"kwhere/themes"
	"kwhere/ui"
	"kwhere/views/kit"
)

func openClusters(s *kit.Session, _ kit.TopLevel) { s.Shell.Reset(newConnectScreen(s)) }

// connectScreen lists the named clusters and the demo.
type connectScreen struct {
	*kit.Session
	ctx   context.Context // ends when the screen is left
	file  configfile.File
	err   error
	table ui.Table[clusterChoice]
}

// clusterChoice is a named cluster or the demo.
type clusterChoice struct {
	configfile.Cluster
	outline config.Outline
	err     error
	demo    bool
}

func (c clusterChoice) id() string {
	if c.demo {
		return "the demo" // no saved name has a space
	}
	return c.Name
}

func newConnectScreen(s *kit.Session) *connectScreen {
	v := &connectScreen{Session: s}
	v.table = ui.Table[clusterChoice]{
		ID:    clusterChoice.id,
		Words: func(c clusterChoice) string { return c.Name + " " + clusterAddress(c).String() },
		Columns: []ui.Column[clusterChoice]{
			{Title: "CLUSTER", Shrink: 16, Names: true, Cell: clusterName},
			{Title: "ADDRESS", Shrink: 20, Cell: clusterAddress},
			{Title: "SECURITY", Optional: 1, Cell: clusterSecurity},
			{Title: "", Cell: v.marks},
		},
	}
	return v
}

func clusterName(c clusterChoice) ui.Text {
	return ui.Cat(ui.Swatch(c.Color), ui.Plain(" "+c.Name))
}

func clusterAddress(c clusterChoice) ui.Text {
	switch {
	case c.demo:
		return ui.Dim("simulated, on this machine")
	case c.err != nil:
		return ui.Bad("has a fault; enter tells which")
	case len(c.outline.Brokers) == 0 && c.outline.ZooKeeper != "":
		return ui.Cat(ui.Dim("zk "), ui.Plain(c.outline.ZooKeeper))
	}
	return ui.Plain(strings.Join(c.outline.Brokers, ","))
}

func clusterSecurity(c clusterChoice) ui.Text {
	return ui.Dim(strings.TrimSpace(c.outline.SecurityProtocol + " " + c.outline.Mechanism))
}

func (v *connectScreen) marks(c clusterChoice) ui.Text {
	var marks []ui.Text
	if c.ReadOnly {
		marks = append(marks, ui.Accent("read-only"))
	}
	if !c.demo && c.Name == v.file.Default {
		marks = append(marks, ui.Dim("default"))
	}
	if v.isOpen(c) {
		marks = append(marks, ui.Good("open"))
	}
	return ui.Facts(marks...)
}

func (v *connectScreen) isOpen(c clusterChoice) bool {
	return c.demo == v.Settings.Demo && c.Name == v.Settings.Name
}

func (v *connectScreen) Title() string { return "clusters" }

func (v *connectScreen) Open(ctx context.Context) {
	v.ctx = ctx
	for _, c := range v.reload() {
		if v.isOpen(c) {
			v.table.Select(c.id())
		}
	}
}

func (v *connectScreen) reload() []clusterChoice {
	v.file, v.err = configfile.Load()
	var rows []clusterChoice
	for _, c := range v.file.Clusters {
		outline, err := config.OutlineOf(c)
		rows = append(rows, clusterChoice{Cluster: c, outline: outline, err: err})
	}
	rows = append(rows, clusterChoice{Cluster: configfile.Cluster{Name: "demo"}, demo: true})
	v.table.SetRows(rows)
	return rows
}

func (v *connectScreen) Update(time.Time) {}

func (v *connectScreen) Actions() []ui.Action {
	add := kit.Do("N", "new cluster", "try a cluster, and save it under a name", func() { newClusterForm(v, true).show() })
	if v.err != nil {
		add.Unavailable = "the config file has a fault"
	}
	actions := []ui.Action{add, kit.Do("o", "connect once", "connect to a cluster without saving it", func() { newClusterForm(v, false).show() })}
	if c, ok := v.table.Selected(); ok {
		actions = slices.Insert(actions, 0, kit.Do("enter", "connect", "", func() { v.connect(c) }))
		if !c.demo {
			actions = append(actions,
				kit.Do("d", "default", "use this cluster when none is given, or stop that", func() { v.toggleDefault(c.Name) }),
				kit.Do("D", "remove", "take the cluster out of the config file", func() { v.confirmRemoval(c.Name) }))
		}
	}
	actions = append(actions, kit.Quiet(kit.Do("r", "reload", "read the config file again", func() { v.reload() })))
	return append(actions, v.table.Actions(v.Shell)...)
}

func (v *connectScreen) connect(c clusterChoice) {
	if c.demo {
		v.App.SwitchToDemo()
		return
	}
	flags := v.App.Flags()
	v.attempt(c.Name, func(ctx context.Context) (config.Settings, error) {
		return config.ResolveCluster(ctx, flags, c.Cluster)
	},
		func() {},
		func(settings config.Settings, err error) {
			if err != nil {
				v.Shell.Ask(&ui.Dialog{Title: "Cannot open " + c.Name, Body: problemLines(err)})
				return
			}
			v.enter(settings)
		})
}

// attempt runs work behind a dialog from which the user can give it up.
func (v *connectScreen) attempt(name string, work func(context.Context) (config.Settings, error), givenUp func(), done func(config.Settings, error)) {
	ctx, cancel := context.WithCancel(v.ctx)
	stop := kit.Quiet(kit.Do("esc", "cancel", "", func() { cancel(); givenUp() }))
	stop.Keys = append(stop.Keys, "q")
	waiting := &ui.Dialog{Title: "Connecting", Body: []ui.Text{ui.Plain("Connecting to " + name + "…")}, Choices: []ui.Action{stop}}
	v.Shell.Ask(waiting)
	ui.Await(ctx, v.Shell, work, func(settings config.Settings, err error) {
		defer cancel()
		v.Shell.Dismiss(waiting)
		done(settings, err)
	})
}

func (v *connectScreen) enter(settings config.Settings) {
	v.App.SwitchTo(settings)
	if len(settings.Notes) > 0 {
		v.Shell.Notify(ui.Warning(strings.Join(settings.Notes, "; ")))
	}
}

func problemLines(err error) (lines []ui.Text) {
	for line := range strings.SplitSeq(err.Error(), "\n") {
		lines = append(lines, ui.Bad(line))
	}
	return lines
}

func (v *connectScreen) toggleDefault(name string) {
	if name == v.file.Default {
		name = ""
	}
	v.edited(configfile.SetDefault(name))
}

func (v *connectScreen) confirmRemoval(name string) {
	body := ui.Plain("Its settings go from " + configfile.Path() + ". The cluster itself is not touched.")
	v.Shell.Confirm("Remove "+name+"?", []ui.Text{body}, "remove", func() { v.edited(configfile.Remove(name)) })
}

func (v *connectScreen) edited(err error) {
	v.reload()
	if err != nil {
		v.Shell.Fail(err)
	}
}

func (v *connectScreen) Render(width, height int) []ui.Text {
	var head []ui.Text
	switch {
	case v.err != nil:
		head = append(ui.Alert(width, themes.Bad, v.err.Error()), nil)
	case len(v.file.Clusters) == 0 && v.Live == nil:
		head = welcome(width)
	}
	return kit.WithHeader(head, width, height, v.table.Render)
}

func welcome(width int) []ui.Text {
	lines := []ui.Text{nil, ui.Strong("  Where did my message go?"), nil}
	for _, way := range [][2]string{
		{"enter", "look around a demo cluster that has traffic, groups and faults"},
		{"N", "add your cluster: an address or a client.properties is enough"},
		{"o", "connect once, and save nothing"},
	} {
		lines = append(lines, ui.Hang(width, ui.Accent("  "+way[0]).Fit(9), ui.Plain(way[1]))...)
	}
	return append(lines, nil)
}
