package cluster

import (
	"errors"
	"testing"

	"kwhere/kafka"
)

var t0, t1 = kafka.TopicPartition{Topic: "t"}, kafka.TopicPartition{Topic: "t", Partition: 1}

func boundsOfOnePartition() Bounds {
	topic := kafka.Topic{Name: "t", Partitions: []kafka.Partition{{TopicPartition: t0}}}
	return Bounds{Topology: kafka.Topology{Topics: []kafka.Topic{topic}}, Start: kafka.Offsets{t0: 0}, End: kafka.Offsets{t0: 10}}
}

func TestAShareGroupsLagIsTheBrokersIfTheyTellIt(t *testing.T) {
	for reported, want := range map[int64]int64{4: 4, -1: 7} {
		group := Group{}.At(kafka.Position{Commits: kafka.Offsets{t0: 3}, ShareLags: map[kafka.TopicPartition]int64{t0: reported}})
		bounds := boundsOfOnePartition()
		if lag, _ := bounds.Ownership(group).Claims[0].Lag(); lag != want || bounds.TotalLag(group).Offsets != want {
			t.Errorf("reported %d: the lag is %d, and the total %+v", reported, lag, bounds.TotalLag(group))
		}
	}
	if unstarted := (Group{ShareLags: map[kafka.TopicPartition]int64{t0: -1}}); !unstarted.Reads("t") {
		t.Error("a share group without a start offset does not read its topic")
	}
}

func TestCommitsInADeniedTopicAreUnread(t *testing.T) {
	bounds := Bounds{Topology: kafka.Topology{Topics: []kafka.Topic{{Name: "t", Err: kafka.ErrDenied}}}}
	group := Group{Commits: kafka.Offsets{}, Group: kafka.Group{Members: []kafka.Member{{Assigned: []kafka.TopicPartition{t0}}}}}
	if !bounds.Ownership(group).Claims[0].CommitUnread || !bounds.TotalLag(group).Incomplete {
		t.Errorf("got %+v and %+v", bounds.Ownership(group).Claims, bounds.TotalLag(group))
	}
}

func TestAStreamsTaskReadsNoPartitionThatItsTopicLacks(t *testing.T) {
	group := kafka.Group{Type: kafka.StreamsGroup, Members: []kafka.Member{{Assigned: []kafka.TopicPartition{t0, t1}}}}
	if claims := boundsOfOnePartition().Ownership(Group{Group: group}).Claims; len(claims) != 1 {
		t.Errorf("got %+v", claims)
	}
}

func TestWhichGroupsHideTheirTopics(t *testing.T) {
	rebalancing := kafka.Group{Type: kafka.ClassicGroup, Protocol: "consumer", State: "PreparingRebalance"}
	connect := kafka.Group{Type: kafka.ClassicGroup, Protocol: "connect", State: "PreparingRebalance"}
	for name, c := range map[string]struct {
		group Group
		hides bool
	}{
		"rebalancing":              {Group{Group: rebalancing}, true},
		"rebalancing with commits": {Group{Group: rebalancing, Commits: kafka.Offsets{t0: 1}}, false},
		"undecodable":              {Group{Group: kafka.Group{Members: []kafka.Member{{Err: errors.New("odd")}}}}, true},
		"Connect":                  {Group{Group: connect}, false},
	} {
		if c.group.HidesTopics() != c.hides {
			t.Errorf("%s: want %t", name, c.hides)
		}
	}
}
