package brokers

import (
	"strings"
	"time"

	"kwhere/internal/live"
	"kwhere/internal/text/human"
	"kwhere/internal/topics"
	"kwhere/ui"
	"kwhere/views/kit"
)

func downSince(absence live.Absence) ui.Text {
	since := "down since "
	if !absence.Witnessed {
		since += "before "
	}
	return ui.Bad(since + human.Recent(absence.Noticed, time.Now()))
}

// hurtLines names the topics that have one kind of trouble and, where that stops reads or writes, their groups.
func hurtLines(width int, hurt topics.Hurt) []ui.Text {
	label := ui.Cat(kit.HealthText(hurt.Health), ui.Dim(": "))
	lines := []ui.Text{ui.Cat(label, someOf(hurt.Topics, width-label.Width()))}
	if hurt.Health.UnderReplicated > 0 || len(hurt.Groups) == 0 {
		return lines
	}
	groups := make([]string, len(hurt.Groups))
	for i, key := range hurt.Groups {
		groups[i] = kit.GroupName(key)
	}
	label = ui.Dim("read by: ").Right(label.Width())
	return append(lines, ui.Cat(label, someOf(groups, width-label.Width())))
}

// someOf lists as many names as can be read in a width, and counts the rest.
func someOf(all []string, width int) ui.Text {
	const readable = 24
	fit, used := 0, 0
	for ; fit < len(all); fit++ {
		used += min(len(all[fit]), readable) + len(", ")
		if fit > 0 && used > width-len(" and 100 more") {
			break
		}
	}
	var more ui.Text
	if fit < len(all) {
		more = ui.Dim(" and " + human.Count(len(all)-fit) + " more")
	}
	return ui.Cat(ui.NewNames(all[:fit]...).Abridge(ui.Plain(strings.Join(all[:fit], ", ")), width-more.Width()), more)
}
