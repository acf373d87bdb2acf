package groups

import (
	"slices"
	"strconv"
	"strings"

	"kwhere/internal/cluster"
	"kwhere/kafka"
	"kwhere/themes"
	"kwhere/ui"
	"kwhere/views/kit"
)

func (v *Screen) newMemberTable() ui.Table[kafka.Member] {
	type row = kafka.Member
	return ui.Table[row]{
		ID: func(m row) string { return m.ID },
		Words: func(m row) string {
			return strings.Join([]string{m.ID, m.InstanceID, m.ClientID, m.Host, v.assignedCell(m).String()}, " ")
		},
		Name:       cluster.MemberName,
		Command:    v.command,
		Caveats:    v.notices,
		NamedBelow: true,
		Problem: func(m row) bool {
			return m.Err != nil || m.Away || v.ownership.IsIdle(m) || v.ownership.IsReconciling(m)
		},
		Columns: []ui.Column[row]{
			{Title: "MEMBER", Shrink: 18, Names: true, Cell: v.memberText, Compare: ui.By(cluster.MemberName), Export: cluster.MemberName},
			{Title: "HOST", Optional: 2, Cell: func(m row) ui.Text { return ui.Plain(m.Host) },
				Compare: ui.By(func(m row) string { return m.Host })},
			{Title: "LAG", Numeric: true, Optional: 3, Cell: v.memberLagCell,
				Compare: ui.By(func(m row) int64 { return v.memberLag(m).Offsets })},
			{Title: "ASSIGNED", Shrink: 16, Names: true, Flash: true, Cell: v.assignedCell,
				Compare: ui.By(func(m row) int { return len(m.Assigned) })},
			{Title: "TARGET", Shrink: 16, Names: true, Optional: 1, Cell: v.targetCell},
			{Title: "ID", Shrink: 30, Names: true, Optional: 4, Cell: func(m row) ui.Text { return ui.Dim(m.ID) }},
		},
	}
}

func (v *Screen) assignedCell(m kafka.Member) ui.Text {
	switch {
	case !v.ownership.ReadsPartitions():
		return ui.Dim("not partitions")
	case m.Err != nil:
		return ui.Warning("unreadable")
	case m.Away && len(m.Assigned) == 0:
		return ui.Warning("has left")
	case m.Away:
		return ui.Warning("has left; kept for it: " + v.partitionNames(m.Assigned))
	case cluster.OnStandby(m):
		return ui.Dim("standby")
	case v.ownership.IsIdle(m):
		return ui.Warning("idle")
	case m.Streams != nil:
		return ui.Plain(taskList(m.Streams.Tasks.Active))
	case !v.ownership.AssignmentsHidden():
		return ui.Plain(v.partitionNames(m.Assigned))
	}
	last := v.history.LastMembers()
	if i := slices.IndexFunc(last, func(before kafka.Member) bool { return before.ID == m.ID }); i >= 0 && len(last[i].Assigned) > 0 {
		return ui.Dim(v.partitionNames(last[i].Assigned) + "?")
	}
	return ui.Dim("rebalancing")
}

func (v *Screen) targetCell(m kafka.Member) ui.Text {
	switch {
	case !v.ownership.HasTargets():
		return nil
	case !v.ownership.IsReconciling(m):
		return ui.Dim("reached")
	case len(m.Target) == 0:
		return ui.Warning("nothing")
	case m.Streams != nil:
		return ui.Warning(taskList(m.Streams.Target.Active))
	}
	return ui.Warning(v.partitionNames(m.Target))
}

func (v *Screen) memberLag(m kafka.Member) cluster.TotalLag {
	return v.progress.Value.MemberLag(v.ownership.Group, m)
}

func (v *Screen) memberLagCell(m kafka.Member) ui.Text {
	switch lag := v.memberLag(m); {
	case !lag.Known:
		return nil
	case lag.Incomplete:
		return ui.Cat(ui.Plain("≥ "), kit.Count(lag.Offsets))
	default:
		return kit.Count(lag.Offsets)
	}
}

// memberDetail has in full what the row under the cursor may have clipped.
func (v *Screen) memberDetail(width int) []ui.Text {
	m, ok := v.members.Selected()
	if !ok {
		return nil
	}
	lines := []ui.Text{ui.Rule(width, v.memberText(m), nil)}
	field := func(label string, value ui.Text) {
		if value.Width() > 0 {
			lines = append(lines, ui.Hang(width, ui.Dim("  "+label).Fit(13), value)...)
		}
	}
	field("member id", ui.Plain(m.ID))
	if m.InstanceID != "" {
		field("client id", ui.Plain(m.ClientID))
	}
	field("subscribes", ui.Plain(strings.Join(m.Topics, ", ")))
	field("pattern", ui.Plain(m.Regex))
	if m.Err != nil {
		field("assigned", ui.Styled(themes.Warning, m.Err.Error()))
	} else if v.ownership.ReadsPartitions() {
		field("assigned", v.assignedCell(m))
	}
	field("target", v.targetCell(m))
	return lines
}

// partitionList writes sorted partitions as "clicks 0 · orders 0-2,5".
func partitionList(partitions []kafka.TopicPartition) string {
	var text strings.Builder
	follows := func(i int) bool {
		return i > 0 && i < len(partitions) &&
			partitions[i].Topic == partitions[i-1].Topic && partitions[i].Partition == partitions[i-1].Partition+1
	}
	for i, p := range partitions {
		switch {
		case i == 0:
			text.WriteString(p.Topic + " ")
		case p.Topic != partitions[i-1].Topic:
			text.WriteString(" · " + p.Topic + " ")
		case !follows(i):
			text.WriteString(",")
		case follows(i + 1):
			continue
		default:
			text.WriteString("-")
		}
		text.WriteString(strconv.Itoa(int(p.Partition)))
	}
	return text.String()
}
