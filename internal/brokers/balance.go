package brokers

import (
	"context"
	"fmt"
	"slices"

	"kwhere/internal/brokers/placement"
	"kwhere/internal/change"
	"kwhere/internal/cluster"
	"kwhere/internal/text/human"
	"kwhere/internal/topics"
	"kwhere/kafka"
)

// Balance plans to spread partitions over the racks, and to even out the brokers' replicas, bytes and preferred leaders.
// It counts moves under way as done. If they leave nothing to do, it takes them up, so it can be repeated.
func Balance(ctx context.Context, c *cluster.Cluster, options Options) (*topics.MovePlan, error) {
	s, err := takeSurvey(ctx, c, options)
	if err != nil {
		return nil, err
	}
	result := placement.Balance(s.input(s.unwell))
	plan, targets := s.begin(ctx, "Balance the brokers", result.Replicas)
	s.warnOfEmptyBrokers(plan, result.Replicas)
	left := s.leftOut(result.Full)
	warnOf(plan, left)

	wanted := topics.Moves{
		Topics: s.options.Topics, Targets: targets, Sizes: s.sizes, Throttle: options.Throttle,
		Needless: "The brokers are as even as racks and sizes allow.",
	}
	if len(left) > 0 {
		wanted.Needless = "There is nothing that can be moved."
		wanted.Verdict = func(context.Context) (string, error) { return "", topics.IncompleteError{Reasons: left} }
	}
	switch moving := len(s.SortedMoves(s.inScope)); {
	case moving == 0:
	case len(targets) > 0:
		plan.Warnf("The moves under way (%s) are counted as done, and left alone.", human.Plural(moving, "partition"))
	default:
		// They may be anybody's, so their rate is not ours to change.
		s.takeUp(targets, s.inScope)
		wanted.Throttle = 0
		plan.Warnf("The moves under way leave nothing else to do, and keep their pace: 'kwhere brokers moves --throttle RATE' changes it.")
	}
	return topics.PlanMoves(ctx, c, plan, s.Arrangement, wanted)
}

// Shift is what a balance would add to a broker, or with negative numbers take off it.
type Shift struct{ Bytes, Leaders int64 }

// Shifts says, by broker, what [Balance] would do without options. Leaders are the preferred ones.
func Shifts(layout topics.Arrangement, dirs []kafka.LogDir) map[int32]Shift {
	s, shifts := newSurvey(layout, dirs, Options{}), map[int32]Shift{}
	add := func(replicas []int32, bytes, sign int64) {
		for i, id := range replicas {
			shift := shifts[id]
			shift.Bytes += sign * bytes
			if i == 0 {
				shift.Leaders += sign
			}
			shifts[id] = shift
		}
	}
	brokers, partitions := s.input(s.unwell)
	for i, to := range placement.Balance(brokers, partitions).Replicas {
		add(partitions[i].Replicas, partitions[i].Bytes, -1)
		add(to, partitions[i].Bytes, 1)
	}
	return shifts
}

func (s *survey) inScope(move kafka.Move) bool {
	_, found := s.Partition(move.TopicPartition)
	return found
}

// unwell reports a partition whose move might never end, or take away one of its few good copies.
func (s *survey) unwell(p kafka.Partition) bool {
	_, moving := s.Moves[p.TopicPartition]
	isDown := func(id int32) bool { return !s.loads[id].Alive }
	return !moving && (p.Offline() || len(p.ISR) < len(p.Replicas) || slices.ContainsFunc(p.Replicas, isDown))
}

// leftOut words what the balance could not take into account.
func (s *survey) leftOut(full []int32) []string {
	clauses := s.unreadClause()
	var unwell []kafka.TopicPartition
	for _, p := range s.partitions {
		if s.unwell(p) {
			unwell = append(unwell, p.TopicPartition)
		}
	}
	if len(unwell) > 0 {
		clauses = append(clauses, "left alone while a replica is down or out of sync: "+change.Some(unwell))
	}
	if unfit := s.unfit(); len(unfit) > 0 {
		clauses = append(clauses,
			fmt.Sprintf("nothing moves to or from %s, whose disks have failed or did not answer", brokersNamed(unfit)))
	}
	if len(full) > 0 {
		clauses = append(clauses, fmt.Sprintf("some replicas do not fit on %s for lack of free space", brokersNamed(full)))
	}
	if hidden := allOf(s.hidden); len(hidden) > 0 {
		clauses = append(clauses, "some replicas are neither counted nor moved, since you lack Describe on "+topics.Named(hidden))
	}
	if !s.sized {
		clauses = append(clauses, "the disks could not be balanced, since no broker reports its sizes")
	}
	return clauses
}

// warnOfEmptyBrokers is for a broker that was drained and still runs, which looks just like a new one.
func (s *survey) warnOfEmptyBrokers(plan *change.Plan, places [][]int32) {
	var filled []int32
	for _, broker := range s.Brokers {
		load := s.loads[broker.ID]
		holdsAny := load.Replicas > 0 || slices.ContainsFunc(load.Dirs, func(dir kafka.LogDir) bool { return len(dir.Replicas) > 0 })
		if !holdsAny && slices.ContainsFunc(places, func(replicas []int32) bool { return slices.Contains(replicas, broker.ID) }) {
			filled = append(filled, broker.ID)
		}
	}
	if len(filled) > 0 {
		plan.Warnf("Empty so far: %s. If it was drained to be retired, exclude it.", brokersNamed(filled))
	}
}
