package groups

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"kwhere/internal/change"
	"kwhere/internal/cluster"
	"kwhere/internal/text/human"
	"kwhere/kafka"
)

// What a subtopology does with a topic, as [StreamsTopic.Role] names it.
const (
	RoleSource            = "source"
	RoleRepartitionSource = "repartition-source"
	RoleRepartitionSink   = "repartition-sink"
	RoleChangelog         = "changelog"
)

// Streams is a Streams group joined with its topics.
type Streams struct {
	cluster.Group
	// Topics are in the order of the subtopologies.
	Topics   []StreamsTopic
	topology kafka.Topology
}

// StreamsTopic is one subtopology's use of a topic.
type StreamsTopic struct {
	Subtopology, Role, Name string
	// Partitions is how many the topic has, and 0 with an error. Needed is how many the application needs, or 0 for any.
	Partitions, Needed int32
	Err                error
}

// Missing reports a topic that does not exist.
func (t StreamsTopic) Missing() bool { return errors.Is(t.Err, kafka.ErrNotFound) }

// Misfit reports an internal topic with the wrong number of partitions.
func (t StreamsTopic) Misfit() bool { return t.Err == nil && t.Needed > 0 && t.Partitions != t.Needed }

// StreamsNamed is [ReadStreams] for a name. It refuses a group of another type. With an error, the result has a name
// if only a part is missing.
func StreamsNamed(ctx context.Context, c *cluster.Cluster, name string) (Streams, error) {
	named, err := c.GroupsNamed(ctx, name)
	if len(named) == 0 {
		return Streams{}, err
	}
	if group := named[0]; group.Type != kafka.StreamsGroup {
		return Streams{}, fmt.Errorf("group %s is a %s group: the brokers know tasks and subtopologies only if the application runs "+
			"with group.protocol=streams, on Kafka 4.1 or later", name, group.Type)
	}
	streams, readErr := ReadStreams(ctx, c, named[0])
	if streams.Name == "" {
		return streams, readErr
	}
	return streams, kafka.Partial(err, readErr)
}

// ReadStreams looks up the topics of a described Streams group. One that does not exist is no error.
func ReadStreams(ctx context.Context, c *cluster.Cluster, group cluster.Group) (Streams, error) {
	s := Streams{Group: group}
	if len(group.Subtopologies) == 0 {
		return Streams{}, cmp.Or(group.Err, fmt.Errorf("the coordinator gives no topology for group %s, which is %s: "+
			"older brokers give one only while the application runs, and has all its topics", group.Name, group.State))
	}
	names := map[string]bool{}
	for _, sub := range group.Subtopologies {
		add := func(role, name string, needed int32) {
			s.Topics, names[name] = append(s.Topics, StreamsTopic{Subtopology: sub.ID, Role: role, Name: name, Needed: needed}), true
		}
		for _, name := range sub.Sources {
			add(RoleSource, name, 0)
		}
		for _, topic := range sub.Repartitions {
			add(RoleRepartitionSource, topic.Name, topic.Partitions)
		}
		for _, name := range sub.Sinks {
			add(RoleRepartitionSink, name, 0)
		}
		for _, topic := range sub.Changelogs {
			add(RoleChangelog, topic.Name, topic.Partitions)
		}
	}
	var err error
	s.topology, err = c.Kafka.Topics(ctx, slices.Sorted(maps.Keys(names))...)
	if err != nil {
		return Streams{}, err
	}
	var failures []error
	for i, use := range s.Topics {
		topic, _ := s.topology.Topic(use.Name)
		s.Topics[i].Partitions, s.Topics[i].Err = int32(len(topic.Partitions)), topic.Err
		if !s.Topics[i].Missing() {
			failures = append(failures, topic.Err)
		}
	}
	return s, kafka.Partial(failures...)
}

