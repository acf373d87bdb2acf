package cli

import (
	"bufio"
	"encoding/csv"
	"encoding/json"
	"errors"
	"io"
	"reflect"
	"strconv"
	"strings"
)

// format is the value of -o.
type format string

const (
	tableFormat format = "table"
	jsonFormat  format = "json"
	csvFormat   format = "csv"
)

func (f *format) String() string { return string(*f) }
func (f *format) Type() string   { return "format" }

func (f *format) Set(name string) error {
	switch chosen := format(strings.ToLower(name)); chosen {
	case tableFormat, jsonFormat, csvFormat:
		*f = chosen
		return nil
	}
	return errors.New("use table, json or csv")
}

// printer writes rows of one struct type in the chosen format. The json tags
// name the columns in all three; a nil pointer is null, "-" or an empty cell.
// The tag table:"-" keeps a column out of the table, and table:"time",
// table:"duration" or table:"bytes" words a number of milliseconds or bytes there.
type printer[Row any] struct {
	out     *bufio.Writer
	format  format
	columns []column
	json    *json.Encoder
	csv     *csv.Writer
	table   *table
}

func newPrinter[Row any](e *env) *printer[Row] {
	p := &printer[Row]{out: bufio.NewWriterSize(e.Out, 64<<10), format: e.format}
	p.columns = columnsOf(reflect.TypeFor[Row](), e.format == tableFormat)
	switch e.format {
	case jsonFormat:
		p.json = json.NewEncoder(p.out)
		p.json.SetEscapeHTML(false)
	case csvFormat:
		p.csv = csv.NewWriter(p.out)
		names := make([]string, len(p.columns))
		for i, c := range p.columns {
			names[i] = c.name
		}
		_ = p.csv.Write(names) // a failure sticks until flush
	default:
		p.table = newTable(p.out, p.columns)
	}
	return p
}

// print writes a row, at the latest by the next flush.
func (p *printer[Row]) print(row Row) error {
	if p.json != nil {
		return outputError(p.json.Encode(row))
	}
	value := reflect.ValueOf(row)
	cells := make([]string, len(p.columns))
	for i, c := range p.columns {
		cells[i] = c.cell(value, p.format)
	}
	if p.csv != nil {
		return outputError(p.csv.Write(cells))
	}
	return outputError(p.table.add(cells))
}

// flush may be called at any time, so that a stream shows as it comes.
func (p *printer[Row]) flush() error {
	var err error
	switch {
	case p.csv != nil:
		p.csv.Flush()
		err = p.csv.Error()
	case p.table != nil:
		err = p.table.flush()
	}
	if err == nil {
		err = p.out.Flush()
	}
	return outputError(err)
}

// flushRows is flush, but a table's header waits for the first row, which sets its widths.
func (p *printer[Row]) flushRows() error {
	if p.table != nil && p.table.added <= 1 {
		return nil
	}
	return p.flush()
}

// printRows prints a whole result.
func printRows[Row any](e *env, rows []Row) error {
	p := newPrinter[Row](e)
	if p.table != nil {
		p.table.window = len(rows)
	}
	for _, row := range rows {
		if err := p.print(row); err != nil {
			return err
		}
	}
	return p.flush()
}

// printResult prints rows that came with an error: none are a failure, some are a partial result.
func printResult[Row any](e *env, rows []Row, missing error) error {
	if missing != nil && len(rows) == 0 {
		return missing
	}
	if err := printRows(e, rows); err != nil {
		return err
	}
	return partial(missing)
}

// csvText keeps a spreadsheet from running a cell as a formula.
func csvText(text string) string {
	if text == "" || !strings.ContainsAny(text[:1], "=+-@\t\r") {
		return text
	}
	if _, err := strconv.ParseFloat(text, 64); err == nil {
		return text
	}
	return "'" + text
}

// lineBuffer gathers whole lines for the printers that are too busy for [printer].
type lineBuffer struct {
	out   io.Writer
	buf   []byte
	extra int // how much more than usual to gather before a write
}

// endLine takes buf with a line added to it.
func (b *lineBuffer) endLine(buf []byte) error {
	b.buf = append(buf, '\n')
	if len(b.buf) < 64<<10+b.extra {
		return nil
	}
	return b.flush()
}

func (b *lineBuffer) flush() error {
	if len(b.buf) == 0 {
		return nil
	}
	_, err := b.out.Write(b.buf)
	b.buf = b.buf[:0]
	return outputError(err)
}
