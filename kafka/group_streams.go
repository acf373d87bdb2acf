package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// Subtopology is a part of a Streams application that runs as one task for each partition of its sources.
type Subtopology struct {
	ID string
	// Sources are the application's own input. Repartitions are read too, and Sinks are the repartition topics that it
	// writes. The brokers do not know its other output.
	Sources, Sinks           []string
	Repartitions, Changelogs []InternalTopic
}

// InternalTopic is a topic that the brokers create for a Streams application.
type InternalTopic struct {
	Name string
	// Partitions is how many it must have, or 0 while that is not worked out.
	Partitions int32
}

// Inputs lists the topics that the subtopology reads.
func (s Subtopology) Inputs() []string {
	inputs := slices.Clone(s.Sources)
	for _, topic := range s.Repartitions {
		inputs = append(inputs, topic.Name)
	}
	return inputs
}

// Task is one partition's worth of a subtopology: it reads that partition of each input.
type Task struct {
	Subtopology string
	Partition   int32
}

// String is the task's name in the logs of Streams, such as "0_3".
func (t Task) String() string { return fmt.Sprintf("%s_%d", t.Subtopology, t.Partition) }

// Compare orders by subtopology and partition.
func (t Task) Compare(other Task) int {
	return cmp.Or(compareNumerals(t.Subtopology, other.Subtopology), cmp.Compare(t.Partition, other.Partition))
}

func compareNumerals(a, b string) int { return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b)) }

// Tasks are a member's tasks, each list sorted. An active one processes records, a standby one keeps a copy of the
// state, and a warm-up one builds that copy in order to take over.
type Tasks struct{ Active, Standby, Warmup []Task }

// StreamsMember is what a member of a Streams group has beyond the partitions that it reads.
type StreamsMember struct {
	// ProcessID is shared by the threads of one instance. Endpoint is its application.server, if it has one.
	ProcessID, Endpoint string
	Tasks, Target       Tasks
}

// TaskInputs lists the partitions that tasks read, sorted. A topic may lack some: its subtopology's widest input sets the number of tasks.
func TaskInputs(topology []Subtopology, tasks []Task) (inputs []TopicPartition) {
	for _, sub := range topology {
		for _, topic := range sub.Inputs() {
			for _, task := range tasks {
				if task.Subtopology == sub.ID {
					inputs = append(inputs, TopicPartition{topic, task.Partition})
				}
			}
		}
	}
	return sortedPartitions(inputs)
}

var errNoTopology = errors.New("the coordinator gave no topology, which says what its tasks read")

func (c *Client) describeStreamsGroups(ctx context.Context, coordinator int32, groups map[string]*Group, names []string) error {
	req := kmsg.NewPtrStreamsGroupDescribeRequest()
	req.Groups = names
	reply, err := askCoordinator[*kmsg.StreamsGroupDescribeResponse](ctx, c, coordinator, req)
	if err != nil {
		return err
	}
	for _, got := range reply.Groups {
		g := groups[got.Group]
		if g == nil {
			continue
		}
		g.Err = groupError(got.ErrorCode, g.Name, got.ErrorMessage)
		if g.Err != nil {
			continue
		}
		g.State, g.Epoch, g.Subtopologies = got.State, got.Epoch, subtopologiesOf(got.Topology)
		for _, m := range got.Members {
			g.Members = append(g.Members, streamsMemberOf(m, g.Subtopologies))
		}
	}
	return nil
}

func streamsMemberOf(m kmsg.StreamsGroupDescribeResponseGroupMember, topology []Subtopology) Member {
	var inputs []string
	for _, sub := range topology {
		inputs = append(inputs, sub.Inputs()...)
	}
	slices.Sort(inputs)
	member := newMember(m.MemberID, m.InstanceID, m.ClientID, m.ClientHost, slices.Compact(inputs))
	member.Away = m.MemberEpoch == awayEpoch
	if len(topology) == 0 {
		member.Err = errNoTopology
	}
	member.Streams = &StreamsMember{ProcessID: m.ProcessID, Tasks: tasksOf(m.Assignment), Target: tasksOf(m.TargetAssignment)}
	if at := m.UserEndpoint; at != nil {
		member.Streams.Endpoint = net.JoinHostPort(at.Host, strconv.Itoa(int(at.Port)))
	}
	member.Assigned, member.Target = TaskInputs(topology, member.Streams.Tasks.Active), TaskInputs(topology, member.Streams.Target.Active)
	return member
}

func tasksOf(assignment kmsg.StreamsAssignment) Tasks {
	flatten := func(all []kmsg.TaskIDs) (tasks []Task) {
		for _, ids := range all {
			for _, number := range ids.Partitions {
				tasks = append(tasks, Task{ids.SubtopologyID, number})
			}
		}
		slices.SortFunc(tasks, Task.Compare)
		return tasks
	}
	return Tasks{flatten(assignment.ActiveTasks), flatten(assignment.StandbyTasks), flatten(assignment.WarmupTasks)}
}

func subtopologiesOf(topology *kmsg.StreamsGroupDescribeResponseGroupTopology) (all []Subtopology) {
	if topology == nil {
		return nil
	}
	internal := func(infos []kmsg.TopicInfo) (topics []InternalTopic) {
		for _, info := range infos {
			topics = append(topics, InternalTopic{info.Topic, info.NumPartitions})
		}
		return topics
	}
	for _, sub := range topology.Subtopologies {
		all = append(all, Subtopology{
			ID: sub.SubtopologyID, Sources: sub.SourceTopics, Sinks: sub.RepartitionSinkTopics,
			Repartitions: internal(sub.RepartitionSourceTopics), Changelogs: internal(sub.StateChangelogTopics),
		})
	}
	slices.SortFunc(all, func(a, b Subtopology) int { return compareNumerals(a.ID, b.ID) })
	return all
}
