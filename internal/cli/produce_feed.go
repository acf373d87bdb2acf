package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"time"

	"kwhere/internal/cli/output"
	"kwhere/internal/console/recordinput"
	"kwhere/internal/records"
	"kwhere/internal/text/human"
	"kwhere/kafka/producer"
)

const gcPercent = 25

// produceFeed moves the input into a producer.
type produceFeed struct {
	env      *env
	producer *producer.Producer
	reader   *recordinput.Reader
	router   *recordinput.Router
	report   *produceReport

	accounted int // the last line, file or element that has a result or is in the producer
	refused   int64
}

// run sends until the input ends or reading is cancelled, and then waits for the result of every record. ctx ends on
// Ctrl-C, and reading also ends on a permanent error.
func (f *produceFeed) run(ctx, reading context.Context) error {
	// The heap is mostly reused buffers, which are cheap to mark and need no headroom of their own size.
	defer debug.SetGCPercent(debug.SetGCPercent(gcPercent))
	watching, stopWatching := context.WithCancel(context.WithoutCancel(ctx))
	var watcher sync.WaitGroup
	watcher.Go(func() { f.noteStalledBatches(watching) })

	stopped := f.sendAll(reading)
	if !records.IsPermanent(context.Cause(reading)) && f.producer.Flush(reading) != nil && ctx.Err() != nil {
		f.flushBriefly(watching)
	}
	f.producer.Abort()
	stopWatching()
	watcher.Wait()
	return f.conclude(stopped)
}

// flushBriefly gives the buffered records one request timeout to be delivered after an interrupt.
func (f *produceFeed) flushBriefly(ctx context.Context) {
	timeout := f.env.flags.Timeout
	f.report.notef("interrupted: flushing for up to %s; Ctrl-C again quits without a summary", timeout)
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	_ = f.producer.Flush(ctx) // what is left is reported as failed or unknown
}

// sendAll returns why it stopped before the end of the input, if it did.
func (f *produceFeed) sendAll(ctx context.Context) error {
	for {
		r, err := f.reader.Next(ctx)
		// A record that is interrupted counts as unread, so that it is the one to resume from.
		f.accounted = f.reader.Span().First - 1
		switch {
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case err == io.EOF: //nolint:errorlint // one that is wrapped is a failure, not the end
			return nil
		case err == nil || errors.Is(err, producer.ErrTooLarge):
			err = f.send(ctx, r, err)
		}
		if err != nil {
			return cmp.Or(context.Cause(ctx), err)
		}
	}
}

// send hands a record to the producer, or reports it as failed if the reader has found it too large.
func (f *produceFeed) send(ctx context.Context, r *recordinput.Record, tooLarge error) error {
	if tooLarge == nil {
		if err := f.router.Route(ctx, r); err != nil {
			return fmt.Errorf("%s: %w", f.reader.Place(), err)
		}
	}
	for ok := false; !ok; {
		// The report is in input order, so one lingering batch can hold up all of it.
		r.Tag, ok = f.report.reserve(r.Line)
		if !ok {
			if err := f.producer.Flush(ctx); err != nil {
				return err
			}
		}
	}
	if tooLarge != nil {
		return f.refuse(r, errors.Unwrap(tooLarge))
	}
	choice, err := f.producer.Send(ctx, r.Record)
	switch {
	case err == nil:
		f.router.Sent(r, choice.Partition)
	case ctx.Err() == nil:
		return f.refuse(r, err)
	}
	return err
}

// refuse reports a record as failed. It returns nil, so that sending goes on, only if the record was too large.
func (f *produceFeed) refuse(r *recordinput.Record, cause error) error {
	f.refused++
	f.report.refuse(r.Tag, cause)
	err := fmt.Errorf("%s: %w", f.reader.Place(), cause)
	if errors.Is(err, producer.ErrTooLarge) {
		f.report.noteError(err.Error())
		return nil
	}
	f.accounted = f.reader.Span().Last
	return err
}

// noteStalledBatches notes a batch that has no leader or keeps failing, which could otherwise wait for minutes in silence.
func (f *produceFeed) noteStalledBatches(ctx context.Context) {
	const interval = 5 * time.Second
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		for _, p := range f.producer.Snapshot().Partitions {
			if len(p.Batches) == 0 || p.Batches[0].State != producer.StateNoLeader && p.Batches[0].Err == nil {
				continue
			}
			b, cause := p.Batches[0], ""
			if b.Err != nil {
				cause = ": " + b.Err.Error()
			}
			f.report.notef("%s: a batch is %s, and expires in %s%s", p.TopicPartition, b.State, human.Duration(b.ExpiresIn), cause)
			break
		}
	}
}

// conclude prints or returns the summary. It is an error if sending stopped early, the report could not be written, or any
// record failed or has an unknown result. After an early stop it says where to resume.
func (f *produceFeed) conclude(stopped error) error {
	totals := f.producer.Snapshot().Totals
	totals.Failed += f.refused
	remarks := slices.Concat(f.reader.Remarks(), f.router.Remarks())
	summary := strings.Join(slices.Concat([]string{summarizeTotals(totals)}, remarks), "; ")
	if errors.Is(stopped, context.Canceled) {
		stopped = errors.New("interrupted")
	}
	var unprinted error
	if !errors.Is(f.report.outputErr, output.ErrClosed) {
		unprinted = f.report.outputErr
	}
	switch {
	case stopped != nil && totals.Accepted() == 0:
		return nothingSent(stopped)
	case stopped != nil:
		unit := f.reader.Span().Unit
		return fmt.Errorf("%w\nUp to %s %d: %s. Nothing from %s %d on was sent", stopped, unit, f.accounted, summary, unit, f.accounted+1)
	case unprinted != nil:
		return fmt.Errorf("%w\n%s", unprinted, summary)
	case totals.Failed+totals.Unknown > 0:
		return errors.New(summary)
	case f.report.silent() || len(remarks) > 0 || totals.Accepted() == 0:
		f.env.notef("%s", summary)
	}
	return nil
}

func summarizeTotals(t producer.Totals) string {
	summary, joint := human.Plural(t.Accepted(), "record"), ": "
	for _, part := range []struct {
		count int64
		words string
	}{{t.Acked, "acked"}, {t.Sent, "sent"}, {t.Failed, "failed"}, {t.Unknown, "unknown (may have been written)"}} {
		if part.count > 0 {
			summary, joint = summary+joint+human.Count(part.count)+" "+part.words, ", "
		}
	}
	return summary
}
