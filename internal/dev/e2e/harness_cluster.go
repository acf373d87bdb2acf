package e2e

import (
	"context"
	"fmt"
	"go/version"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kwhere/internal/demo/apache"
)

// cluster is a real cluster, with the helpers that tests share.
type cluster struct {
	*apache.Cluster
	storeDir string // the remote storage; empty if there is none
}

func (c *cluster) start(owner *testing.T, options apache.Options) (err error) {
	if err := awaitSlot(owner); err != nil {
		return err
	}
	c.Cluster, err = apache.Start(owner.Context(), options)
	if err != nil {
		return err
	}
	owner.Cleanup(func() { must(owner, c.Close()) })
	return nil
}

// bootstrap is the value for -b.
func (c *cluster) bootstrap() string { return strings.Join(c.Brokers, ",") }

func (c *cluster) kraft() bool { return c.ZooKeeper == "" }

// since reports whether the brokers are of a release, such as "2.4", or a later one.
func (c *cluster) since(release string) bool { return releaseSince(c.Release, release) }

func releaseSince(r *apache.Release, release string) bool {
	return version.Compare("go"+r.Version(), "go"+release) >= 0
}

// needKafka skips a test in a run with KWHERE_OLD_KAFKA whose brokers lack a feature. The usual brokers have them all.
func (c *cluster) needKafka(t *testing.T, release, feature string) {
	t.Helper()
	if !c.since(release) {
		t.Skipf("%s came with Kafka %s, and this is %s", feature, release, c.Version())
	}
}

// client returns a franz-go client that is closed when the test ends.
func (c *cluster) client(t *testing.T, options ...kgo.Opt) *kgo.Client {
	t.Helper()
	defaults := []kgo.Opt{
		kgo.SeedBrokers(c.Brokers...),
		kgo.MetadataMinAge(50 * time.Millisecond),
		kgo.RetryBackoffFn(func(int) time.Duration { return 250 * time.Millisecond }),
	}
	client, err := kgo.NewClient(append(defaults, options...)...)
	must(t, err)
	t.Cleanup(client.Close)
	return client
}

func (c *cluster) admin(t *testing.T) *kadm.Client {
	t.Helper()
	return kadm.NewClient(c.client(t))
}

// produce writes records with franz-go, each to the partition that it names, and fills in their offsets.
func (c *cluster) produce(t *testing.T, topic string, records ...*kgo.Record) {
	t.Helper()
	client := c.client(t, kgo.DefaultProduceTopic(topic), kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.UnknownTopicRetries(-1))
	defer client.Close()
	must(t, client.ProduceSync(stepContext(t), records...).FirstErr())
}

var (
	namesGiven  atomic.Int32
	notInAName  = regexp.MustCompile(`[^a-z0-9]+`)
	longestName = 14 // with its number, a name still fits a column at 80x24
)

// uniqueName returns a short name for a topic or a group. No such name contains another.
func uniqueName(t *testing.T) string {
	_, test, _ := strings.Cut(t.Name(), "/")
	test = notInAName.ReplaceAllString(strings.ToLower(test), "")
	return fmt.Sprintf("t%04d%s", namesGiven.Add(1), test[:min(len(test), longestName)])
}

// topicSpec describes a topic. The zero value is one partition with one replica, under a unique name.
type topicSpec struct {
	name       string
	partitions int32
	replicas   int16
	assignment [][]int32 // each partition's brokers, in place of the two counts
	configs    map[string]string
	tiered     bool // with remote storage, to which moveToStore moves its records
}

