package groups

import (
	"errors"
	"slices"
	"strings"
	"time"

	"kwhere/internal/cluster"
	"kwhere/internal/explain/lag"
	"kwhere/internal/text/human"
	"kwhere/kafka"
	"kwhere/themes"
	"kwhere/ui"
	"kwhere/views/kit"
)

type claimRow struct {
	cluster.Claim
	replicas    kafka.Partition
	hasReplicas bool
	analysis    lag.Partition
}

func (r claimRow) ownerNames() string {
	var names []string
	for _, owner := range r.Owners {
		names = append(names, cluster.MemberName(owner), owner.Host)
	}
	return strings.Join(names, " ")
}

func (v *Screen) newPartitionTable() ui.Table[claimRow] {
	type row = claimRow
	ifKnown := func(cell func(kafka.Partition) ui.Text) func(row) ui.Text {
		return func(r row) ui.Text {
			if !r.hasReplicas {
				return nil
			}
			return cell(r.replicas)
		}
	}
	offset := func(n int64) ui.Text {
		if n == cluster.Unknown {
			return nil
		}
		return kit.Count(n)
	}
	return ui.Table[row]{
		ID:         func(r row) string { return r.String() },
		Words:      func(r row) string { return r.String() + " " + r.ownerNames() + " " + noteCell(r).String() },
		Name:       func(r row) string { return r.String() },
		Command:    v.command,
		Caveats:    v.notices,
		NamedBelow: true,
		Problem: func(r row) bool {
			return r.analysis.Alarming() || len(r.Owners) == 0 || r.hasReplicas && (r.replicas.Offline() || r.replicas.UnderReplicated())
		},
		Columns: []ui.Column[row]{
			v.partitionColumn(),
			{Title: "LEADER", Numeric: true, Optional: 2, Flash: true, Cell: ifKnown(kit.LeaderCell)},
			{Title: "ISR", Optional: 2, Flash: true, Cell: ifKnown(kit.ISRCell)},
			{Title: "OWNER", Shrink: 16, Names: true, Cell: v.ownerCell, Compare: ui.By(row.ownerNames), Export: v.ownersInFull},
			{Title: "HOST", Optional: 4, Cell: hostCell},
			{Title: "COMMITTED", Numeric: true, Optional: 1, Cell: func(r row) ui.Text { return offset(r.Committed) }},
			{Title: "END", Numeric: true, Optional: 3, Cell: func(r row) ui.Text { return offset(r.End) }},
			{Title: "LAG", Numeric: true, Cell: v.lagCell, Compare: ui.By(func(r row) int64 { return kit.LagOrder(r.Claim) })},
			{Title: "BEHIND", Numeric: true, Cell: v.behindCell},
			{Title: "TREND", Optional: 6, Cell: lagTrendCell},
			{Title: "NOTE", Optional: 5, Cell: noteCell},
		},
	}
}

// partitionColumn depends on whether the group reads only one topic.
func (v *Screen) partitionColumn() ui.Column[claimRow] {
	column := ui.Column[claimRow]{
		Title: "PARTITION", Shrink: 18, Names: true, Export: func(r claimRow) string { return r.String() },
		Cell: func(r claimRow) ui.Text { return ui.Plain(v.partitionName(r.TopicPartition)) },
	}
	if v.onlyTopic != "" {
		column.Title, column.Numeric = "PART", true
	}
	return column
}

func (v *Screen) command() []string { return []string{"owners", "--", v.key.Name} }

// ownersInFull has no letters, which mean nothing off the screen.
func (v *Screen) ownersInFull(r claimRow) string {
	if len(r.Owners) < 2 {
		return kit.OwnerCell(&v.ownership, r.Claim).String()
	}
	names := make([]string, len(r.Owners))
	for i, owner := range r.Owners {
		names[i] = cluster.MemberName(owner)
	}
	return strings.Join(names, ", ")
}

// ownerCell adds → and the letter of the member that the partition is on its way to, or ← and the one it came from.
func (v *Screen) ownerCell(r claimRow) ui.Text {
	var cell ui.Text
	switch len(r.Owners) {
	case 0:
		cell = kit.OwnerCell(&v.ownership, r.Claim)
	case 1:
		cell = v.memberText(r.Owners[0])
	default:
		for _, owner := range r.Owners {
			cell = ui.Cat(cell, v.letterText(owner))
		}
		cell = ui.Cat(cell, ui.Plain(" "+human.Plural(len(r.Owners), "member")))
	}
	before, moved := v.formerOwner(r)
	switch {
	case v.ownership.AssignmentsHidden() && len(r.Owners) > 0:
		return ui.Cat(cell, ui.Plain("?")).As(themes.Dim)
	case r.Target != nil:
		return ui.Cat(cell, ui.Warning(" →"), v.letterText(*r.Target))
	case moved:
		return ui.Cat(cell, ui.Space(1), ui.Cat(ui.Plain("←"), v.letterText(before)).As(themes.Changed))
	}
	return cell
}

// formerOwner returns who had the partition before its recent move, unless its owner now has the same letter.
func (v *Screen) formerOwner(r claimRow) (before kafka.Member, moved bool) {
	before, moved = v.moved[r.TopicPartition]
	sameLetter := func(m kafka.Member) bool { return v.letterText(m).String() == v.letterText(before).String() }
	return before, moved && !slices.ContainsFunc(r.Owners, sameLetter)
}

