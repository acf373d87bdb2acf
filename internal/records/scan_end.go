package records

import (
	"cmp"
	"context"
	"sync"
	"time"

	"kwhere/kafka/record"
	"kwhere/logreader"
)

// EndingSink is a sink that gathers its worker's records, and hands the outcome on at the end.
type EndingSink interface {
	Sink
	// End is called once no more records come, even if the scan was stopped.
	End() error
}

// RunToEnd is [Scan.Run] for such sinks. It leaves them half of the memory that replies usually get.
func (s *Scan) RunToEnd(ctx context.Context, newSink func() EndingSink) error {
	s.Options.Memory = scanMemory / 2
	var mu sync.Mutex
	var sinks []EndingSink
	err := s.Run(ctx, func() Sink {
		mu.Lock()
		defer mu.Unlock()
		sinks = append(sinks, newSink())
		return sinks[len(sinks)-1]
	})
	for i, sink := range sinks {
		err, sinks[i] = cmp.Or(err, sink.End()), nil
	}
	return err
}

// ReportDuring runs work, and reports the scan's progress at a pace that suits a screen.
func (s *Scan) ReportDuring(work func(), report func(Progress)) {
	started := time.Now()
	repeatDuring(work, func() { report(s.Progress(started)) })
}

// Undecided reports a batch whose transaction is not known to have ended. Files have no stable offset, so they give
// such batches even to a read of committed records.
func (b *Batch) Undecided() bool {
	return b.Outcome == record.StillOpen || b.Outcome == record.Undecided
}

// DiskFrom is [Disk] without the records below the log's start offset, which are deleted though their file is still there.
func DiskFrom(log *logreader.Log, start int64, absent ...error) Source {
	return fromOffset{Disk(log, absent...), start}
}

type fromOffset struct {
	Source
	start int64
}

func (s fromOffset) Bounds(ctx context.Context, uncommitted bool) (Bounds, error) {
	bounds, err := s.Source.Bounds(ctx, uncommitted)
	for i, r := range bounds.Ranges {
		bounds.Ranges[i].From = min(max(r.From, s.start), r.To)
	}
	return bounds, err
}
