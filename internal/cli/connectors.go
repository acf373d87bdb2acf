package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"kwhere/internal/change"
	"kwhere/internal/cli/output/null"
	"kwhere/internal/cluster"
	"kwhere/internal/connect"
)

type connectorRow struct {
	Connector string   `json:"connector"`
	Task      *int     `json:"task"`
	State     string   `json:"state"`
	Worker    *string  `json:"worker"`
	Type      *string  `json:"type"`
	Lag       *int64   `json:"lag"`
	Topics    []string `json:"topics"`
	Error     *string  `json:"error"`
	Trace     *string  `json:"trace" table:"-"`
	Group     *string  `json:"group" table:"-"`
	Source    string   `json:"source" table:"-"`
}

type connectorSettingRow struct {
	Name   string `json:"name"`
	Value  string `json:"value"`
	Masked bool   `json:"masked" table:"-"`
}

func newConnectorsCommand(e *env) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "connectors",
		Short: "List Kafka Connect's connectors and tasks, and restart, pause or resume them",
		Long: `List Kafka Connect's connectors and tasks, with each failure's root cause.

They come from the worker at --connect, or else from Connect's status topic.`,
		Example: `  kwhere -b localhost:9092 --connect http://localhost:8083 connectors
  kwhere -b localhost:9092 connectors -o json`,
		Args: noArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return listConnectors(cmd.Context(), e) },
	}
	cmd.AddCommand(newRestartConnectorCommand(e), newConnectorConfigCommand(e),
		newConnectorChangeCommand(e, "pause", "Pause a connector and its tasks", connect.Pause),
		newConnectorChangeCommand(e, "resume", "Resume a connector that is paused or stopped", connect.Resume))
	return prints[connectorRow](e, cmd)
}

// connectCluster is [env.cluster] for a question that a worker can answer without the brokers.
func (e *env) connectCluster(ctx context.Context) (*cluster.Cluster, error) {
	settings, err := e.settings(ctx)
	if err != nil {
		return nil, err
	}
	e.brokersOptional = settings.Connect.URL != ""
	return e.cluster(ctx)
}

func listConnectors(ctx context.Context, e *env) error {
	c, err := e.connectCluster(ctx)
	if err != nil {
		return err
	}
	all, err := connect.Read(ctx, c)
	var rows []connectorRow
	for _, connector := range all {
		for _, i := range connector.Instances {
			row := connectorRow{
				Connector: connector.Name, Task: null.IfNegative(i.Task), State: i.State, Worker: null.IfEmpty(i.Worker),
				Error: null.IfEmpty(i.Cause()), Trace: null.IfEmpty(i.Trace), Source: connector.Source,
			}
			if i.Task == connect.NoTask {
				row.Type, row.Group, row.Topics = null.IfEmpty(connector.Type), null.IfEmpty(connector.Group), connector.Topics
				row.Lag = null.Unless(connector.Lag.Offsets, connector.Lag.Known && !connector.Lag.Incomplete)
			}
			rows = append(rows, row)
		}
	}
	return printResult(e, rows, err)
}

func newConnectorChangeCommand(
	e *env, verb, short string, plan func(context.Context, *cluster.Cluster, string) (*change.Plan, error),
) *cobra.Command {
	cmd := &cobra.Command{
		Use: verb + " NAME", Short: short, Args: exactArgs("NAME"),
		Example: "  kwhere -b localhost:9092 --connect http://localhost:8083 connectors " + verb + " warehouse-sink",
	}
	return withPlan(e, cmd, func(ctx context.Context, c *cluster.Cluster, args []string) (*change.Plan, error) {
		made, err := plan(ctx, c, args[0])
		return made, asConnectUsage(err)
	})
}

func newRestartConnectorCommand(e *env) (cmd *cobra.Command) {
	var restart connect.Restart
	var task int
	cmd = newConnectorChangeCommand(e, "restart", "Restart what has failed of a connector or, if nothing has, all of it",
		func(ctx context.Context, c *cluster.Cluster, name string) (*change.Plan, error) {
			restart.Task = null.Unless(task, cmd.Flags().Changed("task"))
			return restart.Plan(ctx, c, name)
		})
	cmd.Flags().BoolVar(&restart.All, "all", false, "the connector and every task, whatever their state")
	cmd.Flags().IntVar(&task, "task", 0, "only the task with this `number`")
	cmd.MarkFlagsMutuallyExclusive("all", "task")
	return cmd
}

func newConnectorConfigCommand(e *env) *cobra.Command {
	return prints[connectorSettingRow](e, &cobra.Command{
		Use:     "config NAME",
		Short:   "List a connector's settings, with secrets masked",
		Example: "  kwhere --connect http://localhost:8083 connectors config warehouse-sink",
		Args:    exactArgs("NAME"),
		RunE: func(cmd *cobra.Command, args []string) error {
			c, err := e.connectCluster(cmd.Context())
			if err != nil {
				return err
			}
			settings, err := connect.Config(cmd.Context(), c, args[0])
			var rows []connectorSettingRow
			for _, s := range settings {
				rows = append(rows, connectorSettingRow(s))
			}
			return printResult(e, rows, asConnectUsage(err))
		},
	})
}

func asConnectUsage(err error) error {
	if errors.Is(err, connect.ErrNoURL) {
		return usageErrorf("%w", err)
	}
	return err
}
