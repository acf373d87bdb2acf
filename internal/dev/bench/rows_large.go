package main

import (
	"context"
	"fmt"
	"log"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"kwhere/internal/demo/sim"
	"kwhere/internal/text/human"
	"kwhere/internal/wait"
	"kwhere/kafka"
)

const (
	largeTopics, largeGroups = 10_000, 2_000
	explorerMemory           = 200e6
)

// largeCluster runs in this process, and so apart from the programs that are measured.
type largeCluster struct {
	*sim.Cluster
	mu       sync.Mutex
	requests map[string]int
}

func (fx *fixtures) largeCluster(ctx context.Context) (*largeCluster, error) {
	if err := fx.closeReal(); err != nil || fx.simulated != nil {
		return fx.simulated, err
	}
	log.Println("starting the simulated cluster")
	cluster, err := sim.Start(sim.Options{EmptyTopics: largeTopics})
	if err != nil {
		return nil, err
	}
	c := &largeCluster{Cluster: cluster, requests: map[string]int{}}
	if err := c.addGroups(ctx); err != nil {
		_ = c.Close() // the first error says more
		return nil, err
	}
	c.Kafka.Control(func(req kmsg.Request) (kmsg.Response, error, bool) {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.requests[kmsg.NameForKey(req.Key())]++
		return nil, nil, false
	})
	fx.simulated = c
	return c, nil
}

func (fx *fixtures) closeSimulated() error {
	c := fx.simulated
	if c == nil {
		return nil
	}
	fx.simulated = nil
	return c.Close()
}

// addGroups has each group commit every partition of five topics, so that every partition is read.
func (c *largeCluster) addGroups(ctx context.Context) error {
	const topicsEach = largeTopics / largeGroups
	client := kafka.NewClient(kafka.Config{Brokers: c.Brokers})
	defer client.Close()
	for group := range largeGroups {
		offsets := kafka.Offsets{}
		for i := range 10 * topicsEach {
			offsets[kafka.TopicPartition{Topic: fmt.Sprintf("topic-%05d", group*topicsEach+i/10), Partition: int32(i % 10)}] = 0
		}
		if err := client.SetCommits(ctx, fmt.Sprintf("group-%04d", group), offsets); err != nil {
			return err
		}
	}
	return nil
}

// takeRequests returns how many of each kind have come since the last call.
func (c *largeCluster) takeRequests() map[string]int {
	c.mu.Lock()
	defer c.mu.Unlock()
	taken := c.requests
	c.requests = map[string]int{}
	return taken
}

func (fx *fixtures) large(ctx context.Context) ([]result, error) {
	c, err := fx.largeCluster(ctx)
	if err != nil {
		return nil, err
	}
	var want digest
	for i := range largeTopics {
		want.add(fmt.Appendf(nil, "topic-%05d 10", i))
	}
	list, kcat := fx.kwhere("-b", c.Brokers[0], "topics"), fx.command("kcat", "-b", c.Brokers[0], "-L")
	if err := warmUp(ctx,
		list.expecting(want, matching(`^(topic-\d+) +(\d+)`)),
		kcat.expecting(want, matching(`^  topic "(.*)" with (\d+) partitions`))); err != nil {
		return nil, err
	}
	ours, theirs, err := fx.alternate(ctx, list.discarding(), kcat.discarding())
	if err != nil {
		return nil, err
	}
	results := []result{within("`topics`, 100,000 partitions", ours, "kcat -L", theirs, 2)}

	ours, theirs, err = fx.alternate(ctx, func(ctx context.Context) (usage, error) {
		start := time.Now()
		x, err := fx.explore(ctx, "-b", c.Brokers[0])
		if err != nil {
			return usage{}, err
		}
		defer x.Close()
		_, err = x.WaitFor("100,000 partitions", "topic-00030")
		return usage{time.Since(start), x.cpu(), x.peakMemory()}, err
	}, kcat.discarding())
	if err != nil {
		return results, err
	}
	return append(results, within("First full screen, 100,000 partitions", ours, "kcat -L", theirs, 2)), nil
}

// idle leaves the explorer on its first screen, with ZooKeeper watched too.
func (fx *fixtures) idle(ctx context.Context) ([]result, error) {
	const span = 45 * time.Second // takes in the slowest poll, that of all groups
	c, err := fx.largeCluster(ctx)
	if err != nil {
		return nil, err
	}
	x, err := fx.explore(ctx, "-z", c.ZooKeeper)
	if err != nil {
		return nil, err
	}
	defer x.Close()
	if _, err := x.WaitFor("100,000 partitions", "group-0000"); err != nil {
		return nil, err
	}
	c.takeRequests()
	cpu, read := x.cpu(), x.bytesRead()
	if !wait.Sleep(ctx, span) {
		return nil, ctx.Err()
	}
	share, memory := (x.cpu()-cpu).Seconds()/span.Seconds(), x.peakMemory()
	read, requests := x.bytesRead()-read, c.takeRequests()
	if memory == 0 {
		return nil, fmt.Errorf("the explorer has ended:\n%s", x.Screen())
	}

	total, kinds := 0, []string{}
	for _, kind := range slices.Sorted(maps.Keys(requests)) {
		total, kinds = total+requests[kind], append(kinds, fmt.Sprint(requests[kind], " ", kind))
	}
	log.Printf("requests in %v: %s", span, strings.Join(kinds, ", "))
	return []result{result{
		work: "Idle explorer, 100,000 partitions, 2,000 groups", ours: fmt.Sprintf("%.1f%% of a core, %s", 100*share, megabytes(memory)),
		outcome: fmt.Sprintf("%.1f requests and %s a second", float64(total)/span.Seconds(), human.Bytes(read/int64(span.Seconds()))),
		target:  "under 5% of a core", met: share < 0.05,
	}.under(memory, explorerMemory)}, nil
}
