package zookeeper

import (
	"context"
	"errors"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"kwhere/internal/serde"
	"kwhere/internal/text/human"
	"kwhere/internal/znodes"
	"kwhere/themes"
	"kwhere/ui"
	"kwhere/views/kit"
	"kwhere/zkmeta"
)

func needsZooKeeper(s *kit.Session) string {
	switch {
	case s.Cluster != nil && s.Cluster.ZooKeeper != nil:
		return ""
	case s.Live != nil && s.Live.State.Latest().Value.Controller.KRaft:
		return "this cluster runs on KRaft, and has no ZooKeeper"
	}
	return "no ZooKeeper was given; start with -z host:2181/kafka"
}

func openZooKeeper(s *kit.Session, _ kit.TopLevel) {
	s.Shell.Reset(kit.Keep(s, "zookeeper", func() *zooKeeperScreen { return newZooKeeperScreen(s) }))
}

// zooKeeperScreen is the tree of znodes under the chroot.
type zooKeeperScreen struct {
	kit.List[string] // of paths
	browser          *znodes.Browser
	tree             *kit.Watch[znodes.Tree]
	open             map[string]bool
}

func newZooKeeperScreen(s *kit.Session) *zooKeeperScreen {
	v := &zooKeeperScreen{browser: znodes.NewBrowser(s.Live), open: map[string]bool{"/": true, "/brokers": true, "/brokers/ids": true}}
	v.tree = kit.Follow(s, v.browser.Feed, v.browser.Run)
	v.List = kit.List[string]{
		Session: s, Name: "zookeeper", Watches: kit.Watches{v.tree},
		Rows: func() []string { return v.tree.Value.Paths(v.open) }, Offers: v.offers,
	}
	v.Table = ui.Table[string]{
		ID:         func(znode string) string { return znode },
		Name:       func(znode string) string { return znode },
		Command:    v.command,
		NamedBelow: true,
		Columns: []ui.Column[string]{
			{Title: "ZNODE", Shrink: 28, Names: true, Cell: v.branch, Export: func(znode string) string { return znode }},
			{Title: "MEANING", Shrink: 20, Flash: true, Cell: v.meaning},
		},
	}
	return v
}

// command lists the selected znode and those beside it.
func (v *zooKeeperScreen) command() []string {
	znode, _ := v.Table.Selected()
	return []string{"zk", "ls", path.Dir(path.Join("/", znode))}
}

func (v *zooKeeperScreen) branch(znode string) ui.Text {
	node := v.tree.Value.Nodes[znode]
	mark, children := "  ", ""
	switch {
	case node.Stat.Children == 0:
	case v.open[znode]:
		mark = "- "
	default:
		mark, children = "+ ", " "+human.Count(node.Stat.Children)
	}
	return ui.Cat(ui.Space(2*strings.Count(znode, "/")-2), ui.Accent(mark), ui.Plain(path.Base(znode)), ui.Dim(children))
}

func (v *zooKeeperScreen) meaning(znode string) ui.Text {
	switch node := v.tree.Value.Nodes[znode]; {
	case errors.Is(node.Err, zkmeta.ErrDenied):
		return ui.Warning("denied")
	case node.Err != nil:
		return ui.Warning(node.Err.Error())
	case node.Data == nil:
		return ui.Dim(node.Summary)
	case node.Summary == "":
		return ui.Dim(serde.Detect(node.Data).Preview(100))
	default:
		return ui.Plain(node.Summary)
	}
}

func (v *zooKeeperScreen) Open(ctx context.Context) {
	v.focus()
	v.List.Open(ctx)
}

func (v *zooKeeperScreen) Update(now time.Time) {
	v.List.Update(now)
	v.focus()
}

func (v *zooKeeperScreen) focus() {
	v.browser.Focus(slices.Sorted(maps.Keys(v.open)), v.Table.InView())
}

func (v *zooKeeperScreen) setOpen(znode string, open bool) {
	maps.DeleteFunc(v.open, func(other string, _ bool) bool { return strings.HasPrefix(other+"/", znode+"/") })
	if open {
		v.open[znode] = true
	}
	v.Table.Select(znode)
	v.tree.Invalidate()
	v.Update(time.Now())
}

func (v *zooKeeperScreen) offers(znode string, ok bool) []ui.Action {
	if !ok {
		return nil
	}
	node := v.tree.Value.Nodes[znode]
	view := func() {
		v.Shell.Ask(&ui.Dialog{Title: znode, Width: 100, Body: znodeDetail(node, serde.Detect(node.Data).Indented())})
	}
	enter := kit.Do("enter", "open", "open or close the znode; show its data if it has no children", view)
	enter.Keys = append(enter.Keys, " ")
	if node.Stat.Children > 0 || node.Path == "" {
		enter.Run = func() { v.setOpen(znode, !v.open[znode]) }
	}
	about := v.subjectOf(znode)
	show := kit.Do("o", "go there", "open the broker, topic, partition or group that the znode is about", func() { v.Show(about) })
	if about == nil {
		show.Unavailable = "this znode is about none"
	}
	return []ui.Action{
		enter, kit.Do("v", "data", "show the znode's data", view), show,
		{Keys: []string{"right", "l"}, Label: "expand", Run: func() { v.setOpen(znode, true) }, Quiet: true},
		{Keys: []string{"left", "h"}, Label: "collapse", Help: "close the znode, or else its parent", Quiet: true, Run: func() {
			if parent := path.Dir(znode); !v.open[znode] && parent != "/" {
				znode = parent
			}
			v.setOpen(znode, false)
		}},
	}
}

func znodeDetail(node zkmeta.Node, data string) []ui.Text {
	if node.Path == "" || node.Err != nil {
		return []ui.Text{kit.Missing(node.Err)}
	}
	facts := []ui.Text{
		ui.Dim(human.Bytes(node.Stat.Size)), ui.Dim("version " + human.Count(node.Stat.Version)),
		ui.Dim("changed " + human.Duration(time.Since(node.Stat.Modified)) + " ago"),
	}
	if node.Stat.EphemeralOwner != 0 {
		facts = append(facts, ui.Accent("ephemeral"))
	}
	if node.Masked {
		facts = append(facts, ui.Warning("secrets masked"))
	}
	lines := []ui.Text{ui.Facts(facts...)}
	if node.Summary != "" {
		lines = append(lines, ui.Strong(node.Summary))
	}
	if node.Data == nil {
		return append(lines, ui.Dim("(no data)"))
	}
	for line := range strings.Lines(data) {
		lines = append(lines, ui.Styled(themes.Plain, strings.TrimSuffix(line, "\n")))
	}
	return lines
}

func (v *zooKeeperScreen) Render(width, height int) []ui.Text {
	notice := v.tree.Notice(width)
	if !v.tree.Loaded() {
		return notice
	}
	detailHeight := height / 3
	lines := ui.Fill(kit.WithHeader(notice, width, height-detailHeight, v.Table.Render), height-detailHeight)
	if znode, ok := v.Table.Selected(); ok {
		node := v.tree.Value.Nodes[znode]
		lines = append(lines, ui.Rule(width, ui.Strong(znode), nil))
		for _, line := range znodeDetail(node, serde.Detect(node.Data).Preview(width*detailHeight)) {
			lines = append(lines, line.Wrap(width)...)
		}
	}
	return lines
}
