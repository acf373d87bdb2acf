package e2e

import (
	"context"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
)

// condition is how the brokers and the network behave while a question is asked.
type condition string

const (
	baseline     condition = "baseline"
	shortReplies condition = "short replies"   // cut at any byte after their first batch, as a broker's limits do
	fromFollower condition = "from a follower" // the brokers' replica selector sends the client there

	quota             condition = "quota"
	emptyAtFirst      condition = "empty at first"
	errorsAtFirst     condition = "errors at first"
	lostConnections   condition = "lost connections"
	leaderChanges     condition = "leader changes"
	storeSlowAtFirst  condition = "store slow at first"
	storeFailsAtFirst condition = "store fails at first"

	alwaysEmpty      condition = "empty throughout" // one partition, from some offset on
	alwaysErrors     condition = "errors throughout"
	storeAlwaysSlow  condition = "store slow throughout"
	storeAlwaysFails condition = "store fails throughout"
)

// healthy reports that only the whole answer is right under this condition.
func (w condition) healthy() bool { return w == baseline || w == shortReplies || w == fromFollower }

// lasts reports that the fault does not end while the question runs.
func (w condition) lasts() bool {
	return w == alwaysEmpty || w == alwaysErrors || w == storeAlwaysSlow || w == storeAlwaysFails
}

// breaksLookups reports that the condition may keep a reader from learning where any partition starts and ends.
func (w condition) breaksLookups() bool {
	return w.lasts() || w == errorsAtFirst || w == lostConnections || w == leaderChanges || w == storeFailsAtFirst
}

// touchesTopic reports that all who read the topic at the time have this condition.
func (w condition) touchesTopic() bool {
	return slices.Contains([]condition{leaderChanges, storeSlowAtFirst, storeFailsAtFirst, storeAlwaysSlow, storeAlwaysFails}, w)
}

func drawCondition(r *rand.Rand, plan topicPlan, follow bool) condition {
	if follow && plan.followCondition != baseline {
		return plan.followCondition
	}
	choices := []condition{shortReplies, shortReplies, errorsAtFirst, lostConnections}
	add := func(possible bool, more ...condition) {
		if possible {
			choices = append(choices, more...)
		}
	}
	// A broker's empty reply for a compacted partition on its own disk means that nothing is left. The proxy must not forge that.
	add(!plan.compacted, emptyAtFirst)
	add(!plan.compacted && !follow, alwaysEmpty)
	add(!follow, quota, alwaysErrors)
	add(plan.replicas > 1, fromFollower)
	add(plan.replicas > 1 && !follow, leaderChanges, leaderChanges)
	add(plan.tiered && !follow, storeSlowAtFirst, storeSlowAtFirst, storeFailsAtFirst, storeAlwaysSlow,
		storeAlwaysSlow, storeAlwaysFails)
	if r.IntN(5) < 3 {
		return baseline
	}
	return pick(r, choices...)
}

// during applies a condition to the whole topic while questions are asked.
func (d *drawnTopic) during(t *testing.T, cond condition, ask func()) {
	var running sync.WaitGroup
	defer running.Wait()
	ctx, stop := context.WithCancel(t.Context())
	defer stop()

	switch cond {
	case leaderChanges:
		running.Go(func() { d.moveLeaders(ctx, t) })
	case storeSlowAtFirst, storeAlwaysSlow, storeFailsAtFirst, storeAlwaysFails:
		store := d.storeOf(t, d.name)
		defer store.repair(t)
		if cond == storeSlowAtFirst || cond == storeAlwaysSlow {
			store.slow(t, 600*time.Millisecond)
		} else {
			store.fail(t)
		}
		if !cond.lasts() {
			before := store.faultyReads()
			running.Go(func() { repairAfterFault(ctx, t, store, before) })
		}
	}
	ask()
}

// repairAfterFault lets the fault last for over a second from when a reader first meets it.
func repairAfterFault(ctx context.Context, t *testing.T, store remoteStore, before int) {
	for store.faultyReads() == before && pause(ctx, 50*time.Millisecond) {
	}
	if pause(ctx, 1200*time.Millisecond) {
		store.repair(t)
	}
}

// pause reports whether it has waited its time, or else the context ended.
func pause(ctx context.Context, length time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(length):
		return true
	}
}

// moveLeaders hands some partitions to their next replica, again and again while the topic is being read.
func (d *drawnTopic) moveLeaders(ctx context.Context, t *testing.T) {
	for turn := 0; ctx.Err() == nil; {
		if d.asking.Load() == 0 { // elections cost the brokers much, and questions may wait long for their turn
			pause(ctx, 20*time.Millisecond)
			continue
		}
		turn++
		request := stepContext(t) // one that is cut short could still take effect later
		described := describedByFranz(t, d.brokers, d.name)
		var orders kadm.AlterPartitionAssignmentsReq
		moving := kadm.TopicsSet{}
		for i := range min(d.partitions, 6) {
			p := described.Partitions[(6*turn+i)%d.partitions]
			next := slices.Index(p.Replicas, p.Leader) + 1
			orders.Assign(d.name, p.Partition, slices.Concat(p.Replicas[next:], p.Replicas[:next]))
			moving.Add(d.name, p.Partition)
		}
		// Single partitions may be refused, as when the controller has not heard of the new order yet. The next turn moves them.
		if _, err := d.admin.AlterPartitionAssignments(request, orders); err != nil {
			t.Errorf("reordering replicas: %v", err)
		}
		if _, err := d.admin.ElectLeaders(request, kadm.ElectPreferredReplica, moving); err != nil {
			t.Errorf("electing leaders: %v", err)
		}
		pause(ctx, 600*time.Millisecond)
	}
}
