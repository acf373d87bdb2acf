package e2e

import (
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// These plans cover every topic and share the brokers' rates, so they run among the faults, one test at a time.
func (s faults) BrokersAreDrainedAndBalancedUnderTraffic(t *testing.T) {
	heavy := s.heavyTopic(t)
	if s.refusedAsTooOld(t, "2.4", "brokers", "drain", "1") {
		return
	}
	topic := s.createTopic(t, topicSpec{assignment: [][]int32{{1, 2}, {2, 1}, {1, 3}, {3, 1}, {2, 3}, {1, 2}}})
	d := &draining{cluster: s.cluster, kadm: s.admin(t), heavy: heavy}
	witness := s.kcatMember(t, uniqueName(t), "witness", topic)
	stop := s.writeNumbers(t, topic)
	witness.waitToConsume(t, 10)

	s.kwhere(t, "brokers", "drain", "1", "--yes").says(t, 1, "cannot be drained", "__consumer_offsets-0")
	d.lowerReplication(t)
	d.cancelAndResume(t)
	d.balance(t)
	d.drainADeadBroker(t)

	written, found := stop(), map[string]int{}
	stored := s.javaRead(t, topic)
	for _, record := range stored {
		found[string(record.Value)]++
	}
	for n := range written {
		if times := found[strconv.Itoa(n)]; times != 1 {
			t.Fatalf("Java finds record %d of %d %d times", n, written, times)
		}
	}
	witness.waitUntil(t, func() error {
		read := map[memberOffset]bool{}
		for _, offset := range witness.consumed() {
			read[offset] = true
		}
		if len(read) != len(stored) {
			return fmt.Errorf("the group has read %d of %d records", len(read), len(stored))
		}
		return nil
	})
	t.Logf("%d records were written during the moves", written)
}

// writeNumbers writes 0, 1, 2 and so on with acks=all, until stop, which returns how many were acknowledged: all of them.
func (c *cluster) writeNumbers(t *testing.T, topic string) (stop func() int) {
	client := c.client(t, kgo.DefaultProduceTopic(topic), kgo.RecordPartitioner(kgo.RoundRobinPartitioner()))
	ctx, cancel := context.WithCancel(t.Context())
	var writing sync.WaitGroup
	var acknowledged atomic.Int32
	written := 0
	writing.Go(func() {
		for pace := time.Tick(10 * time.Millisecond); ctx.Err() == nil; written++ {
			client.Produce(t.Context(), kgo.StringRecord(strconv.Itoa(written)), func(_ *kgo.Record, err error) {
				if err == nil {
					acknowledged.Add(1)
				}
			})
			<-pace
		}
	})
	t.Cleanup(writing.Wait)
	return func() int {
		cancel()
		writing.Wait()
		must(t, client.Flush(stepContext(t)))
		expectSame(t, "the records acknowledged", written, int(acknowledged.Load()))
		return written
	}
}

type draining struct {
	*cluster
	kadm *kadm.Client
	// heavy is on broker 1, and does not arrive under a low throttle.
	heavy string
}

func (d *draining) brokers(t *testing.T, line string) outcome {
	t.Helper()
	o := d.kwhere(t, strings.Fields("brokers "+line)...)
	t.Log(o)
	return o
}

func (d *draining) topics(t *testing.T) kadm.TopicDetails {
	t.Helper()
	metadata, err := d.admin(t).Metadata(stepContext(t)) // a new client has no cache
	must(t, err)
	return metadata.Topics
}

func (d *draining) assign(t *testing.T, targets kadm.AlterPartitionAssignmentsReq) {
	t.Helper()
	_, err := d.admin(t).AlterPartitionAssignments(stepContext(t), targets)
	must(t, err)
	eventually(t, func() (err error) {
		d.topics(t).EachPartition(func(p kadm.PartitionDetail) {
			if to := targets[p.Topic][p.Partition]; to != nil && (!slices.Equal(p.Replicas, to) || len(p.ISR) != len(to)) {
				err = fmt.Errorf("%+v is not on %v", p, to)
			}
		})
		return err
	})
}

// lowerReplication leaves two of three replicas, so that three brokers can do without one. Kafka's own topics get theirs back.
func (d *draining) lowerReplication(t *testing.T) {
	var lower, restore kadm.AlterPartitionAssignmentsReq
	d.topics(t).EachPartition(func(p kadm.PartitionDetail) {
		if len(p.Replicas) == 3 {
			lower.Assign(p.Topic, p.Partition, []int32{1, 2 + p.Partition%2})
			if strings.HasPrefix(p.Topic, "__") {
				restore.Assign(p.Topic, p.Partition, p.Replicas)
			}
		}
	})
	t.Cleanup(func() {
		d.heal(t)
		d.assign(t, restore)
	})
	d.assign(t, lower)
}

// throttles lists the brokers that have a rate, and every topic's throttled replicas.
func (d *draining) throttles(t *testing.T) string {
	t.Helper()
	all := throttledBrokers(t, d.kadm)
	configs, err := d.kadm.DescribeTopicConfigs(stepContext(t), d.topics(t).Names()...)
	must(t, err)
	for _, topic := range configs {
		for _, config := range topic.Configs {
			if strings.HasSuffix(config.Key, "throttled.replicas") && config.MaybeValue() != "" {
				all = append(all, topic.Name+"="+config.MaybeValue())
			}
		}
	}
	slices.Sort(all)
	return strings.Join(all, " ")
}

// changesNothing runs commands in read-only mode and as dry runs.
func (d *draining) changesNothing(t *testing.T, lines ...string) {
	t.Helper()
	state := func() (all []string) {
		d.topics(t).EachPartition(func(p kadm.PartitionDetail) {
			all = append(all, fmt.Sprint(p.Topic, p.Partition, p.Leader, p.Replicas))
		})
		slices.Sort(all)
		return append(all, d.throttles(t))
	}
	before := state()
	for _, line := range lines {
		args := strings.Fields("brokers " + line)
		d.kwhere(t, append(args, "--read-only", "--yes")...).says(t, 1, "read-only")
		d.kwhere(t, append(args, "--read-only", "--dry-run")...).says(t, 0, "dry run")
		d.kwhere(t, append(args, "--yes", "--dry-run")...).says(t, 0, "dry run")
	}
	expectSame(t, "the cluster", before, state())
}

var describedReplicas = regexp.MustCompile(`Topic: (\S+)\s+Partition: (\d+)\s.*Replicas: (\S+)`)

// replicasByTool counts each broker's replicas in what kafka-topics.sh describes.
func (d *draining) replicasByTool(t *testing.T) map[string]int {
	t.Helper()
	described := runCommand(t, d.recentRelease(t).Tool(stepContext(t), "org.apache.kafka.tools.TopicCommand",
		"--describe", "--bootstrap-server", d.Brokers[1]), "").ok(t)
	counts := map[string]int{}
	for _, match := range describedReplicas.FindAllStringSubmatch(described, -1) {
		for id := range strings.SplitSeq(match[3], ",") {
			counts[id]++
		}
	}
	return counts
}

func (d *draining) cancelAndResume(t *testing.T) {
	before := 0
	d.topics(t).EachPartition(func(p kadm.PartitionDetail) { before += len(p.Replicas) })
	d.changesNothing(t, "drain 1", "balance")

	d.brokers(t, "drain 1 --throttle 1KiB --detach --yes").says(t, 0, "MiB will be copied", "Kafka's own state moves too", "throttled")
	d.brokers(t, "moves -o json").says(t, 0, `{"topic":"`+d.heavy+`","partition":0,"from":[1]`)
	d.brokers(t, "drain 1 --cancel --yes").says(t, 0, "Cancelled the move of", "The throttle is cleared.")
	becomes(t, "the heavy topic's replicas", "[1]", func() []int32 { return d.topics(t)[d.heavy].Partitions[0].Replicas })
	becomes(t, "the throttles", "", func() string { return d.throttles(t) })

	d.brokers(t, "drain 1 --topic "+d.heavy+" --throttle 1KiB --detach --yes").says(t, 0, "1 partition moving")
	becomes(t, "the heavy topic's replicas", "2", func() int { return len(d.topics(t)[d.heavy].Partitions[0].Replicas) })
	d.changesNothing(t, "moves --cancel", "moves --throttle 1GiB", "drain 1 --cancel")
	d.brokers(t, "drain 1 --throttle 1GiB --yes").says(t, 0, "(under way)", "The throttle is cleared.", "No replica is on broker 1.")
	becomes(t, "the throttles", "", func() string { return d.throttles(t) })
	if after := d.replicasByTool(t); after["1"] != 0 || after["2"]+after["3"] != before {
		t.Errorf("Kafka's tool counts %v replicas, of %d", after, before)
	}
}

func (d *draining) balance(t *testing.T) {
	const rate = "leader.replication.throttled.rate"
	alter := func(config kadm.AlterConfig, want string) {
		_, err := d.kadm.AlterBrokerConfigs(stepContext(t), []kadm.AlterConfig{config}, 2)
		must(t, err)
		becomes(t, "the throttles", want, func() string { return d.throttles(t) })
	}
	alter(kadm.AlterConfig{Name: rate, Value: new("900000000")}, "2")
	d.brokers(t, "balance --yes").says(t, 0, "Empty so far: broker 1.", "are in place.")
	becomes(t, "the throttles, with someone else's rate", "2", func() string { return d.throttles(t) })
	d.brokers(t, "balance").says(t, 0, "as even as")
	alter(kadm.AlterConfig{Op: kadm.DeleteConfig, Name: rate}, "")

	p := d.topics(t)["__consumer_offsets"].Partitions[0]
	follower := p.Replicas[1-slices.Index(p.Replicas, p.Leader)]
	d.assign(t, kadm.AlterPartitionAssignmentsReq{p.Topic: {0: {follower, p.Leader}}})
	d.changesNothing(t, "elect")
	d.brokers(t, "elect --yes").says(t, 0, "Handed ")
	eventually(t, func() (err error) {
		d.topics(t).EachPartition(func(p kadm.PartitionDetail) {
			if p.Leader != p.Replicas[0] {
				err = fmt.Errorf("%+v is not on its preferred leader", p)
			}
		})
		return err
	})
	if counts := slices.Sorted(maps.Values(d.replicasByTool(t))); len(counts) != 3 || counts[2]-counts[0] > 1 {
		t.Errorf("Kafka's tool counts %v replicas", counts)
	}
}

func (d *draining) drainADeadBroker(t *testing.T) {
	var elsewhere kadm.AlterPartitionAssignmentsReq // a partition's only replica would die with its broker
	d.topics(t).EachPartition(func(p kadm.PartitionDetail) {
		if slices.Equal(p.Replicas, []int32{3}) {
			elsewhere.Assign(p.Topic, p.Partition, []int32{1, 3})
		}
	})
	if elsewhere != nil {
		d.assign(t, elsewhere)
	}
	must(t, d.Kill(3))
	client := d.client(t)
	eventually(t, func() error {
		return d.everyBrokerSees(t.Context(), client, nil, func(topic kmsg.MetadataResponseTopic) error {
			return everyPartition(topic, "still counts on broker 3", func(p kmsg.MetadataResponseTopicPartition) bool {
				return p.Leader > 0 && !slices.Contains(p.ISR, 3)
			})
		})
	})
	d.brokers(t, "drain 3 --yes").says(t, 0, "The throttle is cleared.", "No replica is on broker 3.")
	eventually(t, func() error {
		return d.everyBrokerSees(t.Context(), client, nil, func(topic kmsg.MetadataResponseTopic) error {
			return everyPartition(topic, "is on broker 3", func(p kmsg.MetadataResponseTopicPartition) bool {
				return !slices.Contains(p.Replicas, 3)
			})
		})
	})
	d.brokers(t, "drain 3 --yes").says(t, 0, "There is nothing to move.", "No replica is on broker 3.")
	if mistyped := d.brokers(t, "drain 33 --yes"); d.ZooKeeper == "" {
		mistyped.says(t, 1, "broker 33 is not among the live brokers (1 and 2)", "check the id")
	} else {
		mistyped.says(t, 0, "There is nothing to move.", "the id is mistyped")
	}
}
