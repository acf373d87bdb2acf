package producer

import (
	"encoding/binary"
	"errors"
	"flag"
	"slices"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"go.uber.org/goleak"
	"pgregory.net/rapid"

	"kwhere/kafka"
	"kwhere/kafka/partitioner"
	"kwhere/kafka/record"
)

func TestMain(m *testing.M) {
	// The same cases on every run, unless the command line says otherwise.
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.checks", "300")
	_ = flag.Set("rapid.steps", "120")
	goleak.VerifyTestMain(m)
}

// modelLog is a partition that checks sequences as a broker does.
type modelLog struct {
	tags   []uint64
	recent []record.BatchHeader // the producer's last batches
}

const modelBatchLimit = 300

func (l *modelLog) append(data []byte) (offset int64, _ *kerr.Error) {
	batch, err := record.ParseBatch(data)
	if err != nil {
		panic(err)
	}
	if batch.Size > modelBatchLimit {
		return NoOffset, kerr.MessageTooLarge
	}
	if batch.ProducerID >= 0 && len(l.recent) > 0 {
		for _, seen := range l.recent {
			if seen.ProducerEpoch == batch.ProducerEpoch && seen.BaseSequence == batch.BaseSequence && seen.Count == batch.Count {
				return seen.BaseOffset, nil
			}
		}
		switch last := l.recent[len(l.recent)-1]; {
		case batch.ProducerEpoch < last.ProducerEpoch:
			return NoOffset, kerr.InvalidProducerEpoch
		case batch.ProducerEpoch > last.ProducerEpoch && batch.BaseSequence == 0:
			l.recent = nil
		case batch.ProducerEpoch > last.ProducerEpoch, batch.BaseSequence != last.BaseSequence+last.Count:
			return NoOffset, kerr.OutOfOrderSequenceNumber
		}
	}
	batch.BaseOffset = int64(len(l.tags))
	l.recent = append(l.recent[max(len(l.recent)-maxIdempotentInFlight+1, 0):], batch.BatchHeader)
	batch.LastOffset += batch.BaseOffset
	for r, err := range new(record.Decoder).Records(batch) {
		if err != nil {
			panic(err)
		}
		l.tags = append(l.tags, binary.BigEndian.Uint64(r.Value))
	}
	return batch.BaseOffset, nil
}

// world is an accumulator, two brokers that misbehave at will, and what became of each record.
type world struct {
	*bench
	logs     [3]modelLog
	accepted uint64
	results  map[uint64]Result
}

func (w *world) send(t *rapid.T) {
	for range rapid.IntRange(1, 12).Draw(t, "records") {
		value := make([]byte, rapid.SampledFrom([]int{8, 8, 8, 40, 40, 150, 600}).Draw(t, "size"))
		binary.BigEndian.PutUint64(value, w.accepted)
		if _, ok := w.put(nil, record.Record{Value: value}, w.accepted); ok {
			w.accepted++
		}
	}
}

// process lets the broker act on a request. With a fault, it answers that
// instead, having appended or not as the fault allows.
func (w *world) process(req *request, fault *kerr.Error, appends bool) map[*batch]attemptResult {
	verdicts := map[*batch]attemptResult{}
	for _, b := range req.batches {
		offset, refusal, code := NoOffset, (*kerr.Error)(nil), int16(0)
		if appends {
			offset, refusal = w.logs[b.queue.Partition].append(b.content.data)
		}
		if refusal != nil {
			code = refusal.Code
		} else if fault != nil {
			code = fault.Code
		}
		verdicts[b] = classifyResponse(b.queue.TopicPartition, req.acks, code, offset, "")
	}
	return verdicts
}

func (w *world) answerOldest(n *node, fault *kerr.Error, appends bool) {
	if len(n.requests) > 0 {
		verdicts := w.process(n.requests[0], fault, appends)
		w.completeRequest(n.requests[0], func(b *batch) attemptResult { return verdicts[b] }, w.now)
	}
}

func (w *world) anyNode(t *rapid.T) *node { return rapid.SampledFrom(w.nodeList).Draw(t, "broker") }

