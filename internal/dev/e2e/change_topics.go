package e2e

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// says checks the exit code, and that the output or the notes have each phrase.
func (o outcome) says(t *testing.T, exit int, phrases ...string) outcome {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(o.stdout+o.stderr, phrase) {
			t.Errorf("%q is missing from %v", phrase, o)
		}
	}
	if o.exit != exit {
		t.Fatalf("want exit %d from %v", exit, o)
	}
	return o
}

// becomes waits until read gives a value that prints as want.
func becomes[T any](t *testing.T, what, want string, read func() T) {
	t.Helper()
	eventually(t, func() error {
		if got := fmt.Sprint(read()); got != want {
			return fmt.Errorf("%s is %s, want %s", what, got, want)
		}
		return nil
	})
}

// fill writes count records to a partition.
func (c *cluster) fill(t *testing.T, topic string, partition int32, count int) {
	t.Helper()
	records := make([]*kgo.Record, count)
	for i := range records {
		records[i] = &kgo.Record{Partition: partition, Value: fmt.Append(nil, i)}
	}
	c.produce(t, topic, records...)
}

// describedByFranz goes past the cache of kadm's ListTopics.
func describedByFranz(t *testing.T, client *kgo.Client, topic string) kmsg.MetadataResponseTopic {
	t.Helper()
	request := kmsg.NewPtrMetadataRequest()
	request.Topics, request.IncludeTopicAuthorizedOperations = []kmsg.MetadataRequestTopic{{Topic: &topic}}, true
	response, err := request.RequestWith(stepContext(t), client)
	must(t, err)
	slices.SortFunc(response.Topics[0].Partitions,
		func(a, b kmsg.MetadataResponseTopicPartition) int { return int(a.Partition - b.Partition) })
	return response.Topics[0]
}

func overridesByKadm(t *testing.T, admin *kadm.Client, topic string) map[string]string {
	t.Helper()
	configs, err := admin.DescribeTopicConfigs(stepContext(t), topic)
	must(t, err)
	overrides := map[string]string{}
	for _, config := range configs[0].Configs {
		if config.Source == kmsg.ConfigSourceDynamicTopicConfig {
			overrides[config.Key] = config.MaybeValue()
		}
	}
	return overrides
}

func (s bothModes) ChangeATopicFromCreationToDeletion(t *testing.T) {
	topic, client, admin := uniqueName(t), s.client(t), s.admin(t)
	s.kwhere(t, "topics", "create", topic, "--partitions", "2", "--replicas", "1", "--config", "retention.msec=1", "--dry-run").
		says(t, 1, "retention.msec")
	s.kwhere(t, "topics", "create", topic, "--partitions", "2", "--replicas", "1", "--dry-run").says(t, 0, "dry run")
	s.kwhere(t, "topics", "create", topic, "--partitions", "2", "--replicas", "2", "--config", "retention.ms=86400000",
		"--config", "segment.ms=3600000").
		says(t, 0, "2 partitions of 2 replicas each")
	becomes(t, "the config", "map[retention.ms:86400000 segment.ms:3600000]",
		func() map[string]string { return overridesByKadm(t, admin, topic) })

	s.kwhere(t, "topics", "grow", topic, "--to", "3", "--yes").says(t, 0, "66.7% of keys")
	becomes(t, "the number of partitions", "3", func() int { return len(describedByFranz(t, client, topic).Partitions) })

	s.fill(t, topic, 0, 10)
	s.fill(t, topic, 2, 5)
	s.kwhere(t, "topics", "purge", topic, "--partition", "0", "--before", "8", "--yes").says(t, 0, "Purged 8 offsets")
	if got := s.kcat(t, "", "-C", "-e", "-t", topic, "-p", "0").ok(t); got != "8\n9\n" {
		t.Errorf("after the purge kcat reads %q", got)
	}
	s.kwhere(t, "topics", "purge", topic, "--yes").says(t, 0, "Purged 7 offsets from 2 partitions")
	if got := s.kcat(t, "", "-C", "-e", "-t", topic).ok(t); got != "" {
		t.Errorf("after the purge kcat reads %q", got)
	}

	remove := func(answer string) int {
		term := openKwhere(t, "-b", s.bootstrap(), "topics", "delete", topic)
		term.waitFor("on cluster "+s.Brokers[0], "type "+topic)
		term.typeText(answer)
		term.press("enter")
		return term.exitCode()
	}
	if code := remove("y"); code != 1 || describedByFranz(t, client, topic).ErrorCode != 0 {
		t.Fatalf("y in place of the name: exit %d", code)
	}
	if code := remove(topic); code != 0 {
		t.Fatalf("with the name typed: exit %d", code)
	}
	becomes(t, "the topic's absence", "true", func() bool {
		return errors.Is(kerr.ErrorForCode(describedByFranz(t, client, topic).ErrorCode), kerr.UnknownTopicOrPartition)
	})
}

