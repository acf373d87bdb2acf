package logreader

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
)

// indexCheck compares one index with the segment as that streams by. Entries
// that point into damage are passed over: that fault has been reported.
type indexCheck interface {
	batch(*Batch)
	damage(*Finding)
	end()
	close()
}

// maxEntryFindings is how many wrong entries of one file are reported one by one.
const maxEntryFindings = 10

// entries is a queue of an index's entries, which reports the wrong ones.
type entries[E IndexEntry] struct {
	verifier *verifier
	index    *Index[E] // nil if it could not be opened
	number   int
	head     E
	more     bool // head is an entry
	wrong    int
	// ordered rejects an entry that cannot lie between its neighbours, before it holds up the queue.
	ordered func(e, next E) bool
}

func (q *entries[E]) start(v *verifier, index *Index[E], ordered func(e, next E) bool) {
	q.verifier, q.index, q.ordered, q.number = v, index, ordered, -1
	if index == nil {
		return
	}
	index.w.readAhead = skimReadAhead
	if extra := index.w.size % int64(index.entrySize); extra != 0 {
		q.report(BadIndex, index.w.size-extra, extra, fmt.Sprintf("the file ends %d bytes into an entry of %d", extra, index.entrySize))
	}
	q.pop()
}

func (q *entries[E]) pop() {
	for q.more = false; q.number+1 < q.index.Len; {
		q.number++
		var err error
		q.head, err = q.index.At(q.number)
		if err != nil {
			q.report(Unreadable, q.index.position(q.number), 0, err.Error())
			return
		}
		if !q.headOutOfOrder() {
			q.more = true
			return
		}
		q.fault(q.number, "lies above the entries that follow it")
	}
}

// headOutOfOrder reports whether the head is out of order with both of the next two entries. The head is then the wrong
// entry, and not they.
func (q *entries[E]) headOutOfOrder() bool {
	for i := q.number + 1; i <= q.number+2; i++ {
		if i >= q.index.Len {
			return false
		}
		if next, err := q.index.At(i); err != nil || q.ordered(q.head, next) {
			return false
		}
	}
	return true
}

// reject reports the head and drops it.
func (q *entries[E]) reject(format string, args ...any) {
	q.fault(q.number, fmt.Sprintf(format, args...))
	q.pop()
}

func (q *entries[E]) fault(number int, text string) {
	q.wrong++
	if q.wrong <= maxEntryFindings {
		q.report(BadIndex, q.index.position(number), int64(q.index.entrySize), fmt.Sprintf("entry %d %s", number, text))
	}
}

func (q *entries[E]) report(kind FindingKind, position, length int64, detail string) {
	q.verifier.report(&Finding{
		Kind: kind, Path: q.index.Path, Position: position, Length: length, LastGoodOffset: q.verifier.lastGood, Detail: detail,
	})
}

// finish reports the entries that are left, unless the segment ended in damage.
func (q *entries[E]) finish(damaged bool) {
	if q.more && !damaged {
		q.report(BadIndex, q.index.position(q.number), q.index.position(q.index.Len-q.number),
			fmt.Sprintf("from entry %d on, it points past the end of the segment: one of the two files is stale or cut short", q.number))
	}
	if q.wrong > maxEntryFindings {
		q.report(BadIndex, 0, q.index.w.size, fmt.Sprintf("%d of its %d entries are wrong in all", q.wrong, q.index.Len))
	}
}

func (q *entries[E]) close() {
	if q.index != nil {
		q.index.Close()
	}
}

// noteUnopened reports why an index could not be opened.
func (v *verifier) noteUnopened(s *Segment, suffix string, err error) {
	if err == nil {
		return
	}
	f := &Finding{Kind: Unreadable, Path: s.indexPath(suffix), LastGoodOffset: -1, Detail: err.Error()}
	if errors.Is(err, fs.ErrNotExist) {
		if _, err := os.Stat(s.Path); err != nil || suffix == txnIndexSuffix {
			return
		}
		f.Kind, f.Detail = MissingIndex, "the file is missing; a broker rebuilds it when it starts"
	}
	v.report(f)
}
