package kafka

import (
	"cmp"
	"context"
	"fmt"
	"sync"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
	"golang.org/x/sync/errgroup"
)

// batchedOffsetFetch is the first version of OffsetFetch that takes several groups.
const batchedOffsetFetch = 8

// Position is how far a group has read. The brokers leave out the topics that we may not describe.
type Position struct {
	// Commits has, for a share group, its start offsets: every record before one is done with.
	// The brokers store them late, so the record at one may be done with too.
	Commits Offsets
	// ShareLags has each partition that a share group reads, with the number of offsets that it has
	// yet to acknowledge. That is -1 if it has not started there, or the broker is too old to tell.
	ShareLags map[TopicPartition]int64
}

// Commits is [Client.Positions] without the lags of share groups.
func (c *Client) Commits(ctx context.Context, groups ...Group) (map[string]Offsets, error) {
	positions, err := c.Positions(ctx, groups...)
	commits := make(map[string]Offsets, len(positions))
	for name, position := range positions {
		commits[name] = position.Commits
	}
	return commits, err
}

// keepPosition takes one group's position, or the reason why it is unknown.
type keepPosition func(group string, position Position, err error)

// Positions returns how far listed groups have read, by group name. A group that
// could not be read in full is left out; one without commits is not.
func (c *Client) Positions(ctx context.Context, groups ...Group) (map[string]Position, error) {
	committing, sharing := map[int32][]string{}, map[int32][]string{}
	for _, g := range groups {
		if g.Type == ShareGroup {
			sharing[g.Coordinator] = append(sharing[g.Coordinator], g.Name)
		} else {
			committing[g.Coordinator] = append(committing[g.Coordinator], g.Name)
		}
	}
	positions := make(map[string]Position, len(groups))
	var mu sync.Mutex
	var refusals []error
	keep := func(group string, position Position, err error) {
		mu.Lock()
		defer mu.Unlock()
		if err != nil {
			refusals = append(refusals, err)
		} else {
			positions[group] = position
		}
	}
	failures := askEach(committing, func(coordinator int32, names []string) error {
		return c.fetchCommits(ctx, coordinator, names, keep)
	})
	failures = append(failures, askEach(sharing, func(coordinator int32, names []string) error {
		return c.fetchShareOffsets(ctx, coordinator, names, keep)
	})...)
	if err := Partial(append(failures, refusals...)...); err != nil {
		return positions, err
	}
	for _, g := range groups {
		if _, answered := positions[g.Name]; !answered {
			failures = append(failures, fmt.Errorf("broker %d said nothing of the offsets of group %s", g.Coordinator, g.Name))
		}
	}
	return positions, Partial(failures...)
}

func (c *Client) fetchCommits(ctx context.Context, coordinator int32, names []string, keep keepPosition) error {
	broker, err := c.broker(ctx, coordinator)
	if err != nil {
		return err
	}
	version, err := c.pool.Version(ctx, broker.Addr(), kmsg.OffsetFetch)
	if err != nil {
		return broker.wrapError(err)
	}
	if version >= batchedOffsetFetch {
		return c.fetchCommitsTogether(ctx, coordinator, names, keep)
	}
	return c.fetchCommitsSingly(ctx, coordinator, names, keep)
}

func (c *Client) fetchCommitsTogether(ctx context.Context, coordinator int32, names []string, keep keepPosition) error {
	req := kmsg.NewPtrOffsetFetchRequest()
	for _, name := range names {
		group := kmsg.NewOffsetFetchRequestGroup()
		group.Group = name
		req.Groups = append(req.Groups, group)
	}
	reply, err := askCoordinator[*kmsg.OffsetFetchResponse](ctx, c, coordinator, req)
	if err != nil {
		return err
	}
	for _, g := range reply.Groups {
		offsets, err := Offsets{}, groupError(g.ErrorCode, g.Group, nil)
		for _, t := range g.Topics {
			for _, p := range t.Partitions {
				err = cmp.Or(err, offsets.addCommit(g.Group, TopicPartition{t.Topic, p.Partition}, p.Offset, p.ErrorCode))
			}
		}
		keep(g.Group, Position{Commits: offsets}, err)
	}
	return nil
}

func (c *Client) fetchCommitsSingly(ctx context.Context, coordinator int32, names []string, keep keepPosition) error {
	const atOnce = 4
	requests, ctx := errgroup.WithContext(ctx)
	requests.SetLimit(atOnce)
	for _, name := range names {
		requests.Go(func() error {
			req := kmsg.NewPtrOffsetFetchRequest()
			req.Group = name
			reply, err := askCoordinator[*kmsg.OffsetFetchResponse](ctx, c, coordinator, req)
			if err != nil {
				return err
			}
			offsets, err := Offsets{}, groupError(reply.ErrorCode, name, nil)
			for _, t := range reply.Topics {
				for _, p := range t.Partitions {
					err = cmp.Or(err, offsets.addCommit(name, TopicPartition{t.Topic, p.Partition}, p.Offset, p.ErrorCode))
				}
			}
			keep(name, Position{Commits: offsets}, err)
			return nil
		})
	}
	return requests.Wait()
}

func (c *Client) fetchShareOffsets(ctx context.Context, coordinator int32, names []string, keep keepPosition) error {
	req := kmsg.NewPtrDescribeShareGroupOffsetsRequest()
	for _, name := range names {
		group := kmsg.NewDescribeShareGroupOffsetsRequestGroup()
		group.GroupID = name // null topics ask for all
		req.Groups = append(req.Groups, group)
	}
	reply, err := askCoordinator[*kmsg.DescribeShareGroupOffsetsResponse](ctx, c, coordinator, req)
	if err != nil {
		return fmt.Errorf("the offsets of share groups cannot be read: %w", err)
	}
	for _, g := range reply.Groups {
		position := Position{Commits: Offsets{}, ShareLags: map[TopicPartition]int64{}}
		err := groupError(g.ErrorCode, g.GroupID, g.ErrorMessage)
		for _, t := range g.Topics {
			for _, p := range t.Partitions {
				which := TopicPartition{t.Topic, p.Partition}
				err = cmp.Or(err, position.Commits.addCommit(g.GroupID, which, p.StartOffset, p.ErrorCode))
				if p.ErrorCode == 0 {
					position.ShareLags[which] = max(p.Lag, -1)
				}
			}
		}
		keep(g.GroupID, position, err)
	}
	return nil
}

// addCommit returns an error for an offset that the broker could not read, so that it is not mistaken for no commit.
func (o Offsets) addCommit(group string, p TopicPartition, offset int64, errorCode int16) error {
	switch {
	case errorCode == kerr.UnknownTopicOrPartition.Code: // the topic was deleted, and its commits go with it
	case errorCode == kerr.TopicAuthorizationFailed.Code:
		return codeError(errorCode, "Describe", "topic "+p.Topic, nil)
	case errorCode != 0:
		return codeError(errorCode, "Describe", fmt.Sprintf("group %s in %s", group, p), nil)
	case offset >= 0:
		o[p] = offset
	}
	return nil
}