// createTopic returns the topic's name once every broker knows its leaders, and those serve it.
func (c *cluster) createTopic(t *testing.T, spec topicSpec) string {
	t.Helper()
	if spec.name == "" {
		spec.name = uniqueName(t)
	}
	if spec.tiered {
		c.needKafka(t, "3.9", "tiered storage")
	}
	request := kmsg.NewPtrCreateTopicsRequest()
	request.Topics = []kmsg.CreateTopicsRequestTopic{spec.request()}
	client := c.client(t)
	defer client.Close()
	response, err := request.RequestWith(stepContext(t), client)
	must(t, err)
	if err := kerr.ErrorForCode(response.Topics[0].ErrorCode); err != nil {
		t.Fatalf("creating topic %+v: %v", spec, err)
	}
	partitions := max(1, int(spec.partitions), len(spec.assignment))
	eventually(t, func() error {
		if err := c.everyBrokerSees(t.Context(), client, []string{spec.name}, func(topic kmsg.MetadataResponseTopic) error {
			if len(topic.Partitions) != partitions {
				return fmt.Errorf("%s has %d of %d partitions", spec.name, len(topic.Partitions), partitions)
			}
			return everyPartition(topic, "has no leader", func(p kmsg.MetadataResponseTopicPartition) bool { return p.Leader > 0 })
		}); err != nil {
			return err
		}
		ends, err := kadm.NewClient(client).ListEndOffsets(t.Context(), spec.name)
		if err != nil {
			return err
		}
		return ends.Error()
	})
	return spec.name
}

func (spec topicSpec) request() kmsg.CreateTopicsRequestTopic {
	topic := kmsg.NewCreateTopicsRequestTopic()
	topic.Topic, topic.NumPartitions, topic.ReplicationFactor = spec.name, max(1, spec.partitions), max(1, spec.replicas)
	for partition, brokers := range spec.assignment {
		topic.NumPartitions, topic.ReplicationFactor = -1, -1
		topic.ReplicaAssignment = append(topic.ReplicaAssignment,
			kmsg.CreateTopicsRequestTopicReplicaAssignment{Partition: int32(partition), Replicas: brokers})
	}
	for name, value := range spec.configs {
		topic.Configs = append(topic.Configs, kmsg.CreateTopicsRequestTopicConfig{Name: name, Value: &value})
	}
	if spec.tiered {
		topic.Configs = append(topic.Configs, kmsg.CreateTopicsRequestTopicConfig{Name: "remote.storage.enable", Value: new("true")})
	}
	return topic
}

// everyBrokerSees checks the named topics, or all if nil, in the metadata of each broker that is awake.
func (c *cluster) everyBrokerSees(ctx context.Context, client *kgo.Client, topics []string,
	check func(kmsg.MetadataResponseTopic) error) error {
	ctx, cancel := context.WithTimeout(ctx, maxWait/4)
	defer cancel()
	request := kmsg.NewPtrMetadataRequest()
	for _, name := range topics {
		request.Topics = append(request.Topics, kmsg.MetadataRequestTopic{Topic: &name})
	}
	for i, broker := range client.SeedBrokers() {
		if !c.Awake(i + 1) {
			continue
		}
		metadata, err := request.RequestWith(ctx, broker)
		if err != nil {
			return fmt.Errorf("broker %d: %w", i+1, err)
		}
		for _, topic := range metadata.Topics {
			if err := check(topic); err != nil {
				return fmt.Errorf("broker %d: %w", i+1, err)
			}
		}
	}
	return nil
}

func everyPartition(topic kmsg.MetadataResponseTopic, otherwise string, ok func(kmsg.MetadataResponseTopicPartition) bool) error {
	i := slices.IndexFunc(topic.Partitions, func(p kmsg.MetadataResponseTopicPartition) bool { return !ok(p) })
	if i < 0 {
		return nil
	}
	p := topic.Partitions[i]
	return fmt.Errorf("%s-%d %s: leader %d, replicas %v, ISR %v", *topic.Topic, p.Partition, otherwise, p.Leader, p.Replicas, p.ISR)
}

// heal brings back ZooKeeper and every broker, and waits until each partition has a leader and a full ISR.
// Leaders stay where the faults moved them.
func (c *cluster) heal(t *testing.T) {
	t.Helper()
	ctx := stepContext(t)
	client := c.client(t)
	defer client.Close()
	eventually(t, func() error {
		// Revive is repeated since a broker may exit some time after the fault, when its session expires.
		if err := c.Revive(ctx); err != nil {
			return err
		}
		return c.everyBrokerSees(ctx, client, nil, func(topic kmsg.MetadataResponseTopic) error {
			return everyPartition(topic, "is not whole", func(p kmsg.MetadataResponseTopicPartition) bool {
				return p.Leader > 0 && len(p.ISR) == len(p.Replicas)
			})
		})
	})
}
