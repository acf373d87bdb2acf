package kafka

import (
	"context"
	"sync"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// Producer is what a partition's leader remembers of an idempotent or transactional producer.
// It forgets one that has not written there for producer.id.expiration.ms, a day by default.
type Producer struct {
	ID    int64
	Epoch int32
	// LastTimestamp is that of its last batch or marker, in Unix milliseconds. Only a marker's is the broker's time.
	LastTimestamp int64
	// OpenFrom is the first offset of its open transaction, or -1.
	OpenFrom int64
	// CoordinatorEpoch is that of its last marker here, or -1.
	CoordinatorEpoch int32
}

// Producers returns the producers of each partition that answers, with one request to each leader. It needs Read on
// the topics. Before Kafka 2.8 its error matches [errors.ErrUnsupported].
func (c *Client) Producers(ctx context.Context, partitions []Partition) (map[TopicPartition][]Producer, error) {
	var failures []error
	requests := map[int32]*kmsg.DescribeProducersRequest{}
	for _, p := range partitions {
		if p.Offline() {
			failures = append(failures, &OfflineError{p.TopicPartition})
			continue
		}
		if requests[p.Leader] == nil {
			requests[p.Leader] = kmsg.NewPtrDescribeProducersRequest()
		}
		req := requests[p.Leader]
		if n := len(req.Topics); n == 0 || req.Topics[n-1].Topic != p.Topic {
			req.Topics = append(req.Topics, kmsg.NewDescribeProducersRequestTopic())
		}
		topic := &req.Topics[len(req.Topics)-1]
		topic.Topic, topic.Partitions = p.Topic, append(topic.Partitions, p.Partition)
	}
	var mu sync.Mutex
	producers := map[TopicPartition][]Producer{}
	unanswered := askEach(requests, func(leader int32, req *kmsg.DescribeProducersRequest) error {
		reply, err := ask[*kmsg.DescribeProducersResponse](ctx, c, leader, req)
		if err != nil {
			return err
		}
		mu.Lock()
		defer mu.Unlock()
		for _, t := range reply.Topics {
			for _, p := range t.Partitions {
				if err := codeError(p.ErrorCode, "Read", "topic "+t.Topic, p.ErrorMessage); err != nil {
					failures = append(failures, err)
					continue
				}
				active := make([]Producer, len(p.ActiveProducers))
				for i, a := range p.ActiveProducers {
					active[i] = Producer{a.ProducerID, a.ProducerEpoch, a.LastTimestamp, a.CurrentTxnStartOffset, a.CoordinatorEpoch}
				}
				producers[TopicPartition{t.Topic, p.Partition}] = active
			}
		}
		return nil
	})
	return producers, Partial(append(unanswered, failures...)...)
}
