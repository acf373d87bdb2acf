package groups

import (
	"testing"

	"kwhere/kafka"
)

func TestPartitionList(t *testing.T) {
	var partitions []kafka.TopicPartition
	for _, n := range []int32{0, 1, 2, 5, 7, 8} {
		partitions = append(partitions, kafka.TopicPartition{Topic: "a", Partition: n})
	}
	if got := partitionList(append(partitions, kafka.TopicPartition{Topic: "b", Partition: 9})); got != "a 0-2,5,7-8 · b 9" {
		t.Error(got)
	}
}
