package disk

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"kwhere/logreader"
)

const (
	pageRows = 100
	// MaxPagerRows is about how many rows a [Pager] holds, however long the file.
	MaxPagerRows = 10 * pageRows
	endOfFile    = math.MaxInt64
	noJump       = -1
)

// Pager is a cursor in a file with too many rows to hold. It keeps the rows around the cursor, reads more as
// the cursor nears either end of them, and follows the file while the cursor is on its last row.
// It belongs to one goroutine, and its methods never wait.
type Pager[R any] struct {
	// Await must run read in the background, and then done on the pager's goroutine unless ctx has ended.
	Await func(ctx context.Context, read func(context.Context) ([]R, error), done func([]R, error))
	// ID differs between two rows at the same place in different versions of the file.
	ID func(R) string

	// Rows are those at hand. Loaded says that a read has ended, and Err why the last one failed.
	Rows              []R
	Loaded, Following bool
	Err               error

	// key is a row's place in the file: 0 for the first.
	key func(R) int64
	// from and before read n rows, or all that there are.
	from, before func(ctx context.Context, key int64, n int) ([]R, error)

	cursor, top, height int
	jumpTo              int64 // a key, or noJump
	// atEnd says that the last row was the file's last. nextPoll is when to look for more, or to retry after an error.
	atEnd    bool
	nextPoll time.Time
	// reading is the context of the read under way. It has ended if there is none.
	reading     context.Context
	stopReading context.CancelFunc
}

// Selected returns the row under the cursor.
func (p *Pager[R]) Selected() (row R, ok bool) {
	if len(p.Rows) == 0 {
		return row, false
	}
	return p.Rows[p.cursor], true
}

// Height is how many rows [Pager.InView] was last asked for.
func (p *Pager[R]) Height() int { return p.height }

// InView returns up to height rows, scrolled no further than it takes to include the cursor.
func (p *Pager[R]) InView(height int) []R {
	p.height = height
	p.top = max(min(p.top, p.cursor, len(p.Rows)-height), p.cursor-height+1, 0)
	return p.Rows[p.top:min(p.top+height, len(p.Rows))]
}

// Jump has the next [Pager.Update] put the cursor on the row with a key, or on the last one before it.
// The key is a byte position in a .log file, and an entry's number in an index.
func (p *Pager[R]) Jump(key int64) {
	p.jumpTo, p.Following, p.nextPoll = key, key == endOfFile, time.Time{}
	if p.reading != nil {
		p.stopReading()
	}
}

// Move moves the cursor. More than [MaxPagerRows] in either direction means that end of the file.
func (p *Pager[R]) Move(rows int) {
	switch {
	case rows > MaxPagerRows:
		p.Jump(endOfFile)
	case rows < -MaxPagerRows:
		p.Jump(0)
	default:
		if p.jumpTo == endOfFile && len(p.Rows) > 0 && rows < 0 {
			p.Jump(p.key(p.Rows[max(p.cursor+rows, 0)]))
		}
		p.Following = p.atEnd && p.cursor+rows >= len(p.Rows)
		p.cursor = max(min(p.cursor+rows, len(p.Rows)-1), 0)
	}
}

// Update starts the read that is needed most, unless one is under way.
func (p *Pager[R]) Update(ctx context.Context, now time.Time) {
	due, margin := !now.Before(p.nextPoll), pageRows/2+p.height
	switch {
	case p.reading != nil && p.reading.Err() == nil, p.Err != nil && !due:
	case p.jumpTo != noJump:
		p.readAround(ctx, p.jumpTo)
	case len(p.Rows) > 0 && p.cursor < margin && p.key(p.Rows[0]) > 0:
		p.readEarlier(ctx)
	case len(p.Rows)-p.cursor < margin && (!p.atEnd || due):
		p.readLater(ctx)
	}
}

func (p *Pager[R]) read(ctx context.Context, rows func(context.Context) ([]R, error), take func([]R)) {
	start := time.Now()
	p.reading, p.stopReading = context.WithCancel(ctx)
	p.Await(p.reading, rows, func(page []R, err error) {
		p.stopReading()
		p.Err, p.Loaded, p.nextPoll = err, true, time.Now().Add(pollDelay(time.Since(start)))
		if err == nil {
			take(page)
		}
	})
}

