package producer

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kwhere/internal/wait"
	"kwhere/kafka"
	"kwhere/kafka/partitioner"
)

// rig is a producer and a fake cluster with the topic "t".
type rig struct {
	*Producer
	t       *testing.T
	ctx     context.Context
	cluster *kfake.Cluster
	sent    uint64

	mu      sync.Mutex
	results []Result
	batches []BatchResult
}

func newRig(t *testing.T, partitions int32, settings string, options ...kfake.Opt) *rig {
	options = append(options, kfake.NumBrokers(2), kfake.SeedTopics(partitions, "t"), kfake.AllowAutoTopicCreation())
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	r := &rig{t: t, ctx: ctx, cluster: kfake.MustCluster(options...)}
	t.Cleanup(r.cluster.Close)
	client := kafka.NewClient(kafka.Config{Brokers: r.cluster.ListenAddrs()})
	t.Cleanup(client.Close)
	var err error
	r.Producer, err = New(client, configWith(t, "retry.backoff.ms=1 retry.backoff.max.ms=20 "+settings), Hooks{
		Record: func(result Result) {
			r.mu.Lock()
			defer r.mu.Unlock()
			r.results = append(r.results, result)
		},
		Batch: func(result BatchResult) {
			r.mu.Lock()
			defer r.mu.Unlock()
			r.batches = append(r.batches, result)
		},
	})
	r.must(err)
	t.Cleanup(r.Abort)
	return r
}

func (r *rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

// send sends n keyless records, each with its number as tag and value.
func (r *rig) send(n int) {
	r.t.Helper()
	for range n {
		_, err := r.Send(r.ctx, Record{Topic: "t", Tag: r.sent, Value: fmt.Appendf(nil, "%020d", r.sent)})
		r.must(err)
		r.sent++
	}
}

func (r *rig) until(reached func(Snapshot) bool) Snapshot {
	r.t.Helper()
	for {
		s := r.Snapshot()
		if reached(s) {
			return s
		}
		if !wait.Sleep(r.ctx, time.Millisecond) {
			r.t.Fatalf("never reached; last %+v", s)
		}
	}
}

func (r *rig) flush(want Totals) {
	r.t.Helper()
	r.must(r.Flush(r.ctx))
	if got := r.Snapshot().Totals; got != want || int64(len(r.results)) != want.Accepted() {
		r.t.Fatalf("got %+v, want %+v; batches %+v", got, want, r.batches)
	}
}

// checkLog reads the topic with another client: it must hold the acknowledged records, each once, in order, and where they were said to be.
func (r *rig) checkLog() {
	r.t.Helper()
	r.must(r.Flush(r.ctx))
	reader, err := kgo.NewClient(kgo.SeedBrokers(r.cluster.ListenAddrs()...), kgo.ConsumeTopics("t"))
	r.must(err)
	defer reader.Close()
	stored, logs := int64(0), map[int32][]uint64{}
	for _, p := range r.cluster.PartitionInfos("t") {
		stored += p.HighWatermark
	}
	if acked := r.Snapshot().Totals.Acked; stored != acked {
		r.t.Fatalf("%d records are stored, and %d acknowledged", stored, acked)
	}
	for stored > 0 {
		fetches := reader.PollFetches(r.ctx)
		r.must(fetches.Err())
		for _, read := range fetches.Records() {
			n, err := strconv.ParseUint(string(read.Value), 10, 64)
			r.must(err)
			if log := logs[read.Partition]; len(log) > 0 && n <= log[len(log)-1] {
				r.t.Fatalf("%d follows %d", n, log[len(log)-1])
			}
			logs[read.Partition], stored = append(logs[read.Partition], n), stored-1
		}
	}
	for _, result := range r.results {
		if result.Status == StatusAcked && logs[result.Choice.Partition][result.Offset] != result.Tag {
			r.t.Fatalf("%+v is not where it was said to be", result)
		}
	}
}

func (r *rig) fault(err *kerr.Error, count int) {
	r.cluster.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Produce}, Err: err, Count: count})
}

