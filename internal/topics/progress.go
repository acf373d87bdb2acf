package topics

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"kwhere/internal/change"
	"kwhere/internal/cluster"
	"kwhere/internal/text/human"
	"kwhere/internal/wait"
	"kwhere/kafka"
)

// Reassignment follows the moves of one topic's partitions.
type Reassignment struct {
	c     *cluster.Cluster
	topic string
	// targets is empty if someone else started them.
	targets map[int32][]int32
	// reordered are the partitions that keep their brokers, so that only the order shows the change.
	reordered []int32
}

// Follow returns a topic's reassignment, whoever started it.
func Follow(c *cluster.Cluster, topic string) *Reassignment { return &Reassignment{c: c, topic: topic} }

// Topic is the topic's name.
func (r *Reassignment) Topic() string { return r.topic }

// Progress is a reassignment at one moment.
type Progress struct {
	// Copies is empty once nothing moves.
	Copies []Copy
	// Throttled says that some of the topic's replicas are listed for throttling.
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
	topic, topology, moves, err := topicWithMoves(ctx, r.c, r.topic)
	if err != nil {
		return Progress{}, err
	}
	lists, _ := throttledReplicas(ctx, r.c, r.topic) // a user who may not read them cannot have set them
	progress := Progress{Throttled: lists.brokers() != nil}
	if len(moves) == 0 {
		return progress, nil
	}
	dirs, _ := r.c.Kafka.LogDirs(ctx, topology.Brokers, topic) // what is missing shows as unknown
	sizes, copied := cluster.Sizes(topology, dirs), map[int32]int64{}
	for _, dir := range dirs {
		for _, replica := range dir.Replicas {
			if replica.Topic == r.topic && !replica.Future && slices.Contains(moves[replica.Partition].Adding, dir.Broker) {
				copied[replica.Partition] += min(replica.Bytes, sizes[replica.TopicPartition])
			}
		}
	}
	for _, p := range topic.Partitions {
		move, moving := moves[p.Partition]
		if size, sized := sizes[p.TopicPartition]; moving && sized {
			progress.Copies = append(progress.Copies, Copy{move, copied[p.Partition], size * int64(len(move.Adding))})
		} else if moving {
			progress.Copies = append(progress.Copies, Copy{move, cluster.Unknown, cluster.Unknown})
		}
	}
	return progress, nil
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
	return watchCommand(r.topic) + " waits for the end and clears any throttle"
}

// Finish is for when nothing moves any more. It clears the throttle, and checks that the replicas have arrived.
func (r *Reassignment) Finish(ctx context.Context) (string, error) {
	if len(r.targets) == 0 {
		return unthrottleAfter(ctx, r.c, r.topic, fmt.Sprintf("No partition of topic %s is moving.", r.topic))
	}
	result, err := unthrottleAfter(ctx, r.c, r.topic, fmt.Sprintf("The replicas of topic %s are in place.", r.topic))
	if err != nil {
		return "", err
	}
	var topic kafka.Topic
	var misplaced error // tells more than the error of the read-back
	err = change.ReadBack(ctx, r.c, func() error {
		topic, misplaced = r.checkArrived(ctx)
		return misplaced
	})
	if err != nil {
		return "", misplaced
	}
	if slices.ContainsFunc(topic.Partitions, func(p kafka.Partition) bool { return !hasPreferredLeader(p) }) {
		result += fmt.Sprintf(" Some partitions are not on their preferred leader: run 'kwhere topics elect %s'.", r.topic)
	}
	return result, nil
}

func (r *Reassignment) checkArrived(ctx context.Context) (kafka.Topic, error) {
	topic, err := r.c.Kafka.Topic(ctx, r.topic)
	for _, p := range topic.Partitions {
		to, planned := r.targets[p.Partition]
		if planned && !sameBrokers(p.Replicas, to) || slices.Contains(r.reordered, p.Partition) && !slices.Equal(p.Replicas, to) {
			return topic, fmt.Errorf("%s is on %s, not on %s: its move was cancelled or replaced", p, human.IDs(p.Replicas), human.IDs(to))
		}
	}
	return topic, err
}
