package kit

import (
	"kwhere/themes"
	"kwhere/ui"
)

// StillReading is the caveat of a table that is copied or saved before all its rows are there.
func StillReading(width int) []ui.Text {
	return ui.Alert(width, themes.Warning, "incomplete: the reading has not reached its end")
}
