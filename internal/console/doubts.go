package console

import (
	"bytes"
	"fmt"
	"regexp"
	"time"

	"kwhere/internal/console/topicrules"
	"kwhere/internal/serde/jsontext"
	"kwhere/kafka/partitioner"
	"kwhere/kafka/producer"
)

// Original is the key and the partition of a record that is being sent again.
type Original struct {
	Partition int32
	Key       []byte
}

// Keep leaves a record in the original's partition while it has the original's key, unless it names another.
// Whoever wrote the original may have had another partitioner, and a tombstone anywhere else would delete nothing.
// It reports whether it set the partition. The receiver may be nil.
func (o *Original) Keep(r *producer.Record) bool {
	if o == nil || r.Partition != nil || !o.HasKey(r.Key) {
		return false
	}
	r.Partition = new(o.Partition)
	return true
}

// HasKey tells the null key from the empty one.
func (o *Original) HasKey(key []byte) bool {
	return bytes.Equal(o.Key, key) && (o.Key == nil) == (key == nil)
}

// startOfJSON does not match text that merely starts with a bracket, such as "[INFO]", "[2026-01-01]" or "{name}".
var startOfJSON = regexp.MustCompile(`^\s*(\{\s*(["'“]|\w+\s*:|$)|\[\s*[{\["']|\[[\d\s.,]*,\s*\]?\s*$)`)

// CheckJSON says what is wrong with text that was plainly meant to be JSON. For any other text it returns nil.
func CheckJSON(text []byte) error {
	if !startOfJSON.Match(text) {
		return nil
	}
	return jsontext.Check(text)
}

// Target is what was read of a topic in order to judge a record.
type Target struct {
	Rules topicrules.Rules
	Keys  topicrules.KeyLayout
}

// NeedsTarget reports whether [Target.Doubts] could have any of a record.
func NeedsTarget(r producer.Record) bool { return !r.Timestamp.IsZero() || isRoutedTombstone(r) }

func isRoutedTombstone(r producer.Record) bool {
	return r.Value == nil && r.Key != nil && r.Partition == nil
}

// Doubts lists why the topic might acknowledge a record and still not do what is meant by it.
func (t Target) Doubts(r producer.Record, kind partitioner.Kind) (doubts []string) {
	if !r.Timestamp.IsZero() {
		if err := t.Rules.CheckTimestamp(r.Timestamp.UnixMilli(), time.Now()); err != nil {
			doubts = append(doubts, err.Error())
		}
	}
	if missed := t.Keys.CheckTombstone(kind, r.Key); missed != nil && isRoutedTombstone(r) {
		doubts = append(doubts, fmt.Sprintf("%v; type %d as the partition to send it there", missed, missed.Likely.Partition))
	}
	return doubts
}
