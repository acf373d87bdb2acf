package kafka

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// Groups lists the groups that we may describe, by name. Asking every broker
// also finds the coordinators, which FindCoordinator would do only at the
// price of creating __consumer_offsets on a new cluster.
func (c *Client) Groups(ctx context.Context) ([]Group, error) {
	return c.listGroups(ctx, func(Group) bool { return false })
}

// listGroups stops waiting for the other brokers once one has listed a group that is enough.
func (c *Client) listGroups(ctx context.Context, enough func(Group) bool) ([]Group, error) {
	const grace = 100 * time.Millisecond // a request that is given up costs its connection
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	topology, err := c.Topics(ctx, OffsetsTopic)
	if err != nil {
		return nil, err
	}
	var groups []Group
	var mu sync.Mutex
	failures := askEach(everyBroker(topology.Brokers), func(id int32, broker Broker) error {
		reply, err := askCoordinator[*kmsg.ListGroupsResponse](ctx, c, id, kmsg.NewPtrListGroupsRequest())
		if err != nil {
			return err
		}
		mu.Lock()
		defer mu.Unlock()
		for _, g := range reply.Groups {
			groups = append(groups, Group{
				Name: g.Group, Type: strings.ToLower(g.GroupType), Protocol: g.ProtocolType,
				State: g.GroupState, Coordinator: id, Epoch: -1,
			})
			if enough(groups[len(groups)-1]) {
				time.AfterFunc(grace, cancel)
			}
		}
		return broker.blame(refusal(reply.ErrorCode, "Describe", "the list of groups", nil))
	})
	offsetsTopic, _ := topology.Topic(OffsetsTopic)
	if i := slices.IndexFunc(offsetsTopic.Partitions, Partition.Offline); i >= 0 {
		failures = append(failures, errors.New("groups are missing: "+(&OfflineError{offsetsTopic.Partitions[i].TopicPartition}).Error()))
	}
	slices.SortFunc(groups, func(a, b Group) int { return cmp.Compare(a.Name, b.Name) })
	// While a coordinator hands over, two brokers may list one group.
	return slices.CompactFunc(groups, func(a, b Group) bool { return a.Name == b.Name }), Partial(failures...)
}

// OffsetsTopic is where the brokers keep groups and their commits.
const OffsetsTopic = "__consumer_offsets"

func groupRefusal(code int16, group string, message *string) error {
	return refusal(code, "Describe", "group "+group, message)
}
