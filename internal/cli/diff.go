package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"kwhere/internal/diff"
	"kwhere/internal/records"
	"kwhere/internal/records/recordjson"
	"kwhere/internal/serde/jsontext"
	"kwhere/kafka/record"
)

// jsonText is any JSON value as it was written, so that numbers keep their digits. Nil is null.
type jsonText []byte

func (j jsonText) String() string { return string(recordjson.AppendJSON(nil, jsontext.Compact(j))) }

func (j jsonText) MarshalJSON() ([]byte, error) { return []byte(cmp.Or(j.String(), "null")), nil }

type changeRow struct {
	Path   string   `json:"path"`
	Change string   `json:"change"`
	Old    jsonText `json:"old"`
	New    jsonText `json:"new"`
}

func newChangeRow(c diff.Change) changeRow { return changeRow{c.Path, string(c.Kind), c.Old, c.New} }

// changeRows are JSON in a cell of CSV.
type changeRows []changeRow

func newChangeRows(changes []diff.Change) changeRows {
	rows := make(changeRows, len(changes))
	for i, change := range changes {
		rows[i] = newChangeRow(change)
	}
	return rows
}

func (c changeRows) String() string {
	text, _ := json.Marshal(c) // every row is made to be marshalled
	return string(text)
}

const diffHelp = `Print what differs between two records: in the key, the value and the headers.
JSON, Avro and Protobuf are compared by field, text by line, and the rest by byte.
A bare offset for NEW is in the same partition as OLD. The exit code is 0 whether or not they differ.`

func newDiffCommand(e *env) *cobra.Command {
	return diffCommand(e, &cobra.Command{
		Short: "Compare two records field by field",
		Long:  diffHelp + "\n\nA record is written TOPIC-PARTITION@OFFSET.",
		Example: `  kwhere -b localhost:9092 diff orders-3@1140 1188
  kwhere -b localhost:9092 diff orders-3@1140 orders.DLT-0@7 -o json`,
	}, func(ctx context.Context, name string) (records.Source, error) {
		dash := strings.LastIndexByte(name, '-')
		partition, err := strconv.ParseUint(name[dash+1:], 10, 31)
		if err != nil || dash < 1 {
			return nil, usageErrorf("%s names no partition: write a record as TOPIC-PARTITION@OFFSET, such as orders-3@1140", name)
		}
		c, err := e.cluster(ctx)
		if err != nil {
			return nil, err
		}
		return records.Brokers(c.Kafka, name[:dash], int32(partition)), nil
	})
}

func newLogDiff(e *env) *cobra.Command {
	return diffCommand(e, &cobra.Command{
		Short: "Compare two records in segment files field by field",
		Long:  diffHelp + "\n\nA record is written PATH@OFFSET.",
		Example: `  kwhere log diff /var/lib/kafka/orders-0@1140 1188
  kwhere log diff /mnt/broker-1/orders-0@1140 /mnt/broker-2/orders-0@1140`,
	}, func(ctx context.Context, path string) (records.Source, error) {
		l, err := e.openLog(ctx, path)
		if err != nil {
			return nil, err
		}
		absent, err := l.Absent(ctx)
		return records.Disk(l.Log, absent...), err
	})
}

// sourceOpener opens the partition that stands before the @ of an argument.
type sourceOpener func(ctx context.Context, name string) (records.Source, error)

func diffCommand(e *env, cmd *cobra.Command, open sourceOpener) *cobra.Command {
	var f scanFlags
	cmd.Use, cmd.Args = "diff OLD NEW", exactArgs("OLD", "NEW")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return runDiff(cmd.Context(), e, &f.decodingFlags, args, open)
	}
	f.addSomeTo(cmd, "key-format", "value-format")
	return prints[changeRow](e, cmd)
}

func runDiff(ctx context.Context, e *env, f *decodingFlags, args []string, open sourceOpener) error {
	var names [2]string
	var offsets [2]int64
	for i, arg := range args {
		at := strings.LastIndexByte(arg, '@')
		offset, err := strconv.ParseUint(arg[at+1:], 10, 63)
		names[i], offsets[i] = cmp.Or(arg[:max(at, 0)], names[0]), int64(offset)
		if err != nil || names[i] == "" {
			return usageErrorf("%q is no record: give its partition, an @ and its offset, as in orders-3@1140", arg)
		}
	}
	decoding, err := f.open(ctx, e)
	if err != nil {
		return err
	}
	var rows [2]*records.Row
	var undecoded error
	for i, name := range names {
		source, err := open(ctx, name)
		if err != nil {
			return err
		}
		rows[i], err = records.Browser{Source: source, Decoder: decoding.decoder}.At(ctx, offsets[i])
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		if outcome := rows[i].Batch.Outcome; outcome != record.NoTransaction && outcome != record.Committed {
			e.notef("%s is of a transaction that is %s", rows[i].Place(), outcome)
		}
		undecoded = cmp.Or(e.noteUndecoded(rows[i], new(bool)), undecoded)
	}
	out, same := newPrinter[changeRow](e), true
	for change := range diff.Records(rows[0], rows[1]) {
		same = false
		if err := out.Print(newChangeRow(change)); err != nil {
			return err
		}
	}
	if same {
		e.notef("the keys, the values and the headers are the same, byte for byte")
	}
	return cmp.Or(out.FlushRows(), undecoded)
}

// noteUndecoded returns a partial result if a record lacks a decoded form that a format or a registry called for.
// It says why a record did not decode, unless noted shows that it has done so before.
func (e *env) noteUndecoded(row *records.Row, noted *bool) error {
	failed := row.DecodedValue
	if failed.Err == nil || failed.Guessed && row.DecodedKey.Err != nil {
		failed = row.DecodedKey
	}
	if failed.Err != nil && !*noted {
		*noted = true
		e.notef("%s did not decode, so it is compared as it is: %v", row.Place(), failed.Err)
	}
	if failed.Err == nil || failed.Guessed {
		return nil
	}
	return partial(errors.New("not every record could be decoded"))
}
