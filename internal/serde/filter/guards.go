package filter

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/itchyny/gojq"

	"kwhere/internal/text/lazyregexp"
)

// A [meter] looks only between steps, and some of gojq's steps build gigabytes. So in a copy of the expression, each of those
// first tells the meter what it will take. The meter reaches them as a variable.
const (
	reserved      = "__kwhere_"
	meterVariable = "$" + reserved + "meter"
)

// guardedCalls hide gojq's functions of the same signature. In each, GUARD passes on its input if the cost fits, and PLAIN is gojq's own.
// The kinds of cost are those of [meter.costOf].
var guardedCalls = [][2]string{
	{`add`, `GUARD("sum"; ""; null) | PLAIN`},
	{`add(f)`, `[f] | GUARD("sum"; ""; null) | _plain_add`},
	{`join($s)`, `GUARD("sum"; $s; null) | PLAIN`},
	{`flatten`, `GUARD("whole"; null; null) | PLAIN`},
	{`flatten($n)`, `GUARD("whole"; null; null) | PLAIN`},
	{`transpose`, `GUARD("table"; null; null) | PLAIN`},
	{`explode`, `GUARD("pieces"; ""; null) | PLAIN`},
	{`split($s)`, `GUARD("pieces"; $s; null) | PLAIN`},
	{`indices($s)`, `GUARD("pieces"; $s; null) | PLAIN`},
	{`fromjson`, `GUARD("parsed"; null; null) | PLAIN`},
	{`tojson`, `GUARD("whole"; null; null) | PLAIN`},
	{`tostring`, `GUARD("text"; null; null) | PLAIN`},
	{`format($name)`, `GUARD("whole"; null; null) | PLAIN`},
	{`strftime($f)`, `GUARD("time"; $f; null) | PLAIN`},
	{`strflocaltime($f)`, `GUARD("time"; $f; null) | PLAIN`},
	{`setpath(p; v)`, `v as $v | p as $p | GUARD("path"; $p; null) | _plain_setpath($p; $v)`},
	{`pick(f)`, `_plain_pick(_growing(f))`},
	{`fromstream(f)`, `_plain_fromstream(f | GUARD("path"; .[0]?; null))`},
	{`match($re)`, `GUARD("matches"; $re; null) | PLAIN`},
	{`match($re; $flags)`, `GUARD("matches"; $re; $flags) | PLAIN`},
	{`capture($re)`, `GUARD("matches"; $re; null) | PLAIN`},
	{`capture($re; $flags)`, `GUARD("matches"; $re; $flags) | PLAIN`},
	{`scan($re)`, `GUARD("matches"; $re; "g") | PLAIN`},
	{`scan($re; $flags)`, `GUARD("matches"; $re; $flags + "g") | PLAIN`},
	{`split($re; $flags)`, `GUARD("splits"; $re; $flags + "g") | PLAIN`},
	{`splits($re)`, `GUARD("splits"; $re; "g") | PLAIN`},
	{`splits($re; $flags)`, `GUARD("splits"; $re; $flags + "g") | PLAIN`},
	{`sub($re; f; $flags)`, `GUARD("matches"; $re; $flags) | . as $s | _plain_sub($re; f | GUARD("repeats"; $s; [$re, $flags]); $flags)`},
	{`sub($re; f)`, `sub($re; f; null)`},
	{`gsub($re; f)`, `sub($re; f; "g")`},
	{`gsub($re; f; $flags)`, `sub($re; f; $flags + "g")`},
}

// formatCalls are what gojq turns @csv and its like into.
var formatCalls = []string{"_tohtml", "_touri", "_tourid", "_tocsv", "_totsv", "_tosh", "_tobase64", "_tobase64d"}

// helpers are for the operators. _growing is a path expression, for the left of an assignment.
const helpers = `
	def _growing(f): path(f) as $p | GUARD("path"; $p; null) | getpath($p);
	def _add_to(f; $x): f |= (PAIR("+"; .; $x) | .[0] + .[1]);
	def _multiply_by(f; $x): f |= (PAIR("*"; .; $x) | .[0] * .[1]);
	def _divide_by(f; $x): f |= (PAIR("/"; .; $x) | .[0] / .[1]);`

var updates = map[gojq.Operator]string{gojq.OpUpdateAdd: "_add_to", gojq.OpUpdateMul: "_multiply_by", gojq.OpUpdateDiv: "_divide_by"}

// ownNames gives what is defined here names that no expression has.
var ownNames = strings.NewReplacer("GUARD(", reserved+"guard("+meterVariable+"; ", "PAIR(", reserved+"pair("+meterVariable+"; ",
	"_plain_", reserved+"plain_", "_growing", reserved+"growing",
	"_add_to", reserved+"add_to", "_multiply_by", reserved+"multiply_by", "_divide_by", reserved+"divide_by")

