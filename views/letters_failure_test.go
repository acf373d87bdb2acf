package views

import (
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
)

func TestAFailedReadOfDeadLettersSaysHowToRepeatIt(t *testing.T) {
	r := newRecordsRig(t, 1)
	r.Press("B")
	r.WaitFor("0 dead letters", "all read")
	_, err := kadm.NewClient(r.writer).DeleteTopic(t.Context(), "events")
	check(t, err)
	r.Press("r")
	r.WaitFor("Press r to try again.")
	check(t, r.sim.CreateTopic("events", 1, nil))
	r.Press("r")
	r.WaitFor("0 dead letters", "all read")
}
