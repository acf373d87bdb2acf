package console

import (
	"context"
	"errors"
	"fmt"
	"time"

	"kwhere/internal/text/human"
	"kwhere/kafka/producer"
)

// A stream sends at a steady rate. It takes turns with the console's other work, which would otherwise wait for ever.
type stream struct {
	Progress
	build func(sequence int) (producer.Record, error)
	ctx   context.Context
	stop  context.CancelFunc
	// start is when the first record was due. It moves on after a stall, so that the stream never makes up for one in a rush.
	start time.Time
}

// maxBacklog is how far a stream may fall behind and still catch up.
const maxBacklog = 250 * time.Millisecond

func (s *stream) due() time.Time {
	return s.start.Add(time.Duration(float64(s.Sent) / s.PerSecond * float64(time.Second)))
}

// Steady sends perSecond records a second: count of them, or with 0 until [Console.StopBurst]. It ends at the first that is
// refused, or when ctx does. It takes the place of any other stream.
func (c *Console) Steady(ctx context.Context, topic string, perSecond float64, count int, build func(int) (producer.Record, error)) {
	s := &stream{Progress: Progress{Topic: topic, Total: count, PerSecond: perSecond}, build: build, start: time.Now()}
	s.ctx, s.stop = context.WithCancel(ctx)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.stopStream()
	c.stream = s
	c.signal()
}

// Streaming is how far the steady stream has come, if there is one.
func (c *Console) Streaming() (_ Progress, ok bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.stream == nil {
		return Progress{}, false
	}
	return c.stream.Progress, true
}

// stopStream needs the lock.
func (c *Console) stopStream() {
	if c.stream != nil {
		c.stream.stop()
		c.stream = nil
	}
}

// sendDue sends the stream's next record if it is due, and says how long to wait for the one after.
func (c *Console) sendDue() (wait time.Duration, streaming bool) {
	c.mu.Lock()
	s := c.stream
	c.mu.Unlock()
	if s == nil {
		return 0, false
	}
	late := time.Since(s.due())
	if late < 0 {
		return -late, true
	}
	if late > maxBacklog {
		s.start = s.start.Add(late)
	}
	err := c.sendNext(s)

	defer c.wake()
	c.mu.Lock()
	defer c.mu.Unlock()
	if err == nil {
		s.Sent++
	} else if !errors.Is(err, errStopped) {
		c.failure = fmt.Errorf("the steady stream ended after %s: %w", human.Plural(s.Sent, "record"), err)
	}
	if c.stream == s && (err != nil || s.Sent == s.Total) {
		c.stopStream()
	}
	return 0, true
}

func (c *Console) sendNext(s *stream) error {
	record, err := s.build(s.Sent + 1)
	if err != nil {
		return err
	}
	if s.ctx.Err() != nil {
		return errStopped
	}
	c.count(1, 0)
	err = c.send(s.ctx, c.log.add(record))
	if errors.Is(err, errStopped) {
		c.count(-1, 0) // the user took it back
	} else if err != nil {
		c.count(0, 1)
	}
	return err
}
