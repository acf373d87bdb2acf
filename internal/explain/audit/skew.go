package audit

import (
	"cmp"
	"slices"
)

// Load is one partition's part of the topic.
type Load struct {
	// Records is an estimate, unless every record was read or every offset has one.
	Records, Share float64
	// Unread says that some of the partition could not be read.
	Unread bool
}

// Skew compares the partitions.
type Skew struct {
	Busiest, Quietest int
	// Ratio is the busiest partition's records over the mean.
	Ratio float64
	// Uneven says that it has twice the mean of the others, in a topic with enough in it to tell.
	Uneven bool
}

// Skew reports false if there is nothing to compare, or a partition is unread: that may be the busiest.
// Busiest and Quietest are then of the others.
func (r *Report) Skew() (Skew, bool) {
	const minChoicesPerPartition = 20
	var read []int
	var records float64
	for i, load := range r.Loads {
		if !load.Unread {
			read, records = append(read, i), records+load.Records
		}
	}
	if len(read) < 2 || records == 0 {
		return Skew{}, false
	}
	byRecords := func(a, b int) int { return cmp.Compare(r.Loads[a].Records, r.Loads[b].Records) }
	s := Skew{Busiest: slices.MaxFunc(read, byRecords), Quietest: slices.MinFunc(read, byRecords)}
	if len(read) < len(r.Loads) {
		return s, false
	}
	busiest, count := r.Loads[s.Busiest].Records, float64(len(read))
	// Keyless records go to a partition a batch at a time, so a few batches are uneven by nature.
	choices := records * (1 - r.NullShare + r.NullShare/max(r.Batching.Records, 1))
	s.Ratio, s.Uneven = busiest*count/records, choices >= minChoicesPerPartition*count && busiest >= 2*(records-busiest)/(count-1)
	return s, true
}
