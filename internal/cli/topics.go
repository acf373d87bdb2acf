package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"kwhere/internal/cli/output/null"
	"kwhere/internal/cluster"
	"kwhere/kafka"
)

type topicRow struct {
	Topic             string `json:"topic"`
	Partitions        int    `json:"partitions"`
	ReplicationFactor int    `json:"replication_factor"`
	Internal          bool   `json:"internal"`
	UnderReplicated   int    `json:"under_replicated"`
	UnderMinISR       *int   `json:"under_min_isr"`
	Offline           int    `json:"offline"`
}

func newTopicsCommand(e *env) *cobra.Command {
	var problems bool
	cmd := &cobra.Command{
		Use:     "topics",
		Short:   "List the topics, or change one",
		Example: "  kwhere -b localhost:9092 topics --problems",
		Args:    noArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return listTopics(cmd.Context(), e, problems) },
	}
	cmd.Flags().BoolVar(&problems, "problems", false, "only topics with offline or under-replicated partitions")
	cmd.AddCommand(newCreateCommand(e), newGrowCommand(e), newDeleteTopicCommand(e), newPurgeCommand(e),
		newTopicConfigCommand(e), newElectCommand(e), newReassignCommand(e))
	return prints[topicRow](e, cmd)
}

// listTopics prints the topics with their health. A topic that could not be read makes the result partial.
func listTopics(ctx context.Context, e *env, onlyProblems bool) error {
	c, err := e.cluster(ctx)
	if err != nil {
		return err
	}
	overview, err := c.Overview(ctx)
	if err != nil {
		return err
	}
	minISR, minISRErr := c.MinISR(ctx, overview)
	failures := []error{c.Staleness(ctx, overview), optionalFieldError("min.insync.replicas", minISRErr)}
	rows := make([]topicRow, 0, len(overview.Topics))
	for _, topic := range overview.Topics {
		minimum, minimumKnown := minISR[topic.Name]
		health := cluster.HealthOf(topic, minimum)
		switch {
		case topic.Err != nil:
			failures = append(failures, topic.Err)
		case health.Troubled() || !onlyProblems:
			rows = append(rows, topicRow{
				Topic: topic.Name, Partitions: len(topic.Partitions), ReplicationFactor: topic.ReplicationFactor(),
				Internal: topic.Internal, UnderReplicated: health.UnderReplicated, Offline: health.Offline,
				UnderMinISR: null.Unless(health.UnderMinISR, minimumKnown || !cluster.MinISRMatters(topic)),
			})
		}
	}
	if onlyProblems && errors.Is(minISRErr, kafka.ErrDenied) {
		e.notef("under_min_isr is not known for every topic: %v", minISRErr)
	}
	if len(overview.Topics) == 0 && overview.BrokersErr == nil {
		e.notef("there is no topic, or none that you may describe: 'kwhere topics create NAME --partitions N' makes one")
	}
	return printResult(e, rows, kafka.Partial(failures...))
}
