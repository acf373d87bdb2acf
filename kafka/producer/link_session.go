package producer

import (
	"context"

	"github.com/twmb/franz-go/pkg/kmsg"

	"kwhere/kafka/internal/wire"
)

// maxUnconfirmed bounds how far a writer without acks runs ahead of the broker while its session can
// expire. Requests that still wait in the socket at the session's end would be dropped unseen.
const maxUnconfirmed = 5

// keepSession runs before each request, and keeps the SASL session from expiring. Staying on the
// connection keeps the batches in their order and leaves none in doubt, with or without idempotence.
func (l *link) keepSession(ctx context.Context, conn *wire.Conn, acks Acks) error {
	if !conn.Expires() {
		return nil
	}
	ask := func(req kmsg.Request) (kmsg.Response, error) { return l.ask(ctx, conn, req) }
	if err := conn.Renew(ctx, ask); err != nil || acks != AcksNone {
		return err
	}
	l.unconfirmed++
	if l.unconfirmed < maxUnconfirmed {
		return nil
	}
	nothing := kmsg.NewPtrMetadataRequest()
	nothing.Topics = []kmsg.MetadataRequestTopic{} // nil would mean all
	_, err := ask(nothing)
	return err
}

// ask is for the writer. The reply comes once the broker has handled all that was sent before.
func (l *link) ask(ctx context.Context, conn *wire.Conn, req kmsg.Request) (kmsg.Response, error) {
	pending, err := conn.Send(req)
	if err != nil {
		return nil, err
	}
	select {
	case l.unread <- pending:
	case <-ctx.Done():
	}
	select {
	case reply := <-l.otherReplies:
		l.unconfirmed = 0
		return reply, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}
