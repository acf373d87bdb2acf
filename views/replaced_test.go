package views

import (
	"fmt"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"kwhere/internal/demo/sim"
)

func (r *recordsRig) writeNumbered(name string, n int) {
	for i := range n {
		r.write(kgo.StringRecord(fmt.Sprint(name, "-", i)))
	}
}

// recreate replaces the topic by one with n records.
func (r *recordsRig) recreate(n int) {
	_, err := kadm.NewClient(r.writer).DeleteTopic(r.t.Context(), "events")
	check(r.t, err)
	check(r.t, r.sim.CreateTopic("events", 1, nil))
	r.writer = r.producer()
	r.writeNumbered("new", n)
	check(r.t, r.sim.Sync(r.t.Context()))
}

func TestARecordOfAReplacedLogIsNotSwappedForAnother(t *testing.T) {
	for _, written := range []int{1, 5} {
		t.Run(fmt.Sprint(written), func(t *testing.T) {
			r := newRecordsRig(t, 1)
			r.writeNumbered("old", 3)
			r.Press("m")
			r.WaitFor("old-2")
			r.Press("enter")
			r.recreate(written)
			r.enter("d", "string")
			r.WaitFor("no longer holds the records shown", "old-2")
			r.Press("t")
			r.WaitFor(map[int]string{1: "had this record", 5: "was used again"}[written])
		})
	}
}

func TestAnOpenRecordThatHasExpiredIsClosed(t *testing.T) {
	r := newRecordsRig(t, 1)
	r.writeNumbered("old", 3)
	r.Press("m")
	r.WaitFor("old-2")
	r.Press("up", "enter")
	r.WaitGone("old-2")
	check(t, r.sim.Kafka.DeleteRecords("events", 0, 2))
	r.enter("d", "string")
	r.WaitFor("old-2", "OFFSET", "enter open")
}

func TestPagingOnDiskDoesNotJoinTwoLogs(t *testing.T) {
	t.Parallel()
	simulated, settings := simulate(t, sim.Options{LogDirs: true})
	check(t, simulated.CreateTopic("events", 1, nil))
	r := &recordsRig{t: t, sim: simulated}
	r.writer = r.producer()
	r.writeNumbered("old", 3)
	check(t, simulated.Sync(t.Context()))
	r.Driver, _ = explore(t, settings)
	r.WaitFor("events")
	r.Press("L")
	r.WaitFor("end offset")
	r.Press("m")
	r.WaitFor("old-2")
	r.recreate(6)
	r.Press("down")
	if screen := r.WaitFor("no longer holds the records shown"); strings.Contains(screen, "new-") {
		t.Error(screen)
	}
}

func TestTheOutcomeOfAMoveIsToldOnce(t *testing.T) {
	r := newRecordsRig(t, 1)
	check(t, r.sim.SetReplicas("events", 0, 1))
	r.Press("R", "ctrl+u")
	r.Type("2")
	r.Press("enter")
	r.WaitFor("go ahead")
	r.Press("y")
	r.WaitFor("nothing is moving", "are in place")
	r.Press("esc", "W")
	r.WaitFor("nothing is moving")
	r.WaitGone("are in place")
}
