package cli

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"runtime/debug"
	"sync"
	"time"

	"kwhere/internal/human"
	"kwhere/internal/textfile"
	"kwhere/kafka/producer"
)

const gcPercent = 25

// produceFeed moves standard input into a producer.
type produceFeed struct {
	env       *env
	producer  *producer.Producer
	parser    *lineParser
	report    *produceReport
	keepBlank bool

	lastLine int // the last that is accounted for
	blank    int
	refused  int64
}

// run reads until the input or reading ends, and then accounts for every record. ctx ends on Ctrl-C.
func (f *produceFeed) run(ctx, reading context.Context) error {
	// The heap is mostly reused buffers, which are cheap to mark and need no headroom of their own size.
	defer debug.SetGCPercent(debug.SetGCPercent(gcPercent))
	watching, stopWatching := context.WithCancel(context.WithoutCancel(ctx))
	var watcher sync.WaitGroup
	watcher.Go(func() { f.tellWhatBlocks(watching) })

	stopped := f.sendLines(reading)
	if !isHopeless(context.Cause(reading)) && f.producer.Flush(reading) != nil && ctx.Err() != nil {
		f.flushBriefly(watching)
	}
	f.producer.Abort()
	stopWatching()
	watcher.Wait()
	return f.conclude(stopped)
}

func (f *produceFeed) flushBriefly(ctx context.Context) {
	patience := f.env.flags.Timeout
	f.report.notef("interrupted: flushing for up to %s; Ctrl-C again quits without an account", patience)
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	_ = f.producer.Flush(ctx) // what is left is reported as failed or unknown
}

// sendLines returns why it stopped before the end of the input, if it did.
func (f *produceFeed) sendLines(ctx context.Context) error {
	lines := textfile.NewLines(&stdinReader{ctx: ctx, in: f.env.In}, longestLine)
	for {
		line, err := lines.Next()
		if ctx.Err() != nil {
			return context.Cause(ctx)
		} else if errors.Is(err, io.EOF) {
			return nil
		} else if err == nil {
			err = f.sendLine(ctx, line, lines.Number())
		}
		if err != nil {
			return cmp.Or(context.Cause(ctx), fmt.Errorf("line %d: %w", lines.Number(), err))
		}
		f.lastLine = lines.Number()
	}
}

func (f *produceFeed) sendLine(ctx context.Context, line []byte, number int) error {
	if len(line) == 0 && !f.keepBlank || f.parser.jsonl && len(bytes.TrimSpace(line)) == 0 {
		f.blank++
		return nil
	}
	r, err := f.parser.parse(line)
	if err != nil {
		return err
	}
	for ok := false; !ok; {
		// The report is in input order, so one lingering batch can hold up all of it.
		if r.Tag, ok = f.report.reserve(number); !ok {
			if err := f.producer.Flush(ctx); err != nil {
				return err
			}
		}
	}
	if _, err = f.producer.Send(ctx, r); err == nil || ctx.Err() != nil {
		return err // an interrupted line counts as unread, so that it is the one to resume from
	}
	f.refused++
	f.report.refuse(r.Tag, err)
	if errors.Is(err, producer.ErrTooLarge) {
		f.report.complain(fmt.Sprintf("line %d: %v", number, err))
		return nil
	}
	f.lastLine = number
	return err
}

// tellWhatBlocks speaks up when batches stand still, which could otherwise go on for minutes in silence.
func (f *produceFeed) tellWhatBlocks(ctx context.Context) {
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

func (f *produceFeed) conclude(stopped error) error {
	totals := f.producer.Snapshot().Totals
	totals.Failed += f.refused
	summary := summarizeTotals(totals)
	if f.blank > 0 {
		summary += "; " + human.Plural(f.blank, "blank line") + " skipped"
	}
	if errors.Is(stopped, context.Canceled) {
		stopped = errors.New("interrupted")
	}
	var unprinted error
	if !errors.Is(f.report.outputErr, errOutputClosed) {
		unprinted = f.report.outputErr
	}
	switch {
	case stopped != nil && f.lastLine == 0:
		return fmt.Errorf("%w\nNothing was sent", stopped)
	case stopped != nil:
		return fmt.Errorf("%w\nUp to line %d: %s. Nothing from line %d on was sent", stopped, f.lastLine, summary, f.lastLine+1)
	case unprinted != nil:
		return fmt.Errorf("%w\n%s", unprinted, summary)
	case totals.Failed+totals.Unknown > 0:
		return errors.New(summary)
	case f.report.silent() || f.blank > 0 || totals.Accepted() == 0:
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