func (p *Pager[R]) readAround(ctx context.Context, key int64) {
	p.read(ctx, func(ctx context.Context) ([]R, error) {
		earlier, err := p.before(ctx, key, pageRows)
		if err != nil {
			return nil, err
		}
		// The key may lie inside a row, so reading goes on from the start of one.
		start := int64(0)
		if last := len(earlier) - 1; last >= 0 {
			earlier, start = earlier[:last], p.key(earlier[last])
		}
		later, err := p.from(ctx, start, pageRows)
		return append(earlier, later...), err
	}, func(page []R) {
		p.Rows, p.jumpTo, p.atEnd, p.cursor = page, noJump, key == endOfFile, max(len(page)-1, 0)
		if past := slices.IndexFunc(page, func(row R) bool { return p.key(row) > key }); past >= 0 {
			p.cursor = max(past-1, 0)
		}
		p.top = p.cursor - p.height/2
	})
}

func (p *Pager[R]) readEarlier(ctx context.Context) {
	first := p.key(p.Rows[0])
	p.read(ctx, func(ctx context.Context) ([]R, error) { return p.before(ctx, first, pageRows) }, func(page []R) {
		if len(page) == 0 { // the file was truncated
			p.Jump(first)
			return
		}
		p.Rows, p.cursor, p.top = slices.Concat(page, p.Rows), p.cursor+len(page), p.top+len(page)
		if len(p.Rows) > MaxPagerRows && p.cursor < MaxPagerRows {
			p.Rows, p.atEnd = p.Rows[:MaxPagerRows], false
		}
	})
}

// readLater reads the last row again, since a batch that was half written may be whole
// by now, and the row before it, to see that the file is still the same.
func (p *Pager[R]) readLater(ctx context.Context) {
	kept, start := max(len(p.Rows)-1, 0), int64(0)
	if kept > 0 {
		start = p.key(p.Rows[kept-1])
	}
	p.read(ctx, func(ctx context.Context) ([]R, error) { return p.from(ctx, start, pageRows) }, func(page []R) {
		if kept > 0 && (len(page) == 0 || p.ID(page[0]) != p.ID(p.Rows[kept-1])) {
			p.Jump(endOfFile)
			return
		}
		p.Rows, p.atEnd = slices.Concat(p.Rows[:kept], page[min(kept, 1):]), len(page) < pageRows
		p.cursor = max(min(p.cursor, len(p.Rows)-1), 0)
		if p.Following {
			p.cursor = max(len(p.Rows)-1, 0)
		}
		drop := max(min(len(p.Rows)-MaxPagerRows, p.cursor), 0)
		p.Rows, p.cursor, p.top = p.Rows[drop:], p.cursor-drop, p.top-drop
		if p.Following && !p.atEnd {
			p.jumpTo = endOfFile // rather than read all that a busy broker writes
		}
	})
}

// BatchPager pages through the batches of a segment, and the damage between them.
func BatchPager(segment *logreader.Segment) *Pager[logreader.Span] {
	return &Pager[logreader.Span]{
		from: segment.SpansFrom, before: segment.SpansBefore,
		key: func(span logreader.Span) int64 { return span.Start },
		ID: func(span logreader.Span) string {
			if span.Batch == nil {
				return fmt.Sprint(span.Start)
			}
			return fmt.Sprint(span.Start, span.Batch.CRC)
		},
	}
}

// Pager pages through the entries of a segment's index of this kind.
func (k IndexKind) Pager(segment *logreader.Segment) *Pager[IndexEntry] {
	return &Pager[IndexEntry]{
		key: func(e IndexEntry) int64 { return e.Number },
		ID:  func(e IndexEntry) string { return fmt.Sprint(e.Number, e.Offset) },
		from: func(_ context.Context, number int64, n int) ([]IndexEntry, error) {
			entries, _, err := k.Read(segment, number, n)
			return entries, err
		},
		before: func(_ context.Context, number int64, n int) ([]IndexEntry, error) {
			_, total, err := k.Read(segment, 0, 0)
			if err != nil {
				return nil, err
			}
			end := min(number, total)
			entries, _, err := k.Read(segment, max(end-int64(n), 0), int(min(end, int64(n))))
			return entries, err
		},
	}
}
