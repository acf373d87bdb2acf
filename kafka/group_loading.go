package kafka

import (
	"context"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

const coordinatorPause = 100 * time.Millisecond

// askCoordinator is ask for a read of groups. A broker that has just taken over
// groups refuses while it loads them, mostly for a moment, so it is asked again.
// A large load can take minutes and must not hold up the other brokers' groups:
// after a quarter of the timeout, the refusal is returned.
func askCoordinator[Reply kmsg.Response](ctx context.Context, c *Client, id int32, req kmsg.Request) (Reply, error) {
	for deadline := time.Now().Add(c.pool.Timeout() / 4); ; {
		reply, err := ask[Reply](ctx, c, id, req)
		if err != nil || !stillLoading(reply) || time.Now().After(deadline) || !sleep(ctx, coordinatorPause) {
			return reply, err
		}
	}
}

func stillLoading(reply kmsg.Response) bool {
	loading := kerr.CoordinatorLoadInProgress.Code
	switch r := reply.(type) {
	case *kmsg.ListGroupsResponse:
		return r.ErrorCode == loading
	case *kmsg.OffsetFetchResponse:
		return r.ErrorCode == loading || slices.ContainsFunc(r.Groups, func(g kmsg.OffsetFetchResponseGroup) bool { return g.ErrorCode == loading })
	case *kmsg.DescribeGroupsResponse:
		return slices.ContainsFunc(r.Groups, func(g kmsg.DescribeGroupsResponseGroup) bool { return g.ErrorCode == loading })
	case *kmsg.ConsumerGroupDescribeResponse:
		return slices.ContainsFunc(r.Groups, func(g kmsg.ConsumerGroupDescribeResponseGroup) bool { return g.ErrorCode == loading })
	case *kmsg.ShareGroupDescribeResponse:
		return slices.ContainsFunc(r.Groups, func(g kmsg.ShareGroupDescribeResponseGroup) bool { return g.ErrorCode == loading })
	case *kmsg.StreamsGroupDescribeResponse:
		return slices.ContainsFunc(r.Groups, func(g kmsg.StreamsGroupDescribeResponseGroup) bool { return g.ErrorCode == loading })
	}
	return false
}