// WhyNotReady explains a described group that is [StreamsNotReady]. For any other it is empty, and asks nothing.
func WhyNotReady(ctx context.Context, c *cluster.Cluster, group kafka.Group) string {
	if group.State != StreamsNotReady {
		return ""
	}
	s, err := ReadStreams(ctx, c, cluster.Group{Group: group})
	if err != nil && !slices.ContainsFunc(s.Topics, StreamsTopic.Missing) {
		return "no task runs, and its topics cannot be checked: " + err.Error()
	}
	return s.whyNotReady()
}

// whyNotReady repeats the coordinator's checks in their order, since it tells its reason only to the members.
func (s Streams) whyNotReady() string {
	var sources, misfits, internal []string
	for _, t := range s.Topics {
		switch {
		case t.Missing() && t.Role == RoleSource:
			sources = append(sources, t.Name)
		case t.Missing():
			internal = append(internal, t.Name)
		case t.Misfit():
			misfits = append(misfits, fmt.Sprintf("%s has %s and needs %d", t.Name, human.Plural(t.Partitions, "partition"), t.Needed))
		}
	}
	distinct := func(names []string) string { return change.Some(slices.Compact(slices.Sorted(slices.Values(names)))) }
	switch {
	case len(sources) > 0:
		return "no task runs until these source topics exist: " + distinct(sources)
	case len(misfits) > 0:
		return "no task runs while an internal topic does not fit: " + distinct(misfits)
	case len(internal) > 0:
		return "no task runs until the brokers have created these internal topics: " + distinct(internal) +
			". That needs Create, enough brokers, and equal partitions in topics that are joined"
	}
	return "no task runs, although all its topics exist: joined topics may differ in partitions, an internal topic may have " +
		"too few or too many, or the coordinator has yet to hear from a member. The application's log has the reason"
}

// StreamsTask is a task and who has it.
type StreamsTask struct {
	kafka.Task
	// Inputs are the partitions that it reads.
	Inputs []kafka.TopicPartition
	// Active is nil while nobody runs it. Target is set while it moves to another member.
	Active, Target    *kafka.Member
	Standbys, Warmups []kafka.Member
	Lag               cluster.TotalLag
}

// Tasks lists every task with its lag, sorted. A subtopology has as many as its widest input has partitions.
func (s Streams) Tasks(ctx context.Context, c *cluster.Cluster) ([]StreamsTask, error) {
	byTask, read := map[kafka.Task]*StreamsTask{}, map[string]bool{}
	of := func(task kafka.Task) *StreamsTask {
		if byTask[task] == nil {
			byTask[task] = &StreamsTask{Task: task}
		}
		return byTask[task]
	}
	for _, t := range s.Topics {
		if t.Role != RoleSource && t.Role != RoleRepartitionSource {
			continue
		}
		read[t.Name] = true
		for number := range t.Partitions {
			task := of(kafka.Task{Subtopology: t.Subtopology, Partition: number})
			task.Inputs = append(task.Inputs, kafka.TopicPartition{Topic: t.Name, Partition: number})
		}
	}
	for i := range s.Members {
		assignTasks(&s.Members[i], of)
	}
	inputs := s.topology
	inputs.Topics = slices.DeleteFunc(slices.Clone(inputs.Topics), func(t kafka.Topic) bool { return !read[t.Name] })
	bounds, err := c.BoundsOf(ctx, inputs)
	var tasks []StreamsTask
	for _, id := range slices.SortedFunc(maps.Keys(byTask), kafka.Task.Compare) {
		task := *byTask[id]
		task.Lag = bounds.MemberLag(s.Group, kafka.Member{Assigned: task.Inputs})
		tasks = append(tasks, task)
	}
	return tasks, err
}

func assignTasks(m *kafka.Member, of func(kafka.Task) *StreamsTask) {
	has := m.Streams.Tasks
	for _, task := range has.Active {
		of(task).Active = m
	}
	for _, task := range has.Standby {
		of(task).Standbys = append(of(task).Standbys, *m)
	}
	for _, task := range has.Warmup {
		of(task).Warmups = append(of(task).Warmups, *m)
	}
	for _, task := range m.Streams.Target.Active {
		if !slices.Contains(has.Active, task) {
			of(task).Target = m
		}
	}
}
