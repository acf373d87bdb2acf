package groups

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"kwhere/internal/cluster"
	"kwhere/internal/groups"
	"kwhere/internal/live"
	"kwhere/internal/text/human"
	"kwhere/kafka"
	"kwhere/ui"
	"kwhere/views/kit"
)

func openGroups(s *kit.Session, _ kit.TopLevel) {
	s.Shell.Reset(kit.Keep(s, "groups", func() *groupsScreen { return newGroupsScreen(s, "") }))
}

func openOwners(s *kit.Session, about kit.Topic) {
	known := s.Live.Readers.Latest()
	if readers := known.Value.ByTopic[about.Name]; len(readers) == 1 && known.Err == nil {
		about.Group = cluster.Group{Group: readers[0]}.Key()
	}
	if about.Group.Name != "" {
		openGroup(s, kit.Group{Key: about.Group, Topic: about.Name, Partition: about.Partition})
	} else {
		s.Shell.Push(newGroupsScreen(s, about.Name))
	}
}

func openType(s *kit.Session, groupType string) {
	v := newGroupsScreen(s, "")
	v.Name, v.onlyType = groupType+" groups", groupType
	v.Table.Empty = ui.Dim("No " + v.Name + ", or none that you may describe. They need Kafka 4.1 or later.")
	s.Shell.Push(v)
}

// groupsScreen lists all groups, those of one type, or those that read one topic.
type groupsScreen struct {
	kit.List[groups.Summary]
	topic, onlyType string
	commits         *kit.Watch[commitTimes]
	feed            *groups.List
	summaries       *kit.Watch[[]groups.Summary]
	// readers is watched only with a topic.
	readers *kit.Watch[live.Readers]
	sweep   live.SweepProgress
}

func newGroupsScreen(s *kit.Session, topic string) *groupsScreen {
	type row = groups.Summary
	v := &groupsScreen{topic: topic, feed: s.GroupMonitor().NewList()}
	v.summaries = kit.Follow(s, v.feed.Feed, v.feed.Run)
	v.commits = watchCommitTimes(s, func() (described []cluster.Group) {
		for _, summary := range v.feed.Latest().Value {
			described = append(described, summary.Group)
		}
		return described
	})
	v.List = kit.List[row]{
		Session: s, Name: "groups", Watches: kit.Watches{v.summaries, v.commits},
		Rows: v.rows, Head: v.head, Offers: v.offers, OffersLast: v.links,
	}
	if topic != "" {
		v.readers = kit.Follow(s, s.Live.Readers, s.Live.PollReaders)
		v.Watches = append(v.Watches, v.readers)
	}
	v.Table = ui.Table[row]{
		ID: func(r row) string { return kit.GroupName(r.Key()) },
		Words: func(r row) string {
			return kit.GroupName(r.Key()) + " " + r.State + " " + groupStateCell(r).String() + " " + r.Type
		},
		Name:    func(r row) string { return r.Name },
		Command: func() []string { return []string{"groups"} },
		Problem: row.Troubled,
		Empty:   ui.Dim("No groups yet, or none that you may describe. One appears as soon as a consumer joins or commits."),
		Columns: []ui.Column[row]{
			{Title: "GROUP", Shrink: 20, Names: true, Cell: func(r row) ui.Text { return ui.Plain(kit.GroupName(r.Key())) },
				Compare: ui.By(func(r row) string { return r.Name })},
			{Title: "TYPE", Optional: 1, Cell: groupType},
			{Title: "STATE", Shrink: 11, Flash: true, Cell: groupStateCell,
				Compare: ui.By(func(r row) string { return groupStateCell(r).String() })},
			{Title: "MEMBERS", Numeric: true, Flash: true, Cell: memberCount, Compare: ui.By(func(r row) int { return len(r.Members) })},
			{Title: "LAG", Numeric: true, Cell: totalLagCell, Compare: ui.By(func(r row) int64 { return r.Lag.Offsets })},
			{Title: "LAST COMMIT", Numeric: true, Optional: 2, Luxury: true,
				Cell: func(r row) ui.Text { return commitAgeCell(v.commits, r.Group) }},
			{Title: "TREND", Optional: 3, Luxury: true, Cell: func(r row) ui.Text { return kit.TrendCell(r.Trend) }},
			{Title: "ASSIGNOR", Optional: 4, Luxury: true, Cell: func(r row) ui.Text { return ui.Dim(r.Assignor) }},
			{Title: "TOPICS", Shrink: 12, Names: true, Optional: 2,
				Cell: func(r row) ui.Text { return ui.Dim(strings.Join(r.Topics, ", ")) }},
		},
	}
	return v
}

