package brokers

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"kwhere/internal/cluster"
	"kwhere/internal/live"
	"kwhere/internal/text/human"
	"kwhere/kafka"
	"kwhere/themes"
	"kwhere/ui"
	"kwhere/views/kit"
)

func openBrokers(s *kit.Session, _ kit.TopLevel) {
	s.Shell.Reset(kit.Keep(s, "brokers", func() *brokersScreen { return newBrokersScreen(s) }))
}

type brokersScreen struct {
	*kit.Session
	feed     *live.Feed[[]kafka.LogDir]
	state    live.Snapshot[live.State]
	dirs     live.Snapshot[[]kafka.LogDir]
	table    ui.Table[cluster.Load]
	versions kit.Versions
}

func newBrokersScreen(s *kit.Session) *brokersScreen {
	type row = cluster.Load
	v := &brokersScreen{Session: s, feed: live.NewFeed[[]kafka.LogDir](s.Shell.Wake)}
	v.table = ui.Table[row]{
		ID:      func(r row) string { return strconv.Itoa(int(r.ID)) },
		Words:   func(r row) string { return fmt.Sprint(r.ID, " ", r.Addr(), " ", r.Rack) },
		Copy:    row.Addr,
		Problem: func(r row) bool { return !r.Alive || r.OutOfSync > 0 || r.FailedDirs() > 0 },
		Empty:   ui.Dim("No broker is alive."),
		Columns: []ui.Column[row]{
			{Title: "ID", Numeric: true, Cell: func(r row) ui.Text { return ui.Plain(strconv.Itoa(int(r.ID))) }},
			{Title: "ADDRESS", Shrink: 15, Names: true, Cell: brokerAddress},
			{Title: "RACK", Shrink: 10, Optional: 1, Cell: func(r row) ui.Text { return ui.Plain(r.Rack) }, Compare: ui.By(func(r row) string { return r.Rack })},
			{Title: "STATE", Shrink: 14, Flash: true, Cell: v.brokerState},
			{Title: "LEADERS", Numeric: true, Flash: true, Cell: func(r row) ui.Text { return kit.Count(r.Leaders) }, Compare: ui.By(func(r row) int { return r.Leaders })},
			{Title: "REPLICAS", Numeric: true, Cell: func(r row) ui.Text { return kit.Count(r.Replicas) }, Compare: ui.By(func(r row) int { return r.Replicas })},
			{Title: "SIZE", Numeric: true, Cell: v.size, Compare: ui.By(func(r row) int64 { return r.Bytes })},
			{Title: "DISK", Optional: 2, Cell: fullestVolume},
		},
	}
	return v
}

func brokerAddress(r cluster.Load) ui.Text {
	if !r.Alive {
		return ui.Dim("unknown")
	}
	return ui.Plain(r.Addr())
}

func (v *brokersScreen) brokerState(r cluster.Load) ui.Text {
	var facts []ui.Text
	switch {
	case !r.Alive:
		return ui.Bad("down")
	case r.FailedDirs() > 0:
		facts = append(facts, ui.Bad(human.Plural(r.FailedDirs(), "failed disk")))
	case r.OutOfSync > 0:
		facts = append(facts, ui.Warning(human.Count(r.OutOfSync)+" out of sync"))
	}
	if v.state.Value.BrokersErr != nil {
		facts = append(facts, ui.Warning("no answer"))
	}
	if r.ID == v.state.Value.Controller.ID {
		facts = append(facts, ui.Accent("controller"))
	}
	switch {
	case facts != nil:
		return ui.Facts(facts...)
	case v.state.Stale || v.state.Value.NoController() != nil:
		return ui.Dim("?")
	}
	return ui.Dim("up")
}

func (v *brokersScreen) size(r cluster.Load) ui.Text {
	switch {
	case !r.Alive:
		return ui.Dim("?")
	case len(r.Dirs) == 0:
		return kit.Missing(v.dirs.Err)
	case r.FailedDirs() > 0:
		return ui.Warning("≥ " + human.Bytes(r.Bytes))
	}
	return ui.Plain(human.Bytes(r.Bytes))
}

