package cli

import (
	"cmp"
	"context"
	"errors"
	"sync/atomic"

	"kwhere/internal/cli/output"
	"kwhere/internal/records"
	"kwhere/internal/text/human"
	"kwhere/internal/text/when"
	"kwhere/kafka"
)

// errMaxReached ends a scan at --max.
var errMaxReached = errors.New("enough records")

// consumer is one run of consume.
type consumer struct {
	*consumeOptions
	*topicScan
	// minOffset is the lowest offset to print, which --follow may have to wait for.
	minOffset int64
	shared    output.RecordPrinter
	printed   atomic.Int64
	writeErr  atomic.Pointer[error]
}

func newConsumer(o *consumeOptions, t *topicScan) *consumer {
	c := &consumer{consumeOptions: o, topicScan: t}
	if t.start.Kind == when.Offset {
		c.minOffset = t.start.Offset
	}
	if !o.raw && c.env.format != output.JSON {
		newPrinter := output.NewRecordPrinter
		if t.several {
			newPrinter = output.NewTopicsRecordPrinter
		}
		c.shared = output.Synchronized(newPrinter(c.env.Out, c.env.format))
		t.scan.Serial = t.filter == nil // workers would only wait for each other
	}
	t.scan.Late.Joined = c.noteJoined
	return c
}

// run reads and prints. Reaching --max, and Ctrl-C under --follow, are normal ends and not failures.
func (c *consumer) run(ctx context.Context) error {
	var err error
	if c.sort == "" {
		err = c.read(ctx, func() records.Sink { return c.newSink(ctx) })
	} else {
		err = c.readSorted(ctx)
	}
	if c.shared != nil && c.printed.Load() > 0 || c.env.format == output.CSV {
		err = cmp.Or(c.shared.Flush(), err)
	}
	if failed := c.writeErr.Load(); failed != nil {
		return *failed
	}
	ended := errors.Is(err, errMaxReached) || c.follow && errors.Is(err, context.Canceled)
	if err != nil && !ended {
		return err
	}
	printed := c.printed.Load() > 0
	err = c.verdict(printed, ended)
	if !printed && !ended && c.shared != nil && c.filter == nil && c.scan.Coverage.Verdict().Whole() && !c.follow {
		c.env.notef("no records")
	}
	return err
}

// read runs the scan. With --last it first prints the newest records, and under --follow goes on from where those end.
func (c *consumer) read(ctx context.Context, newSink func() records.Sink) error {
	c.scan.Options.Follow = c.follow
	if c.set.Changed("last") {
		stop := c.showProgress(c.progressSuffix)
		err := c.scan.Last(ctx, c.last, newSink())
		stop()
		if err != nil || !c.follow {
			return err
		}
		for i, r := range c.scan.Bounds.Ranges {
			c.scan.Bounds.Ranges[i].From = r.To
		}
	}
	if !c.follow {
		defer c.showProgress(c.progressSuffix)()
	}
	return c.scan.Run(ctx, newSink)
}

// readSorted prints nothing if the read is interrupted, since any record may be the oldest.
func (c *consumer) readSorted(ctx context.Context) error {
	sorter := &records.Sorter{Limit: c.maxRecords}
	defer sorter.Close()
	c.scan.Serial = false
	if err := c.read(ctx, func() records.Sink { return sorter }); err != nil {
		return err
	}
	return sorter.Drain(ctx, c.newSink(ctx))
}

func (c *consumer) noteJoined(r kafka.Range) {
	c.env.notef("%s is back, and is followed from offset %d", r.TopicPartition, r.From)
}

// progressSuffix counts the matches, unless they are printed only at the end.
func (c *consumer) progressSuffix() string {
	if c.filter == nil || c.set.Changed("last") || c.sort != "" {
		return ""
	}
	return human.Plural(c.printed.Load(), "match")
}
