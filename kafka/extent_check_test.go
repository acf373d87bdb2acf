package kafka_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kwhere/kafka"
)

// afterElection looks up a partition of three records, gives it another leader, and returns the check of what was looked up.
func (r *readRig) afterElection() (check func(*kafka.Client) error) {
	r.write(r.writer, 0, "a", "b", "c")
	topic, err := r.client.Topic(r.Context(), "t")
	r.check(err)
	extents, err := r.client.Extents(r.Context(), topic.Partitions)
	r.check(err)
	r.check(r.sim.SetLeader("t", 0, topic.Partitions[0].Leader%3+1))
	return func(client *kafka.Client) error { return client.CheckExtents(r.Context(), topic, extents) }
}

// epochEndsAt has the new leader say so, after it has refused a few times. Without an end, it leaves the partition out.
func (r *readRig) epochEndsAt(refusals int, end ...int64) {
	r.sim.Kafka.ControlKey(int16(kmsg.OffsetForLeaderEpoch), func(req kmsg.Request) (kmsg.Response, error, bool) {
		r.sim.Kafka.KeepControl()
		topic := kmsg.NewOffsetForLeaderEpochResponseTopic()
		topic.Topic = "t"
		for _, offset := range end {
			part := kmsg.NewOffsetForLeaderEpochResponseTopicPartition()
			part.LeaderEpoch, part.EndOffset = 0, offset
			if refusals--; refusals >= 0 {
				part.ErrorCode, part.EndOffset = kerr.NotLeaderForPartition.Code, -1
			}
			topic.Partitions = append(topic.Partitions, part)
		}
		reply := req.ResponseKind().(*kmsg.OffsetForLeaderEpochResponse)
		reply.Topics = append(reply.Topics, topic)
		return reply, nil, true
	})
}

func TestACleanElectionPassesTheCheck(t *testing.T) {
	r := newReadRig(t, 1)
	check := r.afterElection()
	r.sim.Kafka.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.OffsetForLeaderEpoch}, Err: kerr.NotLeaderForPartition, Count: 2})
	r.check(check(r.client))
}

func TestALogThatWasCutBackIsFoundBehindRefusals(t *testing.T) {
	for _, refusals := range []int{0, 2} {
		t.Run(fmt.Sprint(refusals), func(t *testing.T) {
			r := newReadRig(t, 1)
			check := r.afterElection()
			r.epochEndsAt(refusals, 1)
			if err := check(r.client); !errors.Is(err, kafka.ErrCutBack) || !strings.Contains(err.Error(), "offsets 1 to 2 of t-0") {
				t.Errorf("the check found %v", err)
			}
		})
	}
}

func TestANewLeaderThatNeverAnswersLeavesTheCheckInDoubt(t *testing.T) {
	for name, answer := range map[string]func(*readRig){
		"refusals":      func(r *readRig) { r.epochEndsAt(1e6, 3) },
		"unknown epoch": func(r *readRig) { r.epochEndsAt(0, -1) },
		"left out":      func(r *readRig) { r.epochEndsAt(0) },
	} {
		t.Run(name, func(t *testing.T) {
			r := newReadRig(t, 1)
			check := r.afterElection()
			answer(r)
			hasty := kafka.NewClient(kafka.Config{Brokers: r.sim.Brokers, Timeout: 500 * time.Millisecond})
			defer hasty.Close()
			if err := check(hasty); !strings.Contains(fmt.Sprint(err), "cannot tell whether") {
				t.Errorf("the check found %v", err)
			}
		})
	}
}
