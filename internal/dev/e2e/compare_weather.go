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

// weather is what befalls a question.
type weather string

const (
	calm         weather = "calm"
	shortReplies weather = "short replies"   // cut at any byte after their first batch, as a broker's limits do
	fromFollower weather = "from a follower" // the brokers' replica selector sends the client there

	quota             weather = "quota"
	emptyAtFirst      weather = "empty at first"
	errorsAtFirst     weather = "errors at first"
	lostConnections   weather = "lost connections"
	leaderChanges     weather = "leader changes"
	storeSlowAtFirst  weather = "store slow at first"
	storeFailsAtFirst weather = "store fails at first"

	emptyForGood      weather = "empty for good" // one partition, from some offset on
	errorsForGood     weather = "errors for good"
	storeSlowForGood  weather = "store slow for good"
	storeFailsForGood weather = "store fails for good"
)

// healthy weather is no excuse for anything less than the whole answer.
func (w weather) healthy() bool { return w == calm || w == shortReplies || w == fromFollower }

// lasts reports that no patience outlasts the weather.
func (w weather) lasts() bool {
	return w == emptyForGood || w == errorsForGood || w == storeSlowForGood || w == storeFailsForGood
}

// spoilsLookups reports that the weather may keep a reader from learning where any partition starts and ends.
func (w weather) spoilsLookups() bool {
	return w.lasts() || w == errorsAtFirst || w == lostConnections || w == leaderChanges || w == storeFailsAtFirst
}

// touchesTopic reports that all who read the topic at the time have this weather.
func (w weather) touchesTopic() bool {
	return slices.Contains([]weather{leaderChanges, storeSlowAtFirst, storeFailsAtFirst, storeSlowForGood, storeFailsForGood}, w)
}

func drawWeather(r *rand.Rand, plan topicPlan, follow bool) weather {
	if follow && plan.followWeather != calm {
		return plan.followWeather
	}
	skies := []weather{shortReplies, shortReplies, errorsAtFirst, lostConnections}
	add := func(possible bool, more ...weather) {
		if possible {
			skies = append(skies, more...)
		}
	}
	// A broker's empty reply for a compacted partition on its own disk means that nothing is left. The proxy must not forge that.
	add(!plan.compacted, emptyAtFirst)
	add(!plan.compacted && !follow, emptyForGood)
	add(!follow, quota, errorsForGood)
	add(plan.replicas > 1, fromFollower)
	add(plan.replicas > 1 && !follow, leaderChanges, leaderChanges)
	add(plan.tiered && !follow, storeSlowAtFirst, storeSlowAtFirst, storeFailsAtFirst, storeSlowForGood,
		storeSlowForGood, storeFailsForGood)
	if r.IntN(5) < 3 {
		return calm
	}
	return pick(r, skies...)
}

// during keeps up a weather of the whole topic while questions are asked.
func (d *drawnTopic) during(t *testing.T, sky weather, ask func()) {
	var running sync.WaitGroup
	defer running.Wait()
	ctx, stop := context.WithCancel(t.Context())
	defer stop()

	switch sky {
	case leaderChanges:
		running.Go(func() { d.moveLeaders(ctx, t) })
	case storeSlowAtFirst, storeSlowForGood, storeFailsAtFirst, storeFailsForGood:
		store := d.storeOf(t, d.name)
		defer store.mend(t)
		if sky == storeSlowAtFirst || sky == storeSlowForGood {
			store.slow(t, 600*time.Millisecond)
		} else {
			store.fail(t)
		}
		if !sky.lasts() {
			before := store.troubledReads()
			running.Go(func() { mendAfterTrouble(ctx, t, store, before) })
		}
	}
	ask()
}

// mendAfterTrouble lets the trouble last for over a second from when a reader first meets it.
func mendAfterTrouble(ctx context.Context, t *testing.T, store remoteStore, before int) {
	for store.troubledReads() == before && pause(ctx, 50*time.Millisecond) {
	}
	if pause(ctx, 1200*time.Millisecond) {
		store.mend(t)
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
		request := patiently(t) // one that is cut short could still take effect later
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
