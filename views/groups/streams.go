package groups

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"kwhere/internal/cluster"
	"kwhere/internal/groups"
	"kwhere/internal/live"
	"kwhere/internal/text/human"
	"kwhere/internal/text/lazyregexp"
	"kwhere/kafka"
	"kwhere/themes"
	"kwhere/ui"
	"kwhere/views/kit"
)

// watchReadiness says why a Streams group is not ready, for as long as it is not.
func watchReadiness(s *kit.Session, feeds *groups.Group) *kit.Watch[string] {
	return kit.Poll(s, live.Every[string](time.Second), func(ctx context.Context, _ string) (string, error) {
		return groups.WhyNotReady(ctx, s.Cluster, feeds.Members.Latest().Value), nil
	})
}

func readinessNotice(width int, why string) []ui.Text {
	if why == "" {
		return nil
	}
	return ui.Alert(width, themes.Warning, why)
}

// streamsActions lead from a Streams group to its tasks and its topology.
func streamsActions(s *kit.Session, group kafka.Group) []ui.Action {
	if group.Type != kafka.StreamsGroup {
		return nil
	}
	return []ui.Action{
		kit.Do("T", "tasks", "list the Streams group's tasks, and who has each", func() { openTasks(s, group.Name) }),
		kit.Do("S", "subtopologies", "list the Streams group's subtopologies and their topics", func() { openTopology(s, group.Name) }),
	}
}

// streamsState is one reading of a Streams group.
type streamsState struct {
	groups.Streams
	tasks       []groups.StreamsTask
	whyNotReady string
}

func watchStreams(s *kit.Session, name string) *kit.Watch[streamsState] {
	return kit.Poll(s, live.Every[streamsState](2*time.Second), func(ctx context.Context, _ streamsState) (streamsState, error) {
		streams, err := groups.StreamsNamed(ctx, s.Cluster, name)
		if streams.Name == "" {
			return streamsState{}, cluster.WithoutPartial(err)
		}
		tasks, tasksErr := streams.Tasks(ctx, s.Cluster)
		return streamsState{streams, tasks, groups.WhyNotReady(ctx, s.Cluster, streams.Group.Group)}, kafka.Partial(err, tasksErr)
	})
}

// streamsHead ends its summary with a count of what the screen lists.
func streamsHead(watch *kit.Watch[streamsState], listed func(streamsState) string) func(int) []ui.Text {
	return func(width int) []ui.Text {
		v := watch.Value
		summary := ui.Facts(ui.Strong(v.Name), ui.Plain(v.State), ui.Plain(human.Plural(len(v.Members), "member")), ui.Plain(listed(v)))
		return slices.Concat(summary.Wrap(width), watch.Notice(width), readinessNotice(width, v.whyNotReady))
	}
}

func (v streamsState) taskCount() string { return human.Plural(len(v.tasks), "task") }

func (v streamsState) subtopologyCount() string {
	if len(v.Subtopologies) == 1 {
		return "1 subtopology"
	}
	return human.Count(len(v.Subtopologies)) + " subtopologies"
}

// threadsClient is the client id of a Streams thread: the instance's own, which by default ends in a UUID, and the thread's number.
var threadsClient = lazyregexp.New(`^(?:.*-([0-9a-f]{8})(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|(.+))-StreamThread-(\d+)-consumer$`)

// threadName keeps of a member's name what differs within its group.
func threadName(m kafka.Member) string {
	if parts := threadsClient.FindStringSubmatch(cluster.MemberName(m)); parts != nil {
		return parts[1] + parts[2] + " thread " + parts[3]
	}
	return cluster.MemberName(m)
}

func namesOf(members []kafka.Member, name func(kafka.Member) string) string {
	names := make([]string, len(members))
	for i, m := range members {
		names[i] = name(m)
	}
	return strings.Join(names, ", ")
}

func taskList(tasks []kafka.Task) string { return strings.Trim(fmt.Sprint(tasks), "[]") }

