package wire

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/segmentio/kafka-go/protocol"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// A broker enforces a quota by replying at once with a throttle time, and then not reading from that
// connection until the time is over. A request sent there meanwhile looks as if the broker had frozen.

const (
	// maxPooledThrottle is the longest throttle after which a connection is used again. It is the most that a
	// request quota asks for by default. That quota also throttles the greeting, so a new connection is no quicker.
	maxPooledThrottle = time.Second
	// throttleMemory is how long a throttle is still reported once it is over. The next is likely to follow.
	throttleMemory = 3 * time.Second
	// setupRequests is how many requests precede the first of ours: kafka-go's ApiVersions and Metadata, and one to spare.
	setupRequests = 3
)

// errThrottled makes the Transport close a connection whose exchange succeeded.
var errThrottled = errors.New("the connection is throttled")

// Throttle is a pause that a broker has asked for.
type Throttle struct {
	Addr string
	// Request is the kind of request whose reply carried it.
	Request kmsg.Key
	Pause   time.Duration
	Until   time.Time
}

type throttleKey struct {
	addr    string
	request kmsg.Key
}

// throttles holds the latest throttle of each broker and kind of request.
type throttles struct {
	mu     sync.Mutex
	latest map[throttleKey]Throttle
}

// Throttles returns the throttles that are in force or have just ended, by address, the one that ends last first.
func (p *Pool) Throttles() []Throttle {
	p.throttles.mu.Lock()
	defer p.throttles.mu.Unlock()
	maps.DeleteFunc(p.throttles.latest, func(_ throttleKey, t Throttle) bool { return time.Since(t.Until) > throttleMemory })
	return slices.SortedFunc(maps.Values(p.throttles.latest), func(a, b Throttle) int {
		return cmp.Or(cmp.Compare(a.Addr, b.Addr), b.Until.Compare(a.Until))
	})
}

// noteThrottle records the throttle time of a reply on this connection.
func (c *Conn) noteThrottle(request kmsg.Key, millis int32) {
	if millis <= 0 {
		return
	}
	pause := time.Duration(millis) * time.Millisecond
	throttle := Throttle{Addr: c.endpoint.addr, Request: request, Pause: pause, Until: time.Now().Add(pause)}
	if pause > maxPooledThrottle {
		c.longThrottled.Store(true)
	}
	all := &c.endpoint.pool.throttles
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.latest == nil {
		all.latest = map[throttleKey]Throttle{}
	}
	key := throttleKey{throttle.Addr, request}
	if throttle.Until.After(all.latest[key].Until) {
		all.latest[key] = throttle
	}
}

// awaitFetchQuota waits until the broker takes fetches again. A fetch on another connection would be read,
// but only to get an empty reply and a new throttle. Other requests do not count against a byte quota.
func (p *Pool) awaitFetchQuota(ctx context.Context, addr string) error {
	for _, throttle := range p.Throttles() {
		if throttle.Addr != addr || throttle.Request != kmsg.Fetch {
			continue
		}
		select {
		case <-time.After(time.Until(throttle.Until)):
		case <-p.ctx.Done():
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

// throttleAllowance is how long recent throttles may keep the broker from reading a request. That time does not
// count against the timeout. At worst the request needs a new connection, and each step of its setup is throttled.
func (p *Pool) throttleAllowance(addr string) time.Duration {
	var longest time.Duration
	for _, throttle := range p.Throttles() {
		pause := throttle.Pause
		if throttle.Request == kmsg.Fetch || !apis[throttle.Request].onlyReads {
			// A longer one is from a quota on bytes or on changes, and its connection has been closed.
			pause = min(pause, maxPooledThrottle)
		}
		if throttle.Addr == addr {
			longest = max(longest, pause)
		}
	}
	return setupRequests * longest
}

// kafkaGoRoundTrip sends one of kafka-go's own requests.
func (c *Conn) kafkaGoRoundTrip(req protocol.Message) (protocol.Message, error) {
	reply, err := c.raw.RoundTrip(req)
	if err != nil {
		return nil, err
	}
	// kafka-go's replies have no method for this, and spell the field in two ways.
	isThrottle := func(name string) bool { return name == "ThrottleTimeMs" || name == "ThrottleTime" }
	field := reflect.ValueOf(reply).Elem().FieldByNameFunc(isThrottle)
	if field.CanInt() {
		c.noteThrottle(kmsg.Key(req.ApiKey()), int32(field.Int()))
	}
	return reply, nil
}
