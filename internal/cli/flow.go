package cli

import (
	"context"

	"github.com/spf13/cobra"

	"kwhere/internal/cli/output/null"
	"kwhere/internal/explain/evidence"
	"kwhere/internal/explain/journey"
	"kwhere/kafka"
)

type flowRow struct {
	From    *string `json:"from"`
	To      *string `json:"to"`
	Via     *string `json:"via"`
	Source  string  `json:"source"`
	Certain bool    `json:"certain"`
	Lag     *int64  `json:"lag"`
	Group   *string `json:"group" table:"-"`
}

func newFlowCommand(e *env) *cobra.Command {
	var o linkFlags
	cmd := &cobra.Command{
		Use:   "flow [TOPIC]",
		Short: "Map the topics, and the groups and connectors between them",
		Long: `Map which topics become which, by following each topic's newest records one step back
with the evidence of 'kwhere journey'. A reader that writes nothing that can be seen has no "to",
and a source connector has no "from".

With a topic, only the edges that lead to it or from it are printed, however many steps away.
If the topic of a reader without a "to" could not be searched within --max-mb, the exit code is 3.`,
		Example: `  kwhere -b localhost:9092 flow
  kwhere -b localhost:9092 flow orders -o json`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error { return printFlow(cmd.Context(), e, o, args) },
	}
	o.addTo(cmd)
	return prints[flowRow](e, cmd)
}

func printFlow(ctx context.Context, e *env, o linkFlags, args []string) error {
	walker, closeOthers, err := o.open(ctx, e, nil)
	if err != nil {
		return err
	}
	defer closeOthers()
	var topic string
	if len(args) > 0 {
		topic = args[0]
		if _, _, err := e.opened.LiveTopic(ctx, topic); err != nil {
			return err
		}
	}
	show := e.newConsole().show
	f, err := walker.Flow(ctx, topic, func(soFar journey.Flow) {
		show(evidence.Facts("mapped "+evidence.Percent(soFar.Done), soFar.Summary()))
	})
	show("")
	if err != nil {
		return err
	}
	if topic != "" {
		f.Edges = f.Around(topic)
	}
	rows := make([]flowRow, len(f.Edges))
	for i, edge := range f.Edges {
		rows[i] = flowRow{
			From: null.IfEmpty(edge.From), To: null.IfEmpty(edge.To), Via: null.IfEmpty(edge.Via.String()), Source: string(edge.Link),
			Certain: edge.Certain,
			Lag:     null.Unless(edge.Lag.Offsets, edge.Lag.Known && !edge.Lag.Incomplete), Group: null.IfEmpty(edge.Via.Group.Name),
		}
	}
	for _, limit := range f.Limits() {
		e.notef("%s", limit)
	}
	if err := printRows(e, rows); err != nil {
		return err
	}
	return partial(kafka.Partial(f.Err, unlessFinished(f.Finished)))
}
