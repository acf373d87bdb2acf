package demo

import (
	"context"
	"fmt"
	"slices"
	"time"

	"kwhere/internal/wait"

	"github.com/twmb/franz-go/pkg/kgo"
)

// runMember keeps a group's nth member going until the workload ends.
func (w *Workload) runMember(g group, n int) {
	if !g.flapping || n < g.members {
		w.join(w.ctx, g, n)
		return
	}
	for {
		stay, leave := context.WithTimeout(w.ctx, flapEvery)
		w.join(stay, g, n)
		leave()
		if !wait.Sleep(w.ctx, flapEvery) {
			return
		}
	}
}

// join consumes until ctx ends, and then leaves the group. It ignores errors:
// the client recovers by itself from whatever the user does to the cluster.
func (w *Workload) join(ctx context.Context, g group, n int) {
	client, err := w.newClient(fmt.Sprintf("%s-%d", g.name, n), w.memberOpts(g)...)
	if err != nil {
		return // only for options that contradict each other, which the tests rule out
	}
	defer client.CloseAllowingRebalance()
	for ctx.Err() == nil {
		records := client.PollFetches(ctx).Records()
		if g.slow {
			records = putBackAllButFirst(client, records)
		}
		if g.stuck {
			records = slices.DeleteFunc(records, func(r *kgo.Record) bool { return r.Partition == stuckPartition })
		}
		// Waiting before the commit lets a person watch a group pass a record.
		if wait.Sleep(ctx, g.pollInterval) && len(records) > 0 {
			_ = client.CommitRecords(ctx, records...)
		}
		client.AllowRebalance()
	}
}

// putBackAllButFirst keeps the first record of each partition. Every commit of
// a slow group then moves, so that it is not mistaken for a stuck one.
func putBackAllButFirst(client *kgo.Client, records []*kgo.Record) []*kgo.Record {
	var kept []*kgo.Record
	next := map[int32]kgo.EpochOffset{}
	for _, r := range records {
		if _, seen := next[r.Partition]; !seen {
			next[r.Partition] = kgo.EpochOffset{Epoch: -1, Offset: r.Offset + 1}
			kept = append(kept, r)
		}
	}
	if len(kept) > 0 {
		client.SetOffsets(map[string]map[int32]kgo.EpochOffset{kept[0].Topic: next})
	}
	return kept
}

func (w *Workload) memberOpts(g group) []kgo.Opt {
	opts := []kgo.Opt{
		kgo.ConsumerGroup(w.prefix + g.name), kgo.ConsumeTopics(w.prefix + g.topic), kgo.Balancers(g.balancer),
		kgo.DisableAutoCommit(), kgo.BlockRebalanceOnPoll(), kgo.HeartbeatInterval(time.Second), kgo.FetchMaxWait(2 * time.Second),
	}
	if g.slow {
		opts = append(opts, kgo.FetchMaxPartitionBytes(16<<10)) // most of it is put back
	}
	if g.incremental {
		opts = append(opts, kgo.ServerSideBalancer())
	}
	if g.readCommitted {
		opts = append(opts, kgo.FetchIsolationLevel(kgo.ReadCommitted()))
	}
	return opts
}
