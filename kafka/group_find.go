package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"kwhere/internal/wait"

	"github.com/twmb/franz-go/pkg/kerr"
)

var errNoCoordinator = errors.New("no broker is the coordinator")

// Group finds and describes one group, and waits up to the timeout for one that is
// changing brokers. The error matches [ErrNotFound] only if every broker was asked,
// and the group's coordinator was among them or the cluster seems to have none yet.
func (c *Client) Group(ctx context.Context, name string) (Group, error) {
	for began := time.Now(); ; {
		group, err := c.listedGroup(ctx, name)
		if errors.Is(err, ErrNotFound) {
			group, err = c.unlistedGroup(ctx, name, time.Since(began))
		}
		moving := errors.Is(err, errNoCoordinator) || hasCode(err, kerr.NotCoordinator)
		if !moving || time.Since(began) > c.pool.Timeout() || !wait.Sleep(ctx, coordinatorPause) {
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
	return Group{}, cmp.Or(err, groupError(kerr.GroupIDNotFound.Code, name, nil))
}

// unlistedGroup asks every broker about a group that no list has. Lists leave out,
// without an error, a group that is changing brokers and one that we may not see.
func (c *Client) unlistedGroup(ctx context.Context, name string, waited time.Duration) (Group, error) {
	topology, err := c.Topics(ctx, OffsetsTopic)
	if err != nil {
		return Group{}, err
	}
	var answer atomic.Pointer[Group]
	failures := askEach(brokersByID(topology.Brokers), func(id int32, _ Broker) error {
		group := Group{Name: name, Coordinator: id, Err: groupError(kerr.GroupIDNotFound.Code, name, nil)}
		if err := c.describeClassicGroups(ctx, id, map[string]*Group{name: &group}, []string{name}); err != nil {
			return err
		}
		switch {
		case group.Err == nil, errors.Is(group.Err, ErrNotFound):
			answer.Store(&group)
		case !hasCode(group.Err, kerr.NotCoordinator, kerr.CoordinatorNotAvailable):
			return group.Err
		}
		return nil
	})
	// A cluster without this topic has no coordinators. If we may not describe it, we assume the same once no
	// coordinator has answered for a while.
	offsetsTopic, _ := topology.Topic(OffsetsTopic)
	newCluster := errors.Is(offsetsTopic.Err, ErrNotFound) || errors.Is(offsetsTopic.Err, ErrDenied) && waited > c.coordinatorTimeout()
	switch group := answer.Load(); {
	case group != nil && group.Err == nil:
		*group = c.DescribeGroups(ctx, *group)[0]
		return *group, group.Err
	case group != nil: // DescribeGroups finds only classic groups, but by now the coordinator would list the others
		return c.listedGroup(ctx, name)
	case len(failures) > 0:
		return Group{}, failures[0]
	case newCluster:
		return Group{}, groupError(kerr.GroupIDNotFound.Code, name, nil)
	}
	return Group{}, fmt.Errorf("%w of group %s at the moment: try again once the brokers have taken over %s",
		errNoCoordinator, name, OffsetsTopic)
}
