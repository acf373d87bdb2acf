package kit

import (
	"slices"
	"strconv"

	"kwhere/internal/cluster"
	"kwhere/internal/text/human"
	"kwhere/kafka"
	"kwhere/themes"
	"kwhere/ui"
)

// Count is a number with its thousands separated.
func Count[N human.Integer](n N) ui.Text { return ui.Plain(human.Count(n)) }

// LeaderCell is the leader's id, or "none" for an offline partition.
func LeaderCell(p kafka.Partition) ui.Text {
	if p.Offline() {
		return ui.Bad("none")
	}
	return ui.Plain(strconv.Itoa(int(p.Leader)))
}

// ISRCell lists the replicas in sync, as a warning if one is missing.
func ISRCell(p kafka.Partition) ui.Text {
	switch {
	case len(p.ISR) == 0:
		return ui.Bad("none")
	case p.UnderReplicated():
		return ui.Warning(human.IDs(p.ISR))
	}
	return ui.Plain(human.IDs(p.ISR))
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

// TrendCell is an [Activity] of fixed width, with the newest value at the right.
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
