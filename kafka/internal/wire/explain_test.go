package wire

import (
	"context"
	"errors"
	"os"
	"testing"
	"time"
)

// lateContext is past its deadline, and ends only when somebody waits for that.
type lateContext struct {
	context.Context
	end func()
}

func (lateContext) Deadline() (time.Time, bool) { return time.Now().Add(-time.Microsecond), true }

func (c lateContext) Done() <-chan struct{} {
	c.end()
	return c.Context.Done()
}

func TestTheCallersDeadlineIsNotBlamedOnTheBroker(t *testing.T) {
	ctx, end := context.WithCancel(t.Context())
	defer end()
	err := new(Pool).explain(lateContext{ctx, end}, t.Context(), os.ErrDeadlineExceeded, time.Minute)
	if _, blamed := errors.AsType[*SilentError](err); blamed || ctx.Err() == nil {
		t.Errorf("got %v", err)
	}
}
