package views

import (
	"kwhere/internal/human"
	"kwhere/internal/live"
	"kwhere/themes"
	"kwhere/ui"
)

// sweepNotice says that a sort or filter is still waiting for rows, such as "the sizes of all topics".
func sweepNotice(width int, what string, progress live.SweepProgress) []ui.Text {
	if !progress.Running {
		return nil
	}
	text := "not complete yet: reading " + what
	if progress.Total > 0 {
		text += ", " + human.Count(progress.Done) + " of " + human.Count(progress.Total)
	}
	return ui.Paragraph(width, themes.Warning, text+"…")
}
