package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// DescribeGroups returns copies of listed groups with their members, in the
// same order. Each has its own [Group.Err]; after one, list the groups again,
// since the coordinator may have moved.
func (c *Client) DescribeGroups(ctx context.Context, listed ...Group) []Group {
	groups := slices.Clone(listed)
	byCoordinator := map[int32][]*Group{}
	for i := range groups {
		g := &groups[i]
		g.Members, g.Err = nil, nil
		byCoordinator[g.Coordinator] = append(byCoordinator[g.Coordinator], g)
	}
	askEach(byCoordinator, func(coordinator int32, share []*Group) error {
		c.describeAt(ctx, coordinator, share)
		return nil
	})
	for i := range groups {
		slices.SortFunc(groups[i].Members, func(a, b Member) int {
			return cmp.Or(cmp.Compare(a.ClientID, b.ClientID), cmp.Compare(a.ID, b.ID))
		})
	}
	return groups
}

// describer fills in the groups that a broker's answer covers.
type describer func(ctx context.Context, coordinator int32, groups map[string]*Group, names []string) error

// describeAt describes one coordinator's groups, each with the request for its type.
func (c *Client) describeAt(ctx context.Context, coordinator int32, groups []*Group) {
	describe := func(with describer, wanted func(*Group) bool) {
		byName := map[string]*Group{}
		var names []string
		for _, g := range groups {
			if wanted(g) {
				byName[g.Name] = g
				names = append(names, g.Name)
				g.Err = groupError(kerr.GroupIDNotFound.Code, g.Name, nil) // until the answer has it
			}
		}
		if len(names) == 0 {
			return
		}
		if err := with(ctx, coordinator, byName, names); err != nil {
			for _, g := range byName {
				g.Err = err
			}
		}
	}
	// A group can change between classic and KIP-848 at any time, and each request finds only groups of its own type.
	describe(c.describeConsumerGroups, func(g *Group) bool { return g.Type == ConsumerGroup })
	describe(c.describeClassicGroups, func(g *Group) bool {
		notConsumerGroup := errors.Is(g.Err, ErrNotFound) || errors.Is(g.Err, errors.ErrUnsupported)
		return g.Type == "" || g.Type == ClassicGroup || notConsumerGroup
	})
	describe(c.describeConsumerGroups, func(g *Group) bool { return g.Type != ConsumerGroup && errors.Is(g.Err, ErrNotFound) })
	for _, g := range groups {
		switch {
		case errors.Is(g.Err, errors.ErrUnsupported):
			g.Err = groupError(kerr.GroupIDNotFound.Code, g.Name, nil)
		case !slices.Contains([]string{"", ClassicGroup, ConsumerGroup, ShareGroup, StreamsGroup}, g.Type):
			g.Err = fmt.Errorf("group %s is of type %s, whose members kwhere cannot read: %w", g.Name, g.Type, errors.ErrUnsupported)
		}
	}
	describe(c.describeShareGroups, func(g *Group) bool { return g.Type == ShareGroup })
	describe(c.describeStreamsGroups, func(g *Group) bool { return g.Type == StreamsGroup })
}

func (c *Client) describeClassicGroups(ctx context.Context, coordinator int32, groups map[string]*Group, names []string) error {
	req := kmsg.NewPtrDescribeGroupsRequest()
	req.Groups = names
	reply, err := askCoordinator[*kmsg.DescribeGroupsResponse](ctx, c, coordinator, req)
	if err != nil {
		return err
	}
	for _, got := range reply.Groups {
		g := groups[got.Group]
		if g == nil || got.ErrorCode == 0 && got.State == "Dead" {
			continue
		}
		g.Err = groupError(got.ErrorCode, g.Name, nil)
		if g.Err != nil {
			continue
		}
		g.Type, g.Protocol, g.State, g.Assignor, g.Epoch = ClassicGroup, got.ProtocolType, got.State, got.Protocol, -1
		for _, m := range got.Members {
			member := newMember(m.MemberID, m.InstanceID, m.ClientID, m.ClientHost, nil)
			if g.ReadsPartitions() {
				member.Topics = decodeSubscription(m.ProtocolMetadata)
				member.Assigned, member.Err = decodeAssignment(m.MemberAssignment)
			} else if g.Protocol == "connect" {
				member.WorkerURL = decodeWorkerURL(m.ProtocolMetadata)
			}
			g.Members = append(g.Members, member)
		}
	}
	return nil
}

func (c *Client) describeConsumerGroups(ctx context.Context, coordinator int32, groups map[string]*Group, names []string) error {
	req := kmsg.NewPtrConsumerGroupDescribeRequest()
	req.Groups = names
	reply, err := askCoordinator[*kmsg.ConsumerGroupDescribeResponse](ctx, c, coordinator, req)
	if err != nil {
		return err
	}
	flatten := func(assignment kmsg.Assignment) (partitions []TopicPartition) {
		for _, t := range assignment.TopicPartitions {
			partitions = appendPartitions(partitions, t.Topic, t.Partitions)
		}
		return sortedPartitions(partitions)
	}
	for _, got := range reply.Groups {
		g := groups[got.Group]
		if g == nil {
			continue
		}
		g.Err = groupError(got.ErrorCode, g.Name, got.ErrorMessage)
		if g.Err != nil {
			continue
		}
		g.Type, g.State, g.Assignor, g.Epoch = ConsumerGroup, got.State, got.AssignorName, got.Epoch
		for _, m := range got.Members {
			member := newMember(m.MemberID, m.InstanceID, m.ClientID, m.ClientHost, m.SubscribedTopics)
			member.Assigned, member.Target = flatten(m.Assignment), flatten(m.TargetAssignment)
			member.Away, member.Regex = m.MemberEpoch == awayEpoch, stringOrEmpty(m.SubscribedTopicRegex)
			g.Members = append(g.Members, member)
		}
	}
	return nil
}

func (c *Client) describeShareGroups(ctx context.Context, coordinator int32, groups map[string]*Group, names []string) error {
	req := kmsg.NewPtrShareGroupDescribeRequest()
	req.GroupIDs = names
	reply, err := askCoordinator[*kmsg.ShareGroupDescribeResponse](ctx, c, coordinator, req)
	if err != nil {
		return err
	}
	for _, got := range reply.Groups {
		g := groups[got.GroupID]
		if g == nil {
			continue
		}
		g.Err = groupError(got.ErrorCode, g.Name, got.ErrorMessage)
		if g.Err != nil {
			continue
		}
		g.State, g.Assignor, g.Epoch = got.GroupState, got.Assignor, got.GroupEpoch
		for _, m := range got.Members {
			member := newMember(m.MemberID, nil, m.ClientID, m.ClientHost, m.SubscribedTopicNames)
			for _, t := range m.Assignment.TopicPartitions {
				member.Assigned = appendPartitions(member.Assigned, t.Topic, t.Partitions)
			}
			member.Assigned = sortedPartitions(member.Assigned)
			g.Members = append(g.Members, member)
		}
	}
	return nil
}

func newMember(id string, instanceID *string, clientID, host string, topics []string) Member {
	return Member{ID: id, InstanceID: stringOrEmpty(instanceID), ClientID: clientID, Host: strings.TrimPrefix(host, "/"), Topics: topics}
}
