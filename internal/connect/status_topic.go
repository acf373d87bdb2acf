package connect

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"kwhere/internal/cluster"
	"kwhere/internal/records"
	"kwhere/internal/text/when"
	"kwhere/kafka"
)

// The status topic is compacted, and its keys are:
//
//	status-connector-NAME
//	status-task-NAME-N
//	status-topic-TOPIC:connector-NAME
const (
	connectorPrefix = "status-connector-"
	taskPrefix      = "status-task-"
	topicPrefix     = "status-topic-"
	topicSeparator  = ":connector-"

	workerProtocol = "connect"
)

func fromStatusTopics(ctx context.Context, c *cluster.Cluster) (all []Connector, missing []error, err error) {
	topics, err := findStatusTopics(ctx, c)
	if len(topics) == 0 {
		return nil, nil, err
	}
	missing = append(missing, err)
	for _, topic := range topics {
		log := statusLog{}
		scan := records.Scan{Source: records.Brokers(c.Kafka, topic), Serial: true}
		_, err := scan.LookUp(ctx, records.Span{To: when.Position{Kind: when.Latest}})
		if err == nil {
			err = scan.Run(ctx, func() records.Sink { return log })
		}
		if err == nil {
			err = scan.Coverage.Verdict().Err()
		}
		if err != nil {
			missing = append(missing, fmt.Errorf("the status topic %s: %w", topic, cluster.WithoutPartial(err)))
		}
		all = append(all, log.connectors(topic)...)
	}
	if len(all) == 0 {
		return nil, nil, errors.Join(missing...)
	}
	listed, err := c.Kafka.Groups(ctx)
	return all, append(missing, lagError(err), checkWorkers(ctx, c, all, listed), addLag(ctx, c, all, listed)), nil
}

// findStatusTopics looks at the first keys of the topics with "status" in their names. Its error is nil only if it found
// some, and could look at all.
func findStatusTopics(ctx context.Context, c *cluster.Cluster) (found []string, err error) {
	if name := c.Settings.ConnectStatusTopic; name != "" {
		if _, _, err := c.LiveTopic(ctx, name); err != nil {
			return nil, err
		}
		return []string{name}, nil
	}
	topology, err := c.Kafka.Topology(ctx)
	if err != nil {
		return nil, err
	}
	starts := kafka.Offsets{}
	for _, topic := range topology.Topics {
		if strings.Contains(strings.ToLower(topic.Name), "status") {
			for _, p := range topic.Partitions {
				starts[p.TopicPartition] = 0
			}
		}
	}
	first, err := c.Kafka.FirstRecords(ctx, starts, kafka.ReadOptions{})
	for p, r := range first {
		if key := string(r.Key); isStatusKey(key) && !slices.Contains(found, p.Topic) {
			found = append(found, p.Topic)
		}
	}
	if err != nil {
		err = fmt.Errorf("a topic that may be a status topic could not be read: %w", cluster.WithoutPartial(err))
	}
	switch {
	case len(found) > 0:
		return found, err
	case err != nil:
		return nil, fmt.Errorf("%w; %w", ErrNoConnect, err)
	}
	return nil, ErrNoConnect
}

func isStatusKey(key string) bool {
	return strings.HasPrefix(key, connectorPrefix) || strings.HasPrefix(key, taskPrefix) || strings.HasPrefix(key, topicPrefix)
}

type statusEntry struct {
	State, Trace string
	Worker       string `json:"worker_id"`
	Generation   int

	deleted bool
	// written and lastDeleted are timestamps.
	written, lastDeleted int64
}

// statusLog has the latest entry of each key.
type statusLog map[string]statusEntry

