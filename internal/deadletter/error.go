package deadletter

import (
	"cmp"
	"strings"

	"kwhere/internal/text/stacktrace"
)

// Reason is the failure in one line, as in "NullPointerException: zip is null", or empty if the headers give none.
// It prefers the stack trace's root cause, since the outer exception is the framework's and the same for every failure.
func (f Failure) Reason() string {
	if cause, ok := stacktrace.RootCause(f.StackTrace); ok {
		return cause.String()
	}
	message, _, _ := strings.Cut(strings.TrimSpace(f.Message), "\n")
	return stacktrace.Cause{Type: cmp.Or(f.Cause, f.Exception), Message: strings.TrimSpace(message)}.String()
}
