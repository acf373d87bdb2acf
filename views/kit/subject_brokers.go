package kit

import "kwhere/internal/topics"

// Drain is the plan to move every replica off a broker.
type Drain struct{ Broker int32 }

// Balance is the plan to even out the brokers and spread partitions over the racks, in some topics or in all.
type Balance struct{ Topics []string }

// Election is the plan to elect the preferred leaders of some topics, or of all.
type Election struct{ Topics []string }

// Moves are the reassignments of the whole cluster.
type Moves struct {
	// Started, if set, is awaited whichever screen is in view, so that its throttle is cleared.
	Started   *topics.Reassignment
	Throttled bool
}

// Throttle is the plan to change the rate of all moves under way.
type Throttle struct{}
