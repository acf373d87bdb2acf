package views

import (
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"

	"kwhere/internal/brokers"
	"kwhere/internal/config"
	"kwhere/internal/demo/sim"
	"kwhere/kafka"
)

const (
	streamsApp     = "payments-settlement-aggregator"
	streamsSource  = "emea.payments.settlement.events.v2"
	streamsShuffle = streamsApp + "-KSTREAM-AGGREGATE-STATE-STORE-0000000003-repartition"
	streamsStore   = streamsApp + "-KSTREAM-AGGREGATE-STATE-STORE-0000000003-changelog"
	deadBroker     = 4
)

// kafka4 has lost broker 4, which held a replica, and broker 5, which was drained. A Streams group is moving a task.
func kafka4(t *testing.T) config.Settings {
	simulated, _ := simulate(t, sim.Options{})
	for _, name := range []string{streamsSource, streamsShuffle} {
		check(t, simulated.CreateTopic(name, 2, nil))
	}
	check(t, simulated.SetReplicas(streamsSource, 1, 1, 2, deadBroker))
	check(t, simulated.SetISR(streamsSource, 1, 2))
	s := standIn{amend: amendForKafka4, replies: map[kmsg.Key]func() kmsg.Response{
		kmsg.DescribeQuorum: quorumReply, kmsg.DescribeCluster: fencedReply,
		kmsg.DescribeTopicPartitions: eligibleReply, kmsg.StreamsGroupDescribe: streamsReply, kmsg.OffsetFetch: commitsReply,
	}}
	return config.Settings{Name: "test", SecurityProtocol: "PLAINTEXT", Kafka: kafka.Config{Brokers: simulated.Brokers, Dial: s.dial}}
}

func amendForKafka4(reply kmsg.Response) {
	switch reply := reply.(type) {
	case *kmsg.ListGroupsResponse:
		reply.Groups = append(reply.Groups,
			kmsg.ListGroupsResponseGroup{Group: streamsApp, ProtocolType: "streams", GroupState: "Reconciling", GroupType: "streams"})
	case *kmsg.ApiVersionsResponse:
		for name, level := range map[string]int16{
			"metadata.version": 27, "eligible.leader.replicas.version": 1, "group.version": 1, "kraft.version": 0, "share.version": 1,
			"streams.version": 1, "transaction.version": 2,
		} {
			reply.SupportedFeatures = append(reply.SupportedFeatures,
				kmsg.ApiVersionsResponseSupportedFeature{Name: name, MaxVersion: max(level, 1)})
			reply.FinalizedFeatures = append(reply.FinalizedFeatures,
				kmsg.ApiVersionsResponseFinalizedFeature{Name: name, MinVersionLevel: level, MaxVersionLevel: level})
		}
	}
}

func quorumReply() kmsg.Response {
	type node = kmsg.DescribeQuorumResponseTopicPartitionReplicaState
	const end = 48_211_907
	at := func(id int32, lag, silentMillis int64) node {
		fetched := longAgo.UnixMilli() - silentMillis
		return node{ReplicaID: id, LogEndOffset: end - lag, LastFetchTimestamp: fetched, LastCaughtUpTimestamp: fetched}
	}
	return &kmsg.DescribeQuorumResponse{Topics: []kmsg.DescribeQuorumResponseTopic{{
		Partitions: []kmsg.DescribeQuorumResponseTopicPartition{{
			LeaderID: 3, LeaderEpoch: 112, HighWatermark: end,
			CurrentVoters: []node{at(3, 0, 0), at(1, 1, 200), {ReplicaID: 1001, LogEndOffset: -1}},
			Observers:     []node{at(2, 0, 100), at(deadBroker, 120_400, 250_000)},
		}},
	}}}
}

func fencedReply() kmsg.Response {
	const domain = ".kafka-brokers.messaging-production.svc.cluster.local"
	return &kmsg.DescribeClusterResponse{Brokers: []kmsg.DescribeClusterResponseBroker{
		{NodeID: deadBroker, Host: "kafka-4" + domain, Port: 9093, Rack: new("eu-central-1a"), IsFenced: true},
		{NodeID: 5, Host: "kafka-5" + domain, Port: 9093, Rack: new("eu-central-1b"), IsFenced: true},
	}}
}

func eligibleReply() kmsg.Response {
	return &kmsg.DescribeTopicPartitionsResponse{Topics: []kmsg.DescribeTopicPartitionsResponseTopic{{
		Topic:      new(streamsSource),
		Partitions: []kmsg.DescribeTopicPartitionsResponseTopicPartition{{Partition: 1, EligibleLeaderReplicas: []int32{deadBroker}}},
	}}}
}

func commitsReply() kmsg.Response {
	group := kmsg.OffsetFetchResponseGroup{Group: streamsApp}
	for _, name := range []string{streamsSource, streamsShuffle} {
		group.Topics = append(group.Topics, kmsg.OffsetFetchResponseGroupTopic{
			Topic: name, Partitions: []kmsg.OffsetFetchResponseGroupTopicPartition{{Partition: 0}, {Partition: 1}},
		})
	}
	return &kmsg.OffsetFetchResponse{Groups: []kmsg.OffsetFetchResponseGroup{group}}
}

