package clusters

import (
	"context"
	"slices"
	"strings"
	"time"

	"kwhere/internal/config"
	"kwhere/internal/config/configfile"
	"kwhere/internal/live"
	"kwhere/themes"
	"kwhere/ui"
	"kwhere/views/kit"
)

func open(s *kit.Session, _ kit.TopLevel) { s.Shell.Reset(newScreen(s)) }

// screen lists the named clusters and the demo.
type screen struct {
	kit.List[choice]
	ctx context.Context // ends when the screen is left
	// config is read on opening and after each edit, and not polled: outlining a cluster reads its properties file.
	config *kit.Watch[loadedConfig]
	reload func()
}

// loadedConfig is the config file, and a row for each of its clusters and for the demo.
type loadedConfig struct {
	file    configfile.File
	choices []choice
}

// choice is a named cluster or the demo.
type choice struct {
	configfile.Cluster
	outline config.Outline
	err     error
	demo    bool
}

func (c choice) id() string {
	if c.demo {
		return "the demo" // no saved name has a space
	}
	return c.Name
}

func newScreen(s *kit.Session) *screen {
	feed := live.NewFeed[loadedConfig](s.Shell.Wake)
	v := &screen{config: kit.Follow(s, feed)}
	v.reload = func() {
		feed.Publish(loadConfig())
		v.Update(time.Now())
	}
	v.List = kit.List[choice]{
		Session: s, Name: "clusters", Watches: kit.Watches{v.config}, Head: v.head, Offers: v.offers,
		Rows: func() []choice { return v.config.Value.choices },
	}
	v.Table = ui.Table[choice]{
		ID:      choice.id,
		Name:    func(c choice) string { return c.Name },
		Command: func() []string { return []string{"clusters"} },
		Words:   func(c choice) string { return c.Name + " " + addressCell(c).String() },
		Columns: []ui.Column[choice]{
			{Title: "CLUSTER", Shrink: 16, Names: true, Cell: nameCell, Export: func(c choice) string { return c.Name }},
			{Title: "ADDRESS", Shrink: 20, Names: true, Cell: addressCell},
			{Title: "SECURITY", Optional: 1, Cell: securityCell},
			{Title: "", Cell: v.marks},
		},
	}
	return v
}

func nameCell(c choice) ui.Text {
	return ui.Cat(ui.Swatch(c.Color), ui.Plain(" "+c.Name))
}

func addressCell(c choice) ui.Text {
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

func securityCell(c choice) ui.Text {
	return ui.Dim(strings.TrimSpace(c.outline.SecurityProtocol + " " + c.outline.Mechanism))
}

func (v *screen) marks(c choice) ui.Text {
	var marks []ui.Text
	if c.ReadOnly {
		marks = append(marks, ui.Accent("read-only"))
	}
	if !c.demo && c.Name == v.config.Value.file.Default {
		marks = append(marks, ui.Dim("default"))
	}
	if v.isOpen(c) {
		marks = append(marks, ui.Good("open"))
	}
	return ui.Facts(marks...)
}

func (v *screen) isOpen(c choice) bool {
	return c.demo == v.Settings.Demo && c.Name == v.Settings.Name
}

func (v *screen) Open(ctx context.Context) {
	v.ctx = ctx
	v.reload()
	for _, c := range v.config.Value.choices {
		if v.isOpen(c) {
			v.Table.Select(c.id())
		}
	}
}

// loadConfig has the demo's row even if the file has a fault.
func loadConfig() (loadedConfig, error) {
	file, err := configfile.Load()
	var choices []choice
	for _, c := range file.Clusters {
		outline, err := config.OutlineOf(c)
		choices = append(choices, choice{Cluster: c, outline: outline, err: err})
	}
	return loadedConfig{file, append(choices, choice{Cluster: configfile.Cluster{Name: "demo"}, demo: true})}, err
}

func (v *screen) offers(c choice, selected bool) []ui.Action {
	add := kit.Do("N", "new cluster", "try a cluster, and save it under a name", func() { newForm(v, true).show() })
	if v.config.Err != nil {
		add.Unavailable = "the config file has a fault"
	}
	actions := []ui.Action{add, kit.Do("o", "connect once", "connect to a cluster without saving it", func() { newForm(v, false).show() })}
	if selected {
		actions = slices.Insert(actions, 0, kit.Do("enter", "connect", "", func() { v.connect(c) }))
		if !c.demo {
			actions = append(actions,
				kit.Do("d", "default", "use this cluster when none is given, or stop that", func() { v.toggleDefault(c.Name) }),
				kit.Do("D", "remove", "take the cluster out of the config file", func() { v.confirmRemoval(c.Name) }))
		}
	}
	return append(actions, kit.Quiet(kit.Do("r", "reload", "read the config file again", v.reload)))
}

func (v *screen) connect(c choice) {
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

// attempt runs work behind a dialog in which the user can cancel it.
func (v *screen) attempt(
	name string, work func(context.Context) (config.Settings, error), cancelled func(), done func(config.Settings, error),
) {
	ctx, cancel := context.WithCancel(v.ctx)
	stop := kit.Quiet(kit.Do("esc", "cancel", "", func() { cancel(); cancelled() }))
	stop.Keys = append(stop.Keys, "q")
	waiting := &ui.Dialog{Title: "Connecting", Body: []ui.Text{ui.Plain("Connecting to " + name + "…")}, Choices: []ui.Action{stop}}
	v.Shell.Ask(waiting)
	ui.Await(ctx, v.Shell, work, func(settings config.Settings, err error) {
		defer cancel()
		v.Shell.Dismiss(waiting)
		done(settings, err)
	})
}

func (v *screen) enter(settings config.Settings) {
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

func (v *screen) toggleDefault(name string) {
	if name == v.config.Value.file.Default {
		name = ""
	}
	v.edited(configfile.SetDefault(name))
}

func (v *screen) confirmRemoval(name string) {
	body := ui.Plain("Its settings go from " + configfile.Path() + ". The cluster itself is not touched.")
	v.Shell.Confirm("Remove "+name+"?", []ui.Text{body}, "remove", func() { v.edited(configfile.Remove(name)) })
}

func (v *screen) edited(err error) {
	v.reload()
	if err != nil {
		v.Shell.Fail(err)
	}
}

func (v *screen) head(width int) []ui.Text {
	switch {
	case v.config.Err != nil:
		return append(ui.Alert(width, themes.Bad, v.config.Err.Error()), nil)
	case len(v.config.Value.file.Clusters) == 0 && v.Live == nil:
		return welcome(width)
	}
	return nil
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
