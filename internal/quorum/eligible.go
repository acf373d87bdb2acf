package quorum

import (
	"context"
	"errors"
	"slices"

	"kwhere/kafka"
)

// Eligible is a partition that may be led by a replica outside its ISR.
type Eligible struct {
	kafka.Partition
	kafka.EligibleLeaders
}

type notKeptError struct{}

func (notKeptError) Error() string {
	return "this cluster keeps no eligible leader replicas: they need Kafka 4.0 or later, with " + eligibleFeature + " at 1"
}

func (notKeptError) Is(target error) bool { return target == errors.ErrUnsupported }

// ReadEligible is [EligibleIn] with an error that matches [errors.ErrUnsupported] on a cluster that keeps none.
func ReadEligible(ctx context.Context, client *kafka.Client, topics []kafka.Topic) ([]Eligible, error) {
	levels, err := client.FeatureLevels(ctx)
	if err != nil && !errors.Is(err, errors.ErrUnsupported) {
		return nil, err
	}
	if !slices.ContainsFunc(levels, func(f kafka.FeatureLevel) bool { return f.Name == eligibleFeature && f.Level > 0 }) {
		return nil, notKeptError{}
	}
	return EligibleIn(ctx, client, topics...)
}

// EligibleIn returns the partitions that have such replicas. It asks only about topics with a replica outside an ISR.
func EligibleIn(ctx context.Context, client *kafka.Client, topics ...kafka.Topic) ([]Eligible, error) {
	var names []string
	for _, topic := range topics {
		if slices.ContainsFunc(topic.Partitions, func(p kafka.Partition) bool { return len(p.ISR) < len(p.Replicas) }) {
			names = append(names, topic.Name)
		}
	}
	leaders, err := client.EligibleLeaders(ctx, names...)
	var all []Eligible
	for _, topic := range topics {
		for _, p := range topic.Partitions {
			if eligible, has := leaders[p.TopicPartition]; has {
				all = append(all, Eligible{p, eligible})
			}
		}
	}
	return all, err
}
