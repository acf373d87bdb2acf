package brokers

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"kwhere/internal/brokers/placement"
	"kwhere/internal/change"
	"kwhere/internal/cluster"
	"kwhere/internal/text/human"
	"kwhere/internal/topics"
	"kwhere/kafka"
)

// Draining says which brokers are to be emptied. They may be down.
type Draining struct {
	Options
	Brokers []int32
	// Partly moves what it can where otherwise a replica with no place to go refuses the whole plan.
	Partly bool
}

// empties reports a move that takes a replica off one of the brokers.
func (d Draining) empties(move kafka.Move) bool { return d.holds(move.Removing) }

func (d Draining) holds(replicas []int32) bool {
	return slices.ContainsFunc(replicas, func(id int32) bool { return slices.Contains(d.Brokers, id) })
}

// Drain plans to move every replica off some brokers. It takes up the moves that do so already, so it can be repeated.
func Drain(ctx context.Context, c *cluster.Cluster, d Draining) (*topics.MovePlan, error) {
	d.Brokers = slices.Compact(slices.Sorted(slices.Values(d.Brokers)))
	if len(d.Brokers) == 0 {
		return nil, change.InputErrorf("name the broker to drain")
	}
	s, err := takeSurvey(ctx, c, d.Options)
	if err != nil {
		return nil, err
	}
	if err := s.checkIDs(ctx, d.Brokers); err != nil {
		return nil, err
	}
	brokers, partitions := s.input(kafka.Partition.Offline)
	result := placement.Drain(brokers, partitions, d.Brokers)
	blocked := s.obstacles(result.Blocked)
	unfit := slices.DeleteFunc(s.unfit(), func(id int32) bool { return slices.Contains(d.Brokers, id) })
	if len(unfit) > 0 {
		blocked = append(blocked, fmt.Sprintf("no replica goes to %s, whose disks have failed or did not answer", brokersNamed(unfit)))
	}
	if len(result.Blocked) > 0 && !d.Partly {
		return nil, fmt.Errorf("%s cannot be drained: %s. Add a broker or lower the replication first; --partly moves the rest",
			brokersNamed(d.Brokers), strings.Join(blocked, "; "))
	}
	plan, targets := s.begin(ctx, "Drain "+brokersNamed(d.Brokers), result.Replicas)
	warnOf(plan, slices.Concat(blocked, s.waiting(d), s.doubts(ctx, d.Brokers)))
	s.warnOfDownBrokers(plan, d, targets)
	s.takeUp(targets, d.empties)
	return topics.PlanMoves(ctx, c, plan, s.Arrangement, topics.Moves{
		Topics: s.options.Topics, Targets: targets, Sizes: s.sizes, Throttle: d.Throttle, Needless: "There is nothing to move.",
		Verdict: func(ctx context.Context) (string, error) { return d.verdict(ctx, c, targets) },
	})
}

// CancelDrain plans to stop the moves that take replicas off the brokers, and no others.
func CancelDrain(ctx context.Context, c *cluster.Cluster, d Draining) (*change.Plan, error) {
	plan, err := topics.FollowAll(c, d.Topics...).Cancel(ctx, d.empties)
	if err == nil {
		plan.Title = "Cancel the drain of " + brokersNamed(d.Brokers)
	}
	return plan, err
}

// obstacles words why replicas have nowhere to go.
func (s *survey) obstacles(blocked map[int]placement.Obstacle) (clauses []string) {
	stuck := map[placement.Obstacle][]kafka.TopicPartition{}
	for i, p := range s.partitions {
		if obstacle, is := blocked[i]; is {
			stuck[obstacle] = append(stuck[obstacle], p.TopicPartition)
		}
	}
	for obstacle, format := range [...]string{
		placement.NoBroker: "too few other brokers are left for the replicas of %s",
		placement.NoRack:   "no other broker keeps %s in as many racks",
		placement.NoRoom:   "no suitable broker has the free space for %s",
		placement.UnknownRack: "no other broker of the same rack can take %s, and any other rack may be that of a replica that is down " +
			"(start its broker, or drain that one first)",
	} {
		if partitions := stuck[placement.Obstacle(obstacle)]; len(partitions) > 0 {
			clauses = append(clauses, fmt.Sprintf(format, change.Some(partitions)))
		}
	}
	return clauses
}

