package disk

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"kwhere/logreader"
)

// Listing is what some paths hold. Each path is a log directory, a partition's directory or a segment.
type Listing struct {
	Dirs   []*logreader.Dir
	Copies []Copy
	// Problems name the paths and the checkpoint files that could not be read.
	Problems []Problem
	// Whole says that a path was a log directory, and not one partition or segment of it.
	Whole bool
}

// Problem is a path, or a checkpoint file in it, that could not be read.
type Problem struct {
	Path string
	error
}

func problemsOf(dir *logreader.Dir) []Problem {
	var problems []Problem
	for _, err := range dir.Problems {
		problems = append(problems, Problem{dir.Path, err})
	}
	return problems
}

// List reads the paths given as log directories. Its copies have absolute paths.
func List(paths []string) Listing {
	var all Listing
	for _, path := range paths {
		one, err := openAbsolute(path)
		if err != nil {
			all.Problems = append(all.Problems, Problem{path, err})
			continue
		}
		all.add(one)
	}
	slices.SortStableFunc(all.Copies, Copy.compare)
	return all
}

// Check says which of the paths hold nothing of a broker's.
func Check(paths []string) error {
	problems := make([]error, len(paths))
	for i, path := range paths {
		_, problems[i] = openAbsolute(path)
	}
	return errors.Join(problems...)
}

// Resolve lists what a command's argument names: a path or, if there is none, a partition or a segment in the log
// directories. It calls logDirs only then.
func Resolve(path string, logDirs func() ([]string, error)) (Listing, error) {
	found, notFound := Open(path)
	if !errors.Is(notFound, fs.ErrNotExist) {
		return found, notFound
	}
	dirs, err := logDirs()
	if err != nil {
		return Listing{}, err
	}
	folder, file, _ := strings.Cut(filepath.Clean(path), string(filepath.Separator))
	for _, c := range List(dirs).Copies {
		if c.Folder != folder {
			continue
		}
		if file != "" {
			c.Path = filepath.Join(c.FolderPath(), file)
		}
		one, err := Open(c.Path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return Listing{}, err
		}
		found.add(one)
	}
	if len(found.Copies) == 0 {
		return Listing{}, notFound
	}
	return found, nil
}

func (l *Listing) add(one Listing) {
	for _, dir := range one.Dirs {
		same := func(seen *logreader.Dir) bool {
			return seen.Path == dir.Path && slices.Equal(seen.Replicas, dir.Replicas)
		}
		if slices.ContainsFunc(l.Dirs, same) {
			return
		}
	}
	l.Dirs, l.Copies = append(l.Dirs, one.Dirs...), append(l.Copies, one.Copies...)
	l.Problems, l.Whole = append(l.Problems, one.Problems...), l.Whole || one.Whole
}

func openAbsolute(path string) (Listing, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return Listing{}, err
	}
	return Open(path)
}

// ErrNoLogs is wrapped by the error for a folder that is neither a log directory nor a partition.
var ErrNoLogs = errors.New("no partitions and no segments")

const pathAdvice = "give one of a broker's log.dirs, a partition's directory or a .log file"

// notExistError is [fs.ErrNotExist] with advice.
type notExistError struct{ path string }

func (e notExistError) Error() string { return e.path + " does not exist: " + pathAdvice }
func (e notExistError) Unwrap() error { return fs.ErrNotExist }

// Open lists one path. For a partition or a segment, it lists the directory above with only that copy in it.
func Open(path string) (Listing, error) {
	path = filepath.Clean(path)
	log, err := logreader.Open(path)
	switch {
	case errors.Is(err, logreader.ErrNoSegments):
		return openWithoutSegments(path)
	case errors.Is(err, fs.ErrNotExist):
		return Listing{}, notExistError{path}
	case errors.Is(err, fs.ErrPermission):
		return Listing{}, fmt.Errorf("%w: run kwhere as a user who may read the broker's files", err)
	case err != nil:
		return Listing{}, err
	case log.Path != path && !looksLikeSegment(log.Segments[0]):
		return Listing{}, fmt.Errorf("%s is not a Kafka segment: %s", path, pathAdvice)
	}
	c, _ := copyAt(log.Path)
	c.Path, c.DirName = path, log.DirName
	return only(c), nil
}

// copyAt describes a partition's directory, and reports whether the directory above lists it as one.
func copyAt(folder string) (c Copy, listed bool) {
	if name := filepath.Base(folder); name == "." || name == ".." {
		if absolute, err := filepath.Abs(folder); err == nil {
			folder = absolute
		}
	}
	dir, err := logreader.OpenDir(filepath.Dir(folder))
	if err != nil { // a partition can be read even where the directory above cannot
		dir = &logreader.Dir{Path: filepath.Dir(folder), BrokerID: -1}
	}
	c = Copy{Dir: dir, Folder: filepath.Base(folder)}
	i := slices.IndexFunc(dir.Replicas, func(r logreader.Replica) bool { return r.Path == folder })
	if i < 0 {
		c.Replica = logreader.Replica{Path: folder, HighWatermark: -1, RecoveryPoint: -1, LogStartOffset: -1, CleanerOffset: -1}
		return c, false
	}
	c.Replica = dir.Replicas[i]
	return c, true
}

func only(c Copy) Listing {
	c.Dir.Replicas = []logreader.Replica{c.Replica}
	return Listing{Dirs: []*logreader.Dir{c.Dir}, Copies: []Copy{c}, Problems: problemsOf(c.Dir)}
}

func hasKafkasName(s *logreader.Segment) bool {
	return s.BaseOffset > 0 || strings.HasPrefix(s.Name(), "00000000000000000000.log")
}

// looksLikeSegment accepts a file, however damaged, that is named as Kafka names them, and any other with a sound batch.
func looksLikeSegment(s *logreader.Segment) bool {
	if hasKafkasName(s) {
		return true
	}
	spans, _ := s.SpansFrom(context.Background(), 0, 2) // it fails only as its context ends
	return slices.ContainsFunc(spans, func(span logreader.Span) bool {
		return span.Batch != nil || span.Finding.Kind == logreader.Unreadable
	})
}

// openWithoutSegments tells a log directory from an empty partition and from any other folder.
func openWithoutSegments(path string) (Listing, error) {
	dir, err := logreader.OpenDir(path)
	if err != nil {
		return Listing{}, err
	}
	if isLogDir(dir) {
		whole := Listing{Dirs: []*logreader.Dir{dir}, Problems: problemsOf(dir), Whole: true}
		for _, replica := range dir.Replicas {
			whole.Copies = append(whole.Copies, Copy{Replica: replica, Dir: dir, Folder: filepath.Base(replica.Path)})
		}
		return whole, nil
	}
	if below, _ := fs.Glob(os.DirFS(path), "*/meta.properties"); len(below) > 0 {
		return Listing{}, fmt.Errorf("%s has %w, but a log directory below it: try %s",
			path, ErrNoLogs, filepath.Join(path, filepath.Dir(below[0])))
	}
	if c, listed := copyAt(path); listed && isLogDir(c.Dir) {
		return only(c), nil
	}
	return Listing{}, fmt.Errorf("%s has %w: %s", path, ErrNoLogs, pathAdvice)
}

// isLogDir looks inside the partitions, since a folder named data-1 passes for one.
func isLogDir(dir *logreader.Dir) bool {
	return dir.BrokerID >= 0 || slices.ContainsFunc(dir.Replicas, func(r logreader.Replica) bool {
		_, err := logreader.Open(r.Path)
		return !errors.Is(err, logreader.ErrNoSegments)
	})
}
