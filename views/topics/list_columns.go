package topics

import (
	"slices"

	"kwhere/internal/text/human"
	"kwhere/internal/topics"
	"kwhere/ui"
	"kwhere/views/kit"
)

// columns drops SIZE before READ BY: HEALTH takes their room when a broker dies, and then it matters who is hurt.
func (v *ListScreen) columns() []ui.Column[topicRow] {
	type row = topicRow
	return []ui.Column[row]{
		{Title: "TOPIC", Shrink: 20, Names: true, Cell: topicName, Compare: ui.By(func(r row) string { return r.Name })},
		{Title: "PARTS", Numeric: true, Flash: true, Cell: func(r row) ui.Text { return figure(r, r.PartitionCount()) },
			Compare: ui.By(row.PartitionCount)},
		{Title: "RF", Numeric: true, Cell: replicationCell},
		{Title: "WRITES", Numeric: true, Cell: v.rate, Compare: ui.By(func(r row) float64 {
			perSecond, _ := v.perSecond(r)
			return perSecond
		})},
		{Title: "TREND", Optional: 3, Luxury: true, Cell: func(r row) ui.Text { return kit.TrendCell(v.rates.Value[r.Name].History()) }},
		{Title: "SIZE", Numeric: true, Optional: 2, Cell: v.size, Compare: ui.By(func(r row) int64 {
			size, _ := v.sizeOf(r)
			return size.Bytes
		})},
		{Title: "HEALTH", Shrink: 13, Flash: true, Cell: v.health, Compare: ui.By(func(r row) int { return -r.Health.Severity() })},
		{Title: "READ BY", Shrink: 12, Names: true, Optional: 1,
			Cell: func(r row) ui.Text { return kit.ReadBy(v.readers.Value, namesOf(r)...) }},
	}
}

func topicName(r topicRow) ui.Text {
	switch {
	case r.Folded != nil:
		return ui.Cat(ui.Accent(r.Name), ui.Dim(" ("+human.Count(len(r.Folded))+")"))
	case r.Internal:
		return ui.Dim(r.Name)
	}
	return ui.Plain(r.Name)
}

// figure is a count or, for a topic that could not be read, the reason: a zero would be wrong.
func figure(r topicRow, n int) ui.Text {
	if r.Err != nil {
		return kit.Missing(r.Err)
	}
	return kit.Count(n)
}

// replicationCell is empty for a fold whose topics differ.
func replicationCell(r topicRow) ui.Text {
	factor := r.Each()[0].ReplicationFactor()
	if slices.ContainsFunc(r.Folded, func(topic topicRow) bool { return topic.ReplicationFactor() != factor }) {
		return nil
	}
	return figure(r, factor)
}

// perSecond is known only if it is for each topic of a fold.
func (v *ListScreen) perSecond(r topicRow) (sum float64, known bool) {
	for _, topic := range r.Each() {
		perSecond, known := v.rates.Value[topic.Name].PerSecond()
		if !known {
			return 0, false
		}
		sum += perSecond
	}
	return sum, true
}

func (v *ListScreen) rate(r topicRow) ui.Text {
	failed := v.rates.Err != nil && slices.ContainsFunc(r.Each(), func(topic topicRow) bool {
		_, read := v.rates.Value[topic.Name]
		return !read
	})
	if r.Err != nil || r.Health.Offline > 0 || failed || v.rates.Old(v.activity.RatePace()) {
		return ui.Dim("?")
	}
	return rateCell(v.perSecond(r))
}

// health names only the worst trouble; the topic's own screen has the rest.
func (v *ListScreen) health(r topicRow) ui.Text {
	switch worst := r.Health; {
	case worst.Offline > 0:
		worst.UnderMinISR, worst.UnderReplicated = 0, 0
		return kit.HealthText(worst)
	case worst.UnderMinISR > 0:
		worst.UnderReplicated = 0
		return kit.HealthText(worst)
	case r.Err != nil:
		return ui.Warning("unreadable")
	case worst.Troubled():
		return kit.HealthText(worst)
	case v.state.Stale || v.state.Value.NoController() != nil:
		return ui.Dim("?")
	}
	return ui.Dim("ok")
}

// sizeOf is known if it is for any topic of a fold, and incomplete unless for all.
func (v *ListScreen) sizeOf(r topicRow) (sum topics.Size, known bool) {
	for _, topic := range r.Each() {
		size, read := v.sizes.Value[topic.Name]
		sum.Bytes += size.Bytes
		sum.Incomplete, sum.Local = sum.Incomplete || size.Incomplete || !read, sum.Local || size.Local
		known = known || read
	}
	return sum, known
}

func (v *ListScreen) size(r topicRow) ui.Text {
	switch size, known := v.sizeOf(r); {
	case r.Err != nil:
		return kit.Missing(r.Err)
	case !known || v.sizes.Stale:
		return kit.Missing(v.sizes.Err)
	case size.Incomplete:
		return ui.Warning("≥ " + sizeText(size.Bytes, size.Local))
	default:
		return ui.Plain(sizeText(size.Bytes, size.Local))
	}
}
