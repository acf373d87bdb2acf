package cli

import (
	"context"

	"github.com/spf13/cobra"

	"kwhere/internal/cluster"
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
}

func newGroupsCommand(e *env) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "groups",
		Short:   "List the consumer groups, or change one",
		Example: "  kwhere -b localhost:9092 groups -o json",
		Args:    noArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return listGroups(cmd.Context(), e) },
	}
	cmd.AddCommand(newResetCommand(e), newDeleteGroupCommand(e))
	return cmd
}

func listGroups(ctx context.Context, e *env) error {
	c, err := e.cluster(ctx)
	if err != nil {
		return err
	}
	groups, groupsErr := c.Groups(ctx)
	bounds, boundsErr := c.Bounds(ctx, cluster.TopicsOf(groups...)...)
	incomplete := false
	rows := make([]groupRow, len(groups))
	for i, g := range groups {
		lag := bounds.TotalLag(g)
		incomplete = incomplete || lag.Incomplete
		rows[i] = groupRow{
			Group: g.Name, Type: nonEmpty(g.Type), Protocol: nonEmpty(g.Protocol), State: nonEmpty(g.State),
			Members: known(len(g.Members), g.Err == nil), Lag: known(lag.Offsets, lag.Known && !lag.Incomplete), Source: g.Source(),
		}
	}
	if !incomplete {
		boundsErr = nil // it concerns no committed partition
	}
	return printResult(e, rows, kafka.Partial(groupsErr, boundsErr))
}
