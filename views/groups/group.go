package groups

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"time"

	"kwhere/internal/cluster"
	"kwhere/internal/explain/lag"
	"kwhere/internal/explain/rebalance"
	"kwhere/internal/groups"
	"kwhere/internal/text/human"
	"kwhere/kafka"
	"kwhere/themes"
	"kwhere/ui"
	"kwhere/views/kit"
)

// movedFor is how long a partition stays marked after it has changed hands.
const movedFor = 30 * time.Second

// openGroup starts with the cursor on the subject's topic and partition.
func openGroup(s *kit.Session, about kit.Group) {
	v := &Screen{groupView: newGroupView(s, about.Key), tabs: kit.Tabs{Names: []string{"partitions", "members"}}}
	v.progress = kit.Follow(s, v.feeds.Progress, v.feeds.RunProgress)
	v.readiness = watchReadiness(s, v.feeds)
	v.commits = watchCommitTimes(s, func() []cluster.Group { return []cluster.Group{v.feeds.Ownership().Group} })
	v.partitions, v.members = v.newPartitionTable(), v.newMemberTable()
	if about.Topic != "" {
		start := kafka.TopicPartition{Topic: about.Topic}
		if about.Partition != nil {
			start.Partition = *about.Partition
		}
		v.partitions.Select(start.String())
	}
	s.Shell.Push(v)
}

// Screen has a group's partitions or its members, and under them its recent rebalances.
type Screen struct {
	groupView
	progress  *kit.Watch[groups.Progress]
	readiness *kit.Watch[string]
	commits   *kit.Watch[commitTimes]
	ownership cluster.Ownership
	moved     map[kafka.TopicPartition]kafka.Member

	partitions ui.Table[claimRow]
	members    ui.Table[kafka.Member]
	tabs       kit.Tabs
	// tabChosen is set once the kind of group has decided which tab comes first.
	tabChosen bool
}

// Title implements [ui.Screen].
func (v *Screen) Title() string { return kit.GroupName(v.key) }

// Open implements [ui.Screen].
func (v *Screen) Open(ctx context.Context) {
	v.groupView.Open(ctx)
	v.feeds.Focus(nil)
	kit.Watches{v.progress, v.readiness, v.commits}.Open(ctx)
}

// Update implements [ui.Screen].
func (v *Screen) Update(now time.Time) {
	described, progressed := v.update(now), v.progress.Update()
	kit.Watches{v.readiness, v.commits}.Update()
	v.moved = v.history.MovedSince(now.Add(-movedFor))
	if described || progressed {
		v.setRows()
	}
	if !v.showsMembers() {
		v.feeds.Focus(v.partitionsInView())
	}
}

func (v *Screen) setRows() {
	v.ownership = v.feeds.Ownership()
	rows := make([]claimRow, len(v.ownership.Claims))
	for i, claim := range v.ownership.Claims {
		replicas, known := v.progress.Value.Topology.Partition(claim.TopicPartition)
		rows[i] = claimRow{claim, replicas, known, v.progress.Value.Lag.Partitions[claim.TopicPartition]}
	}
	partitions := make([]kafka.TopicPartition, len(rows))
	for i, row := range rows {
		partitions[i] = row.TopicPartition
	}
	v.onlyTopic = onlyTopicOf(partitions)
	v.partitions.Columns[0] = v.partitionColumn()
	v.partitions.SetRows(rows)
	v.partitions.Empty, v.members.Empty = noPartitions(v.ownership.Group), noMembers(v.ownership.Group)
	v.members.SetRows(v.ownership.Members)
	// A group that reads no partitions, such as Connect's, starts on its members.
	if !v.tabChosen && v.ownership.Protocol != "" {
		v.tabChosen = true
		if !v.ownership.ReadsPartitions() {
			v.tabs.Current = 1
		}
	}
}

func noPartitions(group cluster.Group) ui.Text {
	switch {
	case group.Commits == nil:
		return ui.Dim("Its commits are not known.")
	case group.Err != nil || group.HidesTopics():
		return ui.Dim("The group has no commit that we can see, and what it owns is not known.")
	case !group.ReadsPartitions() && len(group.Members) > 0:
		return ui.Dim("The group has no commits, and its assignments are not partitions.")
	}
	return ui.Dim("The group owns no partition, and has no commit in a topic that you may describe.")
}

