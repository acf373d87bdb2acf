package checks

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"kwhere/internal/brokers"
	"kwhere/internal/brokers/placement"
	"kwhere/internal/topics"
	"kwhere/kafka"
)

// filled is a cluster of brokers 1, 2 and so on, with a letter for each rack, and the size of each partition.
type filled struct {
	racks      string
	capacities []int64
	replicas   [][]int32
	bytes      []int64
}

func (c filled) skews(t *testing.T) []Finding {
	r := layout(c.racks, c.replicas...)
	dirs := make([]kafka.LogDir, len(c.racks))
	for i := range dirs {
		dirs[i] = kafka.LogDir{Broker: int32(i + 1), Capacity: c.capacities[i], Free: c.capacities[i]}
	}
	for i, p := range r.topics[0].Partitions {
		for _, id := range p.Replicas {
			dirs[id-1].Replicas = append(dirs[id-1].Replicas, kafka.Replica{TopicPartition: p.TopicPartition, Bytes: c.bytes[i]})
		}
	}
	r.logDirs = func() ([]kafka.LogDir, error) { return dirs, nil }
	r.shifts = sync.OnceValue(func() map[int32]brokers.Shift {
		return brokers.Shifts(topics.Arrangement{Topology: r.overview.Topology}, dirs)
	})
	disks, disksErr := r.disks(t.Context())
	leaders, err := r.leaders(t.Context())
	if err != nil || disksErr != nil {
		t.Fatal(err, disksErr)
	}
	return append(disks, leaders...)
}

func (c filled) balanced() filled {
	var all []placement.Broker
	var partitions []placement.Partition
	for i, broker := range layout(c.racks).overview.Brokers {
		all = append(all, placement.Broker{ID: broker.ID, Rack: broker.Rack, Capacity: c.capacities[i], Room: placement.Unlimited})
	}
	for i, replicas := range c.replicas {
		partitions = append(partitions, placement.Partition{Topic: "t", Replicas: replicas, Bytes: c.bytes[i]})
	}
	c.replicas = placement.Balance(all, partitions).Replicas
	return c
}

func drawFilled(seed uint64) (c filled) {
	r := rand.New(rand.NewPCG(seed, 0))
	racks, sizes := []string{" ", "ab", "aab", "abc", "ab "}[r.IntN(5)], 1+r.Int64N(4)
	for range 2 + r.IntN(6) {
		c.racks, c.capacities = c.racks+string(racks[r.IntN(len(racks))]), append(c.capacities, (1+r.Int64N(sizes))<<46)
	}
	for range 1 + r.IntN(5) {
		among := 1 + r.IntN(len(c.racks))
		factor, scale := 1+r.IntN(min(3, among)), int64(1)<<(26+r.IntN(11))
		for range 1 + r.IntN(60) {
			var replicas []int32
			for _, i := range r.Perm(among)[:factor] {
				replicas = append(replicas, int32(i+1))
			}
			c.replicas, c.bytes = append(c.replicas, replicas), append(c.bytes, r.Int64N(scale))
		}
	}
	return c
}

// A second balance plans nothing, so this holds too that no skew is reported where a balance would move nothing.
func TestNoSkewOutlastsABalance(t *testing.T) {
	const seeds = 400
	found := map[Kind]int{}
	for seed := range uint64(seeds) {
		c := drawFilled(seed)
		for _, f := range c.skews(t) {
			found[f.Kind]++
		}
		if left := c.balanced().skews(t); len(left) > 0 {
			t.Fatalf("seed %d: after a balance, %s has a %s: %s", seed, left[0].Subject, left[0].Kind, left[0].Detail)
		}
	}
	if found[DiskSkew] < seeds/2 || found[LeaderSkew] < seeds/2 {
		t.Errorf("too few skews were found before the balance: %v", found)
	}
}

func TestWhichDisksAreSkewed(t *testing.T) {
	const gib, tib = 1 << 30, 1 << 40
	equal, sized := []int64{tib, tib, tib}, func(n int, sizes ...int64) []int64 { return slices.Repeat(sizes, n) }
	on := func(n int, replicas ...[]int32) [][]int32 { return slices.Repeat(replicas, n) }
	for name, c := range map[string]struct {
		filled
		want string
	}{
		"a new broker": {filled{"   ", equal, on(3, []int32{1}, []int32{2}), sized(6, 10*gib)},
			"broker 1: it holds 30 GiB, and would hold 20 GiB after a balance;" +
				"broker 2: it holds 30 GiB, and would hold 20 GiB after a balance;" +
				"broker 3: it holds 0 B, and would hold 20 GiB after a balance;"},
		"alone in its rack":  {filled{"aab", equal, on(3, []int32{1, 3}, []int32{3, 2}), sized(6, 10*gib)}, ""},
		"a larger disk":      {filled{"  ", []int64{3 * tib, tib}, on(3, []int32{1}, []int32{2}), sized(3, 30*gib, 10*gib)}, ""},
		"one huge partition": {filled{"   ", equal, on(1, []int32{1}, []int32{2}, []int32{3}), sized(1, 90*gib, gib, gib)}, ""},
	} {
		var got string
		for _, f := range c.skews(t) {
			got += fmt.Sprintf("%s: %s;", f.Subject, f.Detail)
		}
		if got != c.want {
			t.Errorf("%s: %s", name, got)
		}
	}
}

func TestSkewedLeadersAreMendedByTheirRemedy(t *testing.T) {
	r := newRig(t)
	r.Check(r.Sim.CreateTopic("wide", 45, safe))
	for i := range int32(45) {
		r.Check(r.Sim.SetReplicas("wide", i, 1, 2, 3))
		r.Check(r.Sim.SetLeader("wide", i, 1))
	}
	const remedy = ": 'kwhere brokers balance', and then 'kwhere brokers elect'"
	r.expect(r.whole(r.run(nil)), "warning leader-skew broker 1"+remedy, "warning leader-skew broker 2", "warning leader-skew broker 3")
	r.Applied(brokers.Balance(t.Context(), r.Cluster, brokers.Options{}))
	r.Applied(brokers.Elect(t.Context(), r.Cluster, nil))
	r.expect(r.whole(r.run(nil)))
}
