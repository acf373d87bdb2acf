package views

import (
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kwhere/internal/demo/sim"
)

func TestUnreadCommitsDoNotPassForNone(t *testing.T) {
	t.Parallel()
	simulated, settings := simulate(t, sim.Options{})
	check(t, simulated.CreateTopic("orders", 1, nil))
	offsets := kadm.Offsets{}
	offsets.AddOffset("orders", 0, 0, -1)
	check(t, kadm.NewClient((&recordsRig{t: t, sim: simulated}).producer()).CommitAllOffsets(t.Context(), "idle", offsets))
	joinGroup(t, simulated, "first")
	simulated.Kafka.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.OffsetFetch}, Err: kerr.UnknownServerError, Count: -1})

	screen, x := explore(t, settings)
	screen.WaitFor("READ BY may lack a group", "orders 1 3 0/s")
	screen.Press("o")
	screen.WaitFor("groups that read orders", "incomplete")
	showGroup(x, "idle")
	if shown := screen.WaitFor("Its commits are not known"); strings.Contains(shown, "committed none") {
		t.Error(shown)
	}
}
