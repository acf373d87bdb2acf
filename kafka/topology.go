package kafka

import (
	"cmp"
	"fmt"
	"net"
	"slices"
	"strconv"
)

// NoBroker stands where there is no leader, or the controller is unknown.
const NoBroker int32 = -1

// Topology is a cluster's brokers and topics at one moment.
type Topology struct {
	ClusterID string
	// Brokers are the live ones, by id.
	Brokers []Broker
	// Topics are sorted by name.
	Topics []Topic

	// reportedController takes requests for the controller. Under KRaft it is a random broker.
	reportedController int32
}

// Broker finds a live broker.
func (t Topology) Broker(id int32) (Broker, bool) {
	i, found := slices.BinarySearchFunc(t.Brokers, id, func(b Broker, id int32) int { return cmp.Compare(b.ID, id) })
	if !found {
		return Broker{}, false
	}
	return t.Brokers[i], true
}

// Topic finds a topic.
func (t Topology) Topic(name string) (Topic, bool) {
	i, found := slices.BinarySearchFunc(t.Topics, name, func(t Topic, name string) int { return cmp.Compare(t.Name, name) })
	if !found {
		return Topic{}, false
	}
	return t.Topics[i], true
}

// Partition finds a partition.
func (t Topology) Partition(which TopicPartition) (Partition, bool) {
	topic, _ := t.Topic(which.Topic)
	if which.Partition < 0 || int(which.Partition) >= len(topic.Partitions) {
		return Partition{}, false
	}
	return topic.Partitions[which.Partition], true
}

// Broker is a live broker, at the address that it advertises.
type Broker struct {
	ID   int32
	Host string
	Port int32
	Rack string
}

// Addr is host:port.
func (b Broker) Addr() string { return net.JoinHostPort(b.Host, strconv.Itoa(int(b.Port))) }

// Topic is a topic and its partitions.
type Topic struct {
	Name string
	// ID changes when a topic is deleted and made again. It is empty before Kafka 2.8.
	ID       string
	Internal bool
	// Partitions are indexed by their number.
	Partitions []Partition
	// Err says why there are no partitions.
	Err error
}

// ReplicationFactor is the most replicas that any partition is meant to have.
func (t Topic) ReplicationFactor() int {
	factor := 0
	for _, p := range t.Partitions {
		factor = max(factor, len(p.Replicas)-len(p.Removing))
	}
	return factor
}

// TopicPartition names a partition.
type TopicPartition struct {
	Topic     string
	Partition int32
}

func (tp TopicPartition) String() string { return fmt.Sprintf("%s-%d", tp.Topic, tp.Partition) }

// Compare orders by topic, then by number.
func (tp TopicPartition) Compare(other TopicPartition) int {
	return cmp.Or(cmp.Compare(tp.Topic, other.Topic), cmp.Compare(tp.Partition, other.Partition))
}

// Partition is where a partition's replicas are.
type Partition struct {
	TopicPartition
	// Leader is [NoBroker] if there is none, or it is not alive.
	Leader int32
	// LeaderEpoch is -1 before Kafka 2.1.
	LeaderEpoch int32
	// Replicas are in their assigned order: the preferred leader first.
	Replicas []int32
	ISR      []int32
	// Adding and Removing are the replicas that a reassignment is moving. See [Client.MarkReassignments].
	Adding, Removing []int32
	// StrictMinISR says that the brokers insist on a min.insync.replicas that is
	// above the replica count, as they do before Kafka 3.7. Later ones lower it.
	StrictMinISR bool
}

// Offline reports that the partition can be neither read nor written.
func (p Partition) Offline() bool { return p.Leader == NoBroker }

// UnderReplicated reports a replica out of sync, other than one that a reassignment is still filling.
func (p Partition) UnderReplicated() bool { return len(p.ISR) < len(p.Replicas)-len(p.Adding) }

// UnderMinISR reports that acks=all writes are refused, given the topic's min.insync.replicas.
func (p Partition) UnderMinISR(minISR int) bool {
	if !p.StrictMinISR {
		minISR = min(minISR, len(p.Replicas))
	}
	return p.Offline() || len(p.ISR) < minISR
}
