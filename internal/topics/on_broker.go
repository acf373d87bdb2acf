package topics

import (
	"cmp"
	"slices"

	"kwhere/internal/cluster"
	"kwhere/internal/live"
	"kwhere/kafka"
)

// Held is a partition of which a broker has a replica.
type Held struct {
	kafka.Partition
	Health cluster.Health
}

// HeldBy returns a broker's partitions: the worst first, and Kafka's own after the others.
func HeldBy(state live.State, broker int32) (held []Held) {
	for _, topic := range Ranked(state) {
		for i, p := range topic.Partitions {
			if slices.Contains(p.Replicas, broker) {
				held = append(held, Held{p, cluster.HealthOf(kafka.Topic{Partitions: topic.Partitions[i : i+1]}, state.MinISR[topic.Name])})
			}
		}
	}
	slices.SortStableFunc(held, func(a, b Held) int { return cmp.Compare(b.Health.Severity(), a.Health.Severity()) })
	return held
}

// Hurt is the partitions that have one kind of trouble, by their topics, and the groups that read those topics.
type Hurt struct {
	// Health counts only that kind.
	Health cluster.Health
	Topics []string
	Groups []cluster.GroupKey
}

// HurtAmong counts each partition under its worst trouble, and returns the worst kind first.
func HurtAmong(held []Held, readers live.Readers) []Hurt {
	var offline, underMinISR, underReplicated Hurt
	for _, p := range held {
		var hurt *Hurt
		switch {
		case p.Health.Offline > 0:
			hurt = &offline
			hurt.Health.Offline++
		case p.Health.UnderMinISR > 0:
			hurt = &underMinISR
			hurt.Health.UnderMinISR++
		case p.Health.UnderReplicated > 0:
			hurt = &underReplicated
			hurt.Health.UnderReplicated++
		default:
			continue
		}
		hurt.add(p.Topic, readers)
	}
	return slices.DeleteFunc([]Hurt{offline, underMinISR, underReplicated}, func(h Hurt) bool { return h.Topics == nil })
}

// add relies on the partitions of a topic following each other.
func (h *Hurt) add(topic string, readers live.Readers) {
	if len(h.Topics) > 0 && h.Topics[len(h.Topics)-1] == topic {
		return
	}
	h.Topics = append(h.Topics, topic)
	for _, group := range readers.ByTopic[topic] {
		if key := (cluster.Group{Group: group}).Key(); !slices.Contains(h.Groups, key) {
			h.Groups = append(h.Groups, key)
		}
	}
}
