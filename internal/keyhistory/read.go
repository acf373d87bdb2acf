package keyhistory

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"kwhere/internal/records"
	"kwhere/internal/serde"
	"kwhere/internal/serde/filter"
	"kwhere/kafka"
)

// Report is a history as far as it has been read.
type Report struct {
	History
	Progress records.Progress
	// Searched counts the partitions that are read.
	Searched int
	// Done is set in the last report, and Stopped if that came before the end.
	Done, Stopped bool
	// Unread is why a version may be missing. In the last report it is nil only if none is. Trouble is what holds the read up.
	Unread, Trouble error
}

// Read looks for the key of a record in all of a source, and reports as it goes. It leaves aborted records out.
func Read(ctx context.Context, b records.Browser, of *records.Row, publish func(Report)) {
	f, err := filterFor(ctx, b.Decoder, of)
	scan := &records.Scan{Source: b.Source, Filter: f, Key: of.Key}
	if err == nil {
		scan.Bounds, err = b.Source.Bounds(ctx, false)
	}
	if err != nil {
		publish(Report{Done: true, Stopped: true, Unread: err})
		return
	}
	var trouble atomic.Pointer[error]
	scan.Trouble = func(err error) { trouble.Store(&err) }
	collector, started, ended := NewCollector(ctx, b), time.Now(), make(chan error)
	go func() { ended <- scan.Run(ctx, func() records.Sink { return collector }) }()
	report := func() Report {
		return Report{History: collector.History(), Progress: scan.Progress(started), Searched: len(scan.Bounds.Ranges)}
	}
	for {
		select {
		case err := <-ended:
			last := report()
			unread := append(scan.Coverage.Verdict().Unread, last.Truncated())
			for _, note := range f.Doubts().Notes() {
				unread = append(unread, errors.New(note))
			}
			last.Done, last.Stopped, last.Unread = true, err != nil, kafka.Partial(append(unread, err)...)
			publish(last)
			return
		case <-time.After(200 * time.Millisecond):
			next := report()
			next.Unread = scan.Coverage.Failures()
			if cause := trouble.Load(); cause != nil {
				next.Trouble = *cause
			}
			publish(next)
		}
	}
}

// filterFor goes by what a key decodes to where it can, since a new version of its schema gives the same key other bytes.
func filterFor(ctx context.Context, decoder *serde.Decoder, of *records.Row) (*filter.Filter, error) {
	if key := of.DecodedKey; decoder.KeyForm() == serde.TypedKey && key.Converted && key.Err == nil {
		f, err := filter.New(filter.Query{Key: key.Data}, decoder)
		if err != nil || f.Match(ctx, filter.Origin{Topic: of.Batch.Topic, Partition: of.Batch.Partition}, &of.Record.Record) {
			return f, err
		}
	}
	return filter.New(filter.Query{Key: of.Key}, decoder)
}
