package records

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"slices"
	"time"

	"kwhere/internal/wait"
	"kwhere/kafka"
	"kwhere/kafka/record"
	"kwhere/logreader"
)

// diskPoll is how often a followed log is looked at.
const diskPoll = 500 * time.Millisecond

type disk struct {
	opened *logreader.Log
	kafka.TopicPartition
	absent []error
}

// Disk is a partition's files, or one segment of them. Absent names the offsets that the files are known to lack.
func Disk(log *logreader.Log, absent ...error) Source {
	return disk{log, kafka.TopicPartition{Topic: log.Topic, Partition: log.Partition}, absent}
}

// list finds the segments that a broker has rolled or deleted since.
func (s disk) list() (*logreader.Log, error) {
	segments := s.opened.Segments
	if !segments[len(segments)-1].Active {
		return s.opened, nil
	}
	log, err := logreader.Open(s.opened.Path)
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(log.Segments, func(other *logreader.Segment) bool { return other.BaseOffset >= segments[0].BaseOffset })
	if i > 0 {
		log.Segments = log.Segments[i:]
	}
	return log, nil
}

func (s disk) Bounds(ctx context.Context, _ bool) (Bounds, error) {
	log, err := s.list()
	if err != nil {
		return Bounds{}, err
	}
	end, err := log.EndOffset(ctx)
	bounds := Bounds{Ranges: []kafka.Range{{TopicPartition: s.TopicPartition, From: log.StartOffset(), To: end}}, Partitions: 1}
	if err == nil && bounds.Offsets() == 0 { // nothing will be read, so nothing else would meet the damage
		bounds.Missing = firstDamage(ctx, log)
	}
	bounds.Missing = kafka.Partial(bounds.Missing, kafka.Partial(s.absent...))
	return bounds, err
}

func firstDamage(ctx context.Context, log *logreader.Log) error {
	for _, err := range log.Batches(ctx, logreader.Place{}) {
		if finding, ok := errors.AsType[*logreader.Finding](err); ok && finding.HidesRecords() {
			return finding
		}
	}
	return nil
}

func (s disk) offsetsAt(ctx context.Context, t time.Time) (kafka.Offsets, error) {
	log, err := s.list()
	if err != nil {
		return nil, err
	}
	found, err := log.Find(ctx, logreader.Query{Target: t.UnixMilli(), ByTime: true})
	switch {
	case err != nil:
		return nil, err
	case found.Record == nil:
		return kafka.Offsets{s.TopicPartition: kafka.NoEnd}, nil
	}
	return kafka.Offsets{s.TopicPartition: found.Record.Offset}, nil
}

func (disk) allNewerFrom(context.Context, time.Time) kafka.Offsets { return nil }

func (disk) checkUnchanged(context.Context, Bounds) error { return nil }

func (s disk) read(ctx context.Context, request readRequest) iter.Seq2[*Record, error] {
	return func(yield func(*Record, error) bool) {
		for _, r := range request.ranges {
			pass := diskPass{Range: r, options: request.options, progress: request.progress, yield: yield}
			err := pass.run(ctx, s)
			if err != nil || pass.stopped || pass.skipPartition || ctx.Err() != nil {
				r.To = pass.From
			}
			request.pass(r)
			if ctx.Err() != nil && !pass.stopped {
				yield(nil, ctx.Err())
				return
			} else if pass.stopped || err != nil && !yield(nil, &kafka.ReadError{Range: pass.Range, Err: err}) {
				return
			}
		}
	}
}

// diskPass reads one range. Its From moves along.
type diskPass struct {
	kafka.Range
	options       kafka.ReadOptions
	progress      *counters
	yield         func(*Record, error) bool
	stopped       bool
	skipPartition bool // the loop wants no more of this range
	decoder       record.Decoder
}

func (p *diskPass) run(ctx context.Context, s disk) error {
	log, err := s.list()
	if err != nil {
		return err
	}
	place, err := placeBefore(ctx, log, p.From)
	for err == nil {
		place, err = p.readOn(ctx, log, place)
		if err != nil || p.stopped || !p.options.Follow {
			break
		}
		if p.options.Waiting != nil {
			p.options.Waiting(nil)
		}
		if !wait.Sleep(ctx, diskPoll) {
			return ctx.Err()
		}
		log, err = s.list()
	}
	return err
}

// placeBefore finds a batch at or before an offset. A lookup gives the next
// data record, which may lie past markers or damage.
func placeBefore(ctx context.Context, log *logreader.Log, offset int64) (logreader.Place, error) {
	for back := int64(0); offset-back > log.StartOffset(); back = back*4 + 1 {
		found, err := log.FindOffset(ctx, offset-back)
		if err != nil {
			return logreader.Place{}, err
		}
		if found.Record != nil && found.Record.Offset <= offset {
			return found.Record.Batch.Place(), nil
		}
	}
	return logreader.Place{}, nil
}

// readOn reads to the end of the range or of the files, and returns where to go on from.
func (p *diskPass) readOn(ctx context.Context, log *logreader.Log, place logreader.Place) (logreader.Place, error) {
	current := Record{Batch: new(Batch)}
	for b, err := range log.Batches(ctx, place) {
		finding, isFinding := errors.AsType[*logreader.Finding](err)
		switch {
		case isFinding:
			p.stopped = finding.HidesRecords() && !p.yield(nil, finding)
		case err != nil:
			return place, err
		case b.Misnumbered: // it has no place among the offsets, and its finding has said so
		case b.BaseOffset >= p.To || p.From >= p.To:
			return place, nil
		case b.LastOffset >= p.From:
			place = logreader.Place{Segment: b.Segment.BaseOffset, Position: b.Position + int64(b.Size)}
			*current.Batch = Batch{b.BatchHeader, p.TopicPartition, outcomeOnDisk(b), b.Segment.Name(), b.Position}
			p.stopped = p.wants(current.Batch) && !current.yieldEach(p.within(b), p.yield)
			p.skipPartition = current.skipPartition
			if p.stopped || p.skipPartition { // perhaps in the middle of the batch
				break
			}
			next := min(b.LastOffset+1, p.To)
			p.progress.add(next-p.From, int64(b.Size))
			p.From = next
		}
		if p.stopped || p.skipPartition {
			break
		}
	}
	return place, nil
}

func outcomeOnDisk(b *logreader.Batch) record.Outcome {
	return cmp.Or(b.Announces(), b.Outcome)
}

func (p *diskPass) wants(b *Batch) bool {
	if b.Control {
		return p.options.Markers
	}
	return p.options.Uncommitted || b.Outcome != record.Aborted // files have no stable offset to wait for
}

func (p *diskPass) within(b *logreader.Batch) iter.Seq2[*record.Record, error] {
	return func(yield func(*record.Record, error) bool) {
		for r, err := range p.decoder.Records(b.Batch) {
			if err != nil {
				yield(nil, &kafka.ReadError{Range: kafka.Range{TopicPartition: p.TopicPartition,
					From: p.From, To: b.LastOffset + 1}, Err: err})
			} else if r.Offset >= p.From && r.Offset < p.To && !yield(r, nil) {
				return
			}
		}
	}
}
