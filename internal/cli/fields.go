package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/spf13/cobra"

	"kwhere/internal/cli/output"
	"kwhere/internal/records/columns"
	"kwhere/internal/serde"
	"kwhere/internal/serde/filter"
	"kwhere/internal/text/human"
)

func (f *decodingFlags) addFieldFlag(cmd *cobra.Command) {
	cmd.Flags().StringArrayVar(&f.fieldFlags, "field", nil, "print this `[name=]jq` of each record, as in total=.value.total; repeatable")
}

// recordFields works out the fields of --field. It is safe for concurrent use.
type recordFields struct {
	names       []string
	expressions []*filter.Expression

	mu       sync.Mutex
	failures int
	first    error
}

func newRecordFields(flags []string, decoder *serde.Decoder) (*recordFields, error) {
	f := new(recordFields)
	for _, text := range flags {
		column, err := columns.Parse(text)
		if err != nil {
			return nil, usageErrorf("--field %w", err)
		}
		name := cmp.Or(column.Name, column.JQ)
		if slices.Contains(f.names, name) {
			return nil, usageErrorf("--field %s is given twice: give each field a name of its own", name)
		}
		expression, err := filter.NewExpression(column.JQ, decoder)
		if err != nil {
			return nil, usageErrorf("--field %s: %w", name, err)
		}
		f.names, f.expressions = append(f.names, name), append(f.expressions, expression)
	}
	return f, nil
}

// in returns a printer that shows the fields, for one that has not been used yet.
func (f *recordFields) in(printer output.RecordPrinter, e *env) (output.RecordPrinter, error) {
	printer, err := output.WithFields(printer, e.Out, f.names)
	if err != nil {
		return nil, usageErrorf("--field: %w", err)
	}
	return printer, nil
}

func (f *recordFields) evaluate(ctx context.Context, r *output.Record) {
	if len(f.names) == 0 {
		return
	}
	r.Fields = make([]output.Field, len(f.names))
	var failure error
	for i, expression := range f.expressions {
		result := expression.Eval(ctx, originOf(r), r.Record)
		r.Fields[i] = output.Field{Name: f.names[i], Err: result.Problem()}
		if r.Fields[i].Err == nil {
			r.Fields[i].Value = result.Value()
		} else if failure == nil {
			failure = fmt.Errorf("%s-%d offset %d, %s: %w", r.Topic, r.Partition, r.Offset, f.names[i], r.Fields[i].Err)
		}
	}
	if failure != nil && ctx.Err() == nil {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.failures, f.first = f.failures+1, cmp.Or(f.first, failure)
	}
}

// conclude notes the paths that no record had, and returns a partial result if a field's value is unknown.
func (f *recordFields) conclude(e *env) error {
	for _, expression := range f.expressions {
		if hint := expression.Hint(); hint != "" {
			e.notef("--field: %s", hint)
		}
	}
	if f.failures == 0 {
		return nil
	}
	e.notef("--field failed on %s, such as %v", human.Plural(f.failures, "record"), f.first)
	return partial(errors.New("some fields are unknown; a ? passes over records of another shape, as in .value.id?"))
}
