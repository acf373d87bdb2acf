package demo

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"kwhere/internal/wait"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"golang.org/x/sync/errgroup"
)

// history is how far back the first records are dated.
const history = time.Hour

// Workload is the demo's topics, producers and consumers on some cluster.
type Workload struct {
	brokers   []string
	prefix    string
	startedAt time.Time
	batchSpan time.Duration // how much history goes into one batch

	client *kgo.Client
	admin  *kadm.Client

	// ctx is that of every client. It outlasts the start, and ends at Close.
	ctx     context.Context
	cancel  context.CancelFunc
	running sync.WaitGroup
}

// StartWorkload puts the demo's workload on a cluster of three brokers. The prefix goes
// before the name of every topic, group and transactional id.
func StartWorkload(ctx context.Context, brokers []string, prefix string) (*Workload, error) {
	// Large batches, because brokers that have just started are slow to answer each request.
	w, err := newWorkload(ctx, brokers, prefix, 10*time.Minute)
	if err != nil {
		return nil, err
	}
	if err := w.startSteps(ctx, w.createTopics, w.startProducers, w.startGroups, w.startPipeline); err != nil {
		return nil, err
	}
	return w, nil
}

func newWorkload(ctx context.Context, brokers []string, prefix string, batchSpan time.Duration) (*Workload, error) {
	w := &Workload{brokers: brokers, prefix: prefix, startedAt: time.Now(), batchSpan: batchSpan}
	w.ctx, w.cancel = context.WithCancel(context.WithoutCancel(ctx))
	var err error
	w.client, err = w.newClient("demo-admin")
	if err != nil {
		w.cancel()
		return nil, err
	}
	w.admin = kadm.NewClient(w.client)
	return w, nil
}

// startSteps closes the workload if a step fails or ctx ends.
func (w *Workload) startSteps(ctx context.Context, steps ...func(context.Context) error) error {
	defer context.AfterFunc(ctx, w.cancel)()
	for _, step := range steps {
		err := step(ctx)
		if ctx.Err() != nil {
			err = ctx.Err()
		}
		if err != nil {
			w.Close()
			return fmt.Errorf("start the demo: %w", err)
		}
	}
	return nil
}

// Close stops the clients at once. Topics and groups stay, and members are
// left to time out.
func (w *Workload) Close() {
	w.cancel()
	w.running.Wait()
	w.client.Close()
}

func (w *Workload) newClient(id string, opts ...kgo.Opt) (*kgo.Client, error) {
	return kgo.NewClient(w.clientOpts(id, opts...)...)
}

func (w *Workload) clientOpts(id string, opts ...kgo.Opt) []kgo.Opt {
	return slices.Concat([]kgo.Opt{
		kgo.SeedBrokers(w.brokers...), kgo.ClientID(id), kgo.WithContext(w.ctx), kgo.DisableClientMetrics(),
		kgo.MetadataMinAge(250 * time.Millisecond), kgo.RetryBackoffFn(backoff.Delay),
	}, opts)
}

// backoff starts short, since a new cluster answers many first requests with a retriable error.
var backoff = wait.Backoff{Min: 25 * time.Millisecond, Max: 1600 * time.Millisecond}

// inParallel runs fn on every item, and stops the rest at the first error.
func inParallel[T any](ctx context.Context, items []T, fn func(context.Context, T) error) error {
	group, ctx := errgroup.WithContext(ctx)
	for _, item := range items {
		group.Go(func() error { return fn(ctx, item) })
	}
	return group.Wait()
}
