// Package txn ends the transactions that the demo and the tests write with franz-go.
package txn

import (
	"context"

	"github.com/twmb/franz-go/pkg/kgo"
)

// End is the client's EndTransaction, made safe right after its first record to a topic.
// franz-go sends that record before it has stored the topic's partitions. Until it has,
// EndTransaction finds none in the transaction, and returns nil with it still open.
func End(ctx context.Context, client *kgo.Client, how kgo.TransactionEndTry) error {
	client.PurgeTopicsFromProducing("") // no such topic: this only waits for the goroutine that stores them
	return client.EndTransaction(ctx, how)
}
