// Package apache runs a throw-away cluster of real Apache Kafka on loopback, for the demo and the tests.
// It needs Java, and Maven the first time. Versions before 4 run with ZooKeeper, later ones with KRaft.
// No process and no file of a cluster outlives the program that started it, however that ends.
package apache

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"
)

// Options describes a cluster. The zero value gives three brokers with ZooKeeper.
type Options struct {
	Version  string    // a line such as "3.9" or "4.4", or an exact version
	Brokers  int       // 3 if zero
	Progress io.Writer // gets a line for each slow step

	// FullSpeed gives the brokers the optimising compiler and a larger heap, for benchmarks.
	// They then take more processor time to start.
	FullSpeed bool

	Properties          map[string]string // for every broker; these win over ours
	ZooKeeperProperties map[string]string
	JVMFlags            []string // for every broker
	ZooKeeperJVMFlags   []string
	ClassPath           []string // further folders or jars, for the plugins that Properties name

	// Listeners are opened on free ports, beside PLAINTEXT. Cluster.Addresses tells where.
	Listeners []Listener

	// Advertise is called once for each broker with the address of its PLAINTEXT listener, and returns
	// the one that clients are told, such as a proxy's. Brokers then replicate over a listener of their own.
	Advertise func(broker int, address string) string
}

// Listener is a further port on each broker.
type Listener struct {
	Name     string // in upper case
	Protocol string // PLAINTEXT, SSL, SASL_PLAINTEXT or SASL_SSL
	// Advertised, if set, is the host:port that clients are told. It suits a cluster of one broker.
	Advertised string
}

// Cluster is a running cluster. Its brokers have the ids 1 to n, and the racks a, b and c in turn.
// Its methods may be called from several goroutines.
type Cluster struct {
	*Release

	Brokers   []string // host:port of each broker's PLAINTEXT listener, in the order of their ids
	ZooKeeper string   // host:port/chroot; empty under KRaft
	LogDirs   []string // one for each broker

	options   Options
	sandbox   *sandbox
	addresses map[string][]string // by listener
	brokers   []*server
	zooKeeper *server // nil under KRaft
	closeOnce func() error
}

// Start returns once every broker serves requests and knows the others. The context bounds only the start;
// the cluster runs until Close. If Java or the jars cannot be had, the error is an ErrUnavailable.
func Start(ctx context.Context, options Options) (*Cluster, error) {
	options.Brokers = cmp.Or(options.Brokers, 3)
	if options.Brokers < 0 {
		return nil, fmt.Errorf("a cluster cannot have %d brokers", options.Brokers)
	}
	if options.Progress == nil {
		options.Progress = io.Discard
	}
	release, err := Install(ctx, cmp.Or(options.Version, ZooKeeperVersion), options.Progress)
	if err != nil {
		return nil, err
	}
	box, err := newSandbox(os.TempDir())
	if err != nil {
		return nil, err
	}
	c := &Cluster{Release: release, options: options, sandbox: box, addresses: map[string][]string{}}
	c.closeOnce = sync.OnceValue(c.shutDown)
	if err := c.boot(ctx); err != nil {
		return nil, errors.Join(fmt.Errorf("starting Kafka %s: %w", c.version, err), c.Close())
	}
	return c, nil
}

// Addresses returns each broker's host:port for one of Options.Listeners.
func (c *Cluster) Addresses(listener string) []string { return c.addresses[listener] }

// Log returns what a broker has logged: its warnings and errors.
func (c *Cluster) Log(broker int) string {
	s, err := c.broker(broker)
	if err != nil {
		return err.Error()
	}
	return s.current().log()
}

// Close kills the cluster and removes its data. It may be called more than once.
func (c *Cluster) Close() error { return c.closeOnce() }

func (c *Cluster) shutDown() error {
	for _, s := range c.servers() {
		s.current().kill()
	}
	return c.sandbox.close()
}

func (c *Cluster) boot(ctx context.Context) error {
	mode := "KRaft"
	if !c.version.kraft() {
		mode = "ZooKeeper"
		if err := c.addZooKeeper(); err != nil {
			return err
		}
	}
	fmt.Fprintf(c.options.Progress, "Starting Kafka %s with %s\n", c.version, mode)
	if err := c.addBrokers(); err != nil {
		return err
	}
	if c.version.kraft() {
		if err := c.formatStorage(ctx); err != nil {
			return err
		}
	}
	if err := c.Revive(ctx); err != nil {
		return err
	}
	if err := c.buildArchive(ctx); err != nil && ctx.Err() == nil {
		fmt.Fprintf(c.options.Progress, "Going on without: %v\n", err)
	}
	return ctx.Err()
}

func (c *Cluster) addZooKeeper() error {
	address, err := FreeAddress()
	if err != nil {
		return err
	}
	c.ZooKeeper = address + chroot
	flags := append([]string{"-Dzookeeper.jmx.log4j.disable=true"}, c.options.ZooKeeperJVMFlags...)
	c.zooKeeper = c.newServer("zookeeper", address, "org.apache.zookeeper.server.ZooKeeperServerMain", flags)
	return c.zooKeeperProperties().write(c.zooKeeper.configPath)
}

func (c *Cluster) addBrokers() (err error) {
	for _, l := range c.listeners() {
		c.addresses[l.Name], err = freeAddresses(c.options.Brokers)
		if err != nil {
			return err
		}
	}
	c.Brokers = c.addresses[clientListener]
	for i, address := range c.Brokers {
		flags := c.options.JVMFlags
		if i == 0 {
			flags = append(c.recordingFlags(), flags...)
		}
		s := c.newServer(fmt.Sprintf("broker-%d", i+1), address, "kafka.Kafka", flags)
		s.id = i + 1
		c.brokers = append(c.brokers, s)
		c.LogDirs = append(c.LogDirs, filepath.Join(c.sandbox.dir, s.name))
		if err := c.brokerProperties(s.id).write(s.configPath); err != nil {
			return err
		}
	}
	return nil
}

func (c *Cluster) servers() []*server {
	if c.zooKeeper == nil {
		return c.brokers
	}
	return append([]*server{c.zooKeeper}, c.brokers...)
}

func (c *Cluster) broker(id int) (*server, error) {
	if id < 1 || id > len(c.brokers) {
		return nil, fmt.Errorf("there is no broker %d: the ids are 1 to %d", id, len(c.brokers))
	}
	return c.brokers[id-1], nil
}
