package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// TransactionsTopic is where the coordinators keep the state of every transactional id.
const TransactionsTopic = "__transaction_state"

// The states of a transactional id. In the first four it has a transaction that lacks some of its markers.
const (
	TransactionOngoing    = "Ongoing"
	TransactionCommitting = "PrepareCommit"
	TransactionAborting   = "PrepareAbort"
	TransactionFencing    = "PrepareEpochFence"
	TransactionCommitted  = "CompleteCommit"
	TransactionAborted    = "CompleteAbort"
)

var openStates = []string{TransactionOngoing, TransactionCommitting, TransactionAborting, TransactionFencing}

const errNoTransactionListing = tooOldError("the brokers are too old: listing transactions needs Kafka 3.0 or later")

// Transaction is a transactional id with its present or last transaction, as its coordinator sees it.
type Transaction struct {
	ID          string
	Coordinator int32
	ProducerID  int64
	Epoch       int16
	// State is Kafka's word, such as [TransactionOngoing].
	State string
	// Started is by the coordinator's clock, and zero if the producer has begun no transaction.
	Started time.Time
	Timeout time.Duration
	// Partitions are those that still await a marker, sorted. Topics that we may not describe are left out.
	Partitions []TopicPartition
}

// Open reports that the coordinator has yet to end the transaction.
func (t Transaction) Open() bool { return slices.Contains(openStates, t.State) }

// TransactionFilter narrows [Client.Transactions]. The zero value matches every id.
type TransactionFilter struct {
	OnlyOpen bool
	// ProducerIDs, unless empty, are the only ones wanted.
	ProducerIDs []int64
}

// Transactions describes transactional ids, sorted. The brokers silently leave out those that we may not describe and
// those that are changing brokers, so only [Client.ConfirmNoCoordinator] shows that there is none.
// Before Kafka 3.0 its error matches [errors.ErrUnsupported].
func (c *Client) Transactions(ctx context.Context, filter TransactionFilter) ([]Transaction, error) {
	topology, err := c.Topics(ctx, TransactionsTopic)
	if err != nil {
		return nil, err
	}
	var mu sync.Mutex
	var all []Transaction
	refused := map[string]error{}
	failures := askEach(everyBroker(topology), func(broker int32, _ Broker) error {
		states, err := c.transactionsAt(ctx, broker, filter)
		mu.Lock()
		defer mu.Unlock()
		for _, state := range states {
			if t, err := transactionOf(broker, state); err == nil {
				all = append(all, t)
			} else if !errors.Is(err, ErrNotFound) { // it has expired since it was listed
				refused[state.TransactionalID] = err
			}
		}
		return err
	})
	for _, t := range all {
		delete(refused, t.ID) // its new coordinator has answered
	}
	for _, id := range slices.Sorted(maps.Keys(refused)) {
		failures = append(failures, refused[id])
	}
	states, _ := topology.Topic(TransactionsTopic)
	if i := slices.IndexFunc(states.Partitions, Partition.Offline); i >= 0 {
		failures = append(failures, fmt.Errorf("transactions may be missing: %w", &OfflineError{states.Partitions[i].TopicPartition}))
	}
	slices.SortFunc(all, func(a, b Transaction) int {
		return cmp.Or(cmp.Compare(a.ID, b.ID), cmp.Compare(b.Epoch, a.Epoch), b.Started.Compare(a.Started))
	})
	all = slices.CompactFunc(all, func(a, b Transaction) bool {
		if a.ID == b.ID {
			failures = append(failures, fmt.Errorf("transactional id %s is changing brokers", a.ID))
		}
		return a.ID == b.ID
	})
	return all, Partial(failures...)
}

func everyBroker(topology Topology) map[int32]Broker {
	brokers := make(map[int32]Broker, len(topology.Brokers))
	for _, b := range topology.Brokers {
		brokers[b.ID] = b
	}
	return brokers
}

