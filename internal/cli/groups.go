package cli

import (
	"context"
	"errors"
	"time"

	"github.com/spf13/cobra"

	"kwhere/internal/change"
	"kwhere/internal/cli/output/null"
	"kwhere/internal/cluster"
	"kwhere/internal/groups"
	"kwhere/kafka"
)

type groupRow struct {
	Group    string  `json:"group"`
	Type     *string `json:"type"`
	Protocol *string `json:"protocol"`
	State    *string `json:"state"`
	Members  *int    `json:"members"`
	Lag      *int64  `json:"lag"`
	Source   string  `json:"source" table:"-"`
	// Of LastCommit and LastCommitBefore, at most one is set. The second is where the search for it ended.
	LastCommit       *int64 `json:"last_commit" table:"-"`
	LastCommitBefore *int64 `json:"last_commit_before" table:"-"`
	CommitAge        *int64 `json:"commit_age_ms" table:"duration"`
}

func newGroupsCommand(e *env) *cobra.Command {
	var scanMiB uint16
	cmd := &cobra.Command{
		Use:     "groups",
		Short:   "List the consumer groups, or change one",
		Example: "  kwhere -b localhost:9092 groups -o json",
		Args:    noArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return listGroups(cmd.Context(), e, int64(scanMiB)<<20) },
	}
	cmd.AddCommand(newStuckCommand(e), newSkipCommand(e), newResetCommand(e), newForgetCommand(e), newDeleteGroupCommand(e))
	cmd.AddCommand(newMembersCommand(e), newTasksCommand(e), newTopologyCommand(e))
	cmd.Flags().Uint16Var(&scanMiB, "scan-mib", groups.DefaultCommitScan>>20,
		"search this `many` MiB of a partition of __consumer_offsets for the last commits, and 8 times that in all; 0 leaves them out")
	return prints[groupRow](e, cmd)
}

func listGroups(ctx context.Context, e *env, scan int64) error {
	c, err := e.cluster(ctx)
	if err != nil {
		return err
	}
	summaries, err := groups.Summaries(ctx, c)
	rows := make([]groupRow, len(summaries))
	for i, g := range summaries {
		rows[i] = groupRow{
			Group: g.Name, Type: null.IfEmpty(g.Type), Protocol: null.IfEmpty(g.Protocol), State: null.IfEmpty(g.State),
			Members: null.Unless(len(g.Members), g.Err == nil), Lag: null.Unless(g.Lag.Offsets, g.Lag.Known && !g.Lag.Incomplete),
			Source: g.Source(),
		}
	}
	if scan > 0 && len(rows) > 0 {
		err = kafka.Partial(err, addCommitTimes(ctx, e, groups.NewCommitTimes(c.Kafka, scan), summaries, rows))
	}
	return printResult(e, rows, err)
}

// addCommitTimes fills in the row of each summary. The times are an extra, which few users may read.
func addCommitTimes(ctx context.Context, e *env, times *groups.CommitTimes, summaries []groups.Summary, rows []groupRow) error {
	all := make([]cluster.Group, len(summaries))
	for i, g := range summaries {
		all[i] = g.Group
	}
	found, err := times.Read(ctx, all...)
	var bounded []string
	for i, g := range all {
		switch last := found[g.Name]; {
		case !last.Known() || g.Key().InZooKeeper:
		case last.Earlier:
			rows[i].LastCommitBefore, bounded = new(last.At.UnixMilli()), append(bounded, g.Name)
		default:
			rows[i].LastCommit, rows[i].CommitAge = new(last.At.UnixMilli()), new(max(time.Since(last.At), 0).Milliseconds())
		}
	}
	if errors.Is(err, kafka.ErrDenied) {
		e.notef("no commit ages: they need Read on topic %s", kafka.OffsetsTopic)
	}
	if len(bounded) > 0 {
		e.notef("these last committed before the part of %s that was searched (--scan-mib): %s", kafka.OffsetsTopic, change.Some(bounded))
	}
	return optionalFieldError("the ages of the last commits", err)
}
