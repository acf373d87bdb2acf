// Package keyhistory gathers every version of one key, and says what changed in each.
package keyhistory

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"maps"
	"slices"
	"sync"

	"kwhere/internal/diff"
	"kwhere/internal/records"
	"kwhere/internal/text/human"
)

// maxWeight bounds the memory of a key's versions.
const maxWeight = 64 << 20

// Event is what a version did to its key.
type Event string

// The events.
const (
	// Oldest is the first version that was read. The log may once have had earlier ones.
	Oldest  Event = "oldest"
	Changed Event = "changed"
	// Same has the same bytes as the version before it, in its headers too.
	Same Event = "same"
	// Deleted is a tombstone, and Recreated the first value after one.
	Deleted   Event = "deleted"
	Recreated Event = "recreated"
)

// Version is one record of the key.
type Version struct {
	*records.Row
	// Previous is nil for the oldest.
	Previous *records.Row
	Event    Event
	// Summary names the first changes, on one line.
	Summary string
}

// Changes are those since the previous version. The oldest adds its whole value.
func (v Version) Changes() iter.Seq[diff.Change] {
	if v.Previous == nil {
		return slices.Values([]diff.Change{{Path: ".value", Kind: diff.Added, New: diff.AsJSON(v.DecodedValue)}})
	}
	return diff.Records(v.Previous, v.Row)
}

func newVersion(row, previous *records.Row) Version {
	const previewWidth = 200
	v := Version{Row: row, Previous: previous, Summary: row.DecodedValue.Preview(previewWidth)}
	switch {
	case row.Value == nil:
		v.Event, v.Summary = Deleted, "a tombstone"
	case previous == nil:
		v.Event = Oldest
	case previous.Value == nil:
		v.Event = Recreated
	default:
		v.Event, v.Summary = Changed, diff.Summary(v.Changes())
		if v.Summary == "" {
			v.Event = Same
		}
	}
	return v
}

// Collector is the sink of all workers of a scan for one key of one topic. If the versions outgrow its limit, it keeps the newest.
type Collector struct {
	ctx     context.Context
	browser records.Browser
	limit   int

	mu          sync.Mutex
	byPartition map[int32][]*records.Row // in the order of their offsets
	weight      int
	dropped     int64

	known map[*records.Row]Version
}

// NewCollector decodes as the browser does.
func NewCollector(ctx context.Context, browser records.Browser) *Collector {
	return &Collector{ctx: ctx, browser: browser, limit: maxWeight, byPartition: map[int32][]*records.Row{}}
}

// Add implements [records.Sink].
func (c *Collector) Add(r *records.Record) error {
	row := c.browser.Keep(c.ctx, r)
	c.mu.Lock()
	defer c.mu.Unlock()
	rows := c.byPartition[r.Batch.Partition]
	at, _ := slices.BinarySearchFunc(rows, r.Offset, func(row *records.Row, offset int64) int { return cmp.Compare(row.Offset, offset) })
	c.byPartition[r.Batch.Partition], c.weight = slices.Insert(rows, at, row), c.weight+row.Weight()
	for c.weight > c.limit && c.weight > row.Weight() {
		partition := oldestIn(c.byPartition)
		first := &c.byPartition[partition][0]
		c.weight, c.dropped = c.weight-(*first).Weight(), c.dropped+1
		*first = nil
		advance(c.byPartition, partition)
	}
	return nil
}

// Flush implements [records.Sink].
func (c *Collector) Flush() error { return nil }

// oldestIn returns the partition whose first row is the oldest.
func oldestIn(byPartition map[int32][]*records.Row) (oldest int32) {
	var first *records.Row
	for partition, rows := range byPartition {
		if first == nil || cmp.Or(cmp.Compare(rows[0].Timestamp, first.Timestamp), cmp.Compare(partition, oldest)) < 0 {
			first, oldest = rows[0], partition
		}
	}
	return oldest
}

func advance(byPartition map[int32][]*records.Row, partition int32) {
	byPartition[partition] = byPartition[partition][1:]
	if len(byPartition[partition]) == 0 {
		delete(byPartition, partition)
	}
}

// History is a key's versions.
type History struct {
	// Versions are the oldest first. Those of one partition are in the order of their offsets, whatever their
	// timestamps say, since that is the order in which consumers and compaction see them.
	Versions []Version
	// Partitions are those that have any of them.
	Partitions []int32
	// Dropped counts the older versions that there was no room for.
	Dropped int64
}

// History returns what has been gathered so far. Only one goroutine may call it.
func (c *Collector) History() History {
	c.mu.Lock()
	rest, h := map[int32][]*records.Row{}, History{Dropped: c.dropped, Partitions: slices.Sorted(maps.Keys(c.byPartition))}
	for partition, rows := range c.byPartition {
		rest[partition] = slices.Clone(rows)
	}
	c.mu.Unlock()

	before := c.known
	c.known = make(map[*records.Row]Version, len(before))
	var previous *records.Row
	for len(rest) > 0 {
		partition := oldestIn(rest)
		row := rest[partition][0]
		advance(rest, partition)
		v, known := before[row]
		if !known || v.Previous != previous {
			v = newVersion(row, previous)
		}
		c.known[row], h.Versions, previous = v, append(h.Versions, v), row
	}
	return h
}

// Truncated says that versions were dropped, or is nil.
func (h History) Truncated() error {
	if h.Dropped == 0 {
		return nil
	}
	return fmt.Errorf("the versions take more than %s, so the oldest %s left out", human.Bytes(maxWeight), dropped(h.Dropped))
}

func dropped(n int64) string {
	if n == 1 {
		return "is"
	}
	return human.Count(n) + " are"
}

// Spread warns of a key that is in several partitions, or is empty.
func (h History) Spread() string {
	if len(h.Partitions) < 2 {
		return ""
	}
	return "the key is in partitions " + human.IDs(h.Partitions) +
		": only timestamps order these, and a tombstone deletes it only in its own"
}
