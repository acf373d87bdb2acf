package kafka

import (
	"context"
	"slices"
	"time"

	"kwhere/internal/wait"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

const coordinatorPause = 100 * time.Millisecond

// loadingPeriod is when a broker first and last said that it is loading groups.
type loadingPeriod struct{ first, last time.Time }

func (c *Client) coordinatorTimeout() time.Duration { return c.pool.Timeout() / 4 }

// askCoordinator is ask for a read of groups. A broker that has just taken over
// groups refuses while it loads them, mostly for a moment, so it is asked again.
func askCoordinator[Reply kmsg.Response](ctx context.Context, c *Client, id int32, req kmsg.Request) (Reply, error) {
	for {
		reply, err := ask[Reply](ctx, c, id, req)
		if err != nil || !stillLoading(reply) || !c.awaitLoad(ctx, id) {
			return reply, err
		}
	}
}

// awaitLoad pauses, and reports whether to ask the broker again. A large load can take
// minutes and must not hold up the other groups, so all requests share one wait for it.
func (c *Client) awaitLoad(ctx context.Context, id int32) bool {
	c.mu.Lock()
	now, seen := time.Now(), c.loads[id]
	if now.Sub(seen.last) > c.pool.Timeout() {
		seen.first = now
	}
	c.loads[id] = loadingPeriod{seen.first, now}
	c.mu.Unlock()
	return now.Sub(seen.first) < c.coordinatorTimeout() && wait.Sleep(ctx, coordinatorPause)
}

func stillLoading(reply kmsg.Response) bool {
	loading := kerr.CoordinatorLoadInProgress.Code
	switch r := reply.(type) {
	case *kmsg.ListGroupsResponse:
		return r.ErrorCode == loading
	case *kmsg.OffsetFetchResponse:
		return r.ErrorCode == loading ||
			slices.ContainsFunc(r.Groups, func(g kmsg.OffsetFetchResponseGroup) bool { return g.ErrorCode == loading })
	case *kmsg.DescribeGroupsResponse:
		return slices.ContainsFunc(r.Groups, func(g kmsg.DescribeGroupsResponseGroup) bool { return g.ErrorCode == loading })
	case *kmsg.ConsumerGroupDescribeResponse:
		return slices.ContainsFunc(r.Groups, func(g kmsg.ConsumerGroupDescribeResponseGroup) bool { return g.ErrorCode == loading })
	case *kmsg.ShareGroupDescribeResponse:
		return slices.ContainsFunc(r.Groups, func(g kmsg.ShareGroupDescribeResponseGroup) bool { return g.ErrorCode == loading })
	case *kmsg.DescribeShareGroupOffsetsResponse:
		return slices.ContainsFunc(r.Groups, func(g kmsg.DescribeShareGroupOffsetsResponseGroup) bool { return g.ErrorCode == loading })
	case *kmsg.StreamsGroupDescribeResponse:
		return slices.ContainsFunc(r.Groups, func(g kmsg.StreamsGroupDescribeResponseGroup) bool { return g.ErrorCode == loading })
	}
	return false
}
