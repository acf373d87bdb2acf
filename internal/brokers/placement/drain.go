package placement

import (
	"cmp"
	"slices"
)

// Obstacle is why a replica has nowhere to go.
type Obstacle int

// The obstacles.
const (
	// NoBroker says that every open broker has a replica of the partition already.
	NoBroker Obstacle = iota
	// NoRack says that the partition would be in fewer racks.
	NoRack
	// NoRoom says that the brokers that would do lack the space.
	NoRoom
	// UnknownRack says that a replica would change its rack, perhaps for that of another replica, whose broker is down.
	UnknownRack
)

// Drain replaces the replicas on some brokers, and moves no other. The largest are placed first, while there is most choice.
func Drain(brokers []Broker, partitions []Partition, leaving []int32) Result {
	brokers = slices.Clone(brokers)
	for i, b := range brokers {
		brokers[i].Closed = b.Closed || slices.Contains(leaving, b.ID)
	}
	l, blocked := newLayout(brokers, partitions), map[int]Obstacle{}
	leaves := func(b *broker) bool { return slices.Contains(leaving, b.ID) }
	for _, p := range slices.Backward(slices.SortedFunc(slices.Values(l.partitions), bySize)) {
		if p.Pinned || !slices.ContainsFunc(p.on, leaves) {
			continue
		}
		staying := slices.DeleteFunc(slices.Clone(p.on), leaves)
		candidates := slices.DeleteFunc(slices.Clone(l.open), func(b *broker) bool { return slices.Contains(p.on, b) })
		homes := p.newHomes(staying, slices.DeleteFunc(slices.Clone(candidates), func(b *broker) bool { return !b.fits(p) }))
		switch {
		case homes != nil:
			for _, to := range homes {
				p.move(p.on[slices.IndexFunc(p.on, leaves)], to)
			}
		case len(staying)+len(candidates) < len(p.on):
			blocked[p.index] = NoBroker
		case p.newHomes(staying, candidates) != nil:
			blocked[p.index] = NoRoom
		case anyDown(staying):
			blocked[p.index] = UnknownRack
		default:
			blocked[p.index] = NoRack
		}
	}
	result := l.result()
	result.Blocked = blocked
	return result
}

// newHomes chooses brokers in place of those that are not staying. It returns nil if that would cost a replica or a rack.
func (p *partition) newHomes(staying, candidates []*broker) []*broker {
	if len(staying)+len(candidates) < len(p.on) {
		return nil
	}
	chosen := slices.Clone(staying)
	crowding := func(b *broker) int {
		if b.Rack == "" {
			return len(p.on)
		}
		return b.rackMates(chosen, nil)
	}
	// Beside a replica whose rack is unknown, only the racks that the partition has are sure to add to its spread.
	keepsRacks := anyDown(staying)
	risk := func(b *broker) int {
		if keepsRacks && b.rackMates(p.on, nil) == 0 {
			return 1
		}
		return 0
	}
	for len(chosen) < len(p.on) {
		best := slices.MinFunc(candidates, func(a, b *broker) int {
			return cmp.Or(cmp.Compare(crowding(a), crowding(b)), cmp.Compare(risk(a), risk(b)), p.emptier(a, b))
		})
		chosen, candidates = append(chosen, best), slices.DeleteFunc(slices.Clone(candidates), func(b *broker) bool { return b == best })
	}
	lost := func(b *broker) bool {
		return b.Rack != "" && !slices.Contains(chosen, b) && b.rackMates(chosen, nil) == 0
	}
	if racksOf(chosen) < racksOf(p.on) || keepsRacks && slices.ContainsFunc(p.on, lost) {
		return nil
	}
	return chosen[len(staying):]
}

func anyDown(brokers []*broker) bool {
	return slices.ContainsFunc(brokers, func(b *broker) bool { return b.down })
}

func racksOf(brokers []*broker) (n int) {
	for i, b := range brokers {
		if b.Rack != "" && b.rackMates(brokers[:i], nil) == 0 {
			n++
		}
	}
	return n
}
