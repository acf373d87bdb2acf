package cli

import (
	"context"

	"github.com/spf13/cobra"

	"kwhere/internal/cli/output/null"
	"kwhere/internal/quorum"
	"kwhere/kafka"
)

type quorumRow struct {
	ID            int32   `json:"id"`
	Role          string  `json:"role"`
	LogEndOffset  *int64  `json:"log_end_offset"`
	Lag           *int64  `json:"lag"`
	SinceFetch    *int64  `json:"since_fetch_ms" table:"duration"`
	SinceCaughtUp *int64  `json:"since_caught_up_ms" table:"-"`
	Trouble       *string `json:"trouble"`
	LeaderEpoch   int32   `json:"leader_epoch" table:"-"`
	HighWatermark *int64  `json:"high_watermark" table:"-"`
}

func newQuorumCommand(e *env) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "quorum",
		Short:   "List KRaft's controllers and observers, and how far behind each is",
		Long:    "List KRaft's controllers and observers, and how far behind each is. It exits with 1 if the quorum is lost.",
		Example: "  kwhere -b localhost:9092 quorum",
		Args:    noArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return listQuorum(cmd.Context(), e) },
	}
	return prints[quorumRow](e, cmd)
}

func listQuorum(ctx context.Context, e *env) error {
	c, err := e.cluster(ctx)
	if err != nil {
		return err
	}
	q, err := c.Kafka.Quorum(ctx)
	if err != nil {
		return err
	}
	rows := make([]quorumRow, len(q.Nodes))
	for i, n := range q.Nodes {
		rows[i] = quorumRow{
			ID: n.ID, Role: n.Role, LogEndOffset: null.IfNegative(n.LogEndOffset), Lag: null.IfNegative(n.Lag),
			SinceFetch:    null.Unless(n.SinceFetch.Milliseconds(), n.SinceFetch >= 0),
			SinceCaughtUp: null.Unless(n.SinceCaughtUp.Milliseconds(), n.SinceCaughtUp >= 0),
			Trouble:       null.IfEmpty(quorum.Trouble(n)), LeaderEpoch: q.Epoch, HighWatermark: null.IfNegative(q.HighWatermark),
		}
	}
	if err := printRows(e, rows); err != nil {
		return err
	}
	return quorum.Lost(q)
}

type featureRow struct {
	Feature  string  `json:"feature"`
	Level    int16   `json:"level"`
	MinLevel int16   `json:"min_level"`
	MaxLevel int16   `json:"max_level"`
	Meaning  *string `json:"meaning"`
}

func newFeaturesCommand(e *env) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "features",
		Short:   "List the feature levels in force, such as metadata.version, and those that a broker could run",
		Example: "  kwhere -b localhost:9092 features",
		Args:    noArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			c, err := e.cluster(cmd.Context())
			if err != nil {
				return err
			}
			levels, err := c.Kafka.FeatureLevels(cmd.Context())
			rows := make([]featureRow, len(levels))
			for i, f := range levels {
				rows[i] = featureRow{f.Name, f.Level, f.Min, f.Max, null.IfEmpty(quorum.Meaning(f))}
			}
			return printResult(e, rows, err)
		},
	}
	return prints[featureRow](e, cmd)
}

type fencedRow struct {
	ID   int32   `json:"id"`
	Host string  `json:"host"`
	Port int32   `json:"port"`
	Rack *string `json:"rack"`
}

func newFencedCommand(e *env) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "fenced",
		Short:   "List the brokers that are registered, but down, starting or cut off from the controller",
		Example: "  kwhere -b localhost:9092 brokers fenced",
		Args:    noArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return listFenced(cmd.Context(), e) },
	}
	return prints[fencedRow](e, cmd)
}

func listFenced(ctx context.Context, e *env) error {
	c, err := e.cluster(ctx)
	if err != nil {
		return err
	}
	fenced, err := c.Kafka.FencedBrokers(ctx)
	if err != nil {
		return err
	}
	overview, err := c.Overview(ctx)
	if err != nil {
		return err
	}
	rows := make([]fencedRow, len(fenced))
	for i, b := range fenced {
		rows[i] = fencedRow{b.ID, b.Host, b.Port, null.IfEmpty(b.Rack)}
	}
	return printResult(e, rows, c.Staleness(ctx, overview)) // only a controller fences
}

type eligibleRow struct {
	Topic     string  `json:"topic"`
	Partition int32   `json:"partition"`
	Leader    *int32  `json:"leader"`
	Replicas  []int32 `json:"replicas"`
	ISR       []int32 `json:"isr"`
	Eligible  []int32 `json:"eligible"`
	LastKnown []int32 `json:"last_known"`
}

func newEligibleCommand(e *env) *cobra.Command {
	var topic string
	cmd := &cobra.Command{
		Use:     "eligible",
		Short:   "List the partitions that have eligible leader replicas outside their ISR",
		Example: "  kwhere -b localhost:9092 brokers eligible --topic orders",
		Args:    noArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return listEligible(cmd.Context(), e, topic) },
	}
	cmd.Flags().StringVar(&topic, "topic", "", "only the partitions of this `topic`")
	return prints[eligibleRow](e, cmd)
}

func listEligible(ctx context.Context, e *env, only string) error {
	c, err := e.cluster(ctx)
	if err != nil {
		return err
	}
	overview, err := c.Overview(ctx)
	if err != nil {
		return err
	}
	topics := overview.Topics
	if only != "" {
		topic, _, err := c.LiveTopic(ctx, only)
		if err != nil {
			return err
		}
		topics = []kafka.Topic{topic}
	}
	all, err := quorum.ReadEligible(ctx, c.Kafka, topics)
	if err != nil && len(all) == 0 {
		return err
	}
	rows := make([]eligibleRow, len(all))
	for i, p := range all {
		rows[i] = eligibleRow{
			p.Topic, p.Partition.Partition, null.Unless(p.Leader, !p.Offline()),
			nonNil(p.Replicas), nonNil(p.ISR), nonNil(p.Safe), nonNil(p.LastKnown),
		}
	}
	return printResult(e, rows, kafka.Partial(err, c.Staleness(ctx, overview)))
}
