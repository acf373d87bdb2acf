package kafka

import (
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"
)

func TestAQuorumLeaderNeedsMostOfItsVoters(t *testing.T) {
	const now, longAgo, unknown = 1_000_000, 900_000, -1
	for _, c := range []struct {
		lastFetches []int64
		want        bool
	}{
		{[]int64{now}, true},
		{[]int64{now, now - 400, longAgo}, true},
		{[]int64{now, longAgo, longAgo}, false},
		{[]int64{now, now, longAgo, longAgo}, false},
		{[]int64{now, unknown, unknown}, true}, // just elected
		{[]int64{unknown, unknown, unknown}, true},
	} {
		var quorum kmsg.DescribeQuorumResponseTopicPartition
		for _, at := range c.lastFetches {
			quorum.CurrentVoters = append(quorum.CurrentVoters,
				kmsg.DescribeQuorumResponseTopicPartitionReplicaState{LastFetchTimestamp: at})
		}
		if got := hasMajority(quorum); got != c.want {
			t.Errorf("%v: got %t", c.lastFetches, got)
		}
	}
}
