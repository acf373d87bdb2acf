package avroschema

import (
	"encoding/binary"
	"errors"
	"fmt"

	"kwhere/internal/serde/jsontext"
)

// maxDefaultValues stops the expansion of a default that contains itself.
const maxDefaultValues = 10_000

// encodeDefault validates a default only when it is needed, since registries hold many that do not fit their fields.
func (f field) encodeDefault(out []byte) ([]byte, error) {
	if f.defaultValue == nil {
		return nil, fmt.Errorf("missing, and it has no default; want %s", f.typ.describe())
	}
	var e defaultEncoder
	out, ok := e.encode(out, f.typ, f.defaultValue)
	if !ok {
		return nil, errors.New("missing, and its default in the schema does not fit its type; want " + f.typ.describe())
	}
	return out, nil
}

// A defaultEncoder reads the JSON of defaults, which has no tags on unions and no logical types.
type defaultEncoder struct{ values int }

func (e *defaultEncoder) encode(out []byte, n *node, v *jsontext.Value) ([]byte, bool) {
	e.values++
	if v == nil || e.values > maxDefaultValues {
		return nil, false
	}
	switch n.kind {
	case "union":
		for i, branch := range n.branches {
			if encoded, ok := e.encode(binary.AppendVarint(out, int64(i)), branch, v); ok {
				return encoded, true
			}
		}
		return nil, false
	case "record":
		return e.record(out, n, v)
	case "array", "map":
		return e.collection(out, n, v)
	}
	bare := *n
	bare.logical = nil
	out, err := bare.encode(out, *v)
	return out, err == nil
}

func (e *defaultEncoder) record(out []byte, n *node, v *jsontext.Value) ([]byte, bool) {
	ok := n.accepts(*v)
	for i := 0; ok && i < len(n.fields); i++ {
		given := member(*v, n.fields[i].name)
		if given == nil {
			given = n.fields[i].defaultValue
		}
		out, ok = e.encode(out, n.fields[i].typ, given)
	}
	return out, ok
}

func (e *defaultEncoder) collection(out []byte, n *node, v *jsontext.Value) ([]byte, bool) {
	ok := n.accepts(*v)
	if len(v.Items) > 0 {
		out = binary.AppendVarint(out, int64(len(v.Items)))
	}
	for i := 0; ok && i < len(v.Items); i++ {
		if n.kind == "map" {
			out = appendSized(out, v.Items[i].Name)
		}
		out, ok = e.encode(out, n.item, &v.Items[i])
	}
	return append(out, 0), ok
}