// stall keeps the next Produce request, and so those behind it, unanswered to the end of the test.
func (r *rig) stall() {
	r.cluster.ControlKey(kmsg.Produce.Int16(), func(kmsg.Request) (kmsg.Response, error, bool) {
		return nil, nil, true // not SleepControl, which can deadlock with the cluster's Close
	})
}

func maxInFlight(s Snapshot) int { return max(s.Brokers[0].InFlight, s.Brokers[1].InFlight) }

func TestEveryCodecArrivesInOrder(t *testing.T) {
	for _, codec := range compressionField.choices {
		r := newRig(t, 3, "batch.size=300 buffer.memory=3000 compression.type="+codec)
		r.send(2000)
		r.flush(Totals{Acked: 2000})
		r.checkLog()
	}
}

func TestAcksZeroIsSentWithoutAnOffset(t *testing.T) {
	r := newRig(t, 1, "acks=0 batch.size=100")
	r.send(20)
	r.flush(Totals{Sent: 20})
	r.until(func(Snapshot) bool { return r.cluster.PartitionInfo("t", 0).HighWatermark == 20 })
	if got := r.results[1]; got.Offset != NoOffset || got.Err != nil {
		t.Errorf("got %+v", got)
	}
}

func TestPreviewIsWhatSendDoes(t *testing.T) {
	for _, kind := range partitioner.Kinds() {
		r := newRig(t, 5, "batch.size=200 partitioner="+kind.String())
		if _, err := r.Preview(Record{Topic: "t"}); !errors.Is(err, ErrNotLoaded) {
			t.Fatalf("before a look-up: %v", err)
		}
		r.must(r.Refresh(r.ctx, "t"))
		r.Hold()
		for i := range 200 {
			rec := Record{Topic: "t", Key: [][]byte{nil, nil, {}, {byte(i)}}[i%4], Value: make([]byte, i%70), Timestamp: time.UnixMilli(1)}
			route, err := r.Preview(rec)
			r.must(err)
			if choice, err := r.Send(r.ctx, rec); err != nil || choice != route.Choice ||
				route.Leader != r.cluster.LeaderFor("t", choice.Partition) {
				t.Fatalf("%s: previewed %+v, chose %+v, %v", kind, route, choice, err)
			}
		}
	}
}

func TestMistakesFailAtOnceAndNameTheirCause(t *testing.T) {
	r := newRig(t, 3, "max.block.ms=600000")
	r.cluster.Fault(kfake.Fault{Topic: "secret", Err: kerr.TopicAuthorizationFailed, Count: -1})
	for _, tt := range []struct {
		record Record
		is     error
		says   string
	}{
		{Record{Topic: "typo"}, kafka.ErrNotFound, "topic typo does not exist"},
		{Record{Topic: "secret"}, kafka.ErrDenied, "topic secret"},
		{Record{Topic: "t", Partition: new(int32(3))}, ErrNoPartition, "0 to 2, not 3"},
		{Record{Topic: "t", Partition: new(int32(-1))}, ErrNoPartition, "not -1"},
		{Record{Topic: "t", Value: make([]byte, 1048490)}, ErrTooLarge, "1048577 bytes"},
	} {
		_, err := r.Send(r.ctx, tt.record)
		_, foreseen := r.Preview(tt.record)
		if !errors.Is(err, tt.is) || !errors.Is(foreseen, tt.is) || !strings.Contains(err.Error(), tt.says) {
			t.Errorf("got %v and the preview %v, want %q", err, foreseen, tt.says)
		}
	}
	r.flush(Totals{})
	if r.cluster.TopicInfo("typo") != nil {
		t.Error("the mistyped topic was created")
	}
	readOnly := kafka.NewClient(kafka.Config{ReadOnly: true})
	defer readOnly.Close()
	if _, err := New(readOnly, DefaultConfig(), Hooks{}); !errors.Is(err, kafka.ErrReadOnly) {
		t.Errorf("a read-only client: %v", err)
	}
}

