package spill

import (
	"bufio"
	"bytes"
	"cmp"
	"container/heap"
	"context"
	"encoding/binary"
	"io"
	"iter"
	"slices"
)

const (
	// DefaultMemory is what a [Sorter] holds before it writes to disk.
	DefaultMemory = 6 << 20
	// maxRuns is how many runs are merged at once. Each needs a buffer, and room for its longest entry.
	maxRuns   = 64
	runBuffer = 32 << 10
)

// Sorter sorts any number of byte strings. The zero value is ready. It is not safe for concurrent use, and must be closed.
type Sorter struct {
	// Memory replaces [DefaultMemory].
	Memory int

	data  []byte
	slots []slot
	file  File
	runs  []run
}

// slot is an entry in data. Its first bytes decide most comparisons without a look at the rest.
type slot struct {
	prefix   uint64
	from, to uint32
}

const slotSize = 16

// run is sorted entries in the file, each after its length as a uvarint.
type run struct{ from, to int64 }

// Add copies an entry.
func (s *Sorter) Add(entry []byte) error {
	if len(s.data)+len(entry)+slotSize*len(s.slots) > cmp.Or(s.Memory, DefaultMemory) {
		if err := s.writeRun(s.inMemory()); err != nil {
			return err
		}
		s.data, s.slots = s.data[:0], s.slots[:0]
	}
	if len(s.data)+len(entry) > cap(s.data) { // append grows in small steps, which leave much garbage
		s.data = slices.Grow(s.data, max(len(entry), min(len(s.data), cmp.Or(s.Memory, DefaultMemory)-len(s.data))))
	}
	var prefix [8]byte
	copy(prefix[:], entry)
	s.slots = append(s.slots, slot{binary.BigEndian.Uint64(prefix[:]), uint32(len(s.data)), uint32(len(s.data) + len(entry))})
	s.data = append(s.data, entry...)
	return nil
}

// Sorted yields all entries in the order of [bytes.Compare], and may be called again.
// An entry's bytes are reused. An error is the last thing yielded.
func (s *Sorter) Sorted(ctx context.Context) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		entries := s.inMemory()
		if len(s.runs) > 0 {
			if err := s.prepareMerge(ctx); err != nil {
				yield(nil, err)
				return
			}
			entries = s.merge(s.runs)
		}
		untilDone(ctx, entries)(yield)
	}
}

// Close frees the memory and the file.
func (s *Sorter) Close() {
	s.file.Close()
	s.data, s.slots, s.runs = nil, nil, nil
}

func untilDone(ctx context.Context, entries iter.Seq2[[]byte, error]) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		n := 0
		for entry, err := range entries {
			n++
			if n%1024 == 0 {
				err = cmp.Or(err, ctx.Err())
			}
			if !yield(entry, err) || err != nil {
				return
			}
		}
	}
}

func (s *Sorter) inMemory() iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		slices.SortFunc(s.slots, func(a, b slot) int {
			if a.prefix != b.prefix {
				return cmp.Compare(a.prefix, b.prefix)
			}
			return bytes.Compare(s.data[a.from:a.to], s.data[b.from:b.to])
		})
		for _, at := range s.slots {
			if !yield(s.data[at.from:at.to], nil) {
				return
			}
		}
	}
}

func (s *Sorter) writeRun(entries iter.Seq2[[]byte, error]) error {
	from := s.file.Size()
	var framed []byte
	for entry, err := range entries {
		if err != nil {
			return err
		}
		framed = append(binary.AppendUvarint(framed[:0], uint64(len(entry))), entry...)
		if _, err := s.file.Write(framed); err != nil {
			return err
		}
	}
	if s.file.Size() > from {
		s.runs = append(s.runs, run{from, s.file.Size()})
	}
	return nil
}

// prepareMerge writes out what is in memory, and joins runs until they are few enough.
func (s *Sorter) prepareMerge(ctx context.Context) error {
	if err := s.writeRun(s.inMemory()); err != nil {
		return err
	}
	s.data, s.slots = nil, nil
	for len(s.runs) > maxRuns {
		n := min(maxRuns, len(s.runs)-maxRuns+1)
		if err := s.writeRun(untilDone(ctx, s.merge(s.runs[:n]))); err != nil {
			return err
		}
		s.runs = s.runs[n:]
	}
	return nil
}

func (s *Sorter) merge(runs []run) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		open, err := s.open(runs)
		for err == nil && len(open) > 0 {
			if !yield(open[0].entry, nil) {
				return
			}
			if open[0].left == 0 {
				heap.Pop(&open)
				continue
			}
			err = open[0].next()
			heap.Fix(&open, 0)
		}
		if err != nil {
			yield(nil, err)
		}
	}
}

func (s *Sorter) open(runs []run) (open cursors, err error) {
	for _, r := range runs {
		section, err := s.file.Section(r.from, r.to)
		if err != nil {
			return nil, err
		}
		c := &cursor{in: bufio.NewReaderSize(section, runBuffer), left: r.to - r.from}
		if err := c.next(); err != nil {
			return nil, err
		}
		heap.Push(&open, c)
	}
	return open, nil
}

// cursor is at one entry of a run, which has left bytes after it.
type cursor struct {
	in    *bufio.Reader
	entry []byte
	left  int64
}

func (c *cursor) next() error {
	size, err := binary.ReadUvarint(c.in)
	if err != nil {
		return explain(err)
	}
	var length [binary.MaxVarintLen64]byte
	c.left -= int64(binary.PutUvarint(length[:], size)) + int64(size)
	c.entry = slices.Grow(c.entry[:0], int(size))[:size]
	_, err = io.ReadFull(c.in, c.entry)
	return explain(err)
}

// cursors is a heap with the lowest entry first.
type cursors []*cursor

func (h cursors) Len() int           { return len(h) }
func (h cursors) Less(i, j int) bool { return bytes.Compare(h[i].entry, h[j].entry) < 0 }
func (h cursors) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *cursors) Push(c any)        { *h = append(*h, c.(*cursor)) }

func (h *cursors) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}
