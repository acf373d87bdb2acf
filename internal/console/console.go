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

// Console runs sends, bursts, flushes and changes of settings one after the
// other, in the order in which they were asked for. Its methods never wait.
type Console struct {
	*producer.Producer
	wake func()
	log  log

	mu      sync.Mutex
	jobs    []job // the first is running
	arrived chan struct{}
	burst   Progress
	stop    context.CancelFunc // of the running burst
	failure error
}

type job struct {
	doing string
	run   func(context.Context) error
}

// Progress is how far a burst has come; zero if none is running.
type Progress struct {
	Sent, Total int
}

// New starts a producer. wake is called when there is something new to show.
func New(client *kafka.Client, config producer.Config, wake func()) (*Console, error) {
	c := &Console{wake: wake, arrived: make(chan struct{}, 1)}
	var err error
	c.Producer, err = producer.New(client, config, producer.Hooks{
		Record: c.log.settle,
		Batch:  func(result producer.BatchResult) { c.log.noteBatch(result); wake() },
	})
	return c, err
}

// Run does the work until ctx ends.
func (c *Console) Run(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-c.arrived:
		}
		for next, ok := c.firstJob(); ok; next, ok = c.firstJob() {
			err := next.run(ctx)
			c.mu.Lock()
			if c.jobs = c.jobs[1:]; err != nil {
				c.failure = err
			}
			c.mu.Unlock()
			c.wake()
		}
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

// Submit sends one record. It is in the log at once, and a refusal shows there.
func (c *Console) Submit(record producer.Record) {
	record = c.log.add(record)
	c.enqueue("sending", func(ctx context.Context) error {
		_ = c.send(ctx, record) // the log has it
		return nil
	})
}

func (c *Console) send(ctx context.Context, record producer.Record) error {
	choice, err := c.Send(ctx, record)
	c.log.accept(record.Tag, choice, err)
	return err
}

// Burst sends records 1 to count, and stops at the first that is refused.
func (c *Console) Burst(count int, build func(sequence int) (producer.Record, error)) {
	c.enqueue("bursting", func(ctx context.Context) error {
		ctx, stop := context.WithCancel(ctx)
		defer stop()
		defer c.setBurst(Progress{}, nil)
		for sent := range count {
			c.setBurst(Progress{sent, count}, stop)
			record, err := build(sent + 1)
			if err = errors.Join(err, ctx.Err()); err == nil {
				err = c.send(ctx, c.log.add(record))
			}
			if errors.Is(err, context.Canceled) {
				return fmt.Errorf("the burst was stopped after %d of %d records", sent, count)
			}
			if err != nil {
				return fmt.Errorf("the burst ended after %d of %d records: %w", sent, count, err)
			}
		}
		return nil
	})
}

func (c *Console) setBurst(progress Progress, stop context.CancelFunc) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.burst, c.stop = progress, stop
}

// StopBurst ends the running burst. What it has queued stays.
func (c *Console) StopBurst() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.stop != nil {
		c.stop()
	}
}

// Change takes new settings, once the queued batches have been flushed under the old ones.
func (c *Console) Change(config producer.Config) {
	c.enqueue("flushing before the new settings apply", func(ctx context.Context) error { return c.Reconfigure(ctx, config) })
}

// Drain waits until all work is done and every record has ended.
func (c *Console) Drain(ctx context.Context) error {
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
