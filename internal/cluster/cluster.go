// Package cluster joins what the brokers and ZooKeeper say of one cluster.
// Screens and subcommands both read through it, so they give the same answers.
package cluster

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"kwhere/internal/config"
	"kwhere/internal/serde/registry"
	"kwhere/kafka"
	"kwhere/zkmeta"
)

// Cluster holds the connections to one cluster.
type Cluster struct {
	Settings config.Settings
	Kafka    *kafka.Client
	// ZooKeeper is nil unless one was given.
	ZooKeeper *zkmeta.Client
}

// Open returns at once; connections are made as they are needed.
func Open(settings config.Settings) (*Cluster, error) {
	c := &Cluster{Settings: settings}
	kafkaConfig := settings.Kafka
	if settings.ZooKeeper.Connect != "" {
		var err error
		c.ZooKeeper, err = zkmeta.Open(settings.ZooKeeper)
		if err != nil {
			return nil, err
		}
		if len(kafkaConfig.Brokers) == 0 {
			kafkaConfig.Discover = c.discover
		}
	}
	c.Kafka = kafka.NewClient(kafkaConfig)
	return c, nil
}

// Close ends all connections.
func (c *Cluster) Close() {
	c.Kafka.Close()
	if c.ZooKeeper != nil {
		c.ZooKeeper.Close()
	}
}

// OpenRegistry returns the Schema Registry of the settings, or nil if they name none.
// It needs no cluster, since records on disk are decoded too.
func OpenRegistry(settings config.Settings) (*registry.Client, error) {
	if settings.Registry.URL == "" {
		return nil, nil
	}
	return registry.New(settings.Registry)
}

func (c *Cluster) discover(ctx context.Context) ([]string, error) {
	brokers, err := c.ZooKeeper.Brokers(ctx)
	if err != nil {
		return nil, err
	}
	_ = c.Settings.RememberBrokers(brokers) // reading must work where the config folder cannot be written
	return ListenerAddrs(brokers, c.Settings)
}

// LearnBrokers asks ZooKeeper for the brokers of a cluster that has just been saved, if the settings need to remember them.
func LearnBrokers(ctx context.Context, settings config.Settings) error {
	if !settings.RemembersBrokers() {
		return nil
	}
	client, err := zkmeta.Open(settings.ZooKeeper)
	if err != nil {
		return err
	}
	defer client.Close()
	brokers, err := client.Brokers(ctx)
	if err != nil {
		return err
	}
	return settings.RememberBrokers(brokers)
}

// ListenerAddrs returns the registered addresses that fit the settings: every
// broker's first such listener, then every broker's second, and so on. A broker
// then tells of the others on the listener through which it was asked.
func ListenerAddrs(brokers []zkmeta.Broker, settings config.Settings) ([]string, error) {
	if len(brokers) == 0 {
		return nil, errors.New("no broker is registered in ZooKeeper: all are down")
	}
	var ranks [][]string
	var offered []string
	for _, broker := range brokers {
		for rank, endpoint := range matchingEndpoints(broker, settings) {
			if rank == len(ranks) {
				ranks = append(ranks, nil)
			}
			ranks[rank] = append(ranks[rank], endpoint.Addr())
		}
		for _, endpoint := range broker.Endpoints {
			if name := fmt.Sprintf("%s (%s)", endpoint.Listener, endpoint.Protocol); !slices.Contains(offered, name) {
				offered = append(offered, name)
			}
		}
	}
	switch {
	case len(ranks) > 0:
		return slices.Concat(ranks...), nil
	case settings.Listener != "":
		return nil, fmt.Errorf("no broker has a listener named %s: --listener can be %s", settings.Listener, strings.Join(offered, ", "))
	}
	return nil, fmt.Errorf("no broker has a %s listener, only %s: set security.protocol with -F or -X",
		settings.SecurityProtocol, strings.Join(offered, ", "))
}

func matchingEndpoints(broker zkmeta.Broker, settings config.Settings) []zkmeta.Endpoint {
	return slices.DeleteFunc(slices.Clone(broker.Endpoints), func(e zkmeta.Endpoint) bool {
		if settings.Listener != "" {
			return !strings.EqualFold(e.Listener, settings.Listener)
		}
		return e.Protocol != settings.SecurityProtocol
	})
}
