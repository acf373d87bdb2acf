package kafka

import (
	"errors"
	"slices"

	"github.com/twmb/franz-go/pkg/kbin"

	"kwhere/internal/consumerproto"
	"kwhere/internal/text/lazyregexp"
)

var errBadAssignment = errors.New("its assignment is not in the consumer protocol's format")

// decodeSubscription returns a member's topics, or nil if the bytes are not a subscription.
func decodeSubscription(data []byte) []string {
	topics := consumerproto.Subscription(data)
	if len(topics) == 0 || slices.ContainsFunc(topics, invalidTopicName) {
		return nil
	}
	return topics
}

// decodeAssignment returns a member's partitions, sorted and without repeats.
func decodeAssignment(data []byte) (partitions []TopicPartition, err error) {
	topics, ok := consumerproto.Assignment(data)
	if !ok {
		return nil, errBadAssignment
	}
	for _, topic := range topics {
		if invalidTopicName(topic.Name) || slices.ContainsFunc(topic.Partitions, func(p int32) bool { return p < 0 }) {
			return nil, errBadAssignment
		}
		partitions = appendPartitions(partitions, topic.Name, topic.Partitions)
	}
	return sortedPartitions(partitions), nil
}

// decodeWorkerURL reads a Connect worker's metadata, which starts with an int16 version and the URL as a string.
func decodeWorkerURL(data []byte) string {
	in := kbin.Reader{Src: data}
	in.Int16()
	return in.String()
}

var topicName = lazyregexp.New(`^[a-zA-Z0-9._-]+$`)

// invalidTopicName catches bytes of another protocol that happen to parse. Brokers store whatever a member sends.
func invalidTopicName(name string) bool { return !topicName.MatchString(name) }
