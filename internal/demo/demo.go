// Package demo starts a throw-away cluster, simulated or real, with topics,
// producers and consumer groups that give every screen something to show.
package demo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"

	"kwhere/internal/demo/apache"
)

// Options choose the cluster.
type Options struct {
	Kafka    string    // a version of Apache Kafka, such as "3.9"; empty for the simulation
	Topics   int       // further empty topics, of 10 partitions each
	Progress io.Writer // gets a line for each slow step; may be nil
}

// Cluster is a running demo.
type Cluster struct {
	Brokers   []string // host:port
	ZooKeeper string   // host:port/chroot; empty under KRaft
	LogDirs   []string // one for each broker
	Connect   string   // a worker's URL; empty on real Kafka
	Simulated bool

	stop func() error
}

// Start returns once the topics hold their history and the clients have been
// started. The context bounds only the start; the demo runs until Close.
func Start(ctx context.Context, opts Options) (*Cluster, error) {
	if opts.Topics < 0 {
		return nil, fmt.Errorf("the number of extra topics cannot be negative: %d", opts.Topics)
	}
	if opts.Progress == nil {
		opts.Progress = io.Discard
	}
	if opts.Kafka == "" {
		return startSimulated(ctx, opts)
	}
	return startReal(ctx, opts)
}

// Close stops the clients and the cluster, and removes its files. It may be
// called more than once.
func (c *Cluster) Close() error { return c.stop() }

func stopInTurn(workload *Workload, servers ...io.Closer) func() error {
	return sync.OnceValue(func() (err error) {
		workload.Close()
		for _, server := range servers {
			err = errors.Join(err, server.Close())
		}
		return err
	})
}

func startReal(ctx context.Context, opts Options) (*Cluster, error) {
	kafka, err := apache.Start(ctx, apache.Options{Version: opts.Kafka, Progress: opts.Progress})
	if err != nil {
		return nil, err
	}
	fmt.Fprintln(opts.Progress, "Creating topics and an hour of history")
	workload, err := StartWorkload(ctx, kafka.Brokers, "")
	if err != nil {
		return nil, errors.Join(err, kafka.Close())
	}
	c := &Cluster{Brokers: kafka.Brokers, ZooKeeper: kafka.ZooKeeper, LogDirs: kafka.LogDirs, stop: stopInTurn(workload, kafka)}
	if err := workload.createEmptyTopics(ctx, opts.Topics, opts.Progress); err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
}
