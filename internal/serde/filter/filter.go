// Package filter picks records by exact key, regular expression or jq expression, and evaluates jq on them.
package filter

import (
	"context"
	"sync"

	"kwhere/internal/serde"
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
	key     *keyQuery
	grep    *pattern
	where   *Expression
	decoder *serde.Decoder

	mu     sync.Mutex
	doubts Doubts
}

// New compiles a query. A nil decoder detects formats and has no registry.
func New(q Query, decoder *serde.Decoder) (f *Filter, err error) {
	f = &Filter{decoder: decoder}
	if decoder == nil {
		f.decoder = &serde.Decoder{}
	}
	if q.Key != nil {
		f.key = newKeyQuery(q.Key, f.decoder)
	}
	if q.Grep != "" {
		f.grep, err = compilePattern(q.Grep)
		if err != nil {
			return nil, err
		}
	}
	if q.Where != "" {
		f.where, err = compileJQ(q.Where, f.decoder, false)
		if err != nil {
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
	matched := true
	if f.key != nil {
		matched, undecoded = f.key.match(ctx, at.Topic, r)
	}
	if matched && f.grep != nil {
		matched, undecoded = f.matchPattern(ctx, at.Topic, r)
	}
	if matched && f.where != nil {
		matched, undecoded, failure = f.where.match(ctx, at, r)
	}
	if !matched && (undecoded != nil || failure != nil) && ctx.Err() == nil {
		f.doubt(at, r, undecoded, failure)
	}
	return matched
}
