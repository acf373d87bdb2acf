// Package filter picks records by exact key, regular expression or jq expression.
package filter

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"

	"github.com/itchyny/gojq"

	"kwhere/internal/serde"
	"kwhere/internal/serde/jsontext"
	"kwhere/kafka/record"
)

// A Query holds the conditions. A record must meet all that are set.
type Query struct {
	// Key is the exact bytes of the key or, where the decoder detects a schema,
	// its decoded form. Nil is no condition; empty is the empty key.
	Key []byte
	// Grep is a regular expression that must match the key or the value, raw or
	// decoded, or a header: its name, its value, or name=value.
	Grep string
	// Where is a jq expression with some output other than false and null. Its
	// input is the record in JSON, with the key and the value in decoded form.
	Where string
}

// Origin is where a record was found, for jq and for the decoder.
type Origin struct {
	Topic       string
	Partition   int32
	Transaction string // how it ended, as in "aborted"; empty if there is none
	Segment     string // the file's name, for a record from disk
	Position    int64  // of its batch in Segment
}

// A Filter is safe for concurrent use. The nil Filter matches every record.
type Filter struct {
	key     []byte
	grep    *pattern
	where   *gojq.Code
	reads   reads
	decoder *serde.Decoder
	// detectsKeys says that no format has turned the typed key into bytes.
	detectsKeys bool

	mu     sync.Mutex
	doubts Doubts
}

// New compiles a query. A nil decoder detects formats and has no registry.
func New(q Query, decoder *serde.Decoder) (f *Filter, err error) {
	f = &Filter{key: q.Key, decoder: decoder}
	if decoder == nil {
		f.decoder = &serde.Decoder{}
	}
	keyFormat, _ := f.decoder.Formats()
	f.detectsKeys = keyFormat == serde.Format{}
	if q.Grep != "" {
		if f.grep, err = compilePattern(q.Grep); err != nil {
			return nil, err
		}
	}
	if q.Where != "" {
		if f.where, f.reads, err = compileJQ(q.Where); err != nil {
			return nil, err
		}
	}
	return f, nil
}

// Match reports whether r meets the query. Once ctx has ended it may say false
// without looking, so the caller checks ctx before it calls a search complete.
func (f *Filter) Match(ctx context.Context, at Origin, r *record.Record) bool {
	if f == nil {
		return true
	}
	var undecoded, failure error
	matched := f.key == nil || r.Key != nil && bytes.Equal(r.Key, f.key)
	if !matched && f.detectsKeys && f.decoder.MayConvertKey(at.Topic, r.Key) {
		matched, undecoded = f.matchDecodedKey(ctx, at.Topic, r.Key)
	}
	if matched && f.grep != nil {
		matched, undecoded = f.matchPattern(ctx, at.Topic, r)
	}
	if matched && f.where != nil {
		var input map[string]any
		input, undecoded = f.jqInput(ctx, at, r)
		matched, failure = f.runJQ(ctx, input)
	}
	if !matched && (undecoded != nil || failure != nil) && ctx.Err() == nil {
		f.doubt(at, r, undecoded, failure)
	}
	return matched
}

// matchDecodedKey takes a key as it is shown, and a string also without its quotes.
func (f *Filter) matchDecodedKey(ctx context.Context, topic string, key []byte) (matched bool, undecoded error) {
	d := f.decoder.Key(ctx, topic, key)
	if !d.Converted {
		return false, d.Err
	}
	shown := jsontext.Compact(d.Data)
	return bytes.Equal(shown, jsontext.AppendString(nil, f.key)) || json.Valid(f.key) && bytes.Equal(shown, jsontext.Compact(f.key)), nil
}

// Doubts counts records that did not match but could not be judged in full.
// While there are any, "no match" does not mean "not there".
type Doubts struct {
	Undecoded      int64 // the key or the value did not decode, so only its raw form was seen
	Failed         int64 // the jq expression failed
	FirstUndecoded error
	FirstFailure   error
}

// Doubts returns the counts so far.
func (f *Filter) Doubts() Doubts {
	if f == nil {
		return Doubts{}
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.doubts
}

func (f *Filter) doubt(at Origin, r *record.Record, undecoded, failure error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	count, first, cause := &f.doubts.Failed, &f.doubts.FirstFailure, failure
	if undecoded != nil { // the likely cause of a failure too
		count, first, cause = &f.doubts.Undecoded, &f.doubts.FirstUndecoded, undecoded
	}
	*count++
	// Records may be judged out of order.
	if known, ok := errors.AsType[*recordError](*first); !ok || known.partition == at.Partition && r.Offset < known.offset {
		*first = &recordError{at.Topic, at.Partition, r.Offset, cause}
	}
}

type recordError struct {
	topic     string
	partition int32
	offset    int64
	cause     error
}

func (e *recordError) Error() string {
	return fmt.Sprintf("%s-%d offset %d: %v", e.topic, e.partition, e.offset, e.cause)
}

func (e *recordError) Unwrap() error { return e.cause }

// Notes puts the doubts into words, a line for each kind; nil if there are none.
func (d Doubts) Notes() []string {
	var notes []string
	if d.Undecoded > 0 {
		notes = append(notes, fmt.Sprintf("%s did not decode, so only the raw bytes were searched; first at %v", records(d.Undecoded), d.FirstUndecoded))
	}
	if d.Failed > 0 {
		notes = append(notes, fmt.Sprintf("the jq expression failed on %s, taken as not matching; first at %v", records(d.Failed), d.FirstFailure))
	}
	return notes
}

func records(n int64) string {
	if n == 1 {
		return "1 record"
	}
	return fmt.Sprintf("%d records", n)
}
