package views

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"kwhere/kafka"
	"kwhere/kafka/record"
	"kwhere/logreader"
	"kwhere/ui"
)

// diskCopy is one broker's copy of a partition. Its Path may be that of a single segment.
type diskCopy struct {
	logreader.Replica
	dir *logreader.Dir
	// folder is the name of the partition's directory.
	folder string
}

// rank puts Kafka's own topics last.
func (c diskCopy) rank() int {
	if strings.HasPrefix(c.Topic, "__") {
		return 1
	}
	return 0
}

func (c diskCopy) folderPath() string { return filepath.Join(c.dir.Path, c.folder) }

// diskDirs is what the paths given with --log-dir hold.
type diskDirs struct {
	dirs   []*logreader.Dir
	copies []diskCopy
	// problems name the paths and the checkpoint files that could not be read.
	problems []error
}

func readDiskDirs(paths []string) (d diskDirs) {
	for _, path := range paths {
		dir, err := openDiskPath(path)
		if err != nil {
			d.problems = append(d.problems, err)
			continue
		}
		if slices.ContainsFunc(d.dirs, func(seen *logreader.Dir) bool { return sameListing(seen, dir) }) {
			continue
		}
		d.dirs, d.problems = append(d.dirs, dir), append(d.problems, dir.Problems...)
		for _, replica := range dir.Replicas {
			relative, _ := filepath.Rel(dir.Path, replica.Path) // both are absolute
			folder, _, _ := strings.Cut(relative, string(filepath.Separator))
			d.copies = append(d.copies, diskCopy{replica, dir, folder})
		}
	}
	slices.SortStableFunc(d.copies, func(a, b diskCopy) int {
		return cmp.Or(a.rank()-b.rank(), cmp.Compare(a.Topic, b.Topic), cmp.Compare(a.Partition, b.Partition),
			cmp.Compare(a.State, b.State), cmp.Compare(a.dir.BrokerID, b.dir.BrokerID))
	})
	return d
}

// CheckLogDirs says which of the paths hold nothing that the disk screens can show.
func CheckLogDirs(paths []string) error {
	problems := make([]error, len(paths))
	for i, path := range paths {
		_, problems[i] = openDiskPath(path)
	}
	return errors.Join(problems...)
}

func sameListing(a, b *logreader.Dir) bool {
	return a.Path == b.Path && slices.Equal(a.Replicas, b.Replicas)
}

const logDirAdvice = "--log-dir takes one of a broker's log.dirs, a partition's directory or a .log file"

// openDiskPath lists a log directory. Given a partition or a segment, it lists the directory above with only that in it.
func openDiskPath(path string) (*logreader.Dir, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	log, err := logreader.Open(path)
	switch {
	case errors.Is(err, logreader.ErrNoSegments):
		return openLogDir(path)
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("%s does not exist: %s", path, logDirAdvice)
	case errors.Is(err, fs.ErrPermission):
		return nil, fmt.Errorf("%w: run kwhere as a user who may read the broker's files", err)
	case err != nil:
		return nil, err
	case log.Path != path && !looksLikeSegment(log.Segments[0]):
		return nil, fmt.Errorf("%s is not a Kafka segment: %s", path, logDirAdvice)
	}
	dir, err := logreader.OpenDir(filepath.Dir(log.Path))
	if err != nil { // a partition can be read even where the directory above cannot
		dir = &logreader.Dir{Path: filepath.Dir(log.Path), BrokerID: -1}
	}
	only := logreader.Replica{DirName: log.DirName, HighWatermark: -1, RecoveryPoint: -1, LogStartOffset: -1, CleanerOffset: -1}
	if i := slices.IndexFunc(dir.Replicas, func(r logreader.Replica) bool { return r.Path == log.Path }); i >= 0 {
		only = dir.Replicas[i]
	}
	only.Path = path
	dir.Replicas = []logreader.Replica{only}
	return dir, nil
}

// looksLikeSegment lets a damaged file pass if it is named as Kafka names them.
func looksLikeSegment(s *logreader.Segment) bool {
	head, err := readFilePart(s.Path, 0, record.HeaderSize)
	if err != nil || s.BaseOffset > 0 || strings.HasPrefix(s.Name(), "00000000000000000000.log") {
		return true
	}
	_, err = record.ParseHeader(head)
	return err == nil
}

