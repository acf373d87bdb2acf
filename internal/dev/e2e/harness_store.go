package e2e

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kwhere/internal/demo/apache"
)

// toFollower starts the id of a client that the shared clusters tell to read from a follower.
const toFollower = "to-follower"

// withPlugins gives a shared cluster tiered storage and a replica selector. Neither affects a test that does not ask for it.
func (c *cluster) withPlugins(t *testing.T, release *apache.Release) apache.Options {
	t.Helper()
	options := apache.Options{Version: release.Version()}
	if !releaseSince(release, "3.9") {
		return options
	}
	c.storeDir = t.TempDir()
	options.ClassPath = []string{compileJava(t, release, "FolderStore"), compileJava(t, release, "FollowerSelector")}
	options.Properties = map[string]string{
		"replica.selector.class": "FollowerSelector",

		"remote.log.storage.system.enable":          "true",
		"remote.log.storage.manager.class.name":     "FolderStore",
		"rsm.config.dir":                            c.storeDir,
		"remote.log.metadata.manager.listener.name": "PLAINTEXT",
		"remote.log.manager.task.interval.ms":       "500",
		// Reads of one topic's slow store must leave threads for the others.
		"remote.log.reader.threads":           "64",
		"remote.log.reader.max.pending.tasks": "1000",

		"rlmm.config.remote.log.metadata.topic.num.partitions": "1",
		"rlmm.config.remote.log.metadata.topic.min.isr":        "1",
		// A broker that starts while the others are down would give up after two minutes, and exit.
		"rlmm.config.remote.log.metadata.initialization.retry.max.timeout.ms": "3600000",
		"rlmm.config.remote.log.metadata.initialization.retry.interval.ms":    "500",
	}
	return options
}

// moveToStore returns once all that a tiered topic holds is in remote storage and on no leader's disk.
// Records that are written afterwards stay local. An open transaction keeps its segment local, so end it first.
func (c *cluster) moveToStore(t *testing.T, topic string) {
	t.Helper()
	client := c.client(t)
	defer client.Close()
	admin := kadm.NewClient(client)
	c.setTopicConfig(t, topic, "local.retention.bytes", "0")
	eventually(t, func() error {
		ends, endsErr := admin.ListEndOffsets(t.Context(), topic)
		starts, startsErr := admin.ListLocalLogStartOffsets(t.Context(), topic)
		if err := errors.Join(endsErr, startsErr, ends.Error(), starts.Error()); err != nil {
			return err
		}
		for partition, end := range ends[topic] {
			if start := starts[topic][partition].Offset; start < end.Offset {
				return fmt.Errorf("%s-%d has offsets %d to %d on disk", topic, partition, start, end.Offset-1)
			}
		}
		return nil
	})
	c.setTopicConfig(t, topic, "local.retention.bytes", "-2")
}

// setTopicConfig returns once every broker that is awake knows the value.
func (c *cluster) setTopicConfig(t *testing.T, topic, name, value string) {
	t.Helper()
	client := c.client(t)
	defer client.Close()
	altered, err := kadm.NewClient(client).AlterTopicConfigs(stepContext(t), []kadm.AlterConfig{{Name: name, Value: &value}}, topic)
	must(t, err)
	must(t, altered[0].Err)
	request := kmsg.NewPtrDescribeConfigsRequest()
	request.Resources = []kmsg.DescribeConfigsRequestResource{
		{ResourceType: kmsg.ConfigResourceTypeTopic, ResourceName: topic, ConfigNames: []string{name}},
	}
	for i, broker := range client.SeedBrokers() {
		if !c.Awake(i + 1) {
			continue
		}
		eventually(t, func() error {
			described, err := request.RequestWith(t.Context(), broker)
			if err != nil {
				return err
			}
			if configs := described.Resources[0].Configs; len(configs) != 1 || *configs[0].Value != value {
				return fmt.Errorf("broker %d does not have %s=%s", i+1, name, value)
			}
			return nil
		})
	}
}

// remoteStore is one topic's part of the remote storage. What is done to it leaves other topics alone.
type remoteStore struct{ dir string }

func (c *cluster) storeOf(t *testing.T, topic string) remoteStore {
	t.Helper()
	store := remoteStore{filepath.Join(c.storeDir, topic)}
	must(t, os.MkdirAll(store.dir, 0o700))
	return store
}

// tooSlow is a delay that no fetch outlasts, even on a busy broker whose timer is late.
const tooSlow = 3 * time.Second

// slow delays each read. A broker waits remote.fetch.max.wait.ms for one, which is 500, and then sends an empty reply.
func (s remoteStore) slow(t *testing.T, delay time.Duration) {
	t.Helper()
	// A broker must never see the file half written.
	staged := filepath.Join(s.dir, "delay.new")
	must(t, os.WriteFile(staged, []byte(strconv.FormatInt(delay.Milliseconds(), 10)), 0o600))
	must(t, os.Rename(staged, filepath.Join(s.dir, "delay")))
}

// fail makes each read fail, which a broker reports as UNKNOWN_SERVER_ERROR.
func (s remoteStore) fail(t *testing.T) {
	t.Helper()
	must(t, os.WriteFile(filepath.Join(s.dir, "fail"), nil, 0o600))
}

// repair undoes slow and fail.
func (s remoteStore) repair(t *testing.T) {
	t.Helper()
	for _, name := range []string{"delay", "fail"} {
		if err := os.Remove(filepath.Join(s.dir, name)); !errors.Is(err, fs.ErrNotExist) {
			must(t, err)
		}
	}
}

// faultyReads counts the reads that were slowed or failed so far.
func (s remoteStore) faultyReads() int {
	marks, _ := os.ReadFile(filepath.Join(s.dir, "troubled")) // there is no file before the first
	return len(marks)
}

// awaitFaultyReads waits until that many reads in all were slowed or failed.
func (s remoteStore) awaitFaultyReads(t *testing.T, count int) {
	t.Helper()
	eventually(t, func() error {
		if got := s.faultyReads(); got < count {
			return fmt.Errorf("the store has slowed or failed %d reads, want %d", got, count)
		}
		return nil
	})
}

// setQuota limits one client id, and returns once every broker knows. The name is such as consumer_byte_rate or request_percentage.
func (c *cluster) setQuota(t *testing.T, clientID, name string, value float64) {
	t.Helper()
	c.needKafka(t, "2.6", "AlterClientQuotas")
	client := c.client(t)
	defer client.Close()
	altered, err := kadm.NewClient(client).AlterClientQuotas(stepContext(t), []kadm.AlterClientQuotaEntry{{
		Entity: kadm.ClientQuotaEntity{{Type: "client-id", Name: &clientID}},
		Ops:    []kadm.AlterClientQuotaOp{{Key: name, Value: value}},
	}})
	must(t, err)
	must(t, altered[0].Err)

	request := kmsg.NewPtrDescribeClientQuotasRequest()
	request.Components = []kmsg.DescribeClientQuotasRequestComponent{{EntityType: "client-id", Match: &clientID}}
	for i, broker := range client.SeedBrokers() {
		if !c.Awake(i + 1) {
			continue
		}
		eventually(t, func() error {
			described, err := request.RequestWith(t.Context(), broker)
			if err != nil {
				return err
			}
			for _, entry := range described.Entries {
				for _, quota := range entry.Values {
					if quota.Key == name && quota.Value == value {
						return nil
					}
				}
			}
			return errors.Join(fmt.Errorf("broker %d does not know the quota", i+1), kerr.ErrorForCode(described.ErrorCode))
		})
	}
}
