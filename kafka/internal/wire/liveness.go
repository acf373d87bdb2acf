package wire

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"
)

// probeAfter is how long a read may take before we ask whether its broker is alive.
const probeAfter = 500 * time.Millisecond

// liveness distinguishes a frozen broker from a slow request, so that one broker that hangs does not make every poll of
// the cluster wait for the full timeout.
//
// When a read is slow, a probe (an ApiVersions request) goes out on another connection. If that gets no reply either,
// and no other bytes come from the broker, it counts as silent: its reads fail at once until a probe is answered.
type liveness struct {
	lastRead atomic.Int64 // when bytes last came, in nanoseconds since clockStart

	mu           sync.Mutex
	probing      bool
	probeTimeout time.Duration // twice the last probe's time, so a slow link is not called silent for ever
	alive        context.Context
	markSilent   context.CancelCauseFunc
}

// SilentError says that a broker accepts no requests, not even trivial ones.
type SilentError struct {
	Waited time.Duration
	advice string
}

func (e *SilentError) Error() string {
	return fmt.Sprintf("no answer within %s: it may be frozen or cut off%s",
		e.Waited.Round(100*time.Millisecond), inParentheses(e.advice))
}

func (*SilentError) Is(target error) bool { return target == context.DeadlineExceeded }

// SlowError says that a request timed out at a broker that answered others meanwhile.
type SlowError struct {
	Request string
	Waited  time.Duration
	advice  string
}

func (e *SlowError) Error() string {
	return fmt.Sprintf("it is alive, but did not answer a %s request within %s%s",
		e.Request, e.Waited.Round(100*time.Millisecond), inParentheses(e.advice))
}

func (*SlowError) Is(target error) bool { return target == context.DeadlineExceeded }

// clockStart lets a monotonic time be kept in an integer.
var clockStart = time.Now()

func (p *liveness) noteRead() { p.lastRead.Store(int64(time.Since(clockStart))) }

func (p *liveness) readSince(t time.Time) bool { return p.lastRead.Load() > int64(t.Sub(clockStart)) }

// cancelIfSilent returns a context that also ends if the broker falls silent. held is
// how long the broker may rightly keep the request waiting.
func (e *endpoint) cancelIfSilent(ctx context.Context, held time.Duration) (context.Context, func()) {
	alive := e.liveness.current()
	ctx, cancel := context.WithCancelCause(ctx)
	if alive.Err() != nil {
		cancel(context.Cause(alive))
		go e.probe()
		return ctx, func() {}
	}
	unhook := context.AfterFunc(alive, func() { cancel(context.Cause(alive)) })
	probeTimer := time.AfterFunc(held+probeAfter, e.probe)
	return ctx, func() {
		probeTimer.Stop()
		unhook()
		cancel(nil)
	}
}

// current returns a context that ends when the broker is marked silent.
func (p *liveness) current() context.Context {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.alive == nil {
		p.alive, p.markSilent = context.WithCancelCause(context.Background())
	}
	return p.alive
}

// probe marks the broker silent if it sends nothing in time, and alive again once the probe is answered. Only one probe
// runs at a time.
func (e *endpoint) probe() {
	p := &e.liveness
	p.current()
	p.mu.Lock()
	busy, markSilent, probeTimeout := p.probing, p.markSilent, max(p.probeTimeout, e.pool.config.Timeout/4)
	p.probing = true
	p.mu.Unlock()
	if busy {
		return
	}

	start := time.Now()
	allowance := e.pool.throttleAllowance(e.addr)
	probeTimeout += allowance
	silenceTimer := time.AfterFunc(probeTimeout, func() {
		// A request quota slows the probe too, but lets the first reply of each connection through.
		p.mu.Lock()
		defer p.mu.Unlock()
		if !p.readSince(start) {
			markSilent(&SilentError{Waited: probeTimeout + probeAfter, advice: e.pool.config.Advice.Timeout})
		}
	})
	ctx, cancel := context.WithTimeout(e.pool.ctx, e.pool.config.Timeout+allowance)
	defer cancel()
	err := e.withConn(ctx, func(conn *Conn) error {
		_, err := conn.askVersions()
		return err
	})
	silenceTimer.Stop()

	p.mu.Lock()
	defer p.mu.Unlock()
	p.probing = false
	if isTimeout(err) {
		return
	}
	// A refused connection also ends the silence: requests now fail fast by themselves, with the real cause.
	p.probeTimeout = 2 * time.Since(start)
	if p.alive.Err() != nil {
		p.alive = nil
	}
}
