package placement

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
)

var seeds = flag.Uint64("seeds", 1500, "how many clusters the property tests draw")

type drawn struct {
	brokers    []Broker
	partitions []Partition
	ids        []int32 // with one that is down, in some clusters
}

// draw makes 1 to 9 brokers with no, some or all racks named, and partitions of very different sizes that favour the first brokers.
func draw(seed uint64) (d drawn, r *rand.Rand) {
	r = rand.New(rand.NewPCG(seed, 0))
	racks := [][]string{{""}, {"a", "b"}, {"a", "b", "c"}, {"a", "b", "c", "d"}, {"a", "b", ""}}[r.IntN(5)]
	tight, unequal := r.IntN(4) == 0, r.IntN(3) == 0
	for id := range 1 + r.Int32N(9) {
		b := Broker{ID: id, Rack: racks[r.IntN(len(racks))], Closed: r.IntN(12) == 0, Room: Unlimited}
		if tight {
			b.Room = r.Int64N(1 << r.IntN(36))
		}
		if unequal {
			b.Capacity = (1 + r.Int64N(4)) << 40
		}
		d.brokers, d.ids = append(d.brokers, b), append(d.ids, id)
	}
	if r.IntN(4) == 0 {
		d.ids = slices.Insert(d.ids, 0, 99)
	}
	for topic := range r.IntN(10) {
		among := d.ids[:1+r.IntN(len(d.ids))]
		factor, scale := 1+r.IntN(min(4, len(among))), int64(1)<<r.IntN(34)
		for range 1 + r.IntN(12) {
			p := Partition{Topic: fmt.Sprint(topic), Bytes: r.Int64N(scale), Pinned: r.IntN(15) == 0}
			for _, i := range r.Perm(len(among))[:factor] {
				p.Replicas = append(p.Replicas, among[i])
			}
			d.partitions = append(d.partitions, p)
		}
	}
	return d, r
}

func (d drawn) broker(id int32) Broker {
	if int(id) < len(d.brokers) {
		return d.brokers[id]
	}
	return Broker{ID: id, Closed: true}
}

func (d drawn) racks(replicas []int32) int {
	named := map[string]bool{}
	for _, id := range replicas {
		named[d.broker(id).Rack] = true
	}
	delete(named, "")
	return len(named)
}

func added(before, after []int32) []int32 {
	return slices.DeleteFunc(slices.Clone(after), func(id int32) bool { return slices.Contains(before, id) })
}

// checkSafe holds what is true of every plan, and returns the bytes that it copies.
func (d drawn) checkSafe(t *testing.T, seed uint64, result Result) (copied int64) {
	t.Helper()
	incoming := map[int32]int64{}
	for i, p := range d.partitions {
		to := result.Replicas[i]
		switch {
		case len(slices.Compact(slices.Sorted(slices.Values(to)))) != len(p.Replicas) || len(to) != len(p.Replicas):
			t.Fatalf("seed %d: the replication changes from %v to %v", seed, p.Replicas, to)
		case d.racks(to) < d.racks(p.Replicas):
			t.Fatalf("seed %d: %v is in fewer racks than %v", seed, to, p.Replicas)
		case p.Pinned && !slices.Equal(to, p.Replicas):
			t.Fatalf("seed %d: a pinned partition moves from %v to %v", seed, p.Replicas, to)
		}
		for _, id := range added(p.Replicas, to) {
			incoming[id] += p.Bytes
			copied += p.Bytes
			if b := d.broker(id); b.Closed || incoming[id] > b.Room {
				t.Fatalf("seed %d: %+v gets %d bytes", seed, b, incoming[id])
			}
		}
	}
	return copied
}

func (d drawn) after(result Result) drawn {
	d.partitions = slices.Clone(d.partitions)
	for i := range d.partitions {
		d.partitions[i].Replicas = result.Replicas[i]
	}
	return d
}

