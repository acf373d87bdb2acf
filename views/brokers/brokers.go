package brokers

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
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

func openBrokers(s *kit.Session, _ kit.TopLevel) {
	s.Shell.Reset(kit.Keep(s, "brokers", func() *brokersScreen { return newBrokersScreen(s) }))
}

type brokersScreen struct {
	kit.List[cluster.Load]
	state   *kit.Watch[live.State]
	dirs    *kit.Watch[[]kafka.LogDir]
	readers *kit.Watch[live.Readers]
	fenced  *kit.Watch[[]kafka.Broker]
	// hurt is by the id of a broker that is down.
	hurt map[int32][]topics.Hurt
}

func watchLogDirs(s *kit.Session) *kit.Watch[[]kafka.LogDir] {
	// The answer lists every replica, so a large cluster is asked seldom.
	pace := func([]kafka.LogDir) time.Duration {
		return 5*time.Second + time.Duration(s.Live.State.Latest().Value.Partitions)*time.Millisecond
	}
	return kit.Poll(s, pace, func(ctx context.Context, _ []kafka.LogDir) ([]kafka.LogDir, error) { return s.Cluster.LogDirs(ctx) })
}

func newBrokersScreen(s *kit.Session) *brokersScreen {
	type row = cluster.Load
	v := &brokersScreen{
		state: kit.Follow(s, s.Live.State), dirs: watchLogDirs(s), readers: kit.Follow(s, s.Live.Readers, s.Live.PollReaders),
	}
	v.fenced = watchFenced(s)
	v.List = kit.List[row]{
		Session: s, Name: "brokers", Watches: kit.Watches{v.state, v.dirs, v.readers, v.fenced},
		Rows: v.rows, Head: v.head, Note: v.note, Offers: v.offers,
	}
	v.Table = ui.Table[row]{
		ID:      func(r row) string { return strconv.Itoa(int(r.ID)) },
		Words:   func(r row) string { return fmt.Sprint(r.ID, " ", r.Addr(), " ", r.Rack) },
		Name:    func(r row) string { return brokerAddress(r).String() },
		Command: func() []string { return []string{"brokers"} },
		Problem: row.Troubled,
		Empty:   ui.Dim("No broker is alive."),
		Columns: []ui.Column[row]{
			{Title: "ID", Numeric: true, Cell: func(r row) ui.Text { return ui.Plain(strconv.Itoa(int(r.ID))) }},
			{Title: "ADDRESS", Shrink: 15, Names: true, Cell: brokerAddress},
			{Title: "RACK", Shrink: 10, Optional: 1, Names: true,
				Cell:    func(r row) ui.Text { return ui.Plain(r.Rack) },
				Compare: ui.By(func(r row) string { return r.Rack })},
			{Title: "STATE", Shrink: 14, Flash: true, Cell: v.brokerState},
			{Title: "LEADERS", Numeric: true, Flash: true, Cell: func(r row) ui.Text { return kit.Count(r.Leaders) },
				Compare: ui.By(func(r row) int { return r.Leaders })},
			{Title: "REPLICAS", Numeric: true, Cell: func(r row) ui.Text { return kit.Count(r.Replicas) },
				Compare: ui.By(func(r row) int { return r.Replicas })},
			{Title: "SIZE", Numeric: true, Cell: v.size, Compare: ui.By(func(r row) int64 { return r.Bytes })},
			{Title: "DISK", Optional: 2, Cell: fullestVolume},
		},
	}
	return v
}

func brokerAddress(r cluster.Load) ui.Text {
	switch {
	case r.Host == "":
		return ui.Dim("unknown")
	case !r.Alive:
		return ui.Dim(r.Addr())
	}
	return ui.Plain(r.Addr())
}

func (v *brokersScreen) brokerState(r cluster.Load) ui.Text {
	var facts []ui.Text
	switch {
	case !r.Alive:
		if absence := v.state.Value.Absences[r.ID]; absence.Witnessed {
			return ui.Facts(downSince(absence), v.fencedFact(r.ID))
		}
		return ui.Facts(ui.Bad("down"), v.fencedFact(r.ID))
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
	used, known := r.FullestVolume()
	if !known {
		return nil
	}
	role := themes.Dim
	if used >= 0.85 {
		role = themes.Warning
	}
	return ui.Cat(ui.Gauge(6, used, role), ui.Styled(role, fmt.Sprintf("%3.0f%%", 100*used)))
}

func (v *brokersScreen) rows() []cluster.Load {
	dirs := v.dirs.Value
	if v.dirs.Stale {
		dirs = nil // a disk that was fine then may be why nothing answers now
	}
	state := v.state.Value
	loads := cluster.Loads(state.Topology, dirs)
	v.hurt = map[int32][]topics.Hurt{}
	for i, load := range loads {
		if absence, absent := state.Absences[load.ID]; absent {
			loads[i].Broker = absence.Broker
			v.hurt[load.ID] = topics.HurtAmong(topics.HeldBy(state, load.ID), v.readers.Value)
		}
	}
	return v.withFenced(loads)
}

func (v *brokersScreen) offers(row cluster.Load, ok bool) []ui.Action {
	if !ok {
		return nil
	}
	about := kit.Broker{ID: row.ID, Down: !row.Alive}
	open := kit.Do("enter", "partitions", "show the partitions that the broker holds, the worst first", func() { v.Show(about) })
	return slices.Concat([]ui.Action{open}, v.Links(about), changes(v.Session, row.ID))
}

func (v *brokersScreen) note(row cluster.Load, width int) []ui.Text {
	absence, absent := v.state.Value.Absences[row.ID]
	if !absent {
		return logDirLines(row, width)
	}
	lines := []ui.Text{ui.Rule(width, ui.Facts(ui.Strong(cluster.BrokerName(row.ID)), downSince(absence)), nil)}
	for _, hurt := range v.hurt[row.ID] {
		lines = append(lines, hurtLines(width, hurt)...)
	}
	if row.Host == "" {
		lines = append(lines, ui.Dim("It was down when kwhere connected, so its address and rack are not known.").Wrap(width)...)
	}
	return append(lines, kit.ErrorAlert(width, themes.Warning, "a group may be missing: ", v.readers.Err)...)
}

func (v *brokersScreen) head(width int) []ui.Text {
	notice := v.state.Notice(width)
	if notice == nil && v.dirs.Err != nil && v.state.Value.BrokersErr == nil {
		notice = v.dirs.Notice(width)
	}
	return append(v.summary().Wrap(width), notice...)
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

func logDirLines(row cluster.Load, width int) []ui.Text {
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
