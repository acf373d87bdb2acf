package checks

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"kwhere/internal/cluster"
	"kwhere/internal/explain/doctor"
	"kwhere/kafka"
)

func partitionsWhere(topic kafka.Topic, wanted func(kafka.Partition) bool) (partitions []kafka.Partition) {
	for _, p := range topic.Partitions {
		if wanted(p) {
			partitions = append(partitions, p)
		}
	}
	return partitions
}

// partitionsFinding is about some partitions of one topic. Its detail is the cause, with their numbers.
func partitionsFinding(severity Severity, kind Kind, partitions []kafka.Partition, cause string) Finding {
	topic := partitions[0].Topic
	f := Finding{Severity: severity, Kind: kind, Subject: topic, Place: Place{Topic: topic}, starves: []string{topic},
		cause: cause, weight: int64(len(partitions))}
	numbers := make([]int32, len(partitions))
	for i, p := range partitions {
		numbers[i], f.Partitions = p.Partition, append(f.Partitions, p.TopicPartition)
	}
	f.Detail = cause + " in " + named("partition", numbers)
	return f
}

// placement finds what the metadata alone shows.
func (r *run) placement(ctx context.Context) (findings []Finding, _ error) {
	findings = r.offline(ctx)
	racks := map[string]bool{}
	for _, broker := range r.overview.Brokers {
		if broker.Rack != "" {
			racks[broker.Rack] = true
		}
	}
	severalBrokers := len(r.overview.Brokers)+len(cluster.Down(r.overview.Topology)) > 1
	for _, topic := range r.topics {
		if lone := partitionsWhere(topic, func(p kafka.Partition) bool { return len(p.Replicas) == 1 }); len(lone) > 0 && severalBrokers {
			f := partitionsFinding(Warning, OneReplica, lone, "there is only one replica")
			f.Hurts = "its clients, at each restart; a failed disk loses its records"
			f.Next = fmt.Sprintf("add replicas with 'kwhere topics reassign %s'", topic.Name)
			findings = append(findings, f)
		}
		if together := partitionsWhere(topic, r.inOneRack); len(together) > 0 && len(racks) > 1 {
			f := partitionsFinding(Warning, OneRack, together, "all replicas are in one rack")
			f.Hurts, f.Next = "its clients, if that rack fails", fmt.Sprintf("'kwhere brokers balance --topic %s'", topic.Name)
			findings = append(findings, f)
		}
	}
	return findings, r.topicsErr
}

// inOneRack is false if a replica's broker is down or has no rack, since nothing then tells where it is.
func (r *run) inOneRack(p kafka.Partition) bool {
	if len(p.Replicas) < 2 {
		return false
	}
	first, _ := r.overview.Broker(p.Replicas[0])
	return first.Rack != "" && !slices.ContainsFunc(p.Replicas[1:], func(id int32) bool {
		other, _ := r.overview.Broker(id)
		return other.Rack != first.Rack
	})
}

func (r *run) offline(ctx context.Context) (findings []Finding) {
	var byTopic [][]kafka.Partition
	var emptied []string
	for _, topic := range slices.Concat(r.topics, r.read) {
		if offline := partitionsWhere(topic, kafka.Partition.Offline); len(offline) > 0 {
			byTopic = append(byTopic, offline)
			if len(offline[0].ISR) == 0 {
				emptied = append(emptied, topic.Name)
			}
		}
	}
	eligible, _ := r.cluster.Kafka.EligibleLeaders(ctx, emptied...) // without them, the step says that it does not know
	for _, offline := range byTopic {
		f := partitionsFinding(Error, Offline, offline, "there is no leader")
		f.Hurts, f.Next = clientsOf(f.Topic, "all its producers and consumers"),
			doctor.RecoveryStep(offline[0], eligible[offline[0].TopicPartition], r.overview.Topology)
		if len(offline) > 1 {
			f.Next = fmt.Sprintf("for partition %d, %s; 'kwhere doctor %s' has the rest", offline[0].Partition, f.Next, f.Topic)
		}
		findings = append(findings, f)
	}
	return findings
}

// clientsOf says who depends on a topic. Kafka's own topics serve clients that never name them.
func clientsOf(topic, otherwise string) string {
	switch topic {
	case kafka.OffsetsTopic:
		return "the groups that are kept in those partitions, which cannot commit or rebalance"
	case kafka.TransactionsTopic:
		return "the transactional producers that are kept in those partitions"
	}
	return otherwise
}

func (r *run) replication(context.Context) (findings []Finding, _ error) {
	configs, err := r.configs()
	var unknown error
	for _, topic := range r.topics {
		minimum, known := numberOf(configs[topic.Name], minISR)
		if !known && cluster.MinISRMatters(topic) {
			unknown = kafka.Partial(err)
			if unknown == nil {
				unknown = fmt.Errorf("the brokers do not tell %s: %w", minISR, errors.ErrUnsupported)
			}
		}
		refuses := func(p kafka.Partition) bool { return !p.Offline() && p.UnderMinISR(minimum) }
		if refusing := partitionsWhere(topic, refuses); len(refusing) > 0 {
			f := partitionsFinding(Error, UnderMinISR, refusing, fmt.Sprintf("fewer than %d replicas are in sync", minimum))
			f.Hurts, f.Next = clientsOf(topic.Name, "its producers with acks=all, whose writes fail"), r.catchUp(refusing)
			if f.Next == "" {
				f.Setting, f.Next = minISR, "lower "+minISR+", or add replicas: there are fewer than it asks for"
			}
			findings = append(findings, f)
		}
		short := partitionsWhere(topic, func(p kafka.Partition) bool { return !p.Offline() && p.UnderReplicated() && !refuses(p) })
		if len(short) > 0 {
			down, lagging := r.outOfSync(short)
			f := partitionsFinding(Warning, UnderReplicated, short, "the ISR lacks "+named("broker", slices.Concat(down, lagging)))
			f.Hurts, f.Next = "its clients, if one more replica fails", r.catchUp(short)
			findings = append(findings, f)
		}
	}
	return findings, kafka.Partial(r.topicsErr, unknown)
}

func (r *run) outOfSync(partitions []kafka.Partition) (down, lagging []int32) {
	missing := map[int32]bool{}
	for _, p := range partitions {
		for _, id := range p.Replicas {
			if !slices.Contains(p.ISR, id) && !slices.Contains(p.Adding, id) {
				missing[id] = true
			}
		}
	}
	for _, id := range slices.Sorted(maps.Keys(missing)) {
		if _, alive := r.overview.Broker(id); alive {
			lagging = append(lagging, id)
		} else {
			down = append(down, id)
		}
	}
	return down, lagging
}

// catchUp is empty if every replica is in sync.
func (r *run) catchUp(partitions []kafka.Partition) string {
	down, lagging := r.outOfSync(partitions)
	var steps []string
	if len(down) > 0 {
		steps = append(steps, "bring back "+named("broker", down))
	}
	if len(lagging) > 0 {
		steps = append(steps, "find what makes "+named("broker", lagging)+" lag")
	}
	return strings.Join(steps, ", and ")
}
