package filter

import (
	"testing"

	"kwhere/kafka/record"
)

func TestAnAssignmentReturnsTheRecord(t *testing.T) {
	for _, text := range []string{".value.a.b = 2", ".value.a.b |= 2", ".value.a.b += 1", ".value_decoded.x = 1 | .value.a = {b: 2}"} {
		e, err := NewExpression("("+text+") | .value", nil)
		if err != nil {
			t.Fatal(err)
		}
		got := e.Eval(t.Context(), Origin{}, &record.Record{Value: []byte(`{"a":{"b":1},"c":3}`)})
		if string(got.Value().JSON()) != `{"a":{"b":2},"c":3}` {
			t.Errorf("%s gives %s, %v", text, got.Value().JSON(), got.Problem())
		}
	}
}
