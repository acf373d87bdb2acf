package views

import (
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"kwhere/internal/demo/sim"
)

func TestAnExportSaysWhatItsScreenCouldNotRead(t *testing.T) {
	r := newRecordsRig(t, 2)
	r.write(&kgo.Record{Key: []byte("order-1"), Value: []byte("paid")})
	check(t, r.sim.SetLeader("events", 1, sim.NoLeader))
	r.WaitFor("1 offline")
	exported := func(caveat string) {
		t.Helper()
		r.Press("ctrl+e")
		r.WaitFor("─ Export ─", "│ ! "+caveat)
		r.Press("esc")
	}
	r.Press("m")
	r.WaitFor("order-1", "incomplete")
	exported("incomplete: events-1 was not read")
	r.Press("H")
	r.WaitFor("1 version", "versions may be missing")
	exported("versions may be missing: events-1 was not read")
	r.Press("esc")
	r.WaitFor("order-1", "events-0 offset 0")
	r.Press("K")
	r.WaitFor("the newest record of 1 key", "paid")
	exported("incomplete: events-1 was not read")
	r.Press("*")
	r.WaitFor("1 hit", "incomplete")
	exported("there may be more hits: not everything could be searched")
}

func TestLatestWithoutAKeySaysOnceWhatWasNotRead(t *testing.T) {
	r := newRecordsRig(t, 2)
	r.write(&kgo.Record{Value: []byte("no key")})
	check(t, r.sim.SetLeader("events", 1, sim.NoLeader))
	r.WaitFor("1 offline")
	r.Press("K")
	r.WaitFor("the newest record of 0 keys", "s seek")
	if frame := r.WaitGone("loading"); strings.Count(frame, "was not read") != 1 {
		t.Error(frame)
	}
}
