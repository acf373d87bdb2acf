package cluster

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"kwhere/internal/text/suggest"
	"kwhere/kafka"
)

// NotFoundError matches kafka.ErrNotFound, and says what to try instead.
type NotFoundError struct {
	kind, name string
	// Question offers the nearest names, as [suggest.Question] does.
	Question string
}

func (e NotFoundError) Error() string {
	return fmt.Sprintf("%s %s does not exist%s", e.kind, e.name, cmp.Or(e.Question, ": 'kwhere "+e.kind+"s' lists those that do"))
}

func (NotFoundError) Is(target error) bool { return target == kafka.ErrNotFound }

func notFound(kind, name string, known []string) error {
	return NotFoundError{kind, name, suggest.Question(name, known)}
}

func joinDistinct(first, second error) error {
	if first.Error() == second.Error() {
		return first
	}
	return errors.Join(first, second)
}

// WithoutPartial turns a [*kafka.PartialError] into a plain error. It is for an error that is returned
// without any result, since callers take a partial error to mean that the result is usable.
func WithoutPartial(err error) error {
	if _, partial := errors.AsType[*kafka.PartialError](err); partial {
		return errors.New(err.Error())
	}
	return err
}

// WithoutOffline drops the failures of partitions without a leader, for screens whose rows show that.
func WithoutOffline(err error) error {
	var partial *kafka.PartialError
	if !errors.As(err, &partial) {
		return err
	}
	return kafka.Partial(slices.DeleteFunc(slices.Clone(partial.Failures), func(failure error) bool {
		var offline *kafka.OfflineError
		return errors.As(failure, &offline)
	})...)
}
