package topics

import (
	"context"
	"time"

	"kwhere/internal/cluster"
	"kwhere/internal/live"
	"kwhere/kafka"
)

// maxPartitionsPolled is the size of cluster up to which every topic is polled.
// In a larger one only the topics on screen are, unless a sort needs all.
const maxPartitionsPolled = 2000

// partitionsPerChunk is how many partitions are asked about at once, so that a long read shows progress.
const partitionsPerChunk = 10_000

// Activity is the write rate and size of the topics in a list.
type Activity struct {
	Rates *live.Feed[map[string]Rate]
	Sizes *live.Feed[map[string]Size]

	cluster *live.Cluster
	focus   live.Focus

	allRates, allSizes live.Sweep
}

// Size is the bytes of one copy of a topic.
type Size struct {
	Bytes int64
	// Incomplete says that some partition's leader did not report its size.
	Incomplete bool
	// Local says that Bytes leaves out records that are in remote storage only.
	Local bool
}

// NewActivity returns feeds that run with PollRates and PollSizes.
func NewActivity(c *live.Cluster) *Activity {
	return &Activity{cluster: c, Rates: live.NewFeed[map[string]Rate](c.Wake), Sizes: live.NewFeed[map[string]Size](c.Wake)}
}

// Focus names the topics on screen.
func (a *Activity) Focus(topics []string) {
	if a.focus.Set(topics) {
		a.Rates.Refresh()
		a.Sizes.Refresh()
	}
}

// ReadAll has the rates or the sizes of all topics read, however many there are.
func (a *Activity) ReadAll(rates, sizes bool) {
	if a.allRates.Want(rates) {
		a.Rates.Refresh()
	}
	if a.allSizes.Want(sizes) {
		a.Sizes.Refresh()
	}
}

// Progress says how far the reads that [Activity.ReadAll] asked for have got.
func (a *Activity) Progress() (rates, sizes live.SweepProgress) {
	if a.cluster.State.Latest().Value.Partitions <= maxPartitionsPolled {
		return live.SweepProgress{}, live.SweepProgress{}
	}
	return a.allRates.Progress(a.Rates.Latest().Version), a.allSizes.Progress(a.Sizes.Latest().Version)
}

// RatePace is the wait between two polls of the rates.
func (a *Activity) RatePace() time.Duration { return a.pace(time.Second, &a.allRates) }

// pace slows down while all of a large cluster is read: to three times the usual wait at 100,000 partitions.
func (a *Activity) pace(usual time.Duration, all *live.Sweep) time.Duration {
	partitions := a.cluster.State.Latest().Value.Partitions
	if partitions <= maxPartitionsPolled || !all.Wanted() {
		return usual
	}
	return usual + usual*time.Duration(partitions)/50_000
}

// wanted returns the topics to poll: all, or in a large cluster those on screen. There are none while no broker answers.
func (a *Activity) wanted(all bool) (kafka.Topology, []kafka.Topic) {
	state := a.cluster.State.Latest()
	if state.Stale || state.Value.BrokersErr != nil {
		return kafka.Topology{}, nil
	}
	topology := state.Value.Topology
	if all || state.Value.Partitions <= maxPartitionsPolled {
		return topology, topology.Topics
	}
	var topics []kafka.Topic
	for _, name := range a.focus.Get() {
		if topic, ok := topology.Topic(name); ok {
			topics = append(topics, topic)
		}
	}
	return topology, topics
}

// readInChunks reads the topics a few at a time, and reports the progress of a sweep.
func (a *Activity) readInChunks(topics []kafka.Topic, all *live.Sweep, read func([]kafka.Topic) error) error {
	var failures []error
	from, partitions := 0, 0
	for i, topic := range topics {
		partitions += len(topic.Partitions)
		if partitions < partitionsPerChunk && i < len(topics)-1 {
			continue
		}
		if from > 0 {
			all.Advance(from, len(topics))
			a.cluster.Wake()
		}
		failures = append(failures, read(topics[from:i+1]))
		from, partitions = i+1, 0
	}
	if len(failures) == 1 {
		return failures[0]
	}
	return kafka.Partial(failures...)
}

