package kafka

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	kafkago "github.com/segmentio/kafka-go"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kwhere/kafka/internal/wire"
)

// TopicSpec describes a topic to create.
type TopicSpec struct {
	Name       string
	Partitions int32
	// Replicas is 0 for the brokers' default, which needs [FeatureDefaultReplication].
	Replicas int16
	Configs  map[string]string
}

// CreateTopic creates a topic. Its partitions get leaders a moment later.
func (c *Client) CreateTopic(ctx context.Context, topic TopicSpec) error {
	return c.createTopic(ctx, topic, false)
}

// ValidateTopic asks whether [Client.CreateTopic] would succeed. Read-only mode refuses it.
func (c *Client) ValidateTopic(ctx context.Context, topic TopicSpec) error {
	return c.createTopic(ctx, topic, true)
}

func (c *Client) createTopic(ctx context.Context, topic TopicSpec, onlyValidate bool) error {
	wanted := kafkago.TopicConfig{Topic: topic.Name, NumPartitions: int(topic.Partitions), ReplicationFactor: int(topic.Replicas)}
	if topic.Replicas == 0 {
		if err := c.Supports(ctx, FeatureDefaultReplication); err != nil {
			return err
		}
		wanted.ReplicationFactor = -1
	}
	for _, name := range slices.Sorted(maps.Keys(topic.Configs)) {
		wanted.ConfigEntries = append(wanted.ConfigEntries, kafkago.ConfigEntry{ConfigName: name, ConfigValue: topic.Configs[name]})
	}
	return c.atController(ctx, adminCall{key: kmsg.CreateTopics, onlyReads: onlyValidate, send: func(addr string) error {
		req := &kafkago.CreateTopicsRequest{Topics: []kafkago.TopicConfig{wanted}, ValidateOnly: onlyValidate}
		reply, err := c.pool.Client(addr).CreateTopics(ctx, req)
		if err != nil {
			return err
		}
		return fromKafkaGo(reply.Errors[topic.Name], "Create", "topic "+topic.Name)
	}})
}

// GrowTopic raises the number of a topic's partitions to count.
func (c *Client) GrowTopic(ctx context.Context, topic string, count int32) error {
	return c.atController(ctx, adminCall{key: kmsg.CreatePartitions, send: func(addr string) error {
		reply, err := c.pool.Client(addr).CreatePartitions(ctx, &kafkago.CreatePartitionsRequest{
			Topics: []kafkago.TopicPartitionsConfig{{Name: topic, Count: count}},
		})
		if err != nil {
			return err
		}
		return fromKafkaGo(reply.Errors[topic], "Alter", "topic "+topic)
	}})
}

// DeleteTopic deletes a topic with its records.
func (c *Client) DeleteTopic(ctx context.Context, topic string) error {
	return c.atController(ctx, adminCall{key: kmsg.DeleteTopics, send: func(addr string) error {
		reply, err := c.pool.Client(addr).DeleteTopics(ctx, &kafkago.DeleteTopicsRequest{Topics: []string{topic}})
		if err != nil {
			return err
		}
		return fromKafkaGo(reply.Errors[topic], "Delete", "topic "+topic)
	}})
}

// DeleteRecords deletes each partition's records below an offset. After a
// [*PartialError], the partitions that it does not name have been cut.
func (c *Client) DeleteRecords(ctx context.Context, below Offsets) error {
	if err := c.pool.Permit(kmsg.DeleteRecords); err != nil {
		return err
	}
	partitions, err := c.currentLeaders(ctx, below.partitions())
	if err != nil {
		return err
	}
	byLeader := map[int32][]TopicPartition{}
	for _, p := range partitions {
		if p.Offline() {
			return &OfflineError{p.TopicPartition}
		}
		byLeader[p.Leader] = append(byLeader[p.Leader], p.TopicPartition)
	}
	return Partial(askEach(byLeader, func(leader int32, share []TopicPartition) error {
		return c.atBroker(ctx, leader, adminCall{key: kmsg.DeleteRecords, send: func(addr string) error {
			return c.deleteRecordsAt(ctx, addr, share, below)
		}})
	})...)
}

func (c *Client) deleteRecordsAt(ctx context.Context, addr string, partitions []TopicPartition, below Offsets) error {
	req := kmsg.NewPtrDeleteRecordsRequest()
	req.TimeoutMillis = int32(c.brokerTimeout().Milliseconds())
	for topic, numbers := range numbersByTopic(partitions) {
		t := kmsg.NewDeleteRecordsRequestTopic()
		t.Topic = topic
		for _, number := range numbers {
			p := kmsg.NewDeleteRecordsRequestTopicPartition()
			p.Partition, p.Offset = number, below[TopicPartition{topic, number}]
			t.Partitions = append(t.Partitions, p)
		}
		req.Topics = append(req.Topics, t)
	}
	reply, err := wire.Do[*kmsg.DeleteRecordsResponse](ctx, c.pool, addr, req)
	if err != nil {
		return err
	}
	var failures []error
	for _, t := range reply.Topics {
		for _, p := range t.Partitions {
			failures = append(failures, partitionError(p.ErrorCode, "Delete", TopicPartition{t.Topic, p.Partition}, nil))
		}
	}
	return Partial(failures...)
}

// ElectPreferredLeaders hands some of a topic's partitions to their first
// replicas. One that is led by it already is no error.
func (c *Client) ElectPreferredLeaders(ctx context.Context, topic string, partitions []int32) error {
	req := &kafkago.ElectLeadersRequest{Topic: topic, Timeout: c.brokerTimeout()}
	for _, number := range partitions {
		req.Partitions = append(req.Partitions, int(number))
	}
	return c.atController(ctx, adminCall{key: kmsg.ElectLeaders, send: func(addr string) error {
		reply, err := c.pool.Client(addr).ElectLeaders(ctx, req)
		if err != nil {
			return err
		}
		if reply.Error != nil {
			return fromKafkaGo(reply.Error, "Alter", "the cluster")
		}
		var failures []error
		for _, result := range reply.PartitionResults {
			err := fromKafkaGo(result.Error, "Alter", fmt.Sprintf("partition %s-%d", topic, result.Partition))
			if errors.Is(err, ErrDenied) {
				return fromKafkaGo(result.Error, "Alter", "the cluster")
			}
			if !hasCode(err, kerr.ElectionNotNeeded) {
				failures = append(failures, err)
			}
		}
		return Partial(failures...)
	}})
}

// partitionError names the partition in the error. A denial names the topic instead, because ACLs are set on topics.
func partitionError(code int16, operation string, p TopicPartition, message *string) error {
	if code == kerr.TopicAuthorizationFailed.Code {
		return codeError(code, operation, "topic "+p.Topic, message)
	}
	return codeError(code, operation, "partition "+p.String(), message)
}

func (o Offsets) partitions() []TopicPartition {
	return slices.SortedFunc(maps.Keys(o), TopicPartition.Compare)
}

func numbersByTopic(partitions []TopicPartition) map[string][]int32 {
	numbers := map[string][]int32{}
	for _, p := range partitions {
		numbers[p.Topic] = append(numbers[p.Topic], p.Partition)
	}
	return numbers
}
