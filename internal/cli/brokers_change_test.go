package cli

import (
	"errors"
	"strings"
	"testing"
)

func TestBrokersAreDrainedBalancedAndElectedWithTheirExitCodes(t *testing.T) {
	t.Parallel()
	c, connect := simulateTopic(t, 3)
	if err := errors.Join(c.SetReplicas("t", 0, 1, 2), c.SetReplicas("t", 1, 1, 2), c.SetReplicas("t", 2, 1, 2, 3)); err != nil {
		t.Fatal(err)
	}
	for _, step := range []struct {
		line   string
		exit   int
		phrase string
	}{
		{"drain", exitUsage, "ID is missing"},
		{"drain one", exitUsage, "not a broker's id"},
		{"drain 1 --topic=", exitUsage, "--topic is empty"},
		{"elect --topic=t,", exitUsage, "--topic is empty"},
		{"balance --throttle=", exitUsage, "--throttle is empty"},
		{"balance --throttle=fast", exitUsage, "not a rate"},
		{"moves --throttle=none", exitUsage, "give a rate"},
		{"drain 1 --yes", exitFailed, "cannot be drained"},
		{"drain 1 --partly", exitUsage, "add --yes"},
		{"drain 1 --partly --yes --read-only", exitFailed, "read-only"},
		{"drain 1 --partly --dry-run --throttle none", exitDone, "with no throttle"},
		{"drain 1 --partly --yes", exitPartial, "incomplete: still on broker 1: t-2"},
		{"elect --yes", exitDone, "Handed "},
		{"elect", exitDone, "lead already"},
		{"balance --yes", exitDone, "The throttle is cleared."},
		{"balance", exitDone, "as even as"},
		{"moves", exitDone, "no partition of any topic is moving"},
		{"moves --watch", exitDone, "No partition of any topic is moving."},
		{"drain 1 --cancel", exitDone, "There is no move to cancel."},
	} {
		run(t, "", append(strings.Fields("brokers "+step.line), connect)...).expect(t, step.exit, step.phrase)
	}
	if err := errors.Join(c.SetReplicas("t", 0, 9, 2), c.SetReplicas("t", 1, 1, 2), c.SetLeader("t", 1, 2)); err != nil {
		t.Fatal(err)
	}
	run(t, "", "brokers", "elect", "--yes", connect).expect(t, exitPartial, "Handed ", "incomplete: the preferred leader of t-0 is down")
}
