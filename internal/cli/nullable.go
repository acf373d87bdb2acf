package cli

import (
	"kwhere/kafka"
	"kwhere/kafka/record"
)

// known returns a pointer for a nullable field: nil unless ok.
func known[T any](value T, ok bool) *T {
	if !ok {
		return nil
	}
	return &value
}

// nonEmpty returns nil for an empty string.
func nonEmpty(text string) *string { return known(text, text != "") }

// nonNegative returns nil for Kafka's -1.
func nonNegative[T int | int16 | int32 | int64](n T) *T { return known(n, n >= 0) }

func knownTime(ms int64) *int64 { return known(ms, ms != record.NoTimestamp) }

func lookUp(values map[kafka.TopicPartition]int64, p kafka.TopicPartition) *int64 {
	value, ok := values[p]
	return known(value, ok)
}

// list returns an empty list, not null, for nil.
func list[T any](items []T) []T {
	if items == nil {
		return []T{}
	}
	return items
}
