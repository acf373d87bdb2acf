package produce

import (
	"testing"

	"kwhere/internal/serde"
)

func TestLeavingTheEditorWithoutAChangeKeepsNullAndEmpty(t *testing.T) {
	f := newRecordForm("t", [2]*serde.Encoder{{}, {}})
	for field := keyField; field <= valueField; field++ {
		f.toggleNull(field)
		f.takeEdited(field, "")
	}
	if r, err := f.record(); err != nil || r.Key == nil || r.Value != nil {
		t.Errorf("an empty key and a tombstone became %#v and %#v, %v", r.Key, r.Value, err)
	}
}
