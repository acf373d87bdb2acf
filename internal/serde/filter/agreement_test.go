package filter

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/itchyny/gojq"

	"kwhere/internal/serde"
	"kwhere/kafka/record"
)

// These tests give random expressions and records both to an Expression, and to gojq with the whole record.

type dice struct{ *rand.Rand }

func (d dice) pick(choices ...string) string { return choices[d.IntN(len(choices))] }

// fill replaces each % of a template by what next gives.
func fill(template string, next func() string) string {
	parts := strings.Split(template, "%")
	for i := 1; i < len(parts); i++ {
		parts[i] = next() + parts[i]
	}
	return strings.Join(parts, "")
}

func (d dice) json(depth int) string {
	if depth == 0 || depth < 3 && d.IntN(3) == 0 {
		return d.pick("null", "true", "false", "0", "-0", "1", "2", "1.0", "1e0", "-1", "2.5", "1e999", "9007199254740993",
			"999999999999999999", "123456789012345678901234567890", `""`, `"a"`, `"\u0061"`, `"b"`, `"é"`, `"\u00e9"`, `"\ud800"`,
			`"a\"b\\"`, `"a string that is longer than a preview, with a \n"`, "{}", "[]")
	}
	items, isArray := make([]string, 1+d.IntN(4)), d.IntN(4) == 0
	if isArray && depth == 1 && d.IntN(4) == 0 {
		items = make([]string, 40)
	}
	for i := range items {
		items[i] = d.json(depth - 1)
		if !isArray {
			items[i] = d.pick(`"a"`, `"a"`, `"b"`, `"b"`, `"c"`, `"\u0061"`, `"ab"`, `""`, `"é"`, `"\u00e9"`, `"\\u0061"`) +
				d.pick(":", ":", " :\n") + items[i]
		}
	}
	if isArray {
		return "[" + strings.Join(items, d.pick(",", " , ")) + d.pick("]", " ]")
	}
	return d.pick("{", "{", "{ ") + strings.Join(items, d.pick(",", ",\t")) + "}"
}

