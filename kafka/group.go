package kafka

import "slices"

// Group types, as [Group.Type] names them. Brokers may report others.
const (
	ClassicGroup  = "classic"
	ConsumerGroup = "consumer" // KIP-848
	ShareGroup    = "share"
	StreamsGroup  = "streams"
)

// Group is a group as its coordinator sees it. [Client.Groups] fills in the
// first five fields, and [Client.DescribeGroups] the rest.
type Group struct {
	Name string
	// Type is empty until described if the broker is older than 3.8.
	Type string
	// Protocol is "consumer", "connect" and so on, or empty if the group only stores offsets.
	Protocol    string
	State       string
	Coordinator int32

	Assignor string
	// Epoch is -1 for a classic group, whose generation the brokers do not tell.
	Epoch int32
	// Members are sorted by client id, then by member id.
	Members []Member
	// Subtopologies are those of a Streams group, by id.
	Subtopologies []Subtopology
	// Err says why the group could not be described.
	Err error
}

// Rebalancing reports that ownership is changing.
func (g Group) Rebalancing() bool {
	return g.AssignmentsHidden() || g.State == "Assigning" || g.State == "Reconciling" && !g.Waiting()
}

// Waiting reports that a static member is away, and that no partition is changing hands.
// The brokers call such a group Reconciling until the member returns or its session ends.
func (g Group) Waiting() bool {
	moving := func(m Member) bool { return !slices.Equal(m.Assigned, m.Target) }
	return slices.ContainsFunc(g.Members, func(m Member) bool { return m.Away }) && !slices.ContainsFunc(g.Members, moving)
}

// AssignmentsHidden reports that the members may own partitions although none are listed: the coordinator reports a
// classic group's assignments only while it is stable.
func (g Group) AssignmentsHidden() bool {
	return g.State == "PreparingRebalance" || g.State == "CompletingRebalance"
}

// ReadsPartitions reports that the members' assignments are partitions, unlike those of Connect.
func (g Group) ReadsPartitions() bool { return g.Type != ClassicGroup || g.Protocol == "consumer" }

// Member is one member of a group.
type Member struct {
	ID         string
	InstanceID string
	ClientID   string
	Host       string
	// WorkerURL is where a Kafka Connect worker serves its REST API. It is empty for any other member.
	WorkerURL string
	// Topics is the subscription.
	Topics []string
	// Regex is the pattern that a KIP-848 member subscribes to, beside Topics. A classic member matches its pattern
	// itself, and the brokers see only the topics.
	Regex string
	// Streams is set for a member of a Streams group.
	Streams *StreamsMember
	// Assigned and Target are sorted. Target is what the coordinator is moving
	// the member towards; classic groups have none.
	Assigned, Target []TopicPartition
	// Away says that this static member has left. The coordinator keeps its
	// partitions for it, unread, until it returns or its session ends.
	Away bool
	// Err says why the assignment is unknown.
	Err error
}

// awayEpoch is the member epoch of a static member that has left.
const awayEpoch = -2

func appendPartitions(to []TopicPartition, topic string, numbers []int32) []TopicPartition {
	for _, number := range numbers {
		to = append(to, TopicPartition{topic, number})
	}
	return to
}

func sortedPartitions(partitions []TopicPartition) []TopicPartition {
	slices.SortFunc(partitions, TopicPartition.Compare)
	return slices.Compact(partitions)
}
