package sim

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"kwhere/internal/demo/sim/logdir"
	"kwhere/internal/wait"
)

const syncerClientID = "kwhere-sim-syncer"

// syncer does in the background what real brokers do and kfake does not: it
// writes __consumer_offsets and the log directories, and applies retention.
// It is a client of the brokers, so it meets the faults that tests inject.
type syncer struct {
	client *kgo.Client
	cancel context.CancelFunc
	done   sync.WaitGroup

	mu      sync.Mutex // taken before the cluster's
	mirror  *mirror    // nil without Options.LogDirs
	journal *journal   // nil without Options.ConsumerOffsets
}

func (c *Cluster) startSyncer(opts Options) error {
	client, err := kgo.NewClient(
		kgo.SeedBrokers(c.Brokers...), kgo.ClientID(syncerClientID), kgo.MetadataMinAge(100*time.Millisecond),
		kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.DisableIdempotentWrite(), kgo.DisableClientMetrics(),
		kgo.ProducerBatchCompression(kgo.NoCompression()),
	)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(context.Background())
	k := &syncer{client: client, cancel: cancel}
	c.syncer = k
	if opts.LogDirs {
		if err := c.startMirror(); err != nil {
			return err
		}
	}
	if opts.ConsumerOffsets {
		if err := c.startJournal(); err != nil {
			return err
		}
	}
	k.done.Go(func() { c.runSyncer(ctx) })
	return nil
}

func (c *Cluster) startMirror() error {
	root, err := logdir.NewRoot(ClusterID, brokerCount)
	if err != nil {
		return err
	}
	c.syncer.mirror = &mirror{root: root, client: c.syncer.client}
	return c.locked(func() error {
		c.onDisk = map[string]*topic{}
		for _, dir := range root.Dirs {
			c.LogDirs = append(c.LogDirs, dir.Path)
		}
		return nil
	})
}

// runSyncer drops errors: each round starts from what is there, so the next one retries.
func (c *Cluster) runSyncer(ctx context.Context) {
	everySecond, everyMinute := time.NewTicker(time.Second), time.NewTicker(time.Minute)
	defer everySecond.Stop()
	defer everyMinute.Stop()
	for ctx.Err() == nil {
		select {
		case <-ctx.Done():
		case <-everyMinute.C:
			_ = c.locked(func() error { c.Kafka.ApplyRetention(); return nil })
		case <-everySecond.C:
			_ = c.Sync(ctx)
		case <-c.changed:
			_ = c.catchUp(ctx, false)
			wait.Sleep(ctx, 50*time.Millisecond) // lets changes gather
		}
	}
}

func (c *Cluster) wake() {
	select {
	case c.changed <- struct{}{}:
	default:
	}
}

// Sync returns once __consumer_offsets and the log directories hold all that
// was acknowledged before the call. Without Sync, that takes about 50 ms.
func (c *Cluster) Sync(ctx context.Context) error {
	if c.syncer == nil {
		return nil
	}
	return c.catchUp(ctx, true)
}

func (c *Cluster) catchUp(ctx context.Context, checkpoint bool) error {
	k := c.syncer
	k.mu.Lock()
	defer k.mu.Unlock()
	var errs []error
	if k.journal != nil {
		errs = append(errs, k.journal.follow(ctx, c))
	}
	if k.mirror != nil {
		sets, err := c.replicaSets()
		if err != nil {
			return err
		}
		errs = append(errs, k.mirror.follow(ctx, sets))
		if checkpoint {
			errs = append(errs, k.mirror.checkpoint())
		}
	}
	return errors.Join(errs...)
}

func (k *syncer) stop() error {
	k.cancel()
	k.client.Close()
	k.done.Wait()
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.mirror == nil {
		return nil
	}
	return k.mirror.root.Remove()
}
