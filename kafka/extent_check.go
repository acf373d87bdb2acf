package kafka

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kwhere/internal/wait"
)

// CheckExtents finds out whether offsets that were looked up in a topic still name the same records.
// It returns a [*ReadError] for each partition that has since been cut back or created again, and another error
// where it cannot tell within the client's timeout.
func (c *Client) CheckExtents(ctx context.Context, before Topic, extents map[TopicPartition]Extent) error {
	check := extentCheck{client: c, before: before, extents: extents, doubts: map[TopicPartition]error{}}
	backoff := wait.Backoff{Min: 25 * time.Millisecond, Max: time.Second}
	deadline := time.Now().Add(c.pool.Timeout())
	which := slices.SortedFunc(maps.Keys(extents), TopicPartition.Compare)
	for attempt := 1; ; attempt++ {
		topic, err := c.Topic(ctx, before.Name)
		if err != nil {
			return Partial(append(check.failures,
				fmt.Errorf("cannot tell whether topic %s is still the one that was read: %w", before.Name, err))...)
		}
		askEach(check.elected(topic, which), func(leader int32, share []TopicPartition) error {
			check.ask(ctx, leader, share)
			return nil
		})
		which = slices.SortedFunc(maps.Keys(check.doubts), TopicPartition.Compare)
		if len(which) == 0 || time.Now().After(deadline) || !wait.Sleep(ctx, backoff.Delay(attempt)) {
			break
		}
	}
	for _, p := range which {
		check.failures = append(check.failures, cannotTell(p, check.doubts[p]))
	}
	return Partial(check.failures...)
}

func cannotTell(which TopicPartition, cause error) error {
	return fmt.Errorf("cannot tell whether the new leader of %s has the records that were read: %w", which, cause)
}

// extentCheck is one call of CheckExtents.
type extentCheck struct {
	client  *Client
	before  Topic
	extents map[TopicPartition]Extent

	mu sync.Mutex
	// doubts has the partitions whose new leader has not answered yet, and why.
	doubts   map[TopicPartition]error
	failures []error
}

// elected returns, by leader, the partitions that have had an election. One that is in doubt stays so whatever the
// metadata says, since this may come from a broker that lags.
func (c *extentCheck) elected(topic Topic, partitions []TopicPartition) map[int32][]TopicPartition {
	recreated := c.before.ID != "" && topic.ID != "" && c.before.ID != topic.ID
	byLeader := map[int32][]TopicPartition{}
	for _, which := range partitions {
		if which.Topic != c.before.Name {
			continue
		}
		if recreated || int(which.Partition) >= len(topic.Partitions) {
			delete(c.doubts, which)
			c.failures = append(c.failures, &ReadError{Range{which, 0, NoEnd}, ErrRecreated})
			continue
		}
		// Without a leader, nobody has written other records at these offsets.
		now, epoch := topic.Partitions[which.Partition], c.extents[which].Epoch
		if epoch >= 0 && now.LeaderEpoch > epoch && !now.Offline() {
			byLeader[now.Leader] = append(byLeader[now.Leader], which)
		}
	}
	return byLeader
}

// ask has a new leader say where, in its log, the epochs of the extents end.
func (c *extentCheck) ask(ctx context.Context, leader int32, partitions []TopicPartition) {
	topic := kmsg.NewOffsetForLeaderEpochRequestTopic()
	topic.Topic = c.before.Name
	for _, which := range partitions {
		p := kmsg.NewOffsetForLeaderEpochRequestTopicPartition()
		p.Partition, p.LeaderEpoch = which.Partition, c.extents[which].Epoch
		topic.Partitions = append(topic.Partitions, p)
	}
	req := kmsg.NewPtrOffsetForLeaderEpochRequest()
	req.ReplicaID, req.Topics = -1, append(req.Topics, topic)
	reply, err := ask[*kmsg.OffsetForLeaderEpochResponse](ctx, c.client, leader, req)

	c.mu.Lock()
	defer c.mu.Unlock()
	for _, which := range partitions {
		switch {
		case errors.Is(err, errors.ErrUnsupported):
			delete(c.doubts, which) // before Kafka 2.3 only brokers may ask; the reader still notices a log that has become shorter
		case err != nil:
			c.doubts[which] = err
		default:
			c.doubts[which] = fmt.Errorf("broker %d left it out of its reply", leader)
		}
	}
	if err != nil {
		return
	}
	for _, t := range reply.Topics {
		for _, p := range t.Partitions {
			if which := (TopicPartition{t.Topic, p.Partition}); c.doubts[which] != nil {
				c.judge(which, p)
			}
		}
	}
}

func (c *extentCheck) judge(which TopicPartition, answer kmsg.OffsetForLeaderEpochResponseTopicPartition) {
	delete(c.doubts, which)
	e := c.extents[which]
	switch {
	case answer.ErrorCode == kerr.TopicAuthorizationFailed.Code:
		c.failures = append(c.failures, cannotTell(which, codeError(answer.ErrorCode, "Describe", "topic "+which.Topic, nil)))
	case answer.ErrorCode != 0:
		c.doubts[which] = codeError(answer.ErrorCode, "Describe", "partition "+which.String(), nil)
	case e.HighWatermark <= e.Start: // it had no record to lose
	case answer.EndOffset < 0:
		c.doubts[which] = fmt.Errorf("it does not know where leader epoch %d ends", e.Epoch)
	case answer.EndOffset < e.HighWatermark:
		c.failures = append(c.failures, &ReadError{Range{which, answer.EndOffset, e.HighWatermark}, ErrCutBack})
	}
}
