package journey

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"kwhere/internal/cluster"
	"kwhere/kafka"
)

// site is one cluster, and what has been read from it. The topology, groups and errors are those of the present round.
type site struct {
	walker *Walker
	name   string
	*cluster.Cluster

	topology kafka.Topology
	groups   []cluster.Group
	readers  map[string][]cluster.Group // by topic
	// owners has the group of each internal topic of a Streams application, and internal the topics of each such group.
	owners   map[string]string
	internal map[string][]string
	// producers has those that were asked for in this round.
	producers map[kafka.TopicPartition][]kafka.Producer

	logs         map[kafka.TopicPartition]*partitionLog
	topicIDs     map[string]string
	transactions map[Place]*transaction // by their marker in __consumer_offsets
	// transactionalIDs has those that the brokers have told, by producer id.
	transactionalIDs map[int64]string
	// sizes is nil until it is needed, and empty if it is denied.
	sizes map[kafka.TopicPartition]int64
}

func newSite(w *Walker, name string, c *cluster.Cluster) *site {
	return &site{
		walker: w, name: name, Cluster: c, logs: map[kafka.TopicPartition]*partitionLog{}, topicIDs: map[string]string{},
		transactions: map[Place]*transaction{}, transactionalIDs: map[int64]string{},
	}
}

// begin starts a round. The groups are read here and each extent later, so that no commit lies past an end.
func (s *site) begin(ctx context.Context) error {
	s.groups, s.readers, s.producers = nil, map[string][]cluster.Group{}, map[kafka.TopicPartition][]kafka.Producer{}
	var err error
	s.topology, err = s.Kafka.Topology(ctx)
	if err != nil {
		return err
	}
	for _, topic := range s.topology.Topics {
		if before := s.topicIDs[topic.Name]; before != "" && topic.ID != "" && before != topic.ID {
			s.forget(topic.Name)
		}
		s.topicIDs[topic.Name] = topic.ID
	}
	for _, l := range s.logs {
		l.located, l.err = false, nil
	}
	for marker, t := range s.transactions {
		if !t.settled {
			delete(s.transactions, marker)
		}
	}
	s.groups, err = s.Groups(ctx)
	if err != nil {
		s.fail(fmt.Errorf("a group may be missing: %w", cluster.WithoutPartial(err)))
	}
	for _, g := range s.groups {
		for _, topic := range cluster.TopicsOf(g) {
			s.readers[topic] = append(s.readers[topic], g)
		}
		if g.HidesTopics() {
			s.walker.note("Group " + g.Name + " is rebalancing or speaks an unknown format, so it may read further topics.")
		}
	}
	s.findOwners()
	return nil
}

// findOwners gives each topic that Streams has named to the group with the longest name that starts it.
func (s *site) findOwners() {
	s.owners, s.internal = map[string]string{}, map[string][]string{}
	for _, topic := range keep(namesOf(s.topology.Topics), func(topic string) bool { return isRepartition(topic) || isChangelog(topic) }) {
		for _, g := range s.groups {
			if strings.HasPrefix(topic, g.Name+"-") && len(g.Name) > len(s.owners[topic]) {
				s.owners[topic] = g.Name
			}
		}
		if owner := s.owners[topic]; owner != "" {
			s.internal[owner] = append(s.internal[owner], topic)
		}
	}
}

// forget drops what was read of a topic whose offsets now name other records.
func (s *site) forget(topic string) {
	for which, l := range s.logs {
		if which.Topic == topic {
			s.dropFrom(l, 0)
			delete(s.logs, which)
		}
	}
	clear(s.transactions)
	clear(s.walker.shown)
}

// fail records something that had to be read and was not.
func (s *site) fail(err error) {
	switch {
	case err == nil, s.walker.stopped(): // the journey then says that it is unfinished
	case s.name != "":
		s.walker.gaps.Fail(fmt.Errorf("%s: %w", s.name, cluster.WithoutPartial(err)))
	default:
		s.walker.gaps.Fail(err)
	}
}

// topics returns those that hold applications' records.
func (s *site) topics() []kafka.Topic {
	return keep(s.topology.Topics, func(t kafka.Topic) bool { return !t.Internal && !strings.HasPrefix(t.Name, "__") })
}

func (s *site) partitionsOf(topics ...string) (all []kafka.TopicPartition) {
	for _, name := range topics {
		topic, _ := s.topology.Topic(name)
		for _, p := range topic.Partitions {
			all = append(all, p.TopicPartition)
		}
	}
	return all
}

func namesOf(topics []kafka.Topic) []string {
	names := make([]string, len(topics))
	for i, t := range topics {
		names[i] = t.Name
	}
	return names
}

func (s *site) leadersOf(partitions []kafka.TopicPartition) (found []kafka.Partition) {
	for _, which := range partitions {
		if p, ok := s.topology.Partition(which); ok {
			found = append(found, p)
		}
	}
	return found
}

// producersOf returns the producers that the leaders remember in any of the partitions. They may not tell.
func (s *site) producersOf(ctx context.Context, partitions ...kafka.TopicPartition) map[int64]bool {
	s.askProducers(ctx, partitions)
	ids := map[int64]bool{}
	for _, which := range partitions {
		for _, p := range s.producers[which] {
			ids[p.ID] = true
		}
	}
	return ids
}

func (s *site) askProducers(ctx context.Context, partitions []kafka.TopicPartition) {
	unasked := keep(partitions, func(which kafka.TopicPartition) bool {
		_, asked := s.producers[which]
		return !asked
	})
	found, _ := s.Kafka.Producers(ctx, s.leadersOf(unasked)) // only a hint here
	for _, which := range unasked {
		s.producers[which] = found[which]
	}
}

// transactionalID is empty if the brokers do not tell.
func (s *site) transactionalID(ctx context.Context, producer int64) string {
	if s.transactionalIDs[producer] == "" {
		s.transactionalIDs[producer], _ = s.Kafka.TransactionalID(ctx, s.topology.Brokers, producer)
	}
	return s.transactionalIDs[producer]
}

// gone reports a topic that has been deleted since the round began.
func (s *site) gone(ctx context.Context, name string) bool {
	topic, err := s.Kafka.Topic(ctx, name)
	return errors.Is(err, kafka.ErrNotFound) || err == nil && topic.ID != s.topicIDs[name]
}

// seesEveryTopic reports that this login may describe any topic. Only then do the brokers admit that one does not exist.
func (s *site) seesEveryTopic(ctx context.Context) bool {
	_, err := s.Kafka.Topic(ctx, "0.no.such.topic.kwhere")
	return errors.Is(err, kafka.ErrNotFound)
}

// viaOf names a group, and its connector if it is a sink's.
func viaOf(g cluster.Group) Via {
	name, prefixed := strings.CutPrefix(g.Name, "connect-")
	byOthers := slices.ContainsFunc(g.Members, func(m kafka.Member) bool { return !strings.Contains(m.ClientID, "connector-consumer-") })
	if !prefixed || byOthers {
		name = ""
	}
	return Via{g.Key(), name}
}

func (s *site) via(group string) Via {
	if i := slices.IndexFunc(s.groups, func(g cluster.Group) bool { return g.Name == group }); i >= 0 {
		return viaOf(s.groups[i])
	}
	return viaOf(cluster.Group{Group: kafka.Group{Name: group}})
}

func isRepartition(topic string) bool { return strings.HasSuffix(topic, "-repartition") }

func isChangelog(topic string) bool { return strings.HasSuffix(topic, "-changelog") }
