package main

import (
	"context"
	"fmt"
	"log"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"kwhere/internal/cluster"
	"kwhere/internal/dev/slowlink"
	"kwhere/internal/groups"
	"kwhere/internal/serde/offsetlog"
	"kwhere/kafka"
)

// offsetsPartitions is Kafka's default for __consumer_offsets.
const offsetsPartitions = 50

// committedPartitions is how many partitions each group commits.
const committedPartitions = 300

// commitLoad is the worst case for the ages of commits. Each partition of __consumer_offsets has a group that committed
// once, and a busy one that buries that commit.
type commitLoad struct {
	admin      *kadm.Client // kwhere's own client opens a connection for each change
	commits    kadm.Offsets
	offsets    kafka.Offsets
	idle, busy []string
}

// groupsNamed returns a name for each partition of __consumer_offsets.
func groupsNamed(prefix string) []string {
	names := make([]string, offsetsPartitions)
	for i, left := 0, len(names); left > 0; i++ {
		name := fmt.Sprint(prefix, i)
		if at := offsetlog.PartitionFor(name, offsetsPartitions); names[at] == "" {
			names[at], left = name, left-1
		}
	}
	return names
}

func (l commitLoad) commit(ctx context.Context, groups []string, times int) error {
	for i := range times * len(groups) {
		if err := l.admin.CommitAllOffsets(ctx, groups[i%len(groups)], l.commits); err != nil {
			return err
		}
	}
	return nil
}

// newCommitLoad writes about 3 MiB to each partition.
func newCommitLoad(ctx context.Context, admin *kadm.Client, topic string) (commitLoad, error) {
	const rounds = 130
	log.Println("committing")
	l := commitLoad{admin: admin, offsets: kafka.Offsets{}}
	l.idle, l.busy = groupsNamed("retired-service-"), groupsNamed("billing-service-")
	for p := range int32(committedPartitions) {
		l.offsets[kafka.TopicPartition{Topic: topic, Partition: p}] = 0
		l.commits.AddOffset(topic, p, 0, -1)
	}
	if err := l.commit(ctx, l.idle, 1); err != nil {
		return l, err
	}
	return l, l.commit(ctx, l.busy, rounds)
}

// commitAges measures what the ages of the last commits cost `groups` and the list of groups.
func (fx *fixtures) commitAges(ctx context.Context) ([]result, error) {
	const mostBytes, mostRoundTrips = 25e6, 20
	d, err := fx.wideTopic(ctx, committedPartitions)
	if err != nil {
		return nil, err
	}
	admin, err := kadm.NewOptClient(kgo.SeedBrokers(d.broker))
	if err != nil {
		return nil, err
	}
	defer admin.Close()
	load, err := newCommitLoad(ctx, admin, d.topic)
	if err != nil {
		return nil, err
	}
	list := func(args ...string) (usage, slowlink.Counts, error) {
		return fx.across(ctx, farAway, func(flags ...string) trial { return fx.kwhere(append(flags, args...)...).discarding() })
	}
	plain, without, err := list("groups", "--scan-mib", "0")
	if err != nil {
		return nil, err
	}
	used, with, err := list("groups")
	if err != nil {
		return nil, err
	}
	added := with.RoundTrips - without.RoundTrips
	command := result{
		work: fmt.Sprintf("`groups`, busy commits in %d partitions, at %s a round trip", offsetsPartitions, seconds(farAway)),
		ours: used.String(), theirs: "`--scan-mib 0`: " + plain.String(),
		outcome: fmt.Sprintf("%s fetched, %d round trips more", megabytes(with.Fetched), added),
		target:  fmt.Sprintf("%s, %d round trips more", megabytes(mostBytes), mostRoundTrips),
		met:     with.Fetched <= mostBytes && added <= mostRoundTrips,
	}
	screen, err := load.poll(ctx, d.broker)
	return []result{command.under(used.memory, streamingMemory), screen}, err
}

// poll runs the screen's model in this process, and has each busy group commit between two polls.
func (l commitLoad) poll(ctx context.Context, broker string) (result, error) {
	const polls, mostBytes = 12, 25e6
	var all []cluster.Group
	for _, name := range slices.Concat(l.idle, l.busy) {
		all = append(all, cluster.Group{Group: kafka.Group{Name: name}, Commits: l.offsets})
	}
	link := slowlink.New(0)
	defer link.Close()
	client := kafka.NewClient(kafka.Config{Brokers: []string{broker}, Dial: link.Dial, Timeout: time.Minute})
	defer client.Close()
	times := groups.NewCommitTimes(client, groups.DefaultCommitScan)
	var last slowlink.Counts
	var most, total int64
	for range polls {
		if err := l.commit(ctx, l.busy, 1); err != nil {
			return result{}, err
		}
		if _, err := times.Read(ctx, all...); err != nil {
			return result{}, err
		}
		last = link.Take()
		most, total = max(most, last.Fetched), total+last.Fetched
	}
	requests := 0
	for _, count := range last.Requests {
		requests += count
	}
	return result{
		work:    fmt.Sprintf("Those groups' commit ages on screen, %d polls", polls),
		ours:    fmt.Sprintf("%s in all; the last %.1f MB in %d requests", megabytes(total), float64(last.Fetched)/1e6, requests),
		outcome: megabytes(most) + " a poll at most", target: megabytes(mostBytes) + " a poll", met: most <= mostBytes,
	}, nil
}
