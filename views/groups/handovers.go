package groups

import (
	"slices"
	"strings"

	"kwhere/internal/cluster"
	"kwhere/internal/explain/rebalance"
	"kwhere/internal/text/human"
	"kwhere/kafka"
	"kwhere/ui"
)

// handover is what an event moved from one member to another. A nil member is nobody.
type handover struct {
	from, to   *kafka.Member
	partitions []kafka.TopicPartition
}

func handoversOf(row eventRow) (handovers []handover) {
	if row.gap {
		return nil
	}
	positions := map[[2]*kafka.Member]int{}
	for _, move := range row.Moved {
		pair := [2]*kafka.Member{move.From, move.To}
		if _, known := positions[pair]; !known {
			positions[pair] = len(handovers)
			handovers = append(handovers, handover{from: move.From, to: move.To})
		}
		h := &handovers[positions[pair]]
		h.partitions = append(h.partitions, move.TopicPartition)
	}
	return handovers
}

func (h handover) text(who func(kafka.Member) ui.Text) ui.Text {
	ends := []ui.Text{ui.Dim("nobody"), ui.Dim("nobody")}
	for i, m := range []*kafka.Member{h.from, h.to} {
		if m != nil {
			ends[i] = who(*m)
		}
	}
	return ui.Join(ui.Plain(" → "), ends...)
}

func movesInWords(row eventRow) string {
	var phrases []string
	for _, h := range handoversOf(row) {
		who := h.text(func(m kafka.Member) ui.Text { return ui.Plain(cluster.MemberName(m)) })
		phrases = append(phrases, partitionList(h.partitions)+": "+who.String())
	}
	return strings.Join(phrases, "; ")
}

// detail has a line for each pair of members between which the event moved something. Where those do not fit, letters must do.
func (v *rebalancesScreen) detail(width, height int, row eventRow) []ui.Text {
	handovers := handoversOf(row)
	if len(handovers) == 0 {
		return nil
	}
	title := "moved at " + human.Recent(row.At, v.now)
	if row.Missing > 0 && !row.Unfinished {
		title += ", or in the missing generations"
	}
	named := func(m kafka.Member) ui.Text { return v.names.Abridge(v.memberText(m), width/3) }
	var lines, brief []ui.Text
	for _, h := range handovers {
		partitions, lead := ui.Plain(v.partitionNames(h.partitions)), "  "
		if v.onlyTopic != "" {
			_, noun, _ := strings.Cut(human.Plural(len(h.partitions), "partition"), " ")
			lead += noun + " "
		}
		if len(lines) < height {
			lines = append(lines, ui.Hang(width, ui.Space(2), ui.Cat(h.text(named), ui.Dim(lead), partitions))...)
		}
		brief = append(brief, ui.Cat(h.text(v.letterText), ui.Dim(": "), partitions, ui.Space(1)))
	}
	if len(lines) >= height {
		lines = flow(brief, width-2)
	}
	remark := human.Plural(len(row.Moved), "partition")
	if len(lines) >= height {
		lines, remark = lines[:height-1], remark+"; enter shows all"
	}
	return slices.Insert(lines, 0, ui.Rule(width, ui.Strong(title), ui.Dim(remark)))
}

// showShares names each member in full.
func (v *rebalancesScreen) showShares(event rebalance.Event) {
	list := func(label string, partitions []kafka.TopicPartition) ui.Text {
		if len(partitions) == 0 {
			return ui.Dim(label + " nothing")
		}
		return ui.Cat(ui.Dim(label+" "), ui.Plain(v.partitionNames(partitions)))
	}
	body := []ui.Text{ui.Facts(eventText(event), ui.Warning(event.MissingSentence()), v.topicFact()), nil}
	for _, share := range event.Shares() {
		var had, has ui.Text
		if event.Compared && !event.AssignmentsUnread {
			had = list("had", share.Had)
		}
		switch {
		case !share.Present:
			has = ui.Warning("left")
		case event.AssignmentsUnread:
			has = ui.Dim("assignment not read")
		case share.Away:
			has = list("away, and keeps", share.Has)
		default:
			has = list("has", share.Has)
		}
		body = append(body, v.memberText(share.Member), ui.Cat(ui.Space(2), ui.Facts(had, has, ui.Dim(share.Host))))
	}
	v.Shell.Ask(&ui.Dialog{Title: "Who had what at " + human.Recent(event.At, v.now), Body: body, Width: 96})
}
