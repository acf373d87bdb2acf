package topics

import (
	"slices"

	"kwhere/internal/cluster"
	"kwhere/internal/live"
	"kwhere/kafka"
)

// Summary is one row of the list of topics.
type Summary struct {
	*kafka.Topic
	Health cluster.Health
}

// Ranked puts topics with offline partitions first, and internal ones last.
func Ranked(state live.State) []Summary {
	var offline, internal []Summary
	rows := make([]Summary, 0, len(state.Topics))
	for i := range state.Topics {
		row := Summary{&state.Topics[i], state.Health[i]}
		switch {
		case row.Health.Offline > 0:
			offline = append(offline, row)
		case row.Internal:
			internal = append(internal, row)
		default:
			rows = append(rows, row)
		}
	}
	return append(slices.Insert(rows, 0, offline...), internal...)
}
