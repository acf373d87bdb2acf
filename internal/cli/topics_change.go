package cli

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"kwhere/internal/change"
	"kwhere/internal/cluster"
	"kwhere/internal/text/when"
	"kwhere/internal/topics"
	"kwhere/kafka"
)

func newCreateCommand(e *env) *cobra.Command {
	var topic kafka.TopicSpec
	var configs []string
	cmd := &cobra.Command{
		Use:     "create NAME --partitions N",
		Short:   "Create a topic",
		Example: "  kwhere -b localhost:9092 topics create returns --partitions 6 --replicas 3 --config retention.ms=86400000",
		Args:    exactArgs("NAME"),
	}
	cmd.Flags().Int32Var(&topic.Partitions, "partitions", 0, "`number` of partitions")
	cmd.Flags().Int16Var(&topic.Replicas, "replicas", 0, "`number` of replicas of each partition; by default as the brokers choose")
	cmd.Flags().StringArrayVar(&configs, "config", nil, "one `name=value` override; repeatable")
	return withPlan(e, cmd, func(ctx context.Context, c *cluster.Cluster, args []string) (plan *change.Plan, err error) {
		switch {
		case !cmd.Flags().Changed("partitions"):
			return nil, usageErrorf("--partitions is missing")
		case cmd.Flags().Changed("replicas") && topic.Replicas == 0:
			return nil, usageErrorf("a topic needs at least 1 replica")
		}
		topic.Configs, err = topics.ParseSettings(configs)
		if err != nil {
			return nil, err
		}
		topic.Name = args[0]
		return topics.Create(ctx, c, topic)
	})
}

func newGrowCommand(e *env) *cobra.Command {
	var to int32
	cmd := &cobra.Command{
		Use:     "grow NAME --to N",
		Short:   "Add partitions to a topic, after showing the share of keys that will move",
		Example: "  kwhere -b localhost:9092 topics grow orders --to 12 --dry-run",
		Args:    exactArgs("NAME"),
	}
	cmd.Flags().Int32Var(&to, "to", 0, "the new `number` of partitions")
	return withPlan(e, cmd, func(ctx context.Context, c *cluster.Cluster, args []string) (*change.Plan, error) {
		if !cmd.Flags().Changed("to") {
			return nil, usageErrorf("--to is missing")
		}
		return topics.Grow(ctx, c, args[0], to)
	})
}

func newDeleteTopicCommand(e *env) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "delete NAME",
		Short:   "Delete a topic and its records",
		Example: "  kwhere -b localhost:9092 topics delete orders",
		Args:    exactArgs("NAME"),
	}
	return withPlan(e, cmd, func(ctx context.Context, c *cluster.Cluster, args []string) (*change.Plan, error) {
		return topics.Delete(ctx, c, args[0])
	})
}

func newPurgeCommand(e *env) *cobra.Command {
	var partitions []int32
	var before string
	cmd := &cobra.Command{
		Use:   "purge NAME",
		Short: "Delete a topic's records and keep the topic",
		Example: `  kwhere -b localhost:9092 topics purge orders
  kwhere -b localhost:9092 topics purge orders --partition 2 --before -24h`,
		Args: exactArgs("NAME"),
	}
	addPartitionsFlag(cmd, &partitions)
	cmd.Flags().StringVar(&before, "before", "latest", "keep the records from this `position` on: an offset, a date or -15m")
	return withPlan(e, cmd, func(ctx context.Context, c *cluster.Cluster, args []string) (*change.Plan, error) {
		position, err := when.Parse(before, time.Now(), time.Local)
		if err != nil {
			return nil, usageErrorf("--before: %w", err)
		}
		return topics.Purge(ctx, c, args[0], partitions, position)
	})
}

func newElectCommand(e *env) *cobra.Command {
	var partitions []int32
	cmd := &cobra.Command{
		Use:     "elect NAME",
		Short:   "Hand a topic's partitions to their preferred leaders",
		Example: "  kwhere -b localhost:9092 topics elect orders --yes",
		Args:    exactArgs("NAME"),
	}
	addPartitionsFlag(cmd, &partitions)
	return withPlan(e, cmd, func(ctx context.Context, c *cluster.Cluster, args []string) (*change.Plan, error) {
		return topics.Elect(ctx, c, args[0], partitions)
	})
}
