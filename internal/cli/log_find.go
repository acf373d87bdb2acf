package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"kwhere/internal/cli/output"
	"kwhere/internal/cli/output/null"
	"kwhere/internal/disk"
	"kwhere/internal/text/when"
	"kwhere/logreader"
)

type logFind struct {
	offset int64
	time   string
	scan   bool
}

type logStepRow struct {
	Kind      logreader.StepKind `json:"kind"`
	File      string             `json:"file"`
	Entry     *int               `json:"entry" table:"-"`
	Start     int64              `json:"start" table:"-"`
	End       int64              `json:"end" table:"-"`
	BytesRead int64              `json:"bytes_read"`
	Text      string             `json:"text"`
}

func newLogFind(e *env) *cobra.Command {
	var find logFind
	cmd := &cobra.Command{
		Use:     "find DIR (--offset N | --time T)",
		Short:   "Find a record through the indexes, and show each step",
		Long:    "Find the first data record in log order, aborted or not, whose offset or timestamp is at least the target.",
		Example: "  kwhere log find /var/lib/kafka/orders-0 --time -15m",
		Args:    exactArgs("DIR"),
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		query, err := find.query(cmd.Flags().Changed("time"))
		if err != nil {
			return err
		}
		return withLog(e, func(ctx context.Context, l *disk.Log) error { return runLogFind(ctx, e, l, query) })(cmd, args)
	}
	cmd.Flags().Int64Var(&find.offset, "offset", 0, "the `offset` to find")
	cmd.Flags().StringVar(&find.time, "time", "", "the `time` to find: a date, -15m or Unix milliseconds")
	cmd.Flags().BoolVar(&find.scan, "scan", false, "ignore the indexes")
	cmd.MarkFlagsOneRequired("offset", "time")
	cmd.MarkFlagsMutuallyExclusive("offset", "time")
	return cmd
}

func (f *logFind) query(byTime bool) (logreader.Query, error) {
	query := logreader.Query{Target: f.offset, ByTime: byTime, Scan: f.scan}
	if f.offset < 0 {
		return query, usageErrorf("--offset cannot be negative")
	}
	if byTime {
		t, err := when.ParseTime(f.time, time.Now(), time.Local)
		if err != nil {
			return query, usageErrorf("--time: %w", err)
		}
		query.Target = t.UnixMilli()
	}
	return query, nil
}

// runLogFind prints the first record at or after the target, with the steps that led to it. Finding none gives exit code 1,
// or 3 if part of the log could not be searched for a reason other than damage.
func runLogFind(ctx context.Context, e *env, l *disk.Log, query logreader.Query) error {
	target := fmt.Sprintf("offset %d", query.Target)
	if query.ByTime {
		target = when.Format(time.UnixMilli(query.Target))
		e.notef("looking for %s", target)
	}
	found, err := l.Lookup(ctx, query)
	if err != nil {
		return err
	}
	e.noteFallbacks(found.Fallbacks())
	for _, f := range found.Findings {
		e.notef("%s: %v", f.Kind, f)
	}
	verdict := found.Verdict()
	switch {
	case found.Record == nil && len(found.Findings) > 0:
		return fmt.Errorf("no readable record at or after %s; the damage named above may hide one", target)
	case found.Record == nil && !verdict.Whole():
		return partial(verdict.Err())
	case found.Record == nil:
		return fmt.Errorf("no record at or after %s in %s", target, l.Path)
	case found.NotExact != "":
		e.notef("%s; the next is at %d", found.NotExact, found.Record.Offset)
	case !query.ByTime && found.Record.Offset != query.Target:
		e.notef("no data record was found at %s; the next is at %d", target, found.Record.Offset)
	}
	return cmp.Or(printLookup(e, l, found), logOutcome(verdict, true))
}

// printLookup prints the record and the steps: as one row in JSON and CSV, and as two tables otherwise.
func printLookup(e *env, l *disk.Log, found disk.Lookup) error {
	line := printedFromDisk(l, found.Record.Batch)
	line.Record, line.Deleted = &found.Record.Record, l.Deleted(found.Record.Offset)
	var steps []logStepRow
	for _, s := range found.Steps {
		steps = append(steps, logStepRow{s.Kind, filepath.Base(s.Path), null.IfNegative(s.Entry), s.Start, s.End, s.BytesRead, s.Text})
	}
	stepsJSON, err := json.Marshal(steps)
	if err != nil {
		return err
	}
	switch e.format {
	case output.JSON:
		out := append(append(output.AppendRecordJSON(nil, &line), `,"steps":`...), stepsJSON...)
		out = strconv.AppendInt(append(out, `,"bytes_read":`...), found.BytesRead, 10)
		_, err := e.Out.Write(append(out, "}\n"...))
		return output.WriteError(err)
	case output.CSV:
		type row struct {
			output.DiskRecordCSV
			Steps     string `json:"steps"`
			BytesRead int64  `json:"bytes_read"`
		}
		return printRows(e, []row{{output.NewDiskRecordCSV(&line), string(stepsJSON), found.BytesRead}})
	}
	if err := printRows(e, steps); err != nil {
		return err
	}
	fmt.Fprintf(e.Out, "\nRead %d bytes; the log has %d.\n\n", found.BytesRead, l.Size())
	out := output.NewDiskRecordPrinter(e.Out, e.format, line.Deleted)
	return cmp.Or(out.Print(&line), out.Flush())
}
