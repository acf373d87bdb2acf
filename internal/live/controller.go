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

// readController asks for the controller, and waits only briefly. That there is none shows in seconds of silence,
// so a question can outlast its poll: the state keeps the last answer until a later poll finds the next.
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
	case <-time.After(detailsPatience):
	}
}

// NoController says that leaders and ISRs are stale for lack of a controller, or is nil.
func (s State) NoController() error {
	if s.ControllerErr != nil || s.BrokersErr != nil {
		return nil
	}
	return cluster.MissingController(s.Controller)
}
