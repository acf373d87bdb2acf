package transactions

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"kwhere/internal/cluster"
	"kwhere/kafka"
)

// ProducersCaveat says whom no list of producers has.
const ProducersCaveat = "Kafka remembers only idempotent and transactional producers, for a day after their last write by default"

// Producer is one producer in one partition.
type Producer struct {
	kafka.TopicPartition
	kafka.Producer
	// TransactionalID is empty if no coordinator names one.
	TransactionalID string
}

// Writers are the producers that a topic's leaders remember.
type Writers struct {
	// Producers are by partition, with the latest writer first.
	Producers []Producer
	// NamesErr says why a producer that lacks a transactional id here may still have one.
	NamesErr error
}

// ReadWriters returns what it could read with a [*kafka.PartialError], and another error if no leader answers.
func ReadWriters(ctx context.Context, c *cluster.Cluster, name string) (w Writers, err error) {
	topic, _, err := c.LiveTopic(ctx, name)
	if err != nil {
		return w, err
	}
	byPartition, err := producersOf(ctx, c.Kafka, topic.Partitions)
	if len(byPartition) == 0 {
		return w, cluster.WithoutPartial(err)
	}
	names := map[int64]string{}
	for p, producers := range byPartition {
		for _, producer := range producers {
			w.Producers, names[producer.ID] = append(w.Producers, Producer{TopicPartition: p, Producer: producer}), ""
		}
	}
	w.NamesErr = nameProducers(ctx, c.Kafka, names)
	for i := range w.Producers {
		w.Producers[i].TransactionalID = names[w.Producers[i].ID]
	}
	slices.SortFunc(w.Producers, func(a, b Producer) int {
		return cmp.Or(cmp.Compare(a.Partition, b.Partition), cmp.Compare(b.LastTimestamp, a.LastTimestamp), cmp.Compare(a.ID, b.ID))
	})
	return w, kafka.Partial(err)
}

// nameProducers fills in transactional ids. It fails only if some producer is left without one, and may have one.
func nameProducers(ctx context.Context, client *kafka.Client, names map[int64]string) error {
	if len(names) == 0 {
		return nil
	}
	listed, err := client.Transactions(ctx, kafka.TransactionFilter{ProducerIDs: slices.Collect(maps.Keys(names))})
	for _, t := range listed {
		names[t.ProducerID] = t.ID
	}
	switch {
	case len(listed) == len(names):
		return nil
	case err != nil:
		return err
	}
	return client.SeesAllTransactions(ctx)
}
