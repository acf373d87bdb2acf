package views

import (
	"fmt"
	"slices"
	"strconv"

	"kwhere/internal/cluster"
	"kwhere/internal/human"
	"kwhere/internal/live"
	"kwhere/kafka"
	"kwhere/themes"
	"kwhere/ui"
)

func count[N human.Integer](n N) ui.Text { return ui.Plain(human.Count(n)) }

func leaderCell(p kafka.Partition) ui.Text {
	if p.Offline() {
		return ui.Bad("none")
	}
	return ui.Plain(strconv.Itoa(int(p.Leader)))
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

func isrCell(p kafka.Partition) ui.Text {
	switch {
	case len(p.ISR) == 0:
		return ui.Bad("none")
	case p.UnderReplicated():
		return ui.Warning(human.IDs(p.ISR))
	}
	return ui.Plain(human.IDs(p.ISR))
}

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

func rateCell(rate live.Rate) ui.Text {
	switch perSecond, known := rate.PerSecond(); {
	case !known:
		return missing(nil)
	case perSecond == 0:
		return ui.Dim(human.Rate(0))
	default:
		return ui.Plain(human.Rate(perSecond))
	}
}

func rateOf(rate live.Rate) float64 {
	perSecond, _ := rate.PerSecond()
	return perSecond
}

// groupName tells a group under /consumers from one of the same name on the brokers.
func groupName(key cluster.GroupKey) string {
	if key.InZooKeeper {
		return key.Name + " (zk)"
	}
	return key.Name
}

// activity is a sparkline, or nothing where all is zero.
func activity(width int, values []float64) ui.Text {
	if len(values) == 0 || slices.Max(values) == 0 {
		return nil
	}
	return ui.Sparkline(width, values, themes.Accent)
}

func trendCell(values []float64) ui.Text {
	const width = 12
	return activity(width, values).Right(width)
}
