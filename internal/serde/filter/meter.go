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
	err         error

	lookedAt         time.Time // the heap
	allocatedAtStart int64
	hasTurn          bool
	heapAtTurn       int64
}

const (
	freeAllocation = 8 << 20 // before a run needs the turn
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

func (m *meter) checkMemory() error {
	limit := baseMemory + memoryPerByte*m.size
	switch {
	case m.allocatedAtStart == 0:
		m.allocatedAtStart = readMetric(allocatedMetric)
	case !m.hasTurn && readMetric(allocatedMetric)-m.allocatedAtStart > freeAllocation:
		select {
		case allocatingTurn <- struct{}{}:
			m.hasTurn, m.heapAtTurn = true, readMetric(heapMetric)
		case <-m.Context.Done():
			return m.Context.Err()
		}
	case m.hasTurn && readMetric(heapMetric)-m.heapAtTurn > limit+limit/2:
		// Only what outlives a collection counts, and the margin keeps collections rare.
		runtime.GC()
		if readMetric(heapMetric)-m.heapAtTurn > limit {
			return fmt.Errorf("it ran %w of %d MiB of memory %s", ErrLimit, limit>>20, runawayAdvice)
		}
	}
	return nil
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
