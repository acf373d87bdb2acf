package topics

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"kwhere/internal/change"
	"kwhere/internal/cluster"
	"kwhere/internal/text/human"
	"kwhere/internal/text/lazyregexp"
	"kwhere/kafka"
)

// Assignment holds the replicas that partitions should have, the preferred leader first, by topic and partition.
type Assignment map[string]map[int32][]int32

// assignmentFile is the JSON of kafka-reassign-partitions.sh.
type assignmentFile struct {
	Version    *int              `json:"version"`
	Partitions []assignmentEntry `json:"partitions"`
	// Topics is set in the file that --generate takes, which is easily given by mistake.
	Topics json.RawMessage `json:"topics"`
}

type assignmentEntry struct {
	Topic     string   `json:"topic"`
	Partition *int32   `json:"partition"`
	Replicas  []*int32 `json:"replicas"`
	LogDirs   []string `json:"log_dirs"`
}

// toolOutput is a line that kafka-reassign-partitions.sh prints around its JSON.
var toolOutput = lazyregexp.New(`(?m)^(Current partition replica|Proposed partition|Save this to use|Successfully started|` +
	`Warning: You must run|The \S+ throttle limit).*$`)

// ParseAssignment reads the JSON that kafka-reassign-partitions.sh prints and takes.
func ParseAssignment(text []byte) (Assignment, error) {
	file, err := decodeAssignment(toolOutput.ReplaceAll(change.StripComments(text), nil))
	switch {
	case err != nil:
		return nil, change.InputErrorf("%w", err)
	case file.Version != nil && *file.Version != 1:
		return nil, change.InputErrorf("its version is %d, and only version 1 is known", *file.Version)
	case len(file.Partitions) == 0 && file.Topics != nil:
		return nil, change.InputErrorf("it lists topics and no replicas: give the JSON that --generate proposes, or move a topic with --to")
	case len(file.Partitions) == 0:
		return nil, change.InputErrorf(`it lists no "partitions"`)
	}
	assignment := Assignment{}
	for i, entry := range file.Partitions {
		if err := assignment.add(entry); err != nil {
			return nil, change.InputErrorf(`entry %d of "partitions": %w`, i+1, err)
		}
	}
	return assignment, nil
}

func decodeAssignment(text []byte) (file assignmentFile, err error) {
	lineAt := func(offset int64) int { return 1 + bytes.Count(text[:min(int(offset), len(text))], []byte("\n")) }
	decoder := json.NewDecoder(bytes.NewReader(text))
	err = decoder.Decode(&file)
	syntax, isSyntax := errors.AsType[*json.SyntaxError](err)
	mistyped, isMistyped := errors.AsType[*json.UnmarshalTypeError](err)
	switch rest := bytes.TrimSpace(text[decoder.InputOffset():]); {
	case errors.Is(err, io.EOF):
		return file, errors.New("it is empty")
	case isSyntax:
		return file, fmt.Errorf("line %d is not valid JSON: %w", lineAt(syntax.Offset), err)
	case isMistyped && mistyped.Field != "":
		return file, fmt.Errorf("line %d: %s cannot be a JSON %s", lineAt(mistyped.Offset), mistyped.Field, mistyped.Value)
	case isMistyped:
		return file, errors.New(`write one JSON object, as in ` +
			`{"version":1,"partitions":[{"topic":"orders","partition":0,"replicas":[1,2]}]}`)
	case err != nil:
		return file, errors.New("its JSON is cut short")
	case bytes.HasPrefix(rest, []byte("{")):
		return file, errors.New("it holds two assignments, such as the current and the proposed one: keep only the one to apply")
	case len(rest) > 0:
		return file, fmt.Errorf("line %d: there is text after the JSON", lineAt(int64(bytes.LastIndex(text, rest))))
	}
	return file, nil
}

func (a Assignment) add(entry assignmentEntry) error {
	if entry.Topic == "" || entry.Partition == nil || len(entry.Replicas) == 0 || slices.Contains(entry.Replicas, nil) {
		return errors.New(`it needs a "topic", a "partition" and a list of "replicas"`)
	}
	p := kafka.TopicPartition{Topic: entry.Topic, Partition: *entry.Partition}
	var replicas []int32
	for _, id := range entry.Replicas {
		if slices.Contains(replicas, *id) {
			return fmt.Errorf("%s names broker %d twice", p, *id)
		}
		replicas = append(replicas, *id)
	}
	if slices.ContainsFunc(entry.LogDirs, func(dir string) bool { return dir != "any" }) {
		return fmt.Errorf(`%s names a log directory, and kwhere moves replicas only between brokers: remove "log_dirs"`, p)
	}
	if earlier, repeated := a[p.Topic][p.Partition]; repeated && !slices.Equal(earlier, replicas) {
		return fmt.Errorf("%s has other replicas in an earlier entry", p)
	}
	a.Set(p, replicas)
	return nil
}

// Set says where a partition should be.
func (a Assignment) Set(p kafka.TopicPartition, replicas []int32) {
	if a[p.Topic] == nil {
		a[p.Topic] = map[int32][]int32{}
	}
	a[p.Topic][p.Partition] = replicas
}

func (a Assignment) has(p kafka.TopicPartition) bool { return a[p.Topic][p.Partition] != nil }

func (a Assignment) partitions() (all []kafka.TopicPartition) {
	for _, topic := range namesIn(a) {
		for _, number := range slices.Sorted(maps.Keys(a[topic])) {
			all = append(all, kafka.TopicPartition{Topic: topic, Partition: number})
		}
	}
	return all
}

// Assign plans to move replicas as an assignment says: those of one topic, or with an empty name all.
// The rate is as for [Placement.Throttle].
func Assign(ctx context.Context, c *cluster.Cluster, assignment Assignment, only string, rate int64) (*MovePlan, error) {
	names := namesIn(assignment)
	var skipped []string
	if only != "" {
		if assignment[only] == nil {
			return nil, change.InputErrorf("the file has no partition of topic %s, only of %s", only, change.Some(names))
		}
		names, skipped = []string{only}, slices.DeleteFunc(names, func(name string) bool { return name == only })
	}
	layout, err := ReadArrangement(ctx, c, names...)
	if err != nil {
		return nil, err
	}
	targets := Assignment{}
	for _, topic := range layout.Topics {
		targets[topic.Name] = assignment[topic.Name]
		if err := checkTargets(topic, layout.Topology, targets[topic.Name]); err != nil {
			return nil, err
		}
	}
	plan, err := reassignTopics(ctx, c, layout, targets, rate)
	if err != nil {
		return nil, err
	}
	if len(skipped) > 0 {
		plan.Warnf("The file's other topics are left out: %s.", change.Some(skipped))
	}
	return plan, nil
}

// checkTargets lets a replica stay on a broker that is down, but moves none there.
func checkTargets(topic kafka.Topic, topology kafka.Topology, targets map[int32][]int32) error {
	partitions, err := cluster.ChoosePartitions(topic, slices.Sorted(maps.Keys(targets))...)
	if err != nil {
		return err
	}
	for _, p := range partitions {
		for _, id := range without(targets[p.Partition], p.Replicas) {
			if _, alive := topology.Broker(id); !alive {
				return fmt.Errorf("%s cannot move to %s: broker %d is not among the live brokers", p, human.IDs(targets[p.Partition]), id)
			}
		}
	}
	return nil
}
