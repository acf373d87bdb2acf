package topics

import (
	"cmp"
	"slices"

	"kwhere/kafka"
)

// spread places each partition's replicas on the given brokers, evenly and
// across racks, and moves few. Given its own result it moves none, so a command
// that is run again asks for the same. A count of 0 keeps each partition's own.
func spread(current [][]int32, brokers []kafka.Broker, count int) [][]int32 {
	s := spreader{racks: map[int32]string{}, load: map[int32]int{}, leads: map[int32]int{}}
	for _, b := range brokers {
		s.brokers, s.racks[b.ID] = append(s.brokers, b.ID), b.Rack
	}
	for _, replicas := range current {
		kept := slices.DeleteFunc(slices.Clone(replicas), func(id int32) bool { return !slices.Contains(s.brokers, id) })
		kept = kept[:min(len(kept), cmp.Or(count, len(replicas)))]
		for _, id := range kept {
			s.load[id]++
		}
		s.placed = append(s.placed, kept)
	}
	for i, replicas := range current {
		for len(s.placed[i]) < cmp.Or(count, len(replicas)) {
			id := s.best(s.placed[i])
			s.placed[i] = append(s.placed[i], id)
			s.load[id]++
		}
	}
	for s.balance(current, true) || s.balance(current, false) {
	}
	s.chooseLeaders(current)
	return s.placed
}

type spreader struct {
	brokers     []int32
	racks       map[int32]string
	load, leads map[int32]int
	placed      [][]int32
}

// best returns the broker to add: in the least used rack, then the least loaded.
func (s *spreader) best(replicas []int32) int32 {
	free := slices.DeleteFunc(slices.Clone(s.brokers), func(id int32) bool { return slices.Contains(replicas, id) })
	return slices.MinFunc(free, func(a, b int32) int {
		return cmp.Or(cmp.Compare(s.inRackOf(a, replicas), s.inRackOf(b, replicas)), cmp.Compare(s.load[a], s.load[b]), cmp.Compare(a, b))
	})
}

func (s *spreader) inRackOf(id int32, replicas []int32) (n int) {
	for _, other := range replicas {
		if s.racks[other] == s.racks[id] {
			n++
		}
	}
	return n
}

// balance hands replicas to brokers that hold at least two fewer, and reports whether it did.
// Those that are moving anyway cost nothing more, so they get the first turn.
func (s *spreader) balance(current [][]int32, onlyMoving bool) (moved bool) {
	for i, replicas := range s.placed {
		for at, from := range replicas {
			if onlyMoving && slices.Contains(current[i], from) {
				continue
			}
			others := slices.Delete(slices.Clone(replicas), at, at+1)
			if to := s.best(others); s.load[to]+1 < s.load[from] {
				replicas[at], moved = to, true
				s.load[from]--
				s.load[to]++
			}
		}
	}
	return moved
}

// chooseLeaders puts first, wherever the brokers have changed, the one that leads least.
func (s *spreader) chooseLeaders(current [][]int32) {
	for i, replicas := range s.placed {
		if slices.Equal(replicas, current[i]) {
			s.leads[replicas[0]]++
		}
	}
	for i, replicas := range s.placed {
		if !slices.Equal(replicas, current[i]) {
			leader := slices.MinFunc(replicas, func(a, b int32) int { return cmp.Compare(s.leads[a], s.leads[b]) })
			replicas[slices.Index(replicas, leader)], replicas[0] = replicas[0], leader
			s.leads[leader]++
		}
	}
}
