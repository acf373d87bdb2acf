package cluster

import (
	"context"

	"kwhere/internal/config"
)

// Probe tries settings on connections of its own: first ZooKeeper, if there is one, and then any broker.
// It returns the chroot if the settings name none, and Kafka was found under one.
func Probe(ctx context.Context, settings config.Settings) (foundChroot string, _ error) {
	c, err := Open(settings)
	if err != nil {
		return "", err
	}
	defer c.Close()
	if c.ZooKeeper != nil {
		chroot, guessed, err := c.ZooKeeper.Chroot(ctx)
		if err != nil {
			return "", err
		}
		if guessed {
			foundChroot = chroot
		}
	}
	_, err = c.Kafka.Brokers(ctx)
	return foundChroot, err
}
