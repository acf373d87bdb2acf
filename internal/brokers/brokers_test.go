package brokers

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"

	"kwhere/internal/brokers/placement"
	"kwhere/internal/cluster"
	"kwhere/internal/demo/sim"
	"kwhere/internal/dev/plantest"
	"kwhere/internal/topics"
	"kwhere/kafka"
)

const (
	leaderList   = "leader.replication.throttled.replicas"
	followerList = "follower.replication.throttled.replicas"
	leaderRate   = "leader.replication.throttled.rate"
	noThrottle   = "t: other: 1: 2: 3:"
)

type rig struct{ plantest.Rig }

// placed has t-0 and other-0 on the given brokers, of which 1, 2 and 3 are alive, each in its own rack.
func placed(t *testing.T, ofT, ofOther []int32) rig {
	r := rig{plantest.New(t, nil)}
	r.Check(r.Sim.SetReplicas("t", 0, ofT...))
	r.Check(r.Sim.SetReplicas("other", 0, ofOther...))
	return r
}

func (r rig) drain(d Draining) *topics.MovePlan {
	r.Helper()
	return plantest.Must(Drain(r.Context(), r.Cluster, d))(r.Rig)
}

// finishes applies a plan, and expects a text in the outcome of its moves.
func (r rig) finishes(plan *topics.MovePlan, whole bool, want string) {
	r.Helper()
	r.Applied(plan, nil)
	result, err := plan.Reassignment.Await(r.Context(), func(topics.Progress, error) {})
	_, incomplete := errors.AsType[topics.IncompleteError](err)
	if incomplete == whole || !strings.Contains(fmt.Sprint(result, err), want) {
		r.Errorf("got %q and %v, want %q", result, err, want)
	}
}

func (r rig) shows(plan *topics.MovePlan, phrases ...string) {
	r.Helper()
	for _, phrase := range phrases {
		if text := fmt.Sprint(plan.Warnings, plan.Steps); !strings.Contains(text, phrase) {
			r.Errorf("%q is not in %s", phrase, text)
		}
	}
}

func (r rig) has(replicas, throttles string) {
	r.Helper()
	topology, err := r.Cluster.Kafka.Topics(r.Context(), "t", "other")
	r.Check(err)
	if got := fmt.Sprint(topology.Topics[1].Partitions[0].Replicas, topology.Topics[0].Partitions[0].Replicas); got != replicas {
		r.Errorf("the replicas are %s, want %s", got, replicas)
	}
	var words []string
	add := func(name string, settings []kafka.Setting, source string) {
		words = append(words, name+":")
		for _, setting := range settings {
			if setting.Source == source {
				words = append(words, setting.Value)
			}
		}
	}
	configs, err := r.Cluster.Kafka.TopicConfigs(r.Context(), []string{"t", "other"}, leaderList, followerList)
	r.Check(err)
	add("t", configs["t"], kafka.SourceTopic)
	add("other", configs["other"], kafka.SourceTopic)
	for id := int32(1); id <= 3; id++ {
		settings, err := r.Cluster.Kafka.BrokerConfig(r.Context(), id, leaderRate)
		r.Check(err)
		add(fmt.Sprint(id), settings, kafka.SourceBroker)
	}
	if got := strings.Join(words, " "); got != throttles {
		r.Errorf("the throttles are %q, want %q", got, throttles)
	}
}

func (r rig) set(topic string, settings map[string]string) {
	r.Check(r.Cluster.Kafka.EditTopicConfig(r.Context(), topic, kafka.ConfigEdit{Set: settings}))
}

func (r rig) setRate(broker int32, rate string) {
	r.Check(r.Cluster.Kafka.EditBrokerConfig(r.Context(), broker, kafka.ConfigEdit{Set: map[string]string{leaderRate: rate}}))
}

