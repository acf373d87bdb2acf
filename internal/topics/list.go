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

// Ranked puts the troubled topics first, the worst at the top, and healthy internal ones last.
func Ranked(state live.State) []Summary {
	var troubled, internal []Summary
	rows := make([]Summary, 0, len(state.Topics))
	for i := range state.Topics {
		row := Summary{Topic: &state.Topics[i], Health: state.Health[i]}
		switch {
		case row.Health.Troubled():
			troubled = append(troubled, row)
		case row.Internal:
			internal = append(internal, row)
		default:
			rows = append(rows, row)
		}
	}
	slices.SortStableFunc(troubled, func(a, b Summary) int { return b.Health.Severity() - a.Health.Severity() })
	return append(slices.Insert(rows, 0, troubled...), internal...)
}
