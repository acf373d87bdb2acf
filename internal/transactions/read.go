package transactions

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"kwhere/internal/cluster"
	"kwhere/kafka"
)

// Query says which transactions are wanted. The zero value means every open one.
type Query struct {
	// Topics, unless empty, keeps those that have a partition of one of these.
	Topics []string
	// Idle adds the transactional ids that have no open transaction. They belong to no topic.
	Idle bool
}

// Read returns transactions: hanging ones first, then the other open ones from the oldest, then idle ids.
// With a [*kafka.PartialError] it returns what it could read.
func Read(ctx context.Context, c *cluster.Cluster, q Query) ([]Transaction, error) {
	if len(q.Topics) == 0 {
		topology, err := c.Kafka.Topology(ctx)
		if err != nil {
			return nil, err
		}
		return ReadIn(ctx, c, topology, q)
	}
	topology, err := c.Kafka.Topics(ctx, q.Topics...)
	if err != nil {
		return nil, err
	}
	for _, topic := range topology.Topics {
		if topic.Err != nil {
			return nil, c.WithSuggestions(ctx, topic.Name, topic.Err)
		}
	}
	return ReadIn(ctx, c, topology, q)
}

// ReadIn is [Read] with a topology that was just read and has the query's topics, or all.
//
// A transaction hangs if a leader has it open before and after its coordinator is asked, from the same offset, and the
// coordinator does not count that partition in. A coordinator adds a partition before the first write and drops it after
// the marker, so no age is needed to tell.
func ReadIn(ctx context.Context, c *cluster.Cluster, topology kafka.Topology, q Query) ([]Transaction, error) {
	r := reading{client: c.Kafka, query: q, partitions: map[kafka.TopicPartition]kafka.Partition{}}
	for _, topic := range topology.Topics {
		if r.wants(topic.Name) {
			r.addTopic(topic)
		}
	}
	var err error
	r.before, err = askLeaders(ctx, c.Kafka, slices.SortedFunc(maps.Values(r.partitions), byName),
		func(kafka.TopicPartition) bool { return len(q.Topics) == 1 })
	r.fail(err)
	r.askCoordinators(ctx)
	r.askLeadersAgain(ctx)

	all := r.uncoordinated()
	r.dateByFirstRecords(ctx, all)
	all = append(all, r.coordinated(all)...)
	slices.SortStableFunc(all, worstFirst)

	tooOld := errors.Is(r.listErr, errors.ErrUnsupported)
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case tooOld && len(all) == 0 && q.Idle:
		return nil, cluster.WithoutPartial(r.listErr)
	case !tooOld || len(all) > 0: // on old brokers, offsets alone show that nothing is held back
		r.fail(r.listErr)
	}
	return all, kafka.Partial(r.failures...)
}

func byName(a, b kafka.Partition) int { return a.Compare(b.TopicPartition) }

func worstFirst(a, b Transaction) int {
	rank := func(t Transaction) int { return slices.Index([]bool{t.Hanging, t.Doubt != nil, t.Open(), true}, true) }
	if !a.Open() && !b.Open() {
		return cmp.Compare(a.ID, b.ID)
	}
	return cmp.Or(cmp.Compare(rank(a), rank(b)), a.Started.Compare(b.Started), cmp.Compare(a.Name(), b.Name()))
}

// reading is one run of [ReadIn].
type reading struct {
	client     *kafka.Client
	query      Query
	partitions map[kafka.TopicPartition]kafka.Partition
	// before and after are on either side of the coordinators' answers.
	before, after leaderView
	byProducer    map[int64]kafka.Transaction
	listErr       error
	// unconfirmed is why the producers that no coordinator lists may still have one.
	unconfirmed error
	failures    []error
}

func (r *reading) fail(err error) { r.failures = append(r.failures, err) }

func (r *reading) wants(topic string) bool {
	return len(r.query.Topics) == 0 || slices.Contains(r.query.Topics, topic)
}

