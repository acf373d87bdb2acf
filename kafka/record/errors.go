package record

import (
	"errors"
	"fmt"
)

// Every decoding error wraps exactly one of these.
var (
	// ErrPadding means zeros stand where a batch would start, as in a preallocated file.
	ErrPadding = errors.New("zero padding")
	// ErrTruncated means the input ends inside a batch. That is normal at the
	// end of a fetch reply and of a file that is being written.
	ErrTruncated = errors.New("truncated batch")
	// ErrInvalid means the bytes are not a well-formed batch.
	ErrInvalid = errors.New("invalid batch")
	// ErrCRC means the batch does not match its checksum.
	ErrCRC = errors.New("CRC mismatch")
	// ErrLimit means the batch is past MaxBatchSize, stored or decompressed,
	// or a record has over 1,048,576 headers.
	ErrLimit = errors.New("batch past a limit")
)

// Limits on what is decoded, so that a wrong length cannot exhaust memory.
const (
	// MaxBatchSize is above the 100 MiB that a broker accepts in one request by default.
	MaxBatchSize = 128 << 20
	// maxInflatedSize bounds the records of one batch after decompression.
	maxInflatedSize = 128 << 20
	// maxHeaders bounds the headers of one record.
	maxHeaders = 1 << 20
)

var errInflatedSize = fmt.Errorf("%w: it decompresses to more than %d MiB", ErrLimit, maxInflatedSize>>20)

func invalidf(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrInvalid, fmt.Sprintf(format, args...))
}
