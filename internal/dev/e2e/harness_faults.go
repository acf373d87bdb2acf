package e2e

import (
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// activeController asks the quorum under KRaft, where Metadata names any broker as the controller.
func (c *cluster) activeController(t *testing.T) int32 {
	t.Helper()
	if !c.kraft() {
		metadata, err := c.admin(t).BrokerMetadata(stepContext(t))
		must(t, err)
		return metadata.Controller
	}
	request := kmsg.NewPtrDescribeQuorumRequest()
	request.Topics = []kmsg.DescribeQuorumRequestTopic{{Topic: "__cluster_metadata",
		Partitions: make([]kmsg.DescribeQuorumRequestTopicPartition, 1)}}
	quorum, err := request.RequestWith(stepContext(t), c.client(t))
	must(t, err)
	return quorum.Topics[0].Partitions[0].LeaderID
}
