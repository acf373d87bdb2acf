package placement

import (
	"cmp"
	"math"
	"slices"
)

const (
	// tolerance is by how much of the mean two brokers' bytes may differ.
	tolerance = 0.1
	// minGain is how much of the copied bytes a move must take off that difference.
	minGain = 0.25
)

// Balance spreads each partition over the racks, evens out the brokers' replicas, then their bytes, and last their
// preferred leaders. No step undoes an earlier goal, so it ends. Whether a step exists depends only on where the replicas
// are, so given its own result it moves nothing, unless a broker was [Result.Full].
func Balance(brokers []Broker, partitions []Partition) Result {
	b := balancer{layout: newLayout(brokers, partitions)}
	if len(b.open) < 2 {
		return b.result()
	}
	for _, p := range slices.SortedFunc(slices.Values(b.partitions), bySize) {
		if !p.Pinned {
			b.movable = append(b.movable, p)
			for _, holder := range p.on {
				holder.movable = append(holder.movable, p)
			}
		}
	}
	for _, open := range b.open {
		b.total += open.bytes
	}
	b.tolerated = max(tolerance*float64(b.total)/float64(len(b.open)), smallBytes)

	for b.spreadOverRacks() || b.settle(b.countGap, b.shiftReplica) || b.settle(b.byteGap, b.shiftBytes) {
	}
	b.evenLeaders()
	return b.result()
}

type balancer struct {
	*layout
	movable   []*partition // by size
	total     int64
	tolerated float64
}

// spreadOverRacks takes replicas out of racks that have more of a partition than they must, and reports whether it did.
func (b *balancer) spreadOverRacks() (moved bool) {
	for _, p := range slices.Backward(b.movable) {
		var from, to *broker
		for _, holder := range slices.Backward(p.on) { // of equals, a follower moves
			mates := holder.rackMates(p.on, nil)
			if holder.Closed || holder.Rack == "" || mates == 0 || from != nil && p.emptier(holder, from) <= 0 {
				continue
			}
			homes := slices.DeleteFunc(slices.Clone(b.open), func(home *broker) bool {
				return home.rackMates(p.on, holder) >= mates || !p.mayMove(holder, home)
			})
			if len(homes) > 0 {
				from, to = holder, slices.MinFunc(homes, func(x, y *broker) int {
					return cmp.Or(cmp.Compare(x.rackMates(p.on, holder), y.rackMates(p.on, holder)), p.emptier(x, y))
				})
			}
		}
		if from != nil {
			p.handOver(from, to)
			moved = true
		}
	}
	return moved
}

// settle repeats a step between the two brokers with the widest gap, until no pair has both a gap and a step.
func (b *balancer) settle(gap func(from, to *broker) float64, step func(from, to *broker) bool) (moved bool) {
	stuck := map[[2]*broker]bool{}
	for {
		var widest float64
		var pair [2]*broker
		for _, from := range b.open {
			for _, to := range b.open {
				if g := gap(from, to); g > widest && !stuck[[2]*broker{from, to}] {
					widest, pair = g, [2]*broker{from, to}
				}
			}
		}
		switch {
		case widest == 0:
			return moved
		case step(pair[0], pair[1]):
			moved = true
		default:
			stuck[pair] = true
		}
	}
}

// countGap is 0 for brokers that differ by one replica at most. The bytes only break ties.
func (b *balancer) countGap(from, to *broker) float64 {
	if from.count <= to.count+1 {
		return 0
	}
	return float64(from.count-to.count) + b.byteGap(from, to)/float64(4*b.total+1)
}

// byteGap is twice the bytes whose move would fill two brokers alike, or 0 if that is tolerated.
func (b *balancer) byteGap(from, to *broker) float64 {
	if gap := 2 * (from.fill() - to.fill()) / (1/from.weight + 1/to.weight); gap > b.tolerated {
		return gap
	}
	return 0
}

// shiftReplica moves the smallest replica or, if bytes must move too, one that takes its share of them along.
func (b *balancer) shiftReplica(from, to *broker) bool {
	p := pick(from, to, int64(b.byteGap(from, to))/int64(from.count-to.count), anySize)
	if p != nil {
		p.handOver(from, to)
	}
	return p != nil
}

// shiftBytes moves a large replica, in exchange for a small one unless the counts can bear it.
func (b *balancer) shiftBytes(from, to *broker) bool {
	gap := b.byteGap(from, to)
	against := func(back int64) *partition {
		return pick(from, to, int64(gap/2)+back, func(bytes int64) bool {
			gain := gap - math.Abs(gap-2*float64(bytes-back))
			return bytes > back && gain >= minGain*float64(bytes+back)
		})
	}
	if from.count > to.count {
		if large := against(0); large != nil {
			large.handOver(from, to)
			return true
		}
	}
	small := pick(to, from, 0, anySize)
	if small == nil {
		return false
	}
	large := against(small.Bytes)
	if large != nil {
		large.handOver(from, to)
		small.handOver(to, from)
	}
	return large != nil
}

// evenLeaders changes only the order of replicas, which copies nothing. Partitions that move anyway get the first turn.
func (b *balancer) evenLeaders() {
	leads := map[*broker]int{}
	var moving []*partition
	for _, p := range b.partitions {
		if slices.ContainsFunc(p.on, func(on *broker) bool { return !slices.Contains(p.Replicas, on.ID) }) {
			moving = append(moving, p)
		} else { // it may have gone and come back in another order
			slices.SortFunc(p.on, func(x, y *broker) int { return slices.Index(p.Replicas, x.ID) - slices.Index(p.Replicas, y.ID) })
		}
		leads[p.on[0]]++
	}
	pass := func(partitions []*partition) (changed bool) {
		for _, p := range partitions {
			best := 0
			for i, on := range p.on {
				if !on.Closed && leads[on] < leads[p.on[best]] {
					best = i
				}
			}
			if old, next := p.on[0], p.on[best]; !old.Closed && leads[next]+1 < leads[old] {
				p.on[0], p.on[best], changed = next, old, true
				leads[old]--
				leads[next]++
			}
		}
		return changed
	}
	for pass(moving) || pass(b.movable) {
	}
}
