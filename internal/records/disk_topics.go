package records

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"
	"time"

	logdirs "kwhere/internal/disk"
	"kwhere/internal/wait"
	"kwhere/kafka"
	"kwhere/logreader"
)

var errNoCopy = errors.New("the log directories have no copy of it")

// InLogDirs is the topics in brokers' log directories, or only some partitions of them. Of a partition's copies it
// takes the longest. Records below a log's start, which no consumer gets any more, are read only if withDeleted is set.
//
// The files do not tell how many partitions a topic has, so only those below the highest are known to be missing.
func InLogDirs(paths []string, withDeleted bool, only ...int32) Scope {
	return func(ctx context.Context, words []string) (Selection, error) {
		listing := logdirs.List(paths)
		copies, err := matchCopies(listing, words)
		if err != nil {
			return Selection{}, err
		}
		source := disks{parts: map[kafka.TopicPartition]disk{}, starts: boundary{}}
		for _, problem := range listing.Problems {
			source.missing = append(source.missing, problem)
		}
		selection := Selection{Topics: slices.Sorted(maps.Keys(copies)), Logs: map[kafka.TopicPartition]*logdirs.Log{},
			Absent: map[kafka.TopicPartition][]error{}}
		for _, topic := range selection.Topics {
			wanted := slices.Compact(slices.Sorted(slices.Values(only)))
			for highest := slices.Max(slices.Collect(maps.Keys(copies[topic]))); len(only) == 0 && len(wanted) <= int(highest); {
				wanted = append(wanted, int32(len(wanted)))
			}
			for _, partition := range wanted {
				which := kafka.TopicPartition{Topic: topic, Partition: partition}
				if log := source.open(ctx, which, copies[topic][partition], withDeleted); log != nil {
					selection.Logs[which], selection.Absent[which] = log, source.parts[which].absent
				}
			}
		}
		selection.Source = source
		return selection, ctx.Err()
	}
}

// matchCopies returns the copies of the topics that the words stand for, by topic and partition.
func matchCopies(listing logdirs.Listing, words []string) (map[string]map[int32][]logdirs.Copy, error) {
	copies := map[string]map[int32][]logdirs.Copy{}
	unmatched := slices.Clone(words)
	for _, c := range listing.Copies {
		topic := kafka.Topic{Name: c.Topic, Internal: strings.HasPrefix(c.Topic, "__")}
		matches := func(word string) bool { return MatchesTopic(word, topic) }
		if c.Topic == "" || c.State != logreader.Current || !slices.ContainsFunc(words, matches) {
			continue
		}
		if copies[c.Topic] == nil {
			copies[c.Topic] = map[int32][]logdirs.Copy{}
		}
		copies[c.Topic][c.Partition], unmatched = append(copies[c.Topic][c.Partition], c), slices.DeleteFunc(unmatched, matches)
	}
	switch {
	case len(unmatched) == 0:
		return copies, nil
	case len(listing.Problems) > 0:
		return nil, listing.Problems[0]
	}
	return nil, unmatchedError(fmt.Sprintf("no topic in the log directories matches %q; 'kwhere log list' names them", unmatched[0]))
}

// disks is the files of several partitions as one source.
type disks struct {
	parts   map[kafka.TopicPartition]disk
	starts  boundary
	missing []error
}

// open adds a partition, or the reason why it cannot be read. It returns nil for one without segments.
func (s *disks) open(ctx context.Context, which kafka.TopicPartition, copies []logdirs.Copy, withDeleted bool) *logdirs.Log {
	if len(copies) == 0 {
		s.missing = append(s.missing, wholly(which, errNoCopy))
		return nil
	}
	log, err := logdirs.Longest(ctx, copies)
	if err != nil {
		if !copies[0].MerelyEmpty(err) {
			s.missing = append(s.missing, wholly(which, err))
		}
		return nil
	}
	absent, _ := log.Absent(ctx) // it fails only as ctx ends, which the caller sees
	s.parts[which] = disk{opened: log.Log, TopicPartition: which, absent: absent}
	if !withDeleted {
		s.starts[which] = log.Start
	}
	return log
}

func wholly(which kafka.TopicPartition, err error) error {
	return &kafka.ReadError{Range: kafka.Range{TopicPartition: which, To: kafka.NoEnd}, Err: err}
}

func (s disks) Bounds(ctx context.Context, uncommitted bool) (Bounds, error) {
	var all Bounds
	lost := slices.Clone(s.missing)
	for _, which := range slices.SortedFunc(maps.Keys(s.parts), kafka.TopicPartition.Compare) {
		bounds, err := s.parts[which].Bounds(ctx, uncommitted)
		if err != nil {
			lost = append(lost, wholly(which, err))
			continue
		}
		r := bounds.Ranges[0]
		r.From = min(max(r.From, s.starts[which]), r.To)
		all.Ranges, lost = append(all.Ranges, r), append(lost, bounds.Missing)
	}
	all.Missing = kafka.Partial(lost...)
	if len(all.Ranges) == 0 {
		return all, cmp.Or(ctx.Err(), all.Missing)
	}
	return all, ctx.Err()
}

func (s disks) offsetsAt(ctx context.Context, t time.Time) (kafka.Offsets, error) {
	all := kafka.Offsets{}
	var failures []error
	for _, part := range s.parts {
		offsets, err := part.offsetsAt(ctx, t)
		maps.Copy(all, offsets)
		failures = append(failures, err)
	}
	return all, kafka.Partial(failures...)
}

func (disks) allNewerFrom(context.Context, time.Time) kafka.Offsets { return nil }

func (disks) checkUnchanged(context.Context, Bounds) error { return nil }

func (s disks) read(ctx context.Context, request readRequest) iter.Seq2[*Record, error] {
	return func(yield func(*Record, error) bool) {
		if request.options.Follow {
			s.follow(ctx, request, yield)
			return
		}
		for _, r := range request.ranges {
			if !s.readRange(ctx, request, r, yield) {
				return
			}
		}
	}
}

func (s disks) readRange(ctx context.Context, request readRequest, r kafka.Range, yield func(*Record, error) bool) (more bool) {
	request.ranges = []kafka.Range{r}
	for record, err := range s.parts[r.TopicPartition].read(ctx, request) {
		if !yield(record, err) {
			return false
		}
	}
	return ctx.Err() == nil
}

// follow looks at each log in turn, and reads what it has gained. A log that cannot be read any more is given up.
func (s disks) follow(ctx context.Context, request readRequest, yield func(*Record, error) bool) {
	request.options.Follow = false
	for open := slices.Clone(request.ranges); ; {
		for i, r := range open {
			if r.From >= r.To {
				continue
			}
			end, err := s.parts[r.TopicPartition].end(ctx)
			if err != nil {
				open[i].To = r.From
				if !yield(nil, &kafka.ReadError{Range: r, Err: err}) {
					return
				}
			} else if end > r.From {
				open[i].From, r.To = end, end
				if !s.readRange(ctx, request, r, yield) {
					return
				}
			}
		}
		if request.options.Waiting != nil {
			request.options.Waiting(nil)
		}
		if !wait.Sleep(ctx, diskPoll) {
			return
		}
	}
}

func (s disk) end(ctx context.Context) (int64, error) {
	log, err := s.list()
	if err != nil {
		return 0, err
	}
	return log.EndOffset(ctx)
}
