package doctor

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"kwhere/internal/cluster"
	"kwhere/internal/text/human"
	"kwhere/internal/wait"
	"kwhere/kafka"
)

// examineCluster checks the brokers, leaders and ISRs of every topic that we may describe.
func (d *diagnosis) examineCluster(ctx context.Context, client *kafka.Client, controller func() Check) {
	topology, err := SettledTopology(ctx, min(d.Limit/5, 2*time.Second), client.Topology)
	if err != nil {
		d.report(stageBrokers.unknown("Whether a broker is down or a partition has no leader is not known.").withError(err))
		return
	}
	brokers, leaders, isr := brokersVerdict(topology), allLeadersVerdict(ctx, client, topology), d.allISRsVerdict(ctx, client, topology)
	d.report(unlessStale(controller(), brokers, "Whether a broker is down"))
	d.report(unlessStale(controller(), leaders, "Whether every partition has a leader"))
	d.report(unlessStale(controller(), isr, "Whether all replicas are in sync"))
}

// SettledTopology reads the metadata a second time if a topic lacks a leader while no broker is down, as happens for
// a moment when a topic is created or deleted. A topic that appeared between the two reads is left out.
func SettledTopology(ctx context.Context, pause time.Duration, read func(context.Context) (kafka.Topology, error)) (kafka.Topology, error) {
	first, err := read(ctx)
	leaderless := func(t kafka.Topic) bool {
		return t.Err != nil || slices.ContainsFunc(t.Partitions, kafka.Partition.Offline)
	}
	if err != nil || len(cluster.Down(first)) > 0 || !slices.ContainsFunc(first.Topics, leaderless) {
		return first, err
	}
	wait.Sleep(ctx, pause)
	second, err := read(ctx)
	second.Topics = slices.DeleteFunc(second.Topics, func(t kafka.Topic) bool {
		_, seen := first.Topic(t.Name)
		return !seen
	})
	return second, err
}

// brokersVerdict looks for brokers that are down. Metadata lists such a broker only as a replica.
func brokersVerdict(topology kafka.Topology) Check {
	if down := cluster.Down(topology); len(down) > 0 {
		return stageBrokers.noted("Down, and holding replicas: %s.", brokerIDs(down))
	}
	return stageBrokers.passed("No topic that you may describe has a replica on a broker that is down.")
}

func allLeadersVerdict(ctx context.Context, client *kafka.Client, topology kafka.Topology) Check {
	if offline := clusterPartitionsWhere(topology, kafka.Partition.Offline); len(offline) > 0 {
		check := stageLeaders.failed("No leader for %s of %s: nothing can be read or written there.",
			human.Plural(len(offline), "partition"), some(topicNames(offline)))
		return withRecoverySteps(ctx, client, check, offline, topology)
	}
	for _, topic := range topology.Topics {
		if topic.Err != nil {
			return stageLeaders.unknown("Whether every partition has a leader is not known.").withError(topic.Err)
		}
	}
	return stageLeaders.passed("Every partition that you may describe has a leader.")
}

// withRecoverySteps names the brokers whose return gives the offline partitions a leader again.
func withRecoverySteps(ctx context.Context, client *kafka.Client, check Check, offline []kafka.Partition, live kafka.Topology) Check {
	// From Kafka 4.0 on the ISR can be empty, and the controller keeps its last members apart.
	emptied := slices.DeleteFunc(slices.Clone(offline), func(p kafka.Partition) bool { return len(p.ISR) > 0 })
	eligible, err := client.EligibleLeaders(ctx, topicNames(emptied)...)

	waiting := map[string][]kafka.Partition{} // by the step that mends them
	for _, p := range offline {
		step := RecoveryStep(p, eligible[p.TopicPartition], live)
		waiting[step] = append(waiting[step], p)
	}
	steps := slices.Sorted(maps.Keys(waiting))
	for _, step := range steps[:min(len(steps), maxNamed)] {
		if len(steps) > 1 {
			step = "for " + some(waiting[step]) + ", " + step
		}
		check = check.then("%s.", strings.ToUpper(step[:1])+step[1:])
	}
	if len(steps) > maxNamed {
		check = check.then("Diagnose a topic for the rest.")
	}
	if err != nil {
		check = check.because("The eligible leader replicas could not be read.").withError(err)
	}
	return check.then("An unclean election also ends the wait, and can lose records.")
}

