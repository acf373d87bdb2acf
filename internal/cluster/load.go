package cluster

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"kwhere/kafka"
)

// Load is what one broker carries.
type Load struct {
	kafka.Broker
	// Alive is false for a broker that is known only from the replicas assigned to it.
	Alive             bool
	Leaders, Replicas int
	// OutOfSync counts its replicas that are missing from their ISR.
	OutOfSync int
	// Dirs is empty, and Bytes unknown, if its log directories were not read.
	Dirs  []kafka.LogDir
	Bytes int64
}

// FailedDirs counts the log directories whose contents Bytes lacks.
func (l Load) FailedDirs() int {
	return len(slices.DeleteFunc(slices.Clone(l.Dirs), func(dir kafka.LogDir) bool { return dir.Err == nil }))
}

// Troubled reports a broker that is down, has a replica out of sync, or has a failed disk.
func (l Load) Troubled() bool { return !l.Alive || l.OutOfSync > 0 || l.FailedDirs() > 0 }

// FullestVolume is the used share, from 0 to 1, of the broker's fullest disk. Older brokers do not report it.
func (l Load) FullestVolume() (used float64, known bool) {
	for _, dir := range l.Dirs {
		if dir.Capacity > 0 {
			used, known = max(used, 1-float64(dir.Free)/float64(dir.Capacity)), true
		}
	}
	return used, known
}

// LogDirs reads the log directories of all live brokers.
func (c *Cluster) LogDirs(ctx context.Context) ([]kafka.LogDir, error) {
	topology, err := c.Kafka.Brokers(ctx)
	if err != nil {
		return nil, err
	}
	return c.Kafka.LogDirs(ctx, topology.Brokers)
}

// Loads returns every broker's load, by id.
func Loads(topology kafka.Topology, dirs []kafka.LogDir) []Load {
	loads := map[int32]*Load{}
	of := func(id int32) *Load {
		if loads[id] == nil {
			loads[id] = &Load{Broker: kafka.Broker{ID: id}}
		}
		return loads[id]
	}
	for _, broker := range topology.Brokers {
		loads[broker.ID] = &Load{Broker: broker, Alive: true}
	}
	for _, topic := range topology.Topics {
		for _, p := range topic.Partitions {
			if !p.Offline() {
				of(p.Leader).Leaders++
			}
			for _, id := range p.Replicas {
				load := of(id)
				load.Replicas++
				if !slices.Contains(p.ISR, id) && !slices.Contains(p.Adding, id) {
					load.OutOfSync++
				}
			}
		}
	}
	for _, dir := range dirs {
		load := of(dir.Broker)
		load.Dirs = append(load.Dirs, dir)
		for _, replica := range dir.Replicas {
			load.Bytes += replica.Bytes
		}
	}
	var sorted []Load
	for _, id := range slices.Sorted(maps.Keys(loads)) {
		sorted = append(sorted, *loads[id])
	}
	return sorted
}

// Sizes returns the bytes of each partition's leader replica.
func Sizes(topology kafka.Topology, dirs []kafka.LogDir) map[kafka.TopicPartition]int64 {
	sizes := map[kafka.TopicPartition]int64{}
	for _, dir := range dirs {
		for _, replica := range dir.Replicas {
			if p, found := topology.Partition(replica.TopicPartition); found && p.Leader == dir.Broker && !replica.Future {
				sizes[replica.TopicPartition] = replica.Bytes
			}
		}
	}
	return sizes
}

// BrokerName is "broker 2", or "none" for [kafka.NoBroker].
func BrokerName(id int32) string {
	if id == kafka.NoBroker {
		return "none"
	}
	return fmt.Sprintf("broker %d", id)
}
