package output

import (
	"io"
	"sync"

	"kwhere/internal/text/safetext"
)

// rawRecords prints values, a line each. A null is an empty line.
type rawRecords struct {
	lineBuffer
	escape bool // for a terminal, which would obey what is in them
}

// NewRawPrinter prints only values. With escape, it makes them safe for a terminal.
func NewRawPrinter(out io.Writer, escape bool) RecordPrinter {
	return &rawRecords{lineBuffer: lineBuffer{out: out}, escape: escape}
}

func (p *rawRecords) Print(r *Record) error {
	value := r.Value
	if d := r.DecodedValue; d != nil && d.Err == nil {
		value = []byte(d.String())
	}
	if p.escape {
		value = []byte(safetext.Lines(string(value)))
	}
	return p.endLine(append(p.buf, value...))
}

// Synchronized lets workers share a printer, as they must if it has a header line.
func Synchronized(p RecordPrinter) RecordPrinter { return &lockedRecords{printer: p} }

type lockedRecords struct {
	mu      sync.Mutex
	printer RecordPrinter
}

func (p *lockedRecords) Print(r *Record) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.printer.Print(r)
}

func (p *lockedRecords) Flush() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.printer.Flush()
}
