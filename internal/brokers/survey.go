// Package brokers plans changes to a whole cluster: to drain brokers, to balance them, and to change the pace of all moves.
// Package placement chooses the replicas' places, and package topics makes, throttles and follows the moves.
package brokers

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"kwhere/internal/brokers/placement"
	"kwhere/internal/change"
	"kwhere/internal/cluster"
	"kwhere/internal/explain/evidence"
	"kwhere/internal/topics"
	"kwhere/kafka"
)

// DefaultThrottle leaves most of a gigabit link to the clients.
const DefaultThrottle = "50MiB"

// Options are what every plan takes.
type Options struct {
	// Topics confine the plan. None stands for all.
	Topics []string
	// Exclude are brokers that neither get replicas nor, in a balance, give any.
	Exclude []int32
	// Throttle is as in [topics.Placement].
	Throttle int64
}

// survey is the cluster as a plan finds it.
type survey struct {
	topics.Arrangement
	options    Options
	c          *cluster.Cluster
	partitions []kafka.Partition
	loads      map[int32]cluster.Load
	// sizes lacks the partitions that no broker has reported.
	sizes map[kafka.TopicPartition]int64
	// sized says that some broker has reported its disks.
	sized bool
	// hidden has, by broker, the topics on its disks that the user may not describe.
	hidden map[int32][]string
	// unread are the topics that the brokers list without their partitions.
	unread []string
	// doubted words the ids that the user gave and that may be no broker's.
	doubted []string
}

func takeSurvey(ctx context.Context, c *cluster.Cluster, options Options) (*survey, error) {
	if slices.Contains(options.Topics, "") {
		return nil, change.InputErrorf("a topic's name is empty")
	}
	options.Topics = slices.Compact(slices.Sorted(slices.Values(options.Topics)))
	layout, err := topics.ReadArrangement(ctx, c, options.Topics...)
	if err != nil {
		return nil, err
	}
	dirs, _ := c.Kafka.LogDirs(ctx, layout.Brokers) // a broker that does not answer has none, which the plan says
	s := newSurvey(layout, dirs, options)
	s.c = c
	if err := s.checkIDs(ctx, options.Exclude); err != nil {
		return nil, err
	}
	if len(options.Topics) == 0 {
		s.hidden, err = hiddenTopics(ctx, c, layout.Topology, dirs)
	}
	return s, errors.Join(err, ctx.Err())
}

// newSurvey has what follows from the partitions and the disks alone.
func newSurvey(layout topics.Arrangement, dirs []kafka.LogDir, options Options) *survey {
	s := &survey{Arrangement: layout, options: options, loads: map[int32]cluster.Load{}, sized: len(dirs) > 0}
	for _, load := range cluster.Loads(layout.Topology, dirs) {
		s.loads[load.ID] = load
	}
	for _, topic := range layout.Topics {
		s.partitions = append(s.partitions, topic.Partitions...)
		if topic.Err != nil {
			s.unread = append(s.unread, topic.Name)
		}
	}
	// A new replica copies the leader's log. Without the leader's answer, the largest copy is the best guess.
	s.sizes = map[kafka.TopicPartition]int64{}
	for _, dir := range dirs {
		for _, replica := range dir.Replicas {
			s.sizes[replica.TopicPartition] = max(s.sizes[replica.TopicPartition], replica.Bytes)
		}
	}
	maps.Copy(s.sizes, cluster.Sizes(layout.Topology, dirs))
	return s
}

// checkIDs tells a broker that is down and empty from a mistyped id. Before Kafka 4.0 nothing does, and such an id is only doubted.
func (s *survey) checkIDs(ctx context.Context, ids []int32) error {
	unseen := slices.DeleteFunc(slices.Clone(ids), func(id int32) bool { _, seen := s.loads[id]; return seen })
	if len(unseen) == 0 {
		return nil
	}
	fenced, err := s.c.Kafka.FencedBrokers(ctx)
	for _, id := range unseen {
		switch {
		case errors.Is(err, errors.ErrUnsupported):
			s.doubted = append(s.doubted, s.notSeen(id)+": it is down, or the id is mistyped, which Kafka tells only from 4.0 on")
		case err != nil:
			return fmt.Errorf("%s, and the brokers that are down cannot be listed: %w", s.notSeen(id), err)
		case !slices.ContainsFunc(fenced, func(b kafka.Broker) bool { return b.ID == id }):
			return fmt.Errorf("%s, nor is it registered as one that is down: check the id", s.notSeen(id))
		}
	}
	return nil
}

