package sim

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kwhere/internal/serde/offsetlog"
)

const offsetsPartitions = 5

// journal writes __consumer_offsets. For each group it works out the records
// that describe it now, and writes those that differ from last time.
type journal struct {
	client *kgo.Client
	groups map[string]groupJournal
	// transactions write their own commits.
	transactions *transactions
}

// entry is a record of __consumer_offsets.
type entry struct{ key, value []byte }

type groupJournal struct {
	membership, commits []entry
	epoch               int32 // kfake's, when membership was worked out
	empty               bool
	heartbeats          int
	// generation numbers the generations that were written. kfake's own numbers would leave gaps, since it has no initial
	// rebalance delay and the journal only samples the group.
	generation int32
	// awaited is the member count of a generation that was written before the live group reached it.
	awaited      int
	memberEpochs map[string]memberEpochs
}

func (c *Cluster) startJournal() error {
	c.syncer.journal = &journal{client: c.syncer.client, groups: map[string]groupJournal{}, transactions: &c.transactions}
	return errors.Join(
		// Unlike Kafka, kfake applies retention to a compacted topic too.
		c.CreateTopic(offsetlog.Topic, offsetsPartitions,
			map[string]string{"cleanup.policy": "compact", "compression.type": "producer", "retention.ms": "-1"}),
		c.locked(func() error { c.groups = map[string]*groupInfo{}; return nil }),
	)
}

func (j *journal) follow(ctx context.Context, c *Cluster) error {
	states, err := c.groupStates()
	errs := []error{err}
	for _, state := range states {
		errs = append(errs, j.followGroup(ctx, state))
	}
	return errors.Join(errs...)
}

func (j *journal) followGroup(ctx context.Context, state groupState) error {
	before := j.groups[state.name]
	var after groupJournal
	if state.info != nil {
		after = before
		after.commits = commitEntries(state)
		if err := j.updateMembership(ctx, &after, state); err != nil {
			return err
		}
	}
	changed := changes(slices.Concat(before.membership, before.commits), slices.Concat(after.membership, after.commits))
	if state.incremental {
		changed = withSkippedEpochs(changed, state.name, before.generation, after.generation)
	}
	if err := j.write(ctx, state.name, time.Now(), j.transactions.withoutTransactional(changed)...); err != nil {
		return err
	}
	j.groups[state.name] = after
	return nil
}

func (j *journal) updateMembership(ctx context.Context, g *groupJournal, state groupState) error {
	info := state.info
	empty := len(info.Members) == 0
	unchanged := info.Epoch == g.epoch && empty == g.empty && state.heartbeats == g.heartbeats
	switch {
	case unchanged:
		return nil
	case state.incremental:
		described, err := j.describe(ctx, state.name)
		if err != nil {
			return err
		}
		g.membership, g.memberEpochs = incrementalEntries(described, state.rebalanceTimeout, g.memberEpochs)
		g.generation = described.Epoch
	case state.protocolType == "" || info.State != "Stable" && info.State != "Empty":
		return nil // a classic generation is stored once it is complete
	case g.awaited > len(info.Members):
	case g.awaited > 0:
		g.awaited = 0
	default:
		g.generation++
		g.membership = []entry{classicEntry(state.name, state.groupInfo, g.generation, time.Now(), info.Members)}
	}
	g.epoch, g.empty, g.heartbeats = info.Epoch, empty, state.heartbeats
	return nil
}

// changes gives tombstones first and in reverse, as a coordinator writes them.
func changes(before, after []entry) []entry {
	old, kept := map[string][]byte{}, map[string]bool{}
	for _, e := range before {
		old[string(e.key)] = e.value
	}
	var tombstones, written []entry
	for _, e := range after {
		kept[string(e.key)] = true
		if !bytes.Equal(old[string(e.key)], e.value) {
			written = append(written, e)
		}
	}
	for _, e := range slices.Backward(before) {
		if !kept[string(e.key)] {
			tombstones = append(tombstones, entry{key: e.key})
		}
	}
	return append(tombstones, written...)
}

func (j *journal) write(ctx context.Context, group string, at time.Time, entries ...entry) error {
	if len(entries) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	records := make([]*kgo.Record, len(entries))
	for i, e := range entries {
		records[i] = &kgo.Record{
			Topic: offsetlog.Topic, Partition: offsetlog.PartitionFor(group, offsetsPartitions), Key: e.key, Value: e.value, Timestamp: at,
		}
	}
	return j.client.ProduceSync(ctx, records...).FirstErr()
}

func commitEntries(state groupState) []entry {
	var entries []entry
	for _, topic := range slices.Sorted(maps.Keys(state.info.Commits)) {
		commits := state.info.Commits[topic]
		for _, partition := range slices.Sorted(maps.Keys(commits)) {
			commit := commits[partition]
			value := kmsg.OffsetCommitValue{
				Version: 3, Offset: commit.Offset, LeaderEpoch: commit.LeaderEpoch,
				Metadata: commit.Metadata, CommitTimestamp: commit.At.UnixMilli(),
			}
			entries = append(entries, entry{commitKey(state.name, topic, partition), value.AppendTo(nil)})
		}
	}
	return entries
}
