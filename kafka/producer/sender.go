package producer

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kwhere/internal/wait"
	"kwhere/kafka"
	"kwhere/kafka/internal/wire"
)

// retryTask is the state of a network task that never runs twice at once, and backs off while it fails.
type retryTask struct {
	running   bool
	failures  int
	err       error
	lastEnded time.Time
}

// schedule asks the accumulator for a plan whenever something has happened or is due.
func (p *Producer) schedule() {
	timer := time.NewTimer(0)
	defer timer.Stop()
	for {
		select {
		case <-p.ctx.Done():
			return
		case <-p.wake:
		case <-timer.C:
		}
		p.mu.Lock()
		now := time.Now()
		todo := p.acc.step(now)
		p.execute(&todo, now)
		if len(p.acc.unreported) > 0 {
			signal(p.ended)
		}
		p.mu.Unlock()
		if todo.next.IsZero() {
			timer.Stop()
		} else {
			timer.Reset(time.Until(todo.next))
		}
	}
}

// execute starts the network work of a plan, and refreshes the metadata when it is needed or too old.
func (p *Producer) execute(todo *plan, now time.Time) {
	a := p.acc
	for _, req := range todo.requests {
		p.links[req.node].outbox <- req // it has room: a node gets no request while it writes one
	}
	for _, n := range todo.overdue {
		p.hangUp(n, fmt.Errorf("no answer within request.timeout.ms (%s)", n.requests[0].timeout))
	}
	for _, n := range todo.replacedLeaders {
		p.hangUp(n, errLeaderReplaced)
	}
	for _, n := range todo.connect {
		if p.begin(&n.link, todo, now) {
			p.connect(n)
			todo.wakeAt(now.Add(slowAfter))
		}
	}
	if len(todo.producerIDFrom) > 0 && p.begin(&a.initProducerID, todo, now) {
		broker := todo.producerIDFrom[a.initProducerID.failures%len(todo.producerIDFrom)].broker
		p.network.Go(func() { p.initProducerID(broker) })
	}
	maxAge := a.config.MetadataMaxAge
	if todo.slow {
		maxAge = min(maxAge, slowAfter)
	}
	if aged := a.metadata.lastEnded.Add(maxAge); !todo.needsMetadata && !a.metadataStale && aged.After(now) {
		todo.wakeAt(aged)
	} else if p.begin(&a.metadata, todo, now) {
		a.metadataStale = false
		names := a.knownTopics()
		p.network.Go(func() { p.refreshMetadata(names) })
	}
}

// begin marks e as running, unless it is already or must still wait.
func (p *Producer) begin(e *retryTask, todo *plan, now time.Time) bool {
	const minBackoff = 10 * time.Millisecond // whatever retry.backoff.ms says
	if e.running {
		return false
	}
	if due := e.lastEnded.Add(max(p.acc.config.backoff(e.failures), minBackoff)); due.After(now) {
		todo.wakeAt(due)
		return false
	}
	e.running = true
	return true
}

func (e *retryTask) end(err error) {
	e.running, e.err, e.lastEnded = false, err, time.Now()
	e.failures++
	if err == nil {
		e.failures = 0
	}
}

func (p *Producer) refreshMetadata(names []string) {
	var topology kafka.Topology
	var err error
	if len(names) > 0 {
		topology, err = p.client.Topics(p.ctx, names...)
	}
	p.update(func() {
		p.acc.applyMetadata(topology, time.Now())
		p.acc.metadata.end(p.unlessStopped(err))
		p.acc.metadataStale = p.acc.metadataStale || err != nil
	})
}

func (p *Producer) initProducerID(broker kafka.Broker) {
	reply, err := wire.Do[*kmsg.InitProducerIDResponse](p.ctx, wire.Of(p.client), broker.Addr(), kmsg.NewPtrInitProducerIDRequest())
	switch {
	case err != nil:
		err = &kafka.BrokerError{Broker: broker, Err: err}
	case reply.ErrorCode == kerr.ClusterAuthorizationFailed.Code:
		err = idempotenceDenied(reply.ErrorCode)
	case reply.ErrorCode != 0:
		err = &kafka.Error{Code: reply.ErrorCode, Resource: "a producer id"}
	}
	p.update(func() {
		a := p.acc
		a.initProducerID.end(p.unlessStopped(err))
		switch {
		case err == nil:
			a.producerID = producerID{id: reply.ProducerID, epoch: reply.ProducerEpoch, valid: true}
		case errors.Is(err, kafka.ErrDenied), errors.Is(err, errors.ErrUnsupported):
			for _, q := range a.active {
				a.abandonWaiting(q, err, time.Now())
			}
		default:
			a.metadataStale = true
		}
	})
}

// unlessStopped drops an error that only says that we ourselves have stopped.
func (p *Producer) unlessStopped(err error) error {
	if p.ctx.Err() != nil {
		return nil
	}
	return err
}

// Refresh looks up a topic's partitions and leaders now. The producer also
// does that by itself: on first use, after failures, and every metadata.max.age.ms.
func (p *Producer) Refresh(ctx context.Context, name string) error {
	// A topic made a moment ago may not have reached the broker that answers.
	const looks, pause = 3, 100 * time.Millisecond
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(p.ctx, cancel)()
	for look := 1; ; look++ {
		topology, err := p.client.Topics(ctx, name)
		if err != nil {
			return err
		}
		if p.client.ReadOnly() { // by kafka.Config.ReadOnlyIf, which has just seen the brokers
			return fmt.Errorf("%w, so nothing is produced", kafka.ErrReadOnly)
		}
		seen, found := topology.Topic(name)
		if !found || seen.Err == nil && len(seen.Partitions) == 0 {
			seen.Err = fmt.Errorf("the broker lists no partitions for topic %s", name)
		}
		if seen.Err == nil || look == looks || errors.Is(seen.Err, kafka.ErrDenied) || !wait.Sleep(ctx, pause) {
			p.update(func() { p.acc.applyMetadata(topology, time.Now()) })
			return seen.Err
		}
	}
}