// hold has the controller report partition 0 of a topic as moving, until the returned function is called.
func (r rig) hold(topic string, from, to int32) (end func()) {
	var mu sync.Mutex
	moving := true
	r.Sim.Kafka.ControlKey(kmsg.ListPartitionReassignments.Int16(), func(req kmsg.Request) (kmsg.Response, error, bool) {
		r.Sim.Kafka.KeepControl()
		mu.Lock()
		defer mu.Unlock()
		reply := req.ResponseKind().(*kmsg.ListPartitionReassignmentsResponse)
		reply.Topics = []kmsg.ListPartitionReassignmentsResponseTopic{{Topic: topic,
			Partitions: []kmsg.ListPartitionReassignmentsResponseTopicPartition{
				{Replicas: []int32{to, from}, AddingReplicas: []int32{to}, RemovingReplicas: []int32{from}},
			}}}
		return reply, nil, moving
	})
	r.Check(r.Sim.SetReplicas(topic, 0, to, from))
	return func() {
		r.Check(r.Sim.SetReplicas(topic, 0, to))
		mu.Lock()
		defer mu.Unlock()
		moving = false
	}
}

func throttled(id int32) Draining {
	return Draining{Brokers: []int32{id}, Options: Options{Throttle: 1024}}
}

func TestADrainEmptiesABrokerAndLeavesNoThrottle(t *testing.T) {
	r := placed(t, []int32{1, 2}, []int32{3, 1})
	r.Produce(3)
	r.set("t", map[string]string{"remote.storage.enable": "true"})
	plan := r.drain(throttled(1))
	r.shows(plan, " B will be copied, throttled to 1 KiB/s.", "{t-0 1 2 3 2}", "{other-0 3 1 3 2}",
		"{broker 1 2 replicas, ", "topic is copied and counted: t.")
	r.finishes(plan, true, "The throttle is cleared. ")
	r.has("[3 2] [3 2]", noThrottle)
	again := r.drain(throttled(1))
	r.finishes(again, true, "No replica is on broker 1.")
	if again.Needless == "" {
		t.Errorf("a second drain: %+v", again.Plan)
	}
}

func TestADrainThatWouldCostAReplicaIsRefused(t *testing.T) {
	r, ctx := placed(t, []int32{1, 2, 3}, []int32{1}), t.Context()
	r.Fails("too few other brokers are left for the replicas of t-0")(Drain(ctx, r.Cluster, throttled(1)))
	r.Fails("did you mean other?")(Drain(ctx, r.Cluster, Draining{Brokers: []int32{1}, Options: Options{Topics: []string{"othre"}}}))
	r.finishes(r.drain(Draining{Brokers: []int32{1}, Options: Options{Topics: []string{"other"}, Exclude: []int32{2}}}),
		true, "No replica of topic other is on broker 1.")
	r.finishes(r.drain(Draining{Brokers: []int32{3}, Partly: true}), false, "still on broker 3: t-0")
	r.has("[1 2 3] [1]", noThrottle)
}

// The simulation, like Kafka before 4.0, keeps no list of the brokers that are down.
func TestTheDrainOfADeadBrokerCanBeRepeated(t *testing.T) {
	r := placed(t, []int32{1, 7}, []int32{1})
	r.finishes(r.drain(throttled(7)), true, "No replica is on broker 7.")
	again := r.drain(throttled(7))
	r.shows(again, "Broker 7 is not among the live brokers (1, 2 and 3)", "or the id is mistyped")
	r.finishes(again, true, "No replica is on broker 7.")
	if again.Needless != "There is nothing to move." {
		t.Errorf("a second drain: %+v", again.Plan)
	}
	r.shows(plantest.Must(Balance(t.Context(), r.Cluster, Options{Exclude: []int32{7}}))(r.Rig), "or the id is mistyped")
}

func TestADrainSaysWhatItHadToLeave(t *testing.T) {
	r := placed(t, []int32{9, 2}, []int32{9})
	plan := r.drain(throttled(9))
	r.shows(plan, "Left until they have a leader to copy from: other-0.")
	r.finishes(plan, false, "still on broker 9: other-0")
	r.has("[1 2] [9]", noThrottle)

	r.hold("other", 3, 2)
	plan = r.drain(throttled(2))
	r.shows(plan, "Left until another move of them has ended or is cancelled: other-0.")
	r.finishes(plan, false, "still on broker 2: other-0")
}

func TestADrainSeesATopicThatCameDuringIt(t *testing.T) {
	r := placed(t, []int32{1}, []int32{2})
	plan := r.drain(throttled(1))
	r.Check(r.Sim.CreateTopic("late", 1, nil))
	r.finishes(plan, false, "still on broker 1: late-0")
}

