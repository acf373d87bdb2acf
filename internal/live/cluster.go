package live

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"kwhere/internal/cluster"
	"kwhere/kafka"
	"kwhere/zkmeta"
)

// detailsTimeout is how long the controller, the reassignments or the min ISRs may delay a new topology.
const detailsTimeout = 1500 * time.Millisecond

// Cluster has the feeds that several screens share.
type Cluster struct {
	*cluster.Cluster
	// State and FromZooKeeper run for as long as Run does.
	State         *Feed[State]
	FromZooKeeper *Feed[zkmeta.Topology]
	// Chroot is read once, before FromZooKeeper has its first value.
	Chroot *Feed[Chroot]
	// Readers runs while a screen calls PollReaders.
	Readers *Feed[Readers]

	wake func()
	// controllerAnswer is set while a request for the controller is in flight. Only the polls of State touch it.
	controllerAnswer chan controllerAnswer
}

// Chroot is where in ZooKeeper the cluster keeps its znodes.
type Chroot struct {
	Path string
	// Guessed says that the settings name no chroot, and kwhere found this one.
	Guessed bool
}

// State is the whole cluster's topology and health.
type State struct {
	cluster.Overview
	Controller    kafka.Controller
	ControllerErr error
	MinISR        map[string]int
	// MinISRErr is set while an under-replicated topic may be under a min ISR that could not be read.
	MinISRErr error
	// Health is in the order of Topics, and Total is its sum.
	Health     []cluster.Health
	Total      cluster.Health
	Partitions int
	// Down lists the brokers that hold replicas and are not alive.
	Down []int32
	// Absences has those, and any other broker that has gone since the first poll, by id.
	Absences map[int32]Absence

	polledAt     time.Time
	differences  Differences
	allMinISRsAt time.Time // when MinISR was last read for healthy topics too
}

// Disagreements are the lasting differences between the brokers and ZooKeeper.
func (s State) Disagreements() []string { return s.differences.Lasting() }

// New returns feeds that call wake when they change.
func New(c *cluster.Cluster, wake func()) *Cluster {
	return &Cluster{
		Cluster: c, wake: wake, Chroot: NewFeed[Chroot](wake),
		State: NewFeed[State](wake), FromZooKeeper: NewFeed[zkmeta.Topology](wake), Readers: NewFeed[Readers](wake),
	}
}

// Wake is for a model's own feeds: it tells the reader that something has changed.
func (c *Cluster) Wake() { c.wake() }

// Run keeps State and FromZooKeeper current until ctx ends.
func (c *Cluster) Run(ctx context.Context) {
	var watching sync.WaitGroup
	defer watching.Wait()
	if c.ZooKeeper != nil {
		watching.Go(func() {
			c.ZooKeeper.Watch(ctx, func(topology zkmeta.Topology, err error) {
				if err == nil {
					c.readChroot(ctx)
				}
				c.publishZooKeeper(topology, err)
			})
		})
	}
	c.State.Poll(ctx, statePace, c.readState)
}

func (c *Cluster) publishZooKeeper(stored zkmeta.Topology, err error) {
	if err != nil {
		c.FromZooKeeper.Fail(err)
		return
	}
	c.FromZooKeeper.Publish(stored, nil)
	if state := c.State.Latest(); state.Loaded() || state.Stale {
		c.State.Refresh()
	}
}

// statePace is a second, and one more for each 10,000 partitions. From
// ZooKeeper every partition costs a request, so that is ten times slower.
func statePace(last State) time.Duration {
	each := 100 * time.Microsecond
	if last.BrokersErr != nil {
		each *= 10
	}
	return time.Second + time.Duration(last.Partitions)*each
}

