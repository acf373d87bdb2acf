package kafka_test

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kwhere/kafka"
)

// emptyReplies answers so many fetches of partition 0 with no batch and no error. A negative count means all.
func (r *readRig) emptyReplies(count int, end int64) {
	r.sim.Kafka.ControlKey(int16(kmsg.Fetch), func(req kmsg.Request) (kmsg.Response, error, bool) {
		r.sim.Kafka.KeepControl()
		if count == 0 {
			return nil, nil, false
		}
		count--
		part := kmsg.NewFetchResponseTopicPartition()
		part.HighWatermark, part.LastStableOffset = end, end
		topic := kmsg.NewFetchResponseTopic()
		topic.Topic, topic.Partitions = "t", append(topic.Partitions, part)
		reply := req.ResponseKind().(*kmsg.FetchResponse)
		reply.Topics = append(reply.Topics, topic)
		return reply, nil, true
	})
}

func TestEmptyRepliesAreWaitedOut(t *testing.T) {
	r := newReadRig(t, 1)
	r.write(r.writer, 0, "a", "b")
	r.emptyReplies(6, 2)
	r.expect("a b", kafka.ReadOptions{Patience: time.Minute}, wholeOfT(1)...)
}

func TestEmptyRepliesAreNoGap(t *testing.T) {
	r := newReadRig(t, 1)
	r.write(r.writer, 0, "a", "b")
	r.emptyReplies(-1, 2)
	reader := r.client.NewReader([]kafka.Range{rangeOfT(0, 0, 2)}, kafka.ReadOptions{Patience: time.Second})
	var failures []error
	for _, err := range reader.Records(t.Context()) {
		failures = append(failures, err)
	}
	if len(failures) != 1 || !errors.Is(failures[0], kafka.ErrNotSent) || reader.Passed()[0] != rangeOfT(0, 0, 0) {
		t.Errorf("passed %v with failures %v", reader.Passed(), failures)
	}
}

func TestTheEmptyEndOfACompactedLogIsAGap(t *testing.T) {
	r := newReadRig(t, 1)
	r.write(r.writer, 0, "a", "b")
	compact := []kadm.AlterConfig{{Name: "cleanup.policy", Value: new("compact,delete")}}
	_, err := kadm.NewClient(r.writer).AlterTopicConfigs(t.Context(), compact, "t")
	r.check(err)
	r.emptyReplies(-1, 2)
	r.expect("", kafka.ReadOptions{Patience: time.Minute}, wholeOfT(1)...)
}

func TestAnUnknownServerErrorIsRetried(t *testing.T) {
	r := newReadRig(t, 1)
	r.write(r.writer, 0, "a")
	r.sim.Kafka.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Fetch}, Err: kerr.UnknownServerError, Count: 2})
	r.expect("a", kafka.ReadOptions{}, wholeOfT(1)...)
}

func TestATopicCreatedAgainAfterTheLookupIsNoticed(t *testing.T) {
	r := newReadRig(t, 1)
	r.write(r.writer, 0, "old")
	topic, err := r.client.Topic(t.Context(), "t")
	r.check(err)
	extents, err := r.client.Extents(t.Context(), topic.Partitions)
	r.check(err)
	r.check(r.client.CheckExtents(t.Context(), topic, extents))

	_, err = kadm.NewClient(r.writer).DeleteTopic(t.Context(), "t")
	r.check(err)
	r.check(r.sim.CreateTopic("t", 1, nil))
	r.write(r.producer(), 0, "new")
	seen, failures := r.read(kafka.ReadOptions{TopicIDs: map[string]string{"t": topic.ID}}, rangeOfT(0, 0, 1))
	if seen != nil || len(failures) != 1 || !errors.Is(failures[0], kafka.ErrRecreated) {
		t.Errorf("read %q with failures %v", seen, failures)
	}
	if err := r.client.CheckExtents(t.Context(), topic, extents); !errors.Is(err, kafka.ErrRecreated) {
		t.Errorf("the check found %v", err)
	}
}

func TestExtentsShowWhatATransactionHoldsBack(t *testing.T) {
	r := newReadRig(t, 1)
	r.write(r.writer, 0, "a", "b")
	r.purge(0, 1)
	r.begin("open")
	r.write(r.writer, 0, "behind")
	topic, err := r.client.Topic(t.Context(), "t")
	r.check(err)
	extents, err := r.client.Extents(t.Context(), topic.Partitions)
	r.check(err)
	if e := extents[partitionOfT(0)]; fmt.Sprint(e.Start, e.Stable, e.HighWatermark, e.End) != "1 2 4 4" {
		t.Errorf("extent %+v", e)
	}
}
