package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"kwhere/internal/cli/output"
	"kwhere/internal/cli/output/null"
	"kwhere/internal/disk"
	"kwhere/internal/text/human"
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

	out      *output.Printer[logFindingRow]
	outError error
	reported bool
}

func newLogVerify(e *env) *cobra.Command {
	var verify logVerify
	cmd := &cobra.Command{
		Use:   "verify PATH",
		Short: "Check CRCs, offset order and indexes",
		Long: "Check the CRCs, offset order and indexes of a segment, " +
			"a partition or a whole log directory. Damage makes the exit code 1.",
		Example: "  kwhere log verify /var/lib/kafka/orders-0 --records",
		Args:    exactArgs("PATH"),
		RunE:    func(cmd *cobra.Command, args []string) error { return verify.run(cmd.Context(), e, args[0]) },
	}
	cmd.Flags().BoolVar(&verify.records, "records", false, "also decompress and parse every record")
	return prints[logFindingRow](e, cmd)
}

func (v *logVerify) run(ctx context.Context, e *env, path string) error {
	listing, err := e.resolveLog(ctx, path)
	if err != nil {
		return err
	}
	v.out = newPrinter[logFindingRow](e)
	var segments int
	totals, err := listing.Verify(ctx, disk.VerifyOptions{Records: v.records, Report: v.report, Progress: func(t disk.Totals) {
		if t.Segments > segments { // a whole directory takes long, so show what is found
			segments, v.outError = t.Segments, v.flush()
		}
	}})
	if err := cmp.Or(v.flush(), err); err != nil {
		return err
	}
	checked := fmt.Sprintf("%s (%s of sound batches)", human.Plural(totals.Segments, "segment"), human.Bytes(totals.Bytes))
	if totals.Skipped > 0 {
		checked += "; skipped " + human.Plural(totals.Skipped, "-delete directory")
	}
	if totals.Damaged > 0 {
		return fmt.Errorf("damage found: %s in %s", human.Plural(totals.Damaged, "finding"), checked)
	}
	e.notef("no damage in %s", checked)
	return nil
}

func (v *logVerify) report(f disk.Finding) {
	v.reported = true
	v.outError = cmp.Or(v.outError, v.out.Print(logFindingRow{
		Dir: filepath.Base(filepath.Dir(f.Path)), File: filepath.Base(f.Path), Position: f.Position, Length: f.Length,
		Kind: f.Kind, Damage: f.Damage(), LastGoodOffset: null.IfNegative(f.LastGoodOffset), Detail: f.Detail,
	}))
}

// flush prints no header if there are no findings. It ignores a closed pipe, which would otherwise turn damage into exit
// code 0.
func (v *logVerify) flush() error {
	if !v.reported {
		return nil
	}
	if err := cmp.Or(v.outError, v.out.Flush()); !errors.Is(err, output.ErrClosed) {
		return err
	}
	return nil
}
