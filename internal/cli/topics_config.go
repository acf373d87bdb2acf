package cli

import (
	"context"

	"github.com/spf13/cobra"

	"kwhere/internal/change"
	"kwhere/internal/cli/output/null"
	"kwhere/internal/cluster"
	"kwhere/internal/topics"
	"kwhere/kafka"
)

type topicConfigRow struct {
	Topic    string  `json:"topic" table:"-"`
	Name     string  `json:"name"`
	Override bool    `json:"override"`
	Source   string  `json:"source"`
	Value    *string `json:"value"`
}

func newTopicConfigCommand(e *env) *cobra.Command {
	var given confirmFlags
	var set, unset []string
	var onlyOverrides bool
	cmd := &cobra.Command{
		Use:   "config NAME",
		Short: "List a topic's configs, or edit some and leave the rest",
		Example: `  kwhere -b localhost:9092 topics config orders --overrides
  kwhere -b localhost:9092 topics config orders --set retention.ms=86400000 --unset segment.ms`,
		Args: exactArgs("NAME"),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(set)+len(unset) == 0 {
				return listTopicConfig(cmd.Context(), e, args[0], onlyOverrides)
			}
			settings, err := topics.ParseSettings(set)
			if err != nil {
				return usageErrorf("--set: %w", err)
			}
			return e.change(cmd.Context(), given, func(ctx context.Context, c *cluster.Cluster) (*change.Plan, error) {
				return topics.Configure(ctx, c, args[0], kafka.ConfigEdit{Set: settings, Unset: unset})
			}, printStepRows)
		},
	}
	cmd.Flags().StringArrayVar(&set, "set", nil, "override one setting, as `name=value`; repeatable")
	cmd.Flags().StringSliceVar(&unset, "unset", nil, "remove the override of this `name`; repeatable")
	cmd.Flags().BoolVar(&onlyOverrides, "overrides", false, "list only what is set for this topic")
	given.register(cmd)
	prints[stepRow](e, cmd)
	return prints[topicConfigRow](e, cmd)
}

func listTopicConfig(ctx context.Context, e *env, name string, onlyOverrides bool) error {
	c, err := e.cluster(ctx)
	if err != nil {
		return err
	}
	if _, _, err := c.Topic(ctx, name); err != nil {
		return err
	}
	configs, err := c.Kafka.TopicConfigs(ctx, []string{name})
	var rows []topicConfigRow
	for _, s := range configs[name] {
		if override := s.Source == kafka.SourceTopic; override || !onlyOverrides {
			rows = append(rows, topicConfigRow{name, s.Name, override, s.Source, null.Unless(s.Value, !s.Sensitive)})
		}
	}
	return printResult(e, rows, err)
}
