package doctor

import (
	"context"
	"errors"
	"time"

	"kwhere/kafka"
)

// controllerVerdict says whether a controller is active. Without one, the brokers report stale leaders and ISRs.
func (d *diagnosis) controllerVerdict(ctx context.Context, client *kafka.Client) Check {
	start := time.Now()
	attempt, cancel := context.WithTimeout(ctx, d.stepTimeout)
	defer cancel()
	controller, err := client.Controller(attempt)
	none := stageController.failed("No controller is active: leaders and ISRs are stale, no leader can be elected, " +
		"and nothing can be changed.")
	const restoreQuorum = "Bring back a majority of the KRaft controller nodes, and check that the brokers reach them."
	if timedOut(err) {
		// Only a request that is passed on to a KRaft controller hangs at a broker that answers others.
		_, err = client.Brokers(ctx)
		if err == nil {
			d.noteDelays(client)
			silent := d.timeoutVerdict(none.because("The brokers answer, but not a request that they pass on to the controller."), start)
			if silent.Status == Failed {
				return silent.then(restoreQuorum)
			}
			return stageController.unknown("The time ran out before a controller had answered.").outOfTime()
		}
	}
	switch {
	case errors.Is(err, kafka.ErrDenied):
		return stageController.unknown("Whether a controller is active is not known: that takes Describe on the cluster.")
	case err != nil:
		return stageController.unknown("Whether a controller is active is not known.").withError(err)
	case controller.ID == kafka.NoBroker && controller.KRaft:
		return none.because("The quorum has no leader that most of its voters follow.").then(restoreQuorum)
	case controller.ID == kafka.NoBroker:
		return none.then("Check that ZooKeeper runs, and that the brokers reach it.")
	case controller.KRaft:
		return stageController.passed("Node %d is the active KRaft controller.", controller.ID)
	}
	return stageController.passed("Broker %d is the controller.", controller.ID)
}

// unlessStale turns a check that rests on the brokers' metadata into an unknown one, if no controller is known to be active.
// A failed check stands.
func unlessStale(controller, check Check, question string) Check {
	if check.Status == Failed || controller.Status != Failed && !controller.Incomplete() {
		return check
	}
	withdrawn := check.Stage.unknown("%s is not known, since the brokers' view is stale unless a controller is active.", question)
	withdrawn.incomplete = true
	return withdrawn
}