// Add follows a worker in skipping what it cannot parse, and a late UNASSIGNED from a task's earlier owner.
func (l statusLog) Add(r *records.Record) error {
	key := string(r.Key)
	if !isStatusKey(key) {
		return fmt.Errorf("%s is not a status record of Kafka Connect", r.Place())
	}
	last := l[key]
	next := statusEntry{deleted: r.Value == nil, written: r.Timestamp, lastDeleted: last.lastDeleted}
	if next.deleted {
		next.lastDeleted = r.Timestamp
	}
	parsed := next.deleted || json.Unmarshal(r.Value, &next) == nil
	late := strings.HasPrefix(key, taskPrefix) && next.State == "UNASSIGNED" && last.State == Running && last.Generation >= next.Generation
	if parsed && !late {
		l[key] = next
	}
	return nil
}

func (statusLog) Flush() error { return nil }

func (l statusLog) connectors(source string) (all []Connector) {
	byName := map[string]*Connector{}
	for key, e := range l {
		if name, ok := strings.CutPrefix(key, connectorPrefix); ok && !e.deleted {
			byName[name] = &Connector{Name: name, Source: source, Topics: []string{}, Instances: []Instance{e.instance(NoTask)}}
		}
	}
	for _, key := range slices.Sorted(maps.Keys(l)) {
		name, task, topic := parseKey(key)
		// A connector's tombstone removes its tasks too, although their keys lie in other partitions.
		switch c, e := byName[name], l[key]; {
		case c == nil || e.deleted:
		case topic != "":
			c.Topics = append(c.Topics, topic)
		case e.written >= l[connectorPrefix+name].lastDeleted:
			c.Instances = append(c.Instances, e.instance(task))
		}
	}
	for _, c := range byName {
		sortInstances(c.Instances)
		all = append(all, *c)
	}
	return all
}

func (e statusEntry) instance(task int) Instance {
	return Instance{task, e.State, e.Worker, maskText(e.Trace, nil)}
}

// parseKey reads the key of a task or of a topic. For any other, the connector is empty.
func parseKey(key string) (connector string, task int, topic string) {
	if rest, ok := strings.CutPrefix(key, topicPrefix); ok {
		topic, connector, _ = strings.Cut(rest, topicSeparator)
		return connector, 0, topic
	}
	rest, ok := strings.CutPrefix(key, taskPrefix)
	dash := strings.LastIndexByte(rest, '-')
	task, err := strconv.Atoi(rest[dash+1:])
	if !ok || dash < 0 || err != nil {
		return "", 0, ""
	}
	return rest[:dash], task, ""
}

// workerKey is a worker's address. A MirrorMaker 2 that runs by itself has none: its id ends in SOURCE->TARGET,
// and it is known by its group.
func workerKey(id string) string {
	if source, _, isMirror := strings.Cut(id[strings.LastIndexByte(id, '/')+1:], "->"); isMirror {
		return source + "-mm2"
	}
	return id
}

// ErrWorkerGone comes with the connectors that have an instance in the state [Unknown] because of it, and concerns no others.
var ErrWorkerGone = errors.New("no group that can be seen has such a worker now, so the state is unknown")

// checkWorkers makes the state of what runs on a worker that has gone Unknown. A worker that dies writes nothing,
// and if it was the last one, no other does it for it.
func checkWorkers(ctx context.Context, c *cluster.Cluster, all []Connector, listed []kafka.Group) error {
	alive := map[string]bool{}
	listed = slices.DeleteFunc(slices.Clone(listed), func(g kafka.Group) bool { return g.Protocol != workerProtocol })
	for _, group := range c.Kafka.DescribeGroups(ctx, listed...) {
		for _, member := range group.Members {
			if u, err := url.Parse(member.WorkerURL); err == nil {
				alive[u.Host], alive[group.Name] = true, true
			}
		}
	}
	var gone []string
	for _, connector := range all {
		for i, instance := range connector.Instances {
			if instance.State == Running && !alive[workerKey(instance.Worker)] {
				connector.Instances[i].State = Unknown
				gone = append(gone, instance.Worker)
			}
		}
	}
	if len(gone) == 0 {
		return nil
	}
	slices.Sort(gone)
	return fmt.Errorf("the status topic says RUNNING on %s, but %w", strings.Join(slices.Compact(gone), ", "), ErrWorkerGone)
}
