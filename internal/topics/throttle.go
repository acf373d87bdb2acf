package topics

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"kwhere/internal/change"
	"kwhere/internal/cluster"
	"kwhere/internal/text/human"
	"kwhere/kafka"
)

// A throttle has two halves: a topic lists its throttled replicas, and each
// broker has one rate for all topics. The lists are also our only record of
// which brokers have a rate, so they are written first and cleared last. Then
// a run that was interrupted at any point can be finished by another.

const (
	leaderRate   = "leader.replication.throttled.rate"
	followerRate = "follower.replication.throttled.rate"
)

type throttle struct {
	moves []kafka.Move
	rate  int64
	// listed are the live brokers that take part in the moves. rated are those of them whose rate no other topic is using.
	listed, rated []int32
	shown         map[int32]string // the rates that the plan replaces
}

// planThrottle plans to limit the moves. It returns nil if there is no limit, or nothing to copy.
func planThrottle(
	ctx context.Context, p *change.Plan, c *cluster.Cluster, topic kafka.Topic, topology kafka.Topology, moves []kafka.Move, rate int64,
) (*throttle, error) {
	copying := slices.DeleteFunc(slices.Clone(moves), func(m kafka.Move) bool { return len(m.Adding) == 0 })
	t := &throttle{rate: rate, shown: map[int32]string{}, moves: copying}
	if rate == 0 || len(t.moves) == 0 {
		return nil, nil
	}
	users, err := rateUsers(ctx, c, topic.Name)
	if err != nil {
		return nil, err
	}
	for _, broker := range topology.Brokers {
		if !slices.ContainsFunc(t.moves, func(m kafka.Move) bool { return slices.Contains(m.Replicas, broker.ID) }) {
			continue
		}
		t.listed = append(t.listed, broker.ID)
		before, err := rateOf(ctx, c, broker.ID)
		if err != nil {
			return nil, err
		}
		if user := users[broker.ID]; user.active && before != change.None {
			p.Warnf("Broker %d keeps its throttle of %s, which this move will share with topic %s.", broker.ID, before, user.topic)
			continue
		}
		t.rated, t.shown[broker.ID] = append(t.rated, broker.ID), before
		p.AddStep(fmt.Sprintf("throttle of broker %d", broker.ID), before, human.Bytes(rate)+"/s")
	}
	return t, nil
}

// rateOf words the rate that is set for one broker.
func rateOf(ctx context.Context, c *cluster.Cluster, id int32) (string, error) {
	settings, err := c.Kafka.BrokerConfig(ctx, id, leaderRate, followerRate)
	for _, setting := range settings {
		if setting.Source != kafka.SourceBroker {
			continue
		}
		if rate, err := strconv.ParseInt(setting.Value, 10, 64); err == nil {
			return human.Bytes(rate) + "/s", nil
		}
		return "a hidden rate", nil
	}
	return change.None, err
}

func (t *throttle) set(ctx context.Context, c *cluster.Cluster, topic string) error {
	before, err := throttledReplicas(ctx, c, topic)
	if err != nil {
		return err
	}
	lists := replicaLists{leaderList: slices.Clone(before[leaderList]), followerList: slices.Clone(before[followerList])}
	for _, move := range t.moves {
		for _, id := range move.Replicas {
			switch {
			case !slices.Contains(t.listed, id):
			case slices.Contains(move.Adding, id):
				lists.add(followerList, move.Partition, id)
			default:
				lists.add(leaderList, move.Partition, id)
			}
		}
	}
	if err := lists.write(ctx, c, topic, before); err != nil {
		return err
	}
	rate := strconv.FormatInt(t.rate, 10)
	return editRates(ctx, c, t.rated, kafka.ConfigEdit{Set: map[string]string{leaderRate: rate, followerRate: rate}})
}

func editRates(ctx context.Context, c *cluster.Cluster, brokers []int32, edit kafka.ConfigEdit) error {
	for _, id := range brokers {
		if err := c.Kafka.EditBrokerConfig(ctx, id, edit); err != nil {
			return err
		}
	}
	return change.ReadBack(ctx, c, func() error {
		for _, id := range brokers {
			if rate, err := rateOf(ctx, c, id); err != nil {
				return err
			} else if (rate == change.None) != (len(edit.Set) == 0) {
				return fmt.Errorf("the throttle of broker %d is still %s", id, rate)
			}
		}
		return nil
	})
}

// rateUser is a topic that relies on a broker's rate. It is active if it is moving or always throttled.
type rateUser struct {
	topic  string
	active bool
}

// rateUsers finds, for each broker, another topic than ours that relies on its rate.
func rateUsers(ctx context.Context, c *cluster.Cluster, ours string) (map[int32]rateUser, error) {
	moves, err := c.Kafka.Moves(ctx)
	if err != nil {
		return nil, err
	}
	topology, err := c.Kafka.Topology(ctx)
	if err != nil {
		return nil, err
	}
	names := make([]string, len(topology.Topics))
	for i, topic := range topology.Topics {
		names[i] = topic.Name
	}
	configs, err := c.Kafka.TopicConfigs(ctx, names, leaderList, followerList)
	if _, partial := errors.AsType[*kafka.PartialError](err); err != nil && !partial {
		return nil, err
	}
	users := map[int32]rateUser{}
	note := func(user rateUser, brokers []int32) {
		for _, id := range brokers {
			if !users[id].active {
				users[id] = user
			}
		}
	}
	for _, topic := range topology.Topics {
		lists := listsIn(configs[topic.Name])
		if topic.Name != ours {
			note(rateUser{topic: topic.Name}, lists.brokers())
		}
		for _, p := range topic.Partitions {
			if lists.throttlesAll() && topic.Name != ours {
				note(rateUser{topic.Name, true}, p.Replicas)
			}
		}
	}
	for _, move := range moves {
		// A move whose lists we may not read is taken to be throttled.
		if settings, readable := configs[move.Topic]; move.Topic != ours && (!readable || listsIn(settings).brokers() != nil) {
			note(rateUser{move.Topic, true}, move.Replicas)
		}
	}
	return users, nil
}
