package trace

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"kwhere/kafka"
	"kwhere/logreader"
)

// Copy is the record in one log directory.
type Copy struct {
	// Dir is the log directory, as it was given.
	Dir string
	// Broker is [kafka.NoBroker] if the directory has no meta.properties.
	Broker int32
	// Err says why the record is not there, or the directory is not believed. The rest is then empty.
	Err error
	// Path is the partition's directory, and Position the byte of Segment at which the batch starts.
	Path, Segment string
	Position      int64
	// IndexEntry is the entry of the offset index that leads there, or -1 if the walk starts at byte 0.
	IndexEntry int
}

// original is what a directory has to agree with.
type original struct {
	Trace
	clusterID, topicID string
}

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
	// It is no news that a broker lacks a partition that is not its own, or that is on its other disk.
	return slices.DeleteFunc(copies, func(c Copy) bool {
		return errors.Is(c.Err, errNoReplica) && c.Broker != kafka.NoBroker && (holds[c.Broker] || !slices.Contains(o.Replicas, c.Broker))
	})
}

var errNotYet = errors.New("does not reach this offset yet")

func (o original) find(ctx context.Context, c *Copy) error {
	log, err := o.open(c)
	if err != nil {
		return err
	}
	lookup, err := log.FindOffset(ctx, o.Offset)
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
		return errors.New("is not believed: it holds another record at this offset")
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

// open returns the partition's log if the directory is of this cluster and this topic.
func (o original) open(c *Copy) (*logreader.Log, error) {
	dir, err := logreader.OpenDir(c.Dir)
	if err != nil {
		return nil, fmt.Errorf("cannot be read: %w", err)
	}
	if differ(dir.ClusterID, o.clusterID) {
		return nil, fmt.Errorf("is not believed: it belongs to cluster %s, and this is %s", dir.ClusterID, o.clusterID)
	}
	c.Broker = dir.BrokerID
	replica := dir.Replica(o.Topic, o.Partition.Partition)
	if replica == nil {
		return nil, errNoReplica
	}
	log, err := logreader.Open(replica.Path)
	if err != nil {
		return nil, fmt.Errorf("cannot be read: %w", err)
	}
	// An old broker writes no id. The record itself still has to agree.
	if id, _ := log.TopicID(); differ(id, o.topicID) {
		return nil, fmt.Errorf("is not believed: it holds another topic of this name, with id %s and not %s", id, o.topicID)
	}
	if c.Broker != kafka.NoBroker && !slices.Contains(o.Replicas, c.Broker) {
		return nil, fmt.Errorf("is not believed: broker %d is not a replica of the partition", c.Broker)
	}
	return log, nil
}

// differ reports that two ids are both known, and not the same.
func differ(a, b string) bool { return a != "" && b != "" && a != b }
