package audit

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"kwhere/kafka/partitioner"
)

// Route is a hash and a partition count by which some of the keys were placed.
type Route struct {
	hash int // an index into hashing
	// Partitions is below the topic's count if the topic has grown since. At 1 the hash is unknown.
	Partitions int
	// Share is of the keyed records, less what would agree by chance.
	Share float64
	// Newest is the time of the last record that only this route explains.
	Newest time.Time
}

// Partitioner is the route's hash.
func (r Route) Partitioner() partitioner.Kind { return hashing[r.hash] }

func (r Route) String() string {
	if r.Partitions == 1 {
		return "partition 0 only"
	}
	return fmt.Sprintf("%s mod %d", r.Partitioner(), r.Partitions)
}

func (r Route) fits(key *keyTally, partition int32) bool {
	return key.hashes[r.hash]%uint32(r.Partitions) == uint32(partition)
}

// Routing is which partitioners explain the keys.
type Routing struct {
	// Conclusive is false if the sample cannot tell: there are too few keys, or one partition.
	Conclusive bool
	// Routes explain more keys than chance would. The largest share is first.
	Routes []Route
	// Unexplained is the share of keyed records that none of them placed.
	Unexplained float64
	// Agreement is the share that lies where each partitioner would put it now, chance included.
	Agreement map[partitioner.Kind]float64
}

// Share is a partitioner's share of the keyed records, at whatever partition count.
func (r Routing) Share(kind partitioner.Kind) (share float64) {
	for _, route := range r.Routes {
		if route.Partitioner() == kind && route.Partitions > 1 {
			share += route.Share
		}
	}
	return min(share, 1)
}

// routeOf returns the likeliest route by which a key came to a partition.
func (r Routing) routeOf(key *keyTally, partition int32) (Route, bool) {
	if i := slices.IndexFunc(r.Routes, func(route Route) bool { return route.fits(key, partition) }); i >= 0 {
		return r.Routes[i], true
	}
	return Route{}, false
}

// placement is a key in a partition. It counts as one trial, however many records it has.
type placement struct {
	key *keyTally
	partitionTally
}

func explainRouting(keys []*keyTally, partitions int) Routing {
	// With this many placements, a partitioner that made most of them would have shown.
	const minPlacements = 24
	var all []placement
	for _, key := range keys {
		for _, p := range key.partitions {
			all = append(all, placement{key, p})
		}
	}
	r := Routing{Agreement: agreement(all, partitions)}
	if partitions == 1 {
		return r
	}
	r.Routes = findRoutes(all, partitions)
	r.Conclusive = len(r.Routes) > 0 || len(all) >= minPlacements
	if r.Conclusive {
		r.estimateShares(all, partitions)
		slices.SortStableFunc(r.Routes, func(a, b Route) int { return cmp.Compare(b.Share, a.Share) })
	}
	return r
}

func agreement(all []placement, partitions int) map[partitioner.Kind]float64 {
	shares := map[partitioner.Kind]float64{}
	for hash, kind := range hashing {
		var agreeing, records float64
		for _, p := range all {
			records += p.records
			if (Route{hash: hash, Partitions: partitions}).fits(p.key, p.partition) {
				agreeing += p.records
			}
		}
		if records > 0 {
			shares[kind] = agreeing / records
		}
	}
	return shares
}

// estimateShares finds the shares that make the sample likeliest, by expectation
// maximisation. A record that several routes explain is divided among them, and
// with the rest, which is taken to be placed at random.
func (r *Routing) estimateShares(all []placement, partitions int) {
	const steps = 300
	byFit, records := r.recordsByFit(all)
	rest := len(r.Routes)
	shares := slices.Repeat([]float64{1}, rest+1)
	if byFit[0] == 0 {
		shares[rest] = 0
	}
	for range steps {
		next := make([]float64, len(shares))
		for fit, count := range byFit {
			likelihoods, sum := make([]float64, len(shares)), shares[rest]/float64(partitions)
			likelihoods[rest] = sum
			for i := range r.Routes {
				if fit&(1<<i) != 0 {
					likelihoods[i], sum = shares[i], sum+shares[i]
				}
			}
			for i, likelihood := range likelihoods {
				next[i] += count / records * ratio(likelihood, sum)
			}
		}
		if slices.Equal(shares, next) {
			break
		}
		shares = next
	}
	for i := range r.Routes {
		r.Routes[i].Share = shares[i]
	}
	r.Unexplained = shares[rest]
}

// recordsByFit counts the records by the set of routes that explain them, a bit
// for each route. It also dates the routes.
func (r *Routing) recordsByFit(all []placement) (byFit []float64, records float64) {
	byFit = make([]float64, 1<<len(r.Routes))
	newest := make([]int64, len(byFit))
	for _, p := range all {
		fit := 0
		for i, route := range r.Routes {
			if route.fits(p.key, p.partition) {
				fit |= 1 << i
			}
		}
		byFit[fit], newest[fit], records = byFit[fit]+p.records, max(newest[fit], p.newest), records+p.records
	}
	for i := range r.Routes {
		r.Routes[i].Newest = timeOf(newest[1<<i])
	}
	return byFit, records
}

func timeOf(timestamp int64) time.Time {
	if timestamp <= 0 {
		return time.Time{}
	}
	return time.UnixMilli(timestamp)
}