func (r *reading) addTopic(topic kafka.Topic) {
	if !errors.Is(topic.Err, kafka.ErrNotFound) {
		r.fail(topic.Err)
	}
	for _, p := range topic.Partitions {
		r.partitions[p.TopicPartition] = p
	}
}

// askCoordinators lists the wanted transactions, and then the ids of the other producers that have one open.
func (r *reading) askCoordinators(ctx context.Context) {
	r.byProducer = map[int64]kafka.Transaction{}
	list := func(filter kafka.TransactionFilter) {
		listed, err := r.client.Transactions(ctx, filter)
		r.listErr = kafka.Partial(r.listErr, err)
		for _, t := range listed {
			r.byProducer[t.ProducerID] = t
		}
	}
	idle := r.query.Idle && len(r.query.Topics) == 0
	list(kafka.TransactionFilter{OnlyOpen: !idle})
	if idle && r.listErr == nil {
		if err := r.client.SeesAllTransactions(ctx); err != nil {
			r.fail(fmt.Errorf("transactional ids may be missing: %w", err))
		}
	}
	if missing := r.unlistedProducers(); len(missing) > 0 && r.listErr == nil {
		list(kafka.TransactionFilter{ProducerIDs: missing})
	}
	if missing := r.unlistedProducers(); len(missing) > 0 && r.listErr == nil {
		r.unconfirmed = r.client.ConfirmNoCoordinator(ctx, missing)
	}
}