// openLogDir looks inside, since a folder named data-1 passes for a partition.
func openLogDir(path string) (*logreader.Dir, error) {
	dir, err := logreader.OpenDir(path)
	if err != nil || dir.BrokerID >= 0 || slices.ContainsFunc(dir.Replicas, func(r logreader.Replica) bool {
		_, err := logreader.Open(r.Path)
		return !errors.Is(err, logreader.ErrNoSegments)
	}) {
		return dir, err
	}
	if below, _ := fs.Glob(os.DirFS(path), "*/meta.properties"); len(below) > 0 {
		return nil, fmt.Errorf("%s has no partitions, but a log directory below it: try --log-dir %s", path, filepath.Join(path, filepath.Dir(below[0])))
	}
	return nil, fmt.Errorf("%s has no partitions and no segments: %s", path, logDirAdvice)
}

// readFilePart returns fewer bytes where the file ends.
func readFilePart(path string, position, length int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }() // nothing was written
	return io.ReadAll(io.NewSectionReader(file, position, length))
}

func needsLogDir(s *session) string {
	if len(s.settings.LogDirs) == 0 {
		return "it reads a broker's files: start kwhere with --log-dir DIR"
	}
	return ""
}

// diskRole says what the copy is to the connected cluster, or nothing if that is not known.
func (s *session) diskRole(c diskCopy) string {
	if c.State != logreader.Current {
		return "-" + string(c.State)
	}
	if s.live == nil {
		return ""
	}
	state := s.live.State.Latest()
	if id := state.Value.ClusterID; id != "" && c.dir.ClusterID != "" && id != c.dir.ClusterID {
		return "another cluster's"
	}
	switch p, known := state.Value.Partition(kafka.TopicPartition{Topic: c.Topic, Partition: c.Partition}); {
	case !known || state.Stale || c.dir.BrokerID < 0:
		return ""
	case p.Leader == c.dir.BrokerID:
		return "leader"
	case slices.Contains(p.ISR, c.dir.BrokerID):
		return "follower"
	case slices.Contains(p.Replicas, c.dir.BrokerID):
		return "out of sync"
	}
	return "not assigned"
}

func diskRoleText(role string) ui.Text {
	if role == "leader" || role == "follower" {
		return ui.Dim(role)
	}
	return ui.Warning(role)
}

// diskOwner says whose copy it is.
func (s *session) diskOwner(c diskCopy) ui.Text {
	var broker ui.Text
	if c.dir.BrokerID >= 0 {
		broker = ui.Dim(fmt.Sprint("broker ", c.dir.BrokerID))
	}
	return ui.Join(ui.Dim(", "), broker, diskRoleText(s.diskRole(c)))
}

// copiesOfTopic returns a topic's copies by partition, each partition's most trusted first.
func (s *session) copiesOfTopic(d diskDirs, topic string) []diskCopy {
	trust := func(c diskCopy) int {
		return slices.Index([]string{"out of sync", "", "follower", "leader"}, s.diskRole(c))
	}
	copies := slices.DeleteFunc(slices.Clone(d.copies), func(c diskCopy) bool { return c.Topic != topic })
	slices.SortStableFunc(copies, func(a, b diskCopy) int { return cmp.Or(cmp.Compare(a.Partition, b.Partition), trust(b)-trust(a)) })
	return copies
}

// withDiskCopy finds a copy of the subject's partition, or of its topic's first:
// the one whose records are on screen, or else the most trusted.
func (s *session) withDiskCopy(about subject, found func(diskCopy)) {
	from, paths := s.shell.Top(), s.settings.LogDirs
	ui.Await(s.ctx, s.shell, func(context.Context) (diskDirs, error) { return readDiskDirs(paths), nil }, func(d diskDirs, _ error) {
		copies, name := s.copiesOfTopic(d, about.topic), about.topic
		if about.partition != nil {
			name = fmt.Sprintf("%s-%d", about.topic, *about.partition)
			copies = slices.DeleteFunc(copies, func(c diskCopy) bool { return c.Partition != *about.partition })
		}
		switch {
		case s.shell.Top() != from: // the user has moved on
		case len(copies) > 0:
			records, _ := from.(*recordsScreen)
			shown := slices.IndexFunc(copies, func(c diskCopy) bool { return records != nil && records.logPath == c.folderPath() })
			found(copies[max(shown, 0)])
		default:
			absent := fmt.Errorf("no log directory here has %s: give --log-dir the directory of a broker that holds it", name)
			s.shell.Fail(errors.Join(append([]error{absent}, d.problems...)...))
		}
	})
}
