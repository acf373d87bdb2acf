package live

import (
	"context"
	"errors"
	"time"

	"kwhere/internal/cluster"
	"kwhere/kafka"
)

var errControllerPending = errors.New("the controller has not answered yet")

type controllerAnswer struct {
	controller kafka.Controller
	err        error
}

// readController asks for the controller, and waits only briefly. Finding that there is none takes seconds,
// so the request may outlast this poll. The state then keeps the last answer, and a later poll picks up the new one.
func (c *Cluster) readController(ctx context.Context, state *State) {
	if c.controllerAnswer == nil {
		answer := make(chan controllerAnswer, 1)
		c.controllerAnswer = answer
		go func() {
			controller, err := c.Kafka.Controller(ctx)
			answer <- controllerAnswer{controller, err}
		}()
	}
	select {
	case got := <-c.controllerAnswer:
		state.Controller, state.ControllerErr, c.controllerAnswer = got.controller, got.err, nil
	case <-time.After(detailsTimeout):
	}
}

// NoController says that leaders and ISRs are stale for lack of a controller, or is nil.
func (s State) NoController() error {
	if s.ControllerErr != nil || s.BrokersErr != nil {
		return nil
	}
	return cluster.MissingController(s.Controller)
}
