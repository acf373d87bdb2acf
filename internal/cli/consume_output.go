package cli

import (
	"context"

	"kwhere/internal/cli/output"
	"kwhere/internal/records"
)

// consumeSink prints the records of one worker.
type consumeSink struct {
	*consumer
	ctx     context.Context
	printer output.RecordPrinter
	decodes bool
	line    output.Record
	pending int64 // printed since the last flush
}

// newSink picks the worker's printer: its own for raw values and JSON, and the shared one for formats with a header.
func (c *consumer) newSink(ctx context.Context) *consumeSink {
	s := &consumeSink{consumer: c, ctx: ctx, printer: c.shared, decodes: !c.raw || c.set.Changed("value-format")}
	switch {
	case c.raw:
		s.printer = output.NewRawPrinter(c.env.Out, c.console.outIsTerminal)
	case c.shared == nil:
		s.printer = output.NewRecordPrinter(c.env.Out, c.env.format)
	}
	return s
}

// Add prints a record, and ends the scan with errMaxReached at --max.
func (s *consumeSink) Add(r *records.Record) error {
	if r.Offset < s.minOffset {
		return nil
	}
	// The shared counter is costly, so it is exact only with --max or a filter. Otherwise it just shows that something was printed.
	count := int64(0)
	if s.maxRecords > 0 || s.filter != nil || s.pending == 0 {
		count = s.printed.Add(1)
	}
	if s.maxRecords > 0 && count > int64(s.maxRecords) {
		return errMaxReached
	}
	s.pending++
	s.line = output.Record{} // and then filled in place: copying a literal stalls the processor
	s.line.Record, s.line.Topic, s.line.Partition, s.line.Marker = &r.Record, r.Batch.Topic, r.Batch.Partition, r.Marker()
	if s.line.Marker == "" {
		s.line.Transaction = string(r.Batch.Outcome)
	}
	if s.decodes {
		s.decode(s.ctx, &s.line)
	}
	if err := s.noteFailure(s.printer.Print(&s.line)); err != nil || s.maxRecords == 0 || count < int64(s.maxRecords) {
		return err
	}
	return errMaxReached
}

func (s *consumeSink) Flush() error {
	if s.pending == 0 {
		return nil
	}
	s.pending = 0
	return s.noteFailure(s.printer.Flush())
}

// noteFailure keeps a failed write, since the scan may report an interrupt or errMaxReached in its place.
func (s *consumeSink) noteFailure(err error) error {
	if err != nil {
		s.writeErr.CompareAndSwap(nil, new(err))
	}
	return err
}
