package topics

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"kwhere/internal/change"
	"kwhere/internal/cluster"
	"kwhere/internal/text/human"
	"kwhere/kafka"
)

const (
	leaderRate   = "leader.replication.throttled.rate"
	followerRate = "follower.replication.throttled.rate"
)

// brokerRate holds those of the two rates that are set for one broker. A value is empty if the broker does not tell it.
type brokerRate map[string]string

func rateOf(ctx context.Context, c *cluster.Cluster, id int32) (brokerRate, error) {
	settings, err := c.Kafka.BrokerConfig(ctx, id, leaderRate, followerRate)
	rate := brokerRate{}
	for _, setting := range settings {
		if setting.Source == kafka.SourceBroker {
			rate[setting.Name] = setting.Value
		}
	}
	return rate, err
}

func (r brokerRate) hidden() bool { return slices.Contains(slices.Collect(maps.Values(r)), "") }

func (r brokerRate) String() string {
	for _, name := range []string{followerRate, leaderRate} {
		if rate, err := strconv.ParseInt(r[name], 10, 64); err == nil {
			return human.Bytes(rate) + "/s"
		}
	}
	if len(r) > 0 {
		return "a hidden rate"
	}
	return change.None
}

// writeRates gives each broker exactly its rate, so an empty one clears it.
func writeRates(ctx context.Context, c *cluster.Cluster, rates map[int32]brokerRate) error {
	for _, id := range slices.Sorted(maps.Keys(rates)) {
		unset := slices.DeleteFunc([]string{leaderRate, followerRate}, func(name string) bool { return rates[id][name] != "" })
		if err := c.Kafka.EditBrokerConfig(ctx, id, kafka.ConfigEdit{Set: rates[id], Unset: unset}); err != nil {
			return err
		}
	}
	return change.ReadBack(ctx, c, func() error {
		for id, wanted := range rates {
			now, err := rateOf(ctx, c, id)
			if err != nil {
				return err
			}
			if !maps.EqualFunc(now, wanted, func(got, want string) bool { return got == want || got == "" }) {
				return fmt.Errorf("the throttle of broker %d is still %s", id, now)
			}
		}
		return nil
	})
}

// rateUser is a topic that relies on a broker's rate.
type rateUser struct {
	topic string
	need  need
}

// need is how much a topic relies on a rate.
type need int

const (
	needsNone need = iota
	// needsListed is for the entries that a finished move has left.
	needsListed
	// needsAlways is for a standing throttle: other entries, or [everyReplica].
	needsAlways
	needsNow
)

// rateUsers finds, for each broker, the topic that relies most on its rate. It passes over the entries and moves of our partitions.
func (t throttles) rateUsers(ours func(kafka.TopicPartition, listed) bool) map[int32]rateUser {
	users := map[int32]rateUser{}
	note := func(user rateUser, brokers []int32) {
		for _, id := range brokers {
			if user.need > users[id].need {
				users[id] = user
			}
		}
	}
	entries := map[string]map[int32]listed{}
	for _, topic := range t.Topics {
		entries[topic.Name] = t.lists[topic.Name].byPartition()
		always := t.lists[topic.Name].throttlesAll()
		for _, p := range topic.Partitions {
			switch of := entries[topic.Name][p.Partition]; {
			case ours(p.TopicPartition, of):
			case of.leftByAMove(p.Replicas):
				note(rateUser{topic.Name, needsListed}, of.brokers())
			default:
				note(rateUser{topic.Name, needsAlways}, of.brokers())
			}
			if always {
				note(rateUser{topic.Name, needsAlways}, p.Replicas)
			}
		}
	}
	for _, move := range t.SortedMoves(func(kafka.Move) bool { return true }) {
		// A move whose lists we may not read is taken to be throttled.
		lists, readable := t.lists[move.Topic]
		of, isListed := entries[move.Topic][move.Partition]
		if (!readable || isListed || lists.throttlesAll()) && !ours(move.TopicPartition, of) {
			note(rateUser{move.Topic, needsNow}, move.Replicas)
		}
	}
	return users
}
