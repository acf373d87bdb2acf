package kit

import (
	"kwhere/internal/cluster"
	"kwhere/kafka"
	"kwhere/ui"
)

// Replica is a broker, with the cursor on its copy of a partition if one is named.
type Replica struct {
	Broker int32
	kafka.TopicPartition
}

// ToBroker is the key that opens a broker which the row under the cursor names.
func (s *Session) ToBroker(help string, about Replica) ui.Action {
	action := Quiet(Do("b", "broker", help, func() { s.Show(about) }))
	action.Unavailable = needsCluster(s)
	if about.Broker < 0 {
		action.Unavailable = "no broker is known here"
	}
	return action
}

// ToLeader is [Session.ToBroker] for a partition's leader. Without one, it opens the broker that the partition waits for.
func (s *Session) ToLeader(p kafka.Partition) ui.Action {
	about := Replica{kafka.NoBroker, p.TopicPartition}
	switch {
	case len(p.Replicas) == 0:
	case !p.Offline():
		about.Broker = p.Leader
	case len(p.ISR) > 0:
		about.Broker = p.ISR[0]
	default:
		about.Broker = p.Replicas[0]
	}
	return s.ToBroker("open the partition's leader", about)
}

// ToPartition is the key that opens a topic with the cursor on a partition.
func (s *Session) ToPartition(key string, p kafka.TopicPartition) ui.Action {
	action := Do(key, "partition", "open the topic at this partition", func() { s.Show(Topic{Name: p.Topic, Partition: &p.Partition}) })
	action.Unavailable = needsCluster(s)
	return action
}

// ToCommit is the key that opens the record at a group's commit.
func (s *Session) ToCommit(claim cluster.Claim) ui.Action {
	action := Do("@", "at commit", "open the record at the commit, which the group reads next", func() {
		s.Show(Offset{TopicPartition: claim.TopicPartition, Offset: claim.Committed})
	})
	if claim.Committed == cluster.Unknown {
		action.Unavailable = "no commit is known in this partition"
	}
	return action
}
