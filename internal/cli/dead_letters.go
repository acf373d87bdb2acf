package cli

import (
	"github.com/spf13/cobra"

	"kwhere/internal/cli/output/null"
	"kwhere/internal/deadletter/summary"
	"kwhere/internal/records"
	"kwhere/internal/text/human"
	"kwhere/kafka"
)

type letterGroupRow struct {
	Count   int64    `json:"count"`
	First   *int64   `json:"first" table:"-"`
	Last    *int64   `json:"last" table:"time"`
	Topics  []string `json:"topics"`
	Readers []string `json:"readers"`
	Error   string   `json:"error"`
	// Example is the error of the newest letter, with its numbers.
	Example *string `json:"example" table:"-"`
}

func newDeadLettersCommand(e *env) *cobra.Command {
	var o scanFlags
	cmd := &cobra.Command{
		Use:   "dead-letters TOPIC...",
		Short: "Group dead letters by their error",
		Long: `Group the dead letters of Kafka Connect, Kafka Streams, Spring and share groups by their root cause.
Errors that differ only in numbers and ids are one group, with # in their place.`,
		Example: `  kwhere -b localhost:9092 dead-letters shop.invoices.DLT
  kwhere -b localhost:9092 dead-letters '*.DLT' --from -24h`,
		Args: topicArgs,
		RunE: func(cmd *cobra.Command, args []string) error {
			t, err := o.openScan(cmd.Context(), e, args, kafka.ReadOptions{})
			if err != nil {
				return err
			}
			tally := summary.NewTally(cmd.Context(), nil)
			stop := t.showProgress(func() string { return "" })
			err = t.scan.Run(cmd.Context(), func() records.Sink { return tally })
			stop()
			if err != nil {
				return err
			}
			return printLetterGroups(t, tally.Summary())
		},
	}
	o.addTo(cmd)
	return prints[letterGroupRow](e, cmd)
}

func printLetterGroups(t *topicScan, s summary.Summary) error {
	rows := make([]letterGroupRow, len(s.Groups))
	for i, g := range s.Groups {
		rows[i] = letterGroupRow{
			g.Count, null.IfNoTimestamp(g.First), null.IfNoTimestamp(g.Last), nonNil(g.Topics), nonNil(g.Readers), g.Pattern,
			null.IfEmpty(g.Newest.Reason()),
		}
	}
	if err := printRows(t.env, rows); err != nil {
		return err
	}
	if s.Plain > 0 {
		t.env.notef("without the headers of a dead letter: %s", human.Plural(s.Plain, "record"))
	}
	return t.verdict(s.Letters+s.Plain > 0, false)
}
