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

// matching returns the labels that match each word of the text, in any order: the best first, and equal ones in their own order.
func (x *actionIndex) matching(text string) []*Action {
	const atOnce = 64 // fuzzy grows its result by copying it
	words := strings.Fields(text)
	if len(words) == 0 {
		return x.actions
	}
	x.found = x.found[:0]
	for first := 0; first < len(x.labels); first += atOnce {
		for _, match := range fuzzy.FindNoSort(words[0], x.labels[first:min(first+atOnce, len(x.labels))]) {
			x.found = append(x.found, scored{first + match.Index, match.Score})
		}
	}
	for _, word := range words[1:] {
		kept := x.found[:0]
		for _, found := range x.found {
			if matches := fuzzy.FindNoSort(word, x.labels[found.position:found.position+1]); len(matches) > 0 {
				kept = append(kept, scored{found.position, found.score + matches[0].Score})
			}
		}
		x.found = kept
	}
	slices.SortStableFunc(x.found, func(a, b scored) int { return cmp.Compare(b.score, a.score) })
	// A label that was typed in full wins over any other with the same words.
	if i := slices.IndexFunc(x.found, func(s scored) bool { return x.labels[s.position] == text }); i > 0 {
		exact := x.found[i]
		x.found = slices.Insert(slices.Delete(x.found, i, i+1), 0, exact)
	}
	matches := make([]*Action, len(x.found))
	for i, match := range x.found {
		matches[i] = x.actions[match.position]
	}
	return matches
}
