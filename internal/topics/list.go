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
	// Folded is set for a row that stands for several topics; see [Fold]. Its Topic has only a name, such as "prod.shop.*".
	Folded []Summary
}

// Ranked puts the worst topics first and, among equally healthy ones, the internal ones last.
func Ranked(state live.State) []Summary {
	rows := make([]Summary, 0, len(state.Topics))
	for _, internal := range []bool{false, true} {
		for i := range state.Topics {
			if state.Topics[i].Internal == internal {
				rows = append(rows, Summary{Topic: &state.Topics[i], Health: state.Health[i]})
			}
		}
	}
	slices.SortStableFunc(rows, func(a, b Summary) int { return b.Health.Severity() - a.Health.Severity() })
	return rows
}
