// Package sim runs a Kafka cluster inside the process: three brokers on
// loopback ports, and a ZooKeeper that mirrors them.
//
// kfake stores the records and runs groups and transactions. It knows nothing
// of replicas, racks or ZooKeeper, so this package keeps those itself and
// amends kfake's answers on their way out of each connection.
package sim

import (
	"errors"
	"fmt"
	"net"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"

	"kwhere/internal/demo/zkserver"
)

// What every simulated cluster has in common. Its brokers are 1, 2 and 3, in
// racks a, b and c.
const (
	ClusterID  = "kwhere-simulated-clusw"
	Controller = 3
	Chroot     = "/kafka"

	brokerCount = 3
)

// Options say what a cluster has beyond three empty brokers and ZooKeeper.
type Options struct {
	// EmptyTopics adds topics of 10 partitions: topic-00000 and so on.
	EmptyTopics int
	// LogDirs keeps a log directory for each broker in a temporary folder,
	// and applies retention. The copying shows as Fetch requests.
	LogDirs bool
	// ConsumerOffsets keeps a __consumer_offsets topic that follows the
	// groups, and a __transaction_state for the transactions that commit offsets.
	// The writing shows as Produce requests.
	ConsumerOffsets bool
	// Kafka is passed on to kfake, for SASL users, ACLs or older versions.
	// The number of brokers, their listeners and TLS cannot be set.
	Kafka []kfake.Opt
}

// Cluster is a running simulated cluster. Its methods are safe for concurrent
// use.
type Cluster struct {
	Brokers   []string // host:port of brokers 1, 2 and 3
	ZooKeeper string   // host:port/kafka
	LogDirs   []string // of brokers 1, 2 and 3, with Options.LogDirs

	// Kafka and ZK are for injecting faults. Kafka's methods block for ever
	// after Close.
	Kafka *kfake.Cluster
	ZK    *zkserver.Server

	listeners []*listener
	syncer    *syncer       // nil if it would have nothing to do
	changed   chan struct{} // wakes the syncer
	// transactions has a lock of its own, which is taken before the cluster's.
	transactions transactions

	mu            sync.Mutex
	closed        bool
	topics        map[string]*topic
	topicsByID    map[[16]byte]*topic
	onDisk        map[string]*topic            // nil without Options.LogDirs
	groups        map[string]*groupInfo        // nil without Options.ConsumerOffsets
	brokerConfigs map[string]map[string]string // by broker id; "" for all brokers
	acls          map[string][]aclEntry        // by znode
}

// Start returns a cluster that is ready for clients.
func Start(opts Options) (*Cluster, error) {
	c := &Cluster{
		changed:       make(chan struct{}, 1),
		topics:        map[string]*topic{},
		topicsByID:    map[[16]byte]*topic{},
		brokerConfigs: map[string]map[string]string{},
		acls:          map[string][]aclEntry{},
		transactions: transactions{
			open: map[string]*openTransaction{}, sequences: map[sequenceKey]int32{}, committed: map[string]bool{},
		},
	}
	if err := c.start(opts); err != nil {
		return nil, errors.Join(fmt.Errorf("start the simulated cluster: %w", err), c.Close())
	}
	return c, nil
}

func (c *Cluster) start(opts Options) (err error) {
	c.ZK, err = zkserver.Start()
	if err != nil {
		return err
	}
	c.ZooKeeper = c.ZK.Addr() + Chroot
	empty := make([]string, max(opts.EmptyTopics, 0))
	for i := range empty {
		empty[i] = fmt.Sprintf("topic-%05d", i)
	}
	if err := c.startKafka(append([]kfake.Opt{kfake.SeedTopics(10, empty...)}, opts.Kafka...)); err != nil {
		return err
	}
	c.publishCluster()
	c.publishBrokers()
	c.mu.Lock()
	for _, name := range empty {
		c.refresh(name, nil)
	}
	c.mu.Unlock()
	if opts.LogDirs || opts.ConsumerOffsets {
		return c.startSyncer(opts)
	}
	return nil
}

// startKafka numbers the brokers from 1. kfake counts from 0, so it starts
// with one broker too many, which is then removed.
func (c *Cluster) startKafka(extra []kfake.Opt) (err error) {
	var listeners []*listener
	opts := append([]kfake.Opt{
		kfake.ClusterID(ClusterID),
		kfake.DefaultNumPartitions(1),
		kfake.GroupMinSessionTimeout(100 * time.Millisecond),
		kfake.BrokerConfigs(storageConfigs()),
	}, extra...)
	opts = append(opts, kfake.NumBrokers(brokerCount+1), kfake.ListenFn(func(_, _ string) (net.Listener, error) {
		l, err := listen(c, int32(len(listeners)))
		if err != nil {
			return nil, err
		}
		listeners = append(listeners, l)
		return l, nil
	}))
	c.mu.Lock() // holds back any client that finds a port early
	defer c.mu.Unlock()
	c.Kafka, err = kfake.NewCluster(opts...)
	if err != nil {
		return err
	}
	c.listeners = listeners[1:]
	for _, l := range c.listeners {
		c.Brokers = append(c.Brokers, l.Addr().String())
	}
	return c.Kafka.RemoveNode(0)
}

var errClosed = errors.New("the simulated cluster is closed")

// locked runs fn unless the cluster is closed. Every call into kfake goes
// through here, since kfake never returns from one made after its Close.
func (c *Cluster) locked(fn func() error) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed {
		return errClosed
	}
	return fn()
}

// Close stops everything and removes the log directories. Closing twice is harmless.
func (c *Cluster) Close() (err error) {
	if c.locked(func() error { c.closed = true; return nil }) != nil {
		return nil
	}
	if c.syncer != nil {
		err = c.syncer.stop()
	}
	if c.Kafka != nil {
		c.Kafka.Close()
	}
	if c.ZK != nil {
		c.StopZooKeeper()
	}
	return err
}

// StopZooKeeper stops ZooKeeper for good; the brokers go on.
func (c *Cluster) StopZooKeeper() { c.ZK.Close() }

// StopBrokers drops every connection and refuses new ones. The brokers and the
// controller vanish from ZooKeeper, where partitions keep their last state.
func (c *Cluster) StopBrokers() {
	for _, l := range c.listeners {
		l.stop()
	}
	c.unpublishBrokers()
}

// StartBrokers brings stopped brokers back on their ports, with their data.
func (c *Cluster) StartBrokers() error {
	return c.locked(func() error {
		for _, l := range c.listeners {
			if err := l.resume(); err != nil {
				return err
			}
		}
		c.publishBrokers()
		return nil
	})
}

func isLive(broker int32) bool { return broker >= 1 && broker <= brokerCount }

func rackOf(broker int32) string { return string('a' + broker - 1) }
