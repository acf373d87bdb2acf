package wire

import (
	"context"
	"net"
	"time"

	"github.com/segmentio/kafka-go/protocol"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// Greet asks the server on a caller's own connection for its versions, and lends
// that connection to use, read-only and without a login. It closes conn.
func Greet(ctx context.Context, conn net.Conn, clientID string, use func(*Conn)) error {
	defer conn.Close()
	checked := &checkedConn{Conn: conn, release: context.AfterFunc(ctx, func() { conn.Close() })}
	defer checked.release()
	c := &Conn{
		raw:      protocol.NewConn(checked, clientID),
		endpoint: &endpoint{pool: &Pool{config: Config{ClientID: clientID, ReadOnly: true}}},
		versions: versions{kmsg.ApiVersions: {1, 1}}, // the first with a throttle time
	}
	received, err := c.Ask(kmsg.NewPtrApiVersionsRequest())
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if err != nil {
		return err
	}
	reply := received.(*kmsg.ApiVersionsResponse)
	if reply.ErrorCode != 0 {
		return kerr.ErrorForCode(reply.ErrorCode)
	}
	for _, key := range reply.ApiKeys {
		c.versions[kmsg.Key(key.ApiKey)] = [2]int16{key.MinVersion, key.MaxVersion}
	}
	use(c)
	return nil
}

// Offers returns the broker's newest version of a kind of request, also of one that we never send.
func (c *Conn) Offers(key kmsg.Key) (newest int16, offered bool) {
	theirs, offered := c.versions[key]
	return theirs[1], offered
}

// Throttle returns the throttle time that a reply in [Greet] carried, or zero.
func (c *Conn) Throttle() time.Duration {
	if throttles := c.endpoint.pool.Throttles(); len(throttles) > 0 {
		return throttles[0].Pause
	}
	return 0
}

// Ask sends a request and waits for its reply.
func (c *Conn) Ask(req kmsg.Request) (kmsg.Response, error) { return c.roundTrip(req) }
