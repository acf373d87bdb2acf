package doctor

import (
	"context"
	"errors"
	"time"

	"kwhere/kafka"
)

// controllerVerdict comes before any word on leaders and ISRs. Without a controller, brokers repeat what they last heard.
func (e *exam) controllerVerdict(ctx context.Context, client *kafka.Client) Check {
	start := time.Now()
	patient, cancel := context.WithTimeout(ctx, e.patience)
	defer cancel()
	controller, err := client.Controller(patient)
	none := stageController.failed("No controller is active: leaders and ISRs are stale, no leader can be elected, and nothing can be changed.")
	const restoreQuorum = "Bring back a majority of the KRaft controller nodes, and check that the brokers reach them."
	if timedOut(err) {
		// Only a request that is passed on to a KRaft controller hangs at a broker that answers others.
		_, err = client.Brokers(ctx)
		if err == nil {
			e.noteDelays(client)
			silent := e.silence(none.because("The brokers answer, but not a request that they pass on to the controller."), start)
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
		return stageController.unknown("Whether a controller is active is not known.").citing(err)
	case controller.ID == kafka.NoBroker && controller.KRaft:
		return none.because("The quorum has no leader that most of its voters follow.").then(restoreQuorum)
	case controller.ID == kafka.NoBroker:
		return none.then("Check that ZooKeeper runs, and that the brokers reach it.")
	case controller.KRaft:
		return stageController.passed("Node %d is the active KRaft controller.", controller.ID)
	}
	return stageController.passed("Broker %d is the controller.", controller.ID)
}

// unlessStale withdraws good news that rests on the brokers' metadata, if no controller is known to keep that current.
func unlessStale(controller, check Check, question string) Check {
	if check.Status == Failed || controller.Status != Failed && !controller.Incomplete() {
		return check
	}
	withdrawn := check.Stage.unknown("%s is not known, since the brokers' view is stale unless a controller is active.", question)
	withdrawn.incomplete = true
	return withdrawn
}