func (r *reading) unlistedProducers() []int64 {
	missing := map[int64]bool{}
	for p := range r.before.producers {
		for _, producer := range r.before.open(p) {
			if _, listed := r.byProducer[producer.ID]; !listed {
				missing[producer.ID] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(missing))
}

func (r *reading) matches(t kafka.Transaction) bool {
	if len(r.query.Topics) == 0 {
		return t.Open() || r.query.Idle
	}
	return t.Open() && slices.ContainsFunc(t.Partitions, func(p kafka.TopicPartition) bool { return r.wants(p.Topic) })
}

// askLeadersAgain reads the partitions that had an open transaction, and those that the coordinators name.
func (r *reading) askLeadersAgain(ctx context.Context) {
	again, otherTopics := map[kafka.TopicPartition]bool{}, map[string]bool{}
	for p := range r.before.end {
		if r.before.holds(p) || len(r.before.open(p)) > 0 {
			again[p] = true
		}
	}
	for _, t := range r.byProducer {
		if !r.matches(t) {
			continue
		}
		for _, p := range t.Partitions {
			if _, known := r.partitions[p]; !known {
				otherTopics[p.Topic] = true
			}
			again[p] = again[p] || !r.wants(p.Topic) || otherTopics[p.Topic] || cluster.OffsetOf(r.before.end, p) != cluster.Unknown
		}
	}
	if len(otherTopics) > 0 {
		topology, err := r.client.Topics(ctx, slices.Collect(maps.Keys(otherTopics))...)
		r.fail(err)
		for _, topic := range topology.Topics {
			r.addTopic(topic)
		}
	}
	var partitions []kafka.Partition
	for p, wanted := range again { // a leader that was silent once is not waited for again
		if partition, known := r.partitions[p]; known && wanted {
			partitions = append(partitions, partition)
		}
	}
	slices.SortFunc(partitions, byName)
	var err error
	r.after, err = askLeaders(ctx, r.client, partitions, func(p kafka.TopicPartition) bool { return len(r.before.open(p)) > 0 })
	r.fail(kafka.Partial(err, r.after.refusal))
}

// coordinated returns what the coordinators list, without an idle id that one of the others stands for.
func (r *reading) coordinated(others []Transaction) (all []Transaction) {
	for _, listed := range r.byProducer {
		sameID := func(t Transaction) bool { return t.ID == listed.ID }
		if !r.matches(listed) || !listed.Open() && slices.ContainsFunc(others, sameID) {
			continue
		}
		t := Transaction{
			ID: listed.ID, ProducerID: listed.ProducerID, Epoch: int32(listed.Epoch), State: listed.State,
			Coordinator: listed.Coordinator, Started: listed.Started, Timeout: listed.Timeout,
		}
		for _, p := range listed.Partitions {
			t.Holds = append(t.Holds, r.after.hold(p, t.ProducerID))
		}
		all = append(all, t)
	}
	return all
}

// uncoordinated returns what the leaders had open both times, although no coordinator was found to know of it.
func (r *reading) uncoordinated() (all []Transaction) {
	index := map[int64]int{}
	for _, p := range slices.SortedFunc(maps.Keys(r.after.end), kafka.TopicPartition.Compare) {
		if t, found := r.unnamed(p); found {
			all = append(all, t)
		}
		for _, producer := range r.after.open(p) {
			earlier := r.before.hold(p, producer.ID)
			if earlier.From != producer.OpenFrom || slices.Contains(r.byProducer[producer.ID].Partitions, p) {
				continue
			}
			if _, seen := index[producer.ID]; !seen {
				index[producer.ID], all = len(all), append(all, r.judge(producer))
			}
			t := &all[index[producer.ID]]
			t.Holds = append(t.Holds, r.after.hold(p, producer.ID))
		}
	}
	return all
}

// judge says whether a producer's writes that no coordinator has counted in are hanging.
func (r *reading) judge(producer kafka.Producer) Transaction {
	t := Transaction{ProducerID: producer.ID, Epoch: producer.Epoch, Coordinator: kafka.NoBroker, Doubt: r.listErr}
	if listed, found := r.byProducer[producer.ID]; found {
		t.ID, t.State, t.Coordinator = listed.ID, listed.State, listed.Coordinator
	} else if t.Doubt == nil && r.unconfirmed != nil {
		t.Doubt = r.unconfirmed
		r.fail(fmt.Errorf("the transactional id of producer %d, and whether its transaction hangs, are unknown: %w", producer.ID, t.Doubt))
	}
	t.Hanging = t.Doubt == nil
	return t
}

// unnamed stands for what holds a partition back whose leader did not name its producers both times. If a coordinator
// counts the partition in, that transaction stands for it.
func (r *reading) unnamed(p kafka.TopicPartition) (Transaction, bool) {
	_, before := r.before.producers[p]
	_, after := r.after.producers[p]
	if before && after || !r.before.holds(p) || r.before.stable[p] != r.after.stable[p] {
		return Transaction{}, false
	}
	doubt := cmp.Or(r.after.refusal, r.before.refusal, errors.New("the leader did not list the partition's producers"))
	r.fail(doubt)
	for _, listed := range r.byProducer {
		if slices.Contains(listed.Partitions, p) {
			return Transaction{}, false
		}
	}
	h := r.after.hold(p, -1)
	h.From = h.Stable
	return Transaction{ProducerID: -1, Epoch: -1, Coordinator: kafka.NoBroker, Holds: []Hold{h}, Doubt: doubt}, true
}

// dateByFirstRecords gives transactions that no coordinator dates the timestamp of their first record.
// That may be deleted or denied, and then the start stays unknown.
func (r *reading) dateByFirstRecords(ctx context.Context, all []Transaction) {
	const patience = 2 * time.Second
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for i := range all {
		from := kafka.Offsets{}
		for _, h := range all[i].Holds {
			if h.From >= h.Stable && h.producer.ID >= 0 {
				from[h.TopicPartition] = h.From
			}
		}
		if len(from) == 0 {
			continue
		}
		first, _ := r.client.FirstRecords(ctx, from, kafka.ReadOptions{Uncommitted: true})
		for _, record := range first {
			at := time.UnixMilli(record.Timestamp)
			if record.Timestamp >= 0 && (all[i].Started.IsZero() || at.Before(all[i].Started)) {
				all[i].Started = at
			}
		}
	}
}
