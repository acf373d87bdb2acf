// Package cli is the command line: one subcommand a file, each with table, JSON and CSV output.
package cli

import (
	"context"
	"fmt"
	"io"
	"sync"

	"github.com/spf13/cobra"

	"kwhere/internal/cli/output"
	"kwhere/internal/cluster"
	"kwhere/internal/config"
	"kwhere/internal/text/safetext"
)

// Streams are the standard streams. Data goes to Out; notes, progress and errors go to Err.
type Streams struct {
	In       io.Reader
	Out, Err io.Writer
}

// env is what one run's commands share.
type env struct {
	Streams
	flags  config.Flags
	format output.Format

	rowTypes []rowType // see prints

	// brokersOptional is set by a command that can do with only a registry or a Connect worker.
	brokersOptional bool

	started  bool // the arguments were accepted
	resolved *config.Settings
	opened   *cluster.Cluster
	delays   *delayNotes // set with opened
}

// commands lists the subcommands. A new one needs only its own file and an entry here.
var commands = []func(*env) *cobra.Command{
	newDemoCommand,
	newBrokersCommand, newTopicsCommand, newPartitionsCommand, newGroupsCommand, newOwnersCommand, newZKCommand,
	newRouteCommand, newProduceCommand, newConsumeCommand, newCountCommand, newChartCommand, newCompareCommand, newLogCommand,
	newHistoryCommand, newDiffCommand, newDeadLettersCommand, newReplayCommand,
	newTraceCommand, newJourneyCommand, newFlowCommand, newAuditCommand, newRebalancesCommand, newDoctorCommand,
	newCheckCommand,
	newTransactionsCommand, newProducersCommand,
	newConnectorsCommand, newSchemasCommand,
	newQuorumCommand, newFeaturesCommand, newQuotasCommand,
	newACLsCommand, newClustersCommand, newCompletionCommand,
}

// Run runs a command line and returns its exit code.
func Run(ctx context.Context, args []string, streams Streams) int {
	e := &env{Streams: streams, format: output.Table}
	defer e.close()
	root := newRoot(e)
	root.SetArgs(args)
	cmd, err := root.ExecuteContextC(ctx)
	if err != nil && !e.started {
		err = usageErrorf("%w\nSee '%s --help'.", withoutStraySecret(err, args), cmd.CommandPath())
	}
	return e.finish(ctx, err)
}

func newRoot(e *env) *cobra.Command {
	root := &cobra.Command{
		Use:   "kwhere",
		Short: "Where did my message go? A Kafka explorer for the terminal",
		Example: `  kwhere demo
  kwhere -b localhost:9092
  kwhere -z zk1:2181,zk2:2181/kafka topics -o json`,
		Args:          noArgs,
		RunE:          func(cmd *cobra.Command, _ []string) error { return explore(cmd.Context(), e) },
		Version:       versionLine(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetFlagErrorFunc(suggestFlag)
	root.SetIn(e.In)
	root.SetOut(e.Out)
	root.SetErr(e.Err)
	addGlobalFlags(root, e)
	for _, build := range commands {
		root.AddCommand(build(e))
	}
	addCompletions(root, e)
	refuseRepeats(root)
	markStart(root, e)
	return root
}

// markStart wraps each command so that Run can tell errors in the arguments, which cobra finds, from a command's own. It
// also rules out the default cluster if a flag that names a cluster is empty.
func markStart(cmd *cobra.Command, e *env) {
	if run := cmd.RunE; run != nil {
		cmd.RunE = func(cmd *cobra.Command, args []string) error {
			e.started = true
			e.flags.NoDefault = e.flags.NoDefault || namesNoServer(cmd)
			return run(cmd, args)
		}
	}
	for _, sub := range cmd.Commands() {
		markStart(sub, e)
	}
}

// noteMu keeps notes from interleaving: those about delays come from a goroutine of their own.
var noteMu sync.Mutex

// notef writes a line to standard error, with control characters escaped.
func (e *env) notef(format string, args ...any) {
	noteMu.Lock()
	defer noteMu.Unlock()
	fmt.Fprintln(e.Err, "kwhere: "+safetext.Lines(fmt.Sprintf(format, args...)))
}

func (e *env) close() {
	if e.opened != nil {
		e.delays.stop()
		e.opened.Close()
	}
}