func noMembers(group cluster.Group) ui.Text {
	if group.Err != nil {
		return ui.Dim("Its members are not known.")
	}
	return ui.Dim("No members. A consumer that picks its own partitions with assign() is never one.")
}

func (v *Screen) partitionsInView() (partitions []kafka.TopicPartition) {
	for _, row := range v.partitions.InView() {
		partitions = append(partitions, row.TopicPartition)
	}
	return partitions
}

func (v *Screen) showsMembers() bool { return v.tabs.Current == 1 }

// Actions implements [ui.Screen].
func (v *Screen) Actions() []ui.Action {
	about := kit.Group{Key: v.key}
	actions := append(v.tabs.Actions(), streamsActions(v.Session, v.ownership.Group.Group)...)
	if v.showsMembers() {
		subjects := []kit.Subject{about}
		if member, ok := v.members.Selected(); ok && member.ClientID != "" {
			subjects = append(subjects, kit.Client{ID: member.ClientID})
		}
		return slices.Concat(actions, v.toMembersPartition(), v.Links(subjects...), v.members.Actions(v.Shell))
	}
	if row, ok := v.partitions.Selected(); ok {
		about.Topic, about.Partition = row.Topic, &row.Partition
		open := func() { v.Show(kit.Topic{Name: row.Topic, Partition: &row.Partition, Group: v.key}) }
		actions = append(actions, kit.Quiet(kit.Do("enter", "topic", "open the topic of this row", open)))
		atCommit := v.ToCommit(row.Claim)
		atCommit.Keys = slices.Insert(atCommit.Keys, 0, "m")
		if !row.hasReplicas { // they come a moment after the rows
			row.replicas, _ = v.Live.State.Latest().Value.Partition(row.TopicPartition)
		}
		if slices.ContainsFunc(row.analysis.Findings, func(f lag.Finding) bool { return f.Kind == lag.OpenTransaction }) {
			actions = append(actions, v.ToTransaction(kit.TransactionOf(-1, row.TopicPartition)))
		}
		actions = append(actions, atCommit, v.ToLeader(row.replicas))
	}
	return slices.Concat(actions, v.Links(about), v.partitions.Actions(v.Shell))
}

func (v *Screen) toMembersPartition() []ui.Action {
	member, ok := v.members.Selected()
	if !ok || len(member.Assigned) == 0 {
		return nil
	}
	return []ui.Action{kit.Quiet(kit.Do("enter", "partition", "show the member's first partition", func() {
		v.tabs.Current = 0
		v.partitions.Select(member.Assigned[0].String())
	}))}
}

// Render implements [ui.Screen].
func (v *Screen) Render(width, height int) []ui.Text {
	if !v.group.Loaded() {
		return v.group.Notice(width)
	}
	head := slices.Concat(v.summary().Wrap(width), v.notices(width))
	head = append(head[:min(len(head), height/3)], v.tabs.Render(width, v.remark()))
	table, rows, detail := v.partitions.Render, v.partitions.Len(), v.lagDetail(width)
	if v.showsMembers() {
		table, rows, detail = v.members.Render, v.members.Len(), v.memberDetail(width)
	}
	detail = detail[:min(len(detail), height/3)]
	room := height - len(head) - len(detail)

	// A header, and a footer if there is a filter. The history keeps two fifths of a short screen.
	const minRoomForHistory = 10
	tableRoom := room
	if room >= minRoomForHistory {
		tableRoom = min(rows+2, room*3/5)
	}
	body := table(width, tableRoom)
	body = append(body, v.historyLines(width, room-len(body))...)
	return slices.Concat(head, ui.Fill(body, room), detail)
}

func (v *Screen) summary() ui.Text {
	group := v.ownership.Group
	facts := []ui.Text{ui.Strong(group.Name), v.state(), ui.Dim(groupKind(group.Group)), ui.Plain(group.Assignor)}
	if group.Err == nil {
		facts = append(facts, ui.Plain(human.Plural(len(group.Members), "member")))
	}
	if idle := len(v.ownership.Idle()); idle > 0 && !group.Rebalancing() {
		facts = append(facts, ui.Plain(human.Count(idle)+" idle"))
	}
	progress := v.progress.Value
	if stuck := progress.Lag.Stuck; stuck > 0 && !v.progress.Stale {
		facts = append(facts, ui.Warning(human.Plural(stuck, "partition")+" stuck"))
	}
	if total := progress.TotalLag(group); total.Known {
		lag := "lag "
		if total.Incomplete {
			lag += "≥ "
		}
		trend := progress.Lag.Trend
		parts := []ui.Text{ui.Plain(lag + human.Count(total.Offsets))}
		if len(trend.Lags) > 1 && slices.Max(trend.Lags) > 0 && !v.progress.Stale {
			parts = append(parts, ui.Sparkline(8, trend.Lags, themes.Accent), trendText(trend))
		}
		facts = append(facts, ui.Join(ui.Space(1), parts...))
	}
	return ui.Facts(append(facts, v.topicFact())...)
}

