package audit

import (
	"math"
	"slices"
)

const (
	// falseAlarmRate bounds how often chance alone may name a route.
	falseAlarmRate = 0.001
	maxRoutes      = 6
	// maxPlacementsTried bounds the work of trying every earlier count on a topic with many partitions.
	maxPlacementsTried = 3000
)

// findRoutes takes the route that is least likely to fit by chance, removes the placements that it
// explains, and repeats that with the rest.
func findRoutes(all []placement, partitions int) (routes []Route) {
	for left := slices.Clone(all); len(left) > 0 && len(routes) < maxRoutes; {
		found := bestRoute(spread(left, maxPlacementsTried), partitions)
		if found == nil {
			found = coveringRoutes(left, partitions, routes)
		}
		if found == nil {
			break
		}
		routes = append(routes, found...)
		left = slices.DeleteFunc(left, func(p placement) bool { return p.explainedBy(found) })
	}
	return routes
}

func (p placement) explainedBy(routes []Route) bool {
	return slices.ContainsFunc(routes, func(r Route) bool { return r.fits(p.key, p.partition) })
}

// spread returns at most n placements, evenly spaced.
func spread(all []placement, n int) []placement {
	if len(all) <= n {
		return all
	}
	some := make([]placement, n)
	for i := range some {
		some[i] = all[int64(i)*int64(len(all))/int64(n)]
	}
	return some
}

// bestRoute returns one route or none. An earlier partition count needs stronger evidence, since so many are tried.
func bestRoute(left []placement, partitions int) (best []Route) {
	bestSurprise := 0.0
	for count := partitions; count >= 2; count-- {
		threshold := -math.Log(falseAlarmRate)
		if count < partitions {
			threshold += math.Log(float64(len(hashing) * partitions))
		}
		for hash := range hashing {
			route, fitting, possible := Route{hash: hash, Partitions: count}, 0, 0
			for _, p := range left {
				if int(p.partition) < count {
					possible++
					if route.fits(p.key, p.partition) {
						fitting++
					}
				}
			}
			if s := surprise(fitting, possible, 1/float64(count)); s >= threshold && s > bestSurprise {
				best, bestSurprise = []Route{route}, s
			}
		}
	}
	return best
}

// surprise is Chernoff's bound: the probability of that many hits by chance is below e^-surprise.
func surprise(hits, trials int, chance float64) float64 {
	rate := ratio(float64(hits), float64(trials))
	if rate <= chance {
		return 0
	}
	s := float64(hits) * math.Log(rate/chance)
	if hits < trials {
		s += float64(trials-hits) * math.Log((1-rate)/(1-chance))
	}
	return s
}

// coveringRoutes tries explanations that are too weak for bestRoute to see, and
// so must explain everything that is left.
func coveringRoutes(left []placement, partitions int, known []Route) []Route {
	covers := func(routes ...Route) bool {
		return !slices.ContainsFunc(left, func(p placement) bool { return !p.explainedBy(routes) })
	}
	unlikely := func(chance float64) bool {
		return surprise(len(left), len(left), chance) >= -math.Log(falseAlarmRate/3)
	}
	// A client that was seen before the topic grew is expected after it.
	for _, earlier := range known {
		if now := (Route{hash: earlier.hash, Partitions: partitions}); covers(now) {
			return []Route{now}
		}
	}
	miss := 1 - 1/float64(partitions)
	if first := (Route{Partitions: 1}); covers(first) && unlikely(1-miss) {
		return []Route{first}
	}
	for i := range hashing {
		pair := []Route{{hash: i, Partitions: partitions}, {hash: (i + 1) % len(hashing), Partitions: partitions}}
		if covers(pair...) && !covers(pair[0]) && !covers(pair[1]) && unlikely(1-miss*miss) {
			return pair
		}
	}
	return nil
}
