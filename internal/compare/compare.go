// Package compare tells whether one topic is a copy of another, by the content of their records and not by offsets.
//
// Each record becomes an entry with a hash of its content. The entries go through four sorts, each in bounded memory:
//
//  1. By content, to learn of each whether and where the other side has it (twins.go).
//  2. By lane, which is the records whose order matters: a partition or a key. The two sides of a lane are aligned (align.go).
//  3. What found no match, by content again: if both sides have one left over, it was reordered (lanes.go).
//  4. The rest by offset, to excuse what retention, compaction or lag explains, and to form runs (judge.go).
package compare

import (
	"cmp"
	"context"
	"encoding/binary"
	"time"
)

// Kind is a way in which the topics differ.
type Kind string

// The kinds.
const (
	Missing   Kind = "missing"   // A has them, and B does not
	Extra     Kind = "extra"     // B has them, and A does not
	Doubled   Kind = "doubled"   // B has them more often than A
	Reordered Kind = "reordered" // both have them, in another order
)

// Kinds lists them all.
var Kinds = []Kind{Missing, Extra, Doubled, Reordered}

// Position is where a record lies.
type Position struct {
	Partition int32
	Offset    int64
}

// Run is records that follow each other, and differ in the same way.
type Run struct {
	Kind Kind
	// A and B are where the first lies. A is nil for extra records, and B for missing ones.
	A, B  *Position
	Count int64
}

// Partition is A's if the run has a place there, and otherwise B's.
func (r Run) Partition() int32 { return cmp.Or(r.A, r.B).Partition }

// Options say what counts as a difference.
type Options struct {
	IgnoreHeaders bool
	// AnyPartition lets a record lie in any partition of B, as it may if the counts of partitions differ.
	AnyPartition bool
	// Complete calls the records at A's end that B lacks missing, rather than not copied yet.
	Complete bool
	// Wait is how long B is watched for growth, if it lacks records at its end.
	Wait time.Duration

	// commits, if not nil, are a group's offsets in A by partition, to be translated.
	commits map[int32]int64
}

// partition is what is known of one partition of one side.
type partition struct {
	start, end       int64
	records, markers int64
	lastOffset       int64 // of a record
	newest           int64 // timestamp
	// unread says that some records are unknown, and held that only those past the end are.
	unread, held bool
}

// topic is one side.
type topic struct {
	partitions []partition
	// compacts is also set if policyUnknown is.
	compacts, policyUnknown bool
}

// scope is what one side has of the partitions that are compared with each other.
type scope struct {
	// deleted counts the offsets below the logs' starts, and compacted those above them at which nothing is.
	deleted, compacted int64
	unread, held       bool
	newest             int64 // timestamp
}

// comparison is the work on the entries, which needs no cluster.
type comparison struct {
	Options
	topics [2]topic
	scopes [2][]scope
	// timed says that records are the same only if their timestamps are.
	timed bool

	byContent, byLane, leftOver, byOffset stage
	group, order                          []byte

	// firsts has the lowest matched offsets for each pair of partitions, and lasts the highest of each partition, or -1.
	firsts      map[[2]int32]*[2]int64
	lasts       [2][]int64
	blur        blur
	translation *translation
	result      Result
}

func newComparison(options Options, a, b topic, memory int) *comparison {
	c := &comparison{Options: options, topics: [2]topic{a, b}, firsts: map[[2]int32]*[2]int64{}}
	c.AnyPartition = c.AnyPartition || len(a.partitions) != len(b.partitions)
	for _, s := range c.stages() {
		s.sorter.Memory = memory
	}
	return c
}

func (c *comparison) stages() []*stage {
	return []*stage{&c.byContent, &c.byLane, &c.leftOver, &c.byOffset}
}

func (c *comparison) close() {
	for _, s := range c.stages() {
		s.sorter.Close()
	}
}

func (c *comparison) scopeOf(partition int32) int32 {
	if c.AnyPartition {
		return 0
	}
	return partition
}

// across returns what the other side has of an entry's scope.
func (c *comparison) across(e *entry) *scope {
	return &c.scopes[e.side.other()][c.scopeOf(e.partition)]
}

// startGroup begins the name of a group with the entry's scope.
func (c *comparison) startGroup(e *entry) []byte {
	return binary.BigEndian.AppendUint32(c.group[:0], uint32(c.scopeOf(e.partition)))
}

// add takes a record's entry. Each partition's must come in order.
func (c *comparison) add(e *entry) error {
	p := &c.topics[e.side].partitions[e.partition]
	e.index, p.records, p.lastOffset, p.newest = p.records, p.records+1, e.offset, max(p.newest, e.timestamp)
	c.group = append(c.startGroup(e), e.content[:]...)
	c.order = e.appendOrder(binary.BigEndian.AppendUint64(c.order[:0], uint64(e.timestamp)^1<<63))
	c.byContent.add(c.group, c.order, e)
	return c.byContent.err
}

// finish compares all that was added.
func (c *comparison) finish(ctx context.Context, emit func(Run) error) error {
	c.sumUpScopes()
	c.blur = newBlur(c)
	if c.commits != nil {
		c.translation = newTranslation(c)
	}
	for i, step := range []func(context.Context) error{c.findTwins, c.alignLanes, c.pairLeftOvers} {
		if err := cmp.Or(step(ctx), ctx.Err()); err != nil {
			return err
		}
		c.stages()[i].sorter.Close()
	}
	return c.judge(ctx, emit)
}

func (c *comparison) sumUpScopes() {
	for s, t := range c.topics {
		c.scopes[s], c.lasts[s] = make([]scope, len(t.partitions)), make([]int64, len(t.partitions))
		for i, p := range t.partitions {
			sum := &c.scopes[s][c.scopeOf(int32(i))]
			sum.deleted, sum.unread, sum.held = sum.deleted+p.start, sum.unread || p.unread, sum.held || p.held
			sum.newest = max(sum.newest, p.newest)
			if t.compacts {
				sum.compacted += max(p.end-p.start-p.records-p.markers, 0)
			}
			c.lasts[s][i] = -1
			c.result.Records[s] += p.records
		}
	}
}
