package wire

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"sync"
	"time"

	kafkago "github.com/segmentio/kafka-go"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// Do sends one request to the broker at addr, within the pool's timeout. A
// read whose connection broke is tried once more; a change never is. The time
// that a quota holds a request back does not count.
func Do[Reply kmsg.Response](ctx context.Context, pool *Pool, addr string, req kmsg.Request) (Reply, error) {
	return DoInto[Reply](ctx, pool, addr, req, nil)
}

// DoInto is [Do] with a buffer to reuse, as in [Conn.Receive].
func DoInto[Reply kmsg.Response](ctx context.Context, pool *Pool, addr string, req kmsg.Request, buffer *[]byte) (Reply, error) {
	var reply Reply
	if err := pool.permitRequest(req); err != nil {
		return reply, err
	}
	var extra extraTime
	if fetch, ok := req.(*kmsg.FetchRequest); ok {
		extra.held = time.Duration(fetch.MaxWaitMillis) * time.Millisecond
		if err := pool.awaitFetchQuota(ctx, addr); err != nil {
			return reply, err
		}
	}
	if looksUpTime(req) {
		extra.busy = remoteLookupWait
		defer pool.endpoint(addr).lookups.begin(req)()
	}
	err := pool.exchange(ctx, addr, kmsg.Key(req.Key()), extra, func(conn *Conn) error {
		pending, err := conn.Send(req)
		if err != nil {
			return err
		}
		received, err := conn.Receive(pending, buffer)
		reply, _ = received.(Reply)
		return err
	})
	return reply, err
}

// DoAll sends reads of one kind on one connection without waiting in between, as one [Do]. The broker starts on each when
// it has answered the one before.
func DoAll[Reply kmsg.Response](ctx context.Context, pool *Pool, addr string, reqs ...kmsg.Request) ([]Reply, error) {
	key := kmsg.Key(reqs[0].Key())
	if err := pool.Permit(key); err != nil {
		return nil, err
	}
	var replies []Reply
	err := pool.exchange(ctx, addr, key, extraTime{}, func(conn *Conn) error {
		replies = nil
		// The broker reads no request while its last reply is stuck, so sending cannot wait for receiving.
		sent := make(chan Pending, len(reqs))
		var sendErr error
		var sending sync.WaitGroup
		defer sending.Wait()
		sending.Go(func() {
			defer close(sent)
			for i := 0; i < len(reqs) && sendErr == nil; i++ {
				var pending Pending
				pending, sendErr = conn.Send(reqs[i])
				if sendErr == nil {
					sent <- pending
				}
			}
		})
		for pending := range sent {
			received, err := conn.Receive(pending, nil)
			if err != nil {
				_ = conn.raw.Close() // ends a Send that is stuck
				return err
			}
			replies = append(replies, received.(Reply))
		}
		return sendErr
	})
	return replies, err
}

// Version returns the version at which the broker at addr would be sent a kind
// of request, or an [*UnsupportedError].
func (p *Pool) Version(ctx context.Context, addr string, key kmsg.Key) (int16, error) {
	known := p.endpoint(addr).versions.Load()
	if known == nil {
		err := p.exchange(ctx, addr, kmsg.ApiVersions, extraTime{}, func(conn *Conn) error {
			known = &conn.versions
			return nil
		})
		if err != nil {
			return 0, err
		}
	}
	return known.newestInCommon(addr, key)
}

// Client returns a kafka-go client whose calls all go to addr: never cached, split or re-routed.
func (p *Pool) Client(addr string) *kafkago.Client {
	return &kafkago.Client{Addr: kafkago.TCP(addr), Timeout: p.config.Timeout + p.throttleAllowance(addr), Transport: roundTripper{p}}
}

type roundTripper struct{ pool *Pool }

