package cli

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"kwhere/internal/cli/output"
	"kwhere/internal/config"
	"kwhere/internal/coverage"
	"kwhere/internal/disk"
	"kwhere/internal/text/human"
	"kwhere/kafka"
	"kwhere/logreader"
)

func newLogCommand(e *env) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "log",
		Short: "Read a broker's segment files, with no broker",
		Long: `Read a broker's segment files, with no broker. Files are only ever opened for reading.

PATH is a partition directory or one segment. With --log-dir, a partition's name is enough.`,
		Example: `  kwhere log find /var/lib/kafka/orders-0 --offset 1188
  kwhere log verify /var/lib/kafka`,
		Args: noArgs,
		RunE: needsSubcommand,
		PersistentPreRun: func(cmd *cobra.Command, _ []string) {
			e.flags.Reach = config.NoServer
			if decodes := cmd.Flags().Lookup("value-format") != nil; decodes {
				e.flags.Reach = config.OnlyRegistry
			}
		},
	}
	cmd.AddCommand(newLogDump(e), newLogCount(e), newLogChart(e), newLogBatches(e), newLogIndex(e), newLogFind(e),
		newLogVerify(e), newLogPartitions(e), newLogSegments(e), newLogHistory(e), newLogDiff(e))
	return cmd
}

// resolveLog lists what a PATH argument names.
func (e *env) resolveLog(ctx context.Context, path string) (disk.Listing, error) {
	return disk.Resolve(path, func() ([]string, error) {
		settings, err := e.settings(ctx)
		return settings.LogDirs, err
	})
}

// withLog makes the RunE of a command whose one argument is a partition directory or a segment.
func withLog(e *env, run func(context.Context, *disk.Log) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		l, err := e.openLog(cmd.Context(), args[0])
		if err != nil {
			return err
		}
		err = run(cmd.Context(), l)
		if _, ok := errors.AsType[disk.PositionError](err); ok {
			return usageErrorf("%w", err)
		}
		return err
	}
}

// openLog opens the one partition that path names. If several log directories have it, it takes the longest copy and says
// so.
func (e *env) openLog(ctx context.Context, path string) (*disk.Log, error) {
	listing, err := e.resolveLog(ctx, path)
	switch {
	case err != nil:
		return nil, err
	case len(listing.Copies) == 0:
		return nil, fmt.Errorf("%s is a log directory with no partitions", path)
	case listing.Whole:
		return nil, usageErrorf("%s is a log directory: give one of its partitions, such as %s", path, listing.Copies[0].Path)
	}
	l, err := disk.Longest(ctx, listing.Copies)
	if err != nil {
		return nil, err
	}
	if len(listing.Copies) > 1 {
		e.notef("%d log directories have %s; reading %s, which reaches at least as far as the others",
			len(listing.Copies), path, l.Copy.Path)
	}
	if l.State != logreader.Current {
		e.notef("%s is a -%s directory, not the broker's current copy of the partition", l.Copy.Folder, l.State)
	}
	if note := l.StartNote(); note != "" {
		e.notef("%s", note)
	}
	return l, nil
}

// noteUnread notes what a selection could not read. It returns the error if reading cannot go on.
func (e *env) noteUnread(selection *disk.Selection, err error) error {
	unreported, fatal := selection.Note(err)
	if f, ok := errors.AsType[*logreader.Finding](unreported); ok {
		e.notef("%s: %v", f.Kind, f)
	}
	return fatal
}

func (e *env) noteFallbacks(steps []logreader.Step) {
	for _, step := range steps {
		e.notef("%s: %s", filepath.Base(step.Path), step.Text)
	}
}

// logOutcome decides the exit code of a command that has read segment files and has already noted any damage: 0 if all was
// read, 1 if nothing was, and otherwise 3. Offsets in remote storage always give 3.
func logOutcome(verdict coverage.Verdict, readAny bool) error {
	remote := slices.IndexFunc(verdict.Unread, func(err error) bool { return errors.Is(err, kafka.ErrRemote) })
	switch {
	case verdict.Whole():
		return nil
	case remote >= 0:
		return partial(verdict.Err())
	case !readAny:
		return errors.New("nothing could be read: the files are damaged, or are not Kafka segments")
	}
	return partial(fmt.Errorf("records are missing or doubtful at %s, named above", human.Plural(len(verdict.Unread), "place")))
}

// printedFromDisk returns the fields that all records of a batch share.
func printedFromDisk(l *disk.Log, b *logreader.Batch) output.Record {
	return output.Record{
		Topic: l.Topic, Partition: l.Partition, Transaction: string(b.Outcome), Segment: b.Segment.Name(), Position: b.Position,
	}
}