func TestADeadBrokerIsNotCalledEmptyIfATopicMayBeHidden(t *testing.T) {
	r := placed(t, []int32{9, 2}, []int32{8, 2})
	r.Check(r.Cluster.Kafka.CreateACLs(t.Context(), []kafka.ACL{
		{Principal: "User:bob", Host: "*", Operation: "Read", ResourceType: "Topic", ResourceName: "secret"},
	}))
	r.finishes(r.drain(throttled(9)), true, "No replica is on broker 9.")
	r.Sim.Kafka.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Metadata}, Err: kerr.TopicAuthorizationFailed, Count: -1,
		When: func(req kmsg.Request) bool {
			return slices.ContainsFunc(req.(*kmsg.MetadataRequest).Topics, func(t kmsg.MetadataRequestTopic) bool {
				return t.Topic != nil && *t.Topic == "secret"
			})
		}})
	r.finishes(r.drain(throttled(8)), false, "may have replicas of topics that you may not describe")
}

func TestAnInterruptedDrainIsResumedAndClearsWhatItsFinishedMovesLeft(t *testing.T) {
	r := placed(t, []int32{1}, []int32{1})
	r.Applied(r.drain(Draining{Brokers: []int32{1}, Options: Options{Throttle: 1024, Exclude: []int32{3}}}), nil)
	end := r.hold("t", 1, 2)
	r.has("[2 1] [2]", "t: 0:2 0:1 other: 0:2 0:1 1: 1024 2: 1024 3:")

	faster := plantest.Must(Throttle(t.Context(), r.Cluster, Options{Throttle: 2048}))(r.Rig)
	r.Applied(faster, nil)
	r.has("[2 1] [2]", "t: 0:2 0:1 other: 0:2 0:1 1: 2048 2: 2048 3:")

	resumed := r.drain(throttled(1))
	r.shows(resumed, "{t-0 1 2 (under way)}", "{throttle of topic other left by a move cleared}")
	r.Applied(resumed, nil)
	end()
	if result, err := resumed.Reassignment.Finish(t.Context()); err != nil || !strings.Contains(result, "No replica is on broker 1") {
		t.Error(result, err)
	}
	r.has("[2] [2]", noThrottle)
}

func TestADrainWithNothingLeftToMoveClearsItsThrottle(t *testing.T) {
	r := placed(t, []int32{1}, []int32{3})
	r.set("other", map[string]string{leaderList: "0:3"})
	r.Applied(r.drain(throttled(1)), nil)
	r.finishes(r.drain(throttled(1)), true, "No replica is on broker 1")
	r.has("[2] [3]", "t: other: 0:3 1: 2: 3:")
}

func TestSomeoneElsesStandingThrottleIsThereAgainAfterwards(t *testing.T) {
	r := placed(t, []int32{1, 2}, []int32{3})
	r.set("t", map[string]string{leaderList: "0:2"})
	r.set("other", map[string]string{leaderList: "*"})
	r.setRate(1, "3000")
	r.setRate(2, "5000")
	r.setRate(3, "7000")
	plan := r.drain(throttled(1))
	r.shows(plan, "throttle of broker 1 is put back", "Broker 2 keeps its throttle", "Broker 3 keeps its throttle")
	r.finishes(plan, true, "No replica is on broker 1")
	r.has("[3 2] [3]", "t: 0:2 other: * 1: 3000 2: 5000 3: 7000")
}

func TestSomeoneElsesMoveIsNeitherAwaitedNorUnthrottled(t *testing.T) {
	r := placed(t, []int32{1}, []int32{2})
	r.hold("other", 2, 3)
	r.set("other", map[string]string{leaderList: "0:2", followerList: "0:3"})
	r.setRate(2, "5000")
	r.setRate(3, "5000")
	r.finishes(r.drain(throttled(1)), true, "The rate stays on broker 2, for topic other.")
	const theirs = "t: other: 0:3 0:2 1: 2: 5000 3: 5000"
	r.has("[2] [3 2]", theirs)

	plan := plantest.Must(Balance(t.Context(), r.Cluster, Options{Throttle: 1024}))(r.Rig)
	r.shows(plan, "(under way)", "keep their pace")
	r.Applied(plan, nil)
	r.has("[2] [3 2]", theirs)
}

