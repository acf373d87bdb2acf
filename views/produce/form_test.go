package produce

import (
	"strings"
	"testing"

	"kwhere/internal/console"
)

func textForm() *recordForm {
	return newRecordForm("t", [2]console.Format{console.TextFormat(), console.TextFormat()})
}

func TestLeavingTheEditorWithoutAChangeKeepsNullAndEmpty(t *testing.T) {
	f := textForm()
	for field := console.Key; field <= console.Value; field++ {
		f.toggleNull(field)
		f.takeEdited(field, "")
	}
	if b := f.build(); b.err != nil || b.record.Key == nil || b.record.Value != nil {
		t.Errorf("an empty key and a tombstone became %#v and %#v, %v", b.record.Key, b.record.Value, b.err)
	}
}

func TestTheEditorGetsIndentedJSONAndItsIndentationIsNotSent(t *testing.T) {
	for typed, edited := range map[string]string{
		`{"a":1,"b":2}`: `{"a":1,"b":3}`, `{"a": 1, "b": 2}`: `{"a": 1, "b": 3}`, `{"a" :1,"b":2}`: `{"a":1,"b":3}`,
	} {
		f := textForm()
		f.change(func(d *console.Draft) { d.SetText(console.Value, typed) })
		given, _ := f.forEditor(console.Value)
		f.takeEdited(console.Value, given)
		if got := f.build().record.Value; given != "{\n  \"a\": 1,\n  \"b\": 2\n}" || string(got) != typed {
			t.Errorf("the editor got %q, and %s became %s", given, typed, got)
		}
		f.takeEdited(console.Value, strings.Replace(given, "2", "3", 1))
		if got := f.build().record.Value; string(got) != edited {
			t.Errorf("an edit of %s is sent as %s", typed, got)
		}
	}
}
