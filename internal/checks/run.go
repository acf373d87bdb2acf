package checks

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"kwhere/internal/brokers"
	"kwhere/internal/cluster"
	"kwhere/internal/explain/doctor"
	"kwhere/internal/records"
	"kwhere/kafka"
)

// run is one call of [Checker.Run], with the reads that its sections share. Each is made once, when it is first needed.
type run struct {
	*Checker
	tell     func(Report)
	overview cluster.Overview
	// topics are those that are checked for their own sake, and read those that the named groups read besides.
	topics, read []kafka.Topic
	// topicsErr says why some of them have no partitions.
	topicsErr error
	// chosen has the names that Options.Topics match.
	chosen []string

	groups  func() ([]cluster.Group, error)
	looks   func() ([]look, error)
	configs func() (map[string][]kafka.Setting, error)
	logDirs func() ([]kafka.LogDir, error)
	shifts  func() map[int32]brokers.Shift
}

// begin finds out what is to be checked.
func (c *Checker) begin(ctx context.Context, progress func(Report)) (*run, error) {
	r := &run{Checker: c, tell: progress}
	var err error
	if len(c.options.Topics) > 0 {
		r.chosen, err = records.MatchTopics(ctx, c.cluster.Kafka, c.options.Topics)
		if err != nil {
			return nil, err
		}
	}
	namedGroups, groupsErr := c.namedGroups(ctx)
	if len(namedGroups) == 0 && groupsErr != nil || errors.Is(groupsErr, kafka.ErrNotFound) {
		return nil, groupsErr
	}
	var read []string
	for _, group := range namedGroups {
		read = append(read, r.topicsOf(group)...)
	}
	if err := r.readTopics(ctx, read); err != nil {
		return nil, err
	}

	r.groups = sync.OnceValues(func() ([]cluster.Group, error) {
		if len(namedGroups) > 0 {
			return namedGroups, groupsErr
		}
		return c.cluster.Groups(ctx)
	})
	r.looks = sync.OnceValues(func() ([]look, error) { return r.lookAtGroups(ctx) })
	r.configs = sync.OnceValues(func() (map[string][]kafka.Setting, error) {
		return r.readConfigs(ctx, namesOf(r.topics), minISR, uncleanElection, cleanupPolicy, "retention.ms")
	})
	r.logDirs = sync.OnceValues(func() ([]kafka.LogDir, error) { return c.cluster.Kafka.LogDirs(ctx, r.overview.Brokers) })
	r.shifts = sync.OnceValue(func() map[int32]brokers.Shift { return r.readShifts(ctx) })
	return r, nil
}

func (c *Checker) namedGroups(ctx context.Context) (all []cluster.Group, missing error) {
	for _, name := range slices.Compact(slices.Sorted(slices.Values(c.options.Groups))) {
		groups, err := c.cluster.GroupsNamed(ctx, name)
		if errors.Is(err, kafka.ErrNotFound) {
			return nil, err
		}
		all, missing = append(all, groups...), kafka.Partial(missing, err)
	}
	return all, missing
}

func (r *run) readTopics(ctx context.Context, read []string) error {
	names := slices.Compact(slices.Sorted(slices.Values(slices.Concat(r.chosen, read))))
	topology, err := doctor.SettledTopology(ctx, time.Second, func(ctx context.Context) (kafka.Topology, error) {
		var err error
		r.overview, err = r.cluster.Overview(ctx, names...)
		return r.overview.Topology, cmp.Or(err, r.overview.BrokersErr)
	})
	if err != nil {
		return err
	}
	r.overview.Topology = topology
	var failures []error
	for _, topic := range topology.Topics {
		_, isRead := slices.BinarySearch(names, topic.Name)
		switch own := !r.options.confined() || r.isChosen(topic.Name); {
		case !own && !isRead:
		case topic.Err != nil:
			failures = append(failures, topic.Err)
		case own:
			r.topics = append(r.topics, topic)
		default:
			r.read = append(r.read, topic)
		}
	}
	r.topicsErr = kafka.Partial(failures...)
	return nil
}

func (r *run) isChosen(topic string) bool {
	_, found := slices.BinarySearch(r.chosen, topic)
	return found
}

// checkedGroups are those that were named, or else those that are seen to read a topic that is checked.
func (r *run) checkedGroups() ([]cluster.Group, error) {
	groups, err := r.groups()
	if len(r.options.Groups) > 0 || len(r.chosen) == 0 {
		return groups, err
	}
	return slices.DeleteFunc(slices.Clone(groups), func(g cluster.Group) bool {
		return !slices.ContainsFunc(cluster.TopicsOf(g), r.isChosen)
	}), err
}

// topicsOf returns the topics in which a group is checked: the chosen ones that it reads or, if there are none, all that it reads.
func (r *run) topicsOf(group cluster.Group) []string {
	topics := cluster.TopicsOf(group)
	if slices.ContainsFunc(topics, r.isChosen) {
		return slices.DeleteFunc(topics, func(name string) bool { return !r.isChosen(name) })
	}
	return topics
}

func (r *run) noteReaders(ctx context.Context) {
	groups, _ := r.groups() // the sections on groups report it
	readers := map[string][]string{}
	for _, group := range groups {
		for _, topic := range cluster.TopicsOf(group) {
			readers[topic] = append(readers[topic], group.Name)
		}
	}
	r.update(ctx, func() { r.readers = readers })
}

// readConfigs asks in parts, so that no request on a large cluster comes near the timeout.
func (r *run) readConfigs(ctx context.Context, topics []string, names ...string) (map[string][]kafka.Setting, error) {
	const perRequest = 2000
	all := make(map[string][]kafka.Setting, len(topics))
	var failures []error
	for part := range slices.Chunk(topics, perRequest) {
		configs, err := r.cluster.Kafka.TopicConfigs(ctx, part, names...)
		maps.Copy(all, configs)
		failures = append(failures, err)
	}
	return all, kafka.Partial(failures...)
}

func namesOf(topics []kafka.Topic) []string {
	names := make([]string, len(topics))
	for i, topic := range topics {
		names[i] = topic.Name
	}
	return names
}
