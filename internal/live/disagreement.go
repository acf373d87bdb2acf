package live

import (
	"fmt"
	"slices"
	"time"

	"kwhere/internal/cluster"
	"kwhere/internal/text/human"
	"kwhere/kafka"
	"kwhere/zkmeta"
)

// lastingAfter is longer than any change takes to reach the brokers of a healthy cluster.
const lastingAfter = 5 * time.Second

// Differences remembers since when the brokers and ZooKeeper have disagreed on each point.
type Differences struct {
	since   map[string]time.Time
	lasting []string
}

// Lasting returns the differences that are too old to be a change still on its way to the brokers.
func (d Differences) Lasting() []string { return d.lasting }

// Next takes the differences that were found now, and forgets the others.
func (d Differences) Next(found []string, now time.Time) Differences {
	next := Differences{since: make(map[string]time.Time, len(found))}
	for _, difference := range found {
		since, seen := d.since[difference]
		if !seen {
			since = now
		}
		next.since[difference] = since
		if now.Sub(since) >= lastingAfter {
			next.lasting = append(next.lasting, difference)
		}
	}
	return next
}

// compareTopologies words each difference between the brokers and ZooKeeper in brokers, controller, topics and replicas.
func compareTopologies(state State, stored zkmeta.Topology) (found []string) {
	note := func(format string, args ...any) { found = append(found, fmt.Sprintf(format, args...)) }
	if stored.ClusterID != "" && state.ClusterID != "" && stored.ClusterID != state.ClusterID {
		note("they are different clusters (%s and %s): check -b and -z", state.ClusterID, stored.ClusterID)
		return found
	}
	if stored.Controller.KRaft {
		return nil // the cluster's metadata has left ZooKeeper
	}
	var live, registered []int32
	for _, broker := range state.Brokers {
		live = append(live, broker.ID)
	}
	for _, broker := range stored.Brokers {
		registered = append(registered, broker.ID)
	}
	if !slices.Equal(live, registered) {
		note("the brokers list [%s] as alive, ZooKeeper [%s]", human.IDs(live), human.IDs(registered))
	}
	if state.ControllerErr == nil && state.Controller.ID != stored.Controller.ID {
		note("the controller is %s according to the brokers, and %s in ZooKeeper",
			cluster.BrokerName(state.Controller.ID), cluster.BrokerName(stored.Controller.ID))
	}
	return append(found, compareTopics(state.Topology, stored)...)
}

func compareTopics(topology kafka.Topology, stored zkmeta.Topology) (found []string) {
	note := func(format string, args ...any) { found = append(found, fmt.Sprintf(format, args...)) }
	for _, topic := range topology.Topics {
		if _, ok := stored.Topic(topic.Name); !ok {
			note("topic %s is not in ZooKeeper", topic.Name)
		}
	}
	var unlisted []string
	for _, want := range stored.Topics {
		topic, ok := topology.Topic(want.Name)
		switch {
		case want.Deleting:
			note("topic %s is marked for deletion", want.Name)
		case !ok:
			unlisted = append(unlisted, want.Name)
		case want.Err != nil || topic.Err != nil:
		case len(want.Partitions) != len(topic.Partitions):
			note("topic %s has %s, and %d in ZooKeeper", want.Name, human.Plural(len(topic.Partitions), "partition"), len(want.Partitions))
		default:
			for i, p := range topic.Partitions {
				if replicas := want.Partitions[i].Replicas; !slices.Equal(p.Replicas, replicas) {
					note("%s has replicas [%s], and [%s] in ZooKeeper", p.TopicPartition, human.IDs(p.Replicas), human.IDs(replicas))
				}
			}
		}
	}
	if len(unlisted) > 0 {
		note("ZooKeeper has %s that the brokers do not list, such as %s (you may lack Describe on them)",
			human.Plural(len(unlisted), "topic"), unlisted[0])
	}
	return found
}
