package sim

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// amendVersions gives the answer the marks of ZooKeeper mode: no features such
// as metadata.version, no DescribeTopicPartitions, and the controller's APIs.
func (c *Cluster) amendVersions(_ exchange, _ *kmsg.ApiVersionsRequest, resp *kmsg.ApiVersionsResponse) {
	if resp.ErrorCode != 0 {
		return
	}
	resp.SupportedFeatures, resp.FinalizedFeatures = nil, nil
	resp.ApiKeys = slices.DeleteFunc(resp.ApiKeys, func(k kmsg.ApiVersionsResponseApiKey) bool {
		return k.ApiKey == kmsg.DescribeTopicPartitions.Int16()
	})
	for i, k := range resp.ApiKeys {
		if k.ApiKey == kmsg.DescribeCluster.Int16() {
			resp.ApiKeys[i].MaxVersion = min(k.MaxVersion, 1) // v2 names fenced brokers
		}
	}
	for _, key := range []kmsg.Key{kmsg.LeaderAndISR, kmsg.StopReplica, kmsg.UpdateMetadata, kmsg.ControlledShutdown} {
		resp.ApiKeys = append(resp.ApiKeys, kmsg.ApiVersionsResponseApiKey{ApiKey: key.Int16()})
	}
	slices.SortFunc(resp.ApiKeys, func(a, b kmsg.ApiVersionsResponseApiKey) int { return cmp.Compare(a.ApiKey, b.ApiKey) })
}

func (c *Cluster) amendCluster(_ exchange, _ *kmsg.DescribeClusterRequest, resp *kmsg.DescribeClusterResponse) {
	for i, b := range resp.Brokers {
		resp.Brokers[i].Rack = new(rackOf(b.NodeID))
	}
}

// allTopicOperations has a bit for each ACL operation that applies to a topic.
const allTopicOperations = 0b1101_1111_1000

func (c *Cluster) amendMetadata(x exchange, req *kmsg.MetadataRequest, resp *kmsg.MetadataResponse) {
	for i, b := range resp.Brokers {
		resp.Brokers[i].Rack = new(rackOf(b.NodeID))
	}
	for i := range resp.Topics {
		c.amendTopic(&resp.Topics[i])
	}
	if !x.diverted {
		return
	}
	resp.Topics = make([]kmsg.MetadataResponseTopic, 0, len(c.topics))
	for _, t := range c.topics {
		rt := kmsg.NewMetadataResponseTopic()
		rt.Topic, rt.TopicID, rt.IsInternal = &t.name, t.id, t.isInternal()
		if req.IncludeTopicAuthorizedOperations {
			rt.AuthorizedOperations = allTopicOperations
		}
		rt.Partitions = make([]kmsg.MetadataResponseTopicPartition, len(t.partitions))
		for i, p := range t.partitions {
			rt.Partitions[i] = p.describe()
		}
		resp.Topics = append(resp.Topics, rt)
	}
}

// amendTopic also catches up with what was done to kfake directly.
func (c *Cluster) amendTopic(rt *kmsg.MetadataResponseTopic) {
	if rt.ErrorCode != 0 || rt.Topic == nil {
		return
	}
	t := c.topics[*rt.Topic]
	if t == nil || len(t.partitions) != len(rt.Partitions) || rt.TopicID != t.id && rt.TopicID != [16]byte{} {
		t = c.refresh(*rt.Topic, nil)
		if t == nil {
			return
		}
	}
	rt.IsInternal = t.isInternal()
	for i, rp := range rt.Partitions {
		p := t.partition(rp.Partition)
		if p == nil || rp.ErrorCode != 0 {
			continue
		}
		if rp.LeaderEpoch > p.epoch {
			p.leader, p.epoch = rp.Leader, rp.LeaderEpoch
			c.partitionChanged(t, p)
		}
		rt.Partitions[i] = p.describe()
	}
	slices.SortFunc(rt.Partitions, func(a, b kmsg.MetadataResponseTopicPartition) int {
		return cmp.Compare(a.Partition, b.Partition)
	})
}

func (p *partition) describe() kmsg.MetadataResponseTopicPartition {
	rp := kmsg.NewMetadataResponseTopicPartition()
	rp.Partition, rp.Leader, rp.LeaderEpoch = p.index, p.leader, p.epoch
	rp.Replicas, rp.ISR = p.replicas, p.isr
	for _, replica := range p.replicas {
		if !isLive(replica) {
			rp.OfflineReplicas = append(rp.OfflineReplicas, replica)
		}
	}
	if p.leader == NoLeader {
		rp.ErrorCode = kerr.LeaderNotAvailable.Code
	}
	return rp
}

const diskBytes = 100 << 30

// amendLogDirs keeps the replicas that the broker holds: kfake lists all.
func (c *Cluster) amendLogDirs(x exchange, _ *kmsg.DescribeLogDirsRequest, resp *kmsg.DescribeLogDirsResponse) {
	if resp.ErrorCode != 0 {
		return
	}
	if len(resp.Dirs) == 0 {
		resp.Dirs = append(resp.Dirs, kmsg.NewDescribeLogDirsResponseDir())
	}
	dir := &resp.Dirs[0]
	dir.Dir, dir.TotalBytes, dir.UsableBytes = c.logDirOf(x.broker), diskBytes, diskBytes
	var held []kmsg.DescribeLogDirsResponseDirTopic
	for _, rt := range dir.Topics {
		t := c.topics[rt.Topic]
		rt.Partitions = slices.DeleteFunc(rt.Partitions, func(rp kmsg.DescribeLogDirsResponseDirTopicPartition) bool {
			p := t.partition(rp.Partition)
			return p == nil || !slices.Contains(p.replicas, x.broker)
		})
		for _, rp := range rt.Partitions {
			dir.UsableBytes -= rp.Size
		}
		if len(rt.Partitions) > 0 {
			held = append(held, rt)
		}
	}
	dir.Topics = held
}

func (c *Cluster) logDirOf(broker int32) string {
	if len(c.LogDirs) == 0 {
		return fmt.Sprintf("/var/lib/kafka/broker-%d", broker)
	}
	return c.LogDirs[broker-1]
}
