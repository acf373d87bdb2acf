package brokers

import (
	"slices"

	"kwhere/internal/cluster"
	"kwhere/internal/live"
	"kwhere/internal/text/human"
	"kwhere/internal/topics"
	"kwhere/kafka"
	"kwhere/themes"
	"kwhere/ui"
	"kwhere/views/kit"
)

// partitionsScreen lists the partitions of which one broker has a replica.
type partitionsScreen struct {
	kit.List[topics.Held]
	id      int32
	state   *kit.Watch[live.State]
	dirs    *kit.Watch[[]kafka.LogDir]
	readers *kit.Watch[live.Readers]
	fenced  *kit.Watch[[]kafka.Broker]

	// These are as of the rows.
	sizes       map[kafka.TopicPartition]int64
	held, leads int
	health      cluster.Health
}

func openBroker(s *kit.Session, about kit.Broker) { openReplica(s, kit.Replica{Broker: about.ID}) }

func openReplica(s *kit.Session, about kit.Replica) {
	type row = topics.Held
	v := &partitionsScreen{
		id: about.Broker, state: kit.Follow(s, s.Live.State), dirs: watchLogDirs(s),
		readers: kit.Follow(s, s.Live.Readers, s.Live.PollReaders), fenced: watchFenced(s),
	}
	v.List = kit.List[row]{
		Session: s, Name: cluster.BrokerName(v.id), Watches: kit.Watches{v.state, v.dirs, v.readers, v.fenced},
		Rows: v.rows, Head: v.head, Offers: v.offers,
	}
	readBy := func(r row) ui.Text { return kit.ReadBy(v.readers.Value, r.Topic) }
	trouble := func(r row) ui.Text { return kit.TroubleCell(r.Partition, v.state.Value.MinISR[r.Topic]) }
	v.Table = ui.Table[row]{
		ID:   func(r row) string { return r.String() },
		Name: func(r row) string { return r.String() },
		Words: func(r row) string {
			return ui.Join(ui.Space(1), ui.Plain(r.String()), v.role(r), trouble(r), readBy(r)).String()
		},
		Problem: func(r row) bool { return r.Health.Troubled() },
		Empty:   ui.Dim("It holds no replica of a topic that you may describe."),
		Columns: []ui.Column[row]{
			{Title: "PARTITION", Shrink: 20, Names: true, Cell: func(r row) ui.Text { return ui.Plain(r.String()) },
				Compare: func(a, b row) int { return a.Compare(b.TopicPartition) }},
			{Title: "ROLE", Flash: true, Cell: v.role, Compare: ui.By(func(r row) string { return v.role(r).String() })},
			{Title: "LEADER", Numeric: true, Optional: 5, Flash: true, Cell: func(r row) ui.Text { return kit.LeaderCell(r.Partition) }},
			{Title: "REPLICAS", Flash: true, Cell: func(r row) ui.Text { return kit.ReplicasCell(r.Partition) }},
			{Title: "HEALTH", Optional: 1, Flash: true, Cell: trouble},
			{Title: "SIZE", Numeric: true, Optional: 3, Cell: v.size,
				Compare: ui.By(func(r row) int64 { return v.sizes[r.TopicPartition] })},
			{Title: "READ BY", Shrink: 12, Names: true, Optional: 2, Cell: readBy},
		},
	}
	if about.Topic != "" {
		v.Table.Select(about.String())
		v.Table.Center()
	}
	s.Shell.Push(v)
}

func (v *partitionsScreen) rows() []topics.Held {
	v.sizes = map[kafka.TopicPartition]int64{}
	for _, dir := range v.dirs.Value {
		for _, replica := range dir.Replicas {
			if dir.Broker == v.id && !replica.Future && !v.dirs.Stale {
				v.sizes[replica.TopicPartition] = replica.Bytes
			}
		}
	}
	rows := topics.HeldBy(v.state.Value, v.id)
	v.held, v.leads, v.health = len(rows), 0, cluster.Health{}
	for _, r := range rows {
		if r.Leader == v.id {
			v.leads++
		}
		v.health = v.health.Plus(r.Health)
	}
	return rows
}

func (v *partitionsScreen) alive() bool {
	_, alive := v.state.Value.Broker(v.id)
	return alive
}

func (v *partitionsScreen) role(r topics.Held) ui.Text {
	switch {
	case !v.alive():
		return ui.Bad("down")
	case r.Leader == v.id:
		return ui.Plain("leader")
	case slices.Contains(r.Adding, v.id):
		return ui.Accent("moving in")
	case !slices.Contains(r.ISR, v.id):
		return ui.Warning("out of sync")
	}
	return ui.Dim("follower")
}

func (v *partitionsScreen) size(r topics.Held) ui.Text {
	if size, known := v.sizes[r.TopicPartition]; known {
		return ui.Plain(human.Bytes(size))
	}
	if !v.alive() {
		return nil
	}
	return kit.Missing(v.dirs.Err)
}

// offers has none of a topic's links, whose keys would mean something else on a broker.
func (v *partitionsScreen) offers(row topics.Held, ok bool) (actions []ui.Action) {
	if ok {
		actions = append(actions, v.ToPartition("enter", row.TopicPartition), v.ToLeader(row.Partition))
	}
	return append(actions, v.Links(kit.Broker{ID: v.id, Down: !v.alive()})...)
}

func (v *partitionsScreen) head(width int) []ui.Text {
	state := v.state.Value
	broker, _ := state.Broker(v.id)
	facts := []ui.Text{ui.Strong(v.Name)}
	if absence, absent := state.Absences[v.id]; absent {
		broker, facts = absence.Broker, append(facts, downSince(absence))
	}
	if i := slices.IndexFunc(v.fenced.Value, func(b kafka.Broker) bool { return b.ID == v.id }); i >= 0 && broker.Host == "" {
		broker = v.fenced.Value[i]
	}
	if broker.Host != "" {
		facts = append(facts, ui.Plain(broker.Addr()))
	}
	if broker.Rack != "" {
		facts = append(facts, ui.Plain("rack "+broker.Rack))
	}
	facts = append(facts, ui.Plain("leads "+human.Count(v.leads)+" of "+human.Plural(v.held, "partition")), kit.HealthText(v.health))
	return slices.Concat(ui.Facts(facts...).Wrap(width), v.state.Notice(width),
		kit.ErrorAlert(width, themes.Warning, "READ BY may lack a group: ", v.readers.Err))
}
