package records

import (
	"context"
	"slices"
	"sync"
	"time"

	"kwhere/internal/text/when"
	"kwhere/internal/wait"
	"kwhere/kafka"
)

// latePoll is how often a follower asks for the partitions that it lacks.
const latePoll = time.Second

// Late says how a following [Scan] takes up partitions that could not be reached at its start.
type Late struct {
	From when.Position
	// Joined is told of each. Without it, none is taken up.
	Joined func(kafka.Range)
}

// follow reads all partitions with one reader, since each of several would pick up a new partition.
// The partitions that were missing at the start get a reader of their own when they come back.
func (s *Scan) follow(ctx context.Context, newSink func() Sink, stop context.CancelCauseFunc) {
	var workers sync.WaitGroup
	defer workers.Wait()
	waiting, giveUp := context.WithCancel(ctx)
	defer giveUp() // what ends the first reader, such as a deleted topic, holds for all partitions
	if s.Late.Joined != nil && s.Bounds.Missing != nil {
		if s.Coverage.Failures() == nil { // or Last has told of them
			s.Unread(s.Bounds.Missing)
		}
		workers.Go(func() {
			s.awaitMissing(waiting, func(ranges []kafka.Range) {
				workers.Go(func() { s.work(ctx, endless(ranges), s.Options, newSink(), stop) })
			})
		})
	}
	s.Coverage.Fail(s.Bounds.unlisted) // nobody waits for these
	options := s.Options
	options.Memory, options.NewPartitions = scanMemory, true
	s.work(ctx, append(endless(s.Bounds.Ranges), s.Bounds.notNew()...), options, newSink(), stop)
}

// notNew has an empty range for each absent partition, which keeps a reader from taking it for a new one.
func (b Bounds) notNew() (empty []kafka.Range) {
	for _, which := range b.absent {
		empty = append(empty, kafka.Range{TopicPartition: which})
	}
	return empty
}

func (s *Scan) awaitMissing(ctx context.Context, start func([]kafka.Range)) {
	for absent := slices.Clone(s.Bounds.absent); len(absent) > 0; {
		if !wait.Sleep(ctx, latePoll) {
			s.Coverage.Fail(s.Bounds.Missing)
			return
		}
		now, err := s.Source.Bounds(ctx, s.Options.Uncommitted)
		now.Ranges = slices.DeleteFunc(now.Ranges, func(r kafka.Range) bool {
			return !slices.Contains(absent, r.TopicPartition) || !now.sameTopic(s.Bounds, r.Topic)
		})
		if err != nil || len(now.Ranges) == 0 {
			continue
		}
		// those left out are asked for again
		now, _ = now.Within(ctx, s.Source, Span{From: s.Late.From, To: when.Position{Kind: when.Latest}})
		for _, r := range now.Ranges {
			absent = slices.DeleteFunc(absent, func(which kafka.TopicPartition) bool { return which == r.TopicPartition })
			s.Late.Joined(r)
		}
		start(now.Ranges)
	}
}

func endless(ranges []kafka.Range) []kafka.Range {
	ranges = slices.Clone(ranges)
	for i := range ranges {
		ranges[i].To = kafka.NoEnd
	}
	return ranges
}
