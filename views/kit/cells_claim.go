package kit

import (
	"fmt"

	"kwhere/internal/cluster"
	"kwhere/kafka"
	"kwhere/ui"
)

// OwnerCell names the member that has a partition. A nil reader is no group.
func OwnerCell(reader *cluster.Ownership, claim cluster.Claim) ui.Text {
	if reader == nil {
		return nil
	}
	if owners := claim.Owners; len(owners) > 0 {
		name := cluster.MemberName(owners[0])
		switch {
		case reader.AssignmentsHidden():
			return ui.Dim(name + "?")
		case len(owners) > 1:
			return ui.Plain(fmt.Sprintf("%s +%d", name, len(owners)-1))
		}
		return ui.Plain(name)
	}
	switch {
	case claim.WaitsFor != nil:
		return ui.Warning("waits for " + cluster.MemberName(*claim.WaitsFor))
	case reader.Err != nil:
		return Missing(reader.Err)
	case reader.Rebalancing():
		return ui.Warning("rebalancing")
	}
	for _, member := range reader.Members {
		if member.Err != nil {
			return Missing(member.Err)
		}
	}
	return ui.Dim("nobody")
}

// LagCell is how far a group is behind in a partition. A nil reader is no group.
func LagCell(reader *cluster.Ownership, claim cluster.Claim) ui.Text {
	switch lag, known := claim.Lag(); {
	case reader == nil:
		return nil
	case known && lag == 0:
		return ui.Dim("0")
	case known && lag < 0:
		return ui.Warning("past end")
	case known:
		return Count(lag)
	case claim.CommitUnread || claim.Committed != cluster.Unknown:
		return ui.Dim("?")
	case reader.Type == kafka.ShareGroup:
		return ui.Dim("not started")
	}
	return ui.Dim("no commit")
}

// LagOrder sorts a column of [LagCell], with an unknown lag below zero.
func LagOrder(claim cluster.Claim) int64 {
	if lag, known := claim.Lag(); known {
		return lag
	}
	return -1
}
