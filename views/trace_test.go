package views

import (
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"kwhere/internal/demo/sim"
)

func TestTraceOfARecordShowsAGroupPassIt(t *testing.T) {
	r := newRecordsRig(t, 6)
	r.write(kgo.KeyStringRecord("order-42", "paid"))
	commit := func(offset int64) {
		offsets := kadm.Offsets{}
		offsets.AddOffset("events", 0, offset, -1)
		check(t, kadm.NewClient(r.writer).CommitAllOffsets(t.Context(), "billing", offsets))
	}
	commit(0)
	r.Press("m")
	r.WaitFor("paid")
	r.Press("t")
	r.WaitFor("is in events-0 at offset 0", "murmur2 501153024 mod 6 = 0", "--log-dir", "not yet: it is next")
	commit(1)
	r.WaitFor("Group billing has committed past it", "passed by")

	r.Press("enter")
	r.WaitGone("murmur2")
	r.Press("esc")
	r.WaitFor("passed by")
	check(t, r.sim.SetLeader("events", 0, sim.NoLeader))
	r.WaitFor("stale", "has no leader", "is in events-0 at offset 0")
}

func TestTraceAsksForAKeyAndSearchesAgain(t *testing.T) {
	r := newRecordsRig(t, 6)
	r.write(kgo.KeyStringRecord("other", "v"))
	r.Press("t")
	r.Type("seven")
	r.Press("tab", "right", "right", "enter")
	r.WaitFor("Trace a key in events", "is not")
	r.Press("tab", "ctrl+u")
	r.Type("7")
	r.Press("enter")
	r.WaitFor("No record in events has key 7", "00 00 00 07")

	r.write(&kgo.Record{Key: []byte{0, 0, 0, 7}, Partition: 3})
	r.Press("r")
	r.WaitFor("The newest record with key 7 is in events-3 at offset 0", "tombstone")
}

func TestTraceOfTheDemoFitsASmallTerminal(t *testing.T) {
	t.Parallel()
	screen, _ := exploreDemo(t)
	goTo(screen, "orders")
	screen.Press("t")
	screen.Type("order-42")
	screen.Press("enter")
	shown := screen.WaitFor("The newest record with key order-42", "shipped", "ISR", ".log", "billing", "fraud-check",
		"no proof of processing")
	if strings.Count(shown, ".log") != 3 || strings.Contains(shown, "↑↓") {
		t.Errorf("want three replicas and no scrolling:\n%s", shown)
	}
	screen.Press("w")
	screen.WaitFor("offset 17 is in the batch at byte")
	screen.Press("esc")
	screen.Resize(50, 14)
	screen.WaitFor("↑↓")
	screen.Press("G")
	screen.WaitFor("no proof of processing")
}
