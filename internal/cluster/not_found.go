package cluster

import (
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
