package sim

import (
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// groupInfo is what is learned from a group's requests, since kfake does not expose it.
type groupInfo struct {
	incremental                      bool // KIP-848
	heartbeats                       int
	protocolType                     string
	protocol, leader                 string
	sessionTimeout, rebalanceTimeout int32
}

// group starts to follow a group for the journal.
func (c *Cluster) group(name string) *groupInfo {
	if c.groups == nil {
		return &groupInfo{}
	}
	if c.groups[name] == nil {
		c.groups[name] = &groupInfo{}
	}
	c.wake()
	return c.groups[name]
}

func (c *Cluster) joined(_ exchange, req *kmsg.JoinGroupRequest, resp *kmsg.JoinGroupResponse) {
	if resp.ErrorCode == 0 && resp.Protocol != nil {
		*c.group(req.Group) = groupInfo{
			protocolType: req.ProtocolType, protocol: *resp.Protocol, leader: resp.LeaderID,
			sessionTimeout: req.SessionTimeoutMillis, rebalanceTimeout: req.RebalanceTimeoutMillis,
		}
	}
}

func (c *Cluster) heartbeated(_ exchange, req *kmsg.ConsumerGroupHeartbeatRequest, resp *kmsg.ConsumerGroupHeartbeatResponse) {
	if resp.ErrorCode == 0 {
		g := c.group(req.Group)
		g.incremental = true
		g.heartbeats++
		g.rebalanceTimeout = max(g.rebalanceTimeout, req.RebalanceTimeoutMillis)
	}
}

// nameAssignedTopics adds what a broker gives beside each topic's id, and kfake does not.
func (c *Cluster) nameAssignedTopics(_ exchange, _ *kmsg.ConsumerGroupDescribeRequest, resp *kmsg.ConsumerGroupDescribeResponse) {
	name := func(assignment *kmsg.Assignment) {
		var named []topicPartitions
		for _, assigned := range assignment.TopicPartitions {
			if t := c.topicsByID[assigned.TopicID]; t != nil {
				assigned.Topic = t.name
				named = append(named, assigned)
			}
		}
		assignment.TopicPartitions = named
	}
	for _, group := range resp.Groups {
		for i := range group.Members {
			name(&group.Members[i].Assignment)
			name(&group.Members[i].TargetAssignment)
		}
	}
}

func (c *Cluster) committed(_ exchange, req *kmsg.OffsetCommitRequest, _ *kmsg.OffsetCommitResponse) {
	c.group(req.Group)
}

// wakeSyncer is for requests after which the syncer has work.
func wakeSyncer(c *Cluster, _ exchange, _ kmsg.Response) { c.wake() }

// groupState is a group at one moment. Its info is nil once it is deleted.
type groupState struct {
	groupInfo
	name string
	info *kfake.GroupInfo
}

func (c *Cluster) groupStates() (states []groupState, err error) {
	err = c.locked(func() error {
		for name, facts := range c.groups {
			states = append(states, groupState{*facts, name, c.Kafka.GroupInfo(name)})
		}
		return nil
	})
	return states, err
}