// RecoveryStep is the step that gives an offline partition a leader. Any one of the brokers that it names is enough.
func RecoveryStep(p kafka.Partition, eligible kafka.EligibleLeaders, live kafka.Topology) string {
	candidates, why := p.Replicas, "it holds a replica, but which one is complete is not known"
	switch {
	case len(p.ISR) > 0:
		candidates, why = p.ISR, "it was last in sync"
	case len(eligible.Safe) > 0:
		candidates, why = eligible.Safe, "it holds an eligible leader replica"
	case len(eligible.LastKnown) > 0:
		candidates, why = eligible.LastKnown, "it was last eligible, but stopped uncleanly and may lack records"
	}
	var down, up []int32
	for _, id := range slices.Sorted(slices.Values(candidates)) {
		if _, alive := live.Broker(id); alive {
			up = append(up, id)
		} else {
			down = append(down, id)
		}
	}
	if len(down) == 0 {
		return "look for a failed log directory on " + brokerIDs(up) + " (up and able to lead, but not elected)"
	}
	return "bring back " + anyBroker(down) + " (" + why + ")"
}

func anyBroker(ids []int32) string {
	if len(ids) == 1 {
		return brokerIDs(ids)
	}
	return "one of " + brokerIDs(ids)
}

// allISRsVerdict notes partitions that are under-replicated, and fails those that are under min ISR.
func (d *diagnosis) allISRsVerdict(ctx context.Context, client *kafka.Client, topology kafka.Topology) Check {
	// This asks the controller, whose absence must not use up the time for the rest.
	brief, cancel := context.WithTimeout(ctx, d.Limit/5)
	defer cancel()
	_ = client.MarkReassignments(brief, &topology) // without it, a replica being added counts as out of sync
	underReplicated := clusterPartitionsWhere(topology, func(p kafka.Partition) bool { return !p.Offline() && p.UnderReplicated() })
	if len(underReplicated) == 0 {
		return stageISR.passed("Wherever there is a leader, all replicas are in sync.")
	}
	minimums, err := client.MinISR(ctx, topicNames(underReplicated)...)
	var refusing, unread []kafka.Partition
	for _, p := range underReplicated {
		minimum, known := minimums[p.Topic]
		switch {
		case !known:
			unread = append(unread, p)
		case p.UnderMinISR(minimum):
			refusing = append(refusing, p)
		}
	}
	check := stageISR.noted("A replica is out of sync in %s of %s.", human.Plural(len(underReplicated), "partition"),
		some(topicNames(underReplicated)))
	if len(refusing) > 0 {
		underReplicated = refusing
		check = stageISR.failed("Writes with acks=all fail on %s of %s: fewer replicas are in sync than min.insync.replicas.",
			human.Plural(len(refusing), "partition"), some(topicNames(refusing)))
	}
	if len(unread) > 0 {
		check = check.because("Whether acks=all works on %s is not known, since min.insync.replicas could not be read.",
			some(topicNames(unread)))
		if err != nil {
			check = check.withError(err)
		}
	}
	return withCatchUp(check, underReplicated, topology)
}

// withCatchUp names the brokers that the partitions' ISRs lack.
func withCatchUp(check Check, underReplicated []kafka.Partition, live kafka.Topology) Check {
	down, lagging := map[int32]bool{}, map[int32]bool{}
	for _, p := range underReplicated {
		for _, id := range p.Replicas {
			_, alive := live.Broker(id)
			switch {
			case slices.Contains(p.ISR, id) || slices.Contains(p.Adding, id):
			case alive:
				lagging[id] = true
			default:
				down[id] = true
			}
		}
	}
	if len(down) > 0 {
		check = check.then("Bring back %s.", brokerIDs(slices.Sorted(maps.Keys(down))))
	}
	if len(lagging) > 0 {
		check = check.then("Find what makes %s lag.", brokerIDs(slices.Sorted(maps.Keys(lagging))))
	}
	return check
}

func clusterPartitionsWhere(topology kafka.Topology, wanted func(kafka.Partition) bool) (partitions []kafka.Partition) {
	for _, topic := range topology.Topics {
		partitions = append(partitions, partitionsWhere(topic, wanted)...)
	}
	return partitions
}

// topicNames takes partitions in the order of their topics.
func topicNames(partitions []kafka.Partition) []string {
	names := make([]string, len(partitions))
	for i, p := range partitions {
		names[i] = p.Topic
	}
	return slices.Compact(names)
}