func (s *survey) notSeen(id int32) string {
	live := make([]int32, len(s.Brokers))
	for i, broker := range s.Brokers {
		live[i] = broker.ID
	}
	where := "a topic that you may describe"
	if len(s.options.Topics) > 0 {
		where = topics.Named(s.options.Topics)
	}
	return fmt.Sprintf("broker %d is not among the live brokers (%s), and holds no replica of %s", id, evidence.Some(live, 12), where)
}

// disksKnown reports a live broker that has listed all its replicas.
func (s *survey) disksKnown(id int32) bool {
	return len(s.loads[id].Dirs) > 0 && s.loads[id].FailedDirs() == 0
}

// unfit are the live brokers that have a failed disk, or are silent about their disks while others are not.
func (s *survey) unfit() (ids []int32) {
	for _, broker := range s.Brokers {
		if s.sized && !s.disksKnown(broker.ID) && !slices.Contains(s.options.Exclude, broker.ID) {
			ids = append(ids, broker.ID)
		}
	}
	return ids
}

// destination is where a partition will be once any move of it has ended.
func (s *survey) destination(p kafka.Partition) []int32 {
	if move, moving := s.Moves[p.TopicPartition]; moving {
		return move.To()
	}
	return p.Replicas
}

// input describes the cluster for package placement. Partitions that are moving are pinned, as are those that pass a test.
func (s *survey) input(pinned func(kafka.Partition) bool) (brokers []placement.Broker, partitions []placement.Partition) {
	closed := slices.Concat(s.unfit(), s.options.Exclude)
	for _, b := range s.Brokers {
		load := s.loads[b.ID]
		brokers = append(brokers,
			placement.Broker{ID: b.ID, Rack: b.Rack, Closed: slices.Contains(closed, b.ID), Capacity: Capacity(load), Room: s.room(load)})
	}
	for _, p := range s.partitions {
		_, moving := s.Moves[p.TopicPartition]
		partitions = append(partitions,
			placement.Partition{Topic: p.Topic, Replicas: s.destination(p), Bytes: s.sizes[p.TopicPartition], Pinned: moving || pinned(p)})
	}
	return brokers, partitions
}

// Capacity is what a balance weighs a broker's bytes by, if all brokers have one. Otherwise it is not above 0.
func Capacity(load cluster.Load) int64 {
	if len(load.Dirs) != 1 { // several may share a volume, and nothing says which
		return 0
	}
	return load.Dirs[0].Capacity
}

// room is what may be copied to a broker: up to 90% of each volume, or a hundredth of what is free on a fuller one,
// less what moves under way have yet to bring.
func (s *survey) room(load cluster.Load) (room int64) {
	const sameVolume = 16 << 20 // by how much the free space of one volume may change between two readings
	for i, dir := range load.Dirs {
		if dir.Capacity <= 0 || dir.Free > placement.Unlimited/1024 { // too old to tell, or a file system without limit
			return placement.Unlimited
		}
		if !slices.ContainsFunc(load.Dirs[:i], func(other kafka.LogDir) bool {
			return other.Capacity == dir.Capacity && max(other.Free-dir.Free, dir.Free-other.Free) < sameVolume
		}) {
			room += max(dir.Free-dir.Capacity/10, dir.Free/100)
		}
		for _, replica := range dir.Replicas {
			if slices.Contains(s.Moves[replica.TopicPartition].Adding, load.ID) && !replica.Future {
				room += min(replica.Bytes, s.sizes[replica.TopicPartition])
			}
		}
	}
	if len(load.Dirs) == 0 {
		return placement.Unlimited
	}
	for which, move := range s.Moves {
		if slices.Contains(move.Adding, load.ID) {
			room -= s.sizes[which]
		}
	}
	return max(room, 0)
}

func brokersNamed(ids []int32) string { return evidence.Named("broker", ids, change.MaxNamed) }
