package transactions

import (
	"context"
	"errors"
	"fmt"
	"time"

	"kwhere/internal/change"
	"kwhere/internal/cluster"
	"kwhere/internal/text/human"
	"kwhere/internal/wait"
	"kwhere/kafka"
	"kwhere/kafka/record"
)

// maxFenceAttempts bounds the requests to a coordinator that stays busy with an id.
const maxFenceAttempts = 50

// planFencing has the coordinator abort a transaction, in all of its partitions or in none.
func planFencing(c *cluster.Cluster, plan *change.Plan, t Transaction) {
	plan.Warnf("Its coordinator fences producer %d. If that is still running, it gets an error, and may have to be restarted.",
		t.ProducerID)
	plan.Warnf("%s", t.Outlook(time.Now()))
	plan.AddStep(t.ID, t.State+" since "+human.Recent(t.Started, time.Now()), kafka.TransactionAborted)
	plan.SetKafkaApply(func(ctx context.Context) (string, error) {
		outcome, err := fence(ctx, c, t)
		if err != nil {
			return "", err
		}
		if outcome != record.Committed {
			if err := change.ReadBack(ctx, c, func() error { return hasEnded(ctx, c, t) }); err != nil {
				return "", err
			}
		}
		if outcome == record.NoTransaction {
			outcome = outcomeInLog(ctx, c, t)
		}
		switch outcome {
		case record.Aborted:
			return fmt.Sprintf("Aborted the transaction of %s, in %s.", t.ID, human.Plural(len(t.Holds), "partition")), nil
		case record.Committed:
			return "", fmt.Errorf("%s committed the transaction just before the abort arrived; its producer may have been fenced "+
				"all the same, and its next transaction aborted", t.ID)
		}
		return "", errors.New("the transaction has ended, but its producer may have committed it just before the abort arrived: " +
			"look at its records with --isolation uncommitted")
	})
}

// is reports that a coordinator's description is of this transaction, at whatever stage.
func (t Transaction) is(now kafka.Transaction) bool {
	return now.ProducerID == t.ProducerID && now.Started.Equal(t.Started)
}

// fence asks the coordinator to abort until the transaction is no longer ongoing. It returns how the coordinator says
// that it ends, or NoTransaction if that has moved on to another.
func fence(ctx context.Context, c *cluster.Cluster, t Transaction) (record.Outcome, error) {
	for attempt := range maxFenceAttempts {
		now, err := c.Kafka.Transaction(ctx, t.ID)
		ongoing := t.is(now) && now.State == kafka.TransactionOngoing
		switch {
		case err != nil && attempt == 0:
			return "", cluster.WithoutPartial(err)
		case err != nil: // the read-back tries again
			return record.NoTransaction, nil
		case !ongoing && attempt == 0:
			return "", change.Stalef("the transaction of %s has ended or begun to end", t.ID)
		case !t.is(now):
			return record.NoTransaction, nil
		case now.State == kafka.TransactionCommitting || now.State == kafka.TransactionCommitted:
			return record.Committed, nil
		case now.State == kafka.TransactionAborting || now.State == kafka.TransactionAborted:
			return record.Aborted, nil
		case !ongoing:
			return record.NoTransaction, nil
		}
		if err := c.Kafka.FenceProducer(ctx, now); err != nil {
			return "", err
		}
		if attempt > 0 {
			wait.Sleep(ctx, retryPause)
		}
	}
	return "", fmt.Errorf("the coordinator of %s stays busy, and has not begun the abort: check that %s has enough replicas in sync",
		t.ID, kafka.TransactionsTopic)
}

func hasEnded(ctx context.Context, c *cluster.Cluster, t Transaction) error {
	now, err := c.Kafka.Transaction(ctx, t.ID)
	if err != nil {
		return err
	}
	if t.is(now) && now.Open() {
		return fmt.Errorf("the transaction is in the state %s, and waits for %s", now.State, change.Some(now.Partitions))
	}
	return stillOpen(ctx, c, t)
}

// outcomeInLog reads a first record of a transaction that has ended. It returns NoTransaction if none tells.
func outcomeInLog(ctx context.Context, c *cluster.Cluster, t Transaction) record.Outcome {
	from := kafka.Offsets{}
	for _, h := range t.Holds {
		if h.From != cluster.Unknown {
			from[h.TopicPartition] = h.From
		}
	}
	first, _ := c.Kafka.FirstRecords(ctx, from, kafka.ReadOptions{Uncommitted: true})
	for p, r := range first {
		if r.Offset == from[p] && (r.Batch.Outcome == record.Committed || r.Batch.Outcome == record.Aborted) {
			return r.Batch.Outcome
		}
	}
	return record.NoTransaction
}
