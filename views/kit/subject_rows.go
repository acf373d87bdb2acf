package kit

import (
	"kwhere/internal/records"
	"kwhere/ui"
)

// Rows is records that a screen has read, to be shown as a list with the viewer.
type Rows struct {
	Title string
	// Head stands above the list, and should say what the rows cover.
	Head []ui.Text
	Rows []*records.Row
	// Caveats, if set, say what the rows lack. An export repeats them.
	Caveats func(width int) []ui.Text
}
