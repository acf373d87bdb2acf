package records

import (
	"context"

	logdirs "kwhere/internal/disk"
	"kwhere/kafka"
)

// Scope is where topics are looked for by their names and patterns: [OnBrokers], [InLogDirs] or [Only].
type Scope func(ctx context.Context, words []string) (Selection, error)

// Selection is the topics that were found in a [Scope].
type Selection struct {
	Source Source
	Topics []string
	// Logs are the files of each partition, for [InLogDirs]. Absent names the offsets that they lack.
	Logs   map[kafka.TopicPartition]*logdirs.Log
	Absent map[kafka.TopicPartition][]error
}

// OnBrokers is a cluster's topics, or only some partitions of them.
func OnBrokers(client *kafka.Client, only ...int32) Scope {
	return func(ctx context.Context, words []string) (Selection, error) {
		names, err := MatchTopics(ctx, client, words)
		return Selection{Source: Topics(client, names, only...), Topics: names}, err
	}
}

// Only is one source, whatever the names and patterns say.
func Only(source Source) Scope {
	return func(context.Context, []string) (Selection, error) { return Selection{Source: source}, nil }
}
