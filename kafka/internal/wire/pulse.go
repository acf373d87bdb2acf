package wire

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"
)

// suspectAfter is how long a read may take before we ask whether its broker is alive.
const suspectAfter = 500 * time.Millisecond

// pulse tells a frozen broker from a slow request, so that one broker that
// hangs does not make every poll of the cluster wait for the full timeout.
//
// When a read is slow, a trivial request goes out on another connection. If
// that stays unanswered too, and nothing else comes from the broker, it counts
// as silent: its reads fail at once until a probe is answered.
type pulse struct {
	lastHeard atomic.Int64 // when bytes last came, in nanoseconds since clockStart

	mu       sync.Mutex
	probing  bool
	patience time.Duration // twice the last probe's time, so a slow link is not called silent for ever
	answered context.Context
	silence  context.CancelCauseFunc
}

// SilentError says that a broker accepts no requests, not even trivial ones.
type SilentError struct {
	Waited time.Duration
}

func (e *SilentError) Error() string {
	return fmt.Sprintf("no answer within %s: it may be frozen or cut off (--timeout waits longer)", e.Waited.Round(100*time.Millisecond))
}

func (*SilentError) Is(target error) bool { return target == context.DeadlineExceeded }

// SlowError says that a request timed out at a broker that answered others meanwhile.
type SlowError struct {
	Request string
	Waited  time.Duration
}

func (e *SlowError) Error() string {
	return fmt.Sprintf("it is alive, but did not answer a %s request within %s (--timeout waits longer)",
		e.Request, e.Waited.Round(100*time.Millisecond))
}

func (*SlowError) Is(target error) bool { return target == context.DeadlineExceeded }

// clockStart lets a monotonic time be kept in an integer.
var clockStart = time.Now()

func (p *pulse) hear() { p.lastHeard.Store(int64(time.Since(clockStart))) }

func (p *pulse) heardSince(t time.Time) bool { return p.lastHeard.Load() > int64(t.Sub(clockStart)) }

// watch returns a context that also ends if the broker falls silent. held is
// how long the broker may rightly keep the request waiting.
func (e *endpoint) watch(ctx context.Context, held time.Duration) (context.Context, func()) {
	answered := e.pulse.current()
	ctx, cancel := context.WithCancelCause(ctx)
	if answered.Err() != nil {
		cancel(context.Cause(answered))
		go e.probe()
		return ctx, func() {}
	}
	unhook := context.AfterFunc(answered, func() { cancel(context.Cause(answered)) })
	suspicion := time.AfterFunc(held+suspectAfter, e.probe)
	return ctx, func() {
		suspicion.Stop()
		unhook()
		cancel(nil)
	}
}

func (p *pulse) current() context.Context {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.answered == nil {
		p.answered, p.silence = context.WithCancelCause(context.Background())
	}
	return p.answered
}

func (e *endpoint) probe() {
	p := &e.pulse
	p.current()
	p.mu.Lock()
	busy, silence, patience := p.probing, p.silence, max(p.patience, e.pool.config.Timeout/4)
	p.probing = true
	p.mu.Unlock()
	if busy {
		return
	}

	start := time.Now()
	allowance := e.pool.throttleAllowance(e.addr)
	patience += allowance
	verdict := time.AfterFunc(patience, func() {
		// A request quota slows the probe too, but lets the first reply of each connection through.
		p.mu.Lock()
		defer p.mu.Unlock()
		if !p.heardSince(start) {
			silence(&SilentError{Waited: patience + suspectAfter})
		}
	})
	ctx, cancel := context.WithTimeout(e.pool.ctx, e.pool.config.Timeout+allowance)
	defer cancel()
	err := e.with(ctx, func(conn *Conn) error {
		_, err := conn.askVersions()
		return err
	})
	verdict.Stop()

	p.mu.Lock()
	defer p.mu.Unlock()
	p.probing = false
	if isTimeout(err) {
		return
	}
	// A refusal is an answer too: requests will now fail fast by themselves, with the real cause.
	p.patience = 2 * time.Since(start)
	if p.answered.Err() != nil {
		p.answered = nil
	}
}
