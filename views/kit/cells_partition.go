package kit

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"kwhere/internal/cluster"
	"kwhere/internal/live"
	"kwhere/internal/text/human"
	"kwhere/kafka"
	"kwhere/themes"
	"kwhere/ui"
)

// HealthText names each kind of trouble, the worst first.
func HealthText(health cluster.Health) ui.Text {
	some := func(n int, role themes.Role, what string) ui.Text {
		if n == 0 {
			return nil
		}
		return ui.Styled(role, fmt.Sprintf("%s %s", human.Count(n), what))
	}
	return ui.Join(ui.Dim(", "),
		some(health.Offline, themes.Bad, "offline"),
		some(health.UnderMinISR, themes.Bad, "under min ISR"),
		some(health.UnderReplicated, themes.Warning, "under-replicated"))
}

// TroubleCell is the worst of a partition's problems, or nothing.
func TroubleCell(p kafka.Partition, minISR int) ui.Text {
	switch {
	case p.Offline():
		return ui.Bad("offline")
	case p.UnderMinISR(minISR):
		return ui.Bad("under min ISR")
	case p.UnderReplicated():
		return ui.Warning("under-replicated")
	}
	return nil
}

// ReplicasCell marks a replica that a reassignment adds with + and removes with -, and one out of sync with !.
func ReplicasCell(p kafka.Partition) ui.Text {
	cells := make([]ui.Text, len(p.Replicas))
	for i, id := range p.Replicas {
		switch number := strconv.Itoa(int(id)); {
		case slices.Contains(p.Adding, id):
			cells[i] = ui.Accent("+" + number)
		case slices.Contains(p.Removing, id):
			cells[i] = ui.Accent("-" + number)
		case !slices.Contains(p.ISR, id):
			cells[i] = ui.Warning(number + "!")
		default:
			cells[i] = ui.Plain(number)
		}
	}
	return ui.Join(ui.Space(1), cells...)
}

// ReadBy names the groups that read any of the topics.
func ReadBy(readers live.Readers, topics ...string) ui.Text {
	var names []string
	for _, topic := range topics {
		for _, group := range readers.ByTopic[topic] {
			names = append(names, GroupName(cluster.Group{Group: group}.Key()))
		}
	}
	slices.Sort(names)
	return ui.Dim(strings.Join(slices.Compact(names), ", "))
}
