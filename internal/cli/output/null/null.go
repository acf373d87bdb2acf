package null

import (
	"kwhere/kafka/record"
)

// Unless returns a pointer for a nullable field: nil unless ok.
func Unless[T any](value T, ok bool) *T {
	if !ok {
		return nil
	}
	return &value
}

// IfEmpty returns nil for an empty string.
func IfEmpty(text string) *string { return Unless(text, text != "") }

// IfNegative returns nil for Kafka's -1.
func IfNegative[T int | int16 | int32 | int64](n T) *T { return Unless(n, n >= 0) }

func IfNoTimestamp(ms int64) *int64 { return Unless(ms, ms != record.NoTimestamp) }