func fullestVolume(r cluster.Load) ui.Text {
	used := -1.0
	for _, dir := range r.Dirs {
		if dir.Capacity > 0 {
			used = max(used, 1-float64(dir.Free)/float64(dir.Capacity))
		}
	}
	if used < 0 {
		return nil
	}
	role := themes.Dim
	if used >= 0.85 {
		role = themes.Warning
	}
	return ui.Cat(ui.Gauge(6, used, role), ui.Styled(role, fmt.Sprintf("%3.0f%%", 100*used)))
}

func (v *brokersScreen) Title() string { return "brokers" }

func (v *brokersScreen) Open(ctx context.Context) {
	// The answer lists every replica, so a large cluster is asked seldom.
	pace := func([]kafka.LogDir) time.Duration {
		return 5*time.Second + time.Duration(v.Live.State.Latest().Value.Partitions)*time.Millisecond
	}
	v.Shell.Go(ctx, func(ctx context.Context) {
		v.feed.Poll(ctx, pace, func(ctx context.Context, _ []kafka.LogDir) ([]kafka.LogDir, error) {
			topology, err := v.Cluster.Kafka.Brokers(ctx)
			if err != nil {
				return nil, err
			}
			return v.Cluster.Kafka.LogDirs(ctx, topology.Brokers)
		})
	})
}

func (v *brokersScreen) Update(time.Time) {
	v.state, v.dirs = v.Live.State.Latest(), v.feed.Latest()
	if v.dirs.Stale {
		v.dirs.Value = nil // a disk that was fine then may be why nothing answers now
	}
	if v.versions.Moved(v.state.Version, v.dirs.Version) {
		v.table.SetRows(cluster.Loads(v.state.Value.Topology, v.dirs.Value))
	}
}

func (v *brokersScreen) Actions() []ui.Action {
	row, ok := v.table.Selected()
	if !ok {
		return v.table.Actions(v.Shell)
	}
	configs := ui.Action{Keys: []string{"enter", "c"}, Label: "configs", Help: "show the broker's settings", Run: func() { v.Show(kit.Broker{ID: row.ID}) }}
	if !row.Alive {
		configs.Unavailable = "the broker is down"
	}
	return append([]ui.Action{configs}, v.table.Actions(v.Shell)...)
}

func (v *brokersScreen) Render(width, height int) []ui.Text {
	notice := kit.FeedNotice(width, v.state)
	if !v.state.Loaded() {
		return notice
	}
	if notice == nil && v.dirs.Err != nil && v.state.Value.BrokersErr == nil {
		notice = kit.FeedNotice(width, v.dirs)
	}
	return kit.WithHeaderAndFooter(append(v.summary().Wrap(width), notice...), width, height, v.table.Render, v.detail(width))
}

func (v *brokersScreen) summary() ui.Text {
	state := v.state.Value
	controller := ui.Plain(fmt.Sprintf("controller %d", state.Controller.ID))
	switch {
	case errors.Is(state.ControllerErr, kafka.ErrDenied):
		controller = ui.Dim("controller " + state.ControllerErr.Error())
	case state.ControllerErr != nil:
		controller = ui.Warning("controller unknown")
	case state.Controller.ID == kafka.NoBroker:
		controller = ui.Bad("no controller")
	case state.Controller.KRaft:
		controller = ui.Plain(fmt.Sprintf("KRaft controller %d", state.Controller.ID))
	}
	return ui.Facts(ui.Strong(human.Plural(len(state.Brokers), "broker")), controller, ui.Dim("cluster id "+state.ClusterID))
}

func (v *brokersScreen) detail(width int) []ui.Text {
	row, _ := v.table.Selected()
	if len(row.Dirs) == 0 {
		return nil
	}
	lines := []ui.Text{ui.Rule(width, ui.Strong(fmt.Sprintf("log directories of broker %d", row.ID)), nil)}
	for _, dir := range row.Dirs {
		if dir.Err != nil {
			lines = append(lines, ui.Facts(ui.Plain(dir.Path), ui.Bad(dir.Err.Error())).Wrap(width)...)
			continue
		}
		facts := ui.Plain(human.Plural(len(dir.Replicas), "replica"))
		if dir.Capacity > 0 {
			facts = ui.Facts(facts, ui.Plain(human.Bytes(dir.Free)+" of "+human.Bytes(dir.Capacity)+" free"))
		}
		lines = append(lines, ui.Facts(kit.PathEnd(dir.Path, width-facts.Width()-3).As(themes.Plain), facts))
	}
	return lines
}
