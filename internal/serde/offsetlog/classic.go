package offsetlog

import (
	"github.com/twmb/franz-go/pkg/kmsg"

	"kwhere/internal/consumerproto"
)

// A Commit is a committed offset. Times are Unix milliseconds, and nil is unknown.
type Commit struct {
	Offset          int64   `json:"offset"`
	LeaderEpoch     *int32  `json:"leader_epoch"`
	Metadata        string  `json:"metadata"`
	CommitTimestamp int64   `json:"commit_timestamp"`
	ExpireTimestamp *int64  `json:"expire_timestamp"`
	TopicID         TopicID `json:"topic_id,omitzero"`
}

// A ClassicGroup is written when a rebalance completes or the group empties,
// and again in the same generation when a static member is replaced.
type ClassicGroup struct {
	ProtocolType   string          `json:"protocol_type"`
	Generation     int32           `json:"generation"`
	Protocol       *string         `json:"protocol"`
	Leader         *string         `json:"leader"`
	StateTimestamp *int64          `json:"state_timestamp"`
	Members        []ClassicMember `json:"members"`
}

// A ClassicMember is a member of a ClassicGroup. Subscription and Assignment
// are nil when unknown, as in groups that are not consumers (Connect), and
// empty when there is none.
type ClassicMember struct {
	MemberID           string           `json:"member_id"`
	InstanceID         *string          `json:"instance_id"`
	ClientID           string           `json:"client_id"`
	ClientHost         string           `json:"client_host"`
	SessionTimeoutMs   int32            `json:"session_timeout_ms"`
	RebalanceTimeoutMs *int32           `json:"rebalance_timeout_ms"`
	Subscription       []string         `json:"subscription"`
	Assignment         []TopicPartition `json:"assignment"`
}

// A TopicPartition names a partition.
type TopicPartition struct {
	Topic     string `json:"topic"`
	Partition int32  `json:"partition"`
}

// nilIfUnset is nil for Kafka's -1, and for a field that the record's version lacks.
func nilIfUnset[T int32 | int64](n T, present bool) *T {
	if !present || n < 0 {
		return nil
	}
	return &n
}

func decodeCommit(value []byte) (*Commit, error) {
	v := kmsg.NewOffsetCommitValue()
	err := v.ReadFrom(value)
	return &Commit{
		Offset:          v.Offset,
		LeaderEpoch:     nilIfUnset(v.LeaderEpoch, v.Version >= 3),
		Metadata:        v.Metadata,
		CommitTimestamp: v.CommitTimestamp,
		ExpireTimestamp: nilIfUnset(v.ExpireTimestamp, v.Version == 1),
		TopicID:         v.TopicID,
	}, err
}

func decodeClassic(value []byte) (*ClassicGroup, error) {
	v := kmsg.NewGroupMetadataValue()
	if err := v.ReadFrom(value); err != nil {
		return nil, err
	}
	group := &ClassicGroup{
		ProtocolType:   v.ProtocolType,
		Generation:     v.Generation,
		Protocol:       v.Protocol,
		Leader:         v.Leader,
		StateTimestamp: nilIfUnset(v.CurrentStateTimestamp, v.Version >= 2),
		Members:        make([]ClassicMember, len(v.Members)),
	}
	for i, m := range v.Members {
		group.Members[i] = ClassicMember{
			MemberID:           m.MemberID,
			InstanceID:         m.InstanceID,
			ClientID:           m.ClientID,
			ClientHost:         m.ClientHost,
			SessionTimeoutMs:   m.SessionTimeoutMillis,
			RebalanceTimeoutMs: nilIfUnset(m.RebalanceTimeoutMillis, v.Version >= 1),
		}
		if v.ProtocolType == "consumer" {
			group.Members[i].Subscription = consumerproto.Subscription(m.Subscription)
			group.Members[i].Assignment = decodeAssignment(m.Assignment)
		}
	}
	return group, nil
}

// decodeAssignment returns nil for bytes that are no assignment, and an empty list for an empty one.
func decodeAssignment(data []byte) []TopicPartition {
	topics, ok := consumerproto.Assignment(data)
	if !ok {
		return nil
	}
	partitions := []TopicPartition{}
	for _, topic := range topics {
		for _, number := range topic.Partitions {
			partitions = append(partitions, TopicPartition{topic.Name, number})
		}
	}
	return partitions
}
