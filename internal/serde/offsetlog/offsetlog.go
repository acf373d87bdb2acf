// Package offsetlog decodes the records of the __consumer_offsets topic: offset
// commits, classic groups, the consumer groups of KIP-848, and Streams groups.
//
// The topic is compacted, so a record replaces the last one with the same Key.
// Commits may be transactional: leaving out aborted ones is the reader's job.
package offsetlog

import (
	"errors"
	"fmt"
	"math"
	"unicode/utf16"

	"github.com/twmb/franz-go/pkg/kbin"
)

// Topic is the name of the topic.
const Topic = "__consumer_offsets"

// Kind says what a record describes.
type Kind string

// The kinds. All but the first two belong to KIP-848 and Streams groups.
const (
	KindCommit      Kind = "offset"
	KindClassic     Kind = "group"
	KindEpoch       Kind = "group_epoch"
	KindTopics      Kind = "group_topics"
	KindMember      Kind = "member"
	KindTargetEpoch Kind = "target_epoch"
	KindTarget      Kind = "target_assignment"
	KindCurrent     Kind = "current_assignment"
	KindRegex       Kind = "regex"
	KindTopology    Kind = "topology"
)

// keyKinds is indexed by the int16 that starts a key. Share groups (9 to 15) are not read.
var keyKinds = map[int16]Kind{
	0: KindCommit, 1: KindCommit, 2: KindClassic, 3: KindEpoch, 4: KindTopics,
	5: KindMember, 6: KindTargetEpoch, 7: KindTarget, 8: KindCurrent, 16: KindRegex,
	17: KindEpoch, 19: KindMember, 20: KindTargetEpoch, 21: KindTarget, 22: KindCurrent, 23: KindTopology,
}

const kindShare, kindStreams Kind = "share_group", "streams_group"

func unreadKind(keyVersion int16) Kind {
	switch {
	case keyVersion >= 9 && keyVersion <= 15:
		return kindShare
	case keyVersion >= firstStreamsKey && keyVersion <= lastStreamsKey:
		return kindStreams
	}
	return ""
}

// A Key says what a record is about.
type Key struct {
	Kind      Kind
	Version   int16
	Group     string
	Topic     string // of KindCommit
	Partition int32  // of KindCommit
	MemberID  string // of KindMember, KindTarget and KindCurrent
	Regex     string // of KindRegex
}

// A Record is a decoded key and value. Unless it is a tombstone, the one
// pointer that goes with its Kind is set.
type Record struct {
	Key
	Tombstone    bool // what the key names was deleted, or the member left
	ValueVersion int16

	Commit      *Commit
	Classic     *ClassicGroup
	Epoch       *Epoch
	Topics      *Topics
	Member      *Member
	TargetEpoch *TargetEpoch
	Target      *Target
	Current     *Current
	Resolved    *ResolvedRegex
	Topology    *Topology
}

// UnknownVersionError is the error for a record that is not damaged but of a
// type or version that this package does not read. Skip it, count it and say so.
type UnknownVersionError struct {
	Kind    Kind // empty if the key's version is the unknown one
	Version int16
}

func (e *UnknownVersionError) Error() string {
	switch {
	case e.Kind != "":
		return fmt.Sprintf("%s record with the unknown value version %d", e.Kind, e.Version)
	case unreadKind(e.Version) == kindShare:
		return fmt.Sprintf("record of a share group (key version %d), which kwhere does not read", e.Version)
	case unreadKind(e.Version) == kindStreams:
		return fmt.Sprintf("record of a streams group (key version %d), which kwhere does not read", e.Version)
	}
	return fmt.Sprintf("record with the unknown key version %d", e.Version)
}

// DecodeKey decodes a key alone, which is the cheap way to pass over other groups.
func DecodeKey(key []byte) (Key, error) {
	r := kbin.Reader{Src: key}
	k := Key{Version: r.Int16()}
	if !r.Ok() {
		return Key{}, errors.New("the key is too short to hold a version")
	}
	k.Kind = keyKinds[k.Version]
	if k.Kind == "" {
		return k, &UnknownVersionError{Version: k.Version}
	}
	k.Group = r.String()
	switch k.Kind {
	case KindCommit:
		k.Topic, k.Partition = r.String(), r.Int32()
	case KindMember, KindTarget, KindCurrent:
		k.MemberID = r.String()
	case KindRegex:
		k.Regex = r.String()
	}
	if !r.Ok() {
		return Key{}, fmt.Errorf("the key of this %s record is cut short", k.Kind)
	}
	return k, nil
}

// Decode decodes a record; a nil value is a tombstone. The result shares no
// memory with the arguments. If only the value fails, the Key is still filled in.
func Decode(key, value []byte) (Record, error) {
	k, err := DecodeKey(key)
	if err != nil || value == nil {
		return Record{Key: k, Tombstone: value == nil}, err
	}
	r := reader{kbin.Reader{Src: value}}
	rec := Record{Key: k, ValueVersion: r.Int16()}
	if rec.ValueVersion < 0 || rec.ValueVersion > newestValue(k.Kind) {
		return rec, &UnknownVersionError{Kind: k.Kind, Version: rec.ValueVersion}
	}
	switch k.Kind {
	case KindCommit:
		rec.Commit, err = decodeCommit(value)
	case KindClassic:
		rec.Classic, err = decodeClassic(value)
	default:
		if k.Streams() {
			r.streamsValue(&rec)
		} else {
			r.modernValue(&rec)
		}
		err = r.Complete()
	}
	if err != nil {
		return Record{Key: k, ValueVersion: rec.ValueVersion}, fmt.Errorf("the value of this %s record is cut short", k.Kind)
	}
	return rec, nil
}

func newestValue(kind Kind) int16 {
	if kind == KindCommit || kind == KindClassic {
		return 4
	}
	return 0
}

// PartitionFor returns the partition that holds a group's records, given the
// topic's partition count, which must be positive.
func PartitionFor(group string, partitions int32) int32 {
	var hash int32 // Java's String.hashCode
	for _, unit := range utf16.Encode([]rune(group)) {
		hash = 31*hash + int32(unit)
	}
	if hash == math.MinInt32 {
		return 0
	}
	return max(hash, -hash) % partitions
}
