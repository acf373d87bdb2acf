package records

import (
	"context"
	"time"

	"kwhere/internal/wait"
	"kwhere/kafka"
)

// heldWait is how long after the lookup a scan waits for the records that were held back then. It covers
// replication and the transactions of a healthy application, which Kafka Streams commits every 100 ms.
const heldWait = 2 * time.Second

// awaitHeld returns those of the held offsets that can be read by now, and reports the rest as unread.
func (s *Scan) awaitHeld(ctx context.Context) (released []kafka.Range) {
	wanted := map[kafka.TopicPartition]kafka.Range{}
	for _, held := range s.Bounds.Held {
		r := held.Range
		if earlier, found := wanted[r.TopicPartition]; found {
			r.From = earlier.From
		}
		wanted[r.TopicPartition] = r
	}
	held := s.Bounds.Held
	backoff := wait.Backoff{Min: 10 * time.Millisecond, Max: 200 * time.Millisecond}
	for lookups := 0; len(held) > 0; lookups++ {
		if ctx.Err() != nil || lookups > 0 && !wait.Sleep(ctx, backoff.Delay(lookups)) {
			return nil
		}
		// If a lookup fails, what the last one said still stands.
		if now, err := s.Source.Bounds(ctx, s.Options.Uncommitted); err == nil && now.sameTopics(s.Bounds) {
			held = now.stillHeld(held, wanted)
		}
		if time.Since(s.Bounds.at) >= heldWait {
			break
		}
	}
	for _, h := range held {
		s.fail(h)
		r := wanted[h.TopicPartition]
		r.To = min(r.To, h.From)
		wanted[h.TopicPartition] = r
	}
	for _, r := range wanted {
		if r.From < r.To {
			released = append(released, r)
		}
	}
	return released
}

// stillHeld returns which of the wanted offsets are held back, where the bounds can tell, and otherwise which were before.
func (b Bounds) stillHeld(before []*kafka.ReadError, wanted map[kafka.TopicPartition]kafka.Range) (held []*kafka.ReadError) {
	for _, h := range before {
		if _, known := b.extents[h.TopicPartition]; !known {
			held = append(held, h)
		}
	}
	for _, h := range b.Held {
		r := wanted[h.TopicPartition]
		if part := clip(h, r.From, r.To); part != nil {
			held = append(held, part)
		}
	}
	return held
}
