package cluster

import (
	"cmp"
	"errors"
	"fmt"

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

// Outright keeps an error that comes without a result from being taken for a [*kafka.PartialError].
func Outright(err error) error {
	if _, partial := errors.AsType[*kafka.PartialError](err); partial {
		return errors.New(err.Error())
	}
	return err
}
