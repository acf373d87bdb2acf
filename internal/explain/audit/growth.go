package audit

import (
	"fmt"
	"slices"

	"kwhere/internal/explain/evidence"
)

// Growth is what adding partitions would do to the keys.
type Growth struct {
	To int
	// Keys and Records are the shares of the distinct keys, and of their records, that would go elsewhere.
	Keys, Records float64
	// Assumed says that the sample shows no partitioner, so this is for murmur2.
	Assumed bool
}

// CheckGrowth refuses a count that a topic cannot grow to.
func CheckGrowth(partitions, to int) error {
	const maxPartitions = 1_000_000
	if to <= partitions || to > maxPartitions {
		return fmt.Errorf("the topic can only grow: give a count from %d to %d", partitions+1, maxPartitions)
	}
	return nil
}

// Grow hashes the sampled keys over a count that [CheckGrowth] accepts, each by its own partitioner.
func (r *Report) Grow(to int) Growth {
	var usual Route
	if i := slices.IndexFunc(r.Routes, func(route Route) bool { return route.Partitions > 1 }); i >= 0 {
		usual = r.Routes[i]
	}
	var keys, moved, records float64
	for _, key := range r.keys {
		for _, p := range key.partitions {
			route, fits := r.routeOf(key, p.partition)
			if !fits || route.Partitions == 1 { // one partition shows no hash
				route = usual
			}
			hash := key.hashes[route.hash]
			records += p.records
			if hash%uint32(len(r.Loads)) != hash%uint32(to) {
				keys, moved = keys+1/float64(len(key.partitions)), moved+p.records
			}
		}
	}
	return Growth{To: to, Keys: ratio(keys, float64(len(r.keys))), Records: ratio(moved, records), Assumed: len(r.clients()) == 0}
}

// GrowthLine says how many keys would move.
func (r *Report) GrowthLine(g Growth) evidence.Line {
	line := evidence.Line{Label: "growth", Text: fmt.Sprintf("%d partitions would move no key, as none was seen", g.To)}
	if r.Keys == 0 {
		return line
	}
	line.Text = fmt.Sprintf("%d partitions would move %s of the keys", g.To, evidence.Percent(g.Keys))
	line.Aside = evidence.Percent(g.Records) + " of keyed records"
	if g.Assumed {
		line.Aside += ", if murmur2 routes them"
	}
	return line
}
