package sim

import (
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

func (c *Cluster) produced(x exchange, req *kmsg.ProduceRequest, resp *kmsg.ProduceResponse) {
	c.wake()
	if !x.diverted {
		return
	}
	for _, rt := range req.Topics {
		if c.topicOf(rt).isInternal() {
			refused := kmsg.ProduceResponseTopic{Topic: rt.Topic, TopicID: rt.TopicID}
			for _, rp := range rt.Partitions {
				p := kmsg.NewProduceResponseTopicPartition()
				p.Partition, p.BaseOffset, p.ErrorCode = rp.Partition, -1, kerr.InvalidTopicException.Code
				refused.Partitions = append(refused.Partitions, p)
			}
			resp.Topics = append(resp.Topics, refused)
		}
	}
}

// divertProduce takes out writes to __consumer_offsets, which Kafka refuses.
// Without a journal they pass, so that a test can make that topic by hand.
func (c *Cluster) divertProduce(x exchange, req *kmsg.ProduceRequest) kmsg.Request {
	standIn := *req
	standIn.Topics = nil
	for _, rt := range req.Topics {
		t := c.topicOf(rt)
		c.keepOnDisk(t)
		if !t.isInternal() || c.groups == nil || x.clientID == syncerClientID {
			standIn.Topics = append(standIn.Topics, rt)
		}
	}
	if len(standIn.Topics) == len(req.Topics) {
		return nil
	}
	return &standIn
}

func (c *Cluster) topicOf(rt kmsg.ProduceRequestTopic) *topic {
	if rt.Topic == "" {
		return c.topicsByID[rt.TopicID]
	}
	return c.topics[rt.Topic]
}
