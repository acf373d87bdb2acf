package demo

import (
	"context"
	"fmt"
	"time"

	"kwhere/internal/wait"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// group is a consumer group, whose members are called NAME-1, NAME-2 and so on.
type group struct {
	name, topic  string
	members      int
	balancer     kgo.GroupBalancer
	initialLag   time.Duration // how old its first commits are
	pollInterval time.Duration // between two polls

	slow          bool // takes one record of each partition in a poll
	flapping      bool // the last member comes and goes
	incremental   bool // KIP-848
	readCommitted bool
	stuck         bool // stuckPartition is read and never committed
}

const (
	billing        = "billing"
	stuckPartition = 2
	flapEvery      = 15 * time.Second
)

func groups() []group {
	const second = time.Second
	return []group{
		{name: billing, topic: orders, members: 3, balancer: kgo.RangeBalancer(), pollInterval: second, flapping: true},
		{name: "analytics", topic: clicks, members: 2, balancer: kgo.RoundRobinBalancer(),
			initialLag: 12 * time.Minute, pollInterval: 2 * second, slow: true},
		{name: "search-indexer", topic: profiles, members: 4, balancer: kgo.CooperativeStickyBalancer(), pollInterval: second},
		{name: "fraud-check", topic: orders, members: 2, balancer: kgo.StickyBalancer(), pollInterval: 2 * second, incremental: true},
		{name: "warehouse", topic: inventory, members: 2, balancer: kgo.RangeBalancer(),
			initialLag: stuckSince, pollInterval: second, stuck: true},
		{name: "ledger", topic: payments, members: 1, balancer: kgo.RangeBalancer(),
			initialLag: time.Minute, pollInterval: second, readCommitted: true},
		{name: "sandbox-reader", topic: sandbox, members: 2, balancer: kgo.RangeBalancer(), pollInterval: 3 * second},
		{name: "nightly-export", topic: sensors, initialLag: 55 * time.Minute},
	}
}

func (w *Workload) startGroups(ctx context.Context) error {
	hasIncremental, err := w.hasIncrementalGroups(ctx)
	if err != nil {
		return err
	}
	err = inParallel(ctx, groups(), func(ctx context.Context, g group) error {
		if g.incremental && !hasIncremental {
			return nil
		}
		if err := retry(ctx, func() error { return w.commitStart(ctx, g) }); err != nil {
			return fmt.Errorf("commit for group %s: %w", g.name, err)
		}
		for i := 1; i <= g.members; i++ {
			w.running.Go(func() { w.runMember(g, i) })
		}
		return nil
	})
	if err != nil {
		return err
	}
	return retry(ctx, func() error { return w.expireUnread(ctx) })
}

func (w *Workload) hasIncrementalGroups(ctx context.Context) (bool, error) {
	resp, err := kmsg.NewPtrApiVersionsRequest().RequestWith(ctx, w.client)
	if err != nil {
		return false, fmt.Errorf("ask for API versions: %w", err)
	}
	for _, api := range resp.ApiKeys {
		if api.ApiKey == kmsg.ConsumerGroupHeartbeat.Int16() {
			return api.MaxVersion >= 1, nil // version 0 was a preview
		}
	}
	return false, nil
}

// commitStart gives a group the commits that it would have had at the start.
func (w *Workload) commitStart(ctx context.Context, g group) error {
	offsets, err := w.offsetsAt(ctx, g.topic, g.initialLag)
	if err != nil {
		return err
	}
	return w.admin.CommitAllOffsets(ctx, w.prefix+g.name, offsets)
}

// expireUnread deletes records that nightly-export has not read yet.
func (w *Workload) expireUnread(ctx context.Context) error {
	offsets, err := w.offsetsAt(ctx, sensors, 50*time.Minute)
	if err != nil {
		return err
	}
	deleted, err := w.admin.DeleteRecords(ctx, offsets)
	if err != nil {
		return err
	}
	return deleted.Error()
}

func (w *Workload) offsetsAt(ctx context.Context, topic string, ago time.Duration) (kadm.Offsets, error) {
	listed, err := w.admin.ListOffsetsAfterMilli(ctx, w.startedAt.Add(-ago).UnixMilli(), w.prefix+topic)
	if err != nil {
		return nil, err
	}
	return listed.Offsets(), listed.Error()
}

// retry waits for a new cluster's leaders and coordinators.
func retry(ctx context.Context, try func() error) error {
	for failures := 0; ; failures++ {
		err := try()
		if !kerr.IsRetriable(err) || failures == 40 || !wait.Sleep(ctx, backoff.Delay(failures+1)) {
			return err
		}
	}
}
