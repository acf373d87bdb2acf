package e2e

import (
	"bytes"
	"errors"
	"fmt"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// fetchOnce sends one Fetch for partition 0 to broker 1, and returns the reply as it is.
func (c *cluster) fetchOnce(t *testing.T, clientID, topic string, offset int64) *kmsg.FetchResponse {
	t.Helper()
	client := c.client(t, kgo.ClientID(clientID))
	defer client.Close()
	named := kmsg.NewPtrMetadataRequest()
	named.Topics = []kmsg.MetadataRequestTopic{{Topic: &topic}}
	metadata, err := named.RequestWith(stepContext(t), client)
	must(t, err)
	partition := kmsg.NewFetchRequestTopicPartition()
	partition.FetchOffset, partition.PartitionMaxBytes = offset, 1<<20
	request := kmsg.NewPtrFetchRequest()
	request.Topics = []kmsg.FetchRequestTopic{
		{Topic: topic, TopicID: metadata.Topics[0].TopicID, Partitions: []kmsg.FetchRequestTopicPartition{partition}},
	}
	response, err := request.RequestWith(stepContext(t), client.Broker(1))
	must(t, err)
	return response
}

func (s bothModes) HarnessRemoteStore(t *testing.T) {
	topic := s.createTopic(t, topicSpec{assignment: [][]int32{{1}}, tiered: true})
	s.produce(t, topic, kgo.StringRecord("remote"))
	s.moveToStore(t, topic)
	s.produce(t, topic, kgo.StringRecord("local"))
	fetch := func(offset int64) kmsg.FetchResponseTopicPartition {
		return s.fetchOnce(t, "harness", topic, offset).Topics[0].Partitions[0]
	}

	store := s.storeOf(t, topic)
	store.slow(t, tooSlow)
	if got := fetch(0); got.ErrorCode != 0 || len(got.RecordBatches) > 0 {
		t.Errorf("a slow store gives %+v, want an empty reply", got)
	}
	if got := fetch(1); !bytes.Contains(got.RecordBatches, []byte("local")) {
		t.Errorf("the local record is read as %+v", got)
	}
	store.repair(t)
	store.fail(t)
	eventually(t, func() error { // on a busy machine the broker's wait may end first
		if got := fetch(0); got.ErrorCode != kerr.UnknownServerError.Code {
			return fmt.Errorf("a failing store gives %+v", got)
		}
		return nil
	})
	store.awaitFaultyReads(t, 2)
	store.repair(t)
	if got := s.kcat(t, "", "-C", "-e", "-t", topic).ok(t); got != "remote\nlocal\n" {
		t.Errorf("kcat read %q", got)
	}
}

func (s bothModes) HarnessQuotaAndSelector(t *testing.T) {
	s.needKafka(t, "3.9", "the tests' replica selector")
	topic := s.createTopic(t, topicSpec{assignment: [][]int32{{1, 2}}})
	s.produce(t, topic, kgo.StringRecord("more than the quota allows"))
	if got := s.fetchOnce(t, toFollower, topic, 0).Topics[0].Partitions[0]; got.PreferredReadReplica != 2 || len(got.RecordBatches) > 0 {
		t.Errorf("the leader answers %+v, want only the name of broker 2", got)
	}
	s.setQuota(t, topic, "consumer_byte_rate", 5)
	eventually(t, func() error {
		if s.fetchOnce(t, topic, topic, 0).ThrottleMillis == 0 {
			return errors.New("the client is not throttled")
		}
		return nil
	})
}
