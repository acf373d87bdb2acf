package topics

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"kwhere/internal/cluster"
	"kwhere/kafka"
)

const (
	leaderList   = "leader.replication.throttled.replicas"
	followerList = "follower.replication.throttled.replicas"

	// everyReplica throttles a topic permanently. No reassignment sets it, so kwhere leaves it alone.
	everyReplica = "*"
)

// replicaLists holds the entries of a topic's two lists, such as "0:2" for partition 0 on broker 2.
type replicaLists map[string][]string

func listsIn(settings []kafka.Setting) replicaLists {
	lists := replicaLists{}
	for _, setting := range settings {
		if setting.Name == leaderList || setting.Name == followerList {
			lists[setting.Name] = strings.FieldsFunc(setting.Value, func(r rune) bool { return r == ',' || r == ' ' })
		}
	}
	return lists
}

func throttledReplicas(ctx context.Context, c *cluster.Cluster, topic string) (replicaLists, error) {
	configs, err := c.Kafka.TopicConfigs(ctx, []string{topic}, leaderList, followerList)
	return listsIn(configs[topic]), err
}

func parseEntry(entry string) (partition, broker int32, ok bool) {
	_, err := fmt.Sscanf(entry, "%d:%d", &partition, &broker)
	return partition, broker, err == nil
}

// brokers returns those that the entries name, sorted, or nil.
func (l replicaLists) brokers() []int32 {
	named := map[int32]bool{}
	for _, entry := range slices.Concat(l[leaderList], l[followerList]) {
		if _, broker, ok := parseEntry(entry); ok {
			named[broker] = true
		}
	}
	return slices.Sorted(maps.Keys(named))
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

// without returns the entries of partitions that are not moving.
func (l replicaLists) without(moves map[int32]kafka.Move) replicaLists {
	return l.where(func(partition, _ int32) bool {
		_, moving := moves[partition]
		return !moving
	})
}

func (l replicaLists) add(name string, partition, broker int32) {
	entry := fmt.Sprintf("%d:%d", partition, broker)
	if !slices.Contains(l[name], entry) && !slices.Contains(l[name], everyReplica) {
		l[name] = append(l[name], entry)
	}
}

// write stores the lists that differ from before.
func (l replicaLists) write(ctx context.Context, c *cluster.Cluster, topic string, before replicaLists) error {
	edit := kafka.ConfigEdit{Set: map[string]string{}}
	for _, name := range []string{leaderList, followerList} {
		switch {
		case slices.Equal(l[name], before[name]):
		case len(l[name]) == 0:
			edit.Unset = append(edit.Unset, name)
		default:
			edit.Set[name] = strings.Join(l[name], ",")
		}
	}
	if len(edit.Set)+len(edit.Unset) == 0 {
		return nil
	}
	_, err := editTopic(ctx, c, topic, edit)
	return err
}