func TestNoBalanceLowersReplicationOrRackSpreadAndASecondMovesNothing(t *testing.T) {
	moved := 0
	for seed := range *seeds {
		d, _ := draw(seed)
		first := Balance(d.brokers, d.partitions)
		if d.checkSafe(t, seed, first) > 0 {
			moved++
		}
		if len(first.Full) > 0 {
			continue // what has left a full broker makes room for more
		}
		next := d.after(first)
		for i := range next.brokers {
			next.brokers[i].Room = Unlimited
		}
		if second := Balance(next.brokers, next.partitions); !slices.EqualFunc(first.Replicas, second.Replicas, slices.Equal) {
			t.Fatalf("seed %d: a second balance moves\n%v to\n%v", seed, first.Replicas, second.Replicas)
		}
	}
	if moved < int(*seeds)/3 {
		t.Errorf("only %d clusters needed a balance", moved)
	}
}

func TestNoDrainLowersReplicationOrRackSpreadOrMovesAnotherReplica(t *testing.T) {
	obstacles := map[Obstacle]bool{}
	for seed := range *seeds {
		d, r := draw(seed)
		leaving := []int32{d.ids[r.IntN(len(d.ids))], d.ids[0]}[:1+r.IntN(2)]
		result := Drain(d.brokers, d.partitions, leaving)
		d.checkSafe(t, seed, result)
		for i, p := range d.partitions {
			to := result.Replicas[i]
			obstacle, blocked := result.Blocked[i]
			switch stays := len(added(leaving, to)) < len(to); {
			case len(added(leaving, added(to, p.Replicas))) > 0:
				t.Fatalf("seed %d: draining %v moves %v to %v", seed, leaving, p.Replicas, to)
			case stays != blocked && !p.Pinned:
				t.Fatalf("seed %d: draining %v leaves %v, blocked: %v", seed, leaving, to, blocked)
			case slices.Contains(to, 99) && !slices.Contains(leaving, 99) && d.mayLoseARack(p.Replicas, to):
				t.Fatalf("seed %d: in some rack of the broker that is down, %v is in fewer racks than %v", seed, to, p.Replicas)
			case blocked && obstacle != NoRoom && obstacle != UnknownRack && d.couldLeave(p.Replicas, leaving):
				t.Fatalf("seed %d: %v could have left %v", seed, p.Replicas, leaving)
			case blocked:
				obstacles[obstacle] = true
			}
		}
	}
	if len(obstacles) != 4 {
		t.Errorf("the obstacles met: %v", obstacles)
	}
}

// mayLoseARack tries the rack of each live broker for the one that is down.
func (d drawn) mayLoseARack(before, after []int32) bool {
	return slices.ContainsFunc(d.brokers, func(mate Broker) bool {
		return d.racks(append(slices.Clone(after), mate.ID)) < d.racks(append(slices.Clone(before), mate.ID))
	})
}

func TestBesideABrokerThatIsDownAReplicaStaysInItsRack(t *testing.T) {
	brokers := []Broker{{ID: 1, Rack: "a"}, {ID: 3, Rack: "c"}, {ID: 4, Rack: "b"}, {ID: 5, Rack: "a"}}
	partitions := []Partition{{Replicas: []int32{1, 2, 3}}}
	if got := Drain(brokers, partitions, []int32{1}).Replicas[0]; !slices.Equal(got, []int32{5, 2, 3}) {
		t.Errorf("it moves to %v", got)
	}
	if got := Drain(brokers[:3], partitions, []int32{1}); got.Blocked[0] != UnknownRack {
		t.Errorf("without another broker in its rack: %+v", got)
	}
}

// couldLeave tries every set of open brokers.
func (d drawn) couldLeave(replicas, leaving []int32) bool {
	for set := range 1 << len(d.brokers) {
		to := added(leaving, replicas)
		for _, b := range d.brokers {
			if set>>b.ID&1 == 1 && !b.Closed && !slices.Contains(leaving, b.ID) && !slices.Contains(to, b.ID) {
				to = append(to, b.ID)
			}
		}
		if len(to) == len(replicas) && d.racks(to) >= d.racks(replicas) {
			return true
		}
	}
	return false
}

// grown is a cluster whose last broker is new. The others share partitions of three replicas, ten to a topic.
func grown(brokers, partitions int, size func() int64) (d drawn) {
	for id := range int32(brokers) {
		d.brokers = append(d.brokers, Broker{ID: id, Room: Unlimited})
	}
	for i := range partitions {
		old := brokers - 1
		d.partitions = append(d.partitions, Partition{
			Topic: fmt.Sprint(i / 10), Bytes: size(), Replicas: []int32{int32(i % old), int32((i + 1) % old), int32((i + 2) % old)},
		})
	}
	return d
}

