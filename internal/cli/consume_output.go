package cli

import (
	"context"
	"sync"

	"kwhere/internal/records"
	"kwhere/internal/text/safetext"
)

// consumeSink prints the records of one worker.
type consumeSink struct {
	*consumer
	ctx     context.Context
	printer recordPrinter
	decodes bool
	line    printedRecord
	pending int64 // printed since the last flush
}

func (c *consumer) newSink(ctx context.Context) *consumeSink {
	s := &consumeSink{consumer: c, ctx: ctx, printer: c.shared, decodes: !c.raw || c.set.Changed("value-format")}
	switch {
	case c.raw:
		s.printer = &rawRecords{lineBuffer: lineBuffer{out: c.env.Out}, escape: c.console.outIsTerminal}
	case c.shared == nil:
		s.printer = newRecordPrinter(c.env)
	}
	return s
}

func (s *consumeSink) Add(r *records.Record) error {
	if r.Offset < s.floor {
		return nil
	}
	// Only a limit or a search is worth a counter that all workers write to.
	count := int64(0)
	if s.most > 0 || s.filter != nil || s.pending == 0 {
		count = s.printed.Add(1)
	}
	if s.most > 0 && count > int64(s.most) {
		return errEnough
	}
	s.pending++
	s.line = printedRecord{Record: &r.Record, topic: r.Batch.Topic, partition: r.Batch.Partition, marker: r.Marker()}
	if s.line.marker == "" {
		s.line.transaction = string(r.Batch.Outcome)
	}
	if s.decodes {
		s.decode(s.ctx, &s.line)
	}
	if err := s.printer.print(&s.line); err != nil || s.most == 0 || count < int64(s.most) {
		return err
	}
	return errEnough
}

func (s *consumeSink) Flush() error {
	if s.pending == 0 {
		return nil
	}
	s.pending = 0
	err := s.printer.flush()
	if err != nil { // the scan keeps only its first error, which may be errEnough
		s.writeErr.CompareAndSwap(nil, &err)
	}
	return err
}

// rawRecords prints values, a line each. A null is an empty line.
type rawRecords struct {
	lineBuffer
	escape bool // for a terminal, which would obey what is in them
}

func (p *rawRecords) print(r *printedRecord) error {
	value := r.Value
	if d := r.decodedValue; d != nil && d.Err == nil {
		value = []byte(d.String())
	}
	if p.escape {
		value = []byte(safetext.Lines(string(value)))
	}
	return p.endLine(append(p.buf, value...))
}

// lockedRecords lets workers share a printer that has a header line.
type lockedRecords struct {
	mu      sync.Mutex
	printer recordPrinter
}

func (p *lockedRecords) print(r *printedRecord) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.printer.print(r)
}

func (p *lockedRecords) flush() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.printer.flush()
}
