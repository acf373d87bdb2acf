package producer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"kwhere/kafka"
	"kwhere/kafka/internal/wire"
	"kwhere/kafka/record"
)

// maxUnread bounds a connection's unanswered requests, whatever max.in.flight says.
const maxUnread = 1024

var (
	errReconnect      = errors.New("the socket's settings changed")
	errLeaderReplaced = errors.New("it does not answer, and another broker has taken over")
)

// link is one connection's life: a writer, and a reader of the replies, which come in order.
type link struct {
	*Producer
	node         *node
	cancel       context.CancelCauseFunc
	outbox       chan *request
	unread       chan wire.Pending
	otherReplies chan kmsg.Response // replies that are not to Produce, from the reader to the writer

	unconfirmed int // requests without acks since the broker last answered; the writer's own
}

// connect starts n's link. It needs the lock.
func (p *Producer) connect(n *node) {
	ctx, cancel := context.WithCancelCause(p.ctx)
	l := &link{Producer: p, node: n, cancel: cancel, outbox: make(chan *request, 1), unread: make(chan wire.Pending, maxUnread)}
	l.otherReplies = make(chan kmsg.Response, 1)
	p.links[n] = l
	broker, socket := n.broker, wire.Socket{SendBuffer: p.acc.config.SendBuffer, ReceiveBuffer: p.acc.config.ReceiveBuffer}
	timeout := max(p.acc.config.RequestTimeout, wire.Of(p.client).Timeout())
	connectTimer := time.AfterFunc(timeout, func() { cancel(fmt.Errorf("no connection within %s", timeout)) })
	p.network.Go(func() {
		defer connectTimer.Stop()
		cancel(wire.Of(p.client).Borrow(ctx, broker.Addr(), socket, func(conn *wire.Conn) error {
			connectTimer.Stop()
			return l.serve(ctx, conn)
		}))
		p.update(func() { l.finish(broker, context.Cause(ctx)) })
	})
}

// hangUp ends n's link. It needs the lock.
func (p *Producer) hangUp(n *node, why error) {
	n.connected = false
	p.links[n].cancel(why)
}

// finish runs once the writer and the reader have stopped, so that no batch is requeued under them.
func (l *link) finish(broker kafka.Broker, err error) {
	n := l.node
	delete(l.links, n)
	n.connected = false
	if l.ctx.Err() != nil {
		return // Abort ends what is in flight
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = errors.New("it closed the connection")
	}
	err = &kafka.BrokerError{Broker: broker, Err: err}
	l.acc.disconnect(n, err, time.Now())
	if errors.Is(err, errReconnect) {
		n.link = retryTask{}
		return
	}
	n.link.end(err)
	l.acc.metadataStale = true
}

func (l *link) serve(ctx context.Context, conn *wire.Conn) error {
	const firstWithZstd = 7
	version, err := conn.Version(kmsg.Produce)
	if err != nil {
		return err
	}
	l.update(func() {
		l.node.connected, l.node.lacksZstd, l.node.link.err = ctx.Err() == nil, version < firstWithZstd, nil
	})
	var reader sync.WaitGroup
	reader.Go(func() { l.cancel(l.read(ctx, conn)) })
	l.cancel(l.write(ctx, conn))
	reader.Wait()
	return context.Cause(ctx)
}

func (l *link) write(ctx context.Context, conn *wire.Conn) error {
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case req := <-l.outbox:
			if err := l.send(ctx, conn, req); err != nil {
				return err
			}
		}
	}
}

func (l *link) send(ctx context.Context, conn *wire.Conn, req *request) error {
	produce, err := req.encode()
	if err == nil {
		err = l.keepSession(ctx, conn, req.acks)
	}
	err = cmp.Or(err, ctx.Err())
	if err != nil {
		return err
	}
	l.mu.Lock()
	req.begun = true
	for _, b := range req.batches {
		b.noteSealed()
	}
	l.mu.Unlock()

	pending, err := conn.Send(produce)
	if err != nil {
		return err
	}
	if req.acks != AcksNone {
		select {
		case l.unread <- pending:
		case <-ctx.Done():
		}
	}
	l.update(func() {
		l.node.writing = false
		if req.acks == AcksNone {
			l.acc.completeRequest(req, func(*batch) attemptResult { return attemptResult{offset: NoOffset} }, time.Now())
		}
	})
	return nil
}

// encode runs without the lock: a batch in flight is neither restamped nor reused.
func (req *request) encode() (*kmsg.ProduceRequest, error) {
	produce := kmsg.NewPtrProduceRequest()
	produce.Acks, produce.TimeoutMillis = int16(req.acks), int32(min(req.timeout.Milliseconds(), math.MaxInt32))
	topicIndex := map[string]int{}
	for _, b := range req.batches {
		data, err := b.content.seal()
		if err != nil {
			return nil, err
		}
		if b.stamp.valid {
			record.StampProducer(data, b.stamp.id, b.stamp.epoch, b.stamp.sequence)
		}
		at, listed := topicIndex[b.queue.Topic]
		if !listed {
			topic := kmsg.NewProduceRequestTopic()
			topic.Topic = b.queue.Topic
			at, topicIndex[topic.Topic] = len(produce.Topics), len(produce.Topics)
			produce.Topics = append(produce.Topics, topic)
		}
		partition := kmsg.NewProduceRequestTopicPartition()
		partition.Partition, partition.Records = b.queue.Partition, data
		produce.Topics[at].Partitions = append(produce.Topics[at].Partitions, partition)
	}
	return produce, nil
}

// read also listens while nothing is unanswered, so that a closed connection
// is noticed before the next batch is written into it.
func (l *link) read(ctx context.Context, conn *wire.Conn) error {
	var buffer []byte
	for {
		if err := conn.AwaitReply(); err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case pending := <-l.unread:
			reply, err := conn.Receive(pending, &buffer)
			if err != nil {
				return err
			}
			if produced, ok := reply.(*kmsg.ProduceResponse); ok {
				l.update(func() { l.handleResponse(produced, time.Now()) })
			} else {
				l.otherReplies <- reply
			}
		}
	}
}

func (l *link) handleResponse(reply *kmsg.ProduceResponse, now time.Time) {
	n := l.node
	n.link.failures = 0
	n.throttledUntil = now.Add(time.Duration(reply.ThrottleMillis) * time.Millisecond)
	req, results := n.requests[0], map[kafka.TopicPartition]attemptResult{}
	for _, t := range reply.Topics {
		for _, p := range t.Partitions {
			where := kafka.TopicPartition{Topic: t.Topic, Partition: p.Partition}
			results[where] = classifyResponse(where, req.acks, p.ErrorCode, p.BaseOffset, errorMessage(&p))
		}
	}
	l.acc.completeRequest(req, func(b *batch) attemptResult {
		if v, ok := results[b.queue.TopicPartition]; ok {
			return v
		}
		return attemptResult{err: errNoAnswer, maybeWritten: true, recovery: retry}
	}, now)
}

// errorMessage prefers the broker's message about the invalid record, because one such record fails its whole batch.
func errorMessage(p *kmsg.ProduceResponseTopicPartition) string {
	switch {
	case len(p.ErrorRecords) > 0 && p.ErrorRecords[0].ErrorMessage != nil:
		return fmt.Sprintf("record %d of the batch: %s", p.ErrorRecords[0].RelativeOffset+1, *p.ErrorRecords[0].ErrorMessage)
	case p.ErrorMessage != nil:
		return *p.ErrorMessage
	}
	return ""
}
