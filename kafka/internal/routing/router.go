// Package routing holds what a producer remembers in order to route records without a key.
package routing

import (
	"math"
	"math/rand/v2"

	"kwhere/kafka/partitioner"
)

// Layout is what a [Router] knows of its topic at one moment.
type Layout struct {
	// Partitions counts all partitions, and is at least 1.
	Partitions int
	// Available lists the partitions that have a leader.
	Available []int32
	// Queued returns how many batches wait for a partition. [partitioner.Murmur2Uniform]
	// prefers short queues; if Queued is nil, all are equally likely.
	Queued func(partition int32) int
}

// among returns how many partitions a keyless record may go to.
func (l Layout) among() int {
	if len(l.Available) == 0 {
		return l.Partitions
	}
	return len(l.Available)
}

// at returns the i-th of those partitions.
func (l Layout) at(i int) int32 {
	if len(l.Available) == 0 {
		return int32(i)
	}
	return l.Available[i]
}

// Router routes the records of one topic for one producer. It is not safe for
// concurrent use.
//
// A Router is a plain value that includes its source of randomness, so a copy
// makes the choices that the original is about to make. That is how to look
// ahead without a side effect.
type Router struct {
	kind    partitioner.Kind
	random  rand.PCG
	counter uint32
	sticky  int32 // -1 when the next keyless record draws anew
	bytes   int   // keyless bytes since the last draw
}

// NewRouter returns a router whose random start and draws follow from seed.
func NewRouter(kind partitioner.Kind, seed uint64) Router {
	r := Router{kind: kind, random: *rand.NewPCG(seed, ^seed), sticky: -1}
	if kind == partitioner.Murmur2 {
		r.counter = uint32(r.random.Uint64())
	}
	return r
}

// Next routes a record that names no partition.
func (r *Router) Next(key []byte, l Layout) partitioner.Choice {
	if c, ok := r.kind.ByKey(key, l.Partitions); ok {
		return c
	}
	c := partitioner.Choice{Kind: r.kind, Among: int32(l.among()), NoneAvailable: len(l.Available) == 0}
	switch r.kind {
	case partitioner.Murmur2, partitioner.RoundRobin:
		i := int(r.counter&math.MaxInt32) % l.among()
		r.counter++
		c.Rule, c.Turn, c.Partition = partitioner.Turn, int32(i+1), l.at(i)
	case partitioner.Murmur2Sticky, partitioner.Murmur2Uniform:
		if r.sticky < 0 || int(r.sticky) >= l.Partitions {
			r.sticky, r.bytes = r.drawSticky(l), 0
		}
		c.Rule, c.Partition = partitioner.Sticky, r.sticky
	default:
		c.Rule, c.Partition = partitioner.Random, l.at(r.draw(l.among()))
	}
	return c
}

// NewBatch tells the router that a record, keyed or not, needs a new batch on
// partition. If [partitioner.Murmur2Sticky] sticks to that partition, it moves to another
// and reports true: a keyless record is then routed once more.
func (r *Router) NewBatch(partition int32, l Layout) bool {
	if r.kind != partitioner.Murmur2Sticky || partition != r.sticky {
		return false
	}
	r.sticky = l.at(r.draw(l.among()))
	for r.sticky == partition && len(l.Available) > 1 {
		r.sticky = l.at(r.draw(l.among()))
	}
	return true
}

// Added tells the router that its sticky partition's queue grew by n keyless
// bytes; n is 0 for the check before an append. [partitioner.Murmur2Uniform] lets go of the
// partition, and reports true, after batchSize bytes unless that would leave an
// open batch behind, and after twice as many in any case.
func (r *Router) Added(n, batchSize int, openBatch bool) bool {
	if r.kind != partitioner.Murmur2Uniform {
		return false
	}
	r.bytes += n
	if limit := max(batchSize, 1); r.bytes < limit || openBatch && r.bytes < 2*limit {
		return false
	}
	r.sticky = -1
	return true
}

func (r *Router) draw(n int) int { return int(r.random.Uint64() % uint64(n)) }

// drawSticky weighs each partition by how much shorter its queue is than the
// longest, plus one.
func (r *Router) drawSticky(l Layout) int32 {
	if r.kind != partitioner.Murmur2Uniform || l.Queued == nil || len(l.Available) == 0 {
		return l.at(r.draw(l.among()))
	}
	longest, queued := 0, 0
	for _, p := range l.Available {
		longest = max(longest, l.Queued(p))
		queued += l.Queued(p)
	}
	ticket := r.draw((longest+1)*len(l.Available) - queued)
	for _, p := range l.Available {
		ticket -= longest + 1 - l.Queued(p)
		if ticket < 0 {
			return p
		}
	}
	return l.Available[0]
}