func TestSendBlocksForMemoryUntilTheSenderIsReleased(t *testing.T) {
	r := newRig(t, 1, "batch.size=120 buffer.memory=240 linger.ms=60000")
	r.Hold()
	var sending sync.WaitGroup
	sending.Go(func() { r.send(5) })
	s := r.until(func(s Snapshot) bool { return s.Memory.BlockedSends == 1 })
	if s.Memory.Free != 0 || s.Totals.Queued != 4 || s.Partitions[0].Batches[0].State != StateHeld {
		t.Errorf("got %+v", s)
	}
	r.Release()
	sending.Wait()
	r.checkLog()
}

func TestSendGivesUpAfterMaxBlock(t *testing.T) {
	r := newRig(t, 1, "batch.size=120 buffer.memory=120 max.block.ms=0")
	r.Hold()
	r.until(func(Snapshot) bool {
		_, err := r.Send(r.ctx, Record{Topic: "t", Value: make([]byte, 30)})
		return err == nil // the first calls find no metadata, and have it fetched
	})
	if _, err := r.Send(r.ctx, Record{Topic: "t", Value: make([]byte, 30)}); !errors.Is(err, ErrBufferFull) ||
		!strings.Contains(err.Error(), "max.block.ms") {
		t.Errorf("got %v", err)
	}
	r.flush(Totals{Acked: 1})
}

func TestReconfigureFlushesFirst(t *testing.T) {
	r := newRig(t, 1, "linger.ms=60000")
	r.send(3)
	r.must(r.Reconfigure(r.ctx, configWith(t, "acks=1 batch.size=0 compression.type=lz4 send.buffer.bytes=-1")))
	if len(r.batches) != 1 || r.batches[0].Records != 3 || r.batches[0].Reason != ReasonFlush {
		t.Fatalf("got %+v", r.batches)
	}
	r.send(3)
	r.must(r.Reconfigure(r.ctx, DefaultConfig()))
	if err := r.Reconfigure(r.ctx, configWith(t, "acks=1 enable.idempotence=true")); err == nil || r.Config() != DefaultConfig() {
		t.Errorf("bad settings were taken: %v", err)
	}
	r.send(3)
	r.checkLog()
	if len(r.batches) != 5 {
		t.Errorf("got %+v", r.batches)
	}
}

func TestFiveRequestsArePipelinedAndAbortAccountsForThem(t *testing.T) {
	r := newRig(t, 1, "batch.size=0")
	r.send(1)
	r.flush(Totals{Acked: 1})
	r.stall()
	r.send(8)
	r.until(func(s Snapshot) bool { return maxInFlight(s) == 5 })
	r.Abort()
	r.flush(Totals{Acked: 1, Unknown: 5, Failed: 3})
	if _, err := r.Send(r.ctx, Record{Topic: "t"}); !errors.Is(err, ErrClosed) || !errors.Is(r.results[8].Err, ErrClosed) {
		t.Errorf("got %v and %v", err, r.results[8].Err)
	}
}

func TestRetriesNeitherDoubleNorReorder(t *testing.T) {
	for _, fault := range []*kerr.Error{
		kerr.RequestTimedOut, kerr.NotEnoughReplicas, kerr.NotLeaderForPartition, kerr.UnknownProducerID, kerr.OutOfOrderSequenceNumber,
	} {
		r := newRig(t, 2, "batch.size=200")
		r.send(50)
		r.flush(Totals{Acked: 50})
		// The leaders move before a fault can raise the epoch. Unlike Kafka, kfake then refuses the
		// old epoch in every partition, which would end a batch that the move put in doubt as unknown.
		r.cluster.ShufflePartitionLeaders()
		r.send(200)
		r.flush(Totals{Acked: 250})
		r.fault(fault, 3)
		r.send(200)
		r.flush(Totals{Acked: 450})
		r.checkLog()
	}
}

func TestTheNextBatchesSurviveARefusedOne(t *testing.T) {
	r := newRig(t, 1, "batch.size=0")
	r.send(1)
	r.flush(Totals{Acked: 1})
	r.fault(kerr.InvalidRecord, 1)
	r.send(10)
	r.flush(Totals{Acked: 10, Failed: 1})
	r.checkLog()
}

