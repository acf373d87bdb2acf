package offsetlog

import (
	"encoding/base64"
	"fmt"
)

// A TopicID is how KIP-848 records name a topic. Kafka 3.8 to 4.0 map ids to
// names in a Topics record; later versions leave that to the cluster's metadata.
type TopicID [16]byte

// String gives the id as Kafka's tools print it.
func (id TopicID) String() string { return base64.RawURLEncoding.EncodeToString(id[:]) }

// MarshalText gives the same form as String.
func (id TopicID) MarshalText() ([]byte, error) { return []byte(id.String()), nil }

// An Epoch is written whenever a group's members or subscriptions change.
type Epoch struct {
	Epoch int32 `json:"epoch"`
}

// Topics lists the topics to which a group subscribes.
type Topics struct {
	Topics []TopicInfo `json:"topics"`
}

// A TopicInfo is one of Topics.
type TopicInfo struct {
	TopicID    TopicID `json:"topic_id"`
	Name       string  `json:"name"`
	Partitions int32   `json:"partitions"`
}

// A Member is written when a member joins or changes its subscription.
type Member struct {
	InstanceID         *string  `json:"instance_id"`
	RackID             *string  `json:"rack_id"`
	ClientID           string   `json:"client_id"`
	ClientHost         string   `json:"client_host"`
	Subscription       []string `json:"subscription"`
	Regex              *string  `json:"regex"`
	RebalanceTimeoutMs *int32   `json:"rebalance_timeout_ms"`
	Assignor           *string  `json:"assignor"`
	Classic            bool     `json:"classic"` // it speaks the classic protocol, in a group that is migrating
}

// A TargetEpoch follows the Target records of one assignment. Members whose
// target stays the same get no new record.
type TargetEpoch struct {
	Epoch     int32  `json:"epoch"`
	Timestamp *int64 `json:"timestamp"`
}

// A Target is what the coordinator wants one member to own.
type Target struct {
	Partitions []Partitions `json:"partitions"`
	// Standby and Warmup are nil except in a Streams group, here and in Current.
	Standby []Partitions `json:"standby,omitzero"`
	Warmup  []Partitions `json:"warmup,omitzero"`
}

// Current is what one member owns, on its way to its Target.
type Current struct {
	Epoch         int32        `json:"epoch"` // -2 while a static member is away
	PreviousEpoch int32        `json:"previous_epoch"`
	State         MemberState  `json:"state"`
	Assigned      []Partitions `json:"assigned"`
	Revoking      []Partitions `json:"revoking"`
	Standby       []Partitions `json:"standby,omitzero"`
	Warmup        []Partitions `json:"warmup,omitzero"`
}

// Partitions are some partitions of one topic or, in a Streams group, some tasks of one subtopology.
type Partitions struct {
	TopicID     TopicID `json:"topic_id,omitzero"`
	Subtopology string  `json:"subtopology,omitempty"`
	Partitions  []int32 `json:"partitions"`
}

// MemberState says how far a member is from its Target.
type MemberState string

// The states. One that is not known reads "unknown" and its number.
const (
	Stable     MemberState = "stable"
	Unrevoked  MemberState = "unrevoked_partitions"  // it must still give some up
	Unreleased MemberState = "unreleased_partitions" // it waits for others to give some up
)

// A ResolvedRegex lists the topics that a subscription's pattern matched.
type ResolvedRegex struct {
	Topics    []string `json:"topics"`
	Version   int64    `json:"version"`
	Timestamp int64    `json:"timestamp"`
}

// modernValue reads the value of a KIP-848 record. The literals name their
// fields in the order of the bytes.
func (r *reader) modernValue(rec *Record) {
	switch rec.Kind {
	case KindEpoch:
		rec.Epoch = &Epoch{Epoch: r.Int32()}
	case KindTopics:
		rec.Topics = &Topics{Topics: list(r, r.topicInfo)}
	case KindMember:
		rec.Member = r.member()
	case KindTargetEpoch:
		rec.TargetEpoch = &TargetEpoch{Epoch: r.Int32()}
	case KindTarget:
		rec.Target = &Target{Partitions: list(r, r.partitions)}
	case KindCurrent:
		rec.Current = r.current()
	case KindRegex:
		rec.Resolved = &ResolvedRegex{Topics: list(r, r.CompactString), Version: r.Int64(), Timestamp: r.Int64()}
	}
	first := r.tags()
	switch rec.Kind {
	case KindMember: // a nullable struct, whose marker byte is 1 when present
		rec.Member.Classic = first.Int8() == 1
	case KindTargetEpoch:
		ms := first.Int64()
		rec.TargetEpoch.Timestamp = nilIfUnset(ms, ms != 0)
	}
}

func (r *reader) member() *Member {
	return &Member{
		InstanceID:         r.CompactNullableString(),
		RackID:             r.CompactNullableString(),
		ClientID:           r.CompactString(),
		ClientHost:         r.CompactString(),
		Subscription:       list(r, r.CompactString),
		Regex:              r.CompactNullableString(),
		RebalanceTimeoutMs: nilIfUnset(r.Int32(), true),
		Assignor:           r.CompactNullableString(),
	}
}

func (r *reader) current() *Current {
	return &Current{
		Epoch:         r.Int32(),
		PreviousEpoch: r.Int32(),
		State:         memberState(r.Int8()),
		Assigned:      list(r, r.partitions),
		Revoking:      list(r, r.partitions),
	}
}

func memberState(code int8) MemberState {
	if states := []MemberState{Stable, Unrevoked, Unreleased}; code >= 0 && int(code) < len(states) {
		return states[code]
	}
	return MemberState(fmt.Sprintf("unknown %d", code))
}

func (r *reader) partitions() Partitions {
	p := Partitions{TopicID: r.Uuid(), Partitions: list(r, r.Int32)}
	r.tags()
	return p
}

func (r *reader) topicInfo() TopicInfo {
	t := TopicInfo{TopicID: r.Uuid(), Name: r.CompactString(), Partitions: r.Int32()}
	for n := r.CompactArrayLen(); n > 0 && r.Ok(); n-- { // each partition's racks
		r.Int32()
		list(r, r.CompactString)
		r.tags()
	}
	r.tags()
	return t
}
