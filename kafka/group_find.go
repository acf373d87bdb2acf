package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

var errNoCoordinator = errors.New("no broker is the coordinator")

// Group finds and describes one group. The error matches [ErrNotFound] only if
// every broker was asked, and the group's coordinator, if it can have one, was among them.
func (c *Client) Group(ctx context.Context, name string) (Group, error) {
	for deadline := time.Now().Add(c.pool.Timeout()); ; {
		group, err := c.listedGroup(ctx, name)
		if errors.Is(err, ErrNotFound) {
			// While a group changes brokers, no list has it and none has an error.
			// So only a list that was made after its coordinator answered is believed.
			if err = c.reachCoordinator(ctx, name); err == nil {
				group, err = c.listedGroup(ctx, name)
			}
		}
		moving := errors.Is(err, errNoCoordinator) || hasCode(err, kerr.NotCoordinator)
		if !moving || time.Now().After(deadline) || !sleep(ctx, coordinatorPause) {
			return group, err
		}
	}
}

func (c *Client) listedGroup(ctx context.Context, name string) (Group, error) {
	named := func(g Group) bool { return g.Name == name }
	groups, err := c.listGroups(ctx, named)
	if i := slices.IndexFunc(groups, named); i >= 0 {
		group := c.DescribeGroups(ctx, groups[i])[0]
		return group, group.Err
	}
	return Group{}, cmp.Or(err, groupRefusal(kerr.GroupIDNotFound.Code, name, nil))
}

// reachCoordinator returns nil once a broker answers for the group, whether or
// not it exists. It also finds a denial, since lists leave out what we may not see.
func (c *Client) reachCoordinator(ctx context.Context, group string) error {
	topology, err := c.Topics(ctx, OffsetsTopic)
	if err != nil {
		return err
	}
	var answered atomic.Bool
	failures := askEach(everyBroker(topology.Brokers), func(id int32, _ Broker) error {
		req := kmsg.NewPtrDescribeGroupsRequest()
		req.Groups = []string{group}
		reply, err := askCoordinator[*kmsg.DescribeGroupsResponse](ctx, c, id, req)
		if err != nil || len(reply.Groups) != 1 {
			return err
		}
		switch err := groupRefusal(reply.Groups[0].ErrorCode, group, nil); {
		case err == nil, errors.Is(err, ErrNotFound):
			answered.Store(true)
		case !hasCode(err, kerr.NotCoordinator, kerr.CoordinatorNotAvailable):
			return err
		}
		return nil
	})
	offsetsTopic, _ := topology.Topic(OffsetsTopic)
	switch {
	case answered.Load():
		return nil
	case len(failures) > 0:
		return failures[0]
	case len(offsetsTopic.Partitions) == 0: // a new cluster has no coordinators
		return groupRefusal(kerr.GroupIDNotFound.Code, group, nil)
	}
	return fmt.Errorf("%w of group %s at the moment: try again once the brokers have taken over %s", errNoCoordinator, group, OffsetsTopic)
}