func TestASilentBrokerIsLeftAfterTheRequestTimeout(t *testing.T) {
	r := newRig(t, 1, "request.timeout.ms=300")
	r.cluster.ControlKey(kmsg.Produce.Int16(), func(kmsg.Request) (kmsg.Response, error, bool) { return nil, nil, true })
	r.send(1)
	r.checkLog()
	if r.batches[0].Status != StatusAcked || r.batches[0].Attempts < 2 {
		t.Errorf("got %+v", r.batches)
	}
}

func TestBatchesAreSplitUntilTheBrokerTakesThem(t *testing.T) {
	r := newRig(t, 1, "linger.ms=60000")
	r.must(r.cluster.DeleteTopic("t"))
	r.must(r.cluster.CreateTopic("t", 1, map[string]string{"max.message.bytes": "500"}))
	r.send(700)
	_, err := r.Send(r.ctx, Record{Topic: "t", Value: make([]byte, 600)})
	r.must(err)
	r.send(100)
	r.flush(Totals{Acked: 800, Failed: 1})
	r.checkLog()
	if err := r.results[700].Err; !errors.Is(err, ErrTooLarge) || r.Snapshot().Memory.Pooled != 0 {
		t.Errorf("got %v, %+v", err, r.Snapshot().Memory)
	}
}

func TestATopicIsRecreatedAndGrownUnderneath(t *testing.T) {
	r := newRig(t, 1, "")
	r.send(5)
	r.flush(Totals{Acked: 5})
	r.must(r.cluster.DeleteTopic("t"))
	r.send(1)
	r.until(func(s Snapshot) bool { return errors.Is(s.Partitions[0].Batches[0].Err, kafka.ErrNotFound) })
	// An attempt at the old leader would be refused in words that leave the batch in doubt.
	r.Hold()
	r.until(func(s Snapshot) bool { return s.Partitions[0].Batches[0].State != StateInFlight })
	r.must(r.cluster.CreateTopic("t", 2, nil))
	_, err := r.Send(r.ctx, Record{Topic: "t", Partition: new(int32(1))})
	r.must(err)
	r.flush(Totals{Acked: 7})
}

func TestADeniedProducerIDFailsAtOnce(t *testing.T) {
	r := newRig(t, 1, "")
	r.cluster.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.InitProducerID}, Err: kerr.ClusterAuthorizationFailed, Count: -1})
	r.send(1)
	r.flush(Totals{Failed: 1})
	if !strings.Contains(r.results[0].Err.Error(), "enable.idempotence=false") {
		t.Errorf("got %v", r.results[0].Err)
	}
}

func TestAnIdleConnectionsEndIsNoticed(t *testing.T) {
	r := newRig(t, 1, "acks=0")
	r.send(1)
	r.flush(Totals{Sent: 1})
	r.cluster.Close()
	r.until(func(s Snapshot) bool { return !s.Brokers[0].Connected && !s.Brokers[1].Connected })
	r.send(1)
	r.until(func(s Snapshot) bool {
		var dial *net.OpError
		b := s.Partitions[0].Batches[0]
		return b.State == StateConnecting && errors.As(b.Err, &dial)
	})
	ended, cancel := context.WithCancel(r.ctx)
	cancel()
	if err := r.Close(ended); !errors.Is(err, context.Canceled) {
		t.Errorf("Close: %v", err)
	}
	r.flush(Totals{Sent: 1, Failed: 1})
}

func TestManySendersWhileSettingsChange(t *testing.T) {
	r := newRig(t, 4, "")
	var senders sync.WaitGroup
	var accepted atomic.Int64
	for range 4 {
		senders.Go(func() {
			for {
				if _, err := r.Send(r.ctx, Record{Topic: "t", Value: make([]byte, 50)}); err != nil {
					return
				}
				accepted.Add(1)
			}
		})
	}
	for _, codec := range compressionField.choices {
		r.must(r.Reconfigure(r.ctx, configWith(t, "batch.size=500 buffer.memory=3000 compression.type="+codec)))
		goal := r.Snapshot().Totals.Acked + 500
		r.until(func(s Snapshot) bool { return s.Totals.Acked > goal })
	}
	r.must(r.Close(r.ctx))
	senders.Wait()
	r.flush(Totals{Acked: accepted.Load()})
}
