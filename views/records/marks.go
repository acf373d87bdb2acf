package records

import (
	"slices"

	"kwhere/ui"
	"kwhere/views/kit"
)

// onMarked has the keys of links on one record take the marked records instead, where a feature offers that.
func (l *list) onMarked(h host, actions []ui.Action) []ui.Action {
	var set kit.Records
	for _, row := range l.table.Marked() {
		if !row.Batch.Control {
			set.Records = append(set.Records, h.subject(row))
		}
	}
	if len(set.Records) == 0 {
		return actions
	}
	for _, link := range h.holding(h.Links(set)...) {
		if i := slices.IndexFunc(actions, func(a ui.Action) bool { return slices.Equal(a.Keys, link.Keys) }); i >= 0 {
			actions[i] = link
		}
	}
	return actions
}
