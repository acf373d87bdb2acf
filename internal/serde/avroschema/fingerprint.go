package avroschema

import (
	"fmt"

	"github.com/twmb/avro"

	"kwhere/internal/serde/jsontext"
)

// Fingerprint is the CRC-64-AVRO by which single-object encoding names a schema.
func (s *Schema) Fingerprint() uint64 { return s.fingerprint() }

func (n *node) fingerprint() uint64 {
	hash := avro.NewRabin()
	hash.Write(n.appendCanonical(nil, map[string]bool{}))
	return hash.Sum64()
}

// appendCanonical writes Avro's Parsing Canonical Form.
func (n *node) appendCanonical(out []byte, defined map[string]bool) []byte {
	switch n.kind {
	case "array":
		return append(n.item.appendCanonical(append(out, `{"type":"array","items":`...), defined), '}')
	case "map":
		return append(n.item.appendCanonical(append(out, `{"type":"map","values":`...), defined), '}')
	case "union":
		out = append(out, '[')
		for i, branch := range n.branches {
			out = branch.appendCanonical(appendComma(out, i), defined)
		}
		return append(out, ']')
	case "record", "enum", "fixed":
		if !defined[n.name] {
			defined[n.name] = true
			return n.appendDefinition(out, defined)
		}
	}
	return jsontext.AppendString(out, n.name)
}

func (n *node) appendDefinition(out []byte, defined map[string]bool) []byte {
	out = jsontext.AppendString(append(out, `{"name":`...), n.name)
	switch n.kind {
	case "fixed":
		return fmt.Appendf(out, `,"type":"fixed","size":%d}`, n.size)
	case "enum":
		out = append(out, `,"type":"enum","symbols":[`...)
		for i, symbol := range n.symbols {
			out = jsontext.AppendString(appendComma(out, i), symbol)
		}
	default:
		out = append(out, `,"type":"record","fields":[`...)
		for i, f := range n.fields {
			out = jsontext.AppendString(append(appendComma(out, i), `{"name":`...), f.name)
			out = append(f.typ.appendCanonical(append(out, `,"type":`...), defined), '}')
		}
	}
	return append(out, "]}"...)
}

// appendComma goes before the item with the given index.
func appendComma(out []byte, index int) []byte {
	if index == 0 {
		return out
	}
	return append(out, ',')
}
