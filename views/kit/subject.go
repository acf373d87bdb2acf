package kit

import (
	"context"

	"kwhere/internal/cluster"
	"kwhere/internal/disk"
	"kwhere/internal/records"
	"kwhere/kafka"
	"kwhere/kafka/record"
)

// Subject is what the user is looking at. Its type decides which links are offered for it. The
// types here are those that several features share; a feature may add one of its own.
type Subject any

// TopLevel has the links that are on every screen and replace the stack.
type TopLevel struct{}

// Routing is how a topic's keys are spread over its partitions.
type Routing struct{ Topic string }

// Unreachable is a cluster that has not answered once.
type Unreachable struct{}

// Topic is a topic that is open or under the cursor.
type Topic struct {
	Name string
	// Partition and Group are those under the cursor, if any.
	Partition *int32
	Group     cluster.GroupKey
}

// Group is a group that is open or under the cursor.
type Group struct {
	Key cluster.GroupKey
	// Topic and Partition are those under the cursor, if any.
	Topic     string
	Partition *int32
}

// Record is one record.
type Record struct {
	Topic     string
	Partition int32
	// Record owns its bytes. Its offset is negative if unknown.
	Record *record.Record
	// Outcome is that of its transaction. It is empty if it has none, or if that is not known.
	Outcome record.Outcome
	// LogPath is the folder that it was read from, and empty for a record from the brokers.
	LogPath string
}

// Offset is a place in a partition, such as a group's commit.
type Offset struct {
	kafka.TopicPartition
	Offset int64
}

// Key is the records of a topic that have one key.
type Key struct {
	Topic string
	Key   []byte
}

// Broker is a broker that is under the cursor.
type Broker struct {
	ID   int32
	Down bool
}

// TopicSetting is one of a topic's settings or, without a name, any of them.
type TopicSetting struct{ Topic, Name string }

// Log is the records in a partition's files, from an offset or, if that is negative, the newest.
type Log struct {
	Log *disk.Log
	// Absent names the offsets that the log should have and its files lack.
	Absent []error
	Offset int64
}

// Search is a text to look for in every topic, such as the id, field or header under the cursor. It is matched as a
// whole word in keys, values and headers, since other topics have the same id under other names.
type Search struct {
	// Text is the bare value: a JSON string without its quotes, a number as written, a key or a header's value.
	Text string
	// From is the record that has the text.
	From Record
}

// Records is a set of records that the user has picked: those marked, or all hits of a search.
type Records struct {
	// Records are in the order shown.
	Records []Record
	// Partial says why these are not all that the user may take them for, or is empty.
	Partial string
	// All is set if Records are only the newest of the set.
	All *AllHits
}

// AllHits is a search that has more hits than it keeps.
type AllHits struct {
	Count  int64
	Topics []string
	// Read is [records.Search.ReadAgain].
	Read func(ctx context.Context, add func(*records.Record) error) error
}