// waiting words the replicas that cannot be moved at the moment.
func (s *survey) waiting(d Draining) (clauses []string) {
	var offline, busy []kafka.TopicPartition
	for _, p := range s.partitions {
		switch _, moving := s.Moves[p.TopicPartition]; {
		case !d.holds(s.destination(p)):
		case moving:
			busy = append(busy, p.TopicPartition)
		case p.Offline():
			offline = append(offline, p.TopicPartition)
		}
	}
	if len(offline) > 0 {
		clauses = append(clauses, "left until they have a leader to copy from: "+change.Some(offline))
	}
	if len(busy) > 0 {
		clauses = append(clauses, "left until another move of them has ended or is cancelled: "+change.Some(busy))
	}
	return clauses
}

// doubts words why the brokers may hold more than the survey shows.
func (s *survey) doubts(ctx context.Context, ids []int32) []string {
	clauses := s.unreadClause()
	if len(s.options.Topics) > 0 {
		return clauses
	}
	var unseen []int32
	for _, id := range ids {
		if hidden := s.hidden[id]; len(hidden) > 0 {
			clauses = append(clauses,
				fmt.Sprintf("broker %d has replicas that stay, since you lack Describe on %s", id, topics.Named(hidden)))
		} else if !s.disksKnown(id) {
			unseen = append(unseen, id)
		}
	}
	if len(unseen) > 0 && !seesEveryTopic(ctx, s.c) {
		clauses = append(clauses,
			fmt.Sprintf("the disks of %s cannot be read, and may have replicas of topics that you may not describe", brokersNamed(unseen)))
	}
	return clauses
}

// warnOfDownBrokers says what a broker that is down means for the moves.
func (s *survey) warnOfDownBrokers(plan *change.Plan, d Draining, targets topics.Assignment) {
	var crowded, held []kafka.TopicPartition
	isDown := func(id int32) bool { return !s.loads[id].Alive }
	for _, p := range s.partitions {
		to := targets[p.Topic][p.Partition]
		if to == nil || !slices.ContainsFunc(p.Replicas, isDown) {
			continue
		}
		if slices.ContainsFunc(to, isDown) {
			held = append(held, p.TopicPartition)
		}
		if slices.ContainsFunc(to, func(id int32) bool { return !slices.Contains(p.Replicas, id) && s.sharesRack(id, to) }) {
			crowded = append(crowded, p.TopicPartition)
		}
	}
	if len(held) > 0 {
		plan.Warnf("These have a replica on another broker that is down, and their moves may not end until it is back: %s. "+
			"If it is gone for good, drain it together with %s.", change.Some(held), brokersNamed(d.Brokers))
	}
	if len(crowded) > 0 {
		plan.Warnf("The rack of a broker that is down is not known. For want of a live broker in another rack, "+
			"these get two replicas in one: %s.", change.Some(crowded))
	}
}

func (s *survey) sharesRack(id int32, replicas []int32) bool {
	rack := s.loads[id].Rack
	return rack != "" && slices.ContainsFunc(replicas, func(other int32) bool { return other != id && s.loads[other].Rack == rack })
}

// verdict reads the cluster afresh, since topics may have been created on the brokers meanwhile.
func (d Draining) verdict(ctx context.Context, c *cluster.Cluster, moved topics.Assignment) (string, error) {
	var s *survey
	var left []kafka.TopicPartition
	err := change.ReadBack(ctx, c, func() (err error) {
		s, err = takeSurvey(ctx, c, Options{Topics: d.Topics})
		if err != nil {
			return err
		}
		left = nil
		for _, p := range s.partitions {
			if to := moved[p.Topic][p.Partition]; to != nil && d.holds(p.Replicas) && !d.holds(to) {
				return fmt.Errorf("%s is still on %s", p, human.IDs(p.Replicas))
			} else if d.holds(p.Replicas) {
				left = append(left, p.TopicPartition)
			}
		}
		return nil
	})
	if err != nil {
		return "", err
	}
	reasons, where := s.doubts(ctx, d.Brokers), brokersNamed(d.Brokers)
	if len(left) > 0 {
		reasons = slices.Insert(reasons, 0, fmt.Sprintf("still on %s: %s", where, change.Some(left)))
	}
	switch {
	case len(reasons) > 0:
		return "", topics.IncompleteError{Reasons: reasons}
	case len(d.Topics) > 0:
		return fmt.Sprintf("No replica of %s is on %s.", topics.Named(s.options.Topics), where), nil
	}
	reminder := ""
	if slices.ContainsFunc(d.Brokers, func(id int32) bool { return s.loads[id].Alive }) {
		reminder = " Kafka puts new partitions on any broker that runs."
	}
	return fmt.Sprintf("No replica is on %s.%s", where, reminder), nil
}
