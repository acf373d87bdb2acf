package filter

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/big"
	"sync/atomic"

	"github.com/itchyny/gojq"

	"kwhere/internal/serde"
	"kwhere/kafka/record"
)

// An Expression is compiled jq, whose input is a record as for [Query.Where]. It decodes only what it reads.
// It is safe for concurrent use.
type Expression struct {
	text       string
	code       *gojq.Code
	direct     direct // nil unless the expression is simple
	needs      *needs
	opens      reads // whose fields it asks for
	conditions []condition
	arithmetic bool
	paths      *paths
	decoder    *serde.Decoder
	runaways   atomic.Int32
	refusal    atomic.Pointer[error] // set once it has run away too often
}

// NewExpression compiles jq for its values. A nil decoder detects formats and has no registry.
func NewExpression(text string, decoder *serde.Decoder) (*Expression, error) {
	return compileJQ(text, cmp.Or(decoder, &serde.Decoder{}), true)
}

// compileJQ gives gojq no loader and no input source, so an expression cannot reach the environment, files or standard input.
func compileJQ(text string, decoder *serde.Decoder, outputs bool) (*Expression, error) {
	e := &Expression{text: text, decoder: decoder}
	query, err := gojq.Parse(text)
	if bad, ok := errors.AsType[*gojq.ParseError](err); ok {
		example := ".value.id == 7"
		if outputs {
			example = ".value.id"
		}
		return nil, fmt.Errorf("jq expression, at character %d: %w; an example is %s", max(bad.Offset-len(bad.Token), 0)+1, err, example)
	}
	if err == nil {
		e.code, err = compileGuarded(query)
	}
	switch {
	case err != nil && outputs:
		return nil, fmt.Errorf(`jq expression: %w; a path starts with a dot, as in .value.state, and text needs double quotes`, err)
	case err != nil:
		return nil, fmt.Errorf(`jq expression: %w; text needs double quotes, as in .value.state == "paid"`, err)
	}
	e.needs, e.conditions, e.arithmetic = needsOf(query, outputs), conditionsOf(query), doesArithmetic(query)
	e.direct, e.paths = e.needs.directOf(query), pathsOf(e.needs)
	e.opens = reads{e.needs.key.isOpenedBy(text), e.needs.value.isOpenedBy(text)}
	return e, nil
}

// String returns the expression as it was given.
func (e *Expression) String() string { return e.text }

// A Result is what an expression gave for one record. Values is the whole answer only if Problem is nil.
type Result struct {
	// Values are the outputs, in order: usually one. A path that the record lacks gives null.
	Values []Value
	// Undecoded is why a key or a value that the expression reads did not decode. The expression then saw its raw form.
	Undecoded error
	// Err is why the expression failed, after any Values: an error of jq, a limit, or the end of the context.
	Err error
}

// Problem returns Undecoded, which is the likely cause of a failure too, or else Err.
func (r Result) Problem() error { return cmp.Or(r.Undecoded, r.Err) }

// Value returns the outputs as one: null if there is none, and an array if there are several.
func (r Result) Value() Value {
	switch len(r.Values) {
	case 0:
		return Value{}
	case 1:
		return r.Values[0]
	}
	all := make([]any, len(r.Values))
	for i, v := range r.Values {
		all[i] = v.value
	}
	return Value{all}
}

// Eval runs the expression on a record. The result shares no memory with the record.
func (e *Expression) Eval(ctx context.Context, at Origin, r *record.Record) (result Result) {
	in := e.read(ctx, at.Topic, r)
	defer in.release()
	result.Undecoded = cmp.Or(in.value.doubt(e.opens.value), in.key.doubt(e.opens.key))
	if e.direct != nil {
		if o, ok := e.direct(in); ok && len(o.text) <= maxDirectText {
			result.Values = []Value{{o.native()}}
			return result
		}
	}
	result.Err = e.withObject(ctx, at, r, in, func(object map[string]any) (err error) {
		result.Values, err = e.run(ctx, e.code, object, in.size(), false)
		return err
	})
	return result
}

func (p *part) doubt(opened bool) error {
	if p.Err == nil && opened && p.Ambiguity != nil && p.Ambiguity.Framed {
		return p.Ambiguity.Err()
	}
	return p.Err
}

// A Value is one output of an expression. The zero Value is null.
type Value struct{ value any }

// IsNull reports whether v is null.
func (v Value) IsNull() bool { return v.value == nil }

// Type is "object", "array", "string", "number", "boolean" or "null".
func (v Value) Type() string { return gojq.TypeOf(v.value) }

// JSON is compact, with the keys of objects sorted. A number that was not computed keeps its digits.
// In a string, bytes that are not UTF-8 become U+FFFD, so only Text tells binary keys apart.
func (v Value) JSON() []byte {
	text, _ := gojq.Marshal(v.value) // it never fails
	return text
}

// MarshalJSON returns JSON.
func (v Value) MarshalJSON() ([]byte, error) { return v.JSON(), nil }

// Text is the exact bytes of a string, and the JSON of anything else.
func (v Value) Text() string {
	switch value := v.value.(type) {
	case string:
		return value
	case json.Number:
		return string(value)
	}
	return string(v.JSON())
}

// Number returns the digits of a finite number. They are exact for any integer, and for any number that was not computed.
func (v Value) Number() (json.Number, bool) {
	switch value := v.value.(type) {
	case json.Number:
		return value, true
	case int, *big.Int:
		return json.Number(v.JSON()), true
	case float64:
		if !math.IsNaN(value) && !math.IsInf(value, 0) {
			return json.Number(v.JSON()), true
		}
	}
	return "", false
}
