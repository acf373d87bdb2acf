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

// mostUnread bounds a connection's unanswered requests, whatever max.in.flight says.
const mostUnread = 1024

var (
	errReconnect = errors.New("the socket's settings changed")
	errDeposed   = errors.New("it does not answer, and another broker has taken over")
)

// link is one connection's life: a writer, and a reader of the replies, which come in order.
type link struct {
	*Producer
	node   *node
	cut    context.CancelCauseFunc
	outbox chan *request
	unread chan wire.Pending
	asides chan kmsg.Response // replies that are not to Produce, from the reader to the writer

	unconfirmed int // requests without acks since the broker last answered; the writer's own
}

// connect starts n's link. It needs the lock.
func (p *Producer) connect(n *node) {
	ctx, cut := context.WithCancelCause(p.ctx)
	l := &link{Producer: p, node: n, cut: cut, outbox: make(chan *request, 1), unread: make(chan wire.Pending, mostUnread)}
	l.asides = make(chan kmsg.Response, 1)
	p.links[n] = l
	broker, socket := n.broker, wire.Socket{SendBuffer: p.acc.config.SendBuffer, ReceiveBuffer: p.acc.config.ReceiveBuffer}
	patience := max(p.acc.config.RequestTimeout, wire.Of(p.client).Timeout())
	impatience := time.AfterFunc(patience, func() { cut(fmt.Errorf("no connection within %s", patience)) })
	p.network.Go(func() {
		defer impatience.Stop()
		cut(wire.Of(p.client).Borrow(ctx, broker.Addr(), socket, func(conn *wire.Conn) error {
			impatience.Stop()
			return l.serve(ctx, conn)
		}))
		p.update(func() { l.finish(broker, context.Cause(ctx)) })
	})
}

// hangUp ends n's link. It needs the lock.
func (p *Producer) hangUp(n *node, why error) {
	n.connected = false
	p.links[n].cut(why)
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
		n.link = errand{}
		return
	}
	n.link.end(err)
	l.acc.stale = true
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
	reader.Go(func() { l.cut(l.read(ctx, conn)) })
	l.cut(l.write(ctx, conn))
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
			l.acc.answer(req, func(*batch) verdict { return verdict{offset: NoOffset} }, time.Now())
		}
	})
	return nil
}

// encode runs without the lock: a batch in flight is neither restamped nor reused.
func (req *request) encode() (*kmsg.ProduceRequest, error) {
	produce := kmsg.NewPtrProduceRequest()
	produce.Acks, produce.TimeoutMillis = int16(req.acks), int32(min(req.timeout.Milliseconds(), math.MaxInt32))
	places := map[string]int{}
	for _, b := range req.batches {
		data, err := b.content.seal()
		if err != nil {
			return nil, err
		}
		if b.stamp.valid {
			record.StampProducer(data, b.stamp.id, b.stamp.epoch, b.stamp.sequence)
		}
		at, listed := places[b.queue.Topic]
		if !listed {
			topic := kmsg.NewProduceRequestTopic()
			topic.Topic = b.queue.Topic
			at, places[topic.Topic] = len(produce.Topics), len(produce.Topics)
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
				l.update(func() { l.take(produced, time.Now()) })
			} else {
				l.asides <- reply
			}
		}
	}
}

func (l *link) take(reply *kmsg.ProduceResponse, now time.Time) {
	n := l.node
	n.link.failures = 0
	n.throttled = now.Add(time.Duration(reply.ThrottleMillis) * time.Millisecond)
	req, verdicts := n.requests[0], map[kafka.TopicPartition]verdict{}
	for _, t := range reply.Topics {
		for _, p := range t.Partitions {
			where := kafka.TopicPartition{Topic: t.Topic, Partition: p.Partition}
			verdicts[where] = judge(where, req.acks, p.ErrorCode, p.BaseOffset, wording(&p))
		}
	}
	l.acc.answer(req, func(b *batch) verdict {
		if v, ok := verdicts[b.queue.TopicPartition]; ok {
			return v
		}
		return verdict{err: errNoAnswer, doubtful: true, remedy: retry}
	}, now)
}

// wording prefers what the broker says of the record at fault, which took the rest of its batch with it.
func wording(p *kmsg.ProduceResponseTopicPartition) string {
	switch {
	case len(p.ErrorRecords) > 0 && p.ErrorRecords[0].ErrorMessage != nil:
		return fmt.Sprintf("record %d of the batch: %s", p.ErrorRecords[0].RelativeOffset+1, *p.ErrorRecords[0].ErrorMessage)
	case p.ErrorMessage != nil:
		return *p.ErrorMessage
	}
	return ""
}
