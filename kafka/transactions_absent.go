package kafka

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
)

// unusedID is a transactional id that no producer has and no access rule names.
const unusedID = "~kwhere-unused-"

// ConfirmNoCoordinator returns nil only if it is sure that no transactional id has any of the producer ids.
//
// An empty list of transactions does not show that. So it also checks that no access rule hides an id from us, and
// that each partition of [TransactionsTopic] had the same coordinator, with its state loaded, before and after listing.
// With an authorizer that takes Describe on the cluster, on that topic and on all transactional ids.
func (c *Client) ConfirmNoCoordinator(ctx context.Context, producerIDs []int64) error {
	topology, err := c.Topics(ctx, TransactionsTopic)
	if err != nil {
		return err
	}
	if err := c.confirmNoHiddenIDs(ctx, topology); err != nil {
		return err
	}
	before, err := c.loadedCoordinators(ctx, topology)
	if err != nil {
		return err
	}
	found, err := c.Transactions(ctx, TransactionFilter{ProducerIDs: producerIDs})
	if err != nil {
		return err
	}
	after, err := c.loadedCoordinators(ctx, topology)
	if err == nil && (len(found) > 0 || !maps.Equal(before, after)) {
		return errCoordinatorsMoving
	}
	return err
}

var errCoordinatorsMoving = errors.New("some transactional ids have no coordinator at the moment, or are changing brokers")

// SeesAllTransactions returns an error that matches [ErrDenied] if this client may describe only the transactional ids
// that rules allow it by name or prefix.
func (c *Client) SeesAllTransactions(ctx context.Context) error {
	topology, err := c.Brokers(ctx)
	if err != nil {
		return err
	}
	return c.mayDescribe(ctx, topology, []string{unusedID})
}

// mayDescribe asks one broker, which checks the permission before it checks that it is the coordinator.
func (c *Client) mayDescribe(ctx context.Context, topology Topology, ids []string) (err error) {
	for _, broker := range topology.Brokers {
		var states []transactionState
		states, err = c.describeTransactions(ctx, broker.ID, ids)
		denied := kerr.TransactionalIDAuthorizationFailed.Code
		if slices.ContainsFunc(states, func(s transactionState) bool { return s.ErrorCode == denied }) {
			return codeError(denied, "Describe", "every transactional id", nil)
		}
		if err == nil {
			return nil
		}
	}
	return err
}

// confirmNoHiddenIDs asks about one id for each set of rules that an id can match: a rule's name, its prefix with an
// unused ending, and an id that only wildcards match. The brokers judge, so we need not know our principal.
func (c *Client) confirmNoHiddenIDs(ctx context.Context, topology Topology) error {
	if err := c.mayDescribe(ctx, topology, []string{unusedID}); err != nil {
		return err
	}
	rules, err := c.ACLs(ctx)
	if errors.Is(err, ErrNoAuthorizer) {
		return nil
	}
	if err != nil {
		return fmt.Errorf("an access rule may hide a transactional id, and the rules cannot be read: %w", err)
	}
	ids := map[string]bool{}
	for _, rule := range rules {
		if rule.ResourceType == "TransactionalId" && rule.Prefixed {
			ids[rule.ResourceName+unusedID] = true
		} else if rule.ResourceType == "TransactionalId" {
			ids[rule.ResourceName] = true
		}
	}
	return c.mayDescribe(ctx, topology, slices.Sorted(maps.Keys(ids)))
}

// loadedCoordinators returns the broker that answers for an unused id in each partition of [TransactionsTopic].
func (c *Client) loadedCoordinators(ctx context.Context, topology Topology) (map[string]int32, error) {
	states, _ := topology.Topic(TransactionsTopic)
	if errors.Is(states.Err, ErrNotFound) {
		return nil, nil // no producer has ever had a transactional id
	}
	if states.Err != nil {
		return nil, states.Err
	}
	// An id's partition is its Java hash code modulo the partition count. The hash goes up by one with the last
	// character, so consecutive characters reach every partition. These are all letters of one UTF-16 unit, and the
	// prefix keeps the hash far from where it overflows or changes its sign.
	ids := make([]string, len(states.Partitions))
	for i := range ids {
		ids[i] = unusedID + string(rune(0x4e00+i))
	}
	answers, err := c.coordinatorsOf(ctx, topology, ids)
	if err != nil {
		return nil, err
	}
	coordinators := map[string]int32{}
	for _, id := range ids {
		if answers[id].state.ErrorCode != kerr.TransactionalIDNotFound.Code {
			return nil, errCoordinatorsMoving
		}
		coordinators[id] = answers[id].broker
	}
	return coordinators, nil
}
