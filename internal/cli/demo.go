package cli

import (
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"kwhere/internal/cli/output"
	"kwhere/internal/cli/output/null"
	"kwhere/internal/demo"
	"kwhere/internal/demo/apache"
	"kwhere/themes"
	"kwhere/views"
)

type demoRow struct {
	Brokers   string   `json:"brokers"`
	ZooKeeper *string  `json:"zookeeper"`
	LogDirs   []string `json:"log_dirs"`
	Connect   *string  `json:"connect"`
}

func newDemoCommand(e *env) *cobra.Command {
	var options demo.Options
	var noUI bool
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Explore a throw-away cluster: simulated, or real Apache Kafka",
		Example: `  kwhere demo
  kwhere demo --kafka 3.9
  kwhere demo --no-ui`,
		Args: noArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return runDemo(cmd.Context(), e, options, noUI) },
	}
	cmd.Flags().StringVar(&options.Kafka, "kafka", "",
		"start this `version` of Apache Kafka (3.9 with ZooKeeper, 4.4 with KRaft); needs Java and Maven")
	cmd.Flags().IntVar(&options.Topics, "topics", 0, "add `N` empty topics of 10 partitions")
	cmd.Flags().BoolVar(&noUI, "no-ui", false, "print the addresses as JSON, and serve until interrupted")
	return prints[demoRow](e, cmd)
}

// runDemo starts the cluster, and then either opens the explorer or prints the addresses and waits for an interrupt.
func runDemo(ctx context.Context, e *env, options demo.Options, noUI bool) (err error) {
	if options.Topics < 0 {
		return usageErrorf("--topics cannot be negative")
	}
	if e.flags.Brokers != "" || e.flags.ZooKeeper != "" || e.flags.Cluster != "" {
		return usageErrorf("the demo starts a cluster of its own: leave out -b, -z and -c")
	}
	e.flags.NoDefault = true
	settings, err := e.settings(ctx)
	if err != nil {
		return err
	}
	settings.Kafka.ReadOnly = e.flags.ReadOnly // a -F file's read-only cluster is not the demo
	var theme *themes.Theme
	if !noUI {
		theme, err = e.explorerTheme(settings, "in a script, use --no-ui")
		if err != nil {
			return err
		}
	}

	options.Progress = e.Err
	running, err := demo.Start(ctx, options)
	if errors.Is(err, apache.ErrVersion) {
		return usageErrorf("%w", err)
	}
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, running.Close()) }()
	if !noUI {
		return views.Run(ctx, running.Settings(settings), theme, e.Out)
	}
	e.format = output.JSON
	err = printRows(e, []demoRow{{
		strings.Join(running.Brokers, ","), null.IfEmpty(running.ZooKeeper), nonNil(running.LogDirs), null.IfEmpty(running.Connect),
	}})
	if err != nil {
		return err
	}
	<-ctx.Done()
	return nil
}