// arrowLegend explains the arrows that are in view.
func (v *Screen) arrowLegend() ui.Text {
	var former, next ui.Text
	for _, row := range v.partitions.InView() {
		if _, moved := v.formerOwner(row); row.Target != nil {
			next = ui.Dim("→ next owner")
		} else if moved {
			former = ui.Dim("← former owner")
		}
	}
	return ui.Facts(former, next)
}

func hostCell(r claimRow) ui.Text {
	if len(r.Owners) != 1 {
		return nil
	}
	return ui.Dim(r.Owners[0].Host)
}

func (v *Screen) lagCell(r claimRow) ui.Text {
	if !v.progress.Loaded() {
		return kit.Missing(v.progress.Err)
	}
	cell := kit.LagCell(&v.ownership, r.Claim)
	if r.analysis.Alarming() {
		return ui.Cat(ui.Plain("! "), cell).As(themes.Warning)
	}
	return cell
}

func (v *Screen) behindCell(r claimRow) ui.Text {
	// The age is as of the offsets beside it, and does not grow while those are stale.
	switch age, known := r.analysis.Behind(v.progress.At); {
	case known && age < time.Second:
		return ui.Dim("<1 s")
	case known:
		return ui.Plain(human.Duration(age))
	case r.analysis.Err != nil:
		return kit.Missing(r.analysis.Err)
	}
	return nil
}

// lagTrendCell draws nothing for the few records by which any busy consumer lags.
func lagTrendCell(r claimRow) ui.Text {
	const few = 10
	if lags := r.analysis.Trend.Lags; len(lags) > 0 && slices.Max(lags) > few {
		return kit.TrendCell(lags)
	}
	return nil
}

func noteCell(r claimRow) ui.Text {
	var notes []ui.Text
	for _, finding := range r.analysis.Findings {
		if finding.Kind != lag.NoCommit { // the lag's cell says so
			notes = append(notes, ui.Styled(findingRole(finding), strings.ReplaceAll(string(finding.Kind), "-", " ")))
		}
	}
	return ui.Join(ui.Dim(", "), notes...)
}

func findingRole(finding lag.Finding) themes.Role {
	if finding.Alarm {
		return themes.Warning
	}
	return themes.Dim
}

func trendText(trend lag.Trend) ui.Text {
	if trend.PerSecond > 0 {
		return ui.Warning(trend.String())
	}
	return ui.Plain(trend.String())
}

// lagDetail explains the row under the cursor.
func (v *Screen) lagDetail(width int) []ui.Text {
	row, ok := v.partitions.Selected()
	if !ok {
		return nil
	}
	var facts []ui.Text
	for _, owner := range row.Owners {
		facts = append(facts, ui.Join(ui.Space(1), v.memberText(owner), ui.Dim(owner.Host)))
	}
	if before, moved := v.formerOwner(row); moved {
		how := "taken over from "
		if len(row.Owners) == 0 {
			how = "given up by "
		}
		facts = append(facts, ui.Dim(how+cluster.MemberName(before)))
	}
	if row.Target != nil {
		facts = append(facts, ui.Warning("target "+cluster.MemberName(*row.Target)))
	}
	if trend := row.analysis.Trend; trend.String() != "" {
		facts = append(facts, trendText(trend))
	}
	return slices.Concat(v.detailHead(width, row, ui.Facts(facts...)), v.findings(width, row))
}

// detailHead has the row's names in full: on the rule if they fit, and otherwise below it.
func (v *Screen) detailHead(width int, row claimRow, facts ui.Text) []ui.Text {
	name := ui.Strong(row.String())
	if all := ui.Facts(name, facts); all.Width() <= width-4 {
		return []ui.Text{ui.Rule(width, all, nil)}
	}
	if row.Topic == v.onlyTopic {
		name = ui.Strong("partition " + v.partitionName(row.TopicPartition))
	} else if name.Width() > width-4 {
		name, facts = nil, ui.Facts(name, facts)
	}
	lines := []ui.Text{ui.Rule(width, name, nil)}
	if facts != nil {
		lines = append(lines, ui.Hang(width, ui.Space(2), facts)...)
	}
	return lines
}

// findings are those of the row or, if it has none, of the first row that is alarming.
func (v *Screen) findings(width int, row claimRow) (lines []ui.Text) {
	for _, finding := range row.analysis.Findings {
		lines = append(lines, findingLines(width, "", finding)...)
	}
	if topic, _ := v.progress.Value.Topology.Topic(row.Topic); errors.Is(topic.Err, kafka.ErrNotFound) {
		lines = append(lines, ui.Hang(width, ui.Space(2), ui.Dim("the topic no longer exists"))...)
	}
	if row.analysis.Err != nil {
		lines = append(lines, ui.Hang(width, ui.Space(2), ui.Dim("the oldest unread record has no age: "+row.analysis.Err.Error()))...)
	}
	if len(lines) > 0 {
		return lines
	}
	for _, claim := range v.ownership.Claims {
		if findings := v.progress.Value.Lag.Partitions[claim.TopicPartition].Findings; len(findings) > 0 && findings[0].Alarm {
			return append(lines, findingLines(width, claim.String()+": ", findings[0])...)
		}
	}
	return lines
}

func findingLines(width int, prefix string, finding lag.Finding) []ui.Text {
	if finding.Alarm {
		return ui.Alert(width, themes.Warning, prefix+finding.Sentence)
	}
	return ui.Hang(width, ui.Space(2), ui.Plain(prefix+finding.Sentence))
}
