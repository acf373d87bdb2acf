package topics

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"kwhere/internal/change"
	"kwhere/internal/cluster"
	"kwhere/internal/explain/evidence"
	"kwhere/internal/text/human"
	"kwhere/kafka"
)

// A throttle has two halves: a topic lists its throttled replicas, and each
// broker has one rate for all topics. The lists are also our only record of
// which brokers have a rate, so they are written first and cleared last. Then
// a run that was interrupted at any point can be finished by another.

type throttle struct {
	moves []kafka.Move
	rate  int64
	// listed are the live brokers that take part in the moves.
	listed []int32
	// replaced are the rates that the plan showed, of the brokers that get ours.
	replaced map[int32]brokerRate
}

// planThrottle plans to limit the moves, and notes what to put back afterwards. It returns nil if there is no limit, or nothing to copy.
func (p *MovePlan) planThrottle(ctx context.Context, moves []kafka.Move, rate int64) (*throttle, error) {
	r := p.Reassignment
	copying := slices.DeleteFunc(slices.Clone(moves), func(m kafka.Move) bool { return len(m.Adding) == 0 })
	if rate == 0 || len(copying) == 0 {
		return nil, nil
	}
	if _, err := readLists(ctx, r.c, namesIn(numbersOf(copying))); err != nil {
		return nil, cannotThrottle(err)
	}
	now, err := currentThrottles(ctx, r.c, nil)
	if err != nil {
		return nil, err
	}
	t := &throttle{rate: rate, moves: copying, replaced: map[int32]brokerRate{}}
	for _, broker := range now.Brokers {
		if slices.ContainsFunc(copying, func(m kafka.Move) bool { return slices.Contains(m.Replicas, broker.ID) }) {
			t.listed = append(t.listed, broker.ID)
		}
	}
	users, ownRates := now.rateUsers(r.owner(now)), r.noteStanding(now)
	r.rates = map[int32]brokerRate{}
	var restored []int32
	for _, id := range t.listed {
		before, err := rateOf(ctx, r.c, id)
		switch user := users[id]; {
		case err != nil:
			return nil, cannotThrottle(err)
		case user.need >= needsAlways && len(before) > 0:
			p.Warnf("Broker %d keeps its throttle of %s, which this move will share with topic %s.", id, before, user.topic)
			continue
		case ownRates[id] && len(before) > 0:
		case before.hidden():
			r.rates[id] = before
			p.Warnf("Broker %d keeps its throttle: it does not tell the rate, which could therefore not be put back.", id)
			continue
		default:
			r.rates[id] = before
			if len(before) > 0 {
				restored = append(restored, id)
			}
		}
		t.replaced[id] = before
		p.AddStep(fmt.Sprintf("throttle of broker %d", id), before.String(), human.Bytes(rate)+"/s")
	}
	if len(restored) > 0 {
		p.Warnf("The present throttle of %s is put back afterwards, but only if this run waits for the end.",
			evidence.Named("broker", restored, change.MaxNamed))
	}
	return t, nil
}

func cannotThrottle(err error) error {
	if errors.Is(err, kafka.ErrDenied) {
		return fmt.Errorf("cannot throttle: %w; ask for that permission, or give none as the throttle", cluster.WithoutPartial(err))
	}
	return cluster.WithoutPartial(err)
}

// owner returns the test of whether a partition's entries are this reassignment's to clear, now or when its move ends.
func (r *Reassignment) owner(t throttles) func(kafka.TopicPartition, listed) bool {
	inScope := r.scope()
	return func(which kafka.TopicPartition, entries listed) bool {
		if !r.byPartition || !inScope(which.Topic) {
			return inScope(which.Topic)
		}
		if _, moving := t.Moves[which]; moving {
			return r.targets.has(which)
		}
		p, _ := t.Partition(which)
		return (r.sweeps || r.targets.has(which)) && entries.leftByAMove(p.Replicas)
	}
}

// noteStanding remembers the entries that someone else has for our partitions. It returns the brokers that our own entries name,
// whose rates come from an earlier run.
func (r *Reassignment) noteStanding(t throttles) (ownRates map[int32]bool) {
	ours, ownRates := r.owner(t), map[int32]bool{}
	r.standing = map[string]replicaLists{}
	for topic, lists := range t.lists {
		theirs := map[int32]bool{}
		for number, entries := range lists.byPartition() {
			which := kafka.TopicPartition{Topic: topic, Partition: number}
			if !ours(which, entries) {
				theirs[number] = r.targets.has(which)
				continue
			}
			for _, id := range entries.brokers() {
				ownRates[id] = true
			}
		}
		if len(theirs) > 0 {
			r.standing[topic] = lists.where(func(partition, _ int32) bool { return theirs[partition] })
		}
	}
	return ownRates
}

func (t *throttle) set(ctx context.Context, c *cluster.Cluster) error {
	before, err := readLists(ctx, c, namesIn(numbersOf(t.moves)))
	if err != nil {
		return cluster.WithoutPartial(err)
	}
	lists := map[string]replicaLists{}
	for topic, old := range before {
		lists[topic] = old.minus(nil)
	}
	for _, move := range t.moves {
		for _, id := range move.Replicas {
			switch {
			case !slices.Contains(t.listed, id):
			case slices.Contains(move.Adding, id):
				lists[move.Topic].add(followerList, move.Partition, id)
			default:
				lists[move.Topic].add(leaderList, move.Partition, id)
			}
		}
	}
	if err := writeLists(ctx, c, lists, before); err != nil {
		return err
	}
	rate, rates := strconv.FormatInt(t.rate, 10), map[int32]brokerRate{}
	for id := range t.replaced {
		rates[id] = brokerRate{leaderRate: rate, followerRate: rate}
	}
	return writeRates(ctx, c, rates)
}

// checkRatesUnchanged keeps a plan from overwriting a broker's rate that it has not shown, or that another topic has come to need.
func (r *Reassignment) checkRatesUnchanged(ctx context.Context, limit *throttle) error {
	if limit == nil {
		return nil
	}
	now, err := currentThrottles(ctx, r.c, nil)
	if err != nil {
		return err
	}
	users := now.rateUsers(r.owner(now))
	for _, id := range slices.Sorted(maps.Keys(limit.replaced)) {
		switch rate, err := rateOf(ctx, r.c, id); {
		case err != nil:
			return err
		case !maps.Equal(rate, limit.replaced[id]):
			return change.Stalef("the throttle of broker %d has become %s", id, rate)
		case len(rate) > 0 && users[id].need >= needsAlways:
			return change.Stalef("topic %s has begun to use the throttle of broker %d", users[id].topic, id)
		}
	}
	return nil
}
