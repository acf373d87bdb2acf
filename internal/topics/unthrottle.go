package topics

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"kwhere/internal/change"
	"kwhere/internal/cluster"
	"kwhere/internal/explain/evidence"
	"kwhere/kafka"
)

// unthrottle clears the throttle of a topic's partitions that are not moving.
// It says what it did, which is nothing if they had none.
func unthrottle(ctx context.Context, c *cluster.Cluster, topic string) (string, error) {
	_, topology, moves, err := topicWithMoves(ctx, c, topic)
	if err != nil {
		return "", err
	}
	before, err := throttledReplicas(ctx, c, topic)
	if errors.Is(err, kafka.ErrDenied) {
		return fmt.Sprintf("Any throttle stays (%v).", err), nil
	}
	if err != nil || before.without(moves).brokers() == nil {
		return "", err
	}
	if c.Kafka.ReadOnly() {
		return "Its throttle stays, since read-only mode is on.", nil
	}
	var down []int32
	after := before.where(func(partition, broker int32) bool {
		_, moving := moves[partition]
		_, alive := topology.Broker(broker)
		if !moving && !alive && !slices.Contains(down, broker) {
			down = append(down, broker)
		}
		return moving || !alive
	})
	shared, sharers, err := releaseRates(ctx, c, topic, without(before.brokers(), after.brokers()))
	if err == nil {
		err = after.write(ctx, c, topic, before)
	}
	if err == nil {
		// Two reassignments that end together would each leave the rates to the other.
		shared, sharers, err = releaseRates(ctx, c, topic, shared)
	}
	result := "The throttle is cleared."
	if len(shared) > 0 {
		result += fmt.Sprintf(" The rate stays on %s, for %s.",
			evidence.Named("broker", shared, change.MaxNamed), evidence.Named("topic", sharers, change.MaxNamed))
	}
	if len(down) > 0 {
		result += fmt.Sprintf(" The rate stays on %s while down: afterwards run %s.",
			evidence.Named("broker", down, change.MaxNamed), watchCommand(topic))
	}
	return result, err
}

// releaseRates clears the rates that no other topic relies on, and returns the other brokers and their topics.
func releaseRates(ctx context.Context, c *cluster.Cluster, topic string, brokers []int32) (shared []int32, sharers []string, err error) {
	if len(brokers) == 0 {
		return nil, nil, nil
	}
	users, err := rateUsers(ctx, c, topic)
	if err != nil {
		return nil, nil, err
	}
	var free []int32
	for _, id := range brokers {
		switch rate, err := rateOf(ctx, c, id); {
		case err == nil && rate == change.None: // nothing to clear, and trying would fail for a user who may not alter brokers
		case users[id].topic != "":
			shared, sharers = append(shared, id), append(sharers, users[id].topic)
		default:
			free = append(free, id)
		}
	}
	slices.Sort(sharers)
	return shared, slices.Compact(sharers), editRates(ctx, c, free, kafka.ConfigEdit{Unset: []string{leaderRate, followerRate}})
}

// unthrottleAfter clears the throttle after another change, and adds that to the sentence that describes the change.
func unthrottleAfter(ctx context.Context, c *cluster.Cluster, topic, done string) (string, error) {
	cleared, err := unthrottle(ctx, c, topic)
	if err != nil {
		return "", fmt.Errorf("%s But a throttle may be left, which %s clears: %w", done, watchCommand(topic), err)
	}
	return strings.TrimSpace(done + " " + cleared), nil
}

func watchCommand(topic string) string {
	return fmt.Sprintf("'kwhere topics reassign %s --watch'", topic)
}
