package producer

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"kwhere/kafka"
	"kwhere/kafka/internal/routing"
)

// goneAfter is how long a known topic or partition must stay missing to count
// as deleted. One answer is not enough, since a broker's metadata can lag.
const goneAfter = 3 * time.Second

// topic is what the producer knows of one topic.
type topic struct {
	name   string
	router routing.Router
	layout routing.Layout
	queues []*queue // by partition; it never shrinks, though the topic may
	ratio  float32  // the expected compressed size over the raw size

	err     error     // why records are refused
	refused time.Time // when fresh metadata last refused a record
}

// queue is one partition's unfinished batches, oldest first, those in flight included.
type queue struct {
	kafka.TopicPartition
	topic   *topic
	leader  int32
	batches []*batch
	totals  Totals
	listed  bool // in the accumulator's active list
	filled  int  // the bytes in its newest batch, even one that has ended

	inFlight int   // unanswered requests with a batch of this queue, even one that has expired since
	sentTo   int32 // their broker
	sequence sequence

	missing      error // why metadata lacks this partition
	missingSince time.Time
}

func (q *queue) tail() *batch {
	if len(q.batches) == 0 {
		return nil
	}
	return q.batches[len(q.batches)-1]
}

// next returns the oldest batch that is not in flight, or nil.
func (q *queue) next() *batch {
	for _, b := range q.batches {
		if !b.inFlight {
			return b
		}
	}
	return nil
}

func (q *queue) remove(b *batch) {
	if q.batches[0] != b {
		q.batches = slices.DeleteFunc(q.batches, func(other *batch) bool { return other == b })
		return
	}
	q.batches[0] = nil
	q.batches = q.batches[1:]
}

// checkPartition says why a record cannot go to this topic, as last seen.
func (t *topic) checkPartition(partition *int32) error {
	switch {
	case t == nil, t.err == nil && t.layout.Partitions == 0:
		return ErrNotLoaded
	case t.err != nil:
		return t.err
	case partition != nil && (*partition < 0 || int(*partition) >= t.layout.Partitions):
		return t.outOfRange(*partition)
	}
	return nil
}

func (t *topic) outOfRange(partition int32) error {
	return fmt.Errorf("%w: topic %s has partitions 0 to %d, not %d", ErrNoPartition, t.name, t.layout.Partitions-1, partition)
}

// noteFirstUse lets queue lengths weigh on routing once every partition has
// had a batch, as in Java.
func (t *topic) noteFirstUse() {
	t.layout.Queued = nil
	if !slices.ContainsFunc(t.queues, func(q *queue) bool { return q.totals.Accepted() == 0 }) {
		t.layout.Queued = t.waiting
	}
}

func (t *topic) waiting(partition int32) int {
	q := t.queues[partition]
	return max(len(q.batches)-q.inFlight, 0)
}

// applyMetadata takes in fresh metadata.
func (a *accumulator) applyMetadata(topology kafka.Topology, now time.Time) {
	for _, broker := range topology.Brokers {
		a.node(broker.ID).broker = broker
	}
	for _, n := range a.nodeList {
		_, listed := topology.Broker(n.broker.ID)
		n.unlisted = !listed && len(topology.Brokers) > 0
	}
	for _, seen := range topology.Topics {
		switch {
		case seen.Err == nil && len(seen.Partitions) > 0:
			a.applyPartitions(a.topic(seen.Name), seen.Partitions, now)
		case isFinal(seen.Err):
			a.applyTopicError(a.topic(seen.Name), seen.Err, now)
		}
	}
}

// isFinal reports an error from a broker that will not pass by itself, unlike that for a topic being created.
func isFinal(err error) bool {
	var refusal *kafka.Error
	return errors.Is(err, kafka.ErrNotFound) || errors.As(err, &refusal) && !kerr.IsRetriable(kerr.ErrorForCode(refusal.Code))
}

func (a *accumulator) topic(name string) *topic {
	if a.topics[name] == nil {
		a.topics[name] = &topic{name: name, router: routing.NewRouter(a.config.Partitioner, a.seeds.Uint64()), ratio: 1}
	}
	return a.topics[name]
}

func (a *accumulator) applyPartitions(t *topic, partitions []kafka.Partition, now time.Time) {
	t.err, t.layout = nil, routing.Layout{Partitions: len(partitions)}
	for i, p := range partitions {
		if i == len(t.queues) {
			t.queues = append(t.queues, &queue{TopicPartition: p.TopicPartition, topic: t, leader: kafka.NoBroker})
		}
		t.queues[i].missing = nil
		t.queues[i].setLeader(p.Leader)
		if !p.Offline() {
			t.layout.Available = append(t.layout.Available, p.Partition)
		}
	}
	for _, q := range t.queues[len(partitions):] {
		a.markMissing(q, t.outOfRange(q.Partition), goneAfter, now)
	}
	t.noteFirstUse()
}

func (a *accumulator) applyTopicError(t *topic, err error, now time.Time) {
	var grace time.Duration
	if errors.Is(err, kafka.ErrNotFound) {
		grace = goneAfter
	}
	t.layout.Available = nil
	gone := true
	for _, q := range t.queues {
		gone = a.markMissing(q, err, grace, now) && gone
	}
	if gone {
		t.err = err
	}
}

// markMissing records that the metadata lacks q. Once that has lasted for grace, it ends q's batches and reports true.
func (a *accumulator) markMissing(q *queue, err error, grace time.Duration, now time.Time) bool {
	if q.missing == nil {
		q.missingSince = now
	}
	q.missing = err
	q.setLeader(kafka.NoBroker)
	if now.Sub(q.missingSince) < grace {
		return false
	}
	a.abandonWaiting(q, err, now)
	return true
}

func (q *queue) setLeader(id int32) {
	if id == q.leader {
		return
	}
	q.leader = id
	q.sequence.acknowledged = false
	for _, b := range q.batches {
		b.retryAt = time.Time{} // the backoff was meant for the old leader
	}
}

// knownTopics leaves out those that never existed, so that a mistyped name is not asked about for ever.
func (a *accumulator) knownTopics() (names []string) {
	for name, t := range a.topics {
		if len(t.queues) > 0 || t.err == nil {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}
