package filter

import (
	"context"
	"errors"
	"fmt"

	"github.com/itchyny/gojq"

	"kwhere/kafka/record"
)

// What an expression may take for one record. Both allowances grow with the record's size.
const (
	maxInputBytes             = 128 << 20 // for the parts of a key or a value that it reads, as values of gojq
	baseSteps, stepsPerByte   = 20_000_000, 50
	baseMemory, memoryPerByte = 64 << 20, 8
	// maxRunaways is how many records may pass an allowance before no more are tried: each takes up to a second.
	maxRunaways = 3
	// largeRecord is the size from which one call of a function, such as test, can take long, and an input much memory.
	largeRecord = 256 << 10
)

// ErrLimit is wrapped by the error for a record on which an expression took too many steps or too much memory.
var ErrLimit = errors.New("past the limit")

var errTooLarge = fmt.Errorf("what it reads is %w of %d MiB of memory for one record; name only the fields it needs, as in .value.id",
	ErrLimit, maxInputBytes>>20)

// largeTurn is held while a large record is in the form that gojq takes, so that their memory does not add up.
var largeTurn = make(chan struct{}, 1)

// withObject calls use with the record in the form that gojq takes.
func (e *Expression) withObject(ctx context.Context, at Origin, r *record.Record, in *input, use func(map[string]any) error) error {
	if err := e.Err(); err != nil {
		return err
	}
	if in.size() >= largeRecord {
		select {
		case largeTurn <- struct{}{}:
			defer func() { <-largeTurn }()
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	object, err := e.needs.object(at, r, in)
	if err != nil {
		return err
	}
	return use(object)
}

// run returns the outputs of code or, as a test, only the first that is neither false nor null.
func (e *Expression) run(ctx context.Context, code *gojq.Code, object map[string]any, size int, test bool) ([]Value, error) {
	if size < largeRecord {
		return e.collect(ctx, code, object, size, test)
	}
	// gojq cannot be stopped within a function, so it is left to finish that by itself. The object is a copy of the record.
	done := make(chan Result, 1)
	go func() {
		values, err := e.collect(ctx, code, object, size, test)
		done <- Result{Values: values, Err: err}
	}()
	select {
	case result := <-done:
		return result.Values, result.Err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (e *Expression) collect(ctx context.Context, code *gojq.Code, object map[string]any, size int, test bool) ([]Value, error) {
	m := &meter{Context: ctx, size: int64(size)}
	defer m.stop()
	values, err := m.drain(code.RunWithContext(m, object, m), test)
	if !errors.Is(m.err, ErrLimit) {
		return values, err
	}
	if e.runaways.Add(1) == maxRunaways {
		e.refusal.Store(new(fmt.Errorf("the jq expression was given up after %d records on which %w", maxRunaways, m.err)))
	}
	return nil, m.err
}

func (m *meter) drain(outputs gojq.Iter, test bool) (values []Value, _ error) {
	for v, more := outputs.Next(); more; v, more = outputs.Next() {
		if err, failed := v.(error); failed {
			if raised, ok := errors.AsType[gojq.ValueError](err); ok && !m.allowOutput(raised.Value()) { // its message is that value
				return nil, m.err
			}
			return values, err
		}
		switch {
		case test && isTrue(v):
			return []Value{{v}}, nil
		case test:
		case !m.allowOutput(v):
			return nil, m.err
		default:
			values = append(values, Value{v})
		}
	}
	return values, nil
}

// Err is nil until the expression has been given up, for having passed its limits on several records.
// From then on it fails on the records at once, so a search may as well end with this error.
func (e *Expression) Err() error {
	if e == nil {
		return nil
	}
	if refusal := e.refusal.Load(); refusal != nil {
		return *refusal
	}
	return nil
}

// Err is [Expression.Err] for the query's jq expression, if there is one.
func (f *Filter) Err() error {
	if f == nil {
		return nil
	}
	return f.where.Err()
}
