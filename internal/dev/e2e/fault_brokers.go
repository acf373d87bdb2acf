package e2e

import (
	"context"
	"slices"
	"sync"
	"testing"

	"go.uber.org/goleak"

	joined "kwhere/internal/cluster"
	"kwhere/internal/config"
	"kwhere/internal/live"
	"kwhere/internal/topics"
	"kwhere/kafka/producer"
	"kwhere/zkmeta"
)

func (s faults) OneSessionOutlastsTheServers(t *testing.T) {
	before, brokers := goleak.IgnoreCurrent(), goleak.IgnoreAnyFunction("os/exec.(*Cmd).Wait")
	t.Cleanup(func() {
		eventually(t, func() error { return goleak.Find(before, brokers) })
	})
	session := s.startSession(t, nil)
	session.runFeeds(t)
	faults := []func(*testing.T){session.freezeALeader, session.killTheController, session.killAllBrokers}
	if !s.kraft() {
		// To a client, a clean stop is the same under KRaft.
		faults = append(faults, session.restartEachBroker, session.loseZooKeeper)
	}
	for _, fault := range faults {
		fault(t)
		s.heal(t)
		session.awaitHealth(t)
	}
	session.finish(t)
}

// runFeeds does the explorer's polling in this process too, where a leaked goroutine or a data race shows.
func (s *session) runFeeds(t *testing.T) {
	settings := config.Settings{SecurityProtocol: "PLAINTEXT"}
	settings.Kafka.Brokers, settings.ZooKeeper.Connect = s.Brokers, s.ZooKeeper
	opened, err := joined.Open(settings)
	must(t, err)
	t.Cleanup(opened.Close)
	feeds := live.New(opened, func() {})
	activity := topics.NewActivity(feeds)
	var running sync.WaitGroup
	for _, run := range []func(context.Context){feeds.Run, topics.NewTopic(feeds, s.topic).Run, activity.PollRates, activity.PollSizes} {
		running.Go(func() { run(t.Context()) })
	}
	t.Cleanup(running.Wait)
}

func (s *session) awaitLeadersOtherThan(t *testing.T, broker int32) {
	t.Helper()
	s.producer.until(t, func(now producer.Snapshot) bool {
		return !slices.ContainsFunc(now.Partitions, func(p producer.Partition) bool { return p.Leader == broker })
	})
}

func (s *session) freezeALeader(t *testing.T) {
	victim := s.activeController(t)%3 + 1
	must(t, s.Freeze(int(victim)))
	s.checkKeys()
	s.awaitLeadersOtherThan(t, victim)
	s.awaitProgress(t)
	s.explorer.waitFor("2 brokers up, 1 down", "under-replicated")
}

func (s *session) killTheController(t *testing.T) {
	victim := s.activeController(t)
	checkZnodes := func() {}
	if !s.kraft() {
		checkZnodes = s.watchDeathOf(t, victim)
	}
	must(t, s.Kill(int(victim)))
	s.awaitLeadersOtherThan(t, victim)
	s.awaitProgress(t)
	s.explorer.waitFor("2 brokers up, 1 down", "under-replicated")
	checkZnodes()
}

// watchDeathOf returns a check that ZooKeeper's watches have told of the controller's death.
func (s *session) watchDeathOf(t *testing.T, victim int32) (check func()) {
	client, _ := openZnodes(t, s.ZooKeeper)
	cluster := watchZnodes(t, client.Watch)
	topic := watchZnodes(t, func(ctx context.Context, deliver func(zkmeta.Topic, error)) { client.WatchTopic(ctx, s.topic, deliver) })
	before := cluster.until(t, "the controller", func(now zkmeta.Topology) bool { return now.Controller.ID == victim })
	led := victim - 1
	topic.until(t, "the first leader", func(now zkmeta.Topic) bool {
		return len(now.Partitions) == 3 && now.Partitions[led].State.Leader == victim
	})
	return func() {
		defer client.Close()
		cluster.until(t, "two brokers and a new controller", func(now zkmeta.Topology) bool {
			return len(now.Brokers) == 2 && now.Controller.ID > 0 && now.Controller.ID != victim &&
				now.Controller.Epoch > before.Controller.Epoch
		})
		topic.until(t, "the failover", func(now zkmeta.Topic) bool {
			state := now.Partitions[led].State
			return state.Leader > 0 && state.Leader != victim && !slices.Contains(state.ISR, victim) &&
				state.LeaderEpoch > 0 && state.PartitionEpoch > 0
		})
	}
}

func (s *session) killAllBrokers(t *testing.T) {
	for broker := range 3 {
		must(t, s.Kill(broker+1))
	}
	if s.kraft() {
		s.explorer.waitForRow(`no broker answers(?s:.*)stale, \S+ s old`)
	} else {
		s.explorer.waitFor("no broker answers", "this is ZooKeeper's view")
		s.explorer.waitForRow(`offsets, owners and lag are \S+ s old(?s:.*)2 \S+ 3 1 2 `)
	}
	s.checkKeys()
}

func (s *session) restartEachBroker(t *testing.T) {
	for broker := range 3 {
		must(t, s.Stop(stepContext(t), broker+1))
		s.awaitProgress(t)
		s.heal(t)
	}
}

// loseZooKeeper lasts until kwhere gives its session up. The brokers' shorter ones have run out by then.
// Writes may stall meanwhile, since brokers cannot change an ISR without ZooKeeper.
func (s *session) loseZooKeeper(t *testing.T) {
	must(t, s.FreezeZooKeeper())
	s.explorer.waitFor("zk lost", "this is the brokers' view alone")
	s.checkKeys()
	must(t, s.ThawZooKeeper())
	s.explorer.waitFor("zk /kafka")
}
