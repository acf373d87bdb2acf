package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"kwhere/internal/cli/output/null"
	"kwhere/internal/cluster"
	"kwhere/internal/explain/stuck"
	"kwhere/internal/groups"
	"kwhere/kafka"
)

func newSkipCommand(e *env) *cobra.Command {
	var target groups.SkipTarget
	var through int64
	cmd := &cobra.Command{
		Use:   "skip GROUP --topic T --partition P",
		Short: "Save the record at a stopped group's commit, and move the commit past it",
		Long: `Save the record at the commit of a group whose consumers are stopped, and move the commit past it.

The file is on disk before the commit moves, and 'kwhere produce --input jsonl' reads it. Markers,
aborted records and compacted offsets at the commit are passed over. With --through, nothing
happens if the group has got past that offset meanwhile, so a script may be run twice.`,
		Example: `  kwhere -b localhost:9092 groups skip nightly-export --topic sensors --partition 0 --dry-run
  kwhere -b localhost:9092 groups skip warehouse --topic inventory --partition 2 --through 1140 --save bad.json`,
		Args: exactArgs("GROUP"),
	}
	flags := cmd.Flags()
	flags.StringVar(&target.Topic, "topic", "", "the `topic` in which to skip")
	flags.Int32VarP(&target.Partition, "partition", "p", 0, "the partition's `number`")
	flags.Int64Var(&through, "through", 0, "save and skip all records up to this `offset`, and that one")
	flags.StringVar(&target.File, "save", "", "the new `file` for the record (default skipped-TOPIC-PARTITION-OFFSET.json)")
	return withCommitPlan(e, cmd, func(ctx context.Context, c *cluster.Cluster, args []string) (*groups.Plan, error) {
		switch {
		case target.Topic == "":
			return nil, usageErrorf("--topic is missing")
		case !flags.Changed("partition"):
			return nil, usageErrorf("--partition is missing")
		case target.Partition < 0 || through < 0:
			return nil, usageErrorf("--partition and --through cannot be negative")
		case flags.Changed("save") && (target.File == "" || target.File == "-"):
			return nil, usageErrorf("--save takes the name of a file")
		case flags.Changed("through"):
			target.Through = &through
		}
		return groups.Skip(ctx, c, args[0], target)
	})
}

// oddityRow has no kind for a record at the commit about which nothing is odd, and no offset if there is no record.
type oddityRow struct {
	Topic      string  `json:"topic"`
	Partition  int32   `json:"partition"`
	Committed  int64   `json:"committed"`
	Offset     *int64  `json:"offset"`
	Kind       *string `json:"kind"`
	Path       *string `json:"path" table:"-"`
	LikeAhead  *int64  `json:"like_ahead"`
	SearchedTo *int64  `json:"searched_to" table:"-"`
	End        int64   `json:"end" table:"-"`
	Compared   int     `json:"compared" table:"-"`
	Detail     string  `json:"detail"`
}

func oddityRows(r stuck.Report) (rows []oddityRow) {
	row := oddityRow{Topic: r.Topic, Partition: r.Partition, Committed: r.Commit, End: r.End, Compared: r.Compared}
	for _, f := range r.Findings {
		row.Offset, row.SearchedTo = &f.Offset, &r.SearchedTo
		for i, o := range f.Oddities {
			row.Kind, row.Path, row.Detail, row.LikeAhead = null.IfEmpty(string(o.Kind)), &o.Path, o.Detail, &f.Like[i]
			rows = append(rows, row)
		}
	}
	if len(rows) == 0 {
		row.Detail = r.Verdict().Text
		rows = append(rows, row)
	}
	return rows
}

type stuckOptions struct {
	decodingFlags
	topic      string
	partitions []int32
}

func newStuckCommand(e *env) *cobra.Command {
	var o stuckOptions
	cmd := &cobra.Command{
		Use:   "stuck GROUP",
		Short: "Say what is odd about the records at a group's commits",
		Long: `Compare the record at the commit and the 499 after it with those of the 1,000 offsets before, in each
partition that has lag. Odd is what none of those had: broken JSON, another schema, a field's type,
a missing or new field, a size, a tombstone. Later records with the same oddity are counted.

It changes nothing. 'kwhere owners GROUP' says which partitions stand still.`,
		Example: `  kwhere -b localhost:9092 groups stuck warehouse
  kwhere -b localhost:9092 groups stuck warehouse --topic inventory --partition 2 -o json`,
		Args: exactArgs("GROUP"),
		RunE: func(cmd *cobra.Command, args []string) error { return o.run(cmd.Context(), e, args[0]) },
	}
	o.addFormatsTo(cmd)
	cmd.Flags().StringVar(&o.topic, "topic", "", "only this `topic`")
	addPartitionsFlag(cmd, &o.partitions)
	return prints[oddityRow](e, cmd)
}

func (o *stuckOptions) run(ctx context.Context, e *env, name string) error {
	decoding, err := o.open(ctx, e)
	if err != nil {
		return err
	}
	c, err := e.cluster(ctx)
	if err != nil {
		return err
	}
	claims, missing := o.claims(ctx, c, name)
	failures := []error{missing}
	var rows []oddityRow
	for _, claim := range claims {
		if claim.Committed == claim.End && len(o.partitions) == 0 {
			continue
		}
		report, err := stuck.Diagnose(ctx, c.Kafka, decoding.decoder, claim.TopicPartition, claim.Committed)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		failures = append(failures, cmp.Or(err, report.Unread))
		if err != nil {
			continue
		}
		rows = append(rows, oddityRows(report)...)
		notes := report.Notes()
		if suspect, found := report.Suspect(); found {
			notes = append(notes, fmt.Sprintf("Offset %d is the first odd one; 'groups skip' with --through %[1]d gets past it. %s",
				suspect.Offset, report.Ahead(suspect)))
		}
		for _, note := range notes {
			e.notef("%s: %s", claim.TopicPartition, note)
		}
	}
	err = kafka.Partial(failures...)
	if err == nil && len(rows) == 0 {
		e.notef("group %s has no lag there", name)
	}
	return printResult(e, rows, err)
}

// claims returns the chosen partitions in which the group has a commit.
func (o *stuckOptions) claims(ctx context.Context, c *cluster.Cluster, name string) ([]cluster.Claim, error) {
	named, err := c.GroupsNamed(ctx, name)
	if len(named) == 0 || named[0].Commits == nil && err != nil {
		return nil, cmp.Or(err, kafka.ErrNotFound)
	}
	// A partition whose end is unknown is tried all the same, and tells its own failure.
	bounds, _ := c.Bounds(ctx, cluster.TopicsOf(named[0])...)
	claims := slices.DeleteFunc(bounds.Ownership(named[0]).Claims, func(claim cluster.Claim) bool {
		return claim.Committed == cluster.Unknown || o.topic != "" && claim.Topic != o.topic ||
			len(o.partitions) > 0 && !slices.Contains(o.partitions, claim.Partition)
	})
	if len(claims) == 0 && err == nil {
		err = fmt.Errorf("group %s has no commit there: 'kwhere owners' shows what it reads", name)
	}
	return claims, err
}
