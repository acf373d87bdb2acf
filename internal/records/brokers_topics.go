package records

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"kwhere/internal/cluster"
	"kwhere/internal/text/suggest"
	"kwhere/kafka"
)

// TopicError says why one of several topics was not read at all.
type TopicError struct {
	Topic string
	Err   error
}

func (e *TopicError) Error() string { return fmt.Sprintf("topic %s was not read: %v", e.Topic, e.Err) }

func (e *TopicError) Unwrap() error { return e.Err }

// DenialsByTopic returns the reasons for which a read was not whole, with one for all of a topic's denied partitions.
func DenialsByTopic(unread error) error {
	all, ok := unread.(*kafka.PartialError) //nolint:errorlint // a wrapped one is the cause of a single range
	if !ok {
		return unread
	}
	reasons := slices.Clone(all.Failures)
	for i, reason := range reasons {
		if failure, ok := errors.AsType[*kafka.ReadError](reason); ok && errors.Is(reason, kafka.ErrDenied) {
			reasons[i] = &TopicError{failure.Topic, failure.Err}
		}
	}
	return kafka.Partial(reasons...)
}

// IsPattern reports a word that stands for the topics that it matches. Kafka allows neither * nor ? in a name.
func IsPattern(word string) bool { return strings.ContainsAny(word, "*?") }

// MatchesTopic reports whether a name or a pattern stands for a topic. A pattern matches no internal topic.
func MatchesTopic(word string, topic kafka.Topic) bool {
	if !IsPattern(word) {
		return word == topic.Name
	}
	matched, _ := path.Match(onlyWildcards.Replace(word), topic.Name) // with these escaped, no pattern is malformed
	return matched && !topic.Internal
}

var onlyWildcards = strings.NewReplacer(`\`, `\\`, `[`, `\[`)

// MatchTopics returns the topics that names and patterns stand for, in order and each once. A name that no topic
// has, or a pattern that matches none, is an error that matches [kafka.ErrNotFound]. A named topic that is denied
// is returned, for the read to report. The brokers do not list such a topic, so no pattern can match it.
func MatchTopics(ctx context.Context, client *kafka.Client, words []string) ([]string, error) {
	named := slices.DeleteFunc(slices.Clone(words), IsPattern)
	if len(named) > 0 {
		topology, err := client.Topics(ctx, slices.Compact(slices.Sorted(slices.Values(named)))...)
		if err != nil {
			return nil, err
		}
		for _, name := range named {
			if topic, found := topology.Topic(name); !found || errors.Is(topic.Err, kafka.ErrNotFound) {
				return nil, missingTopic(ctx, client, name)
			}
		}
	}
	var all kafka.Topology
	if len(named) < len(words) {
		var err error
		all, err = client.Topology(ctx)
		if err != nil {
			return nil, err
		}
	}
	for _, pattern := range words {
		before := len(named)
		for _, topic := range all.Topics {
			if MatchesTopic(pattern, topic) {
				named = append(named, topic.Name)
			}
		}
		if len(named) == before && IsPattern(pattern) {
			return nil, unmatchedError(fmt.Sprintf("no topic matches %q, of the %d that the brokers list to this user; "+
				"a pattern must match the whole name, and matches no internal topic", pattern, len(all.Topics)))
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(named))), nil
}

type unmatchedError string

func (e unmatchedError) Error() string { return string(e) }

func (unmatchedError) Is(target error) bool { return target == kafka.ErrNotFound }

func missingTopic(ctx context.Context, client *kafka.Client, name string) error {
	all, _ := client.Topology(ctx) // a failure costs only the suggestion
	var names []string
	for _, topic := range all.Topics {
		names = append(names, topic.Name)
	}
	return unmatchedError(fmt.Sprintf("topic %s does not exist%s", name, suggest.Question(name, names)))
}

// listing is the partitions of a source's topics as they are now.
type listing struct {
	topics     map[string]kafka.Topic
	partitions []kafka.Partition // those chosen, in order
	failures   error             // a [*TopicError] for each topic that is left out
}

// list fails only if it has no partition to return.
func (s brokers) list(ctx context.Context) (listing, error) {
	if len(s.topics) == 1 {
		topic, err := s.client.Topic(ctx, s.topics[0])
		if err != nil {
			return listing{}, err
		}
		chosen, err := cluster.ChoosePartitions(topic, s.only...)
		return listing{topics: map[string]kafka.Topic{topic.Name: topic}, partitions: chosen}, err
	}
	topology, err := s.client.Topics(ctx, s.topics...)
	if err != nil {
		return listing{}, err
	}
	listed := listing{topics: map[string]kafka.Topic{}}
	var failures []error
	var widest kafka.Topic
	for _, name := range s.topics {
		topic, found := topology.Topic(name)
		if !found {
			topic.Err = kafka.ErrNotFound
		}
		if topic.Err != nil {
			failures = append(failures, &TopicError{name, topic.Err})
			continue
		}
		listed.topics[name] = topic
		if len(topic.Partitions) > len(widest.Partitions) {
			widest = topic
		}
		for _, p := range topic.Partitions {
			if len(s.only) == 0 || slices.Contains(s.only, p.Partition) {
				listed.partitions = append(listed.partitions, p)
			}
		}
	}
	listed.failures = kafka.Partial(failures...)
	if len(widest.Partitions) == 0 {
		return listing{}, cmp.Or(listed.failures, errors.New("no topic was given"))
	}
	if _, err := cluster.ChoosePartitions(widest, s.only...); err != nil {
		return listing{}, fmt.Errorf("%w, and no other topic has more", err)
	}
	return listed, nil
}

// WithoutRanges names the topics that have none of the chosen partitions.
func (b Bounds) WithoutRanges() (names []string) {
	chosen := map[string]bool{}
	for _, r := range b.Ranges {
		chosen[r.Topic] = true
	}
	for _, which := range b.absent {
		chosen[which.Topic] = true
	}
	return slices.DeleteFunc(slices.Sorted(maps.Keys(b.topics)), func(name string) bool { return chosen[name] })
}

// sameTopic reports that a topic was not created again between two lookups.
func (b Bounds) sameTopic(other Bounds, name string) bool {
	return b.topics[name].ID == other.topics[name].ID
}

// sameTopics is [Bounds.sameTopic] for all that both lookups found.
func (b Bounds) sameTopics(other Bounds) bool {
	for name := range b.topics {
		if _, inBoth := other.topics[name]; inBoth && !b.sameTopic(other, name) {
			return false
		}
	}
	return true
}

// partitionsOf counts all of a topic's partitions, whether chosen or not.
func (b Bounds) partitionsOf(name string) int {
	if topic, known := b.topics[name]; known {
		return len(topic.Partitions)
	}
	return b.Partitions
}
