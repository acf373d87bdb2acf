package topics

import (
	"slices"
	"strings"

	"kwhere/kafka"
)

// Fold makes one row of the topics that share a dotted prefix, and keeps the order of the rows.
// It prefers longer prefixes for as long as those cover the same topics in at most maxRows rows.
func Fold(rows []Summary, maxRows int) []Summary {
	folded := foldAfter(rows, 0)
	for {
		var finer []Summary
		for _, row := range folded {
			parts := foldAfter(row.Folded, len(row.Prefix()))
			if len(parts) == 0 || len(folded) > 1 && slices.ContainsFunc(parts, func(part Summary) bool { return part.Folded == nil }) {
				parts = []Summary{row}
			}
			finer = append(finer, parts...)
		}
		if len(finer) == len(folded) || len(finer) > maxRows && len(folded) > 1 {
			return folded
		}
		folded = finer
	}
}

// foldAfter groups topics, whose first bytes are the same, by their next word.
func foldAfter(rows []Summary, same int) (folded []Summary) {
	var groups [][]Summary
	positions := map[string]int{}
	for _, row := range rows {
		word, _, dotted := strings.Cut(row.Name[same:], ".")
		if i, known := positions[word]; dotted && known {
			groups[i] = append(groups[i], row)
			continue
		}
		if dotted {
			positions[word] = len(groups)
		}
		groups = append(groups, []Summary{row})
	}
	for _, group := range groups {
		folded = append(folded, foldOf(group))
	}
	return folded
}

func foldOf(group []Summary) Summary {
	if len(group) == 1 {
		return group[0]
	}
	fold, prefix := Summary{Folded: group}, group[0].Name+"."
	for _, row := range group {
		for !strings.HasPrefix(row.Name, prefix) {
			prefix = prefix[:strings.LastIndex(prefix[:len(prefix)-1], ".")+1]
		}
		fold.Health = fold.Health.Plus(row.Health)
	}
	fold.Topic = &kafka.Topic{Name: prefix + "*"}
	if i := slices.IndexFunc(group, func(row Summary) bool { return row.Err != nil }); i >= 0 {
		fold.Err = group[i].Err // its sums would be wrong
	}
	return fold
}

// Prefix is what the topics of a fold start with, up to a dot.
func (s Summary) Prefix() string { return strings.TrimSuffix(s.Name, "*") }

// Each returns the topics of a fold, or else the one topic.
func (s Summary) Each() []Summary {
	if s.Folded != nil {
		return s.Folded
	}
	return []Summary{s}
}

// PartitionCount is that of the topic or the whole fold.
func (s Summary) PartitionCount() (n int) {
	for _, topic := range s.Each() {
		n += len(topic.Partitions)
	}
	return n
}

// WorthPolling names the topics of the rows in view. It leaves out those of a fold that would make a poll too large.
func WorthPolling(inView []Summary) (names []string) {
	budget := maxPartitionsPolled
	for _, row := range inView {
		if row.Folded != nil {
			if row.PartitionCount() > budget {
				continue
			}
			budget -= row.PartitionCount()
		}
		for _, topic := range row.Each() {
			names = append(names, topic.Name)
		}
	}
	return names
}