// readState asks the brokers. If they fail, it falls back on ZooKeeper's last topology, provided that is complete and current.
func (c *Cluster) readState(ctx context.Context, last State) (State, error) {
	state := State{Controller: last.Controller, ControllerErr: last.ControllerErr, MinISR: last.MinISR, allMinISRsAt: last.allMinISRsAt}
	if last.Brokers == nil {
		state.Controller.ID, state.ControllerErr = kafka.NoBroker, errControllerPending
	}
	stored := c.FromZooKeeper.Latest()
	topology, err := c.Kafka.Topology(ctx)
	if err != nil {
		stored = c.FromZooKeeper.Latest()
		if !stored.Loaded() || stored.Stale || stored.Value.Loading {
			return state, err
		}
		state.BrokersErr, state.ControllerErr = err, nil
		state.Controller = kafka.Controller{ID: stored.Value.Controller.ID, KRaft: stored.Value.Controller.KRaft}
		state.Topology, err = c.ZooKeeperTopology(ctx, stored.Value)
		if err != nil {
			return state, errors.Join(state.BrokersErr, err)
		}
		state.count()
		state.trackAbsences(last, time.Now())
		return state, nil
	}

	state.Topology = topology
	var details sync.WaitGroup
	details.Go(func() { c.readController(ctx, &state) })
	brief, cancel := context.WithTimeout(ctx, detailsTimeout)
	defer cancel()
	_ = c.Kafka.MarkReassignments(brief, &topology) // without it, a replica being added counts as out of sync
	c.readMinISR(ctx, &state, last)
	details.Wait()
	state.count()
	state.trackAbsences(last, time.Now())
	if stored.Loaded() && !stored.Stale && !stored.Value.Loading {
		state.differences = last.differences.Next(compareTopologies(state, stored.Value), time.Now())
	}
	return state, nil
}

// readMinISR asks about topics with a replica out of sync each time. Before Kafka 3.7
// the setting can stop a healthy topic too, so those are read at a tenth of the pace.
// A value that cannot be read again is kept.
func (c *Cluster) readMinISR(ctx context.Context, state *State, last State) {
	readAll := len(state.Topics) != len(last.Topics) || time.Since(last.allMinISRsAt) >= 10*statePace(last)
	if readAll {
		state.allMinISRsAt = time.Now()
	}
	minISR, asked := map[string]int{}, cluster.Overview{}
	var unknownMinISR []string // under-replicated, and perhaps worse
	for _, topic := range state.Topics {
		if !cluster.MinISRMatters(topic) {
			continue
		}
		minimum, known := last.MinISR[topic.Name]
		underReplicated := slices.ContainsFunc(topic.Partitions, kafka.Partition.UnderReplicated)
		if known {
			minISR[topic.Name] = minimum
		} else if underReplicated {
			unknownMinISR = append(unknownMinISR, topic.Name)
		}
		if underReplicated || readAll {
			asked.Topics = append(asked.Topics, topic)
		}
	}
	// The poll that first sees a short ISR must tell whether writes fail, so it waits however long that takes.
	if len(unknownMinISR) == 0 || last.MinISRErr != nil {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, detailsTimeout)
		defer cancel()
	}
	read, err := c.MinISR(ctx, asked)
	maps.Copy(minISR, read)
	state.MinISR = minISR
	if slices.ContainsFunc(unknownMinISR, func(name string) bool { return minISR[name] == 0 }) {
		state.MinISRErr = err
	}
}

func (s *State) count() {
	s.Health = make([]cluster.Health, len(s.Topics))
	for i, topic := range s.Topics {
		health := cluster.HealthOf(topic, s.MinISR[topic.Name])
		s.Health[i] = health
		s.Total = s.Total.Plus(health)
		s.Partitions += len(topic.Partitions)
	}
	if s.Total.Troubled() {
		s.Down = cluster.Down(s.Topology)
	}
}

// readChroot is for when a topology has just come from ZooKeeper, so that the client knows the answer.
func (c *Cluster) readChroot(ctx context.Context) {
	if c.Chroot.Latest().Loaded() {
		return
	}
	if path, guessed, err := c.ZooKeeper.Chroot(ctx); err == nil {
		c.Chroot.Publish(Chroot{path, guessed}, nil)
	}
}
