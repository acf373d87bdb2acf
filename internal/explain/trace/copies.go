package trace

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"kwhere/internal/disk"
	"kwhere/kafka"
	"kwhere/logreader"
)

// Copy is the record in one log directory.
type Copy struct {
	// Dir is the log directory, as it was given.
	Dir string
	// Broker is [kafka.NoBroker] if the directory has no meta.properties.
	Broker int32
	// Err says why the record is not there, or the directory is ignored. The rest is then empty.
	Err error
	// Path is the partition's directory, and Position the byte of Segment at which the batch starts.
	Path, Segment string
	Position      int64
	// IndexEntry is the entry of the offset index that leads there, or -1 if the walk starts at byte 0.
	IndexEntry int
}

// origin is the partition that a directory has to be a copy of.
type origin struct {
	kafka.Partition
	clusterID, topicID string
}

// original is the record that a copy has to agree with.
type original struct {
	Trace
	origin origin
}

// ErrRemote is wrapped by a copy's error if its broker has dropped the offset because remote storage has it.
var ErrRemote = errors.New("no longer has this offset, which is in remote storage")

var errNoReplica = errors.New("has no directory for the partition")

// disks remembers the copies, since listing a log directory is costly. They are
// looked up again now and then: compaction moves bytes, and replicas move.
type disks struct {
	found  []Copy
	lookAt time.Time
}

func (d *disks) copies(ctx context.Context, dirs []string, o original) []Copy {
	if o.State != Present {
		return nil
	}
	if began := time.Now(); began.After(d.lookAt) {
		d.found = o.lookIn(ctx, dirs)
		if ctx.Err() == nil {
			d.lookAt = began.Add(min(100*time.Since(began), time.Minute))
		}
		if slices.ContainsFunc(d.found, func(c Copy) bool { return errors.Is(c.Err, errNotYet) }) {
			d.lookAt = began
		}
	}
	rank := func(c Copy) int {
		switch {
		case c.Err != nil:
			return 2
		case c.Broker != o.Leader:
			return 1
		}
		return 0
	}
	return slices.SortedStableFunc(slices.Values(d.found), func(a, b Copy) int {
		return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(a.Broker, b.Broker))
	})
}

func (o original) lookIn(ctx context.Context, dirs []string) []Copy {
	var copies []Copy
	holds := map[int32]bool{}
	for i, dir := range dirs {
		if slices.Contains(dirs[:i], dir) {
			continue
		}
		c := Copy{Dir: dir, Broker: kafka.NoBroker}
		c.Err = o.find(ctx, &c)
		holds[c.Broker] = holds[c.Broker] || c.Err == nil
		copies = append(copies, c)
	}
	// A broker that is not a replica has no directory for the partition, and a replica has one on only one of its disks.
	return slices.DeleteFunc(copies, func(c Copy) bool {
		return errors.Is(c.Err, errNoReplica) && c.Broker != kafka.NoBroker && (holds[c.Broker] || !slices.Contains(o.Replicas, c.Broker))
	})
}

var errNotYet = errors.New("does not reach this offset yet")

func (o original) find(ctx context.Context, c *Copy) error {
	log, broker, err := o.origin.open(ctx, c.Dir)
	c.Broker = broker
	if err != nil {
		return err
	}
	if from, to := log.Remote(); o.Offset < log.StartOffset() && (o.Remote() || from <= o.Offset && o.Offset < to) {
		return fmt.Errorf("%w: its files start at %d", ErrRemote, log.StartOffset())
	} else if o.Offset < log.StartOffset() {
		return fmt.Errorf("no longer has this offset: its files start at %d", log.StartOffset())
	}
	lookup, err := log.Lookup(ctx, logreader.Query{Target: o.Offset})
	if err != nil {
		return fmt.Errorf("cannot be read: %w", err)
	}
	switch found := lookup.Record; {
	case len(lookup.Findings) > 0:
		return fmt.Errorf("is damaged on the way to this offset: %w", lookup.Findings[0])
	case found == nil:
		return errNotYet
	case found.Offset != o.Offset:
		return fmt.Errorf("no longer has this offset: its next record is %d", found.Offset)
	case found.Timestamp != o.Record.Timestamp || !bytes.Equal(found.Key, o.Record.Key) || !bytes.Equal(found.Value, o.Record.Value):
		return errors.New("is ignored: it holds another record at this offset")
	}
	c.Path, c.Segment, c.Position, c.IndexEntry = log.Path, lookup.Record.Batch.Segment.Name(), lookup.Record.Batch.Position, -1
	for _, step := range lookup.Steps {
		switch step.Kind {
		case logreader.StepIndex:
			c.IndexEntry = step.Entry
		case logreader.StepSegment, logreader.StepFallback:
			c.IndexEntry = -1
		}
	}
	return nil
}

// open returns the partition's log if the path is of this cluster and this topic, and in any case its broker if that is known.
func (o origin) open(ctx context.Context, path string) (log *disk.Log, broker int32, err error) {
	listing, err := disk.Open(path)
	if err != nil {
		return nil, kafka.NoBroker, fmt.Errorf("cannot be read: %w", err)
	}
	dir := listing.Dirs[0]
	if differ(dir.ClusterID, o.clusterID) {
		return nil, kafka.NoBroker, fmt.Errorf("is ignored: it belongs to cluster %s, and this is %s", dir.ClusterID, o.clusterID)
	}
	broker = dir.BrokerID
	i := slices.IndexFunc(listing.Copies, func(c disk.Copy) bool {
		return c.DirName == logreader.DirName{Topic: o.Topic, Partition: o.Partition.Partition}
	})
	if i < 0 {
		return nil, broker, errNoReplica
	}
	log, err = listing.Copies[i].Open(ctx)
	if err != nil {
		return nil, broker, fmt.Errorf("cannot be read: %w", err)
	}
	// An old broker writes no id. The record itself still has to agree.
	if id, _ := log.TopicID(); differ(id, o.topicID) {
		return nil, broker, fmt.Errorf("is ignored: it holds another topic of this name, with id %s and not %s", id, o.topicID)
	}
	if broker != kafka.NoBroker && !slices.Contains(o.Replicas, broker) {
		return nil, broker, fmt.Errorf("is ignored: broker %d is not a replica of the partition", broker)
	}
	return log, broker, nil
}

// differ reports that two ids are both known, and not the same.
func differ(a, b string) bool { return a != "" && b != "" && a != b }
