package cli

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"kwhere/internal/cli/output"
	"kwhere/internal/coverage"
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
	*decoding
	env     *env // writes through console
	console *console
	scan    *records.Scan
	// minOffset is the lowest offset to print, which --follow may have to wait for.
	minOffset int64
	shared    output.RecordPrinter
	printed   atomic.Int64
	writeErr  atomic.Pointer[error]

	mu         sync.Mutex
	retryError string
}

func newConsumer(e *env, o *consumeOptions, d *decoding, scan *records.Scan, from when.Position) *consumer {
	c := &consumer{consumeOptions: o, decoding: d, console: e.newConsole(), scan: scan}
	c.env = &env{Streams: c.console.streams(), format: e.format}
	if from.Kind == when.Offset {
		c.minOffset = from.Offset
	}
	if !o.raw && e.format != output.JSON {
		c.shared = output.Synchronized(output.NewRecordPrinter(c.env.Out, c.env.format))
		scan.Serial = d.filter == nil // workers would only wait for each other
	}
	scan.Unread, scan.Trouble, scan.Late.Joined = c.noteUnread, c.noteRetry, c.noteJoined
	return c
}

// run reads and prints. Reaching --max, and Ctrl-C under --follow, are normal ends and not failures.
func (c *consumer) run(ctx context.Context) error {
	err := c.read(ctx)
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
	return c.verdict(ended)
}

// read runs the scan. With --last it first prints the newest records, and under --follow goes on from where those end.
func (c *consumer) read(ctx context.Context) error {
	newSink := func() records.Sink { return c.newSink(ctx) }
	c.scan.Options.Follow = c.follow
	if c.set.Changed("last") {
		stop := c.showProgress()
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
		defer c.showProgress()()
	}
	return c.scan.Run(ctx, newSink)
}

func (c *consumer) noteUnread(err error) {
	if !errors.Is(err, kafka.ErrDenied) { // a denial is the same for every partition, and is reported once at the end
		c.env.notef("%v", err)
	}
}

func (c *consumer) noteJoined(r kafka.Range) {
	c.env.notef("%s is back, and is followed from offset %d", r.TopicPartition, r.From)
}

// noteRetry notes the first error of a series of retries and, under --follow, the recovery. A nil err is the recovery.
func (c *consumer) noteRetry(err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case err != nil && c.retryError == "":
		c.retryError = err.Error()
		c.env.notef("retrying: %v", err)
	case err == nil && c.retryError != "" && c.follow:
		c.retryError = ""
		c.env.notef("no longer retrying")
	}
}

// verdict decides the exit code from the scan's coverage. "No match" is said only if every offset was read and decoded.
// Unread offsets give exit code 3, or 1 if access was denied before anything was printed.
func (c *consumer) verdict(endedEarly bool) error {
	printed := c.printed.Load() > 0
	decodeErr := c.conclude(c.env, printed)
	verdict := c.scan.Coverage.Verdict()
	unread := slices.Clone(verdict.Unread)
	if endedEarly { // the user asked to stop, so later offsets do not count as unread
		unread = slices.DeleteFunc(unread, func(err error) bool { return errors.Is(err, coverage.ErrStopped) })
	}
	for _, err := range unread {
		failure, ok := errors.AsType[*kafka.ReadError](err)
		switch {
		case ok && errors.Is(err, kafka.ErrDenied) && !printed:
			return failure.Err
		case ok && errors.Is(err, kafka.ErrDenied):
			return partial(failure.Err)
		case errors.Is(err, coverage.ErrStopped), errors.Is(err, kafka.ErrDenied): // not noted while reading
			c.env.notef("%v", err)
		}
	}
	switch {
	case c.follow && !endedEarly:
		return errors.New("no partition is left to follow")
	case len(unread) > 0 && c.filter != nil && !printed:
		return partial(errors.New("no match in what could be read; one may be in the parts named above" + adviceOn(verdict)))
	case len(unread) > 0:
		return partial(errors.New("the parts named above could not be read" + adviceOn(verdict)))
	case decodeErr == nil && c.filter != nil && !printed && !endedEarly:
		c.env.notef("no match in %s of %s", human.Plural(verdict.Offsets(), "offset"), human.Plural(len(c.scan.Bounds.Ranges), "partition"))
	case !printed && !endedEarly && c.shared != nil:
		c.env.notef("no records")
	}
	return decodeErr
}

// adviceOn says how to read records that the brokers withhold, if there are any.
func adviceOn(verdict coverage.Verdict) (advice string) {
	if errors.Is(verdict.Err(), coverage.ErrOpenTransaction) {
		advice += "; --isolation uncommitted reads past an open transaction"
	}
	if errors.Is(verdict.Err(), coverage.ErrUnreplicated) {
		advice += "; 'kwhere log dump' on the leader's disk reads past the high watermark"
	}
	return advice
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
			if c.filter != nil && !c.set.Changed("last") { // --last prints only at its end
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
