package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"kwhere/internal/human"
	"kwhere/logreader"
)

type logFindingRow struct {
	Dir            string                `json:"dir"`
	File           string                `json:"file"`
	Position       int64                 `json:"position"`
	Length         int64                 `json:"length" table:"-"`
	Kind           logreader.FindingKind `json:"kind"`
	Damage         bool                  `json:"damage"`
	LastGoodOffset *int64                `json:"last_good_offset"`
	Detail         string                `json:"detail"`
}

type logVerify struct {
	records bool

	out      *printer[logFindingRow]
	outError error
	reported bool
	totals   logreader.Totals
}

func newLogVerify(e *env) *cobra.Command {
	var verify logVerify
	cmd := &cobra.Command{
		Use:     "verify PATH",
		Short:   "Check CRCs, offset order and indexes",
		Long:    "Check the CRCs, offset order and indexes of a segment, a partition or a whole log directory. Damage makes the exit code 1.",
		Example: "  kwhere log verify /var/lib/kafka/orders-0 --records",
		Args:    needs("PATH"),
		RunE:    func(cmd *cobra.Command, args []string) error { return verify.run(cmd.Context(), e, args[0]) },
	}
	cmd.Flags().BoolVar(&verify.records, "records", false, "also decompress and parse every record")
	return cmd
}

func (v *logVerify) run(ctx context.Context, e *env, path string) error {
	path, err := e.locateLog(ctx, path)
	if err != nil {
		return err
	}
	v.out = newPrinter[logFindingRow](e)
	l, err := logreader.Open(path)
	if errors.Is(err, logreader.ErrNoSegments) {
		err = v.verifyDir(ctx, path)
	} else if err == nil {
		err = v.verifyLog(ctx, l)
	}
	if err != nil {
		return err
	}
	checked := fmt.Sprintf("%s (%s of sound batches)", human.Plural(v.totals.Segments, "segment"), human.Bytes(v.totals.Bytes))
	if v.totals.Damaged > 0 {
		return fmt.Errorf("damage found: %s in %s", human.Plural(v.totals.Damaged, "finding"), checked)
	}
	e.notef("no damage in %s", checked)
	return nil
}

func (v *logVerify) verifyDir(ctx context.Context, path string) error {
	dir, err := logreader.OpenDir(path)
	if err != nil {
		return err
	}
	if len(dir.Replicas) == 0 {
		return fmt.Errorf("%s has neither segment files nor partition directories", path)
	}
	for _, problem := range dir.Problems {
		v.reportUnreadable(path, problem)
	}
	for _, replica := range dir.Replicas {
		if replica.State == logreader.Deleted {
			continue
		}
		l, err := logreader.Open(replica.Path)
		if err == nil {
			if err := v.verifyLog(ctx, l); err != nil {
				return err
			}
		} else if !errors.Is(err, logreader.ErrNoSegments) {
			v.reportUnreadable(replica.Path, err)
		}
	}
	return v.flush()
}

func (v *logVerify) verifyLog(ctx context.Context, l *logreader.Log) error {
	totals, err := l.Verify(ctx, logreader.VerifyOptions{Records: v.records, Report: v.report})
	v.totals.Segments += totals.Segments
	v.totals.Bytes += totals.Bytes
	return cmp.Or(v.flush(), err)
}

func (v *logVerify) reportUnreadable(path string, err error) {
	v.report(&logreader.Finding{Kind: logreader.Unreadable, Path: path, LastGoodOffset: -1, Detail: err.Error()})
}

func (v *logVerify) report(f *logreader.Finding) {
	if f.Damage() {
		v.totals.Damaged++
	}
	v.reported = true
	v.outError = cmp.Or(v.outError, v.out.print(logFindingRow{
		Dir: filepath.Base(filepath.Dir(f.Path)), File: filepath.Base(f.Path), Position: f.Position, Length: f.Length,
		Kind: f.Kind, Damage: f.Damage(), LastGoodOffset: nonNegative(f.LastGoodOffset), Detail: f.Detail,
	}))
}

// flush prints no heading over nothing, and lets no closed pipe turn damage into exit code 0.
func (v *logVerify) flush() error {
	if !v.reported {
		return nil
	}
	if err := cmp.Or(v.outError, v.out.flush()); !errors.Is(err, errOutputClosed) {
		return err
	}
	return nil
}