// compileGuarded returns code that takes a *[meter] as its one variable.
func compileGuarded(query *gojq.Query) (*gojq.Code, error) {
	text := query.String()
	guarded, err := gojq.Parse(text) // a copy
	if err != nil {
		return nil, err
	}
	used := map[string]bool{"tostring": strings.Contains(text, `\(`)}
	if strings.Contains(text, "@") {
		for _, name := range append([]string{"tostring", "tojson"}, formatCalls...) {
			used[name] = true
		}
	}
	eachQuery(reflect.ValueOf(guarded), func(q *gojq.Query) {
		eachCall(q.Term, func(f *gojq.Func) {
			used[f.Name] = true
			if strings.Contains(f.Name, reserved) {
				err = fmt.Errorf("the name %s is reserved", f.Name)
			}
		})
	})
	if err != nil {
		return nil, err
	}
	eachQuery(reflect.ValueOf(guarded), func(q *gojq.Query) { used[helpers] = guardOperator(q) || used[helpers] })
	prelude, err := gojq.Parse(definitions(used) + ".")
	if err != nil {
		return nil, err
	}
	guarded.FuncDefs = append(prelude.FuncDefs, guarded.FuncDefs...)
	return gojq.Compile(guarded, gojq.WithVariables([]string{meterVariable}),
		gojq.WithFunction(reserved+"guard", 4, 4, func(v any, args []any) any {
			return args[0].(*meter).allow(v, args[1].(string), v, args[2], args[3])
		}),
		gojq.WithFunction(reserved+"pair", 4, 4, func(_ any, args []any) any {
			return args[0].(*meter).allow([]any{args[2], args[3]}, args[1].(string), args[2], args[3], nil)
		}))
}

// eachCall visits the function or variable that a term starts with. A sign is the only way to a term that is not a query's own.
func eachCall(t *gojq.Term, visit func(*gojq.Func)) {
	switch {
	case t == nil:
	case t.Func != nil:
		visit(t.Func)
	case t.Unary != nil:
		eachCall(t.Unary.Term, visit)
	}
}

// definitions has only those that are used, since each takes time to compile.
func definitions(used map[string]bool) string {
	var text strings.Builder
	define := func(signature, body string) {
		if name, _, _ := strings.Cut(signature, "("); used[name] || name == "sub" && used["gsub"] {
			body = strings.ReplaceAll(body, "PLAIN", "_plain_"+signature)
			fmt.Fprintf(&text, "def _plain_%[1]s: %[1]s; def %[1]s: %s;", signature, body)
		}
	}
	if used[helpers] || used["pick"] {
		text.WriteString(helpers)
	}
	for _, call := range guardedCalls {
		define(call[0], call[1])
	}
	for _, name := range formatCalls {
		define(name, `GUARD("whole"; null; null) | PLAIN`)
	}
	return ownNames.Replace(text.String())
}

// guardOperator rewrites one query, and reports whether that needs the helpers.
func guardOperator(q *gojq.Query) bool {
	isNumber := func(side *gojq.Query) bool { return side.Term != nil && side.Term.Type == gojq.TermTypeNumber }
	switch q.Op {
	case gojq.OpAdd, gojq.OpDiv, gojq.OpMul:
		if q.Op == gojq.OpMul || !isNumber(q.Left) && !isNumber(q.Right) {
			pair := guardedPair(q.Left, q.Op, q.Right)
			q.Left, q.Op, q.Patterns, q.Right = pair.Left, pair.Op, pair.Patterns, pair.Right
		}
	case gojq.OpUpdateAdd, gojq.OpUpdateMul, gojq.OpUpdateDiv:
		q.Term = call(ownNames.Replace(updates[q.Op]), guardedPath(q.Left), q.Right).Term
		q.Left, q.Op, q.Right = nil, 0, nil
		return true
	case gojq.OpAssign, gojq.OpModify, gojq.OpUpdateSub, gojq.OpUpdateMod, gojq.OpUpdateAlt:
		q.Left = guardedPath(q.Left)
		return true
	default:
		if t := q.Term; t != nil && t.Type == gojq.TermTypeString && len(t.Str.Queries) > 1 {
			t.Type, t.Query, t.Str = gojq.TermTypeQuery, guardedPieces(t.Str.Format, t.Str.Queries), nil
		}
	}
	return false
}

// guardedPieces is a string with interpolations, as the sum that gojq would make of it.
func guardedPieces(format string, pieces []*gojq.Query) (sum *gojq.Query) {
	for piece := range slices.Chunk(pieces, 1) {
		next := &gojq.Query{Term: &gojq.Term{Type: gojq.TermTypeString, Str: &gojq.String{Format: format, Queries: piece}}}
		if sum != nil {
			next = guardedPair(sum, gojq.OpAdd, next)
		}
		sum = next
	}
	return sum
}

// guardedPair is PAIR(op; left; right) as [$l, $r] | $l op $r.
func guardedPair(left *gojq.Query, op gojq.Operator, right *gojq.Query) *gojq.Query {
	const l, r = "$" + reserved + "l", "$" + reserved + "r"
	kind := &gojq.Query{Term: &gojq.Term{Type: gojq.TermTypeString, Str: &gojq.String{Str: op.String()}}}
	return &gojq.Query{
		Left: call(reserved+"pair", call(meterVariable), kind, left, right), Op: gojq.OpPipe,
		Patterns: []*gojq.Pattern{{Array: []*gojq.Pattern{{Name: l}, {Name: r}}}},
		Right:    &gojq.Query{Left: call(l), Op: op, Right: call(r)},
	}
}

// harmlessPath has only names and small indexes.
var harmlessPath = lazyregexp.New(`^(\.[\pL_]\w*|\."[^"\\]*"|\[(-?\d{0,4}(:-?\d{0,4})?|"[^"\\]*")\]|[.()|,? ])*$`)

func guardedPath(path *gojq.Query) *gojq.Query {
	if harmlessPath.MatchString(path.String()) {
		return path
	}
	return call(reserved+"growing", path)
}

func call(name string, args ...*gojq.Query) *gojq.Query {
	return &gojq.Query{Term: &gojq.Term{Type: gojq.TermTypeFunc, Func: &gojq.Func{Name: name, Args: args}}}
}
