package e2e

import (
	"encoding/binary"
	"math/rand/v2"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// route is how one question reaches the brokers, with the faults that affect only that question.
type route struct {
	clientID string
	timeout  time.Duration
	proxy    *proxy        // nil if the route is direct
	fetching chan struct{} // closed at the first reply to a Fetch, by when the reader has settled where it starts

	t          *testing.T
	condition  condition
	onFetch    func()
	mu         sync.Mutex
	random     *rand.Rand
	faultsLeft int
	broken     recordID       // a lasting fault starts at this record
	fetched    map[string]int // bytes, by broker
}

// retriableErrors are those for which Java's consumer fetches again.
var retriableErrors = []*kerr.Error{
	kerr.NotLeaderForPartition, kerr.ReplicaNotAvailable, kerr.KafkaStorageError, kerr.FencedLeaderEpoch,
	kerr.UnknownLeaderEpoch, kerr.OffsetNotAvailable, kerr.UnknownServerError,
}

func (c *comparison) routeFor(t *testing.T, q question, log referenceLog) *route {
	r := &route{
		clientID: uniqueName(t), timeout: maxWait, fetching: make(chan struct{}),
		t: t, condition: q.condition, random: rand.New(rand.NewPCG(q.conditionSeed, 0)), fetched: map[string]int{},
	}
	r.onFetch = sync.OnceFunc(func() { close(r.fetching) })
	r.faultsLeft = 1 + r.random.IntN(4)
	if len(log.uncommitted) > 0 {
		r.broken = pick(r.random, log.uncommitted...).id()
	}
	if q.condition == fromFollower {
		r.clientID = toFollower + r.clientID
	}
	if q.condition.lasts() {
		r.timeout = time.Second // which also shortens the reader's retries
	}
	if q.condition != baseline || q.follow {
		r.proxy = startProxy(t)
		r.proxy.set(r.rewrite)
	}
	return r
}

// fitQuota takes a route that a question has used once, and gives it a new client id with a quota that the
// question's last fetches exceed. A broker averages over ten to eleven seconds.
func (c *comparison) fitQuota(t *testing.T, r *route) {
	r.clientID = uniqueName(t)
	r.mu.Lock()
	most := 1000
	for _, size := range r.fetched {
		most = max(most, size)
	}
	r.mu.Unlock()
	c.setQuota(t, r.clientID, "consumer_byte_rate", float64(int(float64(most)/10.4)))
}

func (r *route) rewrite(reply reply) []byte {
	if r.condition == leaderChanges {
		time.Sleep(30 * time.Millisecond) // so that leaders move between a question's requests
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if reply.to == kmsg.Fetch {
		r.onFetch()
		r.fetched[reply.broker] += len(reply.frame)
	}
	switch {
	case reply.to != kmsg.Fetch && reply.to != kmsg.ListOffsets:
	case r.condition == lostConnections && r.injects():
		return reply.frame[:r.random.IntN(len(reply.frame))]
	case reply.to == kmsg.ListOffsets && r.condition == errorsAtFirst && r.injects():
		response := kmsg.NewPtrListOffsetsResponse()
		return reply.rewritten(r.t, response, func() { r.failOffsets(response) })
	case reply.to == kmsg.Fetch && r.rewritesFetches():
		response := kmsg.NewPtrFetchResponse()
		return reply.rewritten(r.t, response, func() {
			injecting := r.injects()
			for _, topic := range response.Topics {
				for i := range topic.Partitions {
					r.rewritePartition(&topic.Partitions[i], injecting)
				}
			}
		})
	}
	return reply.frame
}

func (r *route) rewritesFetches() bool {
	switch r.condition {
	case shortReplies, emptyAtFirst, errorsAtFirst, alwaysEmpty, alwaysErrors:
		return true
	default:
		return false
	}
}

// injects decides whether a temporary fault affects a reply.
func (r *route) injects() bool {
	if r.faultsLeft == 0 || oneIn(r.random, 2) {
		return false
	}
	r.faultsLeft--
	return true
}

func (r *route) failOffsets(response *kmsg.ListOffsetsResponse) {
	for _, topic := range response.Topics {
		p := &topic.Partitions[r.random.IntN(len(topic.Partitions))]
		p.ErrorCode = pick(r.random, kerr.NotLeaderForPartition, kerr.OffsetNotAvailable, kerr.UnknownLeaderEpoch).Code
		p.Offset, p.Timestamp, p.LeaderEpoch = -1, -1, -1
	}
}

func (r *route) rewritePartition(p *kmsg.FetchResponseTopicPartition, injecting bool) {
	batches := wholeBatches(p.RecordBatches)
	switch {
	case len(batches) == 0:
	case r.condition == shortReplies:
		// Half of the cuts fall in a batch's first bytes, where its offset and length are. Few fall early, or reading would crawl.
		end := batches[max(r.random.IntN(len(batches)), r.random.IntN(len(batches)))].end
		p.RecordBatches = p.RecordBatches[:min(len(p.RecordBatches), end+r.random.IntN(pick(r.random, 13, 200)))]
	case r.condition.lasts() && p.Partition == r.broken.partition:
		readable := 0
		for _, batch := range batches {
			if batch.lastOffset < r.broken.offset {
				readable = batch.end
			}
		}
		p.RecordBatches = p.RecordBatches[:readable]
		if readable == 0 && r.condition == alwaysErrors {
			failPartition(p, pick(r.random, retriableErrors...))
		}
	case r.condition.lasts() || !injecting || oneIn(r.random, 3):
	case r.condition == emptyAtFirst:
		p.RecordBatches = p.RecordBatches[:0]
	default:
		failPartition(p, pick(r.random, retriableErrors...))
	}
}

// failPartition gives a partition the form that it has in a broker's reply with an error.
func failPartition(p *kmsg.FetchResponseTopicPartition, cause *kerr.Error) {
	p.ErrorCode, p.RecordBatches, p.AbortedTransactions = cause.Code, []byte{}, nil
	p.HighWatermark, p.LastStableOffset, p.LogStartOffset = -1, -1, -1
}

type batchBounds struct {
	end        int // in bytes
	lastOffset int64
}

// wholeBatches walks a reply's batches. Each starts: base offset i64, length of the rest i32. At byte 23 is its last offset's delta, i32.
func wholeBatches(data []byte) (batches []batchBounds) {
	for at := 0; at+27 <= len(data); {
		batch := data[at:]
		at += 12 + int(binary.BigEndian.Uint32(batch[8:]))
		if at <= len(data) {
			batches = append(batches, batchBounds{at, int64(binary.BigEndian.Uint64(batch)) + int64(binary.BigEndian.Uint32(batch[23:]))})
		}
	}
	return batches
}
