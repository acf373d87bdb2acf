package kit

import (
	"fmt"
	"slices"
	"strconv"

	"kwhere/internal/cluster"
	"kwhere/internal/live"
	"kwhere/internal/text/human"
	"kwhere/kafka"
	"kwhere/themes"
	"kwhere/ui"
)

func Count[N human.Integer](n N) ui.Text { return ui.Plain(human.Count(n)) }

func LeaderCell(p kafka.Partition) ui.Text {
	if p.Offline() {
		return ui.Bad("none")
	}
	return ui.Plain(strconv.Itoa(int(p.Leader)))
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

func IsrCell(p kafka.Partition) ui.Text {
	switch {
	case len(p.ISR) == 0:
		return ui.Bad("none")
	case p.UnderReplicated():
		return ui.Warning(human.IDs(p.ISR))
	}
	return ui.Plain(human.IDs(p.ISR))
}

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

// Severity sorts the worst first.
func Severity(health cluster.Health) int {
	return -(min(health.Offline, 1)*4 + min(health.UnderMinISR, 1)*2 + min(health.UnderReplicated, 1))
}

func RateCell(rate live.Rate) ui.Text {
	switch perSecond, known := rate.PerSecond(); {
	case !known:
		return Missing(nil)
	case perSecond == 0:
		return ui.Dim(human.Rate(0))
	default:
		return ui.Plain(human.Rate(perSecond))
	}
}

func RateOf(rate live.Rate) float64 {
	perSecond, _ := rate.PerSecond()
	return perSecond
}

// GroupName tells a group under /consumers from one of the same name on the brokers.
func GroupName(key cluster.GroupKey) string {
	if key.InZooKeeper {
		return key.Name + " (zk)"
	}
	return key.Name
}

// Activity is a sparkline, or nothing where all is zero.
func Activity(width int, values []float64) ui.Text {
	if len(values) == 0 || slices.Max(values) == 0 {
		return nil
	}
	return ui.Sparkline(width, values, themes.Accent)
}

func TrendCell(values []float64) ui.Text {
	const width = 12
	return Activity(width, values).Right(width)
}

// PathEnd keeps the end of a path, which tells one from another.
func PathEnd(path string, width int) ui.Text {
	text := ui.Dim(path)
	if over := text.Width() - width; over > 0 {
		return ui.Cat(ui.Dim("…"), text.Slice(over+1, text.Width()))
	}
	return text
}
