package logdir

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// segment indexes its batches as a leader does.
//
//	.index      relative offset i32, position i32
//	.timeindex  timestamp i64, relative offset i32
//	.txnindex   version i16, producer id, first, last and last stable offset i64
type segment struct {
	base                            int64
	log, index, timeIndex, txnIndex appendFile

	size, sinceIndexed   int
	maxTime, indexedTime int64
	maxTimeOffset        int64
}

func newSegment(dir string, base int64) *segment {
	name := filepath.Join(dir, fmt.Sprintf("%020d", base))
	return &segment{
		base: base, maxTime: -1, indexedTime: -1,
		log:       appendFile{path: name + ".log", missing: true},
		index:     appendFile{path: name + ".index", missing: true},
		timeIndex: appendFile{path: name + ".timeindex", missing: true},
		txnIndex:  appendFile{path: name + ".txnindex"}, // exists only with aborts
	}
}

func (s *segment) append(b *kmsg.RecordBatch, raw []byte, indexIntervalBytes int) {
	if b.MaxTimestamp > s.maxTime {
		s.maxTime, s.maxTimeOffset = b.MaxTimestamp, lastOffset(b)
	}
	if s.sinceIndexed > indexIntervalBytes {
		s.index.pending = kbin.AppendInt32(kbin.AppendInt32(s.index.pending, int32(lastOffset(b)-s.base)), int32(s.size))
		s.indexTime()
		s.sinceIndexed = 0
	}
	s.log.pending = append(s.log.pending, raw...)
	s.size += len(raw)
	s.sinceIndexed += len(raw)
}

func (s *segment) indexTime() {
	if s.maxTime > s.indexedTime {
		s.timeIndex.pending = kbin.AppendInt32(kbin.AppendInt64(s.timeIndex.pending, s.maxTime), int32(s.maxTimeOffset-s.base))
		s.indexedTime = s.maxTime
	}
}

func (s *segment) indexAbort(producerID, first, last, lastStable int64) {
	s.txnIndex.pending = kbin.AppendInt16(s.txnIndex.pending, 0)
	for _, field := range []int64{producerID, first, last, lastStable} {
		s.txnIndex.pending = kbin.AppendInt64(s.txnIndex.pending, field)
	}
}

// seal ends the time index with the segment's highest timestamp.
func (s *segment) seal() error {
	s.indexTime()
	return s.flush()
}

// flush writes the log first, so that no index entry points past its end.
func (s *segment) flush() error {
	return errors.Join(s.log.flush(), s.index.flush(), s.timeIndex.flush(), s.txnIndex.flush())
}

func (s *segment) remove() error {
	for _, f := range []appendFile{s.log, s.index, s.timeIndex, s.txnIndex} {
		if err := os.Remove(f.path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// appendFile is open only while it is written: there can be thousands.
type appendFile struct {
	path    string
	pending []byte
	missing bool // to be created even if empty
}

func (a *appendFile) flush() error {
	if len(a.pending) == 0 && !a.missing {
		return nil
	}
	f, err := os.OpenFile(a.path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		return err
	}
	n, err := f.Write(a.pending)
	a.missing = false
	a.pending = append([]byte(nil), a.pending[n:]...)
	return errors.Join(err, f.Close())
}
