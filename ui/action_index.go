package ui

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sahilm/fuzzy"
)

// actionIndex finds actions by their labels. It has every topic, and is searched at each key.
type actionIndex struct {
	actions []*Action
	labels  []string // in one block of memory: scattered ones cost a cache miss each
	found   []scored // reused
}

type scored struct{ position, score int }

func newActionIndex(actions []*Action) *actionIndex {
	labels := make([]string, len(actions))
	for i, action := range actions {
		labels[i] = action.Label
	}
	block := strings.Join(labels, "")
	for i, label := range labels {
		labels[i], block = block[:len(label)], block[len(label):]
	}
	return &actionIndex{actions: actions, labels: labels}
}

// matching returns the best match first, and equal ones in their own order.
func (x *actionIndex) matching(text string) []*Action {
	const atOnce = 64 // fuzzy grows its result by copying it
	if text == "" {
		return x.actions
	}
	x.found = x.found[:0]
	for first := 0; first < len(x.labels); first += atOnce {
		for _, match := range fuzzy.FindNoSort(text, x.labels[first:min(first+atOnce, len(x.labels))]) {
			x.found = append(x.found, scored{first + match.Index, match.Score})
		}
	}
	slices.SortStableFunc(x.found, func(a, b scored) int { return cmp.Compare(b.score, a.score) })
	matches := make([]*Action, len(x.found))
	for i, match := range x.found {
		matches[i] = x.actions[match.position]
	}
	return matches
}
