package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"kwhere/internal/cli/output/null"
	"kwhere/internal/cluster"
	"kwhere/kafka"
)

type brokerRow struct {
	ID         int32   `json:"id"`
	Host       string  `json:"host"`
	Port       int32   `json:"port"`
	Rack       *string `json:"rack"`
	Controller *bool   `json:"controller"`
	Leaders    int     `json:"leaders"`
	Replicas   int     `json:"replicas"`
	Bytes      *int64  `json:"bytes" table:"bytes"`
}

func newBrokersCommand(e *env) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "brokers",
		Short:   "List the live brokers",
		Example: "  kwhere -z localhost:2181/kafka brokers",
		Args:    noArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return listBrokers(cmd.Context(), e) },
	}
	cmd.AddCommand(brokerChangeCommands(e)...)
	cmd.AddCommand(newBrokerConfigCommand(e), newFencedCommand(e), newEligibleCommand(e))
	return prints[brokerRow](e, cmd)
}

// listBrokers prints the live brokers, and notes those that are down. A failure to read the controller or the sizes makes
// the result partial, unless the sizes are merely denied.
func listBrokers(ctx context.Context, e *env) error {
	c, err := e.cluster(ctx)
	if err != nil {
		return err
	}
	overview, err := c.Overview(ctx)
	if err != nil {
		return err
	}
	controller, controllerErr := c.Controller(ctx)
	var stale error
	if controllerErr == nil && overview.BrokersErr == nil {
		stale = cluster.MissingController(controller)
	}
	var dirs []kafka.LogDir
	var dirsErr error
	if overview.BrokersErr == nil {
		dirs, dirsErr = c.Kafka.LogDirs(ctx, overview.Brokers)
	}
	if errors.Is(dirsErr, kafka.ErrDenied) { // sizes are an extra, which few users may see
		e.notef("no sizes: %v", dirsErr)
		dirsErr = nil
	}

	var fenced []kafka.Broker
	if overview.BrokersErr == nil && len(cluster.Down(overview.Topology)) > 0 {
		fenced, _ = c.Kafka.FencedBrokers(ctx) // it only adds to a note
	}

	var rows []brokerRow
	for _, b := range cluster.Loads(overview.Topology, dirs) {
		if b.Alive {
			rows = append(rows, brokerRow{
				ID: b.ID, Host: b.Host, Port: b.Port, Rack: null.IfEmpty(b.Rack),
				Controller: null.Unless(b.ID == controller.ID, controllerErr == nil),
				Leaders:    b.Leaders, Replicas: b.Replicas, Bytes: null.Unless(b.Bytes, len(b.Dirs) > 0 && b.FailedDirs() == 0),
			})
			for _, dir := range b.Dirs {
				if dir.Err != nil {
					dirsErr = kafka.Partial(dirsErr, fmt.Errorf("broker %d, %s: %w", b.ID, dir.Path, dir.Err))
				}
			}
		} else {
			e.notef("broker %d is down; it holds %d of the replicas%s", b.ID, b.Replicas, whereItWas(fenced, b.ID))
		}
	}
	return printResult(e, rows, kafka.Partial(overview.Caveat(), stale, controllerErr, dirsErr))
}

// whereItWas is empty before Kafka 4.0, which forgets a broker that is down.
func whereItWas(fenced []kafka.Broker, id int32) string {
	switch i := slices.IndexFunc(fenced, func(b kafka.Broker) bool { return b.ID == id }); {
	case i < 0:
		return ""
	case fenced[i].Rack == "":
		return ", and was at " + fenced[i].Addr()
	default:
		return fmt.Sprintf(", and was at %s in rack %s", fenced[i].Addr(), fenced[i].Rack)
	}
}
