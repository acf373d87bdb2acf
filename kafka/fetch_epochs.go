package kafka

import (
	"context"
	"fmt"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// epochMark identifies the log that a position belongs to, since offsets are reused after an unclean election. A fetch
// carries the epoch, and from Kafka 2.7 on the leader replies if its log has diverged.
type epochMark struct {
	below int64
	epoch int32 // no batch below that offset has a higher leader epoch
	exact bool  // the last of them has this one
}

func (p *fetchPosition) marked() bool { return p.next > 0 && p.mark.below == p.next }

// markStarts gives the leader's current epoch to the partitions that have read no batch yet, since under Follow they
// may wait long for one. If this fails, only the check for divergence is lost: the fetch reports the error.
func (f *fetch) markStarts(ctx context.Context) {
	unmarked := map[TopicPartition]*chunk{}
	var partitions []Partition
	for i := range f.chunks {
		if c := &f.chunks[i]; !c.answered && c.next > 0 && !c.marked() {
			unmarked[c.TopicPartition] = c
			partitions = append(partitions, Partition{TopicPartition: c.TopicPartition})
		}
	}
	if len(partitions) == 0 {
		return
	}
	reply, err := ask[*kmsg.ListOffsetsResponse](ctx, f.client, f.broker, offsetQuery{timestamp: latestTimestamp}.request(partitions))
	if err != nil {
		return
	}
	for _, t := range reply.Topics {
		for _, p := range t.Partitions {
			if c := unmarked[TopicPartition{t.Topic, p.Partition}]; c != nil && p.ErrorCode == 0 && p.Offset >= c.next {
				c.mark = epochMark{below: c.next, epoch: p.LeaderEpoch}
			}
		}
	}
}

// diverge handles a reply that says that the logs have diverged. theirs is the leader's newest epoch up to ours, and
// its end offset. That is harmless only if our epoch was a guess in which nothing was written.
func (c *chunk) diverge(theirs kmsg.FetchResponseTopicPartitionDivergingEpoch) {
	if !c.mark.exact && theirs.EndOffset >= c.next && theirs.Epoch < c.mark.epoch { // nothing was written in ours
		c.mark.epoch = theirs.Epoch
		return
	}
	c.err = cutBack(min(theirs.EndOffset, c.next-1))
}

func cutBack(to int64) error {
	return finalError{fmt.Errorf("the partition was cut back to offset %d or before: %w", to, ErrCutBack)}
}
