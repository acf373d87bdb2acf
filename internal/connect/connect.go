// Package connect reads Kafka Connect's connectors, from a worker or else from the status topic, and plans changes to them.
package connect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"kwhere/internal/cluster"
	"kwhere/internal/text/stacktrace"
	"kwhere/internal/text/suggest"
	"kwhere/kafka"
)

// The states that decide what kwhere does. Workers report others too.
const (
	Running = "RUNNING"
	Paused  = "PAUSED"
	Stopped = "STOPPED"
	Failed  = "FAILED"
	// Unknown is ours, for a connector that has no status yet, or whose worker has gone.
	Unknown = "UNKNOWN"
)

// NoTask stands for the connector itself.
const NoTask = -1

// Instance is a connector's own thread, or one of its tasks.
type Instance struct {
	Task          int
	State, Worker string
	// Trace is a failure's stack trace, with secrets masked.
	Trace string
}

// Cause is a failure's root cause on one line, or empty.
func (i Instance) Cause() string {
	if cause, ok := stacktrace.RootCause(i.Trace); ok {
		return cause.String()
	}
	first, _, _ := strings.Cut(strings.TrimSpace(i.Trace), "\n")
	return first
}

// Name is "the connector" or "task 2".
func (i Instance) Name() string {
	if i.Task == NoTask {
		return "the connector"
	}
	return fmt.Sprintf("task %d", i.Task)
}

// Connector is a connector with its tasks.
type Connector struct {
	Name string
	// Source is the URL or the status topic that tells of it.
	Source string
	// Type is "sink", "source" or empty for unknown.
	Type string
	// Instances has the connector itself first, and then its tasks in order.
	Instances []Instance
	// Topics are those that it has read or written since they were last reset. They are nil if unknown.
	Topics []string
	// Group is a sink's group on this cluster, if that exists.
	Group string
	Lag   cluster.TotalLag

	// config is nil without a worker. It holds secrets.
	config map[string]string
}

// Troubled reports a connector of which some part should run and does not.
func (c Connector) Troubled() bool {
	return slices.ContainsFunc(c.Instances, Instance.Troubled)
}

// Troubled reports a state that nobody asked for.
func (i Instance) Troubled() bool {
	return i.State != Running && i.State != Paused && i.State != Stopped
}

// DeadLetterTopic is where a sink puts the records that it cannot take, or empty.
func (c Connector) DeadLetterTopic() string { return c.config["errors.deadletterqueue.topic.name"] }

// ErrNoConnect says that nothing shows a Connect cluster, which does not prove that there is none.
var ErrNoConnect = errors.New("no status topic of Kafka Connect was found: " +
	"give a worker's URL with --connect, or name the topic with -X connect.status.topic=NAME")

// Read returns every connector, by name. A *[kafka.PartialError] comes with a usable result.
func Read(ctx context.Context, c *cluster.Cluster) ([]Connector, error) {
	read := fromStatusTopics
	if c.Settings.Connect.URL != "" {
		read = fromWorker
	}
	all, missing, err := read(ctx, c)
	if err != nil {
		return nil, cluster.WithoutPartial(err)
	}
	slices.SortFunc(all, func(a, b Connector) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Source, b.Source)) })
	if missing = slices.DeleteFunc(missing, func(err error) bool { return err == nil }); len(missing) > 0 {
		return all, &kafka.PartialError{Failures: missing}
	}
	return all, nil
}

func notFound(name string, names []string) error {
	return fmt.Errorf("no connector is named %s%s", name, suggest.Question(name, names))
}

func sortInstances(instances []Instance) {
	slices.SortFunc(instances, func(a, b Instance) int { return cmp.Compare(a.Task, b.Task) })
}

// groupName is empty for a connector that reads through no group on the worker's cluster.
func (c Connector) groupName() string {
	if c.Type == "source" || c.config["consumer.override.bootstrap.servers"] != "" {
		return ""
	}
	return cmp.Or(c.config["consumer.override.group.id"], "connect-"+c.Name)
}

// addLag fills in the group and the lag of each sink. listed are the cluster's groups.
func addLag(ctx context.Context, c *cluster.Cluster, all []Connector, listed []kafka.Group) error {
	wanted := map[string]bool{}
	for _, connector := range all {
		wanted[connector.groupName()] = true
	}
	listed = slices.DeleteFunc(slices.Clone(listed), func(g kafka.Group) bool { return !wanted[g.Name] || g.Protocol == workerProtocol })
	if len(listed) == 0 {
		return nil
	}
	groups, err := c.Describe(ctx, listed...)
	var bounds cluster.Bounds
	if topics := cluster.TopicsOf(groups...); len(topics) > 0 {
		var boundsErr error
		bounds, boundsErr = c.Bounds(ctx, topics...)
		err = errors.Join(err, boundsErr)
	}
	for i, connector := range all {
		if at := slices.IndexFunc(groups, func(g cluster.Group) bool { return g.Name == connector.groupName() }); at >= 0 {
			all[i].Type, all[i].Group, all[i].Lag = "sink", groups[at].Name, bounds.TotalLag(groups[at])
		}
	}
	return lagError(err)
}

func lagError(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("the sinks' lag: %w", cluster.WithoutPartial(err))
}
