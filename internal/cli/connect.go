package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"kwhere/internal/cluster"
	"kwhere/internal/config"
	"kwhere/internal/serde/registry"
	"kwhere/themes"
)

var errNoCluster = usageErrorf(
	"no cluster given: use -b host:9092, -z host:2181/kafka, -F client.properties or -c name, or try 'kwhere demo'")

// settings resolves the flags, once.
func (e *env) settings(ctx context.Context) (config.Settings, error) {
	if e.resolved == nil {
		settings, err := config.Resolve(ctx, e.flags)
		if err != nil {
			return config.Settings{}, usageErrorf("%w", err)
		}
		for _, dir := range e.flags.LogDirs { // a named cluster's may well be on another machine
			if _, err := os.Stat(dir); errors.Is(err, fs.ErrNotExist) {
				return config.Settings{}, usageErrorf("--log-dir %s does not exist: give one of a broker's log.dirs", dir)
			}
		}
		if err := themes.CheckColor(settings.Color); settings.Color != "" && err != nil {
			e.notef("the color of %s: %v", settings.Name, err)
		}
		for _, note := range settings.Notes {
			e.notef("%s", note)
		}
		e.resolved = &settings
	}
	return *e.resolved, nil
}

// cluster opens the cluster that the flags name, once. Run closes it.
func (e *env) cluster(ctx context.Context) (*cluster.Cluster, error) {
	if e.opened != nil {
		return e.opened, nil
	}
	settings, err := e.settings(ctx)
	if err != nil {
		return nil, err
	}
	if service := cmp.Or(fmt.Sprint(settings.Connect), fmt.Sprint(settings.Registry)); e.brokersOptional && service != "" {
		settings.Name = cmp.Or(settings.Name, service)
	} else if !settings.HasCluster() {
		return nil, errNoCluster
	}
	e.opened, err = cluster.Open(settings)
	if err != nil {
		return nil, usageErrorf("%w", err)
	}
	e.delays = watchDelays(e.opened.Kafka, e.Streams)
	if len(settings.Kafka.Brokers) == 0 && settings.HasCluster() {
		// Nothing can be done without ZooKeeper, so its failure is the only error to report.
		chroot, guessed, err := e.opened.ZooKeeper.Chroot(ctx)
		if err != nil {
			return nil, err
		}
		if guessed {
			e.notef("no Kafka at ZooKeeper's root; using the chroot %s", chroot)
		}
	}
	return e.opened, nil
}

// registry returns the Schema Registry that the flags name, or nil.
func (e *env) registry(ctx context.Context) (*registry.Client, error) {
	settings, err := e.settings(ctx)
	if err != nil {
		return nil, err
	}
	client, err := cluster.OpenRegistry(settings)
	if err != nil {
		return nil, usageErrorf("--registry: %w", err)
	}
	return client, nil
}
