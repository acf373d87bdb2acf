package serde

import (
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// A Type turns typed text into the bytes that the matching Java serializer
// gives, and back. The zero Type acts as [String].
type Type string

// The types. Numbers are big-endian.
const (
	String Type = "string"
	Hex    Type = "hex"
	Int    Type = "int"
	Long   Type = "long"
	UUID   Type = "uuid" // the 36 characters in lower case, as UUIDSerializer writes; not 16 bytes
	Short  Type = "short"
	Float  Type = "float"
	Double Type = "double"
)

// Types lists every Type, the most common first.
func Types() []Type { return []Type{String, Hex, Int, Long, UUID, Short, Float, Double} }

// ParseType returns the Type of a name, in any case. The empty name is String.
func ParseType(name string) (Type, error) {
	t := Type(strings.ToLower(strings.TrimSpace(name)))
	switch {
	case t == "" || t == "text":
		return String, nil
	case t == "integer":
		return Int, nil
	case slices.Contains(Types(), t):
		return t, nil
	}
	return "", fmt.Errorf("unknown format %q: use string, hex, int, long, uuid, short, float or double", name)
}

var serializers = map[string]Type{
	"StringSerializer":     String,
	"ByteArraySerializer":  Hex,
	"ByteBufferSerializer": Hex,
	"BytesSerializer":      Hex,
	"IntegerSerializer":    Int,
	"LongSerializer":       Long,
	"UUIDSerializer":       UUID,
	"ShortSerializer":      Short,
	"FloatSerializer":      Float,
	"DoubleSerializer":     Double,
}

// TypeOfSerializer maps the class in key.serializer or value.serializer, with
// or without Kafka's package name, to a Type. Byte arrays are typed as hex.
func TypeOfSerializer(class string) (Type, error) {
	name := strings.TrimPrefix(strings.TrimSpace(class), "org.apache.kafka.common.serialization.")
	if t, ok := serializers[name]; ok {
		return t, nil
	}
	if strings.HasPrefix(name, "io.confluent.kafka.serializers.") {
		return "", fmt.Errorf("serializer %s needs a schema: use the format subject:NAME with --registry", name)
	}
	return "", fmt.Errorf("serializer %q is not one that kwhere can imitate: "+
		"choose an input format with --key-format or --value-format", class)
}

// Encode returns the bytes for text, never nil. Only for String do
// surrounding spaces count.
func (t Type) Encode(text string) ([]byte, error) {
	switch t {
	case "", String:
		return append([]byte{}, text...), nil
	case Hex:
		return encodeHex(text)
	case UUID:
		return encodeUUID(strings.TrimSpace(text))
	case Short, Int, Long:
		return t.encodeInteger(strings.TrimSpace(text))
	case Float, Double:
		return t.encodeFloat(strings.TrimSpace(text))
	}
	return nil, fmt.Errorf("unknown format %q", string(t))
}

// Text is the reverse of Encode. It reports false unless encoding the text
// would give exactly these bytes again.
func (t Type) Text(data []byte) (string, bool) {
	text, err := t.read(data)
	if err != nil {
		return "", false
	}
	if again, err := t.Encode(text); err != nil || !slices.Equal(again, data) {
		return "", false
	}
	return text, true
}

// size is the number of bytes of a numeric type, and otherwise 0.
func (t Type) size() int {
	switch t {
	case Short:
		return 2
	case Int, Float:
		return 4
	case Long, Double:
		return 8
	default:
		return 0
	}
}

func (t Type) read(data []byte) (string, error) {
	if n := t.size(); n != 0 && n != len(data) {
		return "", fmt.Errorf("%s takes %d bytes, and this has %d", t, n, len(data))
	}
	switch t {
	case Hex:
		return hex.EncodeToString(data), nil
	case Short:
		return strconv.Itoa(int(int16(binary.BigEndian.Uint16(data)))), nil
	case Int:
		return strconv.Itoa(int(int32(binary.BigEndian.Uint32(data)))), nil
	case Long:
		return strconv.FormatInt(int64(binary.BigEndian.Uint64(data)), 10), nil
	case Float:
		return formatFloat(float64(math.Float32frombits(binary.BigEndian.Uint32(data))), 32), nil
	case Double:
		return formatFloat(math.Float64frombits(binary.BigEndian.Uint64(data)), 64), nil
	case UUID:
		return readUUID(data)
	default:
		if !utf8.Valid(data) {
			return "", errors.New("not valid UTF-8")
		}
		return string(data), nil
	}
}

func (t Type) encodeInteger(text string) ([]byte, error) {
	n, err := strconv.ParseInt(text, 10, 8*t.size())
	if errors.Is(err, strconv.ErrRange) {
		limit := int64(math.MaxInt64) >> (64 - 8*t.size())
		return nil, fmt.Errorf("%.40q is out of range for %s, which holds %d to %d", text, t, -limit-1, limit)
	}
	if err != nil {
		return nil, fmt.Errorf("%.40q is not a whole number, which the format %s needs", text, t)
	}
	return binary.BigEndian.AppendUint64(nil, uint64(n))[8-t.size():], nil
}

func (t Type) encodeFloat(text string) ([]byte, error) {
	f, err := strconv.ParseFloat(text, 8*t.size())
	switch {
	case errors.Is(err, strconv.ErrRange):
		return nil, fmt.Errorf("%.40q is out of range for %s", text, t)
	case err != nil:
		return nil, fmt.Errorf("%.40q is not a number, which the format %s needs", text, t)
	case math.IsNaN(f):
		f = math.Float64frombits(0x7ff8 << 48) // Java's NaN; Go's has other bits
	}
	if t == Float {
		return binary.BigEndian.AppendUint32(nil, math.Float32bits(float32(f))), nil
	}
	return binary.BigEndian.AppendUint64(nil, math.Float64bits(f)), nil
}

// formatFloat gives the shortest exact digits, with an exponent only at the extremes.
func formatFloat(f float64, bits int) string {
	switch abs := math.Abs(f); {
	case math.IsInf(f, 1):
		return "Infinity"
	case math.IsInf(f, -1):
		return "-Infinity"
	case abs != 0 && (abs < 1e-6 || abs >= 1e21):
		return strconv.FormatFloat(f, 'e', -1, bits)
	}
	return strconv.FormatFloat(f, 'f', -1, bits)
}

// encodeHex takes digits as people paste them: 0fda, 0f da, 0F:DA or 0x0f 0xda.
func encodeHex(text string) ([]byte, error) {
	data := make([]byte, 0, len(text)/2)
	for group := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune(" \t\r\n:,", r) }) {
		digits := strings.TrimPrefix(strings.TrimPrefix(group, "0x"), "0X")
		for _, r := range digits {
			if !strings.ContainsRune("0123456789abcdefABCDEF", r) {
				return nil, fmt.Errorf("%q in %.40q is not a hex digit", r, group)
			}
		}
		var err error
		data, err = hex.AppendDecode(data, []byte(digits))
		if err != nil {
			return nil, fmt.Errorf("%.40q has an odd number of hex digits: each byte takes two", group)
		}
	}
	return data, nil
}

func encodeUUID(text string) ([]byte, error) {
	if len(text) == 36 {
		raw, err := hex.DecodeString(strings.ReplaceAll(text, "-", ""))
		if err == nil && len(raw) == 16 && strings.EqualFold(formatUUID(raw), text) {
			return []byte(formatUUID(raw)), nil
		}
	}
	return nil, fmt.Errorf("%.40q is not a UUID such as 123e4567-e89b-12d3-a456-426614174000", text)
}

// readUUID also takes the 16 raw bytes that clients other than Java's write.
func readUUID(data []byte) (string, error) {
	if len(data) == 16 {
		return formatUUID(data), nil
	}
	if _, err := encodeUUID(string(data)); err != nil {
		return "", errors.New("not a UUID, which takes 36 characters or 16 bytes")
	}
	return string(data), nil
}

func formatUUID(b []byte) string {
	return fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
}
