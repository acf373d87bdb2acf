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

// exitError ends a run with the given exit code. If err is nil, nothing more is printed.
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

// partial marks a result as incomplete because of err, which gives exit code 3. A nil error stays nil.
func partial(err error) error {
	if err == nil {
		return nil
	}
	return &exitError{code: exitPartial, err: fmt.Errorf("incomplete: %w", err)}
}

// optionalFieldError filters the error from reading a field that needs a permission of its own. It returns nil if the read
// was denied or unsupported, or its subject has just been deleted: the field is then null, and the result still complete.
func optionalFieldError(field string, err error) error {
	if err == nil || errors.Is(err, kafka.ErrDenied) || errors.Is(err, errors.ErrUnsupported) || errors.Is(err, kafka.ErrNotFound) {
		return nil
	}
	return fmt.Errorf("%s: %w", field, cluster.WithoutPartial(err))
}

// finish prints a run's error with any advice, and returns the exit code. A closed standard output counts as success.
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
