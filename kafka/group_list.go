package kafka

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// Groups lists the groups that we may describe, by name. Asking every broker
// also finds the coordinators, which FindCoordinator would do only at the
// price of creating __consumer_offsets on a new cluster.
//
// No broker lists a group that is changing brokers. If we may describe __consumer_offsets,
// that is waited for, and is an error once it has lasted for a quarter of the timeout.
func (c *Client) Groups(ctx context.Context) ([]Group, error) {
	for {
		groups, err := c.listGroups(ctx, nil)
		if !errors.Is(err, errGroupsMoving) || !c.awaitLoad(ctx, NoBroker) {
			return groups, err
		}
	}
}

// listGroups asks every broker for its groups, and stops early once one lists a group for which enough is true. If
// enough is nil, it waits for all brokers, and checks that no group was changing brokers meanwhile.
func (c *Client) listGroups(ctx context.Context, enough func(Group) bool) ([]Group, error) {
	const grace = 100 * time.Millisecond // a request that is given up costs its connection
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	topology, err := c.Topics(ctx, OffsetsTopic)
	if err != nil {
		return nil, err
	}
	offsetsTopic, _ := topology.Topic(OffsetsTopic)
	list := func(broker Broker) ([]Group, error) {
		if enough == nil {
			return c.settledGroupsAt(ctx, broker, offsetsTopic)
		}
		listed, err := c.groupsAt(ctx, broker, enough)
		if slices.ContainsFunc(listed, enough) {
			time.AfterFunc(grace, cancel)
		}
		return listed, err
	}
	var groups []Group
	var mu sync.Mutex
	failures := askEach(brokersByID(topology.Brokers), func(_ int32, broker Broker) error {
		listed, err := list(broker)
		mu.Lock()
		defer mu.Unlock()
		groups = append(groups, listed...)
		return err
	})
	if i := slices.IndexFunc(offsetsTopic.Partitions, Partition.Offline); i >= 0 {
		failures = append(failures, errors.New("groups are missing: "+(&OfflineError{offsetsTopic.Partitions[i].TopicPartition}).Error()))
	}
	slices.SortFunc(groups, func(a, b Group) int { return cmp.Compare(a.Name, b.Name) })
	// While a coordinator hands over, two brokers may list one group.
	return slices.CompactFunc(groups, func(a, b Group) bool { return a.Name == b.Name }), Partial(failures...)
}

// groupsAt lists one broker's groups. A broker that is still loading some returns the others along with an error.
func (c *Client) groupsAt(ctx context.Context, broker Broker, enough func(Group) bool) ([]Group, error) {
	for {
		reply, err := ask[*kmsg.ListGroupsResponse](ctx, c, broker.ID, kmsg.NewPtrListGroupsRequest())
		if err != nil {
			return nil, err
		}
		groups := make([]Group, len(reply.Groups))
		for i, g := range reply.Groups {
			groups[i] = Group{
				Name: g.Group, Type: strings.ToLower(g.GroupType), Protocol: g.ProtocolType,
				State: g.GroupState, Coordinator: broker.ID, Epoch: -1,
			}
		}
		if !stillLoading(reply) || slices.ContainsFunc(groups, enough) || !c.awaitLoad(ctx, broker.ID) {
			return groups, broker.wrapError(codeError(reply.ErrorCode, "Describe", "the list of groups", nil))
		}
	}
}

// OffsetsTopic is where the brokers keep groups and their commits.
const OffsetsTopic = "__consumer_offsets"

func groupError(code int16, group string, message *string) error {
	if code == kerr.TopicAuthorizationFailed.Code {
		// A group of the newer types is described only to those who may describe all of its topics.
		return codeError(code, "Describe", "every topic that group "+group+" reads", message)
	}
	return codeError(code, "Describe", "group "+group, message)
}
