package audit

import (
	"math"
	"slices"
	"strconv"

	"kwhere/internal/explain/audit"
	"kwhere/internal/explain/evidence"
	"kwhere/internal/text/human"
	"kwhere/themes"
	"kwhere/ui"
	"kwhere/views/kit"
)

func (v *Screen) keyTable() ui.Table[audit.FlaggedKey] {
	return ui.Table[audit.FlaggedKey]{
		ID:    func(k audit.FlaggedKey) string { return string(k.Bytes) },
		Words: func(k audit.FlaggedKey) string { return k.String() + " " + k.Problem() + " " + k.Cause },
		Name:  audit.FlaggedKey.String,
		Empty: ui.Dim("No key that was read is hot, or in more than one partition."),
		Columns: []ui.Column[audit.FlaggedKey]{
			{Title: "KEY", Shrink: 16, Names: true, Cell: func(k audit.FlaggedKey) ui.Text { return ui.Plain(k.String()) },
				Compare: ui.By(audit.FlaggedKey.String)},
			{Title: "IS", Cell: func(k audit.FlaggedKey) ui.Text { return ui.Warning(k.Problem()) }},
			{Title: "SHARE", Numeric: true, Cell: func(k audit.FlaggedKey) ui.Text { return ui.Plain(evidence.Percent(k.Share)) },
				Compare: ui.By(func(k audit.FlaggedKey) float64 { return k.Share })},
			{Title: "SAMPLED", Numeric: true, Optional: 1, Cell: func(k audit.FlaggedKey) ui.Text { return kit.Count(k.Sampled) }},
			{Title: "PARTITIONS", Shrink: 36, Cell: func(k audit.FlaggedKey) ui.Text { return ui.Plain(k.Cause) }},
		},
	}
}

func (v *Screen) loadTable() ui.Table[int] {
	load := func(partition int) audit.Load { return v.result.Report.Loads[partition] }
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
	if v.result.Skew.Uneven && partition == v.result.Skew.Busiest {
		role = themes.Warning
	}
	return ui.Gauge(30, v.result.Report.Loads[partition].Records/v.result.Report.Loads[v.result.Skew.Busiest].Records, role)
}

func (v *Screen) hotKeysIn(partition int) ui.Text {
	var names []ui.Text
	for _, key := range v.result.Report.Hot {
		if slices.Contains(key.Partitions, int32(partition)) {
			names = append(names, ui.Plain(key.String()))
		}
	}
	return ui.Join(ui.Dim(", "), names...)
}

func (v *Screen) setRows() {
	partitions := make([]int, len(v.result.Report.Loads))
	for i := range partitions {
		partitions[i] = i
	}
	v.keys.SetRows(v.result.Report.FlaggedKeys())
	v.loads.SetRows(partitions)
}

func (v *Screen) Render(width, height int) []ui.Text {
	head := v.notices(width)
	if v.result.Report == nil {
		return head
	}
	head = append(kit.VerdictText(width, v.result.Report.Verdict()), head...)
	if v.result.Report.Sampled == 0 {
		return head
	}
	head = append(head, v.tabs.Render(width, ui.Dim("read at "+human.Clock(v.result.ReadAt))))
	switch v.tabs.Current {
	case keysTab:
		return kit.WithHeader(head, width, height, v.keys.Render)
	case partitionsTab:
		return kit.WithHeader(head, width, height, v.loads.Render)
	}
	return kit.WithHeader(head, width, height, func(width, height int) []ui.Text {
		if v.tabs.Current == batchingTab {
			return kit.Paged(&v.batchingPager, v.batching(width), width, height)
		}
		return kit.Paged(&v.summaryPager, v.summary(width, height), width, height)
	})
}

func (v *Screen) notices(width int) (lines []ui.Text) {
	switch {
	case v.job != nil:
		progress, doing := v.job.Value.Progress, "sampling "
		if v.all {
			doing = "reading all of "
		}
		lines = []ui.Text{kit.ProgressText(progress.Fraction, ui.Plain(doing+v.topic), ui.Dim(human.Plural(progress.Records, "record")))}
	case v.err != nil:
		lines = ui.Alert(width, themes.Bad, v.err.Error())
	case v.result.Report == nil:
		lines = kit.LimitsText(width, []string{"Stopped."})
	}
	if v.result.Report != nil && v.result.Report.Missing != nil {
		lines = append(lines, ui.Alert(width, themes.Warning, "incomplete: "+v.result.Report.Missing.Error())...)
	}
	return lines
}

// summary adds the tables of other tabs for as long as there is room.
func (v *Screen) summary(width, height int) []ui.Text {
	const maxRows = 5
	findings := v.result.Report.Findings(v.now)
	if v.growth != nil {
		findings = append(findings, v.result.Report.GrowthLine(*v.growth))
	}
	lines, limits := kit.EvidenceText(width, findings), kit.LimitsText(width, v.result.Report.Limits())
	for _, table := range []evidence.Table{v.result.Report.SplitTable(3), v.result.Report.ProducerTable(maxRows),
		audit.EstimateTable(v.result.Estimates)} {
		if more := kit.EvidenceTable(width, table); len(lines)+len(more)+1+len(limits) <= height {
			lines = append(lines, more...)
		}
	}
	return slices.Concat(lines, []ui.Text{nil}, limits)
}

func (v *Screen) batching(width int) []ui.Text {
	const maxProducers = 10
	producers := kit.EvidenceTable(width, v.result.Report.ProducerTable(maxProducers))
	if len(v.result.Report.Producers) <= maxProducers {
		producers = producers[1:] // the tabs are rule enough
	}
	return slices.Concat(producers, kit.EvidenceTable(width, audit.EstimateTable(v.result.Estimates)),
		[]ui.Text{nil}, kit.LimitsText(width, v.result.Report.EstimateLimits()))
}
