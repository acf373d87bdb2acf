package kafka

import (
	"context"
	"fmt"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// epochMark names the log that a place is in, since offsets are used again after an unclean
// election. Sent its epoch with a fetch, a leader from Kafka 2.7 on says if its log is another.
type epochMark struct {
	below int64
	epoch int32 // no batch below that offset has a higher leader epoch
	exact bool  // the last of them has this one
}

func (p *place) marked() bool { return p.next > 0 && p.mark.below == p.next }

// markStarts takes the leader's own epoch for those that have read no batch, and may
// wait long for one. A failure costs only the check: the fetch reports its cause.
func (f *fetch) markStarts(ctx context.Context) {
	unmarked := map[TopicPartition]*chunk{}
	var partitions []Partition
	for i := range f.chunks {
		if c := &f.chunks[i]; !c.answered && c.next > 0 && !c.marked() {
			unmarked[c.TopicPartition], partitions = c, append(partitions, Partition{TopicPartition: c.TopicPartition})
		}
	}
	if len(partitions) == 0 {
		return
	}
	reply, err := ask[*kmsg.ListOffsetsResponse](ctx, f.client, f.broker, offsetQuery{timestamp: latestMark}.request(partitions))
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

// diverge takes in the leader's newest epoch up to ours, and where that ends.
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
