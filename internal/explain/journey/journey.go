// Package journey follows a record through the applications that read it: what it became, and where it came from.
// It only reads, and needs nothing inside the applications.
//
// Kafka stores no lineage, so every step rests on evidence, and is called certain only where no other record can explain it:
//
//   - An exactly-once application commits its input offsets in the transaction that holds its outputs (commits.go,
//     transaction.go, outputs.go). That ties sets of records together, and attribute.go picks one from the set.
//   - A dead letter names its source, which must have the same content (letters.go).
//   - A mirror's copy has the same partition, timestamp and content (mirror.go).
//   - A trace id, an inherited timestamp or a key is never more than likely (search.go, likely.go).
//
// Busy topics are sampled, and read whole only where a branch finds nothing (open_ends.go, sweep.go).
package journey

import (
	"fmt"
	"time"

	"kwhere/internal/cluster"
	"kwhere/internal/serde"
	"kwhere/kafka"
	"kwhere/kafka/record"
)

// Outcome is what a step is: a record, or the verdict that ends a branch.
type Outcome string

// The outcomes. The first four are records.
const (
	Start      Outcome = "start"
	Source     Outcome = "source"
	Written    Outcome = "written"
	DeadLetter Outcome = "dead-letter"

	NoOutput Outcome = "no-output" // the transaction that consumed it was read whole, and holds nothing for it
	Waiting  Outcome = "waiting"
	Blocked  Outcome = "blocked" // by an open transaction
	Passed   Outcome = "passed"  // the group's commit is past it, and nothing can be linked
	Unknown  Outcome = "unknown"
)

// Link is a kind of evidence.
type Link string

// The links.
const (
	ByDeadLetter  Link = "dead-letter"
	ByTransaction Link = "transaction"
	ByTraceHeader Link = "trace-header"
	ByMirror      Link = "mirror"
	ByTimestamp   Link = "timestamp"
	ByKey         Link = "key"
)

// Place is where a record is.
type Place struct {
	// Cluster is empty for the cluster on which the journey starts.
	Cluster string
	kafka.TopicPartition
	Offset int64
}

func (p Place) String() string {
	if p.Cluster != "" {
		return fmt.Sprintf("%s:%s @ %d", p.Cluster, p.TopicPartition, p.Offset)
	}
	return fmt.Sprintf("%s @ %d", p.TopicPartition, p.Offset)
}

// Via is the application between two records. It is zero if that is unknown.
type Via struct {
	Group cluster.GroupKey
	// Connector is set if the group is that of a sink connector.
	Connector string
}

// String is the connector's name, or else the group's.
func (v Via) String() string {
	if v.Connector != "" {
		return v.Connector
	}
	return v.Group.Name
}

// Label is the name, with a word on what it is unless it is an ordinary group.
func (v Via) Label() string {
	switch {
	case v.Connector != "":
		return "connector " + v.Connector
	case v.Group.InZooKeeper:
		return v.Group.Name + " (zk)"
	}
	return v.Group.Name
}

// Step is a record with the evidence that leads to it, or a verdict.
type Step struct {
	Outcome Outcome
	// Place is that of the record. A verdict has only its Cluster.
	Place
	// From is the step from which this one was found, and nil for the start.
	From *Place
	// Back marks the steps that lead away from the start into the past.
	Back bool
	// Depth is 0 for the start.
	Depth int

	Via  Via
	Link Link
	// Certain speaks of this step alone, given the one that it comes from.
	Certain bool
	// Evidence is a few words for the link or the verdict, and Detail the whole sentences.
	Evidence, Detail string
	// OpenProducer is set if an open transaction blocks the step or has its record: its producer id, or -1.
	OpenProducer *int64
	// Candidates counts the records between which the evidence cannot choose, and is 0 if there is no such choice.
	Candidates int

	// Record is nil for a verdict.
	Record *record.Record
	// Bare says that the record could not be read a second time, and lacks its value and headers. It is no tombstone.
	Bare  bool
	Value serde.Decoded
	// Remark is a dead letter's error, or says that the record's transaction is aborted or open.
	Remark string
	// Unread says that no group reads the record's topic.
	Unread bool
	// Unsearched marks a verdict that may hide an output in a topic which was not read whole.
	Unsearched bool
	// At is when the step happened: the commit of its transaction where that is known, or else the record's
	// timestamp. It is zero if unknown.
	At time.Time
}

// Journey is what is known at one moment.
type Journey struct {
	// Steps has the start, then the tree of its sources, then the tree of what it became, each depth first.
	Steps []Step
	Coverage
	// Finished is false while the search is under way, and if it was stopped.
	Finished bool
	// Doing names what a search under way is reading.
	Doing string
	// Awaiting says that no record has the key, while a [Follower] waits for one.
	Awaiting string
}

// Coverage says how far a search reached.
type Coverage struct {
	// Topics counts those of the cluster, and Read those from which anything was read.
	Topics, Read int
	// Sampled and Skipped name the busy topics that show no sign of belonging to the journey, and that no branch lacks an
	// end for: the first were judged by a sample, the others not at all.
	Sampled, Skipped []string
	// Unsearched names those that may hold a missing link, and were too large to read. Err then has [ErrLimit].
	Unsearched []string
	Bytes      int64
	Within     time.Duration
	// Notes are limits that leave the answer whole.
	Notes []string
	// Err names what had to be read and was not. It is nil or a [*kafka.PartialError].
	Err error
}

// The defaults of [Options].
const (
	DefaultWithin   = 15 * time.Second
	DefaultMaxBytes = 256 << 20
)

// Options bound a search. The zero value has the defaults.
type Options struct {
	// Headers carry an id that an application passes on, like the trace headers that are known anyway.
	Headers []string
	// Within is how long after a record, and around the commit that passed it, an output outside a transaction is looked for.
	Within time.Duration
	// MaxBytes is the most to read.
	MaxBytes int64
	// Others are further clusters, into which mirrors are followed.
	Others []*cluster.Cluster
	// Decoder makes values readable. By default their formats are detected.
	Decoder *serde.Decoder
}

// timeOf is zero for a missing timestamp.
func timeOf(ms int64) time.Time {
	if ms <= 0 {
		return time.Time{}
	}
	return time.UnixMilli(ms)
}

func distance(a, b int64) int64 { return max(a-b, b-a) }

// keep returns the items that pass, in a new slice.
func keep[T any](items []T, passes func(T) bool) (kept []T) {
	for _, item := range items {
		if passes(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

// best returns the items with the highest score.
func best[T any](items []T, score func(T) int64) (top []T) {
	var highest int64
	for _, item := range items {
		switch n := score(item); {
		case top == nil || n > highest:
			top, highest = []T{item}, n
		case n == highest:
			top = append(top, item)
		}
	}
	return top
}
