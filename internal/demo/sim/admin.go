package sim

import (
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

func (c *Cluster) topicsCreated(_ exchange, req *kmsg.CreateTopicsRequest, _ *kmsg.CreateTopicsResponse) {
	for _, rt := range req.Topics {
		asked := map[int32][]int32{}
		for _, a := range rt.ReplicaAssignment {
			asked[a.Partition] = a.Replicas
		}
		c.refresh(rt.Topic, asked)
	}
}

func (c *Cluster) topicsGrown(_ exchange, req *kmsg.CreatePartitionsRequest, _ *kmsg.CreatePartitionsResponse) {
	for _, rt := range req.Topics {
		asked := map[int32][]int32{}
		for i, a := range rt.Assignment {
			asked[rt.Count-int32(len(rt.Assignment)-i)] = a.Replicas
		}
		c.refresh(rt.Topic, asked)
	}
}

func (c *Cluster) topicsDeleted(_ exchange, _ *kmsg.DeleteTopicsRequest, resp *kmsg.DeleteTopicsResponse) {
	for _, rt := range resp.Topics {
		if rt.Topic != nil {
			c.refresh(*rt.Topic, nil)
		}
	}
}

// reassign finishes each move at once: there are no bytes to copy.
func (c *Cluster) reassign(_ exchange, req *kmsg.AlterPartitionAssignmentsRequest, resp *kmsg.AlterPartitionAssignmentsResponse) {
	for i, rt := range resp.Topics[:min(len(resp.Topics), len(req.Topics))] {
		t, asked := c.topics[rt.Topic], req.Topics[i].Partitions
		for j, rp := range rt.Partitions[:min(len(rt.Partitions), len(asked))] {
			p := t.partition(rp.Partition)
			if p == nil || rp.ErrorCode != 0 {
				continue
			}
			if !validReplicas(asked[j].Replicas) {
				rt.Partitions[j].ErrorCode = kerr.InvalidReplicaAssignment.Code
				continue
			}
			c.lead(t, p, p.moveTo(asked[j].Replicas))
			c.publishAssignment(t)
		}
	}
}

func validReplicas(replicas []int32) bool {
	for i, replica := range replicas {
		if !isLive(replica) || slices.Contains(replicas[:i], replica) {
			return false
		}
	}
	return len(replicas) > 0
}

// electLeaders stands in for kfake's election, which just picks the next broker.
func (c *Cluster) electLeaders(_ exchange, req *kmsg.ElectLeadersRequest, resp *kmsg.ElectLeadersResponse) {
	if resp.ErrorCode != 0 {
		return
	}
	topics := req.Topics
	if topics == nil {
		topics = c.everyPartition()
	}
	for _, rt := range topics {
		result := kmsg.ElectLeadersResponseTopic{Topic: rt.Topic}
		for _, index := range rt.Partitions {
			code := c.elect(c.topics[rt.Topic], index, req.ElectionType == 1)
			if req.Topics != nil || code != kerr.ElectionNotNeeded.Code {
				result.Partitions = append(result.Partitions, kmsg.ElectLeadersResponseTopicPartition{Partition: index, ErrorCode: code})
			}
		}
		resp.Topics = append(resp.Topics, result)
	}
}

func (c *Cluster) everyPartition() []kmsg.ElectLeadersRequestTopic {
	var topics []kmsg.ElectLeadersRequestTopic
	for _, t := range c.topics {
		rt := kmsg.ElectLeadersRequestTopic{Topic: t.name}
		for _, p := range t.partitions {
			rt.Partitions = append(rt.Partitions, p.index)
		}
		topics = append(topics, rt)
	}
	return topics
}

func (c *Cluster) elect(t *topic, index int32, unclean bool) (errorCode int16) {
	p := t.partition(index)
	switch {
	case p == nil:
		return kerr.UnknownTopicOrPartition.Code
	case unclean && p.leader != NoLeader, !unclean && p.leader == p.replicas[0]:
		return kerr.ElectionNotNeeded.Code
	case unclean:
		i := slices.IndexFunc(p.replicas, isLive)
		if i < 0 {
			return kerr.EligibleLeadersNotAvailable.Code
		}
		p.isr = []int32{p.replicas[i]}
		c.lead(t, p, p.replicas[i])
	case !isLive(p.replicas[0]) || !slices.Contains(p.isr, p.replicas[0]):
		return kerr.PreferredLeaderNotAvailable.Code
	default:
		c.lead(t, p, p.replicas[0])
	}
	return 0
}