// damage leaves most data as it is.
func (d dice) damage(data []byte) []byte {
	at := d.IntN(len(data))
	switch d.IntN(16) {
	case 0:
		return data[:at]
	case 1:
		return slices.Delete(data, at, at+1)
	case 2:
		return slices.Insert(data, d.IntN(len(data)+1), d.pick(`"`, `\`, ",", "}", "]", "0", " ", "\x00", "\n", "\xff")[0])
	case 3:
		data[at] = byte(d.IntN(256))
	}
	return data
}

func (d dice) path(atRoot, simple bool) string {
	path := d.pick(".a", ".b", ".")
	if atRoot {
		path = d.pick(".value", ".value", ".value", ".value", ".value", ".key", ".value_decoded", `.["value"]`)
	}
	for range d.IntN(4) {
		if path == "." {
			break
		}
		if simple || d.IntN(3) > 0 {
			path += d.pick(".a", ".a", ".b", ".b", ".c", `."é"`, `["a"]`, `.""`, ".ab")
		} else {
			path += d.pick("[]", "[]?", "[0]", "[-1]", ".a?", "[1:]", "[.a]?", "[.key]", `."\(.a)"`, "?")
		}
	}
	return path
}

func (d dice) constant() string {
	return d.pick("null", "true", "false", "0", "1", "-1", "1.0", "2.5", "9007199254740992", "999999999999999999", `"a"`, `"é"`, `""`)
}

// simple draws from what needs no gojq.
func (d dice) simple(depth int) string {
	switch {
	case depth > 0 && d.IntN(4) > 0:
		return fill(d.pick("(% == %)", "(% != %)", "(% < %)", "(% <= %)", "(% > %)", "(% >= %)", "(% and %)", "(% or %)", "(% // %)",
			"(% | not)"), func() string { return d.simple(depth - 1) })
	case d.IntN(3) == 0:
		return d.constant()
	}
	return d.path(true, true)
}

func (d dice) expression(depth int, atRoot bool) string {
	same := func() string { return d.expression(depth-1, atRoot) }
	inner := func() string { return d.expression(depth-1, false) }
	switch n := d.IntN(10); {
	case depth == 0 && n == 0:
		return d.pick(d.constant(), d.constant(), ".", ".offset", ".headers", ".value_error", ".value_format", ".value_b64", ".key_b64")
	case depth == 0 || n == 0:
		return d.path(atRoot, false)
	case n < 6:
		return "(" + same() + " | " + fill(d.pick("%", "%", "length", "keys", "type", "not", "first", "last", "objects", "values",
			"scalars", `has("a")`, "has(0)", "select(%)", "map(%)", "any(%)", "all(%)", "any(%; %)", "first(%)", "last(%)", "tojson",
			"..", "{a}", `{"b"}`, "del(%)", "path(%)", ".a = %", "to_entries", "@json", "empty", "error", "add", "-%"), inner) + ")"
	}
	return fill(d.pick("(% == %)", "(% > %)", "(% + %)", "(% and %)", "(% or %)", "(% // %)", "(%, %)", "[%]", "{x: %}", "{(%): %}",
		`{"\(%)": 1}`, `"<\(%)>"`, `@json "\(%)"`, "(try % catch .)", "(%)?", "(%).a", "(%)[%]", "if % then % end", "select(%)",
		"if % then % elif % then % else % end", "(% as $x | [$x, %])", "(% as {a: $x} | [$x, %])", "(% as $a | {$a})", "IN(%; %)",
		"(def length: .a; % | length)", "(def f(g): g; f(%))", "reduce % as $x (0; [., $x])", "(label $out | %, break $out)"), same)
}

// judge returns the outputs of gojq as JSON, how it failed, and whether it counts as a match.
func judge(code *gojq.Code, whole any) (outputs []string, failure string, matched bool) {
	for results := code.Run(whole); ; {
		v, more := results.Next()
		if err, failed := v.(error); failed {
			return outputs, err.Error(), matched
		} else if !more {
			return outputs, "", matched
		}
		outputs, matched = append(outputs, string(Value{v}.JSON())), matched || v != nil && v != false
	}
}

// wholeRecords also checks each value against encoding/json.
func wholeRecords(t *testing.T, decoder *serde.Decoder, records []record.Record) (wholes []any) {
	identity, err := NewExpression(".", decoder)
	if err != nil {
		t.Fatal(err)
	}
	for i := range records {
		r := &records[i]
		whole := identity.Eval(t.Context(), origin, r).Value().value
		text := r.Value
		if d := decoder.Value(t.Context(), origin.Topic, r); d.Converted {
			text = d.Data
		}
		var want any = string(text)
		if start := bytes.TrimSpace(text); json.Valid(text) && utf8.Valid(text) && (start[0] == '{' || start[0] == '[') {
			parser := json.NewDecoder(bytes.NewReader(text))
			parser.UseNumber()
			_ = parser.Decode(&want)
		}
		if got := whole.(map[string]any)["value"]; !reflect.DeepEqual(got, want) {
			t.Fatalf("%q reads as %v, not as %v", r.Value, got, want)
		}
		wholes = append(wholes, whole)
	}
	return wholes
}

func checkAgreement(t *testing.T, d dice, decoder *serde.Decoder, records []record.Record, expressions int) {
	wholes, direct, partial, matches := wholeRecords(t, decoder, records), 0, 0, 0
	for i := range expressions {
		text := d.expression(d.IntN(4), true)
		if i%3 == 0 {
			text = d.simple(d.IntN(3))
		}
		query, err := gojq.Parse(text)
		if err != nil {
			continue
		}
		code, _ := gojq.Compile(query)
		e, err := NewExpression(text, decoder)
		if err != nil {
			t.Fatalf("%s: %v", text, err)
		}
		f := compile(t, Query{Where: text}, decoder)
		if e.direct != nil {
			direct++
		} else if s := e.needs.value.selection; s != nil && !s.Whole {
			partial++
		}
		for range 25 {
			at := d.IntN(len(records))
			if checkRecord(t, e, f, code, &records[at], wholes[at]) {
				matches++
			}
		}
	}
	if direct < expressions/5 || partial < expressions/10 || matches < expressions {
		t.Errorf("of %d expressions only %d were direct and %d read a part, with %d matches", expressions, direct, partial, matches)
	}
}

func checkRecord(t *testing.T, e *Expression, f *Filter, code *gojq.Code, r *record.Record, whole any) bool {
	want, wantFailure, wantMatch := judge(code, whole)
	result := e.Eval(t.Context(), origin, r)
	var got []string
	for _, v := range result.Values {
		got = append(got, string(v.JSON()))
	}
	failure := ""
	if result.Err != nil {
		failure = result.Err.Error()
	}
	before := f.Doubts()
	matched := f.Match(t.Context(), origin, r)
	after := f.Doubts()
	// A condition that rules a record out also hides a failure of the others on its undecoded part.
	failureLost := wantFailure != "" && !wantMatch && result.Undecoded == nil &&
		before.Failed+before.Undecoded == after.Failed+after.Undecoded
	if !slices.Equal(got, want) || failure != wantFailure || matched != wantMatch || failureLost {
		t.Fatalf("%s on %q and %q\ngives %v, %q, %v, with the doubts %+v\nwant  %v, %q, %v",
			e, r.Key, r.Value, got, failure, matched, after, want, wantFailure, wantMatch)
	}
	return matched
}

// agreementRounds is small, unless KWHERE_JQ_ROUNDS asks for more seeds.
func agreementRounds() (rounds uint64) {
	_, _ = fmt.Sscan(os.Getenv("KWHERE_JQ_ROUNDS"), &rounds)
	return max(rounds, 1)
}

func TestReadingPartsOfJSONAgreesWithGojq(t *testing.T) {
	for seed := range agreementRounds() {
		d := dice{rand.New(rand.NewPCG(seed, 1))}
		records := make([]record.Record, 500)
		for i := range records {
			value := d.pick("", "", "", "", " ") + d.json(3)
			records[i] = record.Record{Key: []byte(d.pick("a", d.json(2))), Value: d.damage([]byte(value))}
		}
		checkAgreement(t, d, &serde.Decoder{}, records, 1500)
	}
}

// avroType draws a schema, and a function that draws its data.
func (d dice) avroType(depth int, names *int) (schema string, draw func() []byte) {
	*names++
	name := fmt.Sprintf(`"name":"N%d"`, *names)
	oneOf := func(choices ...string) func() []byte { return func() []byte { return []byte(d.pick(choices...)) } }
	kind := d.IntN(8)
	if depth > 0 {
		kind = 5 + d.IntN(9)
	}
	if depth == 3 {
		kind = 13
	}
	switch kind {
	case 0:
		return d.pick(`"int"`, `"long"`, `{"type":"int","logicalType":"date"}`), oneOf("\x00", "\x02", "\x01", "\xfe\xff\xff\xff\x0f")
	case 1:
		return `"double"`, oneOf("\x00\x00\x00\x00\x00\x00\x04\x40", "\x00\x00\x00\x00\x00\x00\xf8\x7f")
	case 2:
		return `"boolean"`, oneOf("\x00", "\x01")
	case 3:
		return d.pick(`"bytes"`, `{"type":"bytes","logicalType":"decimal","precision":9,"scale":1}`), oneOf("\x02\x19", "\x02\x0a", "\x00")
	case 4:
		return `{"type":"fixed",` + name + `,"size":1}`, oneOf("a", "\xff")
	case 5:
		return `"string"`, oneOf("\x00", "\x02a", "\x04é", "\x02\"")
	case 6:
		return `{"type":"enum",` + name + `,"symbols":["a","b"]}`, oneOf("\x00", "\x02")
	case 7:
		return `"null"`, oneOf("")
	case 8, 9:
		return d.avroCollection(depth, names, kind == 8)
	case 10:
		first, drawFirst := d.avroRecord(depth, names)
		second, drawSecond := `"null"`, oneOf("")
		if d.IntN(3) == 0 {
			second, drawSecond = d.avroRecord(depth, names)
		}
		return "[" + first + "," + second + "]", func() []byte {
			if d.IntN(3) > 0 {
				return append([]byte{0}, drawFirst()...)
			}
			return append([]byte{2}, drawSecond()...)
		}
	}
	return d.avroRecord(depth, names)
}

func (d dice) avroCollection(depth int, names *int, isMap bool) (schema string, draw func() []byte) {
	item, drawItem := d.avroType(depth-1, names)
	schema = `{"type":"array","items":` + item + `}`
	if isMap {
		schema = `{"type":"map","values":` + item + `}`
	}
	return schema, func() (data []byte) {
		for range d.IntN(4) {
			data = append(data, 2) // a block of one
			if isMap {
				data = append(data, d.pick("\x02a", "\x02b")...)
			}
			data = append(data, drawItem()...)
		}
		return append(data, 0)
	}
}

func (d dice) avroRecord(depth int, names *int) (schema string, draw func() []byte) {
	*names++
	schema = fmt.Sprintf(`{"type":"record","name":"N%d","fields":[`, *names)
	var draws []func() []byte
	for _, at := range d.Perm(3) {
		field, drawField := d.avroType(depth-1, names)
		schema, draws = schema+fmt.Sprintf(`{"name":"%c","type":%s},`, "abc"[at], field), append(draws, drawField)
	}
	return schema + `{"name":"z","type":"int"}]}`, func() (data []byte) {
		for _, draw := range draws {
			data = append(data, draw()...)
		}
		return append(data, 2)
	}
}

func avroDecoder(t testing.TB, schema string) *serde.Decoder {
	path := filepath.Join(t.TempDir(), "schema.avsc")
	if err := os.WriteFile(path, []byte(schema), 0o600); err != nil {
		t.Fatal(err)
	}
	format, err := serde.ParseFormat("avro:" + path)
	if err != nil {
		t.Fatal(err)
	}
	decoder, err := serde.NewDecoder(t.Context(), serde.Format{}, format, nil)
	if err != nil {
		t.Fatal(err)
	}
	return decoder
}

func TestReadingPartsOfAvroAgreesWithGojq(t *testing.T) {
	for seed := range 10 * agreementRounds() {
		d := dice{rand.New(rand.NewPCG(seed, 2))}
		schema, draw := d.avroType(3, new(0))
		records := make([]record.Record, 100)
		for i := range records {
			records[i] = record.Record{Key: []byte("a"), Value: d.damage(draw())}
		}
		checkAgreement(t, d, avroDecoder(t, schema), records, 150)
	}
}
