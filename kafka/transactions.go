package kafka

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// OpenTransaction is a transaction that has written to a partition and has no marker there yet.
type OpenTransaction struct {
	ProducerID int64
	// FirstOffset is that of its first record. A read_committed consumer gets nothing from there on.
	FirstOffset int64
}

// OpenTransactions asks a partition's leader, and returns the oldest first.
// Before Kafka 2.8 its error matches [errors.ErrUnsupported].
func (c *Client) OpenTransactions(ctx context.Context, p Partition) ([]OpenTransaction, error) {
	if p.Offline() {
		return nil, &OfflineError{p.TopicPartition}
	}
	topic := kmsg.NewDescribeProducersRequestTopic()
	topic.Topic, topic.Partitions = p.Topic, []int32{p.Partition}
	req := kmsg.NewPtrDescribeProducersRequest()
	req.Topics = append(req.Topics, topic)
	reply, err := ask[*kmsg.DescribeProducersResponse](ctx, c, p.Leader, req)
	if err != nil {
		return nil, err
	}
	var open []OpenTransaction
	for _, t := range reply.Topics {
		for _, part := range t.Partitions {
			if err := codeError(part.ErrorCode, "Read", "topic "+p.Topic, part.ErrorMessage); err != nil {
				return nil, err
			}
			for _, producer := range part.ActiveProducers {
				if producer.CurrentTxnStartOffset >= 0 {
					open = append(open, OpenTransaction{producer.ProducerID, producer.CurrentTxnStartOffset})
				}
			}
		}
	}
	slices.SortFunc(open, func(a, b OpenTransaction) int { return cmp.Compare(a.FirstOffset, b.FirstOffset) })
	return open, nil
}

// TransactionalID asks the brokers which transactional.id a producer id belongs to. The id is empty if none of them
// names one, as they do not for an id that this client may not describe. It needs Kafka 3.0.
func (c *Client) TransactionalID(ctx context.Context, brokers []Broker, producerID int64) (string, error) {
	requests := map[int32]*kmsg.ListTransactionsRequest{}
	for _, b := range brokers {
		requests[b.ID] = kmsg.NewPtrListTransactionsRequest()
		requests[b.ID].ProducerIDFilters = []int64{producerID}
	}
	var mu sync.Mutex
	var id string
	failures := askEach(requests, func(broker int32, req *kmsg.ListTransactionsRequest) error {
		reply, err := ask[*kmsg.ListTransactionsResponse](ctx, c, broker, req)
		if err != nil {
			return err
		}
		mu.Lock()
		defer mu.Unlock()
		for _, state := range reply.TransactionStates {
			if state.ProducerID == producerID {
				id = state.TransactionalID
			}
		}
		return codeError(reply.ErrorCode, "Describe", "the transactional ids", nil)
	})
	if id != "" {
		return id, nil
	}
	return "", Partial(failures...)
}
