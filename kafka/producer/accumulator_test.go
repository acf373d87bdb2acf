package producer

import (
	"encoding/json"
	"errors"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"kwhere/kafka"
	"kwhere/kafka/partitioner"
	"kwhere/kafka/record"
)

// bench is an accumulator on a clock of its own, with one topic "t" and connected brokers.
type bench struct {
	*accumulator
	now time.Time
}

func newBench(config Config, leaders ...int32) *bench {
	b := &bench{newAccumulator(config, true, 1), time.UnixMilli(1700000000000)}
	b.producerID = producerID{id: 7, valid: true}
	b.setLeaders(leaders...)
	for _, n := range b.nodeList {
		n.connected = true
	}
	return b
}

func (b *bench) setLeaders(leaders ...int32) {
	t := kafka.Topic{Name: "t"}
	for i, leader := range leaders {
		t.Partitions = append(t.Partitions,
			kafka.Partition{TopicPartition: kafka.TopicPartition{Topic: "t", Partition: int32(i)}, Leader: leader})
	}
	b.applyMetadata(kafka.Topology{Brokers: []kafka.Broker{{ID: 1}, {ID: 2}}, Topics: []kafka.Topic{t}}, b.now)
}

// put reports false if there is no memory for r.
func (b *bench) put(partition *int32, r record.Record, tag uint64) (partitioner.Choice, bool) {
	at := b.place(b.topics["t"], partition, &r)
	if !at.fits && b.bufferSize(at.queue, &r) > b.pool.available() {
		return at.choice, false
	}
	b.add(&at, &r, tag, b.now)
	return at.choice, true
}

func (b *bench) putSized(partition int32, size int) {
	b.put(&partition, record.Record{Value: make([]byte, size)}, 0)
}

// write does what the links do, up to the socket.
func (b *bench) write() (written []*request) {
	for todo := b.step(b.now); len(todo.requests) > 0; todo = b.step(b.now) {
		for _, req := range todo.requests {
			if _, err := req.encode(); err != nil {
				panic(err)
			}
			for _, batch := range req.batches {
				batch.noteSealed()
			}
			req.begun, req.node.writing = true, false
			written = append(written, req)
		}
	}
	return written
}

func (b *bench) reply(req *request, code int16) {
	b.completeRequest(req, func(x *batch) attemptResult { return classifyResponse(x.queue.TopicPartition, req.acks, code, 0, "") }, b.now)
}

func (b *bench) first(partition int) Batch { return b.snapshot(b.now).Partitions[partition].Batches[0] }

func configWith(t testing.TB, pairs string) Config {
	t.Helper()
	config := DefaultConfig()
	for pair := range strings.FieldsSeq(pairs) {
		name, value, _ := strings.Cut(pair, "=")
		if err := config.Set(name, value); err != nil {
			t.Fatal(err)
		}
	}
	return config
}

type recordedBatching struct {
	MaxRequestSize struct {
		Largest  int `json:"largest_accepted_value_len"`
		Smallest int `json:"smallest_refused_value_len"`
	} `json:"max_request_size"`
	Scenarios []struct {
		Name      string
		BatchSize int `json:"batch_size"`
		Records   []struct {
			KeyLen   *int `json:"key_len"`
			ValueLen *int `json:"value_len"`
			Headers  []struct {
				Key      string
				ValueLen *int `json:"value_len"`
			}
			Timestamp int64 `json:"timestamp_ms"`
			Count     int
		}
		Batches []struct{ Records, Bytes int }
	}
}

func sized(n *int) []byte {
	if n == nil {
		return nil
	}
	return make([]byte, *n)
}

// The file holds the batches that the Java client made of these records.
func TestBatchesAreTheJavaClients(t *testing.T) {
	var recorded recordedBatching
	data, err := os.ReadFile("testdata/batching.json")
	if err := errors.Join(err, json.Unmarshal(data, &recorded)); err != nil || len(recorded.Scenarios) == 0 {
		t.Fatal("no scenarios:", err)
	}
	for _, s := range recorded.Scenarios {
		config := DefaultConfig()
		config.BatchSize = s.BatchSize
		b := newBench(config, 1)
		for _, spec := range s.Records {
			r := record.Record{Timestamp: spec.Timestamp, Key: sized(spec.KeyLen), Value: sized(spec.ValueLen)}
			for _, h := range spec.Headers {
				r.Headers = append(r.Headers, record.Header{Key: h.Key, Value: sized(h.ValueLen)})
			}
			for range spec.Count {
				b.put(nil, r, 0)
			}
		}
		var got []struct{ Records, Bytes int }
		for _, batch := range b.active[0].batches {
			data, _ := batch.content.seal()
			got = append(got, struct{ Records, Bytes int }{batch.records, len(data)})
		}
		if !slices.Equal(got, s.Batches) {
			t.Errorf("%s:\n got %v\nwant %v", s.Name, got, s.Batches)
		}
	}

	config := DefaultConfig()
	check := func(n int) error { return config.checkSize(record.UpperBound(&record.Record{Value: make([]byte, n)})) }
	if limits := recorded.MaxRequestSize; check(limits.Largest) != nil || !errors.Is(check(limits.Smallest), ErrTooLarge) {
		t.Errorf("the size limit is not Java's: %v, %v", check(limits.Largest), check(limits.Smallest))
	}
}

