package zkmeta

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strconv"
	"strings"
)

// Topology is a cluster as ZooKeeper knows it. Those from one Watch share
// memory, so treat them as read-only.
type Topology struct {
	ClusterID  string // empty before Kafka 0.10.1
	Controller Controller
	Brokers    []Broker // the live ones, by id
	Topics     []Topic  // by name, without partition states
	// Loading marks an early delivery of Watch. The names of the topics are
	// current, but their Partitions are nil, or as in the previous delivery.
	Loading bool
	// Problems has an error for each znode that is denied or cannot be decoded,
	// including those that are also the Err of a broker or a topic.
	Problems []error
}

// Controller is the active controller.
type Controller struct {
	ID    int32 // [NoBroker] if there is none
	Epoch int32
	// KRaft says that a KRaft controller has taken over. ID is then not a broker's,
	// and once the migration is finished nothing in ZooKeeper is kept up to date.
	KRaft bool
}

// Topic finds a topic by its name.
func (t Topology) Topic(name string) (Topic, bool) {
	i, found := slices.BinarySearchFunc(t.Topics, name, func(topic Topic, name string) int {
		return strings.Compare(topic.Name, name)
	})
	if !found {
		return Topic{}, false
	}
	return t.Topics[i], true
}

// Topology reads the brokers, the controller and every topic's assignment.
func (c *Client) Topology(ctx context.Context) (Topology, error) {
	t, err := c.tree(ctx)
	if err != nil {
		return Topology{}, err
	}
	outline, err := t.outline(ctx)
	if err != nil {
		return Topology{}, err
	}
	return t.withAssignments(ctx, outline)
}

// outline reads all of a topology but the assignments, in a few requests.
func (t tree) outline(ctx context.Context) (Topology, error) {
	brokers, err := t.brokers(ctx)
	if err != nil {
		return Topology{}, err
	}
	names, err := t.children(ctx, topicsPath)
	if err != nil {
		return Topology{}, err
	}
	deleting, deletingErr := t.children(ctx, deletionsPath)
	clusterID, _, clusterErr := load(ctx, t, "/cluster/id", decodeClusterID)
	epoch, _, epochErr := load(ctx, t, "/controller_epoch", decodeNumber)
	controller, _, controllerErr := load(ctx, t, "/controller", decodeController)
	if controllerErr != nil {
		controller.ID = NoBroker
	}
	controller.Epoch = int32(epoch)

	topology := Topology{ClusterID: clusterID, Controller: controller, Brokers: brokers, Topics: make([]Topic, len(names))}
	for i, name := range names {
		topology.Topics[i].Name = name
		_, topology.Topics[i].Deleting = slices.BinarySearch(deleting, name)
	}
	for _, err := range []error{deletingErr, clusterErr, epochErr, controllerErr} {
		if err != nil && !isZnodeError(err) {
			return Topology{}, err
		}
		topology.report(unlessMissing(err))
	}
	for _, broker := range brokers {
		topology.report(broker.Err)
	}
	return topology, nil
}

func (t tree) withAssignments(ctx context.Context, outline Topology) (Topology, error) {
	topics, err := readAll(ctx, outline.Topics, t.topic)
	if err != nil {
		return Topology{}, err
	}
	outline.Topics, outline.Problems = topics, slices.Clone(outline.Problems)
	for _, topic := range topics {
		outline.report(topic.Err)
	}
	return outline, nil
}

func (t *Topology) report(problem error) {
	if problem != nil {
		t.Problems = append(t.Problems, problem)
	}
}

func decodeClusterID(data []byte) (string, error) {
	var raw struct{ ID string }
	if err := json.Unmarshal(data, &raw); err != nil {
		return "", err
	}
	if raw.ID == "" {
		return "", errors.New("it has no id")
	}
	return raw.ID, nil
}

func decodeController(data []byte) (Controller, error) {
	if id, ok := parseID(string(data)); ok { // as Kafka 0.8.0 wrote it
		return Controller{ID: id}, nil
	}
	var raw struct {
		BrokerID             *int32
		KRaftControllerEpoch *int32
	}
	if err := json.Unmarshal(data, &raw); err != nil {
		return Controller{}, err
	}
	if raw.BrokerID == nil {
		return Controller{}, errors.New("it has no brokerid")
	}
	return Controller{ID: *raw.BrokerID, KRaft: raw.KRaftControllerEpoch != nil && *raw.KRaftControllerEpoch >= 0}, nil
}

func decodeNumber(data []byte) (int64, error) {
	n, err := strconv.ParseInt(strings.TrimSpace(string(data)), 10, 64)
	if err != nil {
		return 0, errors.New("it is not a number")
	}
	return n, nil
}
