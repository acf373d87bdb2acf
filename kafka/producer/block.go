package producer

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"kwhere/kafka/partitioner"
)

// insist waits out what kept offer from accepting r, for max.block.ms.
func (p *Producer) insist(caller context.Context, r *Record, obstacle error) (choice partitioner.Choice, _ error) {
	ctx, cancel := context.WithTimeout(caller, p.acc.config.MaxBlock)
	defer cancel()
	ticket := new(int)
	defer p.leaveLine(ticket)

	var silence error // why the last look-up brought nothing
	for lookedUp := false; obstacle != nil; choice, obstacle = p.offer(r, ticket) {
		t := p.acc.topics[r.Topic]
		refused := isFinal(obstacle) || errors.Is(obstacle, ErrNoPartition)
		switch {
		case refused && lookedUp:
			t.refused = time.Now()
			return choice, obstacle
		case refused && time.Since(t.refused) < p.acc.config.RetryBackoff:
			return choice, obstacle // a burst to a missing topic must not ask for each record
		case refused:
			_, lookedUp = p.lookUp(ctx, r.Topic), true // without an answer, the last one stands
		case !errors.Is(obstacle, ErrNotLoaded) && !errors.Is(obstacle, ErrBufferFull) && !errors.Is(obstacle, errChanging):
			return choice, obstacle
		case caller.Err() != nil:
			return choice, caller.Err()
		case ctx.Err() != nil:
			return choice, p.giveUp(r.Topic, obstacle, silence)
		case errors.Is(obstacle, ErrNotLoaded):
			if err := p.lookUp(ctx, r.Topic); silence == nil || ctx.Err() == nil {
				silence = err
			}
			lookedUp = true
		default:
			if errors.Is(obstacle, ErrBufferFull) {
				p.joinLine(ticket)
			}
			_ = p.await(ctx) // the next round sees to ctx
		}
	}
	return choice, nil
}

func (p *Producer) giveUp(topic string, obstacle, silence error) error {
	err := fmt.Errorf("gave up after max.block.ms (%s): %w", p.acc.config.MaxBlock, obstacle)
	if !errors.Is(obstacle, ErrNotLoaded) {
		return err
	}
	// The sender goes on looking, or a small max.block.ms would never let a record in.
	p.acc.topic(topic)
	p.acc.stale = true
	signal(p.nudge)
	if silence != nil {
		return fmt.Errorf("%w: %w", err, silence)
	}
	return err
}

func (p *Producer) joinLine(ticket *int) {
	if !slices.Contains(p.line, ticket) {
		p.line = append(p.line, ticket)
		p.acc.blocked = len(p.line)
		signal(p.nudge)
	}
}

func (p *Producer) leaveLine(ticket *int) {
	if at := slices.Index(p.line, ticket); at >= 0 {
		p.line = slices.Delete(p.line, at, at+1)
		p.acc.blocked = len(p.line)
		p.announce()
	}
}

// lookUp gives up the lock to refresh a topic. If the cluster gave no verdict, it pauses and says why.
func (p *Producer) lookUp(ctx context.Context, topic string) error {
	pause := max(p.acc.config.RetryBackoff, time.Millisecond)
	p.mu.Unlock()
	defer p.mu.Lock()
	err := p.Refresh(ctx, topic)
	if err == nil || isFinal(err) {
		return nil
	}
	sleep(ctx, pause)
	return err
}

// sleep reports whether d passed before ctx ended.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
