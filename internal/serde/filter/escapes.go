package filter

import (
	"bytes"
	"sync"

	"kwhere/internal/serde/jsontext"
)

// maxNesting is how often JSON may lie within a string of other JSON, as in an outbox's payload.
const maxNesting = 3

var unescapeBuffers = sync.Pool{New: func() any { return new([]byte) }}

// match looks in data as it is and, if it is JSON, with its escapes replaced by their characters.
func (p *pattern) match(data []byte) bool {
	if p.matchBytes(data) {
		return true
	}
	if bytes.IndexByte(data, '\\') < 0 || !jsontext.Starts(data) {
		return false
	}
	return (!p.plainLiteral || contains(data, []byte(`\u`))) && p.matchUnescaped(data)
}

func (p *pattern) matchUnescaped(data []byte) bool {
	buffer := unescapeBuffers.Get().(*[]byte)
	defer unescapeBuffers.Put(buffer)
	for range maxNesting {
		// From the second round this works in place, which is safe since no escape is shorter than its character.
		*buffer = jsontext.AppendUnescaped((*buffer)[:0], data)
		data = *buffer
		if p.matchBytes(data) {
			return true
		}
		if bytes.IndexByte(data, '\\') < 0 || !contains(data, []byte(`"{`)) && !contains(data, []byte(`"[`)) {
			break
		}
	}
	return false
}