// PollRates runs until ctx ends. A topic has no rate while a leader does not answer.
func (a *Activity) PollRates(ctx context.Context) {
	pace := func(map[string]Rate) time.Duration { return a.RatePace() }
	a.Rates.Poll(ctx, pace, func(ctx context.Context, last map[string]Rate) (map[string]Rate, error) {
		all := a.allRates.Wanted()
		_, topics := a.wanted(all)
		rates := make(map[string]Rate, len(topics))
		err := a.readInChunks(topics, &a.allRates, func(topics []kafka.Topic) error {
			var partitions []kafka.Partition
			for _, topic := range topics {
				partitions = append(partitions, topic.Partitions...)
			}
			now := time.Now()
			ends, err := a.cluster.Kafka.EndOffsets(ctx, partitions)
			for _, topic := range topics {
				if total, complete := sum(topic, ends); complete {
					rates[topic.Name] = last[topic.Name].add(now, total)
				}
			}
			return err
		})
		if all && len(topics) > 0 && ctx.Err() == nil && allMeasured(rates) {
			a.allRates.Finish(a.Rates.Latest().Version)
		}
		return rates, cluster.WithoutOffline(err)
	})
}

// allMeasured reports that each topic has been read often enough to have a rate.
func allMeasured(rates map[string]Rate) bool {
	for _, rate := range rates {
		if _, known := rate.PerSecond(); !known {
			return false
		}
	}
	return true
}

// PollSizes runs until ctx ends.
func (a *Activity) PollSizes(ctx context.Context) {
	pace := func(map[string]Size) time.Duration { return a.pace(5*time.Second, &a.allSizes) }
	a.Sizes.Poll(ctx, pace, func(ctx context.Context, last map[string]Size) (map[string]Size, error) {
		all := a.allSizes.Wanted()
		topology, topics := a.wanted(all)
		if len(topics) == 0 {
			return nil, nil
		}
		sizes := map[string]Size{}
		err := a.readInChunks(topics, &a.allSizes, func(topics []kafka.Topic) error {
			dirs, err := a.cluster.Kafka.LogDirs(ctx, topology.Brokers, topics...)
			bytes := cluster.Sizes(topology, dirs)
			if len(dirs) == 0 {
				return err
			}
			tiered, tieredErr := a.tieredTopics(ctx, topics)
			err = kafka.Partial(err, tieredErr)
			for _, topic := range topics {
				total, complete := sum(topic, bytes)
				local := tiered[topic.Name] || tieredErr != nil && last[topic.Name].Local
				sizes[topic.Name] = Size{Bytes: total, Incomplete: !complete, Local: local}
			}
			return err
		})
		if all && ctx.Err() == nil {
			a.allSizes.Finish(a.Sizes.Latest().Version)
		}
		return sizes, err
	})
}

// tieredTopics names the topics that have records in remote storage only.
func (a *Activity) tieredTopics(ctx context.Context, topics []kafka.Topic) (map[string]bool, error) {
	var partitions []kafka.Partition
	for _, topic := range topics {
		partitions = append(partitions, topic.Partitions...)
	}
	starts, err := cluster.LocalStarts(ctx, a.cluster.Kafka, partitions)
	tiered := map[string]bool{}
	for p := range starts {
		tiered[p.Topic] = true
	}
	return tiered, cluster.WithoutOffline(err)
}

func sum(topic kafka.Topic, values map[kafka.TopicPartition]int64) (total int64, complete bool) {
	complete = true
	for _, p := range topic.Partitions {
		value, ok := values[p.TopicPartition]
		total, complete = total+value, complete && ok
	}
	return total, complete
}
