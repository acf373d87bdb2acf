package filter

import (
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
