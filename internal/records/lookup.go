package records

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"kwhere/internal/text/when"
	"kwhere/internal/wait"
	"kwhere/kafka"
)

// IsPermanent reports a failure that neither waiting nor trying again will mend.
func IsPermanent(err error) bool {
	return errors.Is(err, kafka.ErrDenied) || errors.Is(err, kafka.ErrNotFound)
}

// PositionError says that a position was typed wrongly.
type PositionError struct{ error }

// LookUp sets the scan's bounds to a span of its source, and returns those of the whole source.
//
// It tries again while a broker's remote store fails, for the scan's patience. A scan that follows waits
// until any partition can be read, and takes up the others itself. Trouble is told of each wait.
// If no partition can be read in the end, the error has a [*kafka.ReadError] for each.
func (s *Scan) LookUp(ctx context.Context, span Span) (whole Bounds, err error) {
	launch, fromLatest := time.Now(), span.From.Kind == when.Latest
	for waited := false; ; waited = true {
		whole, err = s.lookUpOnce(ctx, span)
		_, unreadable := errors.AsType[*kafka.ReadError](err)
		_, mistyped := errors.AsType[PositionError](err)
		cause := cmp.Or(err, s.Bounds.Missing)
		switch {
		case ctx.Err() != nil, mistyped, IsPermanent(err):
			return whole, cmp.Or(ctx.Err(), err)
		case s.Options.Follow && err != nil && (unreadable || waited):
			if fromLatest { // or what comes between a leader's return and our next look would be lost
				span.From = when.Position{Kind: when.Time, Time: launch}
			}
		case storeFailed(cause) && time.Since(launch) < s.Options.Patience:
		default:
			if fromLatest { // the time only stood in for offsets
				s.Bounds.times.from = nil
			}
			if waited && s.Trouble != nil {
				s.Trouble(nil)
			}
			return whole, err
		}
		if failure, ok := errors.AsType[*kafka.ReadError](cause); ok { // it is too early to say that anything "was not read"
			cause = failure.Err
		}
		if s.Trouble != nil {
			s.Trouble(cause)
		}
		wait.Sleep(ctx, 500*time.Millisecond)
	}
}

func (s *Scan) lookUpOnce(ctx context.Context, span Span) (Bounds, error) {
	whole, err := s.Source.Bounds(ctx, s.Options.Uncommitted)
	if err != nil {
		return whole, err
	}
	if err := cmp.Or(span.From.CheckOffset(whole.End()), span.To.CheckOffset(whole.End())); err != nil {
		return whole, PositionError{err}
	}
	s.Bounds, err = whole.Within(ctx, s.Source, span)
	return whole, err
}

// storeFailed looks for UNKNOWN_SERVER_ERROR, which is how a broker says that it could not read its remote store.
func storeFailed(failures error) bool {
	partial, ok := errors.AsType[*kafka.PartialError](failures)
	return ok && slices.ContainsFunc(partial.Failures, func(err error) bool {
		refused, ok := errors.AsType[*kafka.Error](err)
		return ok && refused.Code == kerr.UnknownServerError.Code
	})
}
