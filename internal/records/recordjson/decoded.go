package recordjson

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"math"
	"math/bits"
	"strconv"

	"kwhere/internal/serde"
	"kwhere/internal/serde/jsontext"
)

// AppendDecoded appends the value of a key_decoded or value_decoded field.
func AppendDecoded(out []byte, d serde.Decoded) []byte {
	if d.Kind == serde.JSON {
		return AppendJSON(out, jsontext.Compact(d.Data))
	}
	return AppendText(out, d.String())
}

// Hash returns the eight hex digits of a key_decoded_hash or value_decoded_hash field, by which produce tells that
// a decoded form was edited even where it has no schema. Exports hold it, so it must never change.
//
// What jq and its like do to JSON in passing does not count: space, the order of
// members, and the spelling of strings and numbers. The text must be valid JSON.
func Hash(text []byte) string {
	// An open object or array has the hash of what it holds so far, and an object the name of the member being read.
	type level struct {
		object    bool
		sum, name uint64
	}
	stack := append(make([]level, 0, 16), level{})
	for token := range jsontext.Tokens(text) {
		word, top := text[token.Start:token.End], &stack[len(stack)-1]
		var value uint64
		switch word[0] {
		case ',', ':':
			continue
		case '{', '[':
			stack = append(stack, level{object: word[0] == '{', sum: uint64(word[0])})
			continue
		case '}', ']':
			if len(stack) == 1 {
				continue
			}
			value, stack = top.sum, stack[:len(stack)-1]
			top = &stack[len(stack)-1]
		default:
			value = hashScalar(word)
		}
		switch {
		case token.Kind == jsontext.Key:
			top.name = value
		case top.object:
			top.sum += mix(top.name, value) // a sum has no order
		default:
			top.sum = mix(top.sum, value)
		}
	}
	return hex.EncodeToString(binary.BigEndian.AppendUint32(nil, uint32(stack[0].sum)))
}

// exactDigits is how many decimal digits a float64 always holds.
const exactDigits = 15

func hashScalar(word []byte) uint64 {
	switch first := word[0]; {
	case first == '"' && bytes.IndexByte(word, '\\') >= 0:
		var text string
		_ = json.Unmarshal(word, &text) // it is valid
		word = []byte(`"` + text + `"`)
	case first == '-' || first >= '0' && first <= '9':
		// A long integer is hashed by its digits, so that an edit of the last one shows.
		if len(word) <= exactDigits || bytes.ContainsAny(word, ".eE") {
			number, _ := strconv.ParseFloat(string(word), 64)
			return mix('0', math.Float64bits(number))
		}
	}
	const offset, prime = 14695981039346656037, 1099511628211 // of FNV-1a
	hash := uint64(offset)
	for _, c := range word {
		hash = (hash ^ uint64(c)) * prime
	}
	return hash
}

// mix combines two hashes, in an order that matters.
func mix(a, b uint64) uint64 {
	high, low := bits.Mul64(a^0x9e3779b97f4a7c15, b^0xd6e8feb86659fd93)
	return high ^ low
}
