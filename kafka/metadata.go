package kafka

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"

	"kwhere/internal/wait"
	"kwhere/kafka/internal/wire"
)

// produceOfKafka37 is the version of Produce by which that release is known.
const produceOfKafka37 = 10

// Topology returns the brokers and every topic that we may describe.
func (c *Client) Topology(ctx context.Context) (Topology, error) {
	return c.metadata(ctx, nil)
}

// Brokers returns a topology without topics.
func (c *Client) Brokers(ctx context.Context) (Topology, error) {
	return c.Topics(ctx)
}

// Topics returns the brokers and the named topics. One that is missing or
// denied is there too, with [Topic.Err] set.
func (c *Client) Topics(ctx context.Context, names ...string) (Topology, error) {
	wanted := make([]kmsg.MetadataRequestTopic, len(names)) // empty, not nil, means none
	for i := range names {
		wanted[i] = kmsg.NewMetadataRequestTopic()
		wanted[i].Topic = &names[i]
	}
	return c.metadata(ctx, wanted)
}

// Topic returns one topic, or an error that matches [ErrNotFound] or [ErrDenied].
func (c *Client) Topic(ctx context.Context, name string) (Topic, error) {
	topology, err := c.Topics(ctx, name)
	if err != nil {
		return Topic{}, err
	}
	topic, found := topology.Topic(name)
	if !found {
		return Topic{}, missingTopic(name)
	}
	return topic, topic.Err
}

type metadataReply struct {
	*kmsg.MetadataResponse
	strictMinISR bool
}

func (c *Client) askMetadata(ctx context.Context, addr string, wanted []kmsg.MetadataRequestTopic) (metadataReply, error) {
	req := kmsg.NewPtrMetadataRequest()
	req.Topics = wanted
	reply, err := wire.Do[*kmsg.MetadataResponse](ctx, c.pool, addr, req)
	if err != nil {
		return metadataReply{}, err
	}
	if len(reply.Brokers) == 0 {
		return metadataReply{}, errStillStarting // or its empty list of topics would pass for an empty cluster
	}
	if err := c.checkStillStarting(ctx, addr, reply, wanted == nil); err != nil {
		return metadataReply{}, err
	}
	produce, err := c.pool.Version(ctx, addr, kmsg.Produce)
	return metadataReply{reply, err == nil && produce < produceOfKafka37}, nil
}

func (c *Client) metadata(ctx context.Context, wanted []kmsg.MetadataRequestTopic) (Topology, error) {
	reply, err := askAny(ctx, c, func(ctx context.Context, addr string) (metadataReply, error) {
		reply, err := c.askMetadata(ctx, addr, wanted)
		if errors.Is(err, errOnlyOnDisk) && wait.Sleep(ctx, firstTopicWait) {
			return c.askMetadata(ctx, addr, wanted)
		}
		return reply, err
	})
	if err != nil {
		return Topology{}, err
	}

	topology := Topology{ClusterID: stringOrEmpty(reply.ClusterID), reportedController: reply.ControllerID}
	for _, b := range reply.Brokers {
		topology.Brokers = append(topology.Brokers, Broker{ID: b.NodeID, Host: b.Host, Port: b.Port, Rack: stringOrEmpty(b.Rack)})
	}
	slices.SortFunc(topology.Brokers, func(a, b Broker) int { return cmp.Compare(a.ID, b.ID) })
	topology.Topics = make([]Topic, len(reply.Topics))
	for i := range reply.Topics {
		topology.Topics[i] = newTopic(&reply.Topics[i], topology, reply.strictMinISR)
	}
	slices.SortFunc(topology.Topics, func(a, b Topic) int { return cmp.Compare(a.Name, b.Name) })

	if c.config.ReadOnlyIf != nil && !c.ReadOnly() && c.config.ReadOnlyIf(topology.Brokers) {
		c.pool.BecomeReadOnly()
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.brokers = slices.Clone(topology.Brokers)
	c.hadTopics = c.hadTopics || slices.ContainsFunc(topology.Topics, func(t Topic) bool { return t.Err == nil })
	return topology, nil
}

func newTopic(t *kmsg.MetadataResponseTopic, live Topology, strictMinISR bool) Topic {
	topic := Topic{Name: stringOrEmpty(t.Topic), Internal: t.IsInternal, Partitions: make([]Partition, len(t.Partitions))}
	if t.ErrorCode != 0 {
		topic.Err = codeError(t.ErrorCode, "Describe", "topic "+topic.Name, nil)
	}
	if t.TopicID != [16]byte{} {
		topic.ID = base64.RawURLEncoding.EncodeToString(t.TopicID[:])
	}
	for i, p := range t.Partitions {
		if _, alive := live.Broker(p.Leader); !alive {
			p.Leader = NoBroker
		}
		topic.Partitions[i] = Partition{
			TopicPartition: TopicPartition{topic.Name, p.Partition},
			Leader:         p.Leader, LeaderEpoch: p.LeaderEpoch, Replicas: p.Replicas, ISR: p.ISR, StrictMinISR: strictMinISR,
		}
	}
	slices.SortFunc(topic.Partitions, func(a, b Partition) int { return cmp.Compare(a.Partition, b.Partition) })
	for i, p := range topic.Partitions {
		if int(p.Partition) != i {
			// A wrong count would route keys to the wrong partition.
			return Topic{Name: topic.Name, ID: topic.ID, Internal: topic.Internal, Err: incompleteTopic(topic.Name)}
		}
	}
	return topic
}