// groupKind is empty for the usual: a classic group of consumers.
func groupKind(group kafka.Group) string {
	switch {
	case group.Type == kafka.ConsumerGroup && group.Epoch >= 0:
		return "KIP-848, epoch " + strconv.Itoa(int(group.Epoch))
	case group.Type != kafka.ClassicGroup:
		return group.Type
	case group.Protocol == "consumer", group.State == groups.Gone:
		return ""
	}
	return cmp.Or(group.Protocol, "offsets only")
}

func (v *Screen) notices(width int) []ui.Text {
	lines := v.groupView.notices(width)
	if v.ownership.State == groups.StreamsNotReady {
		lines = append(lines, readinessNotice(width, v.readiness.Value)...)
	}
	if v.progress.Err != nil && !v.group.Stale {
		lines = append(lines, v.progress.Notice(width)...)
	}
	return lines
}

func (v *Screen) remark() ui.Text {
	switch {
	case v.ownership.AssignmentsHidden() && v.ownership.ReadsPartitions():
		return ui.Warning("last known owners: hidden while it rebalances")
	case v.showsMembers():
		return nil
	}
	if legend, age := v.arrowLegend(), commitAge(v.commits, v.key); legend.Width() > 0 || age == "" {
		return legend
	}
	return ui.Dim("last commit " + commitAge(v.commits, v.key))
}

// historyLines has lanes for the partitions in view, and as many events as fit.
func (v *Screen) historyLines(width, height int) []ui.Text {
	if height < 2 {
		return nil
	}
	const minEvents = 2
	partitions := v.partitionsInView()
	if v.showsMembers() {
		partitions = nil
	}
	if fit := max(height-minEvents-1, 0); len(partitions) > fit {
		selected, _ := v.partitions.Selected()
		from := min(max(slices.Index(partitions, selected.TopicPartition)-fit/2, 0), len(partitions)-fit)
		partitions = partitions[from : from+fit]
	}
	lines := []ui.Text{ui.Rule(width, ui.Strong("rebalances"), nil)}
	if len(partitions) > 0 {
		l := v.newLanes(width, partitions).byTime(min(v.fittingSpan(), 5*time.Minute), time.Time{})
		if l.crowded() {
			l = l.byEvent(time.Time{})
		}
		lines = append([]ui.Text{l.rule("ownership")}, l.lines(partitions)...)
	}
	return append(lines, v.recentEvents(width, height-len(lines))...)
}

func (v *Screen) recentEvents(width, height int) (lines []ui.Text) {
	var trouble []ui.Text
	if err := v.journal.Err; err != nil && !errors.Is(err, errors.ErrUnsupported) && !v.group.Stale {
		trouble = ui.Hang(width, ui.Space(2), ui.Warning(err.Error()))
	}
	names := memberNames(v.history.Events)
	for _, event := range slices.Backward(v.history.Events) {
		if len(lines) >= height {
			break
		}
		when := ui.Cat(ui.Space(2), ui.Dim(human.Recent(event.At, v.now)), ui.Space(2))
		lines = append(lines, ui.Cat(when, names.Abridge(eventText(event), width-when.Width())))
		if event.Missing > 0 {
			lines = append(lines, ui.Cat(ui.Space(12), ui.Dim(event.MissingSentence())))
		}
	}
	if len(lines) == 0 && trouble == nil {
		lines = ui.Hang(width, ui.Space(2), v.noEvents())
	}
	return append(lines[:min(len(lines), max(height-len(trouble), 1))], trouble...)
}

func eventText(event rebalance.Event) ui.Text {
	var phrases []ui.Text
	for _, phrase := range event.Summary() {
		phrases = append(phrases, ui.Plain(phrase))
	}
	return ui.Facts(phrases...)
}