func (w *world) actions() map[string]func(*rapid.T) {
	answer := func(*rapid.T) {
		for _, n := range w.nodeList {
			w.answerOldest(n, nil, true)
		}
	}
	return map[string]func(*rapid.T){
		"": w.check, "send": w.send, "send more": w.send, "answer": answer, "answer more": answer,
		"refuse": func(t *rapid.T) {
			faults := []*kerr.Error{kerr.NotEnoughReplicas, kerr.NotLeaderForPartition, kerr.InvalidRecord}
			w.answerOldest(w.anyNode(t), rapid.SampledFrom(faults).Draw(t, "fault"), false)
		},
		"append and time out": func(t *rapid.T) { w.answerOldest(w.anyNode(t), kerr.RequestTimedOut, true) },
		"cut": func(t *rapid.T) {
			n := w.anyNode(t)
			for _, req := range n.requests[:rapid.IntRange(0, len(n.requests)).Draw(t, "arrived")] {
				w.process(req, nil, true)
			}
			w.disconnect(n, errors.New("cut"), w.now)
			n.connected = true
		},
		"elect": func(t *rapid.T) {
			w.setLeaders(rapid.SliceOfN(rapid.SampledFrom([]int32{1, 1, 2, 2, kafka.NoBroker}), 3, 3).Draw(t, "leaders")...)
		},
		"wait": func(t *rapid.T) {
			w.now = w.now.Add(time.Duration(rapid.SampledFrom([]int{10, 10, 10, 100, 700}).Draw(t, "ms")) * time.Millisecond)
		},
		"hold": func(t *rapid.T) { w.held = rapid.IntRange(0, 3).Draw(t, "hold") == 3 },
	}
}

func (w *world) check(t *rapid.T) {
	w.write()
	hooks := Hooks{Record: func(r Result) {
		if _, again := w.results[r.Tag]; again {
			t.Fatalf("record %d ended twice", r.Tag)
		}
		w.results[r.Tag] = r
	}}
	for _, b := range w.unreported {
		hooks.report(b)
	}
	w.release(len(w.unreported))

	leased, queued := 0, 0
	for _, q := range w.topics["t"].queues {
		for _, b := range q.batches {
			leased, queued = leased+b.lease.size, queued+b.records
		}
	}
	s := w.snapshot(w.now)
	if m := s.Memory; m.Pooled+m.OneOff != leased || m.Reusable > m.Free || m.Free < 0 {
		t.Fatalf("batches hold %d bytes, and the pool says %+v", leased, m)
	}
	if s.Totals.Queued != int64(queued) || s.Totals.Accepted() != int64(w.accepted) || queued+len(w.results) != int(w.accepted) {
		t.Fatalf("%d accepted, %d queued, %d ended, and the totals are %+v", w.accepted, queued, len(w.results), s.Totals)
	}
	for _, broker := range s.Brokers {
		if broker.InFlight > w.config.MaxInFlight {
			t.Fatalf("%d requests in flight", broker.InFlight)
		}
	}
}

// heal ends all faults, after which everything must drain before it could expire.
func (w *world) heal(t *rapid.T) {
	w.held, w.config.DeliveryTimeout = false, time.Hour
	w.setLeaders(1, 2, 1)
	for round := 0; w.totals.Queued > 0; round++ {
		if round > 10000 {
			t.Fatalf("stuck: %+v", w.snapshot(w.now))
		}
		w.now = w.now.Add(10 * time.Millisecond)
		for _, n := range w.nodeList {
			w.answerOldest(n, nil, true)
		}
		w.check(t)
	}
}

func (w *world) compareWithLogs(t *rapid.T) {
	for tag, r := range w.results {
		log := w.logs[r.Choice.Partition].tags
		if r.Status == StatusAcked && log[r.Offset] != tag || r.Status == StatusFailed && slices.Contains(log, tag) ||
			(r.Err == nil) != (r.Status == StatusAcked) {
			t.Fatalf("%+v, and the log is %v", r, log)
		}
	}
	for _, log := range w.logs {
		if w.config.Idempotent() && (!slices.IsSorted(log.tags) || len(slices.Compact(slices.Clone(log.tags))) != len(log.tags)) {
			t.Fatalf("doubled or reordered: %v", log.tags)
		}
	}
}

func TestInvariantsHoldUnderAnyFaults(t *testing.T) {
	base := configWith(t, "linger.ms=10 retry.backoff.ms=5 retry.backoff.max.ms=10 request.timeout.ms=500 delivery.timeout.ms=1000")
	rapid.Check(t, func(t *rapid.T) {
		config := base
		config.BatchSize = rapid.SampledFrom([]int{0, 120, 250, 800}).Draw(t, "batch.size")
		config.MaxBatchSize = rapid.SampledFrom([]int{0, 0, 280, 1500}).Draw(t, "growth")
		config.BufferMemory = rapid.SampledFrom([]int{20000, 2000}).Draw(t, "buffer.memory")
		config.MaxInFlight = rapid.SampledFrom([]int{5, 5, 2, 1}).Draw(t, "in flight")
		config.Retries = rapid.SampledFrom([]int{1000, 1000, 1, 0}).Draw(t, "retries")
		config.Compression = rapid.SampledFrom([]record.Codec{record.NoCompression, record.Snappy}).Draw(t, "codec")
		config.Partitioner = rapid.SampledFrom(partitioner.Kinds()).Draw(t, "partitioner")
		w := &world{bench: newBench(config, 1, 2, 1), results: map[uint64]Result{}}
		t.Repeat(w.actions())
		w.heal(t)
		w.compareWithLogs(t)
	})
}
