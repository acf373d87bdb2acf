package topics

import (
	"fmt"
	"slices"
	"strconv"

	"kwhere/internal/cluster"
	"kwhere/internal/text/human"
	"kwhere/internal/topics"
	"kwhere/kafka"
	"kwhere/themes"
	"kwhere/ui"
	"kwhere/views/kit"
)

// healthText names each kind of trouble, the worst first.
func healthText(health cluster.Health) ui.Text {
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

func rateCell(rate topics.Rate) ui.Text {
	switch perSecond, known := rate.PerSecond(); {
	case !known:
		return kit.Missing(nil)
	case perSecond == 0:
		return ui.Dim(human.Rate(0))
	default:
		return ui.Plain(human.Rate(perSecond))
	}
}

func rateOf(rate topics.Rate) float64 {
	perSecond, _ := rate.PerSecond()
	return perSecond
}

// replicasCell marks a replica that a reassignment adds with + and removes with -, and one out of sync with !.
func replicasCell(p kafka.Partition) ui.Text {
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