func (c *Client) transactionsAt(ctx context.Context, broker int32, filter TransactionFilter) ([]transactionState, error) {
	req := kmsg.NewPtrListTransactionsRequest()
	req.ProducerIDFilters = filter.ProducerIDs
	if filter.OnlyOpen {
		req.StateFilters = openStates
	}
	reply, err := ask[*kmsg.ListTransactionsResponse](ctx, c, broker, req)
	for err == nil && reply.ErrorCode == kerr.CoordinatorLoadInProgress.Code && c.awaitLoad(ctx, broker) {
		reply, err = ask[*kmsg.ListTransactionsResponse](ctx, c, broker, req)
	}
	switch {
	case errors.Is(err, errors.ErrUnsupported):
		return nil, errNoTransactionListing
	case err != nil:
		return nil, err
	case reply.ErrorCode != 0:
		return nil, codeError(reply.ErrorCode, "Describe", fmt.Sprint("the transactions of broker ", broker), nil)
	}
	ids := make([]string, len(reply.TransactionStates))
	for i, listed := range reply.TransactionStates {
		ids[i] = listed.TransactionalID
	}
	return c.describeTransactions(ctx, broker, ids)
}

type transactionState = kmsg.DescribeTransactionsResponseTransactionState

func (c *Client) describeTransactions(ctx context.Context, broker int32, ids []string) ([]transactionState, error) {
	const atOnce = 5000
	var states []transactionState
	for some := range slices.Chunk(ids, atOnce) {
		req := kmsg.NewPtrDescribeTransactionsRequest()
		req.TransactionalIDs = some
		reply, err := ask[*kmsg.DescribeTransactionsResponse](ctx, c, broker, req)
		if errors.Is(err, errors.ErrUnsupported) {
			err = errNoTransactionListing
		}
		if err != nil {
			return states, err
		}
		states = append(states, reply.TransactionStates...)
	}
	return states, nil
}

func transactionOf(broker int32, state transactionState) (Transaction, error) {
	if err := codeError(state.ErrorCode, "Describe", "transactional id "+state.TransactionalID, nil); err != nil {
		return Transaction{}, err
	}
	t := Transaction{
		ID: state.TransactionalID, Coordinator: broker, ProducerID: state.ProducerID, Epoch: state.ProducerEpoch,
		State: state.State, Timeout: time.Duration(state.TimeoutMillis) * time.Millisecond,
	}
	if state.StartTimestamp >= 0 {
		t.Started = time.UnixMilli(state.StartTimestamp)
	}
	for _, topic := range state.Topics {
		for _, p := range topic.Partitions {
			t.Partitions = append(t.Partitions, TopicPartition{topic.Topic, p})
		}
	}
	slices.SortFunc(t.Partitions, TopicPartition.Compare)
	return t, nil
}

// Transaction describes one transactional id. It asks every broker, since FindCoordinator would create
// [TransactionsTopic] on a cluster that lacks it.
func (c *Client) Transaction(ctx context.Context, id string) (Transaction, error) {
	topology, err := c.Topics(ctx, TransactionsTopic)
	if err != nil {
		return Transaction{}, err
	}
	answers, err := c.coordinatorsOf(ctx, topology, []string{id})
	if answer, found := answers[id]; found {
		return transactionOf(answer.broker, answer.state)
	}
	if err != nil {
		return Transaction{}, err
	}
	code := kerr.CoordinatorNotAvailable.Code
	if states, _ := topology.Topic(TransactionsTopic); errors.Is(states.Err, ErrNotFound) {
		code = kerr.TransactionalIDNotFound.Code
	}
	return Transaction{}, codeError(code, "Describe", "transactional id "+id, nil)
}

type coordinatorAnswer struct {
	broker int32
	state  transactionState
}

// coordinatorsOf asks every broker about every id, and keeps the final answers: a description, "not found" or a denial.
func (c *Client) coordinatorsOf(ctx context.Context, topology Topology, ids []string) (map[string]coordinatorAnswer, error) {
	final := []int16{0, kerr.TransactionalIDNotFound.Code, kerr.TransactionalIDAuthorizationFailed.Code}
	var mu sync.Mutex
	answers := map[string]coordinatorAnswer{}
	failures := askEach(everyBroker(topology), func(broker int32, _ Broker) error {
		states, err := c.describeTransactions(ctx, broker, ids)
		mu.Lock()
		defer mu.Unlock()
		for _, state := range states {
			// A broker that has yet to learn that it is no longer the coordinator has the older state.
			other, seen := answers[state.TransactionalID]
			order := cmp.Or(cmp.Compare(state.ProducerEpoch, other.state.ProducerEpoch),
				cmp.Compare(state.StartTimestamp, other.state.StartTimestamp))
			newer := !seen || state.ErrorCode == 0 && (other.state.ErrorCode != 0 || order > 0)
			if newer && slices.Contains(final, state.ErrorCode) {
				answers[state.TransactionalID] = coordinatorAnswer{broker, state}
			}
		}
		return err
	})
	return answers, Partial(failures...)
}
