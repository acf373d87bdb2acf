package records

import (
	"fmt"
	"slices"
	"strings"

	"kwhere/internal/count"
	"kwhere/internal/records"
	"kwhere/internal/text/human"
	"kwhere/themes"
	"kwhere/ui"
	"kwhere/views/kit"
)

func (v *countScreen) columns() []ui.Column[count.Row] {
	const maxLabel = 200
	type row = count.Row
	label := ui.Column[row]{Title: "BY", Shrink: 16, Names: true, Export: func(r row) string { return v.query.Label(r) }}
	label.Cell = func(r row) ui.Text {
		text := ui.Plain(v.query.Label(r)).Clip(maxLabel)
		if r.Problem != "" {
			return text.As(themes.Warning)
		}
		return text
	}
	number := ui.Column[row]{Title: "RECORDS", Numeric: true, Cell: func(r row) ui.Text { return kit.Count(r.Count) },
		Compare: ui.By(func(r row) int64 { return r.Count })}
	barWidth := 22
	switch {
	case v.charting:
		label.Title, number.Title, barWidth = "FROM", "OFFSETS", 38
	case v.query.InTime():
		label.Title = "FROM"
	case v.query.Sum != "":
		barWidth = 14
	}
	bar := ui.Column[row]{Optional: 2, Export: func(row) string { return "" }, Cell: func(r row) ui.Text {
		if v.largest <= 0 {
			return nil
		}
		return ui.Bar(barWidth, v.size(r)/v.largest, themes.Accent)
	}}
	if v.charting {
		return []ui.Column[row]{label, number, bar}
	}
	columns := []ui.Column[row]{label, number,
		{Title: "SHARE", Numeric: true, Optional: 3, Cell: func(r row) ui.Text {
			return ui.Dim(fmt.Sprintf("%.1f%%", 100*float64(r.Count)/float64(max(v.state.Total.Count, 1))))
		}},
		{Title: "BYTES", Numeric: true, Optional: 1, Cell: func(r row) ui.Text { return ui.Plain(human.Bytes(r.Bytes)) },
			Compare: ui.By(func(r row) int64 { return r.Bytes })}}
	if v.query.Sum != "" {
		columns = append(columns,
			ui.Column[row]{Title: "SUM", Numeric: true, Shrink: 24, Cell: func(r row) ui.Text { return ui.Plain(string(r.Sum)) }})
	}
	return append(columns, bar)
}

func (v *countScreen) Render(width, height int) []ui.Text {
	head := slices.Concat(v.summary().Wrap(width), v.status().Wrap(width), v.notices(width))
	if len(v.state.Rows) > 0 {
		return kit.WithHeader(head, width, height, v.table.Render)
	}
	if v.state.Done && v.state.Err == nil && v.state.Missing == nil {
		head = append(head, nil, ui.Plain("  No records."))
	}
	return head
}

func (v *countScreen) summary() ui.Text {
	fact := func(label, text string) ui.Text {
		if text == "" {
			return nil
		}
		return ui.Cat(ui.Dim(label), ui.Accent(text))
	}
	facts := []ui.Text{ui.Strong(v.place.name(v.among))}
	if v.place.log != nil {
		facts = append(facts, ui.Plain("on disk"))
	}
	if step := v.state.chart.Step; step > 0 {
		facts = append(facts, ui.Plain(strings.Replace(human.Duration(step), ".0 ", " ", 1)+" a bar"))
	}
	if !v.charting {
		facts = append(facts, v.formats.text())
	}
	span, _ := v.among.Span(v.started) // it was checked before the count
	return ui.Facts(append(facts, fact("by ", v.query.By), fact("sum of ", v.query.Sum), conditionsText(v.among), spanText(span))...)
}

func (v *countScreen) status() ui.Text {
	state := v.state
	switch {
	case state.Err != nil:
		return nil
	case v.charting && !state.Done:
		return ui.Dim("looking up the offsets")
	case v.charting:
		return ui.Dim("Offsets, not records: transactions and compaction make them more, " +
			"and a timestamp out of order falls into another bar. c counts exactly.")
	case !state.Done:
		return kit.ProgressText(state.Progress.Share(), ui.Plain(state.Progress.String()))
	}
	facts := []ui.Text{ui.Strong(human.Plural(state.Total.Count, "record")), ui.Plain(human.Bytes(state.Total.Bytes))}
	if state.Total.Sum != "" {
		facts = append(facts, ui.Plain("sum "+string(state.Total.Sum)))
	}
	if int64(len(state.Rows)) < state.Groups {
		facts = append(facts, ui.Plain("the largest "+human.Count(len(state.Rows))+" of "+human.Plural(state.Groups, "group")))
	} else if v.query.By != "" {
		facts = append(facts, ui.Plain(human.Plural(state.Groups, "group")))
	}
	if state.Missing != nil {
		return ui.Facts(append(facts, ui.Warning("incomplete"))...)
	}
	return ui.Facts(append(facts, ui.Dim("exact, read in "+human.Duration(state.Progress.Elapsed)))...)
}

func (v *countScreen) notices(width int) []ui.Text {
	lines := append(kit.ErrorAlert(width, themes.Bad, "", v.state.Err),
		kit.ErrorAlert(width, themes.Warning, "", records.DenialsByTopic(v.state.Missing))...)
	for _, hint := range v.state.Hints {
		lines = append(lines, ui.Alert(width, themes.Warning, hint)...)
	}
	return lines
}
