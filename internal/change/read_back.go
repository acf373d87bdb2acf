package change

import (
	"context"
	"errors"
	"fmt"
	"time"

	"kwhere/internal/cluster"
	"kwhere/internal/wait"
	"kwhere/kafka"
)

// ReadBack repeats a check until it passes: brokers learn of a change a moment after it was accepted.
func ReadBack(ctx context.Context, c *cluster.Cluster, check func() error) error {
	const minTimeout, interval = 10 * time.Second, 100 * time.Millisecond
	deadline := time.Now().Add(max(c.Settings.Kafka.Timeout, minTimeout))
	for {
		err := check()
		if err == nil {
			return nil
		}
		if ctx.Err() != nil || errors.Is(err, kafka.ErrDenied) || time.Now().After(deadline) {
			// Not wrapped, or an interruption would be all that the user is told.
			return errors.New("the brokers accepted the change, but it could not be read back: " + err.Error())
		}
		wait.Sleep(ctx, interval)
	}
}

// Stalef is the error of a plan whose "before" no longer holds. A plan may wait for hours to be
// confirmed, so an apply function compares that with the cluster right before it acts.
func Stalef(format string, args ...any) error {
	return fmt.Errorf("%s since the plan was made, so nothing was changed", fmt.Sprintf(format, args...))
}

// MaybePartial adds, to the failure of some of a request's parts, that the others may have succeeded.
func MaybePartial(err error, parts int) error {
	if _, partial := errors.AsType[*kafka.PartialError](err); partial && parts > 1 && !errors.Is(err, kafka.ErrDenied) {
		return fmt.Errorf("%w; the rest of the change may have been made", err)
	}
	return err
}
