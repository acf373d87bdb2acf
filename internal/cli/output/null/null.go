// Package null makes the nullable fields of rows: each function returns a pointer to its value, or nil.
package null

import (
	"kwhere/kafka/record"
)

// Unless returns a pointer to value, or nil unless ok.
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

// IfNoTimestamp returns nil for a record or a batch without a timestamp.
func IfNoTimestamp(ms int64) *int64 { return Unless(ms, ms != record.NoTimestamp) }
