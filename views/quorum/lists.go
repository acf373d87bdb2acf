package quorum

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	"kwhere/internal/live"
	"kwhere/internal/quorum"
	"kwhere/internal/text/human"
	"kwhere/kafka"
	"kwhere/themes"
	"kwhere/ui"
	"kwhere/views/kit"
)

func poll[T any](s *kit.Session, every time.Duration, read func(context.Context) (T, error)) *kit.Watch[T] {
	return kit.Poll(s, live.Every[T](every), func(ctx context.Context, _ T) (T, error) { return read(ctx) })
}

func command(words ...string) func() []string { return func() []string { return words } }

func idCell(id int32) ui.Text { return ui.Plain(strconv.Itoa(int(id))) }

func countCell(n int64) ui.Text {
	if n < 0 {
		return ui.Dim("?")
	}
	return kit.Count(n)
}

func toBroker(s *kit.Session, broker kit.Broker) []ui.Action {
	return []ui.Action{kit.Do("enter", "broker", "show the partitions that the broker holds", func() { s.Show(broker) })}
}

func nodeList(s *kit.Session) ui.Screen {
	type row = kafka.QuorumNode
	q := poll(s, time.Second, s.Cluster.Kafka.Quorum)
	return &kit.List[row]{
		Session: s, Name: "quorum", Watches: kit.Watches{q},
		Rows: func() []row { return q.Value.Nodes },
		Head: func(width int) []ui.Text {
			margin, spare := quorum.Margin(q.Value)
			voters := ui.Plain(margin)
			if spare <= 0 {
				voters = ui.Warning(margin)
			}
			summary := ui.Facts(ui.Strong(fmt.Sprintf("leader %d", q.Value.Leader)), voters, ui.Dim(fmt.Sprintf("epoch %d", q.Value.Epoch)),
				ui.Cat(ui.Dim("committed "), countCell(q.Value.HighWatermark)))
			return slices.Concat(summary.Wrap(width), q.Notice(width), kit.ErrorAlert(width, themes.Bad, "", quorum.Lost(q.Value)))
		},
		Offers: func(r row, ok bool) []ui.Action {
			state := s.Live.State.Latest().Value
			_, alive := state.Broker(r.ID)
			if _, absent := state.Absences[r.ID]; !ok || !alive && !absent { // a controller need not be a broker
				return nil
			}
			return toBroker(s, kit.Broker{ID: r.ID, Down: !alive})
		},
		Table: ui.Table[row]{
			ID:      func(r row) string { return fmt.Sprint(r.ID, " ", r.Voter()) },
			Words:   func(r row) string { return fmt.Sprint(r.ID, " ", r.Role) },
			Problem: func(r row) bool { return quorum.Trouble(r) != "" },
			Command: command("quorum"),
			Columns: []ui.Column[row]{
				{Title: "ID", Numeric: true, Cell: func(r row) ui.Text { return idCell(r.ID) }},
				{Title: "ROLE", Flash: true, Cell: func(r row) ui.Text { return ui.Plain(r.Role) }},
				{Title: "LOG END", Numeric: true, Cell: func(r row) ui.Text { return countCell(r.LogEndOffset) }},
				{Title: "LAG", Numeric: true, Cell: func(r row) ui.Text { return countCell(r.Lag) },
					Compare: ui.By(func(r row) int64 { return r.Lag })},
				{Title: "STATE", Shrink: 20, Cell: func(r row) ui.Text {
					switch trouble := quorum.Trouble(r); {
					case q.Stale:
						return ui.Dim("?")
					case trouble != "":
						return ui.Warning(trouble)
					}
					return ui.Dim("in sync")
				}},
			},
		},
	}
}

func featureList(s *kit.Session) ui.Screen {
	type row = kafka.FeatureLevel
	levels := poll(s, 5*time.Second, s.Cluster.Kafka.FeatureLevels)
	return &kit.List[row]{
		Session: s, Name: "features", Watches: kit.Watches{levels}, Rows: func() []row { return levels.Value }, Head: levels.Notice,
		Table: ui.Table[row]{
			ID: func(r row) string { return r.Name }, Command: command("features"),
			Columns: []ui.Column[row]{
				{Title: "FEATURE", Shrink: 24, Names: true, Cell: func(r row) ui.Text { return ui.Plain(r.Name) }},
				{Title: "LEVEL", Numeric: true, Flash: true, Cell: func(r row) ui.Text { return kit.Count(int(r.Level)) }},
				{Title: "RANGE", Cell: func(r row) ui.Text { return ui.Dim(fmt.Sprintf("%d-%d", r.Min, r.Max)) }},
				{Title: "MEANING", Shrink: 20, Cell: func(r row) ui.Text { return ui.Plain(quorum.Meaning(r)) }},
			},
		},
	}
}

