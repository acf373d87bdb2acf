package views

import (
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"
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
