package ui

import (
	"fmt"
	"math"
	"slices"
)

// Movement returns the usual keys for moving through a list. move gets a
// number of rows, which is huge for the two ends.
func Movement(page int, move func(rows int)) []Action {
	by := func(rows int, label string, keys ...string) Action {
		return Action{Keys: keys, Label: label, Run: func() { move(rows) }, Quiet: true}
	}
	page = max(page, 1)
	return []Action{
		by(1, "down", "down", "j"), by(-1, "up", "up", "k"),
		by(page, "page down", "pgdown", "ctrl+d"), by(-page, "page up", "pgup", "ctrl+u"),
		by(-math.MaxInt32, "first", "g", "home"), by(math.MaxInt32, "last", "G", "end"),
	}
}

func isMovement(action Action) bool {
	return slices.Contains([]string{"down", "up", "page down", "page up", "first", "last"}, action.Label)
}

// Pager scrolls through lines. The zero value is at the top.
type Pager struct {
	top, height, total int
}

// Actions scroll. There are none while everything fits.
func (p *Pager) Actions() []Action {
	if p.total <= p.height {
		return nil
	}
	return Movement(p.height-1, func(rows int) { p.top = max(min(p.top+rows, p.total-p.height), 0) })
}

// Window returns which of total lines are in view, for a caller that makes only those.
func (p *Pager) Window(total, height int) (from, to int) {
	p.total, p.height = total, max(height, 0)
	p.top = max(min(p.top, total-p.height), 0)
	return p.top, min(p.top+p.height, total)
}

// Render returns the lines in view.
func (p *Pager) Render(lines []Text, height int) []Text {
	from, to := p.Window(len(lines), height)
	return lines[from:to:to]
}

// Position says where the view is, or nothing while everything fits.
func (p *Pager) Position() Text {
	if p.total <= p.height {
		return nil
	}
	return Dim(fmt.Sprintf("↑↓ %d-%d of %d", p.top+1, p.top+p.height, p.total))
}
