package logreader

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"sort"
	"strings"
)

var be = binary.BigEndian

// OffsetEntry is an entry of a .index file. Position starts an append, and
// Offset ends it. On a follower and after compaction one append holds several batches.
//
//	relativeOffset i32, position i32
type OffsetEntry struct {
	Offset   int64
	Position int64
}

// TimeEntry is an entry of a .timeindex file: the segment's highest timestamp
// so far, and an offset of the batch that brought it.
//
//	timestamp i64, relativeOffset i32
type TimeEntry struct {
	Timestamp int64
	Offset    int64
}

// TxnEntry is an entry of a .txnindex file: an aborted transaction whose marker is in this segment.
//
//	version i16, producerId i64, firstOffset i64, lastOffset i64, lastStableOffset i64
type TxnEntry struct {
	ProducerID       int64
	FirstOffset      int64
	LastOffset       int64 // the marker's
	LastStableOffset int64
}

// IndexEntry is an entry of any index.
type IndexEntry interface {
	OffsetEntry | TimeEntry | TxnEntry
}

// Index is an open index file, for one goroutine. Its entries are what the
// file says: Log.Verify tells whether they are right.
type Index[E IndexEntry] struct {
	Path string
	Len  int // entries, not counting the zeros that fill an active segment's index

	entrySize int
	w         *window
	parse     func([]byte) E
	probes    []int // the entries that floor has compared
}

// OffsetIndex opens the segment's .index file.
func (s *Segment) OffsetIndex() (*Index[OffsetEntry], error) {
	return openIndex(s, offsetIndexSuffix, 8, func(b []byte) OffsetEntry {
		return OffsetEntry{Offset: s.BaseOffset + int32At(b), Position: int32At(b[4:])}
	})
}

// TimeIndex opens the segment's .timeindex file.
func (s *Segment) TimeIndex() (*Index[TimeEntry], error) {
	return openIndex(s, timeIndexSuffix, 12, func(b []byte) TimeEntry {
		return TimeEntry{Timestamp: int64At(b), Offset: s.BaseOffset + int32At(b[8:])}
	})
}

// TxnIndex opens the segment's .txnindex file. A segment without aborts has
// none, and the error is then fs.ErrNotExist.
func (s *Segment) TxnIndex() (*Index[TxnEntry], error) {
	return openIndex(s, txnIndexSuffix, 34, func(b []byte) TxnEntry {
		return TxnEntry{int64At(b[2:]), int64At(b[10:]), int64At(b[18:]), int64At(b[26:])}
	})
}

func int32At(b []byte) int64 { return int64(int32(be.Uint32(b))) }
func int64At(b []byte) int64 { return int64(be.Uint64(b)) }

// indexPath gives 5.log.deleted the index 5.index.deleted, as Kafka does.
func (s *Segment) indexPath(suffix string) string {
	if i := strings.LastIndex(s.Name(), logSuffix); i >= 0 {
		at := len(s.Path) - len(s.Name()) + i
		return s.Path[:at] + suffix + s.Path[at+len(logSuffix):]
	}
	return s.Path + suffix
}

func openIndex[E IndexEntry](s *Segment, suffix string, entrySize int, parse func([]byte) E) (*Index[E], error) {
	path := s.indexPath(suffix)
	if s.renamed {
		return nil, fmt.Errorf("%s: %w, or is of no use without the base offset in the segment's name", path, fs.ErrNotExist)
	}
	w, err := openWindow(path, 0)
	if err != nil {
		return nil, err
	}
	x := &Index[E]{Path: path, entrySize: entrySize, w: w, parse: parse}
	x.Len = sort.Search(int(w.size/int64(entrySize)), func(i int) bool {
		b, readErr := w.peek(x.position(i), entrySize)
		if readErr != nil {
			err = readErr
		}
		return bytes.Equal(b, zeros[:len(b)])
	})
	if err != nil {
		w.close()
		return nil, err
	}
	// Timestamp 0 at the base offset is an entry of all zeros. A broker trims the index when it rolls, so this is no padding.
	if suffix == timeIndexSuffix && !s.Active && w.size == int64(entrySize) {
		x.Len = 1
	}
	return x, nil
}

// Close closes the file.
func (x *Index[E]) Close() { x.w.close() }

// At returns entry i, counted from 0.
func (x *Index[E]) At(i int) (entry E, err error) {
	b, err := x.w.peek(x.position(i), x.entrySize)
	if err != nil {
		return entry, err
	}
	if len(b) < x.entrySize {
		return entry, fmt.Errorf("%s has no entry %d: %w", x.Path, i, io.ErrUnexpectedEOF)
	}
	return x.parse(b), nil
}

// Entries yields the entries from number from on. An error is the last thing yielded.
func (x *Index[E]) Entries(from int) iter.Seq2[E, error] {
	return func(yield func(E, error) bool) {
		x.w.readAhead = skimReadAhead
		for i := from; i < x.Len; i++ {
			if e, err := x.At(i); !yield(e, err) || err != nil {
				return
			}
		}
	}
}

func (x *Index[E]) position(i int) int64 { return int64(i) * int64(x.entrySize) }

// floor searches for the last entry that is early enough, and returns -1 if there
// is none. Even in a file that is out of order, what it returns is early enough.
func (x *Index[E]) floor(earlyEnough func(E) bool) (i int, entry E, err error) {
	i = -1
	for high := x.Len; i+1 < high; {
		middle := (i + high) / 2
		x.probes = append(x.probes, middle)
		e, err := x.At(middle)
		switch {
		case err != nil:
			return -1, e, err
		case earlyEnough(e):
			i, entry = middle, e
		default:
			high = middle
		}
	}
	return i, entry, nil
}
