package filter

import (
	"bytes"
	"context"
	"sync"

	"kwhere/internal/serde/jsontext"
)

// maxNesting is how often JSON may lie within a string of other JSON, as in an outbox's payload.
const maxNesting = 3

var unescapeBuffers = sync.Pool{New: func() any { return new([]byte) }}

// match looks in data as it is and, if it may hold JSON, with its escapes replaced by their characters. The JSON may follow a
// prefix, as in a log line, so any backslash after a double quote counts.
func (p *pattern) match(ctx context.Context, data []byte) bool {
	if p.matchBytes(ctx, data) {
		return true
	}
	quote := bytes.IndexByte(data, '"')
	if quote < 0 || bytes.IndexByte(data[quote:], '\\') < 0 {
		return false
	}
	return (!p.plainLiteral || contains(data, []byte(`\u`))) && p.matchUnescaped(ctx, data)
}

func (p *pattern) matchUnescaped(ctx context.Context, data []byte) bool {
	buffer := unescapeBuffers.Get().(*[]byte)
	defer unescapeBuffers.Put(buffer)
	for range maxNesting {
		// From the second round this works in place, which is safe since no escape is shorter than its character.
		*buffer = jsontext.AppendUnescaped((*buffer)[:0], data)
		data = *buffer
		if p.matchBytes(ctx, data) {
			return true
		}
		if bytes.IndexByte(data, '\\') < 0 || !contains(data, []byte(`"{`)) && !contains(data, []byte(`"[`)) {
			break
		}
	}
	return false
}
