package cluster

import (
	"errors"
	"fmt"

	"kwhere/internal/suggest"
	"kwhere/kafka"
)

// notFoundError matches kafka.ErrNotFound, and says what to try instead.
type notFoundError string

func (e notFoundError) Error() string      { return string(e) }
func (notFoundError) Is(target error) bool { return target == kafka.ErrNotFound }

func notFound(kind, name string, known []string) error {
	hint := suggest.Question(name, known)
	if hint == "" {
		hint = fmt.Sprintf(": 'kwhere %ss' lists those that do", kind)
	}
	return notFoundError(fmt.Sprintf("%s %s does not exist%s", kind, name, hint))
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
