package avroschema

import (
	"encoding/binary"
	"errors"
	"slices"
)

// maxSkeletonTypes is where a skeleton stops descending, since shared types can multiply its size without bound.
const maxSkeletonTypes = 5000

// Skeleton is the JSON of a value that shows every field. It is made as binary and then decoded,
// so that logical types and unions look as they do in a record.
func (s *Schema) Skeleton() ([]byte, error) {
	var k skeleton
	data := k.append(nil, s.root)
	if k.endless {
		return nil, errors.New("the schema is too large for a skeleton, or has a record that must contain itself")
	}
	return s.Decode(data)
}

type skeleton struct {
	open    []string // the names of the records that are being written
	types   int
	endless bool
}

// skips reports whether a branch or an element had better be left out.
func (k *skeleton) skips(n *node) bool {
	return slices.Contains(k.open, n.name) || k.types > maxSkeletonTypes
}

func (k *skeleton) append(out []byte, n *node) []byte {
	k.types++
	k.endless = k.endless || slices.Contains(k.open, n.name) || k.types > 10*maxSkeletonTypes || n.size > 1<<16
	if k.endless {
		return out
	}
	switch n.kind {
	case "null":
		return out
	case "float", "double":
		return append(out, make([]byte, floatBits(n)/8)...)
	case "fixed":
		return append(out, make([]byte, n.size)...)
	case "bytes":
		if n.logical != nil {
			return appendSized(out, []byte{0})
		}
	case "record":
		return k.appendRecord(out, n)
	case "union":
		return k.appendUnion(out, n)
	case "array", "map":
		if k.skips(n.item) {
			break
		}
		out = binary.AppendVarint(out, 1)
		if n.kind == "map" {
			out = appendSized(out, "key")
		}
		out = k.append(out, n.item)
	}
	return append(out, 0) // zero, false, the first symbol, no bytes, or the end of a collection
}

func (k *skeleton) appendUnion(out []byte, n *node) []byte {
	if len(n.branches) == 0 {
		k.endless = true
		return out
	}
	i := slices.IndexFunc(n.branches, func(b *node) bool { return b.kind != "null" && !k.skips(b) })
	if i < 0 {
		i = max(slices.IndexFunc(n.branches, func(b *node) bool { return b.kind == "null" }), 0)
	}
	return k.append(binary.AppendVarint(out, int64(i)), n.branches[i])
}

// appendRecord passes over a default that is null or an empty collection, which would hide the field's shape.
func (k *skeleton) appendRecord(out []byte, n *node) []byte {
	k.open = append(k.open, n.name)
	for _, f := range n.fields {
		withDefault, err := f.encodeDefault(out)
		if err != nil || len(f.defaultValue.Items) == 0 && slices.Contains([]string{"null", "array", "object"}, f.defaultValue.Type()) {
			withDefault = k.append(out, f.typ)
		}
		out = withDefault
	}
	k.open = k.open[:len(k.open)-1]
	return out
}
