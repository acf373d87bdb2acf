package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"kwhere/internal/browse"
	"kwhere/internal/human"
	"kwhere/internal/when"
	"kwhere/kafka"
)

// errEnough ends a scan at --max.
var errEnough = errors.New("enough records")

// consumer is one run of consume.
type consumer struct {
	*consumeOptions
	*decoding
	env     *env // writes through console
	console *console
	scan    *browse.Scan
	// floor and earliest are the lowest offset and time to print, which --follow may have to wait for.
	floor, earliest int64
	shared          recordPrinter
	printed         atomic.Int64

	mu      sync.Mutex
	unread  int
	denied  error
	trouble string
}

func newConsumer(e *env, o *consumeOptions, d *decoding, scan *browse.Scan, from when.Position) *consumer {
	c := &consumer{consumeOptions: o, decoding: d, console: newConsole(e.Streams), scan: scan, earliest: math.MinInt64}
	c.env = &env{Streams: c.console.streams(), format: e.format}
	if from.Kind == when.Offset {
		c.floor = from.Offset
	} else if from.Time.After(time.Now()) {
		c.earliest = from.Time.UnixMilli()
	}
	if !o.raw && e.format != jsonFormat {
		c.shared = &lockedRecords{printer: newRecordPrinter(c.env)}
		scan.Serial = d.filter == nil // workers would only wait for each other
	}
	scan.Unread, scan.Trouble, scan.Late.Joined = c.noteUnread, c.noteTrouble, c.noteJoined
	return c
}

func (c *consumer) run(ctx context.Context) error {
	if missing := c.scan.Bounds.Missing; missing != nil {
		c.noteUnread(missing)
	}
	err := c.read(ctx)
	if c.shared != nil && c.printed.Load() > 0 || c.env.format == csvFormat {
		err = cmp.Or(c.shared.flush(), err)
	}
	ended := errors.Is(err, errEnough) || c.follow && errors.Is(err, context.Canceled)
	if err != nil && !ended {
		return err
	}
	return c.verdict(ended)
}

func (c *consumer) read(ctx context.Context) error {
	newSink := func() browse.Sink { return c.newSink(ctx) }
	if c.set.Changed("last") {
		stop := c.showProgress()
		err := c.printLast(ctx, newSink())
		if stop(); err != nil || !c.follow {
			return err
		}
		for i, r := range c.scan.Bounds.Ranges {
			c.scan.Bounds.Ranges[i].From = r.To
		}
	}
	if c.scan.Options.Follow = c.follow; !c.follow {
		defer c.showProgress()()
	}
	return c.scan.Run(ctx, newSink)
}

// printLast pages back until it has counted enough records, and then forwards
// to print them: so any number of them fits in memory.
func (c *consumer) printLast(ctx context.Context, sink browse.Sink) error {
	const pageSize = 5000
	pager := c.scan.Pager()
	ranges := c.scan.Bounds.Ranges
	var later []kafka.Range // what the pages before the last one hold
	page := browse.Page{Rest: ranges, More: true}
	turn := func(read func(context.Context, []kafka.Range, int) (browse.Page, error), ranges []kafka.Range, n int) (err error) {
		page, err = read(ctx, ranges, n)
		for _, unread := range page.Unread {
			c.noteUnread(unread)
		}
		return err
	}
	for left := c.last; left > 0 && page.More; left -= len(page.Records) {
		later = slices.Clone(ranges)
		for i := range later {
			later[i].From = page.Rest[i].To
		}
		if err := turn(pager.Last, page.Rest, min(left, pageSize)); err != nil {
			return err
		}
	}
	for more := true; ; more, later = page.More, page.Rest {
		for _, r := range page.Records {
			if err := sink.Add(r); err != nil {
				return cmp.Or(sink.Flush(), err)
			}
		}
		if !more {
			return sink.Flush()
		}
		if err := turn(pager.First, later, pageSize); err != nil {
			return err
		}
	}
}

func (c *consumer) noteUnread(err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.unread++
	if failure, ok := errors.AsType[*kafka.ReadError](err); ok && errors.Is(err, kafka.ErrDenied) {
		c.denied = failure.Err // the same for every partition
		return
	}
	c.env.notef("%v", err)
}

func (c *consumer) noteJoined(r kafka.Range, lacking int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.env.notef("%s is back, and is followed from offset %d", r.TopicPartition, r.From)
	if lacking == 0 && !c.set.Changed("last") { // some of the last may have been there
		c.unread--
	}
}

func (c *consumer) noteTrouble(err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case err != nil && c.trouble == "":
		c.trouble = err.Error()
		c.env.notef("retrying: %v", err)
	case err == nil && c.trouble != "" && c.follow:
		c.trouble = ""
		c.env.notef("no longer retrying")
	}
}

// verdict never lets a scan with holes pass for proof that a record is absent.
func (c *consumer) verdict(endedEarly bool) error {
	printed := c.printed.Load() > 0
	doubt := c.conclude(c.env, printed)
	switch {
	case c.denied != nil && !printed:
		return c.denied
	case c.denied != nil:
		return partial(c.denied)
	case c.follow && !endedEarly:
		return errors.New("no partition is left to follow")
	case c.unread > 0 && c.filter != nil && !printed:
		return partial(errors.New("no match in what could be read; one may be in the parts named above"))
	case c.unread > 0:
		return partial(errors.New("the parts named above could not be read"))
	case doubt == nil && c.filter != nil && !printed && !endedEarly:
		c.env.notef("no match in %s", c.searched())
	case !printed && !endedEarly && c.shared != nil:
		c.env.notef("no records")
	}
	return doubt
}

func (c *consumer) searched() string {
	return fmt.Sprintf("%s of %s", human.Plural(c.scan.Bounds.Offsets(), "offset"), human.Plural(len(c.scan.Bounds.Ranges), "partition"))
}

// showProgress keeps a line on standard error up to date, if that is a terminal, until stop is called.
func (c *consumer) showProgress() (stop func()) {
	if !c.console.showsProgress {
		return func() {}
	}
	started, done := time.Now(), make(chan struct{})
	var running sync.WaitGroup
	running.Go(func() {
		defer c.console.show("")
		for {
			select {
			case <-done:
				return
			case <-time.After(500 * time.Millisecond):
			}
			line := "reading " + c.scan.Progress(started).String()
			if c.filter != nil && !c.set.Changed("last") { // which prints at its end
				line += " · " + human.Plural(c.printed.Load(), "match")
			}
			c.console.show(line)
		}
	})
	return func() {
		close(done)
		running.Wait()
	}
}
