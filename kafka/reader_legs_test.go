package kafka_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kwhere/internal/demo/txn"
	"kwhere/internal/dev/slowlink"
	"kwhere/kafka"
)

// smallReply makes a few hundred kilobytes take many legs.
const smallReply = 16 << 10

// linked has the rig read through a link that counts. Its long timeout keeps a loaded machine from passing for a slow link.
func (r *readRig) linked(onRequest func(kmsg.Key)) *slowlink.Link {
	link := slowlink.New(200 * time.Microsecond) // far enough for all legs, at that size of a reply
	link.OnRequest = onRequest
	r.Cleanup(link.Close)
	r.client = kafka.NewClient(kafka.Config{Brokers: r.sim.Brokers, Dial: link.Dial, Timeout: 10 * time.Minute})
	r.Cleanup(r.client.Close)
	return link
}

// writeEven writes 4,000 records of 100 bytes, in batches of 1 KiB.
func (r *readRig) writeEven() {
	r.write(r.producer(kgo.ProducerBatchMaxBytes(1<<10)), 0, slices.Repeat([]string{strings.Repeat("x", 100)}, 4000)...)
}

// describe reads to the end, and returns the records of partition 0 as text.
func (r *readRig) describe(reader *kafka.Reader) (seen []string) {
	for found, err := range reader.Records(r.Context()) {
		r.check(err)
		seen = append(seen, fmt.Sprint(found.Offset, found.Batch.Outcome, len(found.Value)))
	}
	return seen
}

func TestALongRangeIsFetchedSideBySide(t *testing.T) {
	r := newReadRig(t, 1)
	r.writeEven()
	// After the first, no fetch goes on until eight are under way.
	var fetches atomic.Int32
	together := make(chan struct{})
	link := r.linked(func(key kmsg.Key) {
		if key != kmsg.Fetch {
			return
		}
		switch n := fetches.Add(1); {
		case n == 9:
			close(together)
		case n > 1:
			select {
			case <-together:
			case <-t.Context().Done():
			}
		}
	})
	reader := r.client.NewReader(wholeOfT(1), kafka.ReadOptions{}).LimitFetches(smallReply)
	seen := r.describe(reader)
	offsets, stored := reader.Progress()
	if counts := link.Take(); len(seen) != 4000 || offsets != 4000 || counts.Fetched > stored*5/4 {
		t.Errorf("read %d records and passed %d offsets in %d bytes, with %+v", len(seen), offsets, stored, counts)
	}
}

func TestAReaderThatStopsEarlySendsNoLegs(t *testing.T) {
	r := newReadRig(t, 1)
	r.writeEven()
	link := r.linked(nil)
	for range r.client.NewReader(wholeOfT(1), kafka.ReadOptions{}).LimitFetches(smallReply).Records(t.Context()) {
		break
	}
	if counts := link.Take(); counts.Requests[kmsg.Fetch] > 2 {
		t.Errorf("it took %+v", counts)
	}
}

// writeUneven interleaves long transactions with plain records whose size jumps, and changes the leader in between.
func (r *readRig) writeUneven(random *rand.Rand) {
	small := kgo.ProducerBatchMaxBytes(4 << 10)
	writers := []*kgo.Client{r.producer(small), r.producer(small, kgo.TransactionalID("a")), r.producer(small, kgo.TransactionalID("b"))}
	open := make([]bool, len(writers))
	for step := range 60 {
		i := random.IntN(len(writers))
		if i > 0 && !open[i] {
			r.check(writers[i].BeginTransaction())
			open[i] = true
		}
		size := []int{10, 100, 110, 120, 900}[random.IntN(5)]
		r.write(writers[i], 0, slices.Repeat([]string{strings.Repeat("x", size)}, 1+random.IntN(20_000/(size+10)))...)
		if open[i] && (random.IntN(4) == 0 || step > 45 && step < 57) {
			r.check(txn.End(r.Context(), writers[i], kgo.TransactionEndTry(random.IntN(2) == 0)))
			open[i] = false
		}
		if step%25 == 24 {
			r.check(r.sim.SetLeader("t", 0, 1+random.Int32N(3)))
		}
	}
}

func TestLegsAndTheCacheGiveWhatOneFetchDoes(t *testing.T) {
	for seed := range uint64(3) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			r, random := newReadRig(t, 1), rand.New(rand.NewPCG(seed, 0))
			r.writeUneven(random)
			r.linked(nil)
			// kfake lists no aborted transactions where a reply ends at the request's limit, so only the partition's is left.
			r.sim.Kafka.ControlKey(int16(kmsg.Fetch), func(req kmsg.Request) (kmsg.Response, error, bool) {
				req.(*kmsg.FetchRequest).MaxBytes *= 2
				return nil, nil, false
			})
			stable, err := r.client.StableOffsets(t.Context(), r.partitions())
			r.check(err)
			end, cache := stable[partitionOfT(0)], kafka.NewCache(200<<10)
			for i := range 24 {
				options := kafka.ReadOptions{Uncommitted: i%2 == 0, Markers: i%3 == 0}
				ranges := []kafka.Range{rangeOfT(0, random.Int64N(end/2), end-random.Int64N(end/2))}
				if i < 4 {
					ranges = wholeOfT(1)
				}
				plain := r.client.NewReader(ranges, options)
				want := r.describe(plain)
				if i%5 == 4 {
					r.sim.Kafka.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Fetch}, Err: kerr.NotLeaderForPartition, When: nthFetch(3 + i/4)})
				}
				if i >= 12 {
					options.Exact, options.Cache = true, cache
				}
				reader := r.client.NewReader(ranges, options).LimitFetches(smallReply)
				if got := r.describe(reader); !slices.Equal(got, want) || !slices.Equal(reader.Passed(), plain.Passed()) {
					t.Errorf("read %d gave %d records from offset %d, want %d, or passed other offsets",
						i, len(got), ranges[0].From, len(want))
				}
			}
		})
	}
}

func (r *readRig) partitions() []kafka.Partition {
	topic, err := r.client.Topic(r.Context(), "t")
	r.check(err)
	return topic.Partitions
}

func nthFetch(n int) func(kmsg.Request) bool {
	return func(kmsg.Request) bool {
		n--
		return n == 0
	}
}

func TestRetentionThatPassesTheLegsIsNamed(t *testing.T) {
	r := newReadRig(t, 1)
	r.writeEven()
	r.linked(nil)
	next, gaps := int64(0), 0
	for found, err := range r.client.NewReader(wholeOfT(1), kafka.ReadOptions{}).LimitFetches(smallReply).Records(t.Context()) {
		if gap, ok := errors.AsType[*kafka.ReadError](err); ok && errors.Is(err, kafka.ErrExpired) && gap.From == next {
			next, gaps = gap.To, gaps+1
			continue
		}
		r.check(err)
		if found.Offset != next {
			t.Fatalf("offset %d came in place of %d", found.Offset, next)
		}
		if next++; next == 500 {
			r.purge(0, 3000)
		}
	}
	if next != 4000 || gaps != 1 {
		t.Errorf("it ended at %d, after %d gaps", next, gaps)
	}
}
