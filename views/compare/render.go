package compare

import (
	"fmt"
	"slices"
	"strings"

	"kwhere/internal/compare"
	"kwhere/internal/text/human"
	"kwhere/themes"
	"kwhere/ui"
	"kwhere/views/kit"
)

func columns() []ui.Column[compare.Run] {
	type row = compare.Run
	place := func(at *compare.Position) ui.Text {
		if at == nil {
			return ui.Dim("-")
		}
		return ui.Cat(ui.Dim(fmt.Sprint(at.Partition, " @ ")), kit.Count(at.Offset))
	}
	kind := func(r row) ui.Text {
		if r.Kind == compare.Missing {
			return ui.Bad(string(r.Kind))
		}
		return ui.Warning(string(r.Kind))
	}
	return []ui.Column[row]{
		{Title: "KIND", Cell: kind, Compare: ui.By(func(r row) compare.Kind { return r.Kind })},
		{Title: "RECORDS", Numeric: true, Cell: func(r row) ui.Text { return kit.Count(r.Count) },
			Compare: ui.By(func(r row) int64 { return r.Count })},
		{Title: "PARTITION @ OFFSET", Cell: func(r row) ui.Text { return place(r.A) }},
		{Title: "IN THE COPY", Cell: func(r row) ui.Text { return place(r.B) }},
	}
}

func (v *screen) Render(width, height int) []ui.Text {
	report, copied := v.report, v.request.B
	if v.request.With != "" {
		copied += " on " + v.request.With
	}
	head := ui.Cat(ui.Strong(v.request.A), ui.Dim(" against its copy "), ui.Strong(copied)).Wrap(width)
	switch {
	case !report.Done:
		return append(head, kit.ProgressText(report.Share, ui.Plain(report.ProgressText)))
	case report.Failure != nil:
		return append(head, kit.ErrorAlert(width, themes.Bad, "", report.Failure)...)
	}
	role := themes.Good
	if report.Differ() {
		role = themes.Bad
	} else if report.Err() != nil || len(report.Tails) > 0 {
		role = themes.Warning
	}
	head = slices.Concat(head, ui.Paragraph(width, role, report.Summary()), v.notices(width), v.offsets(width))
	if len(report.Runs) == 0 {
		return head
	}
	return kit.WithHeader(head, width, height, v.table.Render)
}

func (v *screen) notices(width int) []ui.Text {
	report := v.report
	lines := kit.ErrorAlert(width, themes.Warning, "incomplete: ", report.Err())
	if report.RunCount > len(report.Runs) {
		text := "these are the first " + human.Count(len(report.Runs)) + " of " + human.Plural(report.RunCount, "run")
		lines = append(lines, ui.Alert(width, themes.Warning, text+"; the command prints all")...)
	}
	for _, note := range report.Notes {
		lines = append(lines, ui.Paragraph(width, themes.Plain, note)...)
	}
	return lines
}

func (v *screen) offsets(width int) []ui.Text {
	const maxShown = 12
	all := v.report.Offsets
	if len(all) == 0 {
		return kit.ErrorAlert(width, themes.Bad, "the offsets of "+v.request.Group+" cannot be translated exactly: ", v.report.Refusal)
	}
	var places []string
	for _, at := range all[:min(len(all), maxShown)] {
		places = append(places, fmt.Sprintf("%d @ %d", at.Partition, at.Offset))
	}
	if len(all) > maxShown {
		places = append(places, fmt.Sprintf("and %d more", len(all)-maxShown))
	}
	return ui.Paragraph(width, themes.Accent, v.request.Group+" would go on in the copy at "+strings.Join(places, ", "))
}
