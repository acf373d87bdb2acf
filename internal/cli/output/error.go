package output

import (
	"errors"
	"fmt"
	"runtime"
	"syscall"
)

// ErrClosed means that the reader of the output has gone, as with "| head".
var ErrClosed = errors.New("standard output is closed")

// WriteError wraps an error from writing to standard output. A closed pipe gives [ErrClosed], and nil stays nil.
func WriteError(err error) error {
	switch {
	case err == nil:
		return nil
	case isClosedPipe(err, runtime.GOOS):
		return ErrClosed
	}
	return fmt.Errorf("cannot write the output: %w", err)
}

// isClosedPipe also knows Windows' two codes for it, which Go does not match with EPIPE.
func isClosedPipe(err error, goos string) bool {
	const brokenPipe, noData syscall.Errno = 109, 232
	return errors.Is(err, syscall.EPIPE) || goos == "windows" && (errors.Is(err, brokenPipe) || errors.Is(err, noData))
}
