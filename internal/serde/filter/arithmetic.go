package filter

import (
	"fmt"
	"reflect"

	"github.com/itchyny/gojq"
)

// In jq, + joins strings and * repeats them. Both happen by accident where a number is written as a string.

// DoesArithmetic reports whether the expression adds or multiplies anywhere, so that a string of digits among its outputs
// may be "2" * 3, which is "222".
func (e *Expression) DoesArithmetic() bool { return e.arithmetic }

func doesArithmetic(query *gojq.Query) (found bool) {
	eachQuery(reflect.ValueOf(query), func(q *gojq.Query) {
		found = found || q.Op == gojq.OpAdd || q.Op == gojq.OpMul || q.Op == gojq.OpUpdateAdd || q.Op == gojq.OpUpdateMul ||
			q.Term != nil && q.Term.Func != nil && q.Term.Func.Name == "add"
	})
	return found
}

// eachQuery visits all queries in a part of the syntax tree, the inner ones first.
func eachQuery(v reflect.Value, visit func(*gojq.Query)) {
	switch v.Kind() {
	case reflect.Pointer:
		eachQuery(v.Elem(), visit)
		if q, ok := reflect.TypeAssert[*gojq.Query](v); ok && q != nil {
			visit(q)
		}
	case reflect.Struct:
		for i := range v.NumField() {
			eachQuery(v.Field(i), visit)
		}
	case reflect.Slice:
		for i := range v.Len() {
			eachQuery(v.Index(i), visit)
		}
	default:
	}
}

const factorsName = "_kwhere_factors"

// compileGuarded has each product checked beforehand: gojq builds up to 2 GiB in one step, and a [meter] only looks between steps.
func compileGuarded(query *gojq.Query) (*gojq.Code, error) {
	if !doesArithmetic(query) {
		return gojq.Compile(query)
	}
	guarded, err := gojq.Parse(query.String()) // a copy
	if err != nil {
		return nil, err
	}
	product, err := gojq.Parse(".[0] * .[1]")
	if err != nil {
		return nil, err
	}
	eachQuery(reflect.ValueOf(guarded), func(q *gojq.Query) {
		if q.Op == gojq.OpMul {
			call := &gojq.Func{Name: factorsName, Args: []*gojq.Query{q.Left, q.Right}}
			q.Left, q.Op, q.Right = &gojq.Query{Term: &gojq.Term{Type: gojq.TermTypeFunc, Func: call}}, gojq.OpPipe, product
		}
	})
	return gojq.Compile(guarded, gojq.WithFunction(factorsName, 2, 2, checkFactors))
}

func checkFactors(_ any, factors []any) any {
	for i, factor := range factors {
		text, isText := factor.(string)
		if times := factors[1-i]; isText && text != "" && gojq.TypeOf(times) == "number" && gojq.Compare(times, baseMemory/len(text)) > 0 {
			return fmt.Errorf("* repeats a string, here %w of %d MiB of memory; tonumber makes a number of it", ErrLimit, baseMemory>>20)
		}
	}
	return []any{factors[0], factors[1]} // gojq reuses the slice
}
