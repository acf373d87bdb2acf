package placement

import (
	"iter"
	"slices"
	"sort"
)

// mayMove reports that a replica's move crowds no rack more than the one that it leaves, and fits.
func (p *partition) mayMove(from, to *broker) bool {
	switch {
	case slices.Contains(p.on, to):
		return false
	case to.Rack == "":
		if from.Rack != "" {
			return false
		}
	case from.Rack == "" && to.rackMates(p.on, from) > 0, to.rackMates(p.on, from) > from.rackMates(p.on, nil):
		return false
	}
	to.full = to.full || !to.fits(p)
	return to.fits(p)
}

// handOver is move, and keeps the brokers' movable replicas sorted.
func (p *partition) handOver(from, to *broker) {
	p.move(from, to)
	at, _ := slices.BinarySearchFunc(from.movable, p, bySize)
	from.movable = slices.Delete(from.movable, at, at+1)
	at, _ = slices.BinarySearchFunc(to.movable, p, bySize)
	to.movable = slices.Insert(to.movable, at, p)
}

func anySize(int64) bool { return true }

// pick finds a replica that may move, of about the wanted size. Of those that are nearly as good it prefers one whose
// topic the target has less of, so that no topic gathers on one broker.
func pick(from, to *broker, wanted int64, suits func(bytes int64) bool) *partition {
	const maxAlternatives = 64
	distance := func(p *partition) int64 { return max(p.Bytes-wanted, wanted-p.Bytes) }
	for _, sampling := range []bool{true, false} {
		var first *partition
		alternatives := 0
		for p := range from.nearest(wanted, sampling) {
			if first != nil {
				alternatives++
				if alternatives > maxAlternatives || distance(p) > distance(first)+wanted/4+smallBytes/16 {
					break
				}
			}
			switch {
			case !suits(p.Bytes) || !p.mayMove(from, to):
			case from.ofTopic[p.topic] > to.ofTopic[p.topic]:
				return p
			case first == nil:
				first = p
			}
		}
		if first != nil {
			return first
		}
	}
	return nil
}

// nearest yields the movable replicas by their distance from a size. Sampling takes ever longer strides: near the
// wanted size, thousands may be of partitions that the target has been given already.
func (b *broker) nearest(bytes int64, sampling bool) iter.Seq[*partition] {
	return func(yield func(*partition) bool) {
		all := b.movable
		up := sort.Search(len(all), func(i int) bool { return all[i].Bytes >= bytes })
		for down, seen := up-1, 0; down >= 0 || up < len(all); seen++ {
			stride := 1
			if sampling {
				stride += seen * seen / 256
			}
			var next *partition
			if up >= len(all) || down >= 0 && bytes-all[down].Bytes <= all[up].Bytes-bytes {
				next, down = all[down], down-stride
			} else {
				next, up = all[up], up+stride
			}
			if !yield(next) {
				return
			}
		}
	}
}
