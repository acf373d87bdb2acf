// Package output prints rows, records and verdicts as a table, JSON or CSV.
package output

import (
	"bufio"
	"encoding/csv"
	"encoding/json"
	"errors"
	"io"
	"reflect"
	"strings"

	"kwhere/internal/text/safetext"
)

// Format is the value of -o.
type Format string

// The formats.
const (
	Table Format = "table"
	JSON  Format = "json"
	CSV   Format = "csv"
)

func (f *Format) String() string { return string(*f) }
func (f *Format) Type() string   { return "format" }

// Set parses the value of the flag.
func (f *Format) Set(name string) error {
	switch chosen := Format(strings.ToLower(name)); chosen {
	case Table, JSON, CSV:
		*f = chosen
		return nil
	}
	return errors.New("use table, json or csv")
}

// Printer writes rows of one struct type in the chosen format. The json tags name the columns in all three formats, and a
// nil pointer is null, "-" or an empty cell. The tag table:"-" keeps a column out of the table. There, table:"time" and
// table:"duration" format a number of milliseconds for people, and table:"bytes" a size.
type Printer[Row any] struct {
	out     *bufio.Writer
	format  Format
	columns []column
	json    *json.Encoder
	csv     *csv.Writer
	table   *table
	// onTerminal has CSV escaped like a table. In a file or a pipe, its cells stay as they are.
	onTerminal bool
}

// NewPrinter returns a printer that has written nothing yet.
func NewPrinter[Row any](out io.Writer, f Format) *Printer[Row] {
	return newPrinter[Row](out, f, columnsOf(reflect.TypeFor[Row](), f == Table))
}

func newPrinter[Row any](out io.Writer, f Format, columns []column) *Printer[Row] {
	p := &Printer[Row]{out: bufio.NewWriterSize(out, 64<<10), format: f, columns: columns}
	switch f {
	case JSON:
		p.json = json.NewEncoder(p.out)
		p.json.SetEscapeHTML(false)
	case CSV:
		p.csv, p.onTerminal = csv.NewWriter(p.out), IsTerminal(out)
		names := make([]string, len(p.columns))
		for i, c := range p.columns {
			names[i] = safetext.Cell(c.name)
		}
		_ = p.csv.Write(names) // a failure sticks until flush
	default:
		p.table = newTable(p.out, p.columns)
	}
	return p
}

// Print writes a row, at the latest by the next flush.
func (p *Printer[Row]) Print(row Row) error {
	if p.json != nil {
		return WriteError(p.json.Encode(row))
	}
	value := reflect.ValueOf(row)
	cells := make([]string, len(p.columns))
	for i, c := range p.columns {
		cells[i] = c.cell(value, p.format)
	}
	return p.printCells(cells)
}

func (p *Printer[Row]) printCells(cells []string) error {
	if p.onTerminal {
		for i, cell := range cells {
			cells[i] = safetext.Lines(cell)
		}
	}
	if p.csv != nil {
		return WriteError(p.csv.Write(cells))
	}
	return WriteError(p.table.add(cells))
}

// Flush may be called at any time, so that a stream shows as it comes.
func (p *Printer[Row]) Flush() error {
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
	return WriteError(err)
}

// FlushRows is Flush, but it holds back a table's header until the first row has set the widths.
func (p *Printer[Row]) FlushRows() error {
	if p.table != nil && p.table.added <= 1 {
		return nil
	}
	return p.Flush()
}

// PrintAll prints a whole result. A table then takes its widths from all of the rows.
func PrintAll[Row any](out io.Writer, f Format, rows []Row) error {
	p := NewPrinter[Row](out, f)
	if p.table != nil {
		p.table.window = len(rows)
	}
	for _, row := range rows {
		if err := p.Print(row); err != nil {
			return err
		}
	}
	return p.Flush()
}

// lineBuffer buffers whole lines, for the printers that cannot afford the reflection of [Printer].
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
	return b.Flush()
}

func (b *lineBuffer) Flush() error {
	if len(b.buf) == 0 {
		return nil
	}
	_, err := b.out.Write(b.buf)
	b.buf = b.buf[:0]
	return WriteError(err)
}
