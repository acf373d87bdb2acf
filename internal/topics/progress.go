package topics

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"kwhere/internal/change"
	"kwhere/internal/cluster"
	"kwhere/internal/text/human"
	"kwhere/internal/wait"
	"kwhere/kafka"
)

// Reassignment follows the moves of some topics, or of all.
type Reassignment struct {
	c *cluster.Cluster
	// topics is empty for all.
	topics []string
	// targets is nil if someone else started the moves.
	targets Assignment
	// reordered are the partitions that keep their brokers, so that only the order shows the change. They are sorted.
	reordered []kafka.TopicPartition
	verdict   func(context.Context) (string, error)

	// byPartition says that the topics only confine it: it awaits just its targets, and clears just their throttle.
	// With sweeps, it also clears what other finished moves have left.
	byPartition, sweeps bool
	// standing and rates are what was there before this run set its throttle, and is there again afterwards.
	standing map[string]replicaLists
	rates    map[int32]brokerRate
}

// Follow returns a topic's reassignment, whoever started it.
func Follow(c *cluster.Cluster, topic string) *Reassignment {
	return &Reassignment{c: c, topics: []string{topic}}
}

// FollowAll returns the moves of the named topics, or of all, whoever started them. It takes a throttle for its
// own only if that has the pattern of a move.
func FollowAll(c *cluster.Cluster, topics ...string) *Reassignment {
	return &Reassignment{c: c, topics: topics, byPartition: true, sweeps: true}
}

// Succeeding returns a copy that also finishes the work of an earlier reassignment, which may be nil.
func (r *Reassignment) Succeeding(earlier *Reassignment) *Reassignment {
	next := *r
	if earlier == nil {
		return &next
	}
	next.sweeps, next.targets = r.sweeps || earlier.sweeps, Assignment{}
	next.rates, next.standing = map[int32]brokerRate{}, map[string]replicaLists{}
	for _, from := range []*Reassignment{earlier, r} {
		for _, p := range from.targets.partitions() {
			next.targets.Set(p, from.targets[p.Topic][p.Partition])
		}
	}
	for _, from := range []*Reassignment{r, earlier} { // the earlier one saw what was there first
		maps.Copy(next.rates, from.rates)
		maps.Copy(next.standing, from.standing)
	}
	next.topics = slices.Compact(slices.Sorted(slices.Values(slices.Concat(r.topics, earlier.topics))))
	if len(r.topics) == 0 || len(earlier.topics) == 0 {
		next.topics = nil
	}
	if next.verdict == nil {
		next.verdict = earlier.verdict
	}
	return &next
}

// Scope is "topic a" or "any topic".
func (r *Reassignment) Scope() string {
	if len(r.topics) == 0 {
		return "any topic"
	}
	return Named(r.topics)
}

// scope returns the test of whether a topic is among ours.
func (r *Reassignment) scope() func(topic string) bool {
	named := make(map[string]bool, len(r.topics))
	for _, topic := range r.topics {
		named[topic] = true
	}
	return func(topic string) bool { return len(named) == 0 || named[topic] }
}

// IncompleteError says that the moves have ended, and that what they were for is not known to be reached.
type IncompleteError struct{ Reasons []string }

func (e IncompleteError) Error() string { return strings.Join(e.Reasons, "; ") }

// Progress is a reassignment at one moment.
type Progress struct {
	// Copies is empty once nothing moves.
	Copies []Copy
	// Throttled says that a move is throttled or, if nothing moves, that a throttle is left.
	Throttled bool
}

// Copy is a move, and how many bytes its new replicas have and need. Both are [cluster.Unknown] if they cannot be read.
type Copy struct {
	kafka.Move
	Copied, Total int64
}

// String is a line such as "2 partitions moving, 1 MiB of 8 MiB copied, throttled".
func (p Progress) String() string {
	text := human.Plural(len(p.Copies), "partition") + " moving"
	var copied, total int64
	for _, c := range p.Copies {
		copied, total = copied+c.Copied, total+c.Total
	}
	if total > 0 && !slices.ContainsFunc(p.Copies, func(c Copy) bool { return c.Total == cluster.Unknown }) {
		text += fmt.Sprintf(", %s of %s copied", human.Bytes(copied), human.Bytes(total))
	}
	if p.Throttled {
		text += ", throttled"
	}
	return text
}

// Progress asks the controller what is moving, and the brokers how far it is.
func (r *Reassignment) Progress(ctx context.Context) (Progress, error) {
	layout, moves, err := r.awaited(ctx)
	if err != nil {
		return Progress{}, err
	}
	now, err := readThrottles(ctx, r.c, layout) // a user who may not read them cannot have set them
	if len(moves) == 0 {
		return Progress{Throttled: len(r.clearable(now)) > 0}, err
	}
	var progress Progress
	for topic, numbers := range numbersOf(moves) {
		entries := now.lists[topic].byPartition()
		progress.Throttled = progress.Throttled || slices.ContainsFunc(numbers, func(n int32) bool { return len(entries[n].brokers()) > 0 })
	}
	dirs, _ := r.c.Kafka.LogDirs(ctx, layout.Brokers, layout.Topics...) // what is missing shows as unknown
	sizes, copied := cluster.Sizes(layout.Topology, dirs), map[kafka.TopicPartition]int64{}
	for _, dir := range dirs {
		for _, replica := range dir.Replicas {
			if !replica.Future && slices.Contains(layout.Moves[replica.TopicPartition].Adding, dir.Broker) {
				copied[replica.TopicPartition] += min(replica.Bytes, sizes[replica.TopicPartition])
			}
		}
	}
	for _, move := range moves {
		if size, sized := sizes[move.TopicPartition]; sized {
			progress.Copies = append(progress.Copies, Copy{move, copied[move.TopicPartition], size * int64(len(move.Adding))})
		} else {
			progress.Copies = append(progress.Copies, Copy{move, cluster.Unknown, cluster.Unknown})
		}
	}
	return progress, nil
}

