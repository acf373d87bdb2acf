package cluster

import (
	"context"
	"errors"
	"fmt"

	"kwhere/kafka"
)

// ErrNoController says why the brokers' answers cannot be trusted: only a controller tells them that a broker has died.
var ErrNoController = errors.New("no controller is active, so leaders and ISRs are stale")

// Controller finds the active controller, in ZooKeeper if the brokers cannot tell.
func (c *Cluster) Controller(ctx context.Context) (kafka.Controller, error) {
	controller, err := c.Kafka.Controller(ctx)
	if err != nil && c.ZooKeeper != nil {
		if stored, zkErr := c.ZooKeeper.Topology(ctx); zkErr == nil {
			return kafka.Controller{ID: stored.Controller.ID, KRaft: stored.Controller.KRaft}, nil
		}
	}
	return controller, err
}

// Staleness says why the leaders and ISRs of an overview may be out of date, or is nil.
func (c *Cluster) Staleness(ctx context.Context, overview Overview) error {
	if overview.BrokersErr != nil {
		return overview.Caveat()
	}
	controller, err := c.controllerOf(ctx, overview)
	if _, refused := errors.AsType[*kafka.Error](err); refused {
		return nil // few users may describe the quorum, and a refusal shows that a controller node is up
	}
	if err != nil {
		return fmt.Errorf("cannot tell whether a controller keeps leaders and ISRs up to date: %w", err)
	}
	return MissingController(controller)
}

func (c *Cluster) controllerOf(ctx context.Context, overview Overview) (kafka.Controller, error) {
	if overview.readIn == 0 {
		return c.Kafka.Controller(ctx)
	}
	return c.Kafka.ControllerOf(ctx, overview.Topology, overview.readIn)
}

// MissingController returns an error that matches [ErrNoController], or nil. It takes a controller that was read without an error.
func MissingController(controller kafka.Controller) error {
	switch {
	case controller.ID != kafka.NoBroker:
		return nil
	case controller.KRaft:
		return fmt.Errorf("%w: most KRaft controller nodes must be up, and within the brokers' reach", ErrNoController)
	}
	return fmt.Errorf("%w: the brokers need ZooKeeper to elect one", ErrNoController)
}
