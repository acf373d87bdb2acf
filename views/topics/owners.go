package topics

import (
	"kwhere/internal/cluster"
	"kwhere/internal/topics"
	"kwhere/kafka"
)

// lastOwners has the members of each group as they were before its rebalance hid their assignments.
type lastOwners map[cluster.GroupKey][]kafka.Member

// apply returns the topic's readers, with the last owners in the claims of those that hide theirs.
func (last *lastOwners) apply(traffic topics.Traffic) []cluster.Ownership {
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