func openTasks(s *kit.Session, group string) {
	type row = groups.StreamsTask
	watch := watchStreams(s, group)
	s.Shell.Push(&kit.List[row]{
		Session: s, Name: "tasks", Watches: kit.Watches{watch}, Rows: func() []row { return watch.Value.tasks },
		Head: streamsHead(watch, streamsState.taskCount), Note: taskDetail,
		Offers: func(r row, ok bool) []ui.Action {
			if !ok || len(r.Inputs) == 0 {
				return nil
			}
			return []ui.Action{s.ToPartition("enter", r.Inputs[0])}
		},
		Table: ui.Table[row]{
			ID: func(r row) string { return r.String() },
			Words: func(r row) string {
				return strings.Join([]string{r.String(), activeCell(r).String(), fullActive(r), partitionList(r.Inputs)}, " ")
			},
			Problem:    func(r row) bool { return r.Active == nil || r.Active.Away || r.Target != nil },
			Command:    func() []string { return []string{"groups", "tasks", "--", group} },
			Empty:      ui.Dim("No tasks: none of its input topics exists."),
			NamedBelow: true,
			Columns: []ui.Column[row]{
				{Title: "TASK", Cell: func(r row) ui.Text { return ui.Plain(r.String()) }},
				{Title: "ACTIVE", Shrink: 22, Names: true, Flash: true, Cell: activeCell, Export: fullActive,
					Compare: ui.By(func(r row) string { return activeCell(r).String() })},
				{Title: "LAG", Numeric: true, Compare: ui.By(func(r row) int64 { return r.Lag.Offsets }), Cell: func(r row) ui.Text {
					return totalLagCell(groups.Summary{Group: watch.Value.Group, Described: true, Lag: r.Lag})
				}},
				{Title: "STANDBY", Shrink: 14, Names: true, Optional: 2,
					Cell:   func(r row) ui.Text { return ui.Plain(namesOf(r.Standbys, threadName)) },
					Export: func(r row) string { return namesOf(r.Standbys, cluster.MemberName) }},
				{Title: "READS", Shrink: 20, Names: true, Optional: 1,
					Cell: func(r row) ui.Text { return ui.Dim(partitionList(r.Inputs)) }},
			},
		},
	})
}

func activeCell(t groups.StreamsTask) ui.Text { return activeText(t, threadName) }

func fullActive(t groups.StreamsTask) string { return activeText(t, cluster.MemberName).String() }

func activeText(t groups.StreamsTask, name func(kafka.Member) string) ui.Text {
	switch {
	case t.Active == nil:
		return ui.Warning("nobody")
	case t.Active.Away:
		return ui.Warning("waits for " + name(*t.Active))
	case t.Target != nil:
		return ui.Warning(name(*t.Active) + " →")
	}
	return ui.Plain(name(*t.Active))
}

func taskDetail(t groups.StreamsTask, width int) []ui.Text {
	lines := []ui.Text{ui.Rule(width, ui.Strong("task "+t.String()), nil)}
	field := func(label, value string) {
		if value != "" {
			lines = append(lines, ui.Hang(width, ui.Dim("  "+label).Fit(13), ui.Plain(value))...)
		}
	}
	if m := t.Active; m != nil {
		field("active", strings.TrimSpace(fmt.Sprintf("%s on %s %s", cluster.MemberName(*m), m.Host, m.Streams.Endpoint)))
	}
	if t.Target != nil {
		field("moves to", cluster.MemberName(*t.Target))
	}
	field("standby", namesOf(t.Standbys, cluster.MemberName))
	field("warming up", namesOf(t.Warmups, cluster.MemberName))
	field("reads", partitionList(t.Inputs))
	return lines
}

func openTopology(s *kit.Session, group string) {
	type row = groups.StreamsTopic
	watch := watchStreams(s, group)
	s.Shell.Push(&kit.List[row]{
		Session: s, Name: "subtopologies", Watches: kit.Watches{watch}, Rows: func() []row { return watch.Value.Topics },
		Head: streamsHead(watch, streamsState.subtopologyCount),
		Offers: func(r row, ok bool) []ui.Action {
			if !ok || r.Err != nil {
				return nil
			}
			return []ui.Action{kit.Do("enter", "topic", "open the topic of this row", func() { s.Show(kit.Topic{Name: r.Name}) })}
		},
		Table: ui.Table[row]{
			ID:      func(r row) string { return r.Subtopology + " " + r.Role + " " + r.Name },
			Name:    func(r row) string { return r.Name },
			Problem: func(r row) bool { return r.Err != nil || r.Misfit() },
			Command: func() []string { return []string{"groups", "topology", "--", group} },
			Columns: []ui.Column[row]{
				{Title: "SUBTOPOLOGY", Cell: func(r row) ui.Text { return ui.Plain(r.Subtopology) }},
				{Title: "ROLE", Cell: func(r row) ui.Text { return ui.Dim(r.Role) }},
				{Title: "TOPIC", Shrink: 24, Names: true, Cell: func(r row) ui.Text { return ui.Plain(r.Name) }},
				{Title: "PARTITIONS", Numeric: true, Flash: true, Cell: topicPartitionsCell},
			},
		},
	})
}

func topicPartitionsCell(t groups.StreamsTopic) ui.Text {
	switch {
	case t.Missing():
		return ui.Bad("missing")
	case t.Err != nil:
		return kit.Missing(t.Err)
	case t.Misfit():
		return ui.Bad(fmt.Sprintf("%d, needs %d", t.Partitions, t.Needed))
	}
	return kit.Count(t.Partitions)
}
