package filter

import (
	"context"
	"fmt"
	"runtime"
	"runtime/metrics"
	"time"
)

// A meter is a context that ends when an expression has taken too much. gojq has no limits of its own, but it calls Done
// before each step, and from one goroutine.
//
// Go counts memory only for the whole process. So a run that seems to allocate much waits until no other such run is under
// way, and is then charged with the growth of the heap.
type meter struct {
	context.Context
	size, steps int64
	written     float64
	err         error

	lookedAt         time.Time // the heap
	allocatedAtStart int64
	hasTurn          bool
	heapAtTurn       int64

	searched search // the last that a cost needed
}

const (
	freeAllocation = 8 << 20 // before a run needs the turn
	largeStep      = 1 << 20 // from which a step needs it at once
	runawayAdvice  = "for one record; look for a recursion or a loop with no end"

	allocatedMetric, heapMetric = "/gc/heap/allocs:bytes", "/memory/classes/heap/objects:bytes"
)

var (
	allocatingTurn = make(chan struct{}, 1)
	closed         = func() chan struct{} {
		c := make(chan struct{})
		close(c)
		return c
	}()
)

// Done leaves a short run alone, and then looks every few steps, since a value can double in about as many.
func (m *meter) Done() <-chan struct{} {
	m.steps++
	if m.err == nil && m.steps == 1 {
		m.err = m.Context.Err()
	} else if m.err == nil && m.steps%4 == 0 && (m.steps >= 32 || m.size >= largeRecord) {
		m.err = m.check()
	}
	if m.err != nil {
		return closed
	}
	return nil
}

func (m *meter) Err() error { return m.err }

func (m *meter) check() error {
	if err := m.Context.Err(); err != nil {
		return err
	}
	if limit := baseSteps + stepsPerByte*m.size; m.steps > limit {
		return fmt.Errorf("it ran %w of %d million steps %s", ErrLimit, limit/1e6, runawayAdvice)
	}
	if m.lookedAt.IsZero() {
		m.lookedAt = time.Now()
	}
	if time.Since(m.lookedAt) < time.Millisecond {
		return nil
	}
	defer func() { m.lookedAt = time.Now() }()
	return m.checkMemory()
}

func (m *meter) memoryLimit() float64 { return float64(baseMemory + memoryPerByte*m.size) }

func (m *meter) memoryError(advice string) error {
	return fmt.Errorf("it ran %w of %d MiB of memory %s", ErrLimit, int64(m.memoryLimit())>>20, advice)
}

func (m *meter) checkMemory() error {
	switch {
	case m.hasTurn:
		return m.checkHeap(0)
	case m.allocatedAtStart == 0:
		m.allocatedAtStart = readMetric(allocatedMetric)
	case readMetric(allocatedMetric)-m.allocatedAtStart > freeAllocation:
		return m.checkHeap(0)
	}
	return nil
}

// checkHeap takes the turn, and fails if the run would hold too much with some more bytes.
func (m *meter) checkHeap(more float64) error {
	if !m.hasTurn {
		select {
		case allocatingTurn <- struct{}{}:
			m.hasTurn, m.heapAtTurn = true, readMetric(heapMetric)
		case <-m.Context.Done():
			return m.Context.Err()
		}
	}
	held := func() float64 { return float64(readMetric(heapMetric)-m.heapAtTurn) + more }
	if held() > 1.5*m.memoryLimit() {
		// Only what outlives a collection counts, and the margin keeps collections rare.
		runtime.GC()
		if held() > m.memoryLimit() {
			return m.memoryError(runawayAdvice)
		}
	}
	return nil
}

// allow returns its result if the next step fits. Otherwise it ends the run, which no try can catch.
func (m *meter) allow(result any, kind string, v, a, b any) any {
	switch cost := m.costOf(kind, v, a, b); {
	case cost > m.memoryLimit() && kind == "*":
		m.err = m.memoryError("in one product; * repeats a string, and tonumber makes a number of it")
	case cost > m.memoryLimit() && kind == "path":
		m.err = m.memoryError("in one assignment, which fills an array up to its index")
	case cost > m.memoryLimit():
		m.err = m.memoryError("in one step")
	case cost > largeStep:
		m.err = m.checkHeap(cost)
	}
	if m.err != nil {
		return m.err
	}
	return result
}

// allowOutput is for a value that will be written out, where its shared parts count each time.
func (m *meter) allowOutput(v any) bool {
	m.written += wholeSize(v, m.memoryLimit()-m.written, deepest)
	if m.written > m.memoryLimit() {
		m.err = m.memoryError("in its output")
	}
	return m.err == nil
}

// stop is for when nothing refers to the run any more.
func (m *meter) stop() {
	if !m.hasTurn {
		return
	}
	if m.err != nil {
		runtime.GC() // or the next run would start from this one's heap, and each could take more than the last
	}
	<-allocatingTurn
}

func readMetric(name string) int64 {
	sample := []metrics.Sample{{Name: name}}
	metrics.Read(sample)
	return int64(sample[0].Value.Uint64())
}