func (r roundTripper) RoundTrip(ctx context.Context, addr net.Addr, req kafkago.Request) (kafkago.Response, error) {
	key := kmsg.Key(req.ApiKey())
	if err := r.pool.Permit(key); err != nil {
		return nil, err
	}
	var reply kafkago.Response
	err := r.pool.exchange(ctx, addr.String(), key, extraTime{}, func(conn *Conn) (err error) {
		reply, err = conn.kafkaGoRoundTrip(req)
		return err
	})
	return reply, err
}

// Borrow opens a connection of its own to addr, and lends it to use until that
// returns. The end of ctx closes it. There is no time limit but on connecting.
func (p *Pool) Borrow(ctx context.Context, addr string, socket Socket, use func(*Conn) error) error {
	private := newEndpoint(p, addr, socket)
	defer private.reset()
	return private.withConn(ctx, use)
}

// extraTime is what a request gets on top of the timeout.
type extraTime struct {
	// held is a wait that the request itself asks for, so no probe is sent during it.
	held time.Duration
	// busy is for work that is slow only at times, so the broker is probed meanwhile.
	busy time.Duration
}

// exchange runs one request within its timeout. A read fails early if the broker falls silent, and is tried once more
// if its connection broke. A change gets a new connection and a single attempt.
func (p *Pool) exchange(parent context.Context, addr string, key kmsg.Key, extra extraTime, use func(*Conn) error) error {
	if key != kmsg.ApiVersions {
		// kafka-go would send a request that the broker lacks anyway, at v0.
		if _, err := p.Version(parent, addr, key); err != nil {
			return err
		}
	}
	if err := p.awaitCredentials(parent); err != nil {
		return err
	}
	e := p.endpoint(addr)
	start, timeout := time.Now(), p.config.Timeout+extra.busy+p.throttleAllowance(addr)
	ctx, cancel := context.WithTimeout(parent, timeout+extra.held)
	defer cancel()
	if apis[key].onlyReads {
		var stop func()
		ctx, stop = e.cancelIfSilent(ctx, extra.held)
		defer stop()
	} else {
		// A change is not retried, so it must not be the one to find an idle connection dead.
		e.transport.CloseIdleConnections()
	}

	err := e.withConn(ctx, use)
	if isBroken(err) && ctx.Err() == nil {
		e.reset()
		if apis[key].onlyReads {
			err = e.withConn(ctx, use)
		}
	}
	err = p.explain(parent, ctx, err, timeout)
	_, silent := errors.AsType[*SilentError](err)
	if silent && e.liveness.current().Err() == nil && e.liveness.readSince(start.Add(probeAfter)) {
		return &SlowError{Request: key.Name(), Waited: time.Since(start), advice: p.config.Advice.Timeout}
	}
	return err
}

// explain replaces the errors that say nothing by themselves.
func (p *Pool) explain(parent, ctx context.Context, err error, timeout time.Duration) error {
	// A connection has the caller's deadline too, and can fail a moment before the caller's context ends.
	if deadline, limited := parent.Deadline(); err != nil && limited && !time.Now().Before(deadline) {
		<-parent.Done()
	}
	var silent *SilentError
	switch {
	case err == nil:
		return nil
	case parent.Err() != nil:
		return parent.Err()
	case errors.As(context.Cause(ctx), &silent):
		return silent
	case isTimeout(err):
		return &SilentError{Waited: timeout, advice: p.config.Advice.Timeout}
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return fmt.Errorf("the connection was closed: the broker is stopping, or expects another security.protocol (%w)", err)
	}
	return err
}

func isTimeout(err error) bool {
	var netErr net.Error
	var refusal kafkago.Error // also a net.Error, but an answer
	return errors.As(err, &netErr) && netErr.Timeout() && !errors.As(err, &refusal)
}

// isBroken reports a connection that was open and is no longer: the broker
// restarted, dropped it as idle, or let its authentication expire.
func isBroken(err error) bool {
	var opErr *net.OpError
	if errors.As(err, &opErr) {
		return opErr.Op != "dial" && !opErr.Timeout()
	}
	return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
}
