package logreader

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"kwhere/internal/text/lazyregexp"
)

// DirState is what the suffix of a partition directory's name says.
type DirState string

// The states of a partition directory.
const (
	Current DirState = ""
	Deleted DirState = "delete" // awaiting removal
	Future  DirState = "future" // a copy on its way from another log directory
	Stray   DirState = "stray"  // no longer assigned to this broker
)

// DirName is the name of a partition directory, taken apart.
type DirName struct {
	Topic     string // Kafka may have cut a long one short if State is Deleted or Stray
	Partition int32
	State     DirState
}

var dirName = lazyregexp.New(`^([\w.-]+)-(\d+)(?:\.[0-9a-f]{32}-(delete|future|stray))?$`)

// parseName reads a name such as orders-3, and reports whether it is a partition directory's.
func parseName(name string) (DirName, bool) {
	m := dirName.FindStringSubmatch(name)
	if m == nil {
		return DirName{}, false
	}
	partition, err := strconv.ParseInt(m[2], 10, 32)
	if err != nil {
		return DirName{}, false
	}
	return DirName{Topic: m[1], Partition: int32(partition), State: DirState(m[3])}, true
}

// Dir is a broker's log directory, one of its log.dirs.
type Dir struct {
	Path string
	// From meta.properties; empty or -1 without it.
	ClusterID string
	BrokerID  int32
	// CleanShutdown is false while a broker runs, and after it crashed.
	CleanShutdown bool
	// Replicas are sorted by topic, partition and state.
	Replicas []Replica
	// Problems are the checkpoint and metadata files that could not be read.
	Problems []error
}

// Replica is a partition directory, which Open reads.
type Replica struct {
	Path string
	DirName
	// From the checkpoint files, which a running broker writes late. -1 where they say nothing.
	HighWatermark  int64
	RecoveryPoint  int64
	LogStartOffset int64
	CleanerOffset  int64
}

// OpenDir lists a log directory and reads its checkpoint files. It does not
// look inside the partition directories.
func OpenDir(path string) (*Dir, error) {
	entries, err := os.ReadDir(path)
	if err != nil {
		return nil, err
	}
	d := &Dir{Path: path, BrokerID: -1}
	for _, entry := range entries {
		d.CleanShutdown = d.CleanShutdown || entry.Name() == ".kafka_cleanshutdown"
		if name, ok := parseName(entry.Name()); ok && !entry.Type().IsRegular() {
			d.Replicas = append(d.Replicas, Replica{
				Path: filepath.Join(path, entry.Name()), DirName: name,
				HighWatermark: -1, RecoveryPoint: -1, LogStartOffset: -1, CleanerOffset: -1,
			})
		}
	}
	slices.SortStableFunc(d.Replicas, func(a, b Replica) int { return a.compare(b.DirName) })
	d.note(d.readMeta())
	d.note(d.readOffsets("replication-offset-checkpoint", func(r *Replica, o int64) { r.HighWatermark = o }))
	d.note(d.readOffsets("recovery-point-offset-checkpoint", func(r *Replica, o int64) { r.RecoveryPoint = o }))
	d.note(d.readOffsets("log-start-offset-checkpoint", func(r *Replica, o int64) { r.LogStartOffset = o }))
	d.note(d.readOffsets("cleaner-offset-checkpoint", func(r *Replica, o int64) { r.CleanerOffset = o }))
	return d, nil
}

// Replica returns the current directory of a partition, or nil.
func (d *Dir) Replica(topic string, partition int32) *Replica {
	i, ok := slices.BinarySearchFunc(d.Replicas, DirName{Topic: topic, Partition: partition}, Replica.compare)
	if !ok {
		return nil
	}
	return &d.Replicas[i]
}

func (n DirName) compare(other DirName) int {
	return cmp.Or(cmp.Compare(n.Topic, other.Topic), cmp.Compare(n.Partition, other.Partition), cmp.Compare(n.State, other.State))
}

func (d *Dir) note(err error) {
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		d.Problems = append(d.Problems, err)
	}
}
