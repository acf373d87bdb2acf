package transactions

import (
	"cmp"
	"context"
	"slices"
	"time"

	"kwhere/internal/cluster"
	"kwhere/internal/serde/offsetlog"
	"kwhere/kafka"
)

// Reader is a group that a transaction is in the way of. No broker knows a group's isolation level, so this holds only
// for one that reads committed records. A group that has committed past the transaction's first record does not.
type Reader struct {
	Group cluster.GroupKey
	// Committed is its offset in the partition, or Unknown.
	Committed int64
	// Waiting says that it has read all that it can. Otherwise it has yet to come to the transaction.
	Waiting bool
	// Pending is set in __consumer_offsets: the group has commits that wait for a transaction, and a consumer that is
	// assigned one of these partitions does not start to read it.
	Pending []kafka.TopicPartition
}

// Groups returns the sorted names of its readers: those that wait, or all.
func (t Transaction) Groups(onlyWaiting bool) []string {
	names := []string{}
	for _, h := range t.Holds {
		for _, r := range h.Readers {
			if r.Waiting || !onlyWaiting {
				names = append(names, r.Group.Name)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// ReadReaders reads the groups and calls [AddReaders], unless nothing is held back.
func ReadReaders(ctx context.Context, c *cluster.Cluster, all []Transaction) error {
	if !slices.ContainsFunc(all, func(t Transaction) bool { return t.Held() != 0 }) {
		return nil
	}
	groups, err := c.Groups(ctx)
	AddReaders(all, groups)
	lookPastMarkers(ctx, c.Kafka, all)
	return kafka.Partial(err, addPendingCommits(ctx, c, all, groups))
}

// AddReaders fills in, from groups that were read already, whom the transactions are in the way of.
func AddReaders(all []Transaction, groups []cluster.Group) {
	holds := map[kafka.TopicPartition][]*Hold{}
	for _, t := range all {
		for i := range t.Holds {
			if h := &t.Holds[i]; h.Held() != 0 && h.Stable != cluster.Unknown {
				holds[h.TopicPartition] = append(holds[h.TopicPartition], h)
			}
		}
	}
	for _, g := range groups {
		for _, p := range g.Partitions() {
			committed := cluster.OffsetOf(g.Commits, p)
			for _, h := range holds[p] {
				if committed <= h.Stable {
					waiting := committed == h.Stable && h.From <= h.Stable
					h.Readers = append(h.Readers, Reader{Group: g.Key(), Committed: committed, Waiting: waiting})
				}
			}
		}
	}
}

// lookPastMarkers finds the readers that wait although their commit is a little before the stable offset: many clients
// commit the offset after their last record, and markers and aborted records can follow that.
func lookPastMarkers(ctx context.Context, client *kafka.Client, all []Transaction) {
	const maxGap, maxRounds, patience = 1000, 4, 2 * time.Second
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	near, stable := map[kafka.TopicPartition][]*Reader{}, kafka.Offsets{}
	for _, t := range all {
		for _, h := range t.Holds {
			for i, r := range h.Readers {
				if !r.Waiting && h.From <= h.Stable && r.Committed >= max(h.Stable-maxGap, 0) {
					near[h.TopicPartition], stable[h.TopicPartition] = append(near[h.TopicPartition], &h.Readers[i]), h.Stable
				}
			}
		}
	}
	for round := 0; round < maxRounds && len(near) > 0; round++ {
		var ranges []kafka.Range
		for p, readers := range near {
			lowest := slices.MinFunc(readers, func(a, b *Reader) int { return cmp.Compare(a.Committed, b.Committed) })
			ranges = append(ranges, kafka.Range{TopicPartition: p, From: lowest.Committed, To: stable[p]})
		}
		first, passed, err := client.FirstOf(ctx, ranges, kafka.ReadOptions{})
		for _, r := range ranges {
			record, found := first[r.TopicPartition]
			readers := slices.DeleteFunc(near[r.TopicPartition], func(reader *Reader) bool {
				reader.Waiting = !found && err == nil && slices.Contains(passed, r)
				return !found || reader.Committed <= record.Offset
			})
			near[r.TopicPartition] = readers
			if len(readers) == 0 {
				delete(near, r.TopicPartition)
			}
		}
	}
}

// addPendingCommits finds the groups whose commits wait in the partitions of __consumer_offsets that are held back.
// Their coordinator does not say for which transaction, so each one in the partition gets them.
func addPendingCommits(ctx context.Context, c *cluster.Cluster, all []Transaction, groups []cluster.Group) error {
	holds := map[int32][]*Hold{}
	for _, t := range all {
		for i := range t.Holds {
			if h := &t.Holds[i]; h.Topic == kafka.OffsetsTopic && h.Held() != 0 {
				holds[h.Partition] = append(holds[h.Partition], h)
			}
		}
	}
	if len(holds) == 0 {
		return nil
	}
	topic, err := c.Kafka.Topic(ctx, kafka.OffsetsTopic)
	if err != nil {
		return err
	}
	var failures []error
	for _, g := range groups {
		mine := holds[offsetlog.PartitionFor(g.Name, int32(len(topic.Partitions)))]
		if len(mine) == 0 || g.Type == cluster.OldGroup || g.Type == kafka.ShareGroup {
			continue
		}
		pending, err := c.Kafka.PendingCommits(ctx, g.Group)
		failures = append(failures, err)
		for _, h := range mine {
			if len(pending) > 0 {
				h.Readers = append(h.Readers, Reader{Group: g.Key(), Committed: cluster.Unknown, Pending: pending})
			}
		}
	}
	return kafka.Partial(failures...)
}
