package console

import (
	"bytes"
	"context"
	"fmt"
	"regexp"
	"slices"
	"time"

	"kwhere/internal/console/topicrules"
	"kwhere/internal/serde/jsontext"
	"kwhere/kafka"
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

// MoveDoubts warns if a record would go to another partition than the original's. The receiver may be nil.
func (o *Original) MoveDoubts(r producer.Record, to partitioner.Choice) []string {
	if o == nil || to.Rule == 0 || to.Partition == o.Partition {
		return nil
	}
	doubt := fmt.Sprintf("it moves from partition %d to %d", o.Partition, to.Partition)
	if r.Value == nil && r.Key != nil && o.HasKey(r.Key) {
		doubt += ", where a tombstone does not delete the original"
	}
	return []string{doubt}
}

// HasKey reports whether key is the original's. The null key and the empty key differ.
func (o *Original) HasKey(key []byte) bool {
	return bytes.Equal(o.Key, key) && (o.Key == nil) == (key == nil)
}

// startOfJSON does not match text that merely starts with a bracket, such as "[INFO]", "[2026-01-01]" or "{name}".
var startOfJSON = regexp.MustCompile(`^\s*(\{\s*(["'“]|\w+\s*:|$)|\[\s*[{\["']|\[[\d\s.,]*,\s*\]?\s*$)`)

// CheckJSON says what is wrong with text that was plainly meant to be JSON. For any other text it returns nil.
func CheckJSON(text []byte) error {
	if !startOfJSON.Match(text) && !lacksOnlyItsOpening(text) {
		return nil
	}
	return jsontext.Check(text)
}

// lacksOnlyItsOpening reports whether text would be indented JSON with a bracket in place of its first line, which is one word at most.
// An editor's cursor starts on that bracket, so that is where a stray key lands.
func lacksOnlyItsOpening(text []byte) bool {
	first, rest, _ := bytes.Cut(bytes.TrimRight(text, jsonSpace), []byte("\n"))
	if bytes.ContainsAny(bytes.TrimSpace(first), " \t") {
		return false
	}
	for _, pair := range []string{"{}", "[]"} {
		if bytes.HasSuffix(rest, []byte{'\n', pair[1]}) {
			return jsontext.Check(slices.Concat([]byte{pair[0]}, rest)) == nil
		}
	}
	return false
}

// Target is what was read of a topic in order to judge a record.
type Target struct {
	Rules topicrules.Rules
	Keys  topicrules.KeyLayout
}

// ReadTarget does not fail: what cannot be read gives no doubts, or cautious ones.
func ReadTarget(ctx context.Context, client *kafka.Client, topic string) Target {
	return Target{Rules: topicrules.Load(ctx, client, topic), Keys: topicrules.SampleKeys(ctx, client, topic)}
}

// needsTarget reports whether [Target.Doubts] could find anything wrong with a record.
func needsTarget(r producer.Record) bool { return !r.Timestamp.IsZero() || isRoutedTombstone(r) }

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
