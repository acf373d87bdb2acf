package disk

import (
	"context"
	"errors"
	"io/fs"
	"time"

	"kwhere/internal/disk"
	"kwhere/themes"
	"kwhere/ui"
)

// pagedTable draws the rows of a [disk.Pager].
type pagedTable[R any] struct {
	*disk.Pager[R]
	// table is given only the rows in view.
	table ui.Table[R]
	// ifMissing, if set, is shown in place of the error for a file that does not exist.
	ifMissing string
}

func newPagedTable[R any](shell *ui.Shell, pager *disk.Pager[R], empty string, columns []ui.Column[R]) *pagedTable[R] {
	pager.Await = func(ctx context.Context, read func(context.Context) ([]R, error), done func([]R, error)) {
		ui.Await(ctx, shell, read, done)
	}
	caveats := func(int) []ui.Text { return []ui.Text{ui.Plain("! these are only the rows in view")} }
	return &pagedTable[R]{Pager: pager, table: ui.Table[R]{ID: pager.ID, Empty: ui.Dim(empty), Columns: columns, Caveats: caveats}}
}

// movement starts a read at once if the cursor needs one. It lasts until ctx ends.
func (p *pagedTable[R]) movement(ctx context.Context) []ui.Action {
	return ui.Movement(p.Height()-1, func(rows int) {
		p.Move(rows)
		p.Update(ctx, time.Now())
	})
}

func (p *pagedTable[R]) render(width, height int) []ui.Text {
	switch {
	case p.ifMissing != "" && errors.Is(p.Err, fs.ErrNotExist):
		return ui.Alert(width, themes.Warning, p.ifMissing)
	case p.Err != nil:
		return ui.Alert(width, themes.Warning, p.Err.Error())
	case !p.Loaded:
		return []ui.Text{ui.Dim("  reading…")}
	}
	p.table.SetRows(p.InView(max(height-1, 1)))
	if row, ok := p.Selected(); ok {
		p.table.Select(p.ID(row))
	}
	return p.table.Render(width, height)
}
