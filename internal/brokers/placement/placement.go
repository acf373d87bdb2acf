// Package placement decides which brokers should hold which replicas. It reads no cluster and changes none.
//
// No result has fewer replicas or fewer racks for a partition than it had. Only named racks count, since a
// broker without one may stand anywhere.
package placement

import (
	"cmp"
	"math"
	"slices"
)

// Unlimited is the room of a broker that does not report its free space.
const Unlimited = math.MaxInt64

// smallBytes is the size below which a replica, or a difference between two brokers, is not worth weighing.
const smallBytes = 1 << 20

// Broker is a live broker. One that is only named among a partition's replicas is closed, and has no rack.
type Broker struct {
	ID   int32
	Rack string
	// Closed says that it takes no replica. In a balance it gives none either.
	Closed bool
	// Capacity weighs its share of the bytes, if every open broker has one.
	Capacity int64
	// Room is how many bytes may be copied to it. What leaves makes no room, since it is deleted only after the copying.
	Room int64
}

// Partition is where a partition is, the preferred leader first.
type Partition struct {
	Topic    string
	Replicas []int32
	Bytes    int64
	// Pinned says that it weighs on its brokers, and must not move.
	Pinned bool
}

// Result is where the partitions should be.
type Result struct {
	// Replicas are in the order of the partitions that were given.
	Replicas [][]int32
	// Blocked says, by a partition's index, why a drain must leave it.
	Blocked map[int]Obstacle
	// Full are the brokers that lacked the room for a replica that would have suited them.
	Full []int32
}

type broker struct {
	Broker
	count   int
	ofTopic []int32 // count, by the index of a topic
	bytes   int64
	weight  float64
	full    bool
	// down says that it is only named among the replicas, so that it may be in any rack.
	down bool
	// movable is sorted by size. Only a balance fills it.
	movable []*partition
}

type partition struct {
	Partition
	index, topic int
	on           []*broker
}

// layout is the cluster as it would be after the moves so far.
type layout struct {
	brokers, open []*broker
	partitions    []*partition
}

func newLayout(brokers []Broker, partitions []Partition) *layout {
	topics := map[string]int{}
	for _, p := range partitions {
		if _, seen := topics[p.Topic]; !seen {
			topics[p.Topic] = len(topics)
		}
	}
	l, byID := &layout{}, map[int32]*broker{}
	add := func(given Broker) {
		b := &broker{Broker: given, ofTopic: make([]int32, len(topics)), weight: 1}
		l.brokers, byID[b.ID] = append(l.brokers, b), b
		if !b.Closed {
			l.open = append(l.open, b)
		}
	}
	for _, b := range brokers {
		add(b)
	}
	for i, given := range partitions {
		p := &partition{Partition: given, index: i, topic: topics[given.Topic]}
		for _, id := range p.Replicas {
			if byID[id] == nil {
				add(Broker{ID: id, Closed: true})
				byID[id].down = true
			}
			p.on = append(p.on, byID[id])
			byID[id].carry(p, 1)
		}
		l.partitions = append(l.partitions, p)
	}
	if !slices.ContainsFunc(l.open, func(b *broker) bool { return b.Capacity <= 0 }) {
		for _, b := range l.open {
			b.weight = float64(b.Capacity) / float64(l.open[0].Capacity)
		}
	}
	return l
}

// carry adds a replica to the broker's load, or with -1 takes it off.
func (b *broker) carry(p *partition, n int) {
	b.count += n
	b.ofTopic[p.topic] += int32(n)
	b.bytes += int64(n) * p.Bytes
	if b.Room != Unlimited && !slices.Contains(p.Replicas, b.ID) {
		b.Room -= int64(n) * p.Bytes
	}
}

func (b *broker) fits(p *partition) bool {
	return p.Bytes <= b.Room || slices.Contains(p.Replicas, b.ID)
}

func (b *broker) fill() float64 { return float64(b.bytes) / b.weight }

// rackMates counts the other brokers of a list that are in b's rack.
func (b *broker) rackMates(among []*broker, except *broker) (n int) {
	for _, other := range among {
		if other != b && other != except && other.Rack == b.Rack {
			n++
		}
	}
	return n
}

// emptier orders brokers as homes for a partition: by their bytes if it has many, and otherwise by their replicas.
func (p *partition) emptier(a, b *broker) int {
	byFill := cmp.Compare(a.fill(), b.fill())
	byCount := cmp.Or(cmp.Compare(a.count, b.count), cmp.Compare(a.ofTopic[p.topic], b.ofTopic[p.topic]))
	if p.Bytes >= smallBytes {
		return cmp.Or(byFill, byCount)
	}
	return cmp.Or(byCount, byFill)
}

// move gives the new replica the old one's place in the order.
func (p *partition) move(from, to *broker) {
	p.on[slices.Index(p.on, from)] = to
	from.carry(p, -1)
	to.carry(p, 1)
}

func bySize(a, b *partition) int {
	return cmp.Or(cmp.Compare(a.Bytes, b.Bytes), cmp.Compare(a.index, b.index))
}

func (l *layout) result() Result {
	result := Result{Replicas: make([][]int32, len(l.partitions))}
	for i, p := range l.partitions {
		for _, b := range p.on {
			result.Replicas[i] = append(result.Replicas[i], b.ID)
		}
	}
	for _, b := range l.open {
		if b.full {
			result.Full = append(result.Full, b.ID)
		}
	}
	return result
}