func streamsReply() kmsg.Response {
	tasks := func(subtopology string, partitions ...int32) kmsg.TaskIDs {
		return kmsg.TaskIDs{SubtopologyID: subtopology, Partitions: partitions}
	}
	member := func(process string, has, gets kmsg.StreamsAssignment) kmsg.StreamsGroupDescribeResponseGroupMember {
		process += "-5c1e-4b7a-9f30-2d6e8a41c7b9"
		return kmsg.StreamsGroupDescribeResponseGroupMember{
			MemberID: process[:8] + "QkSxW3vYq7NnZg", MemberEpoch: 7, ProcessID: process, ClientHost: "/10.42.117.203",
			ClientID: streamsApp + "-" + process + "-StreamThread-1-consumer", Assignment: has, TargetAssignment: gets,
			UserEndpoint: &kmsg.StreamsGroupDescribeResponseGroupMemberUserEndpoint{Host: "aggregator-0.payments.svc", Port: 7070},
		}
	}
	type assignment = kmsg.StreamsAssignment
	type subtopology = kmsg.StreamsGroupDescribeResponseGroupTopologySubtopology
	type all = []kmsg.TaskIDs
	return &kmsg.StreamsGroupDescribeResponse{Groups: []kmsg.StreamsGroupDescribeResponseGroup{{
		Group: streamsApp, State: "Reconciling", Epoch: 7,
		Topology: &kmsg.StreamsGroupDescribeResponseGroupTopology{Subtopologies: []subtopology{
			{SubtopologyID: "0", SourceTopics: []string{streamsSource}, RepartitionSinkTopics: []string{streamsShuffle}},
			{
				SubtopologyID: "1", RepartitionSourceTopics: []kmsg.TopicInfo{{Topic: streamsShuffle, NumPartitions: 2}},
				StateChangelogTopics: []kmsg.TopicInfo{{Topic: streamsStore, NumPartitions: 2}},
			},
		}},
		Members: []kmsg.StreamsGroupDescribeResponseGroupMember{
			member("0b9d7e52", assignment{ActiveTasks: all{tasks("0", 0), tasks("1", 0, 1)}},
				assignment{ActiveTasks: all{tasks("0", 0), tasks("1", 0)}}),
			member("f4a61c08",
				assignment{ActiveTasks: all{tasks("0", 1)}, StandbyTasks: all{tasks("1", 0)}, WarmupTasks: all{tasks("1", 1)}},
				assignment{ActiveTasks: all{tasks("0", 1), tasks("1", 1)}}),
		},
	}}}
}

func TestGoldenFramesOfKafka4(t *testing.T) {
	t.Parallel()
	for name, trip := range map[string][]frame{
		"quorum": {
			{"quorum", []string{"?payments", ":quorum", "?epoch 112"}},
			{"features", []string{"]", "?metadata.version"}},
			{"eligible", []string{"] ]", "?LAST KNOWN"}},
			{"fenced", []string{"[", "?kafka-5"}},
		},
		"streams": {
			{"streams-tasks", []string{"?payments", "2", "?Rebalancing", "T", "?4 tasks", "G"}},
			{"streams-subtopologies", []string{"esc S", "?changelog"}},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			takeTripOn(t, kafka4(t), trip, goldenSizes[0])
		})
	}
}

// The group's own screen has a clock in its head, and so no frame.
func TestAStreamsMemberIsShownWithItsTasks(t *testing.T) {
	t.Parallel()
	screen, _ := explore(t, kafka4(t))
	screen.Resize(80, 24)
	follow(screen, []string{"?payments", "2", "?Rebalancing", "enter", "?2 members", "]", "?0_0 1_0 1_1 0_0 1_0", "?target 0_0 1_0"})
}

func TestABrokerThatWasDownBeforeHasItsAddress(t *testing.T) {
	t.Parallel()
	screen, _ := explore(t, kafka4(t))
	follow(screen, []string{"?payments", "3", "?1a down · fenced", "?1b down · fenced"})
	follow(screen, []string{"G k enter", "?leads 0", "?kafka-4.kafka", "?eu-central-1a"})
}

func TestKafka4TellsADrainedBrokerFromAMistypedID(t *testing.T) {
	t.Parallel()
	_, x := explore(t, kafka4(t))
	plan, err := brokers.Drain(t.Context(), x.session.Cluster, brokers.Draining{Brokers: []int32{5}})
	check(t, err)
	if plan.Needless != "There is nothing to move." || len(plan.Warnings) > 0 {
		t.Errorf("the drained one: %+v", plan.Plan)
	}
	_, err = brokers.Drain(t.Context(), x.session.Cluster, brokers.Draining{Brokers: []int32{5, 55}})
	if err == nil || !strings.Contains(err.Error(), "broker 55 is not among the live brokers (1, 2 and 3)") {
		t.Errorf("the mistyped one: %v", err)
	}
}
