package demo

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

// runMember keeps a group's nth member going until the life ends.
func (l *Life) runMember(g group, n int) {
	if !g.flapping || n < g.members {
		l.join(l.ctx, g, n)
		return
	}
	for {
		stay, leave := context.WithTimeout(l.ctx, flapEvery)
		l.join(stay, g, n)
		leave()
		if !pause(l.ctx, flapEvery) {
			return
		}
	}
}

// join consumes until ctx ends, and then leaves the group. It ignores errors:
// the client recovers by itself from whatever the user does to the cluster.
func (l *Life) join(ctx context.Context, g group, n int) {
	client, err := l.newClient(fmt.Sprintf("%s-%d", g.name, n), l.memberOpts(g)...)
	if err != nil {
		return // only for options that contradict each other, which the tests rule out
	}
	defer client.Close()
	for ctx.Err() == nil {
		records := client.PollRecords(ctx, g.perPoll).Records()
		if g.stuck {
			records = slices.DeleteFunc(records, func(r *kgo.Record) bool { return r.Partition == stuckPartition })
		}
		// Resting before the commit lets a person watch a group pass a record.
		if pause(ctx, g.rest) && len(records) > 0 {
			_ = client.CommitRecords(ctx, records...)
		}
	}
}

func (l *Life) memberOpts(g group) []kgo.Opt {
	opts := []kgo.Opt{
		kgo.ConsumerGroup(l.prefix + g.name), kgo.ConsumeTopics(l.prefix + g.topic), kgo.Balancers(g.balancer),
		kgo.DisableAutoCommit(), kgo.HeartbeatInterval(time.Second), kgo.FetchMaxWait(2 * time.Second),
	}
	if g.perPoll > 0 {
		// One batch a fetch, so that a slow member still visits all of its partitions.
		opts = append(opts, kgo.FetchMaxPartitionBytes(1))
	}
	if g.incremental {
		opts = append(opts, kgo.ServerSideBalancer())
	}
	if g.readCommitted {
		opts = append(opts, kgo.FetchIsolationLevel(kgo.ReadCommitted()))
	}
	return opts
}
