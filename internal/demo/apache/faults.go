package apache

import (
	"context"
	"errors"
)

var errNoZooKeeper = errors.New("a KRaft cluster has no ZooKeeper")

// Kill ends a broker as a crash would. The others notice after about six seconds.
func (c *Cluster) Kill(broker int) error {
	s, err := c.broker(broker)
	if err != nil {
		return err
	}
	s.current().kill()
	return nil
}

// Stop shuts a broker down cleanly, so that it hands over its partitions first. Under KRaft that needs
// a majority of the nodes: use Kill for the last one. On Windows, Stop is Kill.
func (c *Cluster) Stop(ctx context.Context, broker int) error {
	s, err := c.broker(broker)
	if err != nil {
		return err
	}
	return s.stop(ctx)
}

// Restart stops a broker if it runs, starts it, and waits until the running brokers know each other.
// Under KRaft that needs a majority of the nodes: use Revive after killing more than one.
func (c *Cluster) Restart(ctx context.Context, broker int) error {
	if err := c.Stop(ctx, broker); err != nil {
		return err
	}
	return c.startBrokers(ctx, c.brokers[broker-1:broker])
}

// Freeze suspends a broker: its connections stay open, and nothing is answered. Windows cannot do this.
func (c *Cluster) Freeze(broker int) error {
	s, err := c.broker(broker)
	if err != nil {
		return err
	}
	return s.freeze()
}

// Thaw lets a frozen broker go on.
func (c *Cluster) Thaw(broker int) error {
	s, err := c.broker(broker)
	if err != nil {
		return err
	}
	return s.thaw()
}

// StopZooKeeper ends ZooKeeper. It keeps its data, and so its sessions: to expire one, use FreezeZooKeeper.
func (c *Cluster) StopZooKeeper() error {
	if c.zooKeeper == nil {
		return errNoZooKeeper
	}
	c.zooKeeper.current().kill()
	return nil
}

// StartZooKeeper starts ZooKeeper unless it runs, and waits until it answers.
func (c *Cluster) StartZooKeeper(ctx context.Context) error {
	if err := c.ThawZooKeeper(); err != nil {
		return err
	}
	if err := c.zooKeeper.launch(); err != nil {
		return err
	}
	return await(ctx, c.zooKeeper, []*server{c.zooKeeper}, c.zooKeeperServes)
}

// FreezeZooKeeper suspends ZooKeeper. Sessions that run out meanwhile expire when it is thawed.
func (c *Cluster) FreezeZooKeeper() error {
	if c.zooKeeper == nil {
		return errNoZooKeeper
	}
	return c.zooKeeper.freeze()
}

// ThawZooKeeper lets a frozen ZooKeeper go on.
func (c *Cluster) ThawZooKeeper() error {
	if c.zooKeeper == nil {
		return errNoZooKeeper
	}
	return c.zooKeeper.thaw()
}

// Revive thaws what is frozen, starts what is down, and waits until all brokers know each other.
// Replicas may still be catching up when it returns.
func (c *Cluster) Revive(ctx context.Context) error {
	if c.zooKeeper != nil {
		if err := c.StartZooKeeper(ctx); err != nil {
			return err
		}
	}
	return c.startBrokers(ctx, c.brokers)
}

func (c *Cluster) startBrokers(ctx context.Context, brokers []*server) error {
	for _, s := range brokers {
		if err := s.thaw(); err != nil {
			return err
		}
		if err := c.awaitOldSession(ctx, s); err != nil {
			return err
		}
		if err := s.launch(); err != nil {
			return err
		}
	}
	return c.awaitBrokers(ctx, brokers)
}

// Awake reports whether a broker runs and is not frozen.
func (c *Cluster) Awake(broker int) bool {
	s, err := c.broker(broker)
	return err == nil && s.awake()
}
