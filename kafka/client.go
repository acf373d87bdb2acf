// Package kafka reads and changes a Kafka cluster through blocking calls.
//
// Start with [NewClient]. Only addresses are cached, and reading has no side effects: it creates no topic, joins no
// group and commits nothing. A call that needs several brokers returns what it could read together with a
// [*PartialError], whose [PartialError.Failures] say what is missing. Test for [ErrNotFound], [ErrDenied] and
// [ErrReadOnly] with [errors.Is].
package kafka

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"kwhere/kafka/internal/wire"
)

// askNextAfter is how long askAny waits for one broker before it also asks the next.
const askNextAfter = time.Second

type handle = wire.Handle

// Client talks to one cluster. It is safe for concurrent use.
type Client struct {
	handle
	config Config
	pool   *wire.Pool

	mu             sync.Mutex
	brokers        []Broker // as last reported, by id
	preferred      string   // the address that answered last
	hadTopics      bool
	startupChecked bool                    // checkStillStarting has found that the cluster is not starting
	downAt         time.Time               // when no broker answered last
	loads          map[int32]loadingPeriod // by broker
}

// NewClient returns a client that connects on first use.
func NewClient(config Config) *Client {
	pool := wire.NewPool(config.wire())
	return &Client{handle: pool.Handle(), config: config, pool: pool, loads: map[int32]loadingPeriod{}}
}

// Close ends all connections. Calls under way fail.
func (c *Client) Close() { c.pool.Close() }

// ReadOnly reports whether changes are refused.
func (c *Client) ReadOnly() bool { return c.pool.ReadOnly() }

// broker finds a broker's address, and asks the cluster if it is new to us.
func (c *Client) broker(ctx context.Context, id int32) (Broker, error) {
	c.mu.Lock()
	known := Topology{Brokers: c.brokers}
	c.mu.Unlock()
	if broker, ok := known.Broker(id); ok {
		return broker, nil
	}
	fresh, err := c.Brokers(ctx)
	if err != nil {
		return Broker{}, err
	}
	if broker, ok := fresh.Broker(id); ok {
		return broker, nil
	}
	return Broker{}, fmt.Errorf("broker %d is not among the live brokers", id)
}

// ask sends a request to one broker, and names that broker in any error.
func ask[Reply kmsg.Response](ctx context.Context, c *Client, id int32, req kmsg.Request) (Reply, error) {
	broker, err := c.broker(ctx, id)
	if err != nil {
		var none Reply
		return none, err
	}
	reply, err := wire.Do[Reply](ctx, c.pool, broker.Addr(), req)
	return reply, broker.wrapError(err)
}

// askAny runs a read against whichever broker answers first. It may run
// against several at once, so each run must build its own request.
func askAny[T any](ctx context.Context, c *Client, read func(ctx context.Context, addr string) (T, error)) (T, error) {
	failures := map[string]error{}
	result, addr := firstAnswer(ctx, c.candidates(), failures, read)
	var discoverErr error
	if addr == "" && c.config.Discover != nil && ctx.Err() == nil {
		var found []string
		found, discoverErr = c.config.Discover(ctx)
		found = slices.DeleteFunc(slices.Clone(found), func(addr string) bool { return failures[addr] != nil })
		result, addr = firstAnswer(ctx, found, failures, read)
	}
	switch {
	case addr != "":
		c.mu.Lock()
		defer c.mu.Unlock()
		c.preferred = addr
		return result, nil
	case ctx.Err() != nil:
		return result, ctx.Err()
	case len(failures) > 0:
		c.noteOutage(failures)
		return result, unreachable(failures)
	case discoverErr != nil:
		return result, discoverErr
	}
	return result, errors.New("no broker address is known")
}

// firstAnswer tries addrs in order, and starts the next as soon as one fails or is slow. It returns the first result
// and the address that gave it, or "" if all failed. Each error is added to failures.
func firstAnswer[T any](
	ctx context.Context, addrs []string, failures map[string]error, read func(context.Context, string) (T, error),
) (result T, from string) {
	type answer struct {
		addr   string
		result T
		err    error
	}
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	defer running.Wait()
	defer cancel()

	answers := make(chan answer, len(addrs))
	for asked, failed := 0, 0; failed < len(addrs); {
		var askNext <-chan time.Time
		if asked < len(addrs) {
			addr := addrs[asked]
			asked++
			running.Go(func() {
				result, err := read(ctx, addr)
				answers <- answer{addr, result, err}
			})
			askNext = time.After(askNextAfter)
		}
		select {
		case <-askNext:
		case got := <-answers:
			if got.err == nil {
				return got.result, got.addr
			}
			failures[got.addr] = got.err
			failed++
		}
	}
	return result, ""
}

// candidates lists the addresses to try: the one that answered last, the bootstrap addresses, then the other brokers.
func (c *Client) candidates() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	var addrs []string
	add := func(addr string) {
		if addr != "" && !slices.Contains(addrs, addr) {
			addrs = append(addrs, addr)
		}
	}
	add(c.preferred)
	for _, addr := range c.config.Brokers {
		add(addr)
	}
	for _, broker := range c.brokers {
		add(broker.Addr())
	}
	return addrs
}

// brokersByID returns the argument with which askEach asks every broker.
func brokersByID(brokers []Broker) map[int32]Broker {
	byID := make(map[int32]Broker, len(brokers))
	for _, broker := range brokers {
		byID[broker.ID] = broker
	}
	return byID
}

// askEach runs read for each broker's share of the work, all at once, and
// returns the failures in the order of broker ids.
func askEach[Work any](shares map[int32]Work, read func(id int32, share Work) error) []error {
	ids := slices.Sorted(maps.Keys(shares))
	failures := make([]error, len(ids))
	var running sync.WaitGroup
	for i, id := range ids {
		running.Go(func() { failures[i] = read(id, shares[id]) })
	}
	running.Wait()
	return slices.DeleteFunc(failures, func(err error) bool { return err == nil })
}
