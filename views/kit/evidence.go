package kit

import (
	"slices"

	"kwhere/internal/explain/evidence"
	"kwhere/themes"
	"kwhere/ui"
)

// ToneRoles colours the tones of evidence.
var ToneRoles = map[evidence.Tone]themes.Role{evidence.Neutral: themes.Plain, evidence.Good: themes.Good, evidence.Warning: themes.Warning}

// toneMark keeps colour from being the only sign of a problem.
func toneMark(tone evidence.Tone) ui.Text {
	if tone == evidence.Warning {
		return ui.Warning("! ")
	}
	return ui.Space(2)
}

// VerdictText draws the conclusion that stands above its evidence.
func VerdictText(width int, verdict evidence.Line) []ui.Text {
	role := ToneRoles[verdict.Tone]
	if verdict.Tone == evidence.Neutral {
		role = themes.Strong
	}
	return ui.Hang(width, toneMark(verdict.Tone), ui.Styled(role, verdict.Text))
}

// EvidenceText draws labelled lines with their texts aligned.
func EvidenceText(width int, lines []evidence.Line) (text []ui.Text) {
	for _, line := range lines {
		label := ui.Cat(toneMark(line.Tone), ui.Styled(themes.Header, line.Label).Fit(evidence.LabelWidth(lines)))
		main, aside := ui.Styled(ToneRoles[line.Tone], line.Text), ui.Dim(line.Aside)
		if line.Clip {
			text = append(text, ui.Cat(label, ui.Facts(main, aside)).Clip(width))
		} else {
			text = append(text, ui.Hang(width, label, ui.Facts(main, aside))...)
		}
	}
	return text
}

// EvidenceTable draws a table that has no cursor.
func EvidenceTable(width int, table evidence.Table) []ui.Text {
	if len(table.Rows) == 0 {
		return nil
	}
	lines := slices.Repeat([]ui.Text{nil}, 1+len(table.Rows))
	for i, column := range table.Columns {
		cells, widest := []ui.Text{ui.Styled(themes.Header, column.Title)}, len(column.Title)
		for _, row := range table.Rows {
			cells, widest = append(cells, ui.Plain(row[i])), max(widest, ui.Plain(row[i]).Width())
		}
		for j, cell := range cells {
			if column.Numeric {
				cell = cell.Right(widest)
			}
			lines[j] = ui.Cat(lines[j], ui.Space(2), cell.Fit(widest)).Clip(width)
		}
	}
	return append([]ui.Text{ui.Rule(width, ui.Strong(table.Title), ui.Dim(table.Remark))}, lines...)
}

// LimitsText says what could not be known.
func LimitsText(width int, limits []string) (lines []ui.Text) {
	for _, limit := range limits {
		lines = append(lines, ui.Hang(width, ui.Space(2), ui.Dim(limit))...)
	}
	return lines
}

// ProgressText is a gauge, filled to a fraction from 0 to 1, and facts beside it.
func ProgressText(fraction float64, facts ...ui.Text) ui.Text {
	return ui.Cat(ui.Space(2), ui.Gauge(20, fraction, themes.Accent), ui.Space(1), ui.Facts(facts...))
}
