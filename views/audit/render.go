package audit

import (
	"math"
	"slices"
	"strconv"
	"time"

	"kwhere/internal/explain/audit"
	"kwhere/internal/explain/evidence"
	"kwhere/internal/text/human"
	"kwhere/themes"
	"kwhere/ui"
	"kwhere/views/kit"
)

// auditedKey is a key that is hot, split or both.
type auditedKey struct {
	audit.Key
	hot bool
}

func (k auditedKey) trouble() string {
	switch {
	case k.hot && len(k.Partitions) > 1:
		return "hot, split"
	case k.hot:
		return "hot"
	}
	return "split"
}

func (v *Screen) keyTable() ui.Table[auditedKey] {
	return ui.Table[auditedKey]{
		ID:    func(k auditedKey) string { return string(k.Bytes) },
		Words: func(k auditedKey) string { return k.String() + " " + k.trouble() + " " + k.Cause },
		Empty: ui.Dim("No key that was read is hot, or in more than one partition."),
		Columns: []ui.Column[auditedKey]{
			{Title: "KEY", Shrink: 16, Names: true, Cell: func(k auditedKey) ui.Text { return ui.Plain(k.String()) }, Compare: ui.By(auditedKey.String)},
			{Title: "IS", Cell: func(k auditedKey) ui.Text { return ui.Warning(k.trouble()) }},
			{Title: "SHARE", Numeric: true, Cell: func(k auditedKey) ui.Text { return ui.Plain(evidence.Percent(k.Share)) },
				Compare: ui.By(func(k auditedKey) float64 { return k.Share })},
			{Title: "SAMPLED", Numeric: true, Optional: 1, Cell: func(k auditedKey) ui.Text { return kit.Count(k.Sampled) }},
			{Title: "PARTITIONS", Shrink: 36, Cell: func(k auditedKey) ui.Text { return ui.Plain(k.Cause) }},
		},
	}
}

func (v *Screen) loadTable() ui.Table[int] {
	load := func(partition int) audit.Load { return v.report.Loads[partition] }
	ifRead := func(cell func(partition int) ui.Text) func(int) ui.Text {
		return func(partition int) ui.Text {
			if load(partition).Unread {
				return ui.Dim("?")
			}
			return cell(partition)
		}
	}
	return ui.Table[int]{
		ID: strconv.Itoa,
		Columns: []ui.Column[int]{
			{Title: "PARTITION", Numeric: true, Cell: func(p int) ui.Text { return ui.Plain(strconv.Itoa(p)) }},
			{Title: "RECORDS", Numeric: true, Cell: ifRead(func(p int) ui.Text { return kit.Count(int64(math.Round(load(p).Records))) }),
				Compare: ui.By(func(p int) float64 { return load(p).Records })},
			{Title: "SHARE", Numeric: true, Cell: ifRead(func(p int) ui.Text { return ui.Plain(evidence.Percent(load(p).Share)) })},
			{Title: "OF THE BUSIEST", Cell: ifRead(v.loadBar)},
			{Title: "HOT KEYS", Shrink: 10, Optional: 1, Cell: v.hotKeysIn},
		},
	}
}

func (v *Screen) loadBar(partition int) ui.Text {
	role := themes.Accent
	if v.skew.Uneven && partition == v.skew.Busiest {
		role = themes.Warning
	}
	return ui.Gauge(30, v.report.Loads[partition].Records/v.report.Loads[v.skew.Busiest].Records, role)
}

func (v *Screen) hotKeysIn(partition int) ui.Text {
	var names []ui.Text
	for _, key := range v.report.Hot {
		if slices.Contains(key.Partitions, int32(partition)) {
			names = append(names, ui.Plain(key.String()))
		}
	}
	return ui.Join(ui.Dim(", "), names...)
}

func (v *Screen) setRows() {
	var keys []auditedKey
	hot := map[string]bool{}
	for _, key := range v.report.Hot {
		keys, hot[string(key.Bytes)] = append(keys, auditedKey{key, true}), true
	}
	for _, key := range v.report.Split {
		if !hot[string(key.Bytes)] {
			keys = append(keys, auditedKey{key, false})
		}
	}
	partitions := make([]int, len(v.report.Loads))
	for i := range partitions {
		partitions[i] = i
	}
	v.keys.SetRows(keys)
	v.loads.SetRows(partitions)
}

func (v *Screen) Render(width, height int) []ui.Text {
	head := v.notices(width)
	if v.report == nil {
		return head
	}
	head = append(kit.VerdictText(width, v.report.Verdict()), head...)
	if v.report.Sampled == 0 {
		return head
	}
	head = append(head, v.tabs.Render(width, ui.Dim("read at "+v.readAt.Format(time.TimeOnly))))
	switch v.tabs.Current {
	case auditKeys:
		return kit.WithHeader(head, width, height, v.keys.Render)
	case auditPartitions:
		return kit.WithHeader(head, width, height, v.loads.Render)
	}
	return kit.WithHeader(head, width, height, func(width, height int) []ui.Text {
		if v.tabs.Current == auditBatching {
			return kit.Paged(&v.batchingPager, v.batching(width), width, height)
		}
		return kit.Paged(&v.summaryPager, v.summary(width, height), width, height)
	})
}

func (v *Screen) notices(width int) (lines []ui.Text) {
	switch {
	case v.progress != nil:
		progress, doing := v.progress.Latest().Value, "sampling "
		if v.all {
			doing = "reading all of "
		}
		lines = []ui.Text{kit.ProgressText(progress.Fraction, ui.Plain(doing+v.topic), ui.Dim(human.Plural(progress.Records, "record")))}
	case v.err != nil:
		lines = ui.Alert(width, themes.Bad, v.err.Error())
	case v.report == nil:
		lines = kit.LimitsText(width, []string{"Stopped."})
	}
	if v.report != nil && v.report.Missing != nil {
		lines = append(lines, ui.Alert(width, themes.Warning, "incomplete: "+v.report.Missing.Error())...)
	}
	return lines
}

// summary adds the tables of other tabs for as long as there is room.
func (v *Screen) summary(width, height int) []ui.Text {
	const mostRows = 5
	findings := v.report.Findings(v.now)
	if v.growth != nil {
		findings = append(findings, v.report.GrowthLine(*v.growth))
	}
	lines, limits := kit.EvidenceText(width, findings), kit.LimitsText(width, v.report.Limits())
	for _, table := range []evidence.Table{v.report.SplitTable(3), v.report.ProducerTable(mostRows), audit.EstimateTable(v.estimates)} {
		if more := kit.EvidenceTable(width, table); len(lines)+len(more)+1+len(limits) <= height {
			lines = append(lines, more...)
		}
	}
	return slices.Concat(lines, []ui.Text{nil}, limits)
}

func (v *Screen) batching(width int) []ui.Text {
	const mostProducers = 10
	producers := kit.EvidenceTable(width, v.report.ProducerTable(mostProducers))
	if len(v.report.Producers) <= mostProducers {
		producers = producers[1:] // the tabs are rule enough
	}
	return slices.Concat(producers, kit.EvidenceTable(width, audit.EstimateTable(v.estimates)), []ui.Text{nil}, kit.LimitsText(width, v.report.EstimateLimits()))
}
