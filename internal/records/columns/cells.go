package columns

import (
	"context"
	"errors"
	"sync"
	"time"

	"kwhere/internal/records"
	"kwhere/internal/serde"
	"kwhere/internal/serde/filter"
)

// A screen shows only the start of a cell, and gives up on an expression that takes too long.
const (
	maxCellWidth = 80
	maxCellTime  = 5 * time.Second
)

var errTooSlow = errors.New("the jq expression took more than 5 s on one record")

// Cell is a column's value for one record.
type Cell struct {
	// Type is as jq names it. Text is one line: a string without its quotes, and other values as JSON.
	Type, Text string
	Err        error
}

// Cells works out and keeps the cells of a list's rows.
type Cells struct {
	Columns []Column

	mu    sync.Mutex
	byRow map[*records.Row][]Cell
	// failed has each column's first error. A column that was too slow is not tried again.
	failed []error
}

// NewCells has no cell yet.
func NewCells(columns []Column) *Cells {
	return &Cells{Columns: columns, byRow: map[*records.Row][]Cell{}, failed: make([]error, len(columns))}
}

// Of returns a row's cells, or nil if they are not known yet. It never waits for an expression.
func (c *Cells) Of(row *records.Row) []Cell {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.byRow[row]
}

// Failure is the first error of a column, or nil.
func (c *Cells) Failure(column int) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.failed[column]
}

// Missing forgets all rows but these, and returns those of them that have no cells yet.
func (c *Cells) Missing(rows []*records.Row) (missing []*records.Row) {
	c.mu.Lock()
	defer c.mu.Unlock()
	kept := make(map[*records.Row][]Cell, len(rows))
	for _, row := range rows {
		if cells, known := c.byRow[row]; known {
			kept[row] = cells
		} else {
			missing = append(missing, row)
		}
	}
	c.byRow = kept
	return missing
}

// Fill works out the cells of rows in their order, and calls progress after each row. decoders has one for each of their topics.
func (c *Cells) Fill(ctx context.Context, rows []*records.Row, decoders map[string]*serde.Decoder, progress func()) {
	type compiled struct {
		expression *filter.Expression
		err        error
	}
	byDecoder := map[*serde.Decoder][]compiled{}
	for _, row := range rows {
		if c.Of(row) != nil {
			continue
		}
		decoder, cells := decoders[row.Batch.Topic], make([]Cell, len(c.Columns))
		for _, column := range c.Columns[len(byDecoder[decoder]):] {
			expression, err := filter.NewExpression(column.JQ, decoder)
			byDecoder[decoder] = append(byDecoder[decoder], compiled{expression, err})
		}
		for i, e := range byDecoder[decoder] {
			switch {
			case row.Batch.Control:
			case e.err != nil:
				cells[i].Err = e.err
			case errors.Is(c.Failure(i), errTooSlow):
				cells[i].Err = errTooSlow
			default:
				cells[i] = evaluate(ctx, e.expression, row)
			}
		}
		if ctx.Err() != nil {
			return
		}
		c.keep(row, cells)
		progress()
	}
}

func (c *Cells) keep(row *records.Row, cells []Cell) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.byRow[row] = cells
	for i, cell := range cells {
		if c.failed[i] == nil || errors.Is(cell.Err, errTooSlow) {
			c.failed[i] = cell.Err
		}
	}
}

func evaluate(ctx context.Context, e *filter.Expression, row *records.Row) Cell {
	ctx, cancel := context.WithTimeout(ctx, maxCellTime)
	defer cancel()
	result := e.Eval(ctx, row.Origin(), &row.Record.Record)
	switch err := result.Problem(); {
	case err != nil && ctx.Err() != nil:
		return Cell{Err: errTooSlow}
	case err != nil:
		return Cell{Err: err}
	}
	value := result.Value()
	text := serde.Decoded{Kind: serde.Text, Data: []byte(value.Text())}
	return Cell{Type: value.Type(), Text: text.Preview(maxCellWidth)}
}
