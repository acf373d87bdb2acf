package avroschema

import (
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/twmb/avro"

	"kwhere/internal/serde/jsontext"
	"kwhere/internal/text/lazyregexp"
)

// A logicalType is a timeType or a byteType.
type logicalType interface {
	fmt.Stringer
	jsonType() string
}

// A byteType is a logical type on bytes or fixed.
type byteType interface {
	append(out, data []byte) ([]byte, error)
	parse(v jsontext.Value) ([]byte, error)
}

// logicalOf returns nil for a logical type that is unknown or not valid: the specification says to ignore those.
func logicalOf(n *node, v jsontext.Value) logicalType {
	name, _ := stringMember(v, "logicalType")
	switch {
	case name == "decimal" && (n.kind == "bytes" || n.kind == "fixed"):
		return decimalOf(n, v)
	case name == "uuid" && n.kind == "fixed" && n.size == 16:
		return uuid{}
	case name == "duration" && n.kind == "fixed" && n.size == 12:
		return duration{}
	}
	kind := "long"
	if name == "date" || name == "time-millis" {
		kind = "int"
	}
	if i := slices.IndexFunc(timeTypes, func(c timeType) bool { return c.name == name }); i >= 0 && n.kind == kind {
		return timeTypes[i]
	}
	return nil
}

func decimalOf(n *node, v jsontext.Value) logicalType {
	d := decimal{precision: intMember(v, "precision"), size: n.size}
	if member(v, "scale") != nil {
		d.scale = intMember(v, "scale")
	}
	tooSmall := n.kind == "fixed" && float64(d.precision) > float64(8*n.size-1)*math.Log10(2)
	if d.precision < 1 || d.scale < 0 || d.scale > min(d.precision, maxDecimalScale) || tooSmall {
		return nil
	}
	return d
}

// A decimal is an unscaled integer in big-endian two's complement.
type decimal struct {
	precision, scale int
	size             int // of a fixed, else 0
}

// These limits exist because printing a decimal takes quadratic time.
const maxDecimalBytes, maxDecimalScale = 4096, 16383

var decimalShape = lazyregexp.New(`^[+-]?\d+(\.\d+)?([eE][+-]?\d{1,4})?$`)

func (d decimal) String() string { return fmt.Sprintf("decimal(%d,%d)", d.precision, d.scale) }
func (decimal) jsonType() string { return "number" }

func (d decimal) unit() *big.Int {
	return new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(d.scale)), nil)
}

func (d decimal) append(out, data []byte) ([]byte, error) {
	if len(data) == 0 || len(data) > maxDecimalBytes {
		return nil, fmt.Errorf("a decimal has %d bytes; it takes 1 to %d", len(data), maxDecimalBytes)
	}
	return append(out, avro.RatFromBytes(data, d.scale).FloatString(d.scale)...), nil
}

func (d decimal) parse(v jsontext.Value) ([]byte, error) {
	if !decimalShape.MatchString(v.Text()) {
		return nil, fmt.Errorf("want %s, got %.40s", d, v.Raw)
	}
	r, ok := new(big.Rat).SetString(v.Text())
	if !ok || !r.Mul(r, new(big.Rat).SetInt(d.unit())).IsInt() {
		return nil, fmt.Errorf("%.40s has more than the %d decimal places of %s", v.Raw, d.scale, d)
	}
	n := r.Num()
	if len(strings.TrimPrefix(n.String(), "-")) > d.precision {
		return nil, fmt.Errorf("%.40s has more than the %d digits of %s", v.Raw, d.precision, d)
	}
	negative := n.Sign() < 0
	if negative {
		n.Not(n)
	}
	data := n.FillBytes(make([]byte, max(n.BitLen()/8+1, d.size)))
	for i := 0; negative && i < len(data); i++ {
		data[i] = ^data[i]
	}
	return data, nil
}

type uuid struct{}

func (uuid) String() string   { return "uuid" }
func (uuid) jsonType() string { return "string" }

func (uuid) append(out, b []byte) ([]byte, error) { //nolint:unparam // byteType's signature
	return fmt.Appendf(out, `"%x-%x-%x-%x-%x"`, b[:4], b[4:6], b[6:8], b[8:10], b[10:]), nil
}

func (uuid) parse(v jsontext.Value) ([]byte, error) {
	data, err := hex.DecodeString(strings.ReplaceAll(v.Text(), "-", ""))
	if err != nil || len(data) != 16 {
		return nil, fmt.Errorf("%.40s is not a UUID", v.Raw)
	}
	return data, nil
}

// A duration is three little-endian uint32s.
type duration struct{}

func (duration) String() string   { return "duration" }
func (duration) jsonType() string { return "object" }

func (duration) append(out, data []byte) ([]byte, error) { //nolint:unparam // byteType's signature
	d := avro.DurationFromBytes(data)
	return fmt.Appendf(out, `{"months":%d,"days":%d,"millis":%d}`, d.Months, d.Days, d.Milliseconds), nil
}

func (duration) parse(v jsontext.Value) ([]byte, error) {
	data := make([]byte, 12)
	for _, part := range v.Items {
		i := slices.Index([]string{"months", "days", "millis"}, part.Name)
		n, err := strconv.ParseUint(string(part.Raw), 10, 32)
		if i < 0 || err != nil {
			return nil, errors.New("a duration has months, days and millis, each from 0 to 4294967295")
		}
		binary.LittleEndian.PutUint32(data[4*i:], uint32(n))
	}
	return data, nil
}
