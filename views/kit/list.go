package kit

import (
	"context"
	"time"

	"kwhere/ui"
)

// List is an ordinary screen: a head, a table, and a note on the row under the cursor.
// It implements [ui.Screen]. A screen that embeds it may replace any of the methods.
type List[Row any] struct {
	*Session
	Name  string
	Table ui.Table[Row]
	// Watches are where the rows come from. Until the first has a value, only its notice is drawn.
	Watches Watches
	// Rows is called whenever a watch has a new snapshot.
	Rows func() []Row
	// Head is drawn above the table, and should end with the watches' notices.
	Head func(width int) []ui.Text
	// Note, if set, is drawn below the table.
	Note func(selected Row, width int) []ui.Text
	// Offers, if set, returns the actions that come before the table's own. Without a row, ok is false.
	Offers func(selected Row, ok bool) []ui.Action
	// OffersLast is like Offers, for the actions that come after the table's.
	OffersLast func(selected Row, ok bool) []ui.Action
	// Filling is set while a sort still waits for the values of some rows, which then go through [ui.Table.SetLateRows].
	Filling bool
}

// Title implements [ui.Screen].
func (l *List[Row]) Title() string { return l.Name }

// Open implements [ui.Screen].
func (l *List[Row]) Open(ctx context.Context) { l.Watches.Open(ctx) }

// Update implements [ui.Screen].
func (l *List[Row]) Update(time.Time) {
	switch {
	case !l.Watches.Update():
	case l.Filling:
		l.Table.SetLateRows(l.Rows())
	default:
		l.Table.SetRows(l.Rows())
	}
}

// Actions implements [ui.Screen].
func (l *List[Row]) Actions() (actions []ui.Action) {
	if l.Offers != nil {
		actions = l.Offers(l.Table.Selected())
	}
	if l.Table.Caveats == nil {
		l.Table.Caveats = l.Watches.Notices
	}
	actions = append(actions, l.Table.Actions(l.Shell)...)
	if l.OffersLast != nil {
		actions = append(actions, l.OffersLast(l.Table.Selected())...)
	}
	return actions
}

// Notices says what is wrong with each of the snapshots that has a value.
func (all Watches) Notices(width int) (lines []ui.Text) {
	for _, w := range all {
		if w.Loaded() {
			lines = append(lines, w.Notice(width)...)
		}
	}
	return lines
}

// Render implements [ui.Screen].
func (l *List[Row]) Render(width, height int) []ui.Text {
	if first := l.Watches[0]; !first.Loaded() {
		return first.Notice(width)
	}
	var note []ui.Text
	if row, ok := l.Table.Selected(); ok && l.Note != nil {
		note = l.Note(row, width)
	}
	return WithHeaderAndFooter(l.Head(width), width, height, l.Table.Render, note)
}