func groupType(r groups.Summary) ui.Text {
	if r.Type == kafka.ClassicGroup && r.Protocol != "consumer" {
		return ui.Dim(cmp.Or(r.Protocol, "offsets only"))
	}
	return ui.Dim(r.Type)
}

func groupStateCell(r groups.Summary) ui.Text {
	switch {
	case r.Rebalancing():
		return ui.Warning("Rebalancing")
	case r.Stuck > 0:
		return ui.Warning("Stuck")
	case r.Waiting():
		return ui.Warning("Member away")
	case r.State == groups.StreamsNotReady:
		return ui.Warning(r.State)
	case r.State == "Empty":
		return ui.Dim(r.State)
	}
	return ui.Plain(r.State)
}

func memberCount(r groups.Summary) ui.Text {
	switch {
	case !r.Described:
		return nil
	case r.Err != nil:
		return kit.Missing(r.Err)
	}
	return kit.Count(len(r.Members))
}

func totalLagCell(r groups.Summary) ui.Text {
	switch {
	case !r.Described:
		return kit.Missing(nil)
	case r.Lag.Incomplete && r.Lag.Known:
		return ui.Warning("≥ " + human.Count(r.Lag.Offsets))
	case r.Lag.Incomplete || r.Commits == nil:
		return ui.Dim("?")
	case !r.Lag.Known:
		return ui.Dim("no commit")
	case r.Alarms > 0:
		return ui.Warning("! " + human.Count(r.Lag.Offsets))
	case r.Lag.Offsets == 0:
		return ui.Dim("0")
	}
	return kit.Count(r.Lag.Offsets)
}

// Update also says which groups are worth describing: those in view, or all that a sort or filter needs.
func (v *groupsScreen) Update(now time.Time) {
	sortedBy := v.Table.SortedBy()
	v.feed.ReadAll(v.Table.OnlyProblems() || sortedBy != "" && sortedBy != "GROUP")
	v.Filling = v.sweep.Running // as of the last update, so that a sweep's last rows count too
	v.sweep = v.feed.Progress()
	v.List.Update(now)
	var names []string
	for _, row := range v.Table.InView() {
		names = append(names, row.Name)
	}
	v.feed.Focus(names)
}

func (v *groupsScreen) rows() []groups.Summary {
	if v.onlyType != "" {
		return slices.DeleteFunc(slices.Clone(v.summaries.Value), func(g groups.Summary) bool { return g.Type != v.onlyType })
	}
	if v.topic == "" {
		return v.summaries.Value
	}
	v.Table.Empty = ui.Dim("No group owns or has committed a partition of " + v.topic + ".")
	if v.readers.Value.Unsure {
		v.Table.Empty = ui.Dim("No group is known to read " + v.topic + ", but not every group's topics can be seen at the moment.")
	}
	return groups.Reading(v.topic, v.summaries.Value, v.readers.Value)
}

func (v *groupsScreen) offers(row groups.Summary, ok bool) []ui.Action {
	if !ok {
		return nil
	}
	open := func() { v.Show(kit.Group{Key: row.Key(), Topic: v.topic}) }
	return append([]ui.Action{kit.Do("enter", "open", "show the group's partitions and members", open)},
		streamsActions(v.Session, row.Group.Group)...)
}

func (v *groupsScreen) links(row groups.Summary, ok bool) []ui.Action {
	if !ok {
		return nil
	}
	return v.Links(kit.Group{Key: row.Key(), Topic: v.topic})
}

// Render draws no empty table while the groups are unknown, since that would say that there are none.
func (v *groupsScreen) Render(width, height int) []ui.Text {
	switch {
	case !v.summaries.Loaded() || v.summaries.Err != nil && len(v.summaries.Value) == 0:
		return v.summaries.Notice(width)
	case v.topic != "" && v.Table.Len() == 0 && v.readersUnknown():
		return v.readers.Notice(width)
	}
	return v.List.Render(width, height)
}

func (v *groupsScreen) readersUnknown() bool {
	return !v.readers.Loaded() || v.readers.Err != nil && len(v.readers.Value.ByTopic[v.topic]) == 0
}

func (v *groupsScreen) head(width int) []ui.Text {
	head := v.summaries.Notice(width)
	if !v.summaries.Stale && v.summaries.Old(v.feed.Pace(v.summaries.Value)) {
		head = append(head, kit.AgeNotice(width, "states and lag", v.summaries.At)...)
	}
	head = append(head, kit.SweepNotice(width, "the members and lag of all groups", v.sweep)...)
	if v.topic == "" {
		return head
	}
	if v.summaries.Err == nil {
		head = append(head, v.readers.Notice(width)...)
	}
	return append([]ui.Text{ui.Cat(ui.Plain("groups that read "), ui.Strong(v.topic))}, head...)
}
