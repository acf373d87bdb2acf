package sim

import "github.com/twmb/franz-go/pkg/kmsg"

// amendEpochEnds has an earlier epoch end with the log while the new leader has written nothing. Kafka notes an epoch at
// the election, and kfake only with its first batch.
func (c *Cluster) amendEpochEnds(_ exchange, req *kmsg.OffsetForLeaderEpochRequest, resp *kmsg.OffsetForLeaderEpochResponse) {
	type place struct {
		topic     string
		partition int32
	}
	asked := map[place]int32{}
	for _, t := range req.Topics {
		for _, p := range t.Partitions {
			asked[place{t.Topic, p.Partition}] = p.LeaderEpoch
		}
	}
	for _, t := range resp.Topics {
		for i, p := range t.Partitions {
			if p.ErrorCode != 0 || p.LeaderEpoch >= 0 {
				continue
			}
			epoch := asked[place{t.Topic, p.Partition}]
			if stored := c.Kafka.PartitionInfo(t.Topic, p.Partition); stored != nil && 0 <= epoch && epoch < stored.Epoch {
				t.Partitions[i].LeaderEpoch, t.Partitions[i].EndOffset = epoch, stored.HighWatermark
			}
		}
	}
}
