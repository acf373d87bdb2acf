package topics

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"kwhere/internal/change"
	"kwhere/internal/cluster"
	"kwhere/internal/text/human"
	"kwhere/kafka"
)

// MovePlan is a change that starts moves.
type MovePlan struct {
	*change.Plan
	// Reassignment goes on after Apply, even if the plan was needless.
	Reassignment *Reassignment
}

// Moves are what a plan for the whole cluster wants. Unlike [Reassign], it leaves alone the moves and throttles of
// partitions that it does not name.
type Moves struct {
	// Topics confine the work. None stands for all.
	Topics []string
	// Targets may name moves that are under way, which the plan then takes up.
	Targets Assignment
	// Sizes lacks the partitions whose size is unknown.
	Sizes map[kafka.TopicPartition]int64
	// Throttle is as in [Placement].
	Throttle int64
	// Needless is what to say if there is nothing to do.
	Needless string
	// Verdict, if set, says what holds once the moves have ended, and may return an [IncompleteError].
	Verdict func(context.Context) (string, error)
}

// PlanMoves completes a plan with moves and their throttle. If it starts none or takes some up, it stands for an earlier
// run that was interrupted, and so clears what that run's finished moves have left too.
func PlanMoves(ctx context.Context, c *cluster.Cluster, begun *change.Plan, layout Arrangement, wanted Moves) (*MovePlan, error) {
	r := &Reassignment{c: c, topics: wanted.Topics, byPartition: true, targets: wanted.Targets, verdict: wanted.Verdict}
	r.sweeps = len(r.targets) == 0 || len(layout.SortedMoves(func(m kafka.Move) bool { return r.targets.has(m.TopicPartition) })) > 0
	plan := &MovePlan{begun, r}
	if err := plan.addMoves(ctx, layout, wanted.Sizes, wanted.Throttle); err != nil {
		return nil, err
	}
	if r.sweeps {
		throttles, err := readThrottles(ctx, c, layout)
		if err != nil {
			return nil, err
		}
		for _, topic := range namesIn(r.clearable(throttles)) {
			plan.AddStep("throttle of topic "+topic, "left by a move", "cleared")
		}
	}
	switch {
	case len(r.targets) > 0:
	case len(plan.Steps) == 0:
		plan.Needless = wanted.Needless
	default:
		plan.Destructive = true
		plan.SetKafkaApply(func(ctx context.Context) (string, error) { return r.unthrottleAfter(ctx, wanted.Needless) })
	}
	return plan, nil
}

// addMoves compares the targets with the replicas and the running moves, and plans the moves and their throttle.
func (p *MovePlan) addMoves(ctx context.Context, layout Arrangement, sizes map[kafka.TopicPartition]int64, rate int64) error {
	r, toStart := p.Reassignment, Assignment{}
	var moves []kafka.Move
	for _, which := range r.targets.partitions() {
		to := r.targets[which.Topic][which.Partition]
		partition, _ := layout.Partition(which)
		move, moving := layout.Moves[which]
		switch {
		case moving && !sameBrokers(move.To(), to):
			return fmt.Errorf("%s is moving to %s already: wait for that, or cancel it", which, human.IDs(move.To()))
		case moving:
			p.AddStep(which.String(), human.IDs(move.From()), human.IDs(to)+" (under way)")
		case slices.Equal(partition.Replicas, to):
			continue
		default:
			leaving := without(partition.Replicas, to)
			move = kafka.Move{
				TopicPartition: which, Replicas: slices.Concat(to, leaving), Adding: without(to, partition.Replicas), Removing: leaving,
			}
			toStart.Set(which, to)
			if len(leaving)+len(move.Adding) == 0 {
				r.reordered = append(r.reordered, which)
			}
			p.AddStep(which.String(), human.IDs(partition.Replicas), human.IDs(to))
		}
		moves = append(moves, move)
	}
	if len(moves) == 0 {
		return nil
	}
	p.warnOfCopying(moves, sizes, rate, len(toStart) > 0)
	p.warnOfPartitions(ctx, layout, moves)
	limit, err := p.planThrottle(ctx, moves, rate)
	if err != nil {
		return err
	}
	p.Destructive = true
	p.SetKafkaApply(func(ctx context.Context) (string, error) {
		if err := checkReplicasUnchanged(ctx, r.c, layout.Topology, toStart); err != nil {
			return "", err
		}
		if err := r.checkRatesUnchanged(ctx, limit); err != nil {
			return "", err
		}
		moving := fmt.Sprintf("Moving %s of %s.", human.Plural(len(moves), "partition"), Named(namesIn(numbersOf(moves))))
		return moving, r.start(ctx, toStart, limit)
	})
	return nil
}

