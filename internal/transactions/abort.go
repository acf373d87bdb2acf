package transactions

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"kwhere/internal/change"
	"kwhere/internal/cluster"
	"kwhere/internal/text/human"
	"kwhere/internal/text/suggest"
	"kwhere/kafka"
)

// Abort plans to abort the transaction of a transactional id or, if there is no such id and name is a number, of that
// producer, which must have no id. If the producer has hanging writes, the plan is for those.
func Abort(ctx context.Context, c *cluster.Cluster, name string) (*change.Plan, error) {
	if name == "" {
		return nil, change.InputErrorf("the transactional id is empty")
	}
	known, idErr := c.Kafka.Transaction(ctx, name)
	producerID := known.ProducerID
	if idErr != nil {
		number, err := strconv.ParseInt(name, 10, 64)
		if err != nil || number < 0 || !errors.Is(idErr, kafka.ErrNotFound) && !errors.Is(idErr, kafka.ErrDenied) {
			return nil, withSuggestions(ctx, c, name, idErr)
		}
		producerID = number
	}
	all, err := Read(ctx, c, Query{})
	all = slices.DeleteFunc(all, func(t Transaction) bool { return t.ProducerID != producerID })
	// Some applications number their ids. One that has expired, or is on another cluster, must not hit a stranger.
	if idErr != nil && len(all) > 0 && all[0].ID != "" {
		return nil, fmt.Errorf("%w; producer %s has the transactional id %s, so give that if you mean it", idErr, name, all[0].ID)
	}
	if i := slices.IndexFunc(all, func(t Transaction) bool { return t.Doubt == nil }); i >= 0 {
		return planAbort(ctx, c, all[i], err)
	}
	switch {
	case len(all) > 0:
		return planAbort(ctx, c, all[0], err)
	case err != nil:
		return nil, fmt.Errorf("no open transaction of %s was found, but not all could be read: %w", name, cluster.WithoutPartial(err))
	case idErr != nil:
		return nil, fmt.Errorf("%w, and producer %s has no open transaction", idErr, name)
	}
	plan := change.New(c, "Abort transaction %s", name)
	plan.Needless = fmt.Sprintf("%s has no open transaction.", name)
	return plan, nil
}

func withSuggestions(ctx context.Context, c *cluster.Cluster, name string, err error) error {
	if !errors.Is(err, kafka.ErrNotFound) {
		return cluster.WithoutPartial(err)
	}
	listed, _ := c.Kafka.Transactions(ctx, kafka.TransactionFilter{}) // only for suggestions
	names := make([]string, len(listed))
	for i, t := range listed {
		names[i] = t.ID
	}
	return fmt.Errorf("%w%s", err, cmp.Or(suggest.Question(name, names), ": 'kwhere transactions' lists those that do"))
}

// AbortShown is [Abort] for a transaction that was read earlier. It refuses if that very one has ended.
func AbortShown(ctx context.Context, c *cluster.Cluster, shown Transaction) (*change.Plan, error) {
	all, err := Read(ctx, c, Query{})
	for _, t := range all {
		sameKind := t.ProducerID == shown.ProducerID && t.Coordinated() == shown.Coordinated()
		if sameKind && (!t.Coordinated() || t.Started.Equal(shown.Started)) {
			return planAbort(ctx, c, t, err)
		}
	}
	if err != nil {
		return nil, cluster.WithoutPartial(err)
	}
	plan := change.New(c, "Abort transaction %s", shown.Name())
	plan.Needless = "This transaction has ended."
	return plan, nil
}

// Refusal says why a transaction cannot be aborted, or is nil.
func (t Transaction) Refusal() error {
	switch {
	case t.Doubt != nil:
		return fmt.Errorf("whether a coordinator may still commit this transaction is unknown, so it is not aborted: %w",
			cluster.WithoutPartial(t.Doubt))
	case !t.Open():
		return fmt.Errorf("%s has no open transaction", t.ID)
	case t.Coordinated() && t.State == kafka.TransactionCommitting:
		return fmt.Errorf("the transaction of %s is committed, so it cannot be aborted: it ends once these partitions have a leader "+
			"and enough replicas in sync to take its markers: %s", t.ID, change.Some(t.Partitions()))
	}
	return nil
}

// planAbort takes a transaction that was just read. unread says what that read lacked.
func planAbort(ctx context.Context, c *cluster.Cluster, t Transaction, unread error) (*change.Plan, error) {
	if err := t.Refusal(); err != nil {
		return nil, err
	}
	plan := change.New(c, "Abort transaction %s", t.ID)
	if t.Hanging {
		plan.Title = "Abort the hanging transaction of " + t.Name()
	} else if t.State != kafka.TransactionOngoing {
		plan.Needless = fmt.Sprintf("The transaction of %s is being aborted already.", t.ID)
		return plan, nil
	}
	plan.Destructive, plan.TypedName = true, t.Argument()
	plan.Warnf("Its records never reach read_committed consumers, and offsets that it commits are dropped. This cannot be undone.")
	if t.Hanging {
		if err := planMarkers(ctx, c, plan, t); err != nil {
			return nil, err
		}
	} else {
		planFencing(c, plan, t)
	}
	for _, h := range t.Holds {
		before := "open"
		if h.From != cluster.Unknown {
			before = "open from offset " + human.Count(h.From)
		}
		plan.AddStep(h.String(), before, "aborted")
	}
	if unread != nil {
		plan.Warnf("It may have more partitions than are shown: %v.", unread)
	}
	return plan, nil
}

// retryPause is the wait for a coordinator that is busy with an id.
const retryPause = 100 * time.Millisecond

// stillOpen returns an error while a leader has one of the holds open.
func stillOpen(ctx context.Context, c *cluster.Cluster, t Transaction) error {
	written := slices.DeleteFunc(slices.Clone(t.Holds), func(h Hold) bool { return h.From == cluster.Unknown })
	partitions, err := leadersOf(ctx, c, written)
	if err != nil {
		return err
	}
	now, err := askLeaders(ctx, c.Kafka, partitions, func(kafka.TopicPartition) bool { return true })
	if err := kafka.Partial(err, now.refusal); err != nil {
		return err
	}
	for _, h := range written {
		if now.hold(h.TopicPartition, t.ProducerID).From == h.From {
			return fmt.Errorf("the transaction is still open in %s", h.TopicPartition)
		}
	}
	return nil
}

// leadersOf returns the partitions of the holds, in their order.
func leadersOf(ctx context.Context, c *cluster.Cluster, holds []Hold) ([]kafka.Partition, error) {
	topology, err := c.Kafka.Topics(ctx, topicsOf(holds)...)
	if err != nil {
		return nil, err
	}
	partitions := make([]kafka.Partition, len(holds))
	for i, h := range holds {
		p, found := topology.Partition(h.TopicPartition)
		if !found {
			return nil, fmt.Errorf("partition %s is no longer listed", h.TopicPartition)
		}
		partitions[i] = p
	}
	return partitions, nil
}

func topicsOf(holds []Hold) (topics []string) {
	for _, h := range holds {
		topics = append(topics, h.Topic)
	}
	return slices.Compact(topics)
}
