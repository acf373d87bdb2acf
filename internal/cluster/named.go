package cluster

import (
	"context"
	"errors"
	"fmt"

	"kwhere/internal/config"
)

// OpenNamed opens a cluster of the config file beside the one in use. flags are those that hold on every cluster.
func OpenNamed(ctx context.Context, flags config.Flags, name string) (*Cluster, error) {
	if name == "" {
		return nil, errors.New("name a cluster that 'kwhere clusters' lists")
	}
	flags.Cluster = name
	settings, err := config.Resolve(ctx, flags)
	if err != nil {
		return nil, err
	}
	if !settings.HasCluster() {
		return nil, fmt.Errorf("cluster %s has neither brokers nor ZooKeeper", name)
	}
	return Open(settings)
}
