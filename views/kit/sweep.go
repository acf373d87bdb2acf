package kit

import (
	"kwhere/internal/live"
	"kwhere/internal/text/human"
	"kwhere/themes"
	"kwhere/ui"
)

// SweepNotice says that a sort or filter is still waiting for rows, such as "the sizes of all topics".
func SweepNotice(width int, what string, progress live.SweepProgress) []ui.Text {
	if !progress.Running {
		return nil
	}
	text := "not complete yet: reading " + what
	if progress.Total > 0 {
		text += ", " + human.Count(progress.Done) + " of " + human.Count(progress.Total)
	}
	return ui.Paragraph(width, themes.Warning, text+"…")
}