// refusedAsTooOld reports whether the brokers predate a release. If so, the command must name that release.
func (c *cluster) refusedAsTooOld(t *testing.T, release string, args ...string) bool {
	t.Helper()
	if c.since(release) {
		return false
	}
	c.kwhere(t, append(args, "--yes")...).says(t, 1, "needs Kafka "+release)
	return true
}

func (s bothModes) ChangeSomeConfigsAndKeepTheRest(t *testing.T) {
	topic, admin := s.createTopic(t, topicSpec{configs: map[string]string{"retention.ms": "86400000", "segment.ms": "3600000"}}), s.admin(t)
	if s.refusedAsTooOld(t, "2.3", "topics", "config", topic, "--set", "retention.ms=60000") {
		return
	}
	s.kwhere(t, "topics", "config", topic, "--set", "retention.ms=60000").says(t, 2, "--yes")
	s.kwhere(t, "topics", "config", topic, "--set", "retention.ms=soon", "--yes").says(t, 1, "soon")
	s.kwhere(t, "topics", "config", topic, "--set", "cleanup.policy=compact, delete",
		"--set", "min.cleanable.dirty.ratio=0.40", "--yes").says(t, 0)
	s.kwhere(t, "topics", "config", topic, "--unset", "retention.ms,cleanup.policy,min.cleanable.dirty.ratio", "--yes").
		says(t, 0, "604800000 (7", "retention.ms=604800000")
	becomes(t, "the config", "map[segment.ms:3600000]", func() map[string]string { return overridesByKadm(t, admin, topic) })
}

// handOver makes the first of the replicas, which the partition has already, its leader.
func (c *cluster) handOver(t *testing.T, topic, replicas string) {
	t.Helper()
	if c.refusedAsTooOld(t, "2.4", "topics", "reassign", topic, "--to", replicas) {
		return
	}
	c.kwhere(t, "topics", "reassign", topic, "--partition", "0", "--to", replicas, "--watch", "--yes").says(t, 0)
	client := c.client(t)
	// A broker may not have heard of the new order yet, and then finds nothing to elect.
	becomes(t, "the leader", replicas[:1], func() int32 {
		c.kwhere(t, "topics", "elect", topic, "--yes").says(t, 0)
		return describedByFranz(t, client, topic).Partitions[0].Leader
	})
}

func (s bothModes) ChangeNothingWhenReadOnly(t *testing.T) {
	topic := s.createTopic(t, topicSpec{assignment: [][]int32{{1, 2}}})
	if s.refusedAsTooOld(t, "2.4", "topics", "create", uniqueName(t), "--partitions", "1") {
		return
	}
	group, absent, client, admin := uniqueName(t), uniqueName(t), s.client(t), s.admin(t)
	s.fill(t, topic, 0, 10)
	s.kwhere(t, "groups", "reset", group, "--topic", topic, "--to", "4", "--yes").says(t, 0)
	s.kwhere(t, "topics", "reassign", topic, "--partition", "0", "--to", "2,1", "--watch", "--yes").says(t, 0)
	state := func() string {
		p := describedByFranz(t, client, topic).Partitions
		starts, err := admin.ListStartOffsets(stepContext(t), topic)
		must(t, err)
		return fmt.Sprint(len(p), p[0].Leader, p[0].Replicas, starts[topic][0].Offset,
			slices.Sorted(maps.Keys(overridesByKadm(t, admin, topic))),
			commitsByKadm(t, admin, group, topic), describedByFranz(t, client, absent).ErrorCode)
	}
	const unchanged = "1 1 [2 1] 0 [] map[0:4] 3"
	becomes(t, "the state", unchanged, state)

	for _, line := range []string{
		"topics create " + absent + " --partitions 1",
		"topics grow " + topic + " --to 2",
		"topics config " + topic + " --set retention.ms=1",
		"topics purge " + topic,
		"topics elect " + topic,
		"topics reassign " + topic + " --to 2,3 --throttle 1MB",
		"topics reassign " + topic + " --cancel",
		"groups reset " + group + " --topic " + topic + " --to earliest",
		"groups delete " + group,
		"topics delete " + topic,
	} {
		args := strings.Fields(line)
		s.kwhere(t, append(args, "--read-only", "--yes")...).says(t, 1, "read-only")
		s.kwhere(t, append(args, "--read-only", "--dry-run")...).says(t, 0, "dry run")
		s.kwhere(t, append(args, "--yes", "--dry-run")...).says(t, 0, "dry run")
	}
	if got := state(); got != unchanged {
		t.Errorf("the state is %s, and was %s", got, unchanged)
	}
}
