package views

import (
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"kwhere/internal/serde"
)

func TestSendAgainEditsTheRecordAsItWasDecoded(t *testing.T) {
	r := newRecordsRig(t, 1)
	r.write(&kgo.Record{Key: []byte("k"), Value: []byte("AAAA")})
	r.Press("P")
	r.Type("half-typed")
	r.Press("esc", "esc", "m")
	r.WaitFor("k AAAA")
	r.enter("d", "int")
	r.WaitFor("k 1094795585")
	r.Press("e")
	r.WaitFor("▸ value 1094795585", "^t int", "a copy of offset 0 in partition 0")
	r.Press("backspace")
	r.WaitGone("a copy of")
	r.Press("up")
	r.WaitFor("key half-typed")
}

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
