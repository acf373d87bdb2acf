package transactions

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"kwhere/internal/change"
	"kwhere/internal/cluster"
	"kwhere/internal/text/human"
	"kwhere/internal/wait"
	"kwhere/kafka"
)

// planMarkers ends a hanging transaction with a marker in each of its partitions.
//
// A marker ends whatever its producer has open there with that epoch. If the epoch is still the producer's own, the
// producer could write there between our last look and the marker, and then commit a transaction that lacks those
// records. So such a producer is fenced first. After a write with a later epoch, the leader refuses the marker.
func planMarkers(ctx context.Context, c *cluster.Cluster, plan *change.Plan, t Transaction) error {
	plan.Warnf("No coordinator knows of these writes, so kwhere writes the abort markers itself. " +
		"Kafka cannot tell whether their producer meant to commit them.")
	fenceFirst := false
	if t.ID != "" {
		now, err := c.Kafka.Transaction(ctx, t.ID)
		if err != nil {
			return cluster.WithoutPartial(err)
		}
		fenceFirst = t.sharesEpochWith(now)
		if fenceFirst {
			plan.Warnf("Its producer could still add to them, so it is fenced first. If it is running, it gets an error, " +
				"loses a transaction that it has open, and may have to be restarted.")
			plan.AddStep(t.ID, fmt.Sprint("epoch ", now.Epoch), "fenced")
		} else if now.Open() {
			plan.Warnf("%s also has a transaction open that its coordinator knows. That one is left as it is.", t.ID)
		}
	}
	plan.SetKafkaApply(func(ctx context.Context) (string, error) {
		holds, err := stillHanging(ctx, c, t)
		if err != nil {
			return "", fmt.Errorf("nothing was changed: %w", err)
		}
		if len(holds) < len(t.Holds) {
			return "", change.Stalef("some of the transaction has stopped hanging")
		}
		if fenceFirst {
			if err := leaveEpoch(ctx, c, t); err != nil {
				return "", err
			}
			holds, err = stillHanging(ctx, c, t)
		}
		if err == nil {
			err = writeMarkers(ctx, c, holds)
		}
		if err != nil && fenceFirst {
			return "", fmt.Errorf("%s was fenced, but its writes still hang: %w", t.ID, err)
		}
		if err != nil {
			return "", err
		}
		return markersResult(t, holds), change.ReadBack(ctx, c, func() error { return stillOpen(ctx, c, t) })
	})
	return nil
}

func markersResult(t Transaction, marked []Hold) string {
	result := fmt.Sprintf("Aborted the hanging transaction of %s, in %s.", t.Name(), human.Plural(len(marked), "partition"))
	if rest := len(t.Holds) - len(marked); rest > 0 {
		result += fmt.Sprintf(" In %d more, the writes had meanwhile joined its next transaction, and ended with that.", rest)
	}
	return result
}

func (t Transaction) sharesEpochWith(now kafka.Transaction) bool {
	return now.ProducerID == t.ProducerID && slices.ContainsFunc(t.Holds, func(h Hold) bool { return h.producer.Epoch == int32(now.Epoch) })
}

// leaveEpoch fences the producer of hanging writes until its epoch is no longer theirs.
func leaveEpoch(ctx context.Context, c *cluster.Cluster, t Transaction) error {
	for attempt := range maxFenceAttempts {
		now, err := c.Kafka.Transaction(ctx, t.ID)
		if err != nil || !t.sharesEpochWith(now) {
			return cluster.WithoutPartial(err)
		}
		if err := c.Kafka.FenceProducer(ctx, now); err != nil {
			return err
		}
		if attempt > 0 {
			wait.Sleep(ctx, retryPause)
		}
	}
	return fmt.Errorf("the coordinator of %s stays busy, so its producer was not fenced and no marker was written", t.ID)
}

// stillHanging returns those of a transaction's holds that hang as they did: from the same offset, with the same epoch.
func stillHanging(ctx context.Context, c *cluster.Cluster, t Transaction) (holds []Hold, err error) {
	all, err := Read(ctx, c, Query{Topics: topicsOf(t.Holds)})
	for _, now := range all {
		if now.ProducerID != t.ProducerID || !now.Hanging {
			continue
		}
		holds = slices.DeleteFunc(now.Holds, func(h Hold) bool {
			return !slices.ContainsFunc(t.Holds, func(was Hold) bool {
				return was.TopicPartition == h.TopicPartition && was.From == h.From && was.producer.Epoch == h.producer.Epoch
			})
		})
	}
	if len(holds) == len(t.Holds) {
		return holds, nil // what could not be read is of other partitions
	}
	return holds, cmp.Or(cluster.WithoutPartial(err), ctx.Err())
}

func writeMarkers(ctx context.Context, c *cluster.Cluster, holds []Hold) error {
	partitions, err := leadersOf(ctx, c, holds)
	if err != nil {
		return err
	}
	for i, h := range holds {
		err := c.Kafka.WriteAbortMarker(ctx, partitions[i], h.producer)
		if err != nil && i > 0 {
			return fmt.Errorf("it was aborted in %s, but not in the rest: %w", change.Some(Transaction{Holds: holds[:i]}.Partitions()), err)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
