package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"kwhere/internal/cli/output"
	"kwhere/internal/disk"
	"kwhere/internal/text/human"
	"kwhere/logreader"
)

type logIndexRow struct {
	File             string `json:"file"`
	Entry            int    `json:"entry"`
	Offset           int64  `json:"offset"` // in a .txnindex, the abort marker's
	Position         *int64 `json:"position"`
	Timestamp        *int64 `json:"timestamp" table:"time"`
	ProducerID       *int64 `json:"producer_id"`
	FirstOffset      *int64 `json:"first_offset"`
	LastStableOffset *int64 `json:"last_stable_offset"`
}

func newLogIndex(e *env) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "index PATH",
		Short: "Print the entries of .index, .timeindex and .txnindex files",
		Long: "Print the entries of one index file, or of all indexes of a segment or a partition. " +
			"'log verify' tells whether they are right.",
		Example: "  kwhere log index /var/lib/kafka/orders-0/00000000000000000000.index",
		Args:    exactArgs("PATH"),
		RunE: func(cmd *cobra.Command, args []string) error {
			listing := &indexListing{env: e, out: newPrinter[logIndexRow](e)}
			if suffix := filepath.Ext(args[0]); strings.HasSuffix(suffix, "index") {
				listing.only = suffix
			}
			return withLog(e, listing.run)(cmd, args)
		},
	}
	return prints[logIndexRow](e, cmd)
}

type indexListing struct {
	*env
	out            *output.Printer[logIndexRow]
	only           string // a suffix, or empty for all
	read, unopened int
}

func (x *indexListing) run(ctx context.Context, l *disk.Log) error {
	for _, s := range l.Segments {
		err := cmp.Or(
			listIndex(x, ".index", s.OffsetIndex, func(e logreader.OffsetEntry) logIndexRow {
				return logIndexRow{Offset: e.Offset, Position: &e.Position}
			}),
			listIndex(x, ".timeindex", s.TimeIndex, func(e logreader.TimeEntry) logIndexRow {
				return logIndexRow{Offset: e.Offset, Timestamp: &e.Timestamp}
			}),
			listIndex(x, ".txnindex", s.TxnIndex, func(e logreader.TxnEntry) logIndexRow {
				return logIndexRow{
					Offset: e.LastOffset, ProducerID: &e.ProducerID, FirstOffset: &e.FirstOffset, LastStableOffset: &e.LastStableOffset,
				}
			}),
			ctx.Err())
		if err != nil {
			return err
		}
	}
	switch {
	case x.read == 0:
		return errors.New("no index could be read")
	case x.unopened > 0:
		return cmp.Or(x.out.Flush(), partial(fmt.Errorf("%s could not be read", human.Plural(x.unopened, "index file"))))
	}
	return x.out.Flush()
}

// listIndex prints one index file of a segment. A missing .txnindex is normal, and any other failure to open is counted.
func listIndex[E logreader.IndexEntry](x *indexListing, suffix string,
	open func() (*logreader.Index[E], error), toRow func(E) logIndexRow) error {
	if x.only != "" && x.only != suffix {
		return nil
	}
	index, err := open()
	if err != nil {
		if suffix != ".txnindex" || !errors.Is(err, fs.ErrNotExist) {
			x.notef("%v", err)
			x.unopened++
		}
		return nil
	}
	defer index.Close()
	x.read++
	for i := range index.Len {
		entry, err := index.At(i)
		if err != nil {
			return err
		}
		row := toRow(entry)
		row.File, row.Entry = filepath.Base(index.Path), i
		if err := x.out.Print(row); err != nil {
			return err
		}
	}
	return nil
}