// unconfirmed says that a list which only the controller changes may be out of date.
func unconfirmed(state *kit.Watch[live.State], width int) []ui.Text {
	if !state.Loaded() {
		return nil
	}
	return kit.ErrorAlert(width, themes.Bad, "", state.Value.NoController())
}

func fencedList(s *kit.Session) ui.Screen {
	type row = kafka.Broker
	fenced, state := poll(s, 2*time.Second, s.Cluster.Kafka.FencedBrokers), kit.Follow(s, s.Live.State)
	return &kit.List[row]{
		Session: s, Name: "fenced", Watches: kit.Watches{fenced, state}, Rows: func() []row { return fenced.Value },
		Head: func(width int) []ui.Text { return append(fenced.Notice(width), unconfirmed(state, width)...) },
		Note: func(r row, width int) []ui.Text {
			return append(ui.Strong(r.Addr()).Wrap(width), ui.Paragraph(width, themes.Dim, "A fenced broker is down, starting, "+
				"or cut off from the controller. One that was retired stays here until it is unregistered.")...)
		},
		Offers: func(r row, ok bool) []ui.Action {
			if !ok {
				return nil
			}
			return toBroker(s, kit.Broker{ID: r.ID, Down: true})
		},
		Table: ui.Table[row]{
			ID:      func(r row) string { return fmt.Sprint(r.ID, " ", r.Addr()) },
			Command: command("brokers", "fenced"), Empty: ui.Dim("No broker is fenced."),
			Columns: []ui.Column[row]{
				{Title: "ID", Numeric: true, Cell: func(r row) ui.Text { return idCell(r.ID) }},
				{Title: "ADDRESS", Shrink: 20, Cell: func(r row) ui.Text { return ui.Plain(r.Addr()) }},
				{Title: "RACK", Shrink: 16, Cell: func(r row) ui.Text { return ui.Plain(r.Rack) }},
			},
		},
	}
}

func eligibleList(s *kit.Session) ui.Screen {
	type row = quorum.Eligible
	state := kit.Follow(s, s.Live.State)
	eligible := poll(s, 2*time.Second, func(ctx context.Context) ([]row, error) {
		latest := s.Live.State.Latest()
		topology := latest.Value.Topology
		if !latest.Loaded() || latest.Stale {
			var err error
			topology, err = s.Cluster.Kafka.Topology(ctx)
			if err != nil {
				return nil, err
			}
		}
		return quorum.ReadEligible(ctx, s.Cluster.Kafka, topology.Topics)
	})
	return &kit.List[row]{
		Session: s, Name: "eligible", Watches: kit.Watches{eligible, state}, Rows: func() []row { return eligible.Value },
		Head: func(width int) []ui.Text { return append(eligible.Notice(width), unconfirmed(state, width)...) },
		Note: func(_ row, width int) []ui.Text {
			return ui.Paragraph(width, themes.Dim, "An eligible replica has every committed record, and may lead although it is "+
				"out of the ISR. One that is only last known stopped uncleanly, and may lack the newest.")
		},
		Offers: func(r row, ok bool) []ui.Action {
			if !ok {
				return nil
			}
			return []ui.Action{s.ToPartition("enter", r.TopicPartition)}
		},
		Table: ui.Table[row]{
			ID: func(r row) string { return r.String() }, Problem: row.Offline, Command: command("brokers", "eligible"),
			Empty: ui.Dim("None. The controller keeps them only while an ISR is below min.insync.replicas."),
			Columns: []ui.Column[row]{
				{Title: "PARTITION", Shrink: 24, Names: true, Cell: func(r row) ui.Text { return ui.Plain(r.String()) }},
				{Title: "LEADER", Cell: func(r row) ui.Text { return kit.LeaderCell(r.Partition) }},
				{Title: "ISR", Cell: func(r row) ui.Text { return kit.ISRCell(r.Partition) }},
				{Title: "ELIGIBLE", Cell: func(r row) ui.Text { return ui.Plain(human.IDs(r.Safe)) }},
				{Title: "LAST KNOWN", Cell: func(r row) ui.Text { return ui.Plain(human.IDs(r.LastKnown)) }},
			},
		},
	}
}
