package brokers

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"kwhere/internal/change"
	"kwhere/internal/cluster"
	"kwhere/internal/text/human"
	"kwhere/internal/topics"
	"kwhere/kafka"
)

// begin starts a plan with what each broker holds before and after, and returns the partitions that get new places.
func (s *survey) begin(ctx context.Context, title string, places [][]int32) (*change.Plan, topics.Assignment) {
	if len(s.options.Topics) > 0 {
		title += ", in " + topics.Named(s.options.Topics)
	}
	plan, targets := change.New(s.c, "%s", title), topics.Assignment{}
	warnOf(plan, s.doubted)
	before, after := map[int32]holding{}, map[int32]holding{}
	for i, p := range s.partitions {
		from := s.destination(p)
		if !slices.Equal(from, places[i]) {
			targets.Set(p.TopicPartition, places[i])
		}
		for j := range from {
			before[from[j]] = before[from[j]].plus(s.sizes[p.TopicPartition])
			after[places[i][j]] = after[places[i][j]].plus(s.sizes[p.TopicPartition])
		}
	}
	for _, id := range slices.Sorted(maps.Keys(s.loads)) {
		if before[id] != after[id] {
			plan.AddStep(cluster.BrokerName(id), before[id].words(s.sized), after[id].words(s.sized))
		}
	}
	if len(targets) > 0 {
		s.warnOfDisks(plan, func(id int32) bool { return after[id].bytes > before[id].bytes })
		s.warnOfTopics(ctx, plan, slices.Sorted(maps.Keys(targets)))
	}
	return plan, targets
}

type holding struct {
	replicas int
	bytes    int64
}

func (h holding) plus(bytes int64) holding { return holding{h.replicas + 1, h.bytes + bytes} }

func (h holding) words(sized bool) string {
	if !sized || h.replicas == 0 {
		return human.Plural(h.replicas, "replica")
	}
	return human.Plural(h.replicas, "replica") + ", " + human.Bytes(h.bytes)
}

func (s *survey) warnOfDisks(plan *change.Plan, grows func(id int32) bool) {
	var unchecked []int32
	for _, broker := range s.Brokers {
		if _, known := s.loads[broker.ID].FullestVolume(); !known && grows(broker.ID) {
			unchecked = append(unchecked, broker.ID)
		}
	}
	switch {
	case !s.sized:
		plan.Warnf("No broker reports its disks, so the plan goes by the number of replicas, and free space is not checked.")
	case len(unchecked) > 0:
		plan.Warnf("Free space is not checked on %s: brokers report it from Kafka 3.3 on.", brokersNamed(unchecked))
	}
}

func (s *survey) warnOfTopics(ctx context.Context, plan *change.Plan, names []string) {
	const remote = "remote.storage.enable"
	configs, _ := s.c.Kafka.TopicConfigs(ctx, names, remote) // the sizes are right without it
	var internal, tiered []string
	for _, name := range names {
		if topic, _ := s.Topic(name); topics.RefuseInternal(topic, "") != nil || name == "__remote_log_metadata" {
			internal = append(internal, name)
		}
		if slices.ContainsFunc(configs[name], func(c kafka.Setting) bool { return c.Name == remote && c.Value == "true" }) {
			tiered = append(tiered, name)
		}
	}
	if len(internal) > 0 {
		plan.Warnf("Kafka's own state moves too (%s): groups and transactions pause briefly where the leader changes.",
			change.Some(internal))
	}
	if len(tiered) > 0 {
		plan.Warnf("Only the local part of a tiered topic is copied and counted: %s.", change.Some(tiered))
	}
}

// warnOf adds clauses, which an [topics.IncompleteError] may repeat, as sentences.
func warnOf(plan *change.Plan, clauses []string) {
	for _, clause := range clauses {
		plan.Warnf("%s.", strings.ToUpper(clause[:1])+clause[1:])
	}
}

func (s *survey) unreadClause() []string {
	if len(s.unread) == 0 {
		return nil
	}
	return []string{fmt.Sprintf("the brokers did not give the partitions of %s", topics.Named(s.unread))}
}

// takeUp adds to the targets the moves under way that pass a test.
func (s *survey) takeUp(targets topics.Assignment, wanted func(kafka.Move) bool) {
	for _, p := range s.partitions {
		if move, moving := s.Moves[p.TopicPartition]; moving && wanted(move) {
			targets.Set(p.TopicPartition, move.To())
		}
	}
}

// Throttle plans to set the rate of the moves that are under way, whoever started them.
func Throttle(ctx context.Context, c *cluster.Cluster, options Options) (*topics.MovePlan, error) {
	if options.Throttle == 0 {
		return nil, change.InputErrorf("give a rate; to let the moves run freely, give a high one such as 10GB")
	}
	s, err := takeSurvey(ctx, c, options)
	if err != nil {
		return nil, err
	}
	targets := topics.Assignment{}
	s.takeUp(targets, func(kafka.Move) bool { return true })
	return topics.PlanMoves(ctx, c, change.New(c, "Throttle the moves of %s", topics.Named(s.options.Topics)), s.Arrangement, topics.Moves{
		Topics: s.options.Topics, Targets: targets, Sizes: s.sizes, Throttle: options.Throttle,
		Needless: "No partition of a topic that you may describe is moving.",
	})
}
