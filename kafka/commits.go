package kafka

import (
	"context"
	"sync"

	"github.com/twmb/franz-go/pkg/kmsg"
	"golang.org/x/sync/errgroup"
)

// batchedOffsetFetch is the first version of OffsetFetch that takes several groups.
const batchedOffsetFetch = 8

// Commits returns the committed offsets of listed groups, by group name. A
// group that could not be read is left out; one without commits is not.
func (c *Client) Commits(ctx context.Context, groups ...Group) (map[string]Offsets, error) {
	commits := make(map[string]Offsets, len(groups))
	byCoordinator := map[int32][]string{}
	for _, g := range groups {
		if g.Type == ShareGroup {
			commits[g.Name] = Offsets{} // its members acknowledge records one by one
		} else {
			byCoordinator[g.Coordinator] = append(byCoordinator[g.Coordinator], g.Name)
		}
	}
	var mu sync.Mutex
	var refusals []error
	keep := func(group string, offsets Offsets, err error) {
		mu.Lock()
		defer mu.Unlock()
		if err != nil {
			refusals = append(refusals, err)
		} else {
			commits[group] = offsets
		}
	}
	failures := askEach(byCoordinator, func(coordinator int32, names []string) error {
		broker, err := c.broker(ctx, coordinator)
		if err != nil {
			return err
		}
		version, err := c.pool.Version(ctx, broker.Addr(), kmsg.OffsetFetch)
		if err != nil {
			return broker.blame(err)
		}
		if version >= batchedOffsetFetch {
			return c.fetchCommitsTogether(ctx, coordinator, names, keep)
		}
		return c.fetchCommitsSingly(ctx, coordinator, names, keep)
	})
	return commits, Partial(append(failures, refusals...)...)
}

func (c *Client) fetchCommitsTogether(ctx context.Context, coordinator int32, names []string, keep func(string, Offsets, error)) error {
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
		offsets := Offsets{}
		for _, t := range g.Topics {
			for _, p := range t.Partitions {
				offsets.addCommit(t.Topic, p.Partition, p.Offset, p.ErrorCode)
			}
		}
		keep(g.Group, offsets, groupRefusal(g.ErrorCode, g.Group, nil))
	}
	return nil
}

func (c *Client) fetchCommitsSingly(ctx context.Context, coordinator int32, names []string, keep func(string, Offsets, error)) error {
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
			offsets := Offsets{}
			for _, t := range reply.Topics {
				for _, p := range t.Partitions {
					offsets.addCommit(t.Topic, p.Partition, p.Offset, p.ErrorCode)
				}
			}
			keep(name, offsets, groupRefusal(reply.ErrorCode, name, nil))
			return nil
		})
	}
	return requests.Wait()
}

func (o Offsets) addCommit(topic string, partition int32, offset int64, errorCode int16) {
	if errorCode == 0 && offset >= 0 {
		o[TopicPartition{topic, partition}] = offset
	}
}
