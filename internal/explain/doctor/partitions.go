package doctor

import (
	"context"
	"slices"

	"kwhere/internal/explain/evidence"
	"kwhere/internal/text/human"
	"kwhere/kafka"
)

// leadersVerdict fails a topic with a partition that has no leader, or whose leader cannot be used from here.
func leadersVerdict(ctx context.Context, entry *endpoint, topic kafka.Topic, brokers brokerChecks) Check {
	client := entry.client
	if offline := partitionsWhere(topic, kafka.Partition.Offline); len(offline) > 0 {
		first := offline[0]
		check := stageLeaders.failed("No leader for %s: nothing can be read or written there.", partitionIDs(offline)).
			because("Partition %d is on %s.", first.Partition, brokerIDs(first.Replicas))
		if len(first.ISR) > 0 {
			check = check.because("It was last in sync on %s.", brokerIDs(first.ISR))
		}
		return withRecoverySteps(ctx, client, check, offline, entry.cluster)
	}
	var lost []int32
	cutOff := partitionsWhere(topic, func(p kafka.Partition) bool {
		address, known := brokers[p.Leader]
		failed := known && address().Status == Failed
		if failed && !slices.Contains(lost, p.Leader) {
			lost = append(lost, p.Leader)
		}
		return failed
	})
	if len(cutOff) > 0 {
		return stageLeaders.failed("The leader of %s cannot be used from here.", partitionIDs(cutOff)).
			then("See the advertised address of %s.", brokerIDs(slices.Sorted(slices.Values(lost))))
	}
	// Only a leader tells its end offset, so this also finds an address that leads to the wrong broker.
	switch _, err := client.EndOffsets(ctx, topic.Partitions); {
	case err != nil && ctx.Err() != nil:
		return stageLeaders.unknown("Every partition has a leader, but the time ran out before all had answered.").outOfTime()
	case err != nil:
		return stageLeaders.failed("Every partition has a leader, but not all of them serve it.").withError(err).
			then("After an election this passes in seconds. If it lasts, an address in advertised.listeners leads to another broker.")
	}
	return stageLeaders.passed("Every partition has a leader, which answers.")
}

// isrVerdict says whether writes with acks=all work on a topic.
func isrVerdict(ctx context.Context, entry *endpoint, topic kafka.Topic) Check {
	if len(partitionsWhere(topic, kafka.Partition.Offline)) == len(topic.Partitions) {
		return stageISR.failed("Writes fail whatever acks is, since no partition has a leader.")
	}
	underReplicated := partitionsWhere(topic, func(p kafka.Partition) bool { return !p.Offline() && p.UnderReplicated() })
	minimums, err := entry.client.MinISR(ctx, topic.Name)
	minimum, known := minimums[topic.Name]
	if !known {
		return unknownMinISRVerdict(topic, underReplicated, entry.greeting, err)
	}

	if minimum > topic.ReplicationFactor() && entry.greeting.StrictMinISR {
		return stageISR.failed("Writes with acks=all always fail: min.insync.replicas is %d, and the topic has %s.",
			minimum, human.Plural(topic.ReplicationFactor(), "replica")).then("Lower the setting, or add replicas.")
	}
	refusing := partitionsWhere(topic, func(p kafka.Partition) bool { return !p.Offline() && p.UnderMinISR(minimum) })
	if len(refusing) > 0 {
		check := stageISR.failed("Writes with acks=all fail on %s: min.insync.replicas is %d.", partitionIDs(refusing), minimum)
		return withCatchUp(inSync(check, refusing[0]), refusing, entry.cluster)
	}
	works := "Writes with acks=all work"
	if slices.ContainsFunc(topic.Partitions, kafka.Partition.Offline) {
		works += " where there is a leader"
	}
	switch {
	case len(underReplicated) > 0:
		check := stageISR.noted("%s (min.insync.replicas is %d), but a replica of %s is out of sync.",
			works, minimum, partitionIDs(underReplicated))
		return withCatchUp(inSync(check, underReplicated[0]), underReplicated, entry.cluster)
	case minimum > topic.ReplicationFactor():
		return stageISR.noted("%s, on fewer replicas than min.insync.replicas asks for.", works).
			because("It is %d, and the brokers lower it to the topic's %s.", minimum, human.Plural(topic.ReplicationFactor(), "replica")).
			then("Add replicas to get the safety that it promises.")
	}
	return stageISR.passed("%s: all replicas are in sync, and min.insync.replicas is %d.", works, minimum)
}

func unknownMinISRVerdict(topic kafka.Topic, underReplicated []kafka.Partition, broker kafka.Greeting, err error) Check {
	if len(underReplicated) == 0 && !broker.StrictMinISR && !slices.ContainsFunc(topic.Partitions, kafka.Partition.Offline) {
		return stageISR.passed("Writes with acks=all work: all replicas are in sync.")
	}
	check := stageISR.unknown("Whether acks=all works is not known, since min.insync.replicas could not be read.")
	if err != nil {
		check = check.withError(err)
	}
	if len(underReplicated) > 0 {
		return inSync(check, underReplicated[0])
	}
	return check
}

func inSync(check Check, p kafka.Partition) Check {
	return check.because("Partition %d is on %s, and in sync on %s.", p.Partition, brokerIDs(p.Replicas), brokerIDs(p.ISR))
}

func partitionsWhere(topic kafka.Topic, wanted func(kafka.Partition) bool) []kafka.Partition {
	return slices.DeleteFunc(slices.Clone(topic.Partitions), func(p kafka.Partition) bool { return !wanted(p) })
}

// partitionIDs gives "partition 2" or "partitions 0 and 3".
func partitionIDs(partitions []kafka.Partition) string {
	ids := make([]int32, len(partitions))
	for i, p := range partitions {
		ids[i] = p.Partition
	}
	return evidence.Named("partition", ids, maxNamed)
}

func brokerIDs(ids []int32) string { return evidence.Named("broker", ids, maxNamed) }
