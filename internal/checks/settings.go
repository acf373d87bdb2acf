package checks

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"kwhere/kafka"
)

const (
	minISR          = "min.insync.replicas"
	uncleanElection = "unclean.leader.election.enable"
	cleanupPolicy   = "cleanup.policy"
)

// settingOf is zero for a setting that was not read.
func settingOf(settings []kafka.Setting, name string) kafka.Setting {
	if i := slices.IndexFunc(settings, func(s kafka.Setting) bool { return s.Name == name }); i >= 0 {
		return settings[i]
	}
	return kafka.Setting{}
}

func numberOf(settings []kafka.Setting, name string) (int, bool) {
	n, err := strconv.Atoi(settingOf(settings, name).Value)
	return n, err == nil
}

// settings finds those that can lose records which were acknowledged.
func (r *run) settings(context.Context) (findings []Finding, _ error) {
	configs, err := r.configs()
	for _, topic := range r.topics {
		settings := configs[topic.Name]
		unsafe := func(name, better, cause, hurts string) {
			findings = append(findings, Finding{
				Severity: Warning, Kind: UnsafeSetting, Subject: topic.Name, Detail: cause, cause: cause, Hurts: hurts,
				Next:  fmt.Sprintf("'kwhere topics config %s --set %s=%s'", topic.Name, name, better),
				Place: Place{Topic: topic.Name, Setting: name}, starves: []string{topic.Name},
			})
		}
		if strings.EqualFold(settingOf(settings, uncleanElection).Value, "true") && topic.ReplicationFactor() > 1 {
			unsafe(uncleanElection, "false", uncleanElection+" is true, so a replica that lacks records may lead",
				"its producers and consumers, who then lose acknowledged records")
		}
		if policy := settingOf(settings, cleanupPolicy).Value; topic.Internal && strings.Contains(policy, "delete") &&
			(topic.Name == kafka.OffsetsTopic || topic.Name == kafka.TransactionsTopic) {
			unsafe(cleanupPolicy, "compact", cleanupPolicy+" is "+policy+", so retention deletes state that is still in use",
				"groups and producers that have been quiet, when their coordinator next moves")
		}
		// With two replicas, a minimum of 2 would refuse writes at every restart: 1 is then a fair choice.
		alone := slices.ContainsFunc(topic.Partitions, func(p kafka.Partition) bool { return len(p.ISR) == 1 })
		// Kafka's own default is 1 too. While the ISRs hold more, acks=all waits for more, so that alone is no fault.
		if minimum := settingOf(settings, minISR); minimum.Value == "1" && topic.ReplicationFactor() >= 3 &&
			(minimum.Source == kafka.SourceTopic || alone) {
			unsafe(minISR, "2", minISR+" is 1, so acks=all can be met by a single copy",
				"producers with acks=all, who lose acknowledged records if the last replica in sync fails")
		}
	}
	return findings, kafka.Partial(r.topicsErr, err)
}
