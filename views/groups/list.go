package groups

import (
	"cmp"
	"context"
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

// groupsScreen lists all groups, or those that read one topic.
type groupsScreen struct {
	*kit.Session
	topic    string
	feed     *groups.List
	snapshot live.Snapshot[[]groups.Summary]
	table    ui.Table[groups.Summary]
	versions kit.Versions
	opened   time.Time
	all      live.SweepProgress
}

func newGroupsScreen(s *kit.Session, topic string) *groupsScreen {
	type row = groups.Summary
	v := &groupsScreen{Session: s, topic: topic, feed: monitorOf(s).NewList()}
	v.table = ui.Table[row]{
		ID: func(r row) string { return kit.GroupName(r.Key()) },
		Words: func(r row) string {
			return kit.GroupName(r.Key()) + " " + r.State + " " + groupStateCell(r).String() + " " + r.Type
		},
		Copy:    func(r row) string { return r.Name },
		Problem: groupInTrouble,
		Empty:   ui.Dim("No groups yet, or none that we may describe. One appears as soon as a consumer joins or commits."),
		Columns: []ui.Column[row]{
			{Title: "GROUP", Shrink: 20, Names: true, Cell: func(r row) ui.Text { return ui.Plain(kit.GroupName(r.Key())) }, Compare: ui.By(func(r row) string { return r.Name })},
			{Title: "TYPE", Optional: 1, Cell: groupType},
			{Title: "STATE", Shrink: 11, Flash: true, Cell: groupStateCell, Compare: ui.By(func(r row) string { return groupStateCell(r).String() })},
			{Title: "MEMBERS", Numeric: true, Flash: true, Cell: memberCount, Compare: ui.By(func(r row) int { return len(r.Members) })},
			{Title: "LAG", Numeric: true, Cell: totalLagCell, Compare: ui.By(func(r row) int64 { return r.Lag.Offsets })},
			{Title: "TREND", Optional: 3, Cell: func(r row) ui.Text { return kit.TrendCell(r.Trend) }},
			{Title: "ASSIGNOR", Optional: 4, Cell: func(r row) ui.Text { return ui.Dim(r.Assignor) }},
			{Title: "TOPICS", Shrink: 12, Names: true, Optional: 2, Cell: func(r row) ui.Text { return ui.Dim(strings.Join(r.Topics, ", ")) }},
		},
	}
	return v
}

func groupInTrouble(r groups.Summary) bool {
	unread := r.Err != nil || r.Lag.Incomplete || r.Described && r.Commits == nil
	return unread || r.Alarms > 0 || r.Rebalancing() || r.Waiting() || r.State == streamsNotReady || abandoned(r)
}

// streamsNotReady is the state of a Streams group that runs no task, since its topics are missing or do not fit.
const streamsNotReady = "NotReady"

// abandoned reports lag that nobody is there to read.
func abandoned(r groups.Summary) bool { return r.Lag.Offsets > 0 && len(r.Members) == 0 }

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
	case r.State == streamsNotReady:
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

func (v *groupsScreen) Title() string { return "groups" }

func (v *groupsScreen) Open(ctx context.Context) {
	v.opened = time.Now()
	v.Shell.Go(ctx, v.feed.Run)
	if v.topic != "" {
		v.Shell.Go(ctx, v.Live.PollReaders)
	}
}

func (v *groupsScreen) Update(time.Time) {
	sortedBy := v.table.SortedBy()
	v.feed.ReadAll(v.table.OnlyProblems() || sortedBy != "" && sortedBy != "GROUP")
	setRows := v.table.SetRows
	if v.all.Running {
		setRows = v.table.SetLateRows
	}
	v.all = v.feed.Progress()
	v.snapshot = v.feed.Latest()
	if readers := v.Live.Readers.Latest(); v.versions.Moved(v.snapshot.Version, readers.Version) {
		rows := v.snapshot.Value
		if v.topic != "" {
			rows = slices.DeleteFunc(slices.Clone(rows), func(r groups.Summary) bool {
				return !r.Reads(v.topic) && !slices.ContainsFunc(readers.Value.ByTopic[v.topic], func(g kafka.Group) bool {
					return cluster.Group{Group: g}.Key() == r.Key()
				})
			})
			v.table.Empty = ui.Dim("No group owns or has committed a partition of " + v.topic + ".")
			if readers.Value.Unsure {
				v.table.Empty = ui.Dim("No group is known to read " + v.topic + ", but not every group's topics can be seen at the moment.")
			}
		}
		setRows(rows)
	}
	var names []string
	for _, row := range v.table.InView() {
		names = append(names, row.Name)
	}
	v.feed.Focus(names)
}

func (v *groupsScreen) Actions() []ui.Action {
	row, ok := v.table.Selected()
	if !ok {
		return v.table.Actions(v.Shell)
	}
	about := kit.Group{Key: row.Key(), Topic: v.topic}
	open := kit.Do("enter", "open", "show the group's partitions and members", func() { openGroup(v.Session, about) })
	return slices.Concat([]ui.Action{open}, v.table.Actions(v.Shell), v.Links(about))
}

func (v *groupsScreen) Render(width, height int) []ui.Text {
	head := kit.FeedNotice(width, v.snapshot)
	if !v.snapshot.Loaded() || v.snapshot.Err != nil && len(v.snapshot.Value) == 0 {
		return head
	}
	if pace := v.feed.Pace(v.snapshot.Value); !v.snapshot.Stale && kit.IsOld(v.snapshot, pace, v.opened) {
		head = append(head, kit.AgeNotice(width, "states and lag", v.snapshot.At)...)
	}
	head = append(head, kit.SweepNotice(width, "the members and lag of all groups", v.all)...)
	if v.topic != "" {
		readers := v.Live.Readers.Latest()
		if v.table.Len() == 0 && (!readers.Loaded() || readers.Err != nil && len(readers.Value.ByTopic[v.topic]) == 0) {
			return kit.FeedNotice(width, readers) // which is not the same as none
		}
		if v.snapshot.Err == nil {
			head = append(head, kit.FeedNotice(width, readers)...)
		}
		head = append([]ui.Text{ui.Cat(ui.Plain("groups that read "), ui.Strong(v.topic))}, head...)
	}
	return kit.WithHeader(head, width, height, v.table.Render)
}
