package records

import (
	"cmp"
	"context"
	"runtime"
	"slices"
	"sync"

	"kwhere/internal/coverage"
	"kwhere/internal/serde/filter"
	"kwhere/kafka"
	"kwhere/kafka/partitioner"
)

const (
	// maxWorkers bounds a scan's connections to each broker.
	maxWorkers = 4
	// scanMemory is shared among the workers' replies, unless the scan's options give another amount.
	scanMemory = 32 << 20
)

// Sink takes the records of one worker of a [Scan].
type Sink interface {
	// Add may not keep the record. An error ends the scan.
	Add(*Record) error
	// Flush is called whenever the worker has to wait, and at its end.
	Flush() error
}

// Scan streams the records within bounds, with partitions shared out among
// workers. Each partition's records come in order.
type Scan struct {
	Source  Source
	Bounds  Bounds
	Options kafka.ReadOptions
	Filter  *filter.Filter
	// Key, if set, has the partitions that it hashes to read before the rest.
	Key []byte
	// Serial keeps to one worker.
	Serial bool
	// Unread is told of what could not be read as soon as that is known, and Trouble
	// why the scan is held up, or nil. Any worker may call them. Both are optional.
	Unread, Trouble func(error)
	// Late is about the partitions that Bounds lacks, when following.
	Late Late
	// Coverage is what the scan had to read, and did.
	Coverage coverage.Coverage

	counters
}

// Run returns the first error of a sink or of the filter, or the context's.
func (s *Scan) Run(ctx context.Context, newSink func() Sink) error {
	scanning, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	if s.Options.Follow {
		s.follow(scanning, newSink, cancel)
		return cmp.Or(ctx.Err(), context.Cause(scanning))
	}
	s.fail(s.Bounds.Missing)
	s.Coverage.Want(s.Bounds.withHeld()...)
	for _, ranges := range s.phases() {
		s.readAll(scanning, ranges, newSink, cancel)
	}
	s.readAll(scanning, s.awaitHeld(scanning), newSink, cancel)
	s.checkUnchanged(scanning)
	return cmp.Or(ctx.Err(), context.Cause(scanning))
}

func (s *Scan) fail(err error) {
	for _, failure := range s.Coverage.Fail(err) {
		if s.Unread != nil {
			s.Unread(failure)
		}
	}
}

// checkUnchanged comes last, since a Fetch does not say of which topic by that name its reply is.
func (s *Scan) checkUnchanged(ctx context.Context) {
	if ctx.Err() != nil {
		return
	}
	if err := s.Source.checkUnchanged(ctx, s.Bounds); ctx.Err() == nil {
		s.fail(err)
	}
}

func (s *Scan) readAll(ctx context.Context, ranges []kafka.Range, newSink func() Sink, stop context.CancelCauseFunc) {
	if len(ranges) == 0 || ctx.Err() != nil {
		return
	}
	var workers sync.WaitGroup
	defer workers.Wait()
	shares := s.distribute(ranges)
	for _, share := range shares {
		sink, options := newSink(), s.Options
		options.Memory, options.InflateAhead = cmp.Or(options.Memory, scanMemory)/len(shares), len(shares) < runtime.GOMAXPROCS(0)
		workers.Go(func() { s.work(ctx, share, options, sink, stop) })
	}
}

func (s *Scan) work(ctx context.Context, ranges []kafka.Range, options kafka.ReadOptions, sink Sink, stop context.CancelCauseFunc) {
	flush := func() {
		if err := sink.Flush(); err != nil {
			stop(err)
		}
	}
	defer flush()
	troubled := false
	options.Waiting = func(trouble error) {
		flush()
		if s.Trouble != nil && (trouble != nil || troubled) {
			s.Trouble(trouble)
		}
		troubled = trouble != nil
	}
	for r, err := range s.Source.read(ctx, readRequest{ranges, s.Bounds.readOptions(options), &s.counters, &s.Coverage}) {
		switch {
		case err == nil:
			if s.Bounds.times.contains(r.Timestamp) && r.matches(ctx, s.Filter) {
				err = sink.Add(r)
			} else {
				err = s.Filter.Err()
			}
			if err != nil {
				stop(err)
				return
			}
		case ctx.Err() == nil:
			flush()
			s.fail(err)
		}
	}
}

// phases orders the ranges by how likely they are to hold what is wanted: the partitions
// that the key hashes to, then the others, then the offsets past the end of a time range.
func (s *Scan) phases() [][]kafka.Range {
	hashed := func(which kafka.TopicPartition) bool {
		return s.Key != nil && slices.ContainsFunc(partitioner.Hashing(), func(kind partitioner.Kind) bool {
			choice, ok := kind.ByKey(s.Key, s.Bounds.partitionsOf(which.Topic))
			return ok && choice.Partition == which.Partition
		})
	}
	var first, rest, outOfOrder []kafka.Range
	for _, r := range s.Bounds.Ranges {
		if end, known := s.Bounds.likelyEnds[r.TopicPartition]; known && max(end, r.From) < r.To {
			outOfOrder = append(outOfOrder, kafka.Range{TopicPartition: r.TopicPartition, From: max(end, r.From), To: r.To})
			r.To = end
		}
		switch {
		case r.From >= r.To:
		case hashed(r.TopicPartition):
			first = append(first, r)
		default:
			rest = append(rest, r)
		}
	}
	return [][]kafka.Range{first, rest, outOfOrder}
}

// distribute gives each range, the longest first, to the worker with the least to do.
func (s *Scan) distribute(ranges []kafka.Range) [][]kafka.Range {
	if s.Serial {
		return [][]kafka.Range{ranges}
	}
	slices.SortStableFunc(ranges, func(a, b kafka.Range) int { return cmp.Compare(b.To-b.From, a.To-a.From) })
	shares := make([][]kafka.Range, min(len(ranges), runtime.GOMAXPROCS(0), maxWorkers))
	loads := make([]int64, len(shares))
	for _, r := range ranges {
		idlest := slices.Index(loads, slices.Min(loads))
		shares[idlest], loads[idlest] = append(shares[idlest], r), loads[idlest]+r.To-r.From
	}
	return shares
}
