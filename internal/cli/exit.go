package cli

import (
	"context"
	"errors"
	"fmt"

	"kwhere/internal/cli/output"
	"kwhere/internal/cluster"
	"kwhere/kafka"
	"kwhere/zkmeta"
)

const (
	exitDone    = 0
	exitFailed  = 1
	exitUsage   = 2
	exitPartial = 3
)

// exitError ends a run with a code other than exitFailed, or, with a nil err, without a further word.
type exitError struct {
	code int
	err  error
}

func (e *exitError) Error() string { return fmt.Sprint(e.err) }
func (e *exitError) Unwrap() error { return e.err }

// usageErrorf reports wrong usage or settings.
func usageErrorf(format string, args ...any) error {
	return &exitError{code: exitUsage, err: fmt.Errorf(format, args...)}
}

// partial reports that something was printed and err kept back the rest. It passes nil on.
func partial(err error) error {
	if err == nil {
		return nil
	}
	return &exitError{code: exitPartial, err: fmt.Errorf("incomplete: %w", err)}
}

// optionalFieldError is the failure to read a field that takes a permission of its own. Where
// that is denied or not offered, or its subject has just gone, null is the whole answer.
func optionalFieldError(field string, err error) error {
	if err == nil || errors.Is(err, kafka.ErrDenied) || errors.Is(err, errors.ErrUnsupported) || errors.Is(err, kafka.ErrNotFound) {
		return nil
	}
	return fmt.Errorf("%s: %w", field, cluster.WithoutPartial(err))
}

func (e *env) finish(ctx context.Context, err error) int {
	if err == nil || errors.Is(err, output.ErrClosed) {
		return exitDone
	}
	code := exitFailed
	var exit *exitError
	if errors.As(err, &exit) {
		code = exit.code
		if exit.err == nil {
			return code
		}
	}
	if ctx.Err() != nil && errors.Is(err, context.Canceled) {
		err = errors.New("interrupted")
	}
	e.notef("%v", err)
	if e.resolved != nil && errors.Is(err, kafka.ErrReadOnly) && e.resolved.ReadOnlyCause() != "" {
		e.notef("%s", e.resolved.ReadOnlyCause())
	}
	var unreachable *kafka.UnreachableError
	if errors.As(err, &unreachable) || errors.Is(err, zkmeta.ErrUnreachable) {
		e.notef("'kwhere doctor' with the same flags finds the cause")
	}
	return code
}

// isPermanent reports a failure that neither waiting nor trying again will mend.
func isPermanent(err error) bool {
	return errors.Is(err, kafka.ErrDenied) || errors.Is(err, kafka.ErrNotFound)
}
