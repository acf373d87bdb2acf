package kafka

import (
	"errors"
	"regexp"
	"slices"

	"github.com/twmb/franz-go/pkg/kbin"
)

var errOddAssignment = errors.New("its assignment is not in the consumer protocol's format")

// decodeSubscription reads the start that all versions share, or returns nil.
//
//	version i16 | topics [string] | ...
func decodeSubscription(data []byte) (topics []string) {
	r := kbin.Reader{Src: data}
	r.Int16()
	for n := r.ArrayLen(); n > 0 && r.Ok(); n-- {
		topics = append(topics, r.String())
	}
	if !r.Ok() || slices.ContainsFunc(topics, impossibleTopic) {
		return nil
	}
	return topics
}

// decodeAssignment reads the start that all versions share. No bytes at all mean no partitions.
//
//	version i16 | [topic string, partitions [i32]] | ...
func decodeAssignment(data []byte) (partitions []TopicPartition, err error) {
	if len(data) == 0 {
		return nil, nil
	}
	r := kbin.Reader{Src: data}
	r.Int16()
	for topics := r.ArrayLen(); topics > 0 && r.Ok(); topics-- {
		topic := r.String()
		if impossibleTopic(topic) {
			return nil, errOddAssignment
		}
		for n := r.ArrayLen(); n > 0 && r.Ok(); n-- {
			partitions = append(partitions, TopicPartition{topic, r.Int32()})
		}
	}
	if !r.Ok() || slices.ContainsFunc(partitions, func(p TopicPartition) bool { return p.Partition < 0 }) {
		return nil, errOddAssignment
	}
	return sortedPartitions(partitions), nil
}

var topicName = regexp.MustCompile(`^[a-zA-Z0-9._-]+$`)

// impossibleTopic tells bytes that merely parse from a name. Brokers store whatever a member sends.
func impossibleTopic(name string) bool { return !topicName.MatchString(name) }
