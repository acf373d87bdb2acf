package filter

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"runtime/metrics"
	"time"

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

func (e *Expression) collect(ctx context.Context, code *gojq.Code, object map[string]any, size int, test bool) (values []Value, _ error) {
	m := &meter{Context: ctx, size: int64(size)}
	outputs := code.RunWithContext(m, object)
	for v, more := outputs.Next(); more; v, more = outputs.Next() {
		if err, failed := v.(error); failed {
			if !errors.Is(m.err, ErrLimit) {
				return values, err
			}
			if e.runaways.Add(1) == maxRunaways {
				e.refusal.Store(new(fmt.Errorf("the jq expression was given up after %d records on which %w", maxRunaways, m.err)))
			}
			return nil, m.err
		}
		if test && isTrue(v) {
			return []Value{{v}}, nil
		}
		if !test {
			values = append(values, Value{v})
		}
	}
	return values, nil
}

// A meter is a context that ends when an expression has taken too much. gojq has no limits of its own, but it calls Done
// before each step, and from one goroutine.
type meter struct {
	context.Context
	size, steps int64
	lookedAt    time.Time // the heap
	heapAtStart int64
	err         error
}

var closed = func() chan struct{} {
	c := make(chan struct{})
	close(c)
	return c
}()

// Done looks every few steps, since a value can double in about as many.
func (m *meter) Done() <-chan struct{} {
	m.steps++
	if m.err == nil && (m.steps == 1 || m.steps >= 64 && m.steps%8 == 0 || m.size >= largeRecord && m.steps < 64) {
		m.err = m.check()
	}
	if m.err != nil {
		return closed
	}
	return nil
}

func (m *meter) Err() error { return m.err }

func (m *meter) check() error {
	const advice = "for one record; look for a recursion or a loop with no end"
	if err := m.Context.Err(); err != nil || m.steps == 1 {
		return err
	}
	if limit := baseSteps + stepsPerByte*m.size; m.steps > limit {
		return fmt.Errorf("it ran %w of %d million steps %s", ErrLimit, limit/1e6, advice)
	}
	if m.lookedAt.IsZero() {
		m.lookedAt = time.Now()
	}
	if time.Since(m.lookedAt) < time.Millisecond {
		return nil
	}
	if m.heapAtStart == 0 {
		m.heapAtStart = heapBytes()
	}
	// Go counts memory only for the whole process, and garbage with it. So only what outlives a collection is held against
	// the expression, and the margin keeps collections rare.
	if limit := baseMemory + memoryPerByte*m.size; heapBytes()-m.heapAtStart > limit+limit/2 {
		runtime.GC()
		if heapBytes()-m.heapAtStart > limit {
			return fmt.Errorf("it ran %w of %d MiB of memory %s", ErrLimit, limit>>20, advice)
		}
	}
	m.lookedAt = time.Now()
	return nil
}

func heapBytes() int64 {
	sample := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	metrics.Read(sample)
	return int64(sample[0].Value.Uint64())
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
