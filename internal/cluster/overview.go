package cluster

import (
	"context"
	"fmt"
	"slices"
	"time"

	"kwhere/kafka"
	"kwhere/zkmeta"
)

// Overview is a cluster's brokers and topics.
type Overview struct {
	kafka.Topology
	// BrokersErr, if set, is why this comes from ZooKeeper: no broker answered, or the cluster is starting.
	BrokersErr error

	readIn time.Duration // how long the brokers took to give it, if that is known
}

// Overview reads the named topics, or all. It asks the brokers, and ZooKeeper if none answers.
func (c *Cluster) Overview(ctx context.Context, topics ...string) (Overview, error) {
	start := time.Now()
	topology, err := c.fromBrokers(ctx, topics)
	readIn := time.Since(start)
	if err == nil {
		err = c.checkNotStarting(ctx, topology, len(topics) == 0)
	}
	if err == nil {
		// Without permission for this, a replica that is being added counts as out of sync, as in Kafka's own tool.
		_ = c.Kafka.MarkReassignments(ctx, &topology)
		return Overview{Topology: topology, readIn: readIn}, nil
	}
	if c.ZooKeeper == nil || ctx.Err() != nil {
		return Overview{}, err
	}
	stored, zkErr := c.ZooKeeper.Topology(ctx)
	if zkErr == nil {
		topology, zkErr = c.ZooKeeperTopology(ctx, stored, topics...)
	}
	if zkErr != nil {
		return Overview{}, joinDistinct(err, zkErr)
	}
	return Overview{Topology: topology, BrokersErr: err}, nil
}

func (c *Cluster) fromBrokers(ctx context.Context, topics []string) (kafka.Topology, error) {
	if len(topics) == 0 {
		return c.Kafka.Topology(ctx)
	}
	return c.Kafka.Topics(ctx, topics...)
}

// ZooKeeperTopology reads the leaders and ISRs of the named topics, or of all, and
// gives the result the shape of the brokers' view.
func (c *Cluster) ZooKeeperTopology(ctx context.Context, stored zkmeta.Topology, names ...string) (kafka.Topology, error) {
	topics := stored.Topics
	if len(names) > 0 {
		topics = slices.DeleteFunc(slices.Clone(topics), func(t zkmeta.Topic) bool { return !slices.Contains(names, t.Name) })
	}
	topics, err := c.ZooKeeper.PartitionStates(ctx, topics...)
	if err != nil {
		return kafka.Topology{}, err
	}
	topology := kafka.Topology{ClusterID: stored.ClusterID, Brokers: c.registeredBrokers(stored.Brokers)}
	for _, topic := range topics {
		topology.Topics = append(topology.Topics, topicFromZooKeeper(topic, topology))
	}
	return topology, nil
}

func (c *Cluster) registeredBrokers(stored []zkmeta.Broker) []kafka.Broker {
	brokers := make([]kafka.Broker, len(stored))
	for i, b := range stored {
		brokers[i] = kafka.Broker{ID: b.ID, Rack: b.Rack}
		if endpoints := append(matchingEndpoints(b, c.Settings), b.Endpoints...); len(endpoints) > 0 {
			brokers[i].Host, brokers[i].Port = endpoints[0].Host, endpoints[0].Port
		}
	}
	return brokers
}

// topicFromZooKeeper gives a topic the shape of the brokers' view. One unreadable partition makes the whole topic unreadable.
func topicFromZooKeeper(stored zkmeta.Topic, live kafka.Topology) kafka.Topic {
	topic := kafka.Topic{
		Name: stored.Name, ID: stored.ID, Err: stored.Err,
		Internal: stored.Name == kafka.OffsetsTopic || stored.Name == "__transaction_state",
	}
	for _, p := range stored.Partitions {
		if p.Err != nil {
			return kafka.Topic{Name: topic.Name, ID: topic.ID, Internal: topic.Internal, Err: p.Err}
		}
		partition := kafka.Partition{
			TopicPartition: kafka.TopicPartition{Topic: stored.Name, Partition: p.Partition},
			Leader:         kafka.NoBroker, LeaderEpoch: -1, Replicas: p.Replicas, Adding: p.Adding, Removing: p.Removing,
		}
		if p.State != nil {
			partition.ISR, partition.LeaderEpoch = p.State.ISR, p.State.LeaderEpoch
			// With every broker down, nobody is left to record that the last leader went too.
			if _, alive := live.Broker(p.State.Leader); alive {
				partition.Leader = p.State.Leader
			}
		}
		topic.Partitions = append(topic.Partitions, partition)
	}
	return topic
}

// Caveat says that the overview comes from ZooKeeper, and why; or it is nil.
func (o Overview) Caveat() error {
	if o.BrokersErr == nil {
		return nil
	}
	return fmt.Errorf("this is ZooKeeper's view, since %w", o.BrokersErr)
}
