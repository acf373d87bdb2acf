package producer

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"kwhere/internal/wait"
	"kwhere/kafka/partitioner"
)

// sendBlocking is the slow path of Send, after trySend has failed with cause. For up to max.block.ms it waits for
// metadata, for memory or for a change of settings to end, and then tries again. A missing topic or partition gets one
// fresh lookup, and any other error is returned at once.
func (p *Producer) sendBlocking(caller context.Context, r *Record, cause error) (choice partitioner.Choice, _ error) {
	ctx, cancel := context.WithTimeout(caller, p.acc.config.MaxBlock)
	defer cancel()
	ticket := new(int)
	defer p.removeWaiter(ticket)

	var lookupErr error // why the last lookup failed
	for lookedUp := false; cause != nil; choice, cause = p.trySend(r, ticket) {
		t := p.acc.topics[r.Topic]
		refused := isFinal(cause) || errors.Is(cause, ErrNoPartition)
		switch {
		case refused && lookedUp:
			t.refused = time.Now()
			return choice, cause
		case refused && time.Since(t.refused) < p.acc.config.RetryBackoff:
			return choice, cause // a burst to a missing topic must not ask for each record
		case refused:
			_ = p.lookUp(ctx, r.Topic) // if this fails, the metadata that we have still applies
			lookedUp = true
		case !errors.Is(cause, ErrNotLoaded) && !errors.Is(cause, ErrBufferFull) && !errors.Is(cause, errChanging):
			return choice, cause
		case caller.Err() != nil:
			return choice, caller.Err()
		case ctx.Err() != nil:
			return choice, p.maxBlockError(r.Topic, cause, lookupErr)
		case errors.Is(cause, ErrNotLoaded):
			if err := p.lookUp(ctx, r.Topic); lookupErr == nil || ctx.Err() == nil {
				lookupErr = err
			}
			lookedUp = true
		default:
			if errors.Is(cause, ErrBufferFull) {
				p.addWaiter(ticket)
			}
			_ = p.await(ctx) // the next round checks ctx
		}
	}
	return choice, nil
}

func (p *Producer) maxBlockError(topic string, cause, lookupErr error) error {
	err := fmt.Errorf("gave up after max.block.ms (%s): %w", p.acc.config.MaxBlock, cause)
	if !errors.Is(cause, ErrNotLoaded) {
		return err
	}
	// The sender goes on looking, or a small max.block.ms would never let a record in.
	p.acc.topic(topic)
	p.acc.metadataStale = true
	signal(p.wake)
	if lookupErr != nil {
		return fmt.Errorf("%w: %w", err, lookupErr)
	}
	return err
}

func (p *Producer) addWaiter(ticket *int) {
	if !slices.Contains(p.waiters, ticket) {
		p.waiters = append(p.waiters, ticket)
		p.acc.blocked = len(p.waiters)
		signal(p.wake)
	}
}

func (p *Producer) removeWaiter(ticket *int) {
	if at := slices.Index(p.waiters, ticket); at >= 0 {
		p.waiters = slices.Delete(p.waiters, at, at+1)
		p.acc.blocked = len(p.waiters)
		p.broadcast()
	}
}

// lookUp releases the lock to refresh a topic's metadata. After an error that may pass, it waits for the backoff and
// returns that error.
func (p *Producer) lookUp(ctx context.Context, topic string) error {
	pause := max(p.acc.config.RetryBackoff, time.Millisecond)
	p.mu.Unlock()
	defer p.mu.Lock()
	err := p.Refresh(ctx, topic)
	if err == nil || isFinal(err) {
		return nil
	}
	wait.Sleep(ctx, pause)
	return err
}
