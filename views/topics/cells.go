package topics

import (
	"fmt"

	"kwhere/internal/cluster"
	"kwhere/internal/text/human"
	"kwhere/internal/topics"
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

// severity sorts the worst first.
func severity(health cluster.Health) int {
	return -(min(health.Offline, 1)*4 + min(health.UnderMinISR, 1)*2 + min(health.UnderReplicated, 1))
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