// awaited returns the moves that must end before Finish. On a large cluster it reads only their topics.
func (r *Reassignment) awaited(ctx context.Context) (layout Arrangement, moves []kafka.Move, err error) {
	layout.Moves, err = readMoves(ctx, r.c)
	if err != nil {
		return layout, nil, err
	}
	inScope, planned := r.scope(), r.byPartition && r.targets != nil
	moves = layout.SortedMoves(func(m kafka.Move) bool { return inScope(m.Topic) && (!planned || r.targets.has(m.TopicPartition)) })
	switch {
	case len(r.topics) > 0 && !planned:
		layout.Topology, err = liveTopics(ctx, r.c, r.topics)
	case len(moves) > 0:
		layout.Topology, err = survivingTopics(ctx, r.c, namesIn(numbersOf(moves)))
	default:
		layout.Topology, err = survivingTopics(ctx, r.c, r.topics)
	}
	return layout, moves, err
}

// Await reports the progress until nothing moves, and then calls Finish. Since brokers restart during long moves, it
// gives up only on a missing topic, on a denial, or if its very first look at someone else's moves fails.
func (r *Reassignment) Await(ctx context.Context, report func(Progress, error)) (string, error) {
	backoff := wait.Backoff{Min: 200 * time.Millisecond, Max: 2 * time.Second}
	for polls := 1; ; polls++ {
		progress, err := r.Progress(ctx)
		switch {
		case ctx.Err() != nil:
			return "", fmt.Errorf("interrupted, but the moves go on; %s", r.Hint())
		case errors.Is(err, kafka.ErrNotFound), errors.Is(err, kafka.ErrDenied), err != nil && polls == 1 && len(r.targets) == 0:
			return "", err
		case err == nil && len(progress.Copies) == 0:
			return r.Finish(ctx)
		}
		report(progress, err)
		wait.Sleep(ctx, backoff.Delay(polls))
	}
}

// Hint names the command that resumes the waiting.
func (r *Reassignment) Hint() string {
	return r.watchCommand() + " waits for the end and clears any throttle"
}

// Finish is for when nothing moves any more. It clears the throttle, and checks that the replicas have arrived.
// An [IncompleteError] comes with a result.
func (r *Reassignment) Finish(ctx context.Context) (string, error) {
	if r.targets == nil {
		return r.unthrottleAfter(ctx, fmt.Sprintf("No partition of %s is moving.", r.Scope()))
	}
	var result string
	if len(r.targets) > 0 {
		var err error
		result, err = r.finishTargets(ctx)
		if err != nil {
			return "", err
		}
	}
	if r.verdict == nil {
		return result, nil
	}
	verdict, err := r.verdict(ctx)
	return strings.TrimSpace(result + " " + verdict), err
}

func (r *Reassignment) finishTargets(ctx context.Context) (string, error) {
	names := namesIn(r.targets)
	result, err := r.unthrottleAfter(ctx, fmt.Sprintf("The replicas of %s are in place.", Named(names)))
	if err != nil {
		return "", err
	}
	var topology kafka.Topology
	var misplaced error // tells more than the error of the read-back
	err = change.ReadBack(ctx, r.c, func() error {
		topology, misplaced = survivingTopics(ctx, r.c, names)
		if misplaced == nil {
			misplaced = r.checkArrived(topology)
		}
		return misplaced
	})
	if err != nil {
		return "", misplaced
	}
	for _, topic := range topology.Topics {
		if slices.ContainsFunc(topic.Partitions, func(p kafka.Partition) bool { return !hasPreferredLeader(p) }) {
			return result + fmt.Sprintf(" Some partitions are not on their preferred leader: run '%s'.", r.command("elect", "elect")), nil
		}
	}
	return result, nil
}

func (r *Reassignment) checkArrived(topology kafka.Topology) error {
	for _, which := range r.targets.partitions() {
		to := r.targets[which.Topic][which.Partition]
		p, exists := topology.Partition(which)
		if !exists || slices.Equal(p.Replicas, to) {
			continue
		}
		_, reordered := slices.BinarySearchFunc(r.reordered, which, kafka.TopicPartition.Compare)
		if reordered || !sameBrokers(p.Replicas, to) {
			return fmt.Errorf("%s is on %s, not on %s: its move was cancelled or replaced", p, human.IDs(p.Replicas), human.IDs(to))
		}
	}
	return nil
}
