package cluster

import (
	"context"
	"slices"

	"kwhere/kafka"
)

// Health counts a topic's troubled partitions.
type Health struct {
	Offline, UnderReplicated int
	// UnderMinISR leaves out the offline ones.
	UnderMinISR int
}

// Troubled reports any trouble.
func (h Health) Troubled() bool { return h != Health{} }

// Plus adds up the counts.
func (h Health) Plus(other Health) Health {
	return Health{h.Offline + other.Offline, h.UnderReplicated + other.UnderReplicated, h.UnderMinISR + other.UnderMinISR}
}

// Severity ranks by the kinds of trouble, not by their counts: offline above under min ISR above under-replicated.
func (h Health) Severity() int {
	return min(h.Offline, 1)*4 + min(h.UnderMinISR, 1)*2 + min(h.UnderReplicated, 1)
}

// HealthOf counts a topic's troubled partitions. With minISR 0, for unknown, no partition is under it.
func HealthOf(topic kafka.Topic, minISR int) (health Health) {
	for _, p := range topic.Partitions {
		if p.UnderReplicated() {
			health.UnderReplicated++
		}
		switch {
		case p.Offline():
			health.Offline++
		case p.UnderMinISR(minISR):
			health.UnderMinISR++
		}
	}
	return health
}

// MinISRMatters reports that some min.insync.replicas would refuse writes to the topic as it is now.
func MinISRMatters(topic kafka.Topic) bool {
	return slices.ContainsFunc(topic.Partitions, func(p kafka.Partition) bool { return p.StrictMinISR || len(p.ISR) < len(p.Replicas) })
}

// MinISR returns min.insync.replicas of the topics where it matters. A topic whose configs are denied is left out.
func (c *Cluster) MinISR(ctx context.Context, overview Overview) (map[string]int, error) {
	var names []string
	for _, topic := range overview.Topics {
		if MinISRMatters(topic) {
			names = append(names, topic.Name)
		}
	}
	if len(names) == 0 || overview.BrokersErr != nil {
		return nil, nil
	}
	return c.Kafka.MinISR(ctx, names...)
}

// Down returns the brokers that hold replicas and are not alive, by id.
func Down(topology kafka.Topology) (ids []int32) {
	for _, load := range Loads(topology, nil) {
		if !load.Alive {
			ids = append(ids, load.ID)
		}
	}
	return ids
}
