// Package filter picks records by exact key, regular expression or jq expression.
package filter

import (
	"bytes"
	"context"
	"encoding/json"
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
	Topic       string // empty for a segment outside its partition's directory
	Partition   int32  // -1 likewise
	Transaction string // how it ended, as in "aborted"; empty if there is none
	Segment     string // the file's name, for a record from disk
	Position    int64  // of its batch in Segment
	Deleted     bool   // it lies below the log's start offset
}

// A Filter is safe for concurrent use. The nil Filter matches every record.
type Filter struct {
	key        []byte
	hinted     []byte // the key as the serializer of the settings writes it, if there is one
	grep       *pattern
	where      *gojq.Code
	reads      reads
	conditions []condition
	decoder    *serde.Decoder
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
	if q.Key != nil {
		f.hinted = f.decoder.HintedKey(q.Key)
	}
	if q.Grep != "" {
		if f.grep, err = compilePattern(q.Grep); err != nil {
			return nil, err
		}
	}
	if q.Where != "" {
		if err := f.compileJQ(q.Where); err != nil {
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
	matched := f.key == nil || r.Key != nil && f.matchKeyBytes(r.Key)
	if !matched && f.detectsKeys && f.decoder.MayConvertKey(at.Topic, r) {
		matched, undecoded = f.matchDecodedKey(ctx, at.Topic, r)
	}
	if matched && f.grep != nil {
		matched, undecoded = f.matchPattern(ctx, at.Topic, r)
	}
	if matched && f.where != nil {
		var input map[string]any
		input, undecoded = f.jqInput(ctx, at, r)
		if input == nil {
			return false
		}
		matched, failure = runJQ(ctx, f.where, input)
	}
	if !matched && (undecoded != nil || failure != nil) && ctx.Err() == nil {
		f.doubt(at, r, undecoded, failure)
	}
	return matched
}

func (f *Filter) matchKeyBytes(key []byte) bool {
	if bytes.Equal(key, f.key) || f.hinted != nil && bytes.Equal(key, f.hinted) {
		return true
	}
	if f.detectsKeys {
		return false
	}
	key, windowed := f.decoder.KeyBeforeWindow(key)
	return windowed && bytes.Equal(key, f.key)
}

// matchDecodedKey takes a key as it is shown, and a string also without its quotes.
func (f *Filter) matchDecodedKey(ctx context.Context, topic string, r *record.Record) (matched bool, undecoded error) {
	d := f.decoder.Key(ctx, topic, r)
	if !d.Converted {
		return false, d.Err
	}
	if d.Kind != serde.JSON {
		return bytes.Equal(d.Data, f.key), d.Err
	}
	shown := jsontext.Readable(jsontext.Compact(d.Data))
	if bytes.Equal(shown, jsontext.AppendString(nil, f.key)) {
		return true, nil
	}
	return json.Valid(f.key) && bytes.Equal(shown, jsontext.Readable(jsontext.Compact(f.key))), d.Err
}
