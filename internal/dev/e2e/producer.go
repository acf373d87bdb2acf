package e2e

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kwhere/kafka"
	"kwhere/kafka/producer"
)

// numberedProducer sends the numbers from 0 up to one topic, and keeps their results.
type numberedProducer struct {
	*producer.Producer
	client  *kafka.Client
	topic   string
	next    uint64
	results []producer.Result // to be read after a flush
	retried int               // batches that took more than one attempt
}

func (c *cluster) numberedProducer(t *testing.T, topic string, via *proxy, settings ...string) *numberedProducer {
	t.Helper()
	access, config := kafka.Config{Brokers: c.Brokers, Timeout: maxWait}, producer.DefaultConfig()
	if via != nil {
		access.Dial = via.dial
	}
	for _, setting := range settings {
		name, value, _ := strings.Cut(setting, "=")
		must(t, config.Set(name, value))
	}
	client := kafka.NewClient(access)
	t.Cleanup(client.Close)
	p := &numberedProducer{client: client, topic: topic}
	var err error
	p.Producer, err = producer.New(client, config, producer.Hooks{
		Record: func(r producer.Result) { p.results = append(p.results, r) },
		Batch: func(b producer.BatchResult) {
			if b.Attempts > 1 {
				p.retried++
			}
		},
	})
	must(t, err)
	t.Cleanup(p.Abort)
	return p
}

func (p *numberedProducer) send(t *testing.T, count int) {
	t.Helper()
	ctx := stepContext(t)
	for range count {
		_, err := p.Send(ctx, producer.Record{Topic: p.topic, Tag: p.next, Value: fmt.Appendf(nil, "%020d", p.next)})
		must(t, err)
		p.next++
	}
}

func (p *numberedProducer) flush(t *testing.T, want producer.Totals) {
	t.Helper()
	must(t, p.Flush(stepContext(t)))
	if got := p.Snapshot().Totals; got != want {
		i := slices.IndexFunc(p.results, func(r producer.Result) bool { return r.Err != nil })
		t.Fatalf("got %+v, want %+v; for example %+v", got, want, p.results[max(i, 0)])
	}
}

func (p *numberedProducer) until(t *testing.T, reached func(producer.Snapshot) bool) {
	t.Helper()
	eventually(t, func() error {
		if s := p.Snapshot(); !reached(s) {
			return fmt.Errorf("the producer is at %+v", s)
		}
		return nil
	})
}

// checkNumbers reads with franz-go. The topic must hold just the acknowledged
// numbers: each once, rising within a partition, at the reported offset.
func (c *cluster) checkNumbers(t *testing.T, p *numberedProducer) {
	t.Helper()
	acked := p.Snapshot().Totals.Acked
	admin := c.admin(t)
	eventually(t, func() error {
		ends, err := admin.ListEndOffsets(t.Context(), p.topic)
		var stored int64
		for _, end := range ends[p.topic] {
			stored += end.Offset
		}
		if stored != acked {
			return fmt.Errorf("%d records are stored and %d acknowledged (%w)", stored, acked, errors.Join(err, ends.Error()))
		}
		return nil
	})
	reader, ctx := c.client(t, kgo.ConsumeTopics(p.topic), kgo.FetchMaxWait(100*time.Millisecond)), stepContext(t)
	logs := map[int32][]uint64{}
	for left := acked; left > 0; {
		for _, r := range reader.PollFetches(ctx).Records() {
			n, err := strconv.ParseUint(string(r.Value), 10, 64)
			must(t, err)
			if log := logs[r.Partition]; len(log) > 0 && n <= log[len(log)-1] {
				t.Fatalf("in partition %d, %d follows %d", r.Partition, n, log[len(log)-1])
			}
			logs[r.Partition], left = append(logs[r.Partition], n), left-1
		}
		must(t, ctx.Err())
	}
	for _, r := range p.results {
		if r.Status == producer.StatusAcked && logs[r.Choice.Partition][r.Offset] != r.Tag {
			t.Fatalf("another record lies where this one should: %+v", r)
		}
	}
}

func (s bothModes) ProducerDoublesNothingWhenRepliesAreLost(t *testing.T) {
	lossy := startProxy(t)
	var replies atomic.Int64
	lossy.set(func(r reply) []byte {
		if r.to != kmsg.Produce {
			return r.frame
		}
		switch replies.Add(1) {
		case 1, 10, 11, 40:
			return nil
		case 25:
			return r.frame[:len(r.frame)/2]
		}
		return r.frame
	})
	p := s.numberedProducer(t, s.createTopic(t, topicSpec{partitions: 2, replicas: 2}), lossy, "batch.size=1000")
	p.send(t, 5000)
	p.flush(t, producer.Totals{Acked: 5000})
	s.checkNumbers(t, p)
	if p.retried < 3 {
		t.Errorf("only %d batches were retried", p.retried)
	}
}

func (s bothModes) ProducerSplitsAndGoesOnInANewEpoch(t *testing.T) {
	topic := s.createTopic(t, topicSpec{configs: map[string]string{"max.message.bytes": "2000"}})
	p := s.numberedProducer(t, topic, nil, "batch.size=5000")
	p.send(t, 1000)
	_, err := p.Send(t.Context(), producer.Record{Topic: topic, Value: make([]byte, 3000)})
	must(t, err)
	p.send(t, 1000)
	p.flush(t, producer.Totals{Acked: 2000, Failed: 1})
	s.checkNumbers(t, p)
	if !errors.Is(p.results[1000].Err, producer.ErrTooLarge) {
		t.Errorf("the large record: %+v", p.results[1000])
	}
}

func (s zooKeeperFaults) ProducerShowsWhatBlocksItWhenTheOnlyReplicaDies(t *testing.T) {
	p := s.numberedProducer(t, s.createTopic(t, topicSpec{assignment: [][]int32{{3}}}), nil)
	p.send(t, 1)
	p.flush(t, producer.Totals{Acked: 1})
	config := p.Config()
	config.RequestTimeout, config.DeliveryTimeout = 4*time.Second, 5*time.Second
	must(t, p.Reconfigure(t.Context(), config))
	firstBatch := func(is func(producer.Batch) bool) func(producer.Snapshot) bool {
		return func(s producer.Snapshot) bool {
			return len(s.Partitions[0].Batches) > 0 && is(s.Partitions[0].Batches[0])
		}
	}

	must(t, s.Freeze(3))
	p.send(t, 1)
	p.until(t, firstBatch(func(b producer.Batch) bool { return b.State == producer.StateInFlight }))
	must(t, s.Kill(3))
	p.until(t, firstBatch(func(b producer.Batch) bool {
		blocked := b.State == producer.StateNoLeader || b.State == producer.StateConnecting
		return blocked && b.MaybeWritten && b.ExpiresIn > 0 && b.Err != nil && strings.Contains(b.Err.Error(), "broker 3")
	}))
	p.send(t, 1)
	p.flush(t, producer.Totals{Acked: 1, Unknown: 1, Failed: 1})
	if r := p.results[1]; r.Status != producer.StatusUnknown || !errors.Is(r.Err, producer.ErrExpired) {
		t.Errorf("the record in flight: %+v", r)
	}

	s.heal(t)
	must(t, p.Reconfigure(t.Context(), producer.DefaultConfig()))
	p.send(t, 5)
	p.flush(t, producer.Totals{Acked: 6, Unknown: 1, Failed: 1})
}