func TestABalanceEvensOutWhatIsWellAndASecondMovesNothing(t *testing.T) {
	r, ctx := placed(t, []int32{1}, []int32{1}), t.Context()
	r.Check(r.Sim.CreateTopic("wide", 4, nil))
	for number := range int32(4) {
		r.Check(r.Sim.SetReplicas("wide", number, 1))
	}
	plan := plantest.Must(Balance(ctx, r.Cluster, Options{Throttle: 1024}))(r.Rig)
	r.shows(plan, "{broker 1 6 replicas, 0 B 2 replicas, 0 B}", "Empty so far: brokers 2 and 3.")
	stale := plantest.Must(Balance(ctx, r.Cluster, Options{}))(r.Rig)
	r.finishes(plan, true, "are in place. The throttle is cleared.")
	r.Refused(stale, "since the plan was made")
	if again := plantest.Must(Balance(ctx, r.Cluster, Options{Throttle: 1024}))(r.Rig); again.Needless == "" {
		t.Errorf("a second balance: %v", again.Steps)
	}

	r.Check(r.Sim.SetReplicas("t", 0, 1, 9))
	r.finishes(plantest.Must(Balance(ctx, r.Cluster, Options{}))(r.Rig), false, "a replica is down or out of sync: t-0")
}

func TestWithoutSizesAPlanSaysSo(t *testing.T) {
	r := placed(t, []int32{1}, []int32{1})
	r.Sim.Kafka.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.DescribeLogDirs}, Err: kerr.ClusterAuthorizationFailed, Count: -1})
	r.shows(r.drain(throttled(1)), "An unknown number of bytes will be copied", "free space is not checked",
		"{broker 1 2 replicas 0 replicas}")
	r.finishes(plantest.Must(Balance(t.Context(), r.Cluster, Options{}))(r.Rig), false, "the disks could not be balanced")
}

func TestRoomKeepsATenthOfEachVolumeAndCountsWhatIsOnItsWay(t *testing.T) {
	const gib = 1 << 30
	coming := kafka.TopicPartition{Topic: "t"}
	s := survey{sizes: map[kafka.TopicPartition]int64{coming: 8 * gib}}
	s.Moves = map[kafka.TopicPartition]kafka.Move{coming: {Adding: []int32{2}}}
	half := kafka.LogDir{Capacity: 100 * gib, Free: 50 * gib}
	begun := kafka.LogDir{Capacity: 100 * gib, Free: 50 * gib, Replicas: []kafka.Replica{{TopicPartition: coming, Bytes: 3 * gib}}}
	for name, c := range map[string]struct {
		id   int32
		dirs []kafka.LogDir
		want int64
	}{
		"one volume":        {1, []kafka.LogDir{half}, 40 * gib},
		"one volume, twice": {1, []kafka.LogDir{half, half}, 40 * gib},
		"two volumes":       {1, []kafka.LogDir{half, {Capacity: 100 * gib, Free: 20 * gib}}, 50 * gib},
		"nearly full":       {1, []kafka.LogDir{{Capacity: 100 * gib, Free: 1000}}, 10},
		"a move on its way": {2, []kafka.LogDir{begun}, 35 * gib},
		"before Kafka 3.3":  {1, []kafka.LogDir{{Capacity: -1, Free: -1}}, placement.Unlimited},
	} {
		if got := s.room(cluster.Load{Broker: kafka.Broker{ID: c.id}, Dirs: c.dirs}); got != c.want {
			t.Errorf("%s: %d, want %d", name, got, c.want)
		}
	}
}

func TestBrokersThatAreTooOldAreNamedAsSuch(t *testing.T) {
	r, ctx := plantest.NewWith(t, sim.Options{Kafka: []kfake.Opt{kfake.MaxVersions(kversion.V2_1_0())}}, nil), t.Context()
	r.Fails("needs Kafka 2.4")(Drain(ctx, r.Cluster, throttled(1)))
	r.Fails("needs Kafka 2.4")(Balance(ctx, r.Cluster, Options{}))
	r.Fails("needs Kafka 2.2")(Elect(ctx, r.Cluster, nil))
}