func TestAFullBatchTakesItsBrokersOthersAlong(t *testing.T) {
	b := newBench(configWith(t, "batch.size=200 linger.ms=1000"), 1, 1, 2)
	for _, partition := range []int32{0, 0, 1, 2} {
		b.putSized(partition, 100)
	}
	b.now = b.now.Add(400 * time.Millisecond)
	written := b.write()
	if len(written) != 1 || b.first(0).Reason != ReasonFull || b.first(1).Reason != ReasonAlong {
		t.Fatalf("%d requests; %+v", len(written), b.snapshot(b.now).Partitions)
	}
	if got := b.first(2); got.State != StateLingering || got.Wait != 600*time.Millisecond || b.step(b.now).next != b.now.Add(got.Wait) {
		t.Errorf("the other broker's batch: %+v", got)
	}
	b.now = b.now.Add(600 * time.Millisecond)
	b.write()
	if b.first(2).Reason != ReasonLinger {
		t.Errorf("after linger.ms: %+v", b.first(2))
	}
}

func TestRequestsKeepToTheirSizeAndNumber(t *testing.T) {
	b := newBench(configWith(t, "batch.size=200 linger.ms=0 max.request.size=400 max.in.flight=2"), 1, 1, 1, 1, 1)
	for partition := range int32(5) {
		b.putSized(partition, 100)
	}
	written := b.write()
	if len(written) != 2 || len(written[0].batches) != 2 || len(written[1].batches) != 2 {
		t.Fatalf("got %d requests, want two of two batches", len(written))
	}
	states := map[State]int{}
	for partition := range 5 {
		states[b.first(partition).State]++
	}
	if states[StateInFlight] != 4 || states[StateWindowFull] != 1 {
		t.Errorf("states: %v", states)
	}
}

func TestFiveGoAtOnceAfterTheFirstIsAcknowledged(t *testing.T) {
	b := newBench(configWith(t, "batch.size=0"), 1)
	for range 8 {
		b.putSized(0, 100)
	}
	first := b.write()
	b.reply(first[0], 0)
	if next := b.write(); len(first) != 1 || len(next) != 5 {
		t.Errorf("%d requests and then %d, want 1 and 5", len(first), len(next))
	}
}

