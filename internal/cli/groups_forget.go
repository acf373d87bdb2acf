package cli

import (
	"context"

	"github.com/spf13/cobra"

	"kwhere/internal/cluster"
	"kwhere/internal/groups"
)

func newForgetCommand(e *env) *cobra.Command {
	var topic string
	cmd := &cobra.Command{
		Use:   "forget GROUP --topic T",
		Short: "Remove the commits of a topic that a running group no longer reads",
		Long: `Remove the commits of a topic that a running group no longer reads.

Such commits show as a lag that grows for ever. The output holds the old offsets as "committed",
which 'kwhere groups reset --from-file' puts back once the group is stopped.`,
		Example: "  kwhere -b localhost:9092 groups forget billing --topic sensors -o json > old.json",
		Args:    exactArgs("GROUP"),
	}
	cmd.Flags().StringVar(&topic, "topic", "", "the `topic` to forget")
	_ = cmd.MarkFlagRequired("topic") // fails only for an unknown flag
	return withCommitPlan(e, cmd, func(ctx context.Context, c *cluster.Cluster, args []string) (*groups.Plan, error) {
		return groups.Forget(ctx, c, args[0], topic)
	})
}
