package views

import (
	"fmt"

	"kwhere/internal/cluster"
	"kwhere/internal/live"
	"kwhere/kafka"
	"kwhere/ui"
)

// lastOwners has the members of each group as they were before its rebalance hid their assignments.
type lastOwners map[cluster.GroupKey][]kafka.Member

// apply returns the topic's readers, with the last owners in the claims of those that hide theirs.
func (last *lastOwners) apply(traffic live.Traffic) []cluster.Ownership {
	next, readers := lastOwners{}, make([]cluster.Ownership, len(traffic.Readers))
	for i, reader := range traffic.Readers {
		members := reader.Members
		if reader.AssignmentsHidden() {
			if members = (*last)[reader.Key()]; members != nil {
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

func ownerCell(r partitionRow) ui.Text {
	if r.reader == nil {
		return nil
	}
	if owners := r.claim.Owners; len(owners) > 0 {
		name := cluster.MemberName(owners[0])
		switch {
		case r.reader.AssignmentsHidden():
			return ui.Dim(name + "?")
		case len(owners) > 1:
			return ui.Plain(fmt.Sprintf("%s +%d", name, len(owners)-1))
		}
		return ui.Plain(name)
	}
	switch {
	case r.claim.WaitsFor != nil:
		return ui.Warning("waits for " + cluster.MemberName(*r.claim.WaitsFor))
	case r.reader.Err != nil:
		return missing(r.reader.Err)
	case r.reader.Rebalancing():
		return ui.Warning("rebalancing")
	}
	for _, member := range r.reader.Members {
		if member.Err != nil {
			return missing(member.Err)
		}
	}
	return ui.Dim("nobody")
}