func TestPoolReusesOnlyBuffersOfBatchSize(t *testing.T) {
	b := newBench(configWith(t, "batch.size=200 buffer.memory=1000 linger.ms=0"), 1, 1)
	b.putSized(0, 10)
	b.putSized(1, 500)
	if got, want := b.snapshot(b.now).Memory, (Memory{Total: 1000, Pooled: 200, OneOff: 586, Free: 214}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
	b.reply(b.write()[0], 0)
	b.release(2)
	if got, want := b.snapshot(b.now).Memory, (Memory{Total: 1000, Free: 1000, Reusable: 200}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
	b.putSized(0, 900)
	if b.snapshot(b.now).Memory.Reusable != 0 {
		t.Error("the idle buffer did not make room for a large record")
	}
}

func TestOnlyWhatCannotHaveBeenWrittenFails(t *testing.T) {
	for name, tt := range map[string]struct {
		settings string
		happen   func(*bench)
		want     Status
		mentions string
	}{
		"never sent":      {"", func(b *bench) { b.setLeaders(kafka.NoBroker) }, StatusFailed, "without a leader"},
		"never answered":  {"", func(b *bench) { b.write() }, StatusUnknown, "in flight"},
		"connection lost": {"", func(b *bench) { b.disconnect(b.write()[0].node, errors.New("cut"), b.now) }, StatusUnknown, "cut"},
		"too few replicas": {"", func(b *bench) { b.reply(b.write()[0], kerr.NotEnoughReplicas.Code) },
			StatusFailed, "NOT_ENOUGH_REPLICAS"},
		"after the append": {"", func(b *bench) { b.reply(b.write()[0], kerr.NotEnoughReplicasAfterAppend.Code) },
			StatusUnknown, "AFTER_APPEND"},
		"deposed leader": {"", func(b *bench) { b.reply(b.write()[0], kerr.NotLeaderForPartition.Code) }, StatusUnknown, "NOT_LEADER"},
		"wrong leader": {"acks=1", func(b *bench) { b.reply(b.write()[0], kerr.NotLeaderForPartition.Code) },
			StatusFailed, "NOT_LEADER"},
		"no retries":       {"retries=0", func(b *bench) { b.reply(b.write()[0], kerr.RequestTimedOut.Code) }, StatusUnknown, "retries=0"},
		"a new error code": {"", func(b *bench) { b.reply(b.write()[0], 9999) }, StatusUnknown, "topic t"},
		"denied": {"", func(b *bench) { b.reply(b.write()[0], kerr.TopicAuthorizationFailed.Code) },
			StatusFailed, "Write on topic t"},
		"a duplicate": {"", func(b *bench) { b.reply(b.write()[0], kerr.DuplicateSequenceNumber.Code) }, StatusAcked, ""},
		"denied on a retry": {"", func(b *bench) {
			b.reply(b.write()[0], kerr.RequestTimedOut.Code)
			b.now = b.now.Add(time.Second)
			b.reply(b.write()[0], kerr.TopicAuthorizationFailed.Code)
		}, StatusUnknown, "denied"},
	} {
		b := newBench(configWith(t, "linger.ms=0 "+tt.settings), 1)
		b.putSized(0, 10)
		tt.happen(b)
		b.now = b.now.Add(2 * time.Minute)
		b.step(b.now)
		got := b.unreported[0].result
		if got.Status != tt.want || (got.Err == nil) != (tt.want == StatusAcked) ||
			got.Err != nil && !strings.Contains(got.Err.Error(), tt.mentions) {
			t.Errorf("%s: %s (%v), want %s and %q", name, got.Status, got.Err, tt.want, tt.mentions)
		}
	}
}

func TestATopicIsGoneOnlyOnceItStaysMissing(t *testing.T) {
	b := newBench(DefaultConfig(), 1)
	b.putSized(0, 10)
	missing := kafka.Topology{Topics: []kafka.Topic{{Name: "t", Err: &kafka.Error{Code: kerr.UnknownTopicOrPartition.Code}}}}
	b.applyMetadata(missing, b.now)
	if got := b.first(0); got.State != StateNoLeader || !errors.Is(got.Err, kafka.ErrNotFound) || b.topics["t"].checkPartition(nil) != nil {
		t.Fatalf("after one answer: %+v", got)
	}
	b.applyMetadata(missing, b.now.Add(goneAfter))
	if b.totals != (Totals{Failed: 1}) || !errors.Is(b.topics["t"].checkPartition(nil), kafka.ErrNotFound) {
		t.Fatalf("after it lasted: %+v", b.totals)
	}
	b.setLeaders(2, 2)
	if b.topics["t"].checkPartition(new(int32(1))) != nil {
		t.Error("the topic was made again, and is still refused")
	}
}

func TestStickyPartitionersFillWholeBatches(t *testing.T) {
	for _, kind := range []string{"murmur2-sticky", "murmur2-uniform"} {
		b := newBench(configWith(t, "batch.size=1000 partitioner="+kind), 1, 1, 1)
		switches, last := 0, int32(-1)
		for range 900 {
			choice, _ := b.put(nil, record.Record{Value: make([]byte, 93)}, 0)
			if choice.Partition != last {
				switches, last = switches+1, choice.Partition
			}
		}
		if len(b.active) != 3 || switches < 20 || switches > 100 {
			t.Errorf("%s: %d switches over %d partitions in 100 batches", kind, switches, len(b.active))
		}
	}
}

func TestSequencesWrapAndEpochsRunOut(t *testing.T) {
	if got := (stamp{sequence: 1<<31 - 2}).plus(5).sequence; got != 3 {
		t.Errorf("the sequence wrapped to %d, want 3", got)
	}
	b := newBench(configWith(t, "batch.size=0"), 1)
	b.producerID.epoch = 1<<15 - 2
	b.putSized(0, 100)
	b.putSized(0, 100)
	b.reply(b.write()[0], kerr.InvalidRecord.Code)
	if todo := b.step(b.now); len(todo.producerIDFrom) == 0 || b.first(0).State != StateNoProducerID {
		t.Errorf("no new id was asked for: %+v", b.first(0))
	}
}

func BenchmarkAccumulate(b *testing.B) {
	acc := newBench(DefaultConfig(), 1, 1, 1, 2, 2, 2)
	r := record.Record{Key: []byte("order-42"), Value: make([]byte, 300)}
	b.SetBytes(int64(len(r.Value)))
	for i := 0; b.Loop(); i++ {
		acc.put(nil, r, 0)
		if i%50 == 0 {
			for _, req := range acc.write() {
				acc.reply(req, 0)
			}
			acc.release(len(acc.unreported))
		}
	}
}
