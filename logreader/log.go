// Package logreader reads a Kafka broker's log directories with no broker: the
// partitions, their segments and indexes, and the records inside.
//
// [OpenDir] lists a log directory and [Open] one partition. A [Log] iterates
// over batches and records, finds a record by offset or time and says how, and
// verifies itself.
//
// Files are only ever opened for reading, and may grow or vanish meanwhile.
// Damage does not end an iteration: it is yielded as a [*Finding], and reading
// resumes at the next sound batch. Any other error is the last thing yielded.
package logreader

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Log is a partition directory, or one segment of it, as listed by Open. It
// holds no file open and is safe for concurrent use. Open it again to see
// segments that were rolled since.
type Log struct {
	Path    string // of the directory
	DirName        // zero, with Partition -1, if the directory is not named as Kafka names them
	// Segments are in offset order.
	Segments []*Segment
	// Leftovers names the .deleted, .cleaned and .swap files, which are not read:
	// they repeat or predate the live segments.
	Leftovers []string

	// later are the segments after the single one that was opened. Its transactions may end there.
	later []*Segment
}

// Segment is one .log file and the indexes beside it.
type Segment struct {
	Path       string
	BaseOffset int64 // from the file's name; 0 if it was renamed
	Size       int64 // when it was listed
	ModTime    time.Time
	Active     bool // the last of its directory, to which a broker may be writing

	renamed  bool
	nextBase int64 // of the segment after it, or 0
}

// Name returns the name of the .log file.
func (s *Segment) Name() string { return filepath.Base(s.Path) }

// ErrNoSegments is wrapped by Open's error for a directory with no segment files.
var ErrNoSegments = errors.New("no segment files")

// Open lists a partition directory. Given a segment's .log file or one of its
// indexes, it returns a Log of that segment alone.
func Open(path string) (*Log, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.IsDir() {
		return openSegment(path)
	}
	l := newLog(path)
	if err := l.list(); err != nil {
		return nil, err
	}
	if len(l.Segments) == 0 {
		return nil, fmt.Errorf("%s has %w", path, ErrNoSegments)
	}
	return l, nil
}

func newLog(dir string) *Log {
	l := &Log{Path: filepath.Clean(dir), DirName: DirName{Partition: -1}}
	if abs, err := filepath.Abs(dir); err == nil {
		if name, ok := parseName(filepath.Base(abs)); ok {
			l.DirName = name
		}
	}
	return l
}

func (l *Log) list() error {
	entries, err := os.ReadDir(l.Path) // sorted by name, and so by offset
	if err != nil {
		return err
	}
	for _, entry := range entries {
		base, suffix, ok := parseFileName(entry.Name())
		switch {
		case !ok:
		case suffix == logSuffix:
			s, err := statSegment(filepath.Join(l.Path, entry.Name()), base)
			if errors.Is(err, fs.ErrNotExist) && entry.Type().IsRegular() {
				continue // retention was quicker
			}
			if err != nil {
				return err
			}
			if n := len(l.Segments); n > 0 {
				l.Segments[n-1].nextBase = base
			}
			l.Segments = append(l.Segments, s)
		case slices.Contains([]string{".deleted", ".cleaned", ".swap"}, filepath.Ext(suffix)):
			l.Leftovers = append(l.Leftovers, entry.Name())
		}
	}
	if n := len(l.Segments); n > 0 {
		l.Segments[n-1].Active = true
	}
	return nil
}

func openSegment(path string) (*Log, error) {
	base, suffix, named := parseFileName(filepath.Base(path))
	if suffix == offsetIndexSuffix || suffix == timeIndexSuffix || suffix == txnIndexSuffix {
		path, suffix = strings.TrimSuffix(path, suffix)+logSuffix, logSuffix
	}
	if suffix == ".snapshot" {
		return nil, fmt.Errorf("%s is a snapshot of producer state, not a segment: give a .log file or its directory", path)
	}
	s, err := statSegment(path, base)
	if err != nil {
		return nil, err
	}
	l := newLog(filepath.Dir(path))
	// A segment can be read even where its directory cannot be listed.
	if suffix == logSuffix && l.list() == nil {
		l.later = slices.DeleteFunc(l.Segments, func(other *Segment) bool { return other.BaseOffset <= base })
	}
	s.renamed, s.Active = !named, len(l.later) == 0
	if !s.Active {
		s.nextBase = l.later[0].BaseOffset
	}
	l.Segments, l.Leftovers = []*Segment{s}, nil
	return l, nil
}

func statSegment(path string, base int64) (*Segment, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file", path)
	}
	return &Segment{Path: path, BaseOffset: base, Size: info.Size(), ModTime: info.ModTime()}, nil
}

const (
	logSuffix         = ".log"
	offsetIndexSuffix = ".index"
	timeIndexSuffix   = ".timeindex"
	txnIndexSuffix    = ".txnindex"
	offsetDigits      = 20
)

// parseFileName splits a name such as 00000000000000000175.log.
func parseFileName(name string) (base int64, suffix string, ok bool) {
	if len(name) <= offsetDigits || name[offsetDigits] != '.' {
		return 0, "", false
	}
	n, err := strconv.ParseUint(name[:offsetDigits], 10, 63)
	if err != nil {
		return 0, "", false
	}
	return int64(n), name[offsetDigits:], true
}

// Size returns the bytes in all .log files, as they were listed.
func (l *Log) Size() int64 {
	var size int64
	for _, s := range l.Segments {
		size += s.Size
	}
	return size
}
