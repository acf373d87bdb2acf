package disk

import (
	"context"
	"math"
	"slices"
	"time"

	"kwhere/themes"
	"kwhere/ui"
)

const (
	diskPageRows = 100
	// diskKeptRows is what bounds memory, however long the file.
	diskKeptRows = 10 * diskPageRows
	diskEnd      = math.MaxInt64
)

// diskPages is a list too long to hold. It keeps the rows around the cursor,
// reads on as that nears either end, and follows the file from its last row.
type diskPages[R any] struct {
	shell *ui.Shell
	// table is given only the rows in view.
	table ui.Table[R]
	// key is a row's place in the file: 0 for the first.
	key func(R) int64
	// from and before read n rows, or all that there are. They run off the shell's goroutine.
	from, before func(ctx context.Context, key int64, n int) ([]R, error)

	rows                []R
	cursor, top, height int
	loaded, following   bool
	// wanted is the key to jump to, or -1.
	wanted int64
	// atEnd says that the last row was the file's last; restUntil is when to look again.
	atEnd     bool
	restUntil time.Time
	err       error
	shown     context.Context
	// reading is the context of the read under way. It has ended if there is none.
	reading     context.Context
	stopReading context.CancelFunc
}

func (p *diskPages[R]) open(ctx context.Context) { p.shown = ctx }

func (p *diskPages[R]) selected() (row R, ok bool) {
	if len(p.rows) == 0 {
		return row, false
	}
	return p.rows[p.cursor], true
}

// jump puts the cursor on the row with a key, or on the last one before it.
func (p *diskPages[R]) jump(key int64) {
	p.wanted, p.following, p.restUntil = key, key == diskEnd, time.Time{}
	if p.reading != nil {
		p.stopReading()
	}
}

// update starts the read that is needed most, unless one is under way.
func (p *diskPages[R]) update(now time.Time) {
	resting := now.Before(p.restUntil)
	switch {
	case p.reading != nil && p.reading.Err() == nil, p.err != nil && resting:
	case p.wanted >= 0:
		p.readAround(p.wanted)
	case len(p.rows) > 0 && p.cursor < diskPageRows/2+p.height && p.key(p.rows[0]) > 0:
		p.readBack()
	case len(p.rows)-p.cursor < diskPageRows/2+p.height && (!p.atEnd || !resting):
		p.readOn()
	}
}

func (p *diskPages[R]) read(rows func(context.Context) ([]R, error), take func([]R)) {
	start := time.Now()
	p.reading, p.stopReading = context.WithCancel(p.shown)
	ui.Await(p.reading, p.shell, rows, func(page []R, err error) {
		p.stopReading()
		p.err, p.loaded, p.restUntil = err, true, time.Now().Add(diskRest(time.Since(start)))
		if err == nil {
			take(page)
		}
	})
}

func (p *diskPages[R]) readAround(key int64) {
	p.read(func(ctx context.Context) ([]R, error) {
		earlier, err := p.before(ctx, key, diskPageRows)
		if err != nil {
			return nil, err
		}
		// The key may lie inside a row, so reading goes on from the start of one.
		start := int64(0)
		if last := len(earlier) - 1; last >= 0 {
			earlier, start = earlier[:last], p.key(earlier[last])
		}
		later, err := p.from(ctx, start, diskPageRows)
		return append(earlier, later...), err
	}, func(page []R) {
		p.rows, p.wanted, p.atEnd, p.cursor = page, -1, key == diskEnd, max(len(page)-1, 0)
		if past := slices.IndexFunc(page, func(row R) bool { return p.key(row) > key }); past >= 0 {
			p.cursor = max(past-1, 0)
		}
		p.top = p.cursor - p.height/2
	})
}

func (p *diskPages[R]) readBack() {
	first := p.key(p.rows[0])
	p.read(func(ctx context.Context) ([]R, error) { return p.before(ctx, first, diskPageRows) }, func(page []R) {
		if len(page) == 0 { // the file was cut short
			p.jump(first)
			return
		}
		p.rows, p.cursor, p.top = slices.Concat(page, p.rows), p.cursor+len(page), p.top+len(page)
		if len(p.rows) > diskKeptRows && p.cursor < diskKeptRows {
			p.rows, p.atEnd = p.rows[:diskKeptRows], false
		}
	})
}

// readOn reads the last row again, since a batch that was cut short may be whole
// by now, and the row before it, to see that the file is still the same.
func (p *diskPages[R]) readOn() {
	kept, start := max(len(p.rows)-1, 0), int64(0)
	if kept > 0 {
		start = p.key(p.rows[kept-1])
	}
	p.read(func(ctx context.Context) ([]R, error) { return p.from(ctx, start, diskPageRows) }, func(page []R) {
		if kept > 0 && (len(page) == 0 || p.table.ID(page[0]) != p.table.ID(p.rows[kept-1])) {
			p.jump(diskEnd)
			return
		}
		p.rows, p.atEnd = slices.Concat(p.rows[:kept], page[min(kept, 1):]), len(page) < diskPageRows
		p.cursor = max(min(p.cursor, len(p.rows)-1), 0)
		if p.following {
			p.cursor = max(len(p.rows)-1, 0)
		}
		drop := max(min(len(p.rows)-diskKeptRows, p.cursor), 0)
		p.rows, p.cursor, p.top = p.rows[drop:], p.cursor-drop, p.top-drop
		if p.following && !p.atEnd {
			p.wanted = diskEnd // rather than read all that a busy broker writes
		}
	})
}

func (p *diskPages[R]) movement() []ui.Action {
	return ui.Movement(p.height-1, func(rows int) {
		switch {
		case rows > diskKeptRows:
			p.jump(diskEnd)
		case rows < -diskKeptRows:
			p.jump(0)
		default:
			if p.wanted == diskEnd && len(p.rows) > 0 && rows < 0 {
				p.jump(p.key(p.rows[max(p.cursor+rows, 0)]))
			}
			p.following = p.atEnd && p.cursor+rows >= len(p.rows)
			p.cursor = max(min(p.cursor+rows, len(p.rows)-1), 0)
		}
		p.update(time.Now())
	})
}

func (p *diskPages[R]) render(width, height int) []ui.Text {
	switch {
	case p.err != nil:
		return ui.Alert(width, themes.Warning, p.err.Error())
	case !p.loaded:
		return []ui.Text{ui.Dim("  reading…")}
	}
	p.height = max(height-1, 1)
	p.top = max(min(p.top, p.cursor, len(p.rows)-p.height), p.cursor-p.height+1, 0)
	p.table.SetRows(p.rows[p.top:min(p.top+p.height, len(p.rows))])
	if row, ok := p.selected(); ok {
		p.table.Select(p.table.ID(row))
	}
	return p.table.Render(width, height)
}
