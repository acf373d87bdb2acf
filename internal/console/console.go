// Package console is the producer console without its screen: one producer,
// the work that is waiting for it, and a log of what became of each record.
package console

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"kwhere/kafka"
	"kwhere/kafka/producer"
)

// controls are the producer's methods that send no record. Records reach it only through the console's queue.
type controls interface {
	Snapshot() producer.Snapshot
	Preview(producer.Record) (producer.Route, error)
	Refresh(ctx context.Context, topic string) error
	Hold()
	Release()
	Flush(context.Context) error
	Abort()
	Close(context.Context) error
}

// Console runs sends, bursts, flushes and changes of settings one after the
// other, in the order in which they were asked for. Only the methods that take a context wait.
type Console struct {
	controls
	producer *producer.Producer
	wake     func()
	log      log

	mu      sync.Mutex
	config  producer.Config
	jobs    []job // the first is running
	arrived chan struct{}
	burst   Progress
	stop    context.CancelFunc // of the running burst
	stream  *stream
	failure error
	// asked counts the records that were submitted, and dropped those of them that the producer will never see.
	asked, dropped int64
}

type job struct {
	doing string
	run   func(context.Context) error
}

// Progress is how far a burst has come; zero if none is running.
type Progress struct {
	Sent, Total int
	// Topic and PerSecond are set for a steady stream, whose Total is 0 if it has no end.
	Topic     string
	PerSecond float64
}

// New starts a producer. wake is called when there is something new to show.
func New(client *kafka.Client, config producer.Config, wake func()) (*Console, error) {
	c := &Console{wake: wake, config: config, arrived: make(chan struct{}, 1)}
	var err error
	c.producer, err = producer.New(client, config, producer.Hooks{
		Record: c.log.settle,
		Batch:  func(result producer.BatchResult) { c.log.noteBatch(result); wake() },
	})
	c.controls = c.producer
	return c, err
}

// Run does the work until ctx ends.
func (c *Console) Run(ctx context.Context) {
	for ctx.Err() == nil {
		c.runJobs(ctx)
		var due <-chan time.Time
		if wait, streaming := c.sendDue(); streaming && wait == 0 {
			continue
		} else if streaming {
			due = time.After(wait)
		}
		select {
		case <-ctx.Done():
		case <-c.arrived:
		case <-due:
		}
	}
}

func (c *Console) runJobs(ctx context.Context) {
	for next, ok := c.firstJob(); ok; next, ok = c.firstJob() {
		err := next.run(ctx)
		c.mu.Lock()
		c.jobs = c.jobs[1:]
		if err != nil {
			c.failure = err
		}
		c.mu.Unlock()
		c.wake()
	}
}

func (c *Console) firstJob() (job, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.jobs) == 0 {
		return job{}, false
	}
	return c.jobs[0], true
}

func (c *Console) enqueue(doing string, run func(context.Context) error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.jobs = append(c.jobs, job{doing, run})
	c.signal()
}

func (c *Console) signal() {
	select {
	case c.arrived <- struct{}{}:
	default:
	}
}

// Doing says what is under way, or nothing.
func (c *Console) Doing() (string, Progress) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.jobs) == 0 {
		return "", Progress{}
	}
	return c.jobs[0].doing, c.burst
}

// TakeFailure returns, once, why a burst or a change of settings ended early.
func (c *Console) TakeFailure() (err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	err, c.failure = c.failure, nil
	return err
}

// Totals counts every record that was asked for, also those that the producer
// has not taken yet, as queued, and those that it never took, as failed.
func (c *Console) Totals() producer.Totals {
	totals := c.Snapshot().Totals
	c.mu.Lock()
	defer c.mu.Unlock()
	totals.Failed += c.dropped
	totals.Queued = c.asked - totals.Acked - totals.Sent - totals.Failed - totals.Unknown
	return totals
}

func (c *Console) count(asked, dropped int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.asked += int64(asked)
	c.dropped += int64(dropped)
}

// drop counts records as failed. If the console itself is ending they stay queued, so that its owner can still report them.
func (c *Console) drop(ctx context.Context, records int) {
	if ctx.Err() == nil {
		c.count(0, records)
	}
}

// Submit sends one record. It is in the log at once, and a refusal shows there.
func (c *Console) Submit(record producer.Record) {
	record = c.log.add(record)
	c.count(1, 0)
	c.enqueue("sending", func(ctx context.Context) error {
		if c.send(ctx, record) != nil { // the log has the reason
			c.drop(ctx, 1)
		}
		return nil
	})
}

var errStopped = errors.New("sending was stopped")

func (c *Console) send(ctx context.Context, record producer.Record) error {
	choice, err := c.producer.Send(ctx, record)
	if errors.Is(err, context.Canceled) {
		err = errStopped
	}
	c.log.accept(record.Tag, record.Topic, choice, err)
	return err
}

// Burst sends records 1 to count, and stops at the first that is refused.
func (c *Console) Burst(count int, build func(sequence int) (producer.Record, error)) {
	c.count(count, 0)
	c.enqueue("bursting", func(ctx context.Context) error {
		sent, err := c.sendMany(ctx, count, build)
		switch {
		case err == nil:
			return nil
		case errors.Is(err, errStopped) && ctx.Err() == nil:
			c.count(sent-count, 0) // the user took the rest back
			return fmt.Errorf("the burst was stopped after %d of %d records", sent, count)
		}
		c.drop(ctx, count-sent)
		return fmt.Errorf("the burst ended after %d of %d records: %w", sent, count, err)
	})
}

func (c *Console) sendMany(ctx context.Context, count int, build func(int) (producer.Record, error)) (sent int, _ error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	defer c.setBurst(Progress{}, nil)
	for ; sent < count; sent++ {
		c.setBurst(Progress{Sent: sent, Total: count}, stop)
		if ctx.Err() != nil {
			return sent, errStopped
		}
		record, err := build(sent + 1)
		if err == nil {
			err = c.send(ctx, c.log.add(record))
		}
		if err != nil {
			return sent, err
		}
	}
	return sent, nil
}

func (c *Console) setBurst(progress Progress, stop context.CancelFunc) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.burst, c.stop = progress, stop
}

// StopBurst ends the running burst and the steady stream. What they have queued stays.
func (c *Console) StopBurst() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.stopStream()
	if c.stop != nil {
		c.stop()
	}
}

// Config is the settings that were last asked for. The producer may still be flushing under the ones before.
func (c *Console) Config() producer.Config {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.config
}

// Change takes new settings, once the queued batches have been flushed under the old ones.
func (c *Console) Change(config producer.Config) {
	c.mu.Lock()
	c.config = config
	c.mu.Unlock()
	c.enqueue("flushing before the new settings apply", func(ctx context.Context) error { return c.producer.Reconfigure(ctx, config) })
}

// Drain ends the steady stream, and waits until all other work is done and every record has ended.
func (c *Console) Drain(ctx context.Context) error {
	c.mu.Lock()
	c.stopStream()
	c.mu.Unlock()
	c.Release() // a burst may be waiting for memory
	done := make(chan struct{})
	c.enqueue("flushing", func(context.Context) error {
		close(done)
		return nil
	})
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-done:
			return c.Flush(ctx)
		case <-time.After(50 * time.Millisecond):
			if err := c.Flush(ctx); err != nil {
				return err
			}
		}
	}
}
