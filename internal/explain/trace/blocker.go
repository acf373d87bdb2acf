package trace

import (
	"context"
	"fmt"

	"kwhere/kafka"
)

// Blocker is the oldest open transaction of a partition, which read_committed consumers cannot get past.
type Blocker struct {
	FirstOffset int64
	// ProducerID is -1, and TransactionalID empty, if the brokers do not tell.
	ProducerID      int64
	TransactionalID string
}

// String names the transaction as well as it is known.
func (b Blocker) String() string {
	name := "the open transaction"
	if b.TransactionalID != "" {
		name += " " + b.TransactionalID
	}
	if b.ProducerID >= 0 {
		name += fmt.Sprint(" of producer ", b.ProducerID)
	}
	return fmt.Sprint(name, " from offset ", b.FirstOffset)
}

// blocker returns the transaction that keeps read_committed consumers from the offset, or nil.
// It asks again only when the last stable offset has moved, or the producer was not told.
func (t Trace) blocker(ctx context.Context, client *kafka.Client, brokers []kafka.Broker) *Blocker {
	if t.State != Present || t.Offset < t.Stable || t.Stable == t.End {
		return nil
	}
	if last := t.Blocker; last != nil && last.ProducerID >= 0 && max(last.FirstOffset, t.Start) == t.Stable {
		return last
	}
	b := &Blocker{FirstOffset: t.Stable, ProducerID: -1}
	// The offset alone says that there is one, so its names are left out if they are denied or the broker is too old.
	open, _ := client.OpenTransactions(ctx, t.Partition)
	if len(open) > 0 && open[0].FirstOffset <= t.Offset {
		b.FirstOffset, b.ProducerID = open[0].FirstOffset, open[0].ProducerID
		b.TransactionalID, _ = client.TransactionalID(ctx, brokers, b.ProducerID)
	}
	return b
}
