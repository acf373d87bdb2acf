package zkmeta

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
)

const (
	topicsPath    = "/brokers/topics"
	deletionsPath = "/admin/delete_topics"
)

// Topic is a topic's assignment of replicas.
type Topic struct {
	Name       string
	ID         string      // as Kafka prints it; empty before Kafka 2.8
	Partitions []Partition // by number
	Deleting   bool        // marked for deletion
	Err        error       // why Partitions could not be read
}

// Partition is one partition's replicas and, where it was asked for, its state.
type Partition struct {
	Partition int32
	Replicas  []int32 // the preferred leader first; during a reassignment, old and new
	Adding    []int32
	Removing  []int32
	// State is set by PartitionStates and WatchTopic. They leave it nil if the
	// controller has not written it yet, or if Err is set.
	State *PartitionState
	Err   error // why State could not be read
}

// PartitionState is what the controller last recorded of a partition. With
// every broker down nobody updates it: check the leader against the live brokers.
type PartitionState struct {
	Leader          int32 // [NoBroker] if there is none
	ISR             []int32
	LeaderEpoch     int32
	PartitionEpoch  int32
	ControllerEpoch int32
	Recovering      bool // the leader is recovering from an unclean election
}

// PartitionStates returns copies of topics with the State of each partition
// filled in. It costs one request for each partition.
func (c *Client) PartitionStates(ctx context.Context, topics ...Topic) ([]Topic, error) {
	t, err := c.tree(ctx)
	if err != nil {
		return nil, err
	}
	return t.withStates(ctx, topics)
}

func (t tree) withStates(ctx context.Context, topics []Topic) ([]Topic, error) {
	type slot struct {
		topic     string
		partition *Partition
	}
	var slots []slot
	topics = slices.Clone(topics)
	for i := range topics {
		topic := &topics[i]
		if err := checkName(topic.Name); err != nil {
			return nil, err
		}
		topic.Partitions = slices.Clone(topic.Partitions)
		for p := range topic.Partitions {
			slots = append(slots, slot{topic.Name, &topic.Partitions[p]})
		}
	}
	_, err := readAll(ctx, slots, func(ctx context.Context, s slot) (struct{}, error) {
		path := fmt.Sprintf("%s/%s/partitions/%d/state", topicsPath, s.topic, s.partition.Partition)
		state, node, err := load(ctx, t, path, decodeState)
		s.partition.State, s.partition.Err = nil, unlessMissing(err)
		if err == nil {
			state.PartitionEpoch = node.stat.Version
			s.partition.State = &state
		}
		return struct{}{}, err
	})
	if err != nil {
		return nil, err
	}
	return topics, nil
}

// topic fills in the assignment of a topic whose name and Deleting are known.
func (t tree) topic(ctx context.Context, listed Topic) (Topic, error) {
	path := topicsPath + "/" + listed.Name
	node, err := t.get(ctx, path)
	if err != nil {
		listed.Err = err
		return listed, err
	}
	if node.topic == nil {
		topic, err := decodeTopic(node.data)
		topic.Err = t.undecodable(path, err)
		node.topic = &topic
	}
	listed.ID, listed.Partitions, listed.Err = node.topic.ID, node.topic.Partitions, node.topic.Err
	return listed, listed.Err
}

func decodeTopic(data []byte) (Topic, error) {
	var raw struct {
		ID         string `json:"topic_id"`
		Partitions map[string][]int32
		Adding     map[string][]int32 `json:"adding_replicas"`
		Removing   map[string][]int32 `json:"removing_replicas"`
	}
	if err := json.Unmarshal(data, &raw); err != nil {
		return Topic{}, err
	}
	if raw.Partitions == nil {
		return Topic{}, errors.New("it lists no partitions")
	}
	topic := Topic{ID: raw.ID, Partitions: make([]Partition, 0, len(raw.Partitions))}
	for name, replicas := range raw.Partitions {
		id, ok := parseID(name)
		if !ok {
			return Topic{}, fmt.Errorf("%q is not a partition number", name)
		}
		topic.Partitions = append(topic.Partitions,
			Partition{Partition: id, Replicas: replicas, Adding: raw.Adding[name], Removing: raw.Removing[name]})
	}
	slices.SortFunc(topic.Partitions, func(a, b Partition) int { return cmp.Compare(a.Partition, b.Partition) })
	return topic, nil
}

func decodeState(data []byte) (PartitionState, error) {
	var raw struct {
		Leader          *int32
		ISR             []int32
		LeaderEpoch     int32 `json:"leader_epoch"`
		ControllerEpoch int32 `json:"controller_epoch"`
		Recovery        int   `json:"leader_recovery_state"`
	}
	if err := json.Unmarshal(data, &raw); err != nil {
		return PartitionState{}, err
	}
	if raw.Leader == nil {
		return PartitionState{}, errors.New("it has no leader field")
	}
	return PartitionState{
		Leader:          *raw.Leader,
		ISR:             raw.ISR,
		LeaderEpoch:     raw.LeaderEpoch,
		ControllerEpoch: raw.ControllerEpoch,
		Recovering:      raw.Recovery != 0,
	}, nil
}