func TestANewBrokerGetsItsShareAndLittleElseIsCopied(t *testing.T) {
	for seed := range uint64(30) {
		r := rand.New(rand.NewPCG(seed, 1))
		d := grown(4+r.IntN(6), 200+r.IntN(400), func() int64 { return r.Int64N(1 << (24 + r.IntN(8))) })
		result := Balance(d.brokers, d.partitions)
		copied := d.checkSafe(t, seed, result)
		counts, bytes, leads := map[int32]int64{}, map[int32]int64{}, map[int32]int64{}
		var share int64
		for _, p := range d.after(result).partitions {
			leads[p.Replicas[0]]++
			for _, id := range p.Replicas {
				counts[id]++
				bytes[id] += p.Bytes
				share += p.Bytes / int64(len(d.brokers))
			}
		}
		lacking := map[int32]int64{} // no even result can copy less than what the brokers lack
		for _, p := range d.partitions {
			for _, id := range p.Replicas {
				lacking[id] -= p.Bytes
			}
		}
		var least int64
		for _, b := range d.brokers {
			least += max(share+lacking[b.ID], 0)
		}
		spread := func(of map[int32]int64) int64 {
			values := slices.Sorted(maps.Values(of))
			return values[len(d.brokers)-1] - values[0]
		}
		if spread(counts) > 1 || spread(leads) > 2 || spread(bytes) > share/9 || copied > least*5/4 {
			t.Errorf("seed %d: %d bytes copied where %d would do: %v %v %v", seed, copied, least, counts, leads, bytes)
		}
	}
}

func TestWhatABalanceMoves(t *testing.T) {
	const gib = 1 << 30
	on := func(bytes int64, replicas ...int32) Partition { return Partition{Replicas: replicas, Bytes: bytes} }
	plain := []Broker{{ID: 0, Room: Unlimited}, {ID: 1, Room: Unlimited}}
	racked := []Broker{{ID: 0, Rack: "a", Room: Unlimited}, {ID: 1, Rack: "a", Room: Unlimited}, {ID: 2, Rack: "b", Room: Unlimited}}
	unequal := []Broker{{ID: 0, Capacity: 30 * gib, Room: Unlimited}, {ID: 1, Capacity: 10 * gib, Room: Unlimited}}
	for name, c := range map[string]struct {
		drawn
		want string
	}{
		"the smallest, for the count": {drawn{brokers: plain, partitions: []Partition{on(gib, 0), on(5, 0), on(9, 0), on(gib, 1)}},
			"[[0] [1] [0] [1]]"},
		"a swap, for the bytes": {drawn{brokers: plain, partitions: []Partition{on(gib, 0), on(gib, 0), on(0, 1), on(9, 1)}},
			"[[1] [0] [0] [1]]"},
		"nothing for a small gain": {drawn{brokers: plain, partitions: []Partition{on(9*gib, 0), on(gib, 0), on(gib, 1), on(gib, 1)}},
			"[[0] [0] [1] [1]]"},
		"nothing between disks that are equally full": {
			drawn{brokers: unequal, partitions: []Partition{on(3*gib, 0), on(3*gib, 0), on(gib, 1), on(gib, 1)}}, "[[0] [0] [1] [1]]"},
		"a follower, out of its leader's rack": {drawn{brokers: racked, partitions: []Partition{on(gib, 0, 1)}}, "[[0 2]]"},
		"only the order, for the leaders": {
			drawn{brokers: plain, partitions: []Partition{on(gib, 0, 1), on(gib, 0, 1)}}, "[[1 0] [0 1]]"},
	} {
		if got := fmt.Sprint(Balance(c.brokers, c.partitions).Replicas); got != c.want {
			t.Errorf("%s: %s, want %s", name, got, c.want)
		}
	}
}

func BenchmarkBalanceOf100000Partitions(b *testing.B) {
	for _, brokers := range []int{4, 60} {
		r := rand.New(rand.NewPCG(1, 1))
		d := grown(brokers, 100_000, func() int64 { return r.Int64N(1 << r.IntN(32)) })
		b.Run(fmt.Sprint(brokers, " brokers"), func(b *testing.B) {
			for b.Loop() {
				Balance(d.brokers, d.partitions)
			}
		})
	}
}
