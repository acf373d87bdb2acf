package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"kwhere/internal/config"
	"kwhere/internal/human"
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
	cmd.AddCommand(newLogDump(e), newLogBatches(e), newLogIndex(e), newLogFind(e), newLogVerify(e), newLogPartitions(e), newLogSegments(e))
	return cmd
}

// withLog makes the RunE of a command whose one argument is a partition directory or a segment.
func withLog(e *env, run func(context.Context, *logreader.Log) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		l, err := e.openLog(cmd.Context(), args[0])
		if err != nil {
			return err
		}
		return run(cmd.Context(), l)
	}
}

func (e *env) openLog(ctx context.Context, path string) (*logreader.Log, error) {
	path, err := e.locateLog(ctx, path)
	if err != nil {
		return nil, err
	}
	l, err := logreader.Open(path)
	if errors.Is(err, logreader.ErrNoSegments) {
		if dir, dirErr := logreader.OpenDir(path); dirErr == nil && len(dir.Replicas) > 0 {
			return nil, usageErrorf("%s is a log directory: give one of its partitions, such as %s", path, dir.Replicas[0].Path)
		}
	}
	if err != nil {
		return nil, err
	}
	if l.State != logreader.Current {
		e.notef("%s is a -%s directory, not the broker's current copy of the partition", filepath.Base(l.Path), l.State)
	}
	return l, nil
}

// locateLog looks for a path that does not exist in the log directories.
func (e *env) locateLog(ctx context.Context, path string) (string, error) {
	if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
		return path, nil
	}
	settings, err := e.settings(ctx)
	if err != nil {
		return "", err
	}
	var copies []string
	for _, dir := range settings.LogDirs {
		if _, err := os.Stat(filepath.Join(dir, path)); err == nil {
			copies = append(copies, filepath.Join(dir, path))
		}
	}
	if len(copies) == 0 {
		return "", fmt.Errorf("%s does not exist: give a partition directory, such as /var/lib/kafka/orders-0, or a .log file", path)
	}
	if len(copies) > 1 {
		e.notef("%d log directories have %s; reading %s", len(copies), path, copies[0])
	}
	return copies[0], nil
}

// logDamage tells the user of each finding that a reader passes, and ends the command accordingly.
type logDamage struct {
	*env
	places int
}

// note returns err unless it is a finding.
func (d *logDamage) note(err error) error {
	f, ok := errors.AsType[*logreader.Finding](err)
	if !ok {
		return err
	}
	if f.Kind != logreader.Padding {
		d.notef("%s: %v", f.Kind, f)
	}
	if f.HidesRecords() {
		d.places++
	}
	return nil
}

func (d *logDamage) result(printed bool) error {
	switch {
	case d.places == 0:
		return nil
	case !printed:
		return errors.New("nothing could be read: the files are damaged, or are not Kafka segments")
	}
	return partial(fmt.Errorf("records are missing or doubtful at %s, named above", human.Plural(d.places, "place")))
}

func printedFromDisk(l *logreader.Log, r *logreader.Record, segment string) printedRecord {
	return printedRecord{
		Record: &r.Record, topic: l.Topic, partition: l.Partition,
		transaction: string(r.Batch.Outcome), segment: segment, position: r.Batch.Position,
	}
}
