package cluster

import (
	"context"

	"kwhere/internal/config"
)

// Probe tries settings on connections of its own: first ZooKeeper, if there is one, and then any broker.
func Probe(ctx context.Context, settings config.Settings) error {
	c, err := Open(settings)
	if err != nil {
		return err
	}
	defer c.Close()
	if c.ZooKeeper != nil {
		if _, _, err := c.ZooKeeper.Chroot(ctx); err != nil {
			return err
		}
	}
	_, err = c.Kafka.Brokers(ctx)
	return err
}
