package connect

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"kwhere/internal/cluster"
	"kwhere/kafka"
)

// Sources returns the connectors that write to this cluster, whose topics and groups are given. An error says that one may be missing.
//
// The status topic tells no type, so a connector that has topics and no group is taken for a source, and its Type stays empty.
func Sources(ctx context.Context, c *cluster.Cluster, topology kafka.Topology, groups []cluster.Group) ([]Connector, error) {
	if c.Settings.Connect.URL != "" {
		w, err := newWorker(c.Settings.Connect)
		if err != nil {
			return nil, err
		}
		defer w.close()
		if err := w.checkCluster(ctx, c); err != nil {
			return nil, err
		}
	}
	all, err := Read(ctx, c)
	if err == ErrNoConnect { //nolint:errorlint // wrapped, it says that a topic could not be read
		return nil, Hidden(topology.Topics, groups)
	}
	failures := []error{err}
	if partial, ok := errors.AsType[*kafka.PartialError](err); ok {
		failures = slices.DeleteFunc(partial.Failures, func(err error) bool { return errors.Is(err, ErrWorkerGone) })
	}
	all = slices.DeleteFunc(all, func(c Connector) bool {
		return c.Type == "sink" || c.config["producer.override.bootstrap.servers"] != ""
	})
	for _, source := range all {
		if source.Topics == nil && source.Type != "" {
			failures = append(failures, fmt.Errorf("the topics of %s are unknown, as without topic.tracking.enable", source.Name))
		}
	}
	return all, kafka.Partial(failures...)
}

// Hidden is for a cluster on which no status topic was found. It is an error if workers run there all the same.
// An empty status topic only means that they have no connectors.
func Hidden(topics []kafka.Topic, groups []cluster.Group) error {
	if slices.ContainsFunc(topics, func(t kafka.Topic) bool { return strings.Contains(strings.ToLower(t.Name), "status") }) {
		return nil
	}
	if i := slices.IndexFunc(groups, func(g cluster.Group) bool { return g.Protocol == workerProtocol && len(g.Members) > 0 }); i >= 0 {
		return fmt.Errorf("group %s has workers, but %w", groups[i].Name, ErrNoConnect)
	}
	return nil
}
