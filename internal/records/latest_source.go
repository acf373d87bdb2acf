package records

import (
	"context"
	"errors"
	"iter"
	"slices"

	"kwhere/kafka"
)

// latestSource is a source of which only some offsets are read, within bounds that stay as they were looked up.
type latestSource struct {
	Source
	bounds Bounds
	lists  map[kafka.TopicPartition]*offsetList
}

// replacedError is the cause for a record that was the newest of its key, and was gone when it was read again.
type replacedError struct{}

func (replacedError) Error() string {
	return "compaction has removed them since the keys were read, so a key has a newer record or is deleted; read again"
}

// Is makes it a gap, past which reading goes on.
func (replacedError) Is(target error) bool { return target == kafka.ErrExpired }

func (s *latestSource) Bounds(context.Context, bool) (Bounds, error) {
	bounds := s.bounds
	bounds.Ranges = slices.Clone(bounds.Ranges)
	return bounds, nil
}

// read goes in rounds, since a read takes only one range of each partition.
func (s *latestSource) read(ctx context.Context, request readRequest) iter.Seq2[*Record, error] {
	return func(yield func(*Record, error) bool) {
		request.options = s.bounds.readOptions(request.options)
		picks := map[kafka.TopicPartition]*pick{}
		for _, r := range request.ranges {
			list := s.lists[r.TopicPartition]
			picks[r.TopicPartition] = &pick{parts: list.within(r), due: list.from(r.From)}
			passGaps(request, r, picks[r.TopicPartition].parts)
		}
		for ctx.Err() == nil {
			request.ranges = nil
			for _, p := range picks {
				if len(p.parts) > 0 {
					request.ranges, p.parts = append(request.ranges, p.parts[0]), p.parts[1:]
				}
			}
			slices.SortFunc(request.ranges, func(a, b kafka.Range) int { return a.Compare(b.TopicPartition) })
			if len(request.ranges) == 0 || !s.readRound(ctx, request, picks, yield) {
				return
			}
		}
		yield(nil, ctx.Err())
	}
}

// pick is one partition's share of a read.
type pick struct {
	parts []kafka.Range // those of later rounds
	due   offsetCursor
}

// passGaps counts as read what lies between the parts of a range, where no wanted record is.
func passGaps(request readRequest, r kafka.Range, parts []kafka.Range) {
	request.progress.add(max(r.To-r.From, 0)-countOffsets(parts), 0)
	for _, part := range parts {
		request.pass(kafka.Range{TopicPartition: r.TopicPartition, From: r.From, To: part.From})
		r.From = part.To
	}
	request.pass(r)
}

// missed names the wanted offsets below another that the read has not given, and moves past them.
func (p *pick) missed(which kafka.TopicPartition, before int64) error {
	if p.due.offset >= before {
		return nil
	}
	gone := kafka.Range{TopicPartition: which, From: p.due.offset, To: before}
	p.due.skipTo(before)
	return &kafka.ReadError{Range: gone, Err: replacedError{}}
}

func (p *pick) end() { p.parts, p.due.offset = nil, kafka.NoEnd }

// readRound reports whether to go on.
func (s *latestSource) readRound(
	ctx context.Context, request readRequest, picks map[kafka.TopicPartition]*pick, yield func(*Record, error) bool,
) bool {
	for r, err := range s.Source.read(ctx, request) {
		if unread, ok := errors.AsType[*kafka.ReadError](err); ok && picks[unread.TopicPartition] != nil {
			p := picks[unread.TopicPartition]
			if gone := p.missed(unread.TopicPartition, unread.From); gone != nil && !yield(nil, gone) {
				return false
			}
			p.due.skipTo(unread.To)
		}
		if err != nil && (!yield(nil, err) || ctx.Err() != nil) || err == nil && !picks[r.Batch.TopicPartition].offer(r, yield) {
			return false
		}
	}
	for _, r := range request.ranges {
		if gone := picks[r.TopicPartition].missed(r.TopicPartition, r.To); gone != nil && ctx.Err() == nil && !yield(nil, gone) {
			return false
		}
	}
	return true
}

// offer yields a record if it is wanted, and reports whether to go on.
func (p *pick) offer(r *Record, yield func(*Record, error) bool) bool {
	if gone := p.missed(r.Batch.TopicPartition, r.Offset); gone != nil && !yield(nil, gone) {
		return false
	}
	if p.due.offset != r.Offset {
		return true
	}
	p.due.skipTo(r.Offset + 1)
	more := yield(r, nil)
	if r.skipPartition {
		p.end()
	}
	return more
}
