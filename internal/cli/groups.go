package cli

import (
	"context"

	"github.com/spf13/cobra"

	"kwhere/internal/cli/output/null"
	"kwhere/internal/groups"
)

type groupRow struct {
	Group    string  `json:"group"`
	Type     *string `json:"type"`
	Protocol *string `json:"protocol"`
	State    *string `json:"state"`
	Members  *int    `json:"members"`
	Lag      *int64  `json:"lag"`
	Source   string  `json:"source" table:"-"`
}

func newGroupsCommand(e *env) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "groups",
		Short:   "List the consumer groups, or change one",
		Example: "  kwhere -b localhost:9092 groups -o json",
		Args:    noArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return listGroups(cmd.Context(), e) },
	}
	cmd.AddCommand(newStuckCommand(e), newSkipCommand(e), newResetCommand(e), newForgetCommand(e), newDeleteGroupCommand(e))
	return prints[groupRow](e, cmd)
}

func listGroups(ctx context.Context, e *env) error {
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
	return printResult(e, rows, err)
}
