package topics

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"kwhere/internal/change"
	"kwhere/internal/cluster"
	"kwhere/kafka"
)

const (
	leaderList   = "leader.replication.throttled.replicas"
	followerList = "follower.replication.throttled.replicas"

	// everyReplica throttles a topic permanently. No reassignment sets it, so kwhere leaves it alone.
	everyReplica = "*"
)

var listNames = []string{leaderList, followerList}

// replicaLists holds the entries of a topic's two lists, such as "0:2" for partition 0 on broker 2.
type replicaLists map[string][]string

// readLists reads the topics' lists. With a [*kafka.PartialError], it lacks the topics that were denied or are gone.
func readLists(ctx context.Context, c *cluster.Cluster, topics []string) (map[string]replicaLists, error) {
	if len(topics) == 0 {
		return nil, nil
	}
	configs, err := c.Kafka.TopicConfigs(ctx, topics, listNames...)
	all := make(map[string]replicaLists, len(configs))
	for topic, settings := range configs {
		all[topic] = replicaLists{}
		for _, setting := range settings {
			if slices.Contains(listNames, setting.Name) {
				all[topic][setting.Name] = strings.FieldsFunc(setting.Value, func(r rune) bool { return r == ',' || r == ' ' })
			}
		}
	}
	return all, err
}

func parseEntry(entry string) (partition, broker int32, ok bool) {
	before, after, _ := strings.Cut(entry, ":")
	p, partitionErr := strconv.ParseInt(before, 10, 32)
	b, brokerErr := strconv.ParseInt(after, 10, 32)
	return int32(p), int32(b), partitionErr == nil && brokerErr == nil
}

// listed are the brokers that a topic's lists name for one partition.
type listed struct{ leaders, followers []int32 }

func (l listed) brokers() []int32 { return slices.Concat(l.leaders, l.followers) }

// leftByAMove tells the entries of a finished move from a standing throttle. They name a broker that has no replica any
// more or, if that one was down, part the replicas into sources and new ones.
func (l listed) leftByAMove(replicas []int32) bool {
	return len(without(l.brokers(), replicas)) > 0 ||
		len(l.leaders) > 0 && len(l.followers) > 0 && sameBrokers(replicas, l.brokers())
}

func (l replicaLists) byPartition() map[int32]listed {
	all := map[int32]listed{}
	for name, entries := range l {
		for _, entry := range entries {
			partition, broker, ok := parseEntry(entry)
			if !ok {
				continue
			}
			of := all[partition]
			if name == leaderList {
				of.leaders = append(of.leaders, broker)
			} else {
				of.followers = append(of.followers, broker)
			}
			all[partition] = of
		}
	}
	return all
}

func (l replicaLists) throttlesAll() bool {
	return slices.Contains(l[leaderList], everyReplica) || slices.Contains(l[followerList], everyReplica)
}

// where returns the entries that pass a test, and any [everyReplica].
func (l replicaLists) where(keep func(partition, broker int32) bool) replicaLists {
	kept := replicaLists{}
	for name, entries := range l {
		kept[name] = slices.DeleteFunc(slices.Clone(entries), func(entry string) bool {
			partition, broker, ok := parseEntry(entry)
			return ok && !keep(partition, broker)
		})
	}
	return kept
}

// minus returns the entries that other lacks.
func (l replicaLists) minus(other replicaLists) replicaLists {
	kept := replicaLists{}
	for name, entries := range l {
		kept[name] = slices.DeleteFunc(slices.Clone(entries), func(entry string) bool {
			return entry != everyReplica && slices.Contains(other[name], entry)
		})
	}
	return kept
}

func (l replicaLists) add(name string, partition, broker int32) {
	entry := fmt.Sprintf("%d:%d", partition, broker)
	if !slices.Contains(l[name], entry) && !slices.Contains(l[name], everyReplica) {
		l[name] = append(l[name], entry)
	}
}

// editFrom returns what turns the lists before into these.
func (l replicaLists) editFrom(before replicaLists) (edit kafka.ConfigEdit, differ bool) {
	edit.Set = map[string]string{}
	for _, name := range listNames {
		switch {
		case slices.Equal(l[name], before[name]):
		case len(l[name]) == 0:
			edit.Unset = append(edit.Unset, name)
		default:
			edit.Set[name] = strings.Join(l[name], ",")
		}
	}
	return edit, len(edit.Set)+len(edit.Unset) > 0
}

// writeLists stores the lists that differ from before, and reads them all back at once.
func writeLists(ctx context.Context, c *cluster.Cluster, lists, before map[string]replicaLists) error {
	edits := map[string]kafka.ConfigEdit{}
	for topic := range lists {
		if edit, differ := lists[topic].editFrom(before[topic]); differ {
			edits[topic] = edit
		}
	}
	if _, err := changeEach(edits, func(topic string, edit kafka.ConfigEdit) error {
		return c.Kafka.EditTopicConfig(ctx, topic, edit)
	}); err != nil {
		return err
	}
	return change.ReadBack(ctx, c, func() error {
		now, err := readLists(ctx, c, namesIn(edits))
		for topic := range now {
			if _, differ := lists[topic].editFrom(now[topic]); differ {
				return fmt.Errorf("the throttled replicas of topic %s are still the old ones", topic)
			}
		}
		return err
	})
}

// throttles are a layout and the lists of its topics.
type throttles struct {
	Arrangement
	lists map[string]replicaLists
	// denied says why some topics' lists are missing.
	denied error
}

func readThrottles(ctx context.Context, c *cluster.Cluster, layout Arrangement) (throttles, error) {
	names := make([]string, len(layout.Topics))
	for i, topic := range layout.Topics {
		names[i] = topic.Name
	}
	lists, err := readLists(ctx, c, names)
	read := throttles{Arrangement: layout, lists: lists}
	partial, isPartial := errors.AsType[*kafka.PartialError](err)
	if !isPartial {
		return read, err
	}
	for _, failure := range partial.Failures {
		if errors.Is(failure, kafka.ErrDenied) {
			read.denied = failure
		} else if !errors.Is(failure, kafka.ErrNotFound) {
			return read, failure
		}
	}
	return read, nil
}

// currentThrottles reads those of the named topics, or of all.
func currentThrottles(ctx context.Context, c *cluster.Cluster, names []string) (throttles, error) {
	moves, err := readMoves(ctx, c)
	if err != nil {
		return throttles{}, err
	}
	topology, err := survivingTopics(ctx, c, names)
	if err != nil {
		return throttles{}, err
	}
	return readThrottles(ctx, c, Arrangement{topology, moves})
}
