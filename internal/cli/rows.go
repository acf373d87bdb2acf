package cli

import (
	"reflect"

	"kwhere/kafka"

	"github.com/spf13/cobra"

	"kwhere/internal/cli/output"
	"kwhere/internal/cli/output/null"
)

// prints declares a type of row that cmd prints, and returns cmd. The row's JSON fields are then part of
// the command line's promise, and of docs/fields.md.
func prints[Row any](e *env, cmd *cobra.Command) *cobra.Command {
	e.rowTypes = append(e.rowTypes, rowType{cmd, reflect.TypeFor[Row]()})
	return cmd
}

type rowType struct {
	cmd *cobra.Command
	row reflect.Type
}

// newPrinter is for rows that are printed as they come.
func newPrinter[Row any](e *env) *output.Printer[Row] {
	return output.NewPrinter[Row](e.Out, e.format)
}

// printRows prints a whole result.
func printRows[Row any](e *env, rows []Row) error { return output.PrintAll(e.Out, e.format, rows) }

// printResult prints the rows of a read that may have failed in part. If it did, the command
// exits 3, or 1 if there is no row at all.
func printResult[Row any](e *env, rows []Row, missing error) error {
	if missing != nil && len(rows) == 0 {
		return missing
	}
	if err := printRows(e, rows); err != nil {
		return err
	}
	return partial(missing)
}

// lookUp returns nil for a partition that values lacks.
func lookUp(values map[kafka.TopicPartition]int64, p kafka.TopicPartition) *int64 {
	value, ok := values[p]
	return null.Unless(value, ok)
}

// nonNil returns an empty list, not null, for nil.
func nonNil[T any](items []T) []T {
	if items == nil {
		return []T{}
	}
	return items
}
