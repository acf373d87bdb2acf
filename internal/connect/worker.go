package connect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"

	"golang.org/x/sync/errgroup"

	"kwhere/internal/cluster"
)

const requestsAtOnce = 8

type instanceReply struct {
	ID           int
	State, Trace string
	Worker       string `json:"worker_id"`
}

type statusReply struct {
	Connector instanceReply
	Tasks     []instanceReply
	Type      string
}

func (w *worker) connector(name string, status statusReply, config map[string]string) Connector {
	c := Connector{Name: name, Source: fmt.Sprint(w.config), config: config}
	if status.Type != "unknown" {
		c.Type = status.Type
	}
	status.Connector.ID = NoTask
	for _, i := range append(status.Tasks, status.Connector) {
		c.Instances = append(c.Instances, Instance{i.ID, cmp.Or(i.State, Unknown), i.Worker, maskText(i.Trace, config)})
	}
	sortInstances(c.Instances)
	return c
}

func fromWorker(ctx context.Context, c *cluster.Cluster) (all []Connector, missing []error, err error) {
	w, err := newWorker(c.Settings.Connect)
	if err != nil {
		return nil, nil, err
	}
	defer w.close()
	all, err = w.connectors(ctx)
	if err != nil {
		return nil, nil, err
	}
	missing = append(missing, w.addTopics(ctx, all))
	if !c.Settings.HasCluster() {
		return all, missing, nil
	}
	if err := w.checkCluster(ctx, c); err != nil {
		return all, append(missing, lagError(err)), nil
	}
	listed, err := c.Kafka.Groups(ctx)
	return all, append(missing, lagError(err), addLag(ctx, c, all, listed)), nil
}

func (w *worker) connectors(ctx context.Context) (all []Connector, err error) {
	// The expanded list leaves out a connector that no worker has started.
	names, err := get[[]string](ctx, w, "/connectors")
	if err != nil {
		return nil, err
	}
	expanded, err := get[map[string]struct {
		Status statusReply
		Info   struct{ Config map[string]string }
	}](ctx, w, "/connectors?expand=status&expand=info")
	if err != nil {
		return nil, err
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(names, maps.Keys(expanded))))) {
		all = append(all, w.connector(name, expanded[name].Status, expanded[name].Info.Config))
	}
	return all, nil
}

// addTopics leaves the topics unknown, with no error, where the worker does not track them.
func (w *worker) addTopics(ctx context.Context, all []Connector) error {
	var requests errgroup.Group
	requests.SetLimit(requestsAtOnce)
	for i := range all {
		requests.Go(func() error {
			reply, err := get[map[string]struct{ Topics []string }](ctx, w, pathOf(all[i].Name, "topics"))
			switch {
			case hasStatus(err, http.StatusForbidden), hasStatus(err, http.StatusNotFound):
			case err != nil:
				return fmt.Errorf("the topics of %s: %w", all[i].Name, err)
			default:
				all[i].Topics = append([]string{}, slices.Sorted(slices.Values(reply[all[i].Name].Topics))...)
			}
			return nil
		})
	}
	return requests.Wait()
}

// read returns one connector, without its topics and lag.
func (w *worker) read(ctx context.Context, name string) (Connector, error) {
	names, err := get[[]string](ctx, w, "/connectors")
	if err != nil {
		return Connector{}, err
	}
	if !slices.Contains(names, name) {
		return Connector{}, notFound(name, names)
	}
	config, err := get[map[string]string](ctx, w, pathOf(name, "config"))
	if err != nil {
		return Connector{}, err
	}
	return w.status(ctx, name, config)
}

func (w *worker) status(ctx context.Context, name string, config map[string]string) (Connector, error) {
	status, err := get[statusReply](ctx, w, pathOf(name, "status"))
	if err != nil && !hasStatus(err, http.StatusNotFound) {
		return Connector{}, err
	}
	return w.connector(name, status, config), nil
}

// checkCluster fails unless the worker runs on this Kafka cluster. Otherwise the lag would be that of
// another cluster's groups, and a change would escape that cluster's read-only mode.
func (w *worker) checkCluster(ctx context.Context, c *cluster.Cluster) error {
	if !c.Settings.HasCluster() {
		return errors.New("name the worker's Kafka cluster too, with -c, -b, -z or -F: it decides whether changes are allowed")
	}
	root, err := get[struct {
		ID string `json:"kafka_cluster_id"`
	}](ctx, w, "/")
	if err != nil {
		return err
	}
	ours, err := c.Kafka.Brokers(ctx)
	if err == nil && root.ID != ours.ClusterID {
		err = fmt.Errorf("the worker at %s runs on the Kafka cluster %q, and %s is %q: connect to that one",
			w.config, root.ID, c.Settings.Name, ours.ClusterID)
	}
	return err
}
