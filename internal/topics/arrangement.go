package topics

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"kwhere/internal/change"
	"kwhere/internal/cluster"
	"kwhere/internal/explain/evidence"
	"kwhere/kafka"
)

// Arrangement is where the replicas of some topics are, and what is moving.
type Arrangement struct {
	kafka.Topology
	// Moves are those of the whole cluster, even in topics that the user may not describe.
	Moves map[kafka.TopicPartition]kafka.Move
}

// ReadArrangement reads the named topics, or all. A named one that is missing or denied is an error.
func ReadArrangement(ctx context.Context, c *cluster.Cluster, names ...string) (Arrangement, error) {
	moves, err := readMoves(ctx, c)
	if err != nil {
		return Arrangement{}, err
	}
	topology, err := liveTopics(ctx, c, names)
	return Arrangement{topology, moves}, err
}

func readMoves(ctx context.Context, c *cluster.Cluster) (map[kafka.TopicPartition]kafka.Move, error) {
	if err := c.Kafka.Supports(ctx, kafka.FeatureReassignments); err != nil {
		return nil, err
	}
	all, err := c.Kafka.Moves(ctx)
	moves := make(map[kafka.TopicPartition]kafka.Move, len(all))
	for _, move := range all {
		moves[move.TopicPartition] = move
	}
	return moves, err
}

// liveTopics is [cluster.Cluster.LiveTopic] for the named topics, or all.
func liveTopics(ctx context.Context, c *cluster.Cluster, names []string) (kafka.Topology, error) {
	overview, err := c.Overview(ctx, names...)
	if err := cmp.Or(overview.BrokersErr, err); err != nil {
		return kafka.Topology{}, err
	}
	for _, name := range names {
		switch topic, found := overview.Topic(name); {
		case !found || errors.Is(topic.Err, kafka.ErrNotFound):
			return kafka.Topology{}, c.WithSuggestions(ctx, name, kafka.ErrNotFound)
		case topic.Err != nil:
			return kafka.Topology{}, topic.Err
		}
	}
	return overview.Topology, nil
}

// survivingTopics reads the named topics, or all, and leaves out those that it cannot: one may be deleted during a long move.
func survivingTopics(ctx context.Context, c *cluster.Cluster, names []string) (kafka.Topology, error) {
	overview, err := c.Overview(ctx, names...)
	overview.Topics = slices.DeleteFunc(overview.Topics, func(topic kafka.Topic) bool { return topic.Err != nil })
	return overview.Topology, cmp.Or(overview.BrokersErr, err)
}

// SortedMoves returns the moves that pass a test.
func (a Arrangement) SortedMoves(keep func(kafka.Move) bool) []kafka.Move {
	moves := slices.DeleteFunc(slices.Collect(maps.Values(a.Moves)), func(move kafka.Move) bool { return !keep(move) })
	slices.SortFunc(moves, func(x, y kafka.Move) int { return x.Compare(y.TopicPartition) })
	return moves
}

// numbersOf groups partitions by their topic.
func numbersOf(moves []kafka.Move) map[string][]int32 {
	numbers := map[string][]int32{}
	for _, move := range moves {
		numbers[move.Topic] = append(numbers[move.Topic], move.Partition)
	}
	return numbers
}

func namesIn[T any](byTopic map[string]T) []string { return slices.Sorted(maps.Keys(byTopic)) }

// Named is "topic a", "topics a and b" or, for no names, "all topics".
func Named(names []string) string {
	if len(names) == 0 {
		return "all topics"
	}
	return evidence.Named("topic", names, change.MaxNamed)
}

// changeEach sends one change for each topic, a few at a time, and counts those that were made. After a failure it sends no
// more, and lets those that were sent end, so that their outcome is known.
func changeEach[T any](byTopic map[string]T, send func(topic string, value T) error) (made int, err error) {
	const atOnce = 8
	var sending errgroup.Group
	var succeeded atomic.Int32
	var failed atomic.Bool
	sending.SetLimit(atOnce)
	for _, topic := range namesIn(byTopic) {
		sending.Go(func() error {
			if failed.Load() {
				return nil
			}
			if err := send(topic, byTopic[topic]); err != nil {
				failed.Store(true)
				return err
			}
			succeeded.Add(1)
			return nil
		})
	}
	err = sending.Wait()
	return int(succeeded.Load()), err
}
