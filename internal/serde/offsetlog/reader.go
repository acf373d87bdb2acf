package offsetlog

import "github.com/twmb/franz-go/pkg/kbin"

// reader reads Kafka's flexible encoding. After a short read every call gives zero.
type reader struct{ kbin.Reader }

// list reads a compact array; the result is never nil.
func list[T any](r *reader, item func() T) []T {
	items := []T{}
	for n := r.CompactArrayLen(); n > 0 && r.Ok(); n-- {
		items = append(items, item())
	}
	return items
}

// tags reads the tagged fields that end a struct, and returns the bytes of
// tag 0, the only one that these records use.
//
//	count uvarint, then for each: tag uvarint, size uvarint, bytes
func (r *reader) tags() (first kbin.Reader) {
	for n := r.Uvarint(); n > 0 && r.Ok(); n-- {
		if tag, data := r.Uvarint(), r.Span(int(r.Uvarint())); tag == 0 {
			first.Src = data
		}
	}
	return first
}
