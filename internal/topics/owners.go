package topics

import (
	"kwhere/internal/cluster"
	"kwhere/kafka"
)

// lastOwners has the members of each group as they were before its rebalance hid their assignments.
type lastOwners map[cluster.GroupKey][]kafka.Member

// apply returns the topic's readers, with the last owners in the claims of those that hide theirs.
func (last *lastOwners) apply(traffic Traffic) []cluster.Ownership {
	next, readers := lastOwners{}, make([]cluster.Ownership, len(traffic.Readers))
	for i, reader := range traffic.Readers {
		members := reader.Members
		if reader.AssignmentsHidden() {
			members = (*last)[reader.Key()]
			if members != nil {
				before := reader.Group
				before.Members = members
				reader.Claims = traffic.Ownership(before).Claims
			}
		}
		next[reader.Key()], readers[i] = members, reader
	}
	*last = next
	return readers
}

// PartitionClaim is a partition, and one group's claim on it.
type PartitionClaim struct {
	kafka.Partition
	// Reader is nil if no group reads the partition.
	Reader *cluster.Ownership
	Claim  cluster.Claim
}

// Claims has an entry for each partition and each group that reads it, and one for a partition that no group reads.
func (t Traffic) Claims(partitions []kafka.Partition) (claims []PartitionClaim) {
	for _, p := range partitions {
		before := len(claims)
		for i := range t.Readers {
			if claim, ok := t.Readers[i].Claim(p.TopicPartition); ok {
				claims = append(claims, PartitionClaim{p, &t.Readers[i], claim})
			}
		}
		if len(claims) == before {
			claims = append(claims, PartitionClaim{Partition: p})
		}
	}
	return claims
}