// warnOfCopying says how many bytes will be copied, before any other warning.
func (p *MovePlan) warnOfCopying(moves []kafka.Move, sizes map[kafka.TopicPartition]int64, rate int64, starting bool) {
	var bytes, busiest int64
	var unsized []kafka.TopicPartition
	incoming := map[int32]int64{}
	for _, move := range moves {
		size, known := sizes[move.TopicPartition]
		if !known && len(move.Adding) > 0 {
			unsized = append(unsized, move.TopicPartition)
		}
		for _, id := range move.Adding {
			incoming[id] += size
			bytes, busiest = bytes+size, max(busiest, incoming[id])
		}
	}
	text := "About " + human.Bytes(bytes) + " will be copied"
	switch {
	case len(incoming) == 0:
		text = "No bytes will be copied"
	case !starting:
		text = "The moves under way copy about " + human.Bytes(bytes) + " in all"
	case len(unsized) > 0 && bytes == 0:
		text = "An unknown number of bytes will be copied"
	case len(unsized) > 0:
		text = "At least " + human.Bytes(bytes) + " will be copied"
	}
	switch {
	case len(incoming) == 0 || !starting:
	case rate == 0:
		text += ", with no throttle"
	default:
		text += ", throttled to " + human.Bytes(rate) + "/s"
		const century = 100 * 365 * 24 * 60 * 60 // a Duration holds little more
		if seconds := min(busiest/rate, century); seconds >= 60 {
			text += ". That takes " + human.Duration(time.Duration(seconds)*time.Second) + " or more"
		}
	}
	if len(unsized) > 0 {
		text += fmt.Sprintf(". No broker gave the size of %s", change.Some(unsized))
	}
	p.Warnings = slices.Insert(p.Warnings, 0, text+".")
}

func (p *MovePlan) warnOfPartitions(ctx context.Context, layout Arrangement, moves []kafka.Move) {
	var offline []kafka.TopicPartition
	fewest := map[string]int{}
	for _, move := range moves {
		if partition, found := layout.Partition(move.TopicPartition); found && partition.Offline() {
			offline = append(offline, move.TopicPartition)
		}
		if n, seen := fewest[move.Topic]; len(move.Removing) > len(move.Adding) && (!seen || len(move.To()) < n) {
			fewest[move.Topic] = len(move.To())
		}
	}
	if len(offline) > 0 {
		p.Warnf("Without a leader to copy from, these will wait: %s.", change.Some(offline))
	}
	for _, name := range namesIn(fewest) {
		if topic, _ := layout.Topic(name); fewest[name] < topic.ReplicationFactor() {
			p.Warnf("The number of replicas falls from %d to %d in topic %s.", topic.ReplicationFactor(), fewest[name], name)
			minimums, _ := p.Reassignment.c.Kafka.MinISR(ctx, name)
			warnOfMinISR(p.Plan, strconv.Itoa(minimums[name]), fewest[name])
		}
	}
}

// start sets the throttle and then starts the moves. If that is known to have failed, it clears the throttle of what is not moving.
func (r *Reassignment) start(ctx context.Context, targets Assignment, limit *throttle) error {
	var err error
	if limit != nil {
		err = cannotThrottle(limit.set(ctx, r.c))
	}
	if err == nil {
		var started int
		started, err = changeEach(targets, func(topic string, targets map[int32][]int32) error {
			return change.MaybePartial(r.c.Kafka.Reassign(ctx, topic, targets), len(targets))
		})
		if err != nil && started > 0 {
			err = fmt.Errorf("%w; the moves of %s have started, so repeat the command to continue", err, human.Plural(started, "topic"))
		}
	}
	if err == nil || limit == nil || errors.Is(err, kafka.ErrReadOnly) {
		return err
	}
	if !errors.Is(err, kafka.ErrUncertain) {
		if _, clearErr := r.unthrottle(ctx); clearErr == nil {
			return err
		}
	}
	return fmt.Errorf("%w; a throttle may be left, which %s clears", err, r.watchCommand())
}
