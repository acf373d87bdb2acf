// Package suggest finds what a mistyped name may have meant.
package suggest

import (
	"cmp"
	"slices"
	"strings"
)

// Nearest returns up to three of the known names that are an edit or two away from typed, or contain it, the closest first.
func Nearest(typed string, known []string) []string {
	const maxSuggestions = 3
	lower := strings.ToLower(typed)
	tolerance := min(1+len(lower)/6, 3)
	distances := map[string]int{}
	var near []string
	for _, name := range known {
		candidate := strings.ToLower(name)
		distance := tolerance + 1
		if gap := len(candidate) - len(lower); -tolerance <= gap && gap <= tolerance {
			distance = min(distance, editDistance(lower, candidate))
		}
		if name != typed && (distance <= tolerance || len(lower) > 2 && strings.Contains(candidate, lower)) {
			distances[name], near = distance, append(near, name)
		}
	}
	slices.SortStableFunc(near, func(a, b string) int { return cmp.Compare(distances[a], distances[b]) })
	return near[:min(len(near), maxSuggestions)]
}

// Question is " (did you mean a or b?)", or empty.
func Question(typed string, known []string) string {
	near := Nearest(typed, known)
	if len(near) == 0 {
		return ""
	}
	return " (did you mean " + strings.Join(near, " or ") + "?)"
}

// editDistance counts the insertions, deletions, changes and swaps of neighbours between two names.
func editDistance(a, b string) int {
	before, previous, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range previous {
		previous[j] = j
	}
	for i := 1; i <= len(a); i++ {
		row[0] = i
		for j := 1; j <= len(b); j++ {
			row[j] = min(previous[j], row[j-1], previous[j-1]) + 1
			if a[i-1] == b[j-1] {
				row[j] = previous[j-1]
			} else if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
				row[j] = min(row[j], before[j-2]+1)
			}
		}
		before, previous, row = previous, row, before
	}
	return previous[len(b)]
}
