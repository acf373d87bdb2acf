package lag

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"kwhere/internal/cluster"
	"kwhere/internal/coverage"
	"kwhere/kafka"
	"kwhere/kafka/record"
)

const (
	// fetchWait is how long a leader that fails is waited for.
	fetchWait = 500 * time.Millisecond
	// headMaxAge is how long an answer or a refusal stands before it is asked for again.
	headMaxAge = 30 * time.Second
)

// content is what comes first among a partition's unread offsets, markers and aborted records aside.
type content int

const (
	unknown content = iota
	aRecord
	onlyMarkers
	onlyAborted // and their markers
	nothing     // compaction has removed it all
)

// head is what was found between a group's next offset and the end.
type head struct {
	from, end int64
	content   content
	// offset and written are those of the record.
	offset  int64
	written time.Time
	// stable is the last stable offset, or cluster.Unknown.
	stable int64
	err    error
	readAt time.Time
}

// describes reports that the head is still true of a claim.
func (h *head) describes(claim cluster.Claim) bool {
	return unread(claim) > 0 && h.from == nextOffset(claim) && (h.end == claim.End || h.decided() || h.err != nil)
}

// decided reports a record that no transaction's end can take back or release.
func (h *head) decided() bool { return h.content == aRecord && h.offset < h.stable }

// heldBack reports that a read_committed consumer can get nothing more. One
// whose commit is past the last stable offset is plainly not of that kind.
func (h *head) heldBack() bool {
	return h.content != unknown && h.from <= h.stable && h.stable < h.end && !h.decided()
}

// fresh reports that the head need not be read again. It expires by age, since compaction removes a record and moves no offset.
func (h *head) fresh(now time.Time) bool {
	return h.answered() && now.Sub(h.readAt) < headMaxAge
}

// answered reports that asking again at once would tell no more.
func (h *head) answered() bool {
	return h.err == nil && h.stable != cluster.Unknown || errors.Is(h.err, kafka.ErrDenied)
}

// readHeads finds what each claim has to read next, unless that is still known from an earlier read.
func (t *Tracker) readHeads(ctx context.Context, now time.Time, claims []cluster.Claim, topology kafka.Topology) {
	heads := map[kafka.TopicPartition]*head{}
	var partitions []kafka.Partition
	for _, claim := range claims {
		track := t.tracks[claim.TopicPartition]
		if p, found := topology.Partition(claim.TopicPartition); found && (track.head == nil || !track.head.fresh(now)) {
			heads[claim.TopicPartition] = &head{from: nextOffset(claim), end: claim.End, readAt: now}
			partitions = append(partitions, p)
		}
	}
	if len(heads) == 0 {
		return
	}
	var stable kafka.Offsets
	var stableErr error
	var asking sync.WaitGroup
	asking.Go(func() { stable, stableErr = t.client.StableOffsets(ctx, partitions) })
	aborted, empty := t.classify(ctx, heads)
	asking.Wait()
	for which, h := range heads {
		h.stable = cluster.OffsetOf(stable, which)
		if h.stable == cluster.Unknown && h.err == nil {
			// Without it, an open transaction would go unnoticed.
			h.err = fmt.Errorf("the last stable offset of %s is unknown: %w", which, cmp.Or(cluster.WithoutPartial(stableErr), errNoAnswer))
			delete(aborted, which)
		}
	}
	t.classifyRest(ctx, aborted, empty)
	for which, h := range heads {
		// Keep the last answer if this read failed, or a lag of only markers would look like a stuck consumer.
		if track := t.tracks[which]; track.head == nil || h.answered() || !track.head.answered() {
			track.head = h
		}
	}
}

var errNoAnswer = errors.New("no answer came in time")

// classify takes each partition's first record, which mostly decides. It returns those where that is aborted, or missing.
func (t *Tracker) classify(ctx context.Context, heads map[kafka.TopicPartition]*head) (aborted, empty map[kafka.TopicPartition]*head) {
	aborted, empty = map[kafka.TopicPartition]*head{}, map[kafka.TopicPartition]*head{}
	t.firstRecords(ctx, heads, kafka.ReadOptions{Uncommitted: true}, func(which kafka.TopicPartition, h *head, r *kafka.Record) {
		switch {
		case r == nil:
			empty[which] = h
		case r.Batch.Outcome == record.Aborted:
			aborted[which] = h
		default:
			h.take(r)
		}
	})
	return aborted, empty
}

func (t *Tracker) classifyRest(ctx context.Context, aborted, empty map[kafka.TopicPartition]*head) {
	t.firstRecords(ctx, aborted, kafka.ReadOptions{}, func(_ kafka.TopicPartition, h *head, r *kafka.Record) {
		h.content = onlyAborted
		if r != nil {
			h.take(r)
		}
	})
	t.firstRecords(ctx, empty, kafka.ReadOptions{Uncommitted: true, Markers: true}, func(_ kafka.TopicPartition, h *head, r *kafka.Record) {
		h.content = nothing
		if r != nil {
			h.content = onlyMarkers
		}
	})
}

func (h *head) take(r *kafka.Record) {
	h.content, h.offset = aRecord, r.Offset
	if r.Timestamp > 0 {
		h.written = time.UnixMilli(r.Timestamp)
	}
}

// firstRecords hands on each partition's first record, or nil if all of its rest was read and has none.
// Anything else goes into the head as a failure.
func (t *Tracker) firstRecords(ctx context.Context, heads map[kafka.TopicPartition]*head, options kafka.ReadOptions,
	found func(kafka.TopicPartition, *head, *kafka.Record),
) {
	if len(heads) == 0 {
		return
	}
	var ranges []kafka.Range
	for which, h := range heads {
		rest := kafka.Range{TopicPartition: which, From: h.from, To: h.end}
		if !options.Uncommitted {
			rest.To = max(min(h.end, h.stable), h.from)
		}
		ranges = append(ranges, rest)
	}
	options.Patience, options.Exact = fetchWait, true
	records, passed, err := t.client.FirstOf(ctx, ranges, options)
	var read coverage.Coverage
	read.Want(ranges...)
	read.Fail(err)
	read.Pass(passed...)
	gaps := firstGaps(read.Verdict())
	for which, h := range heads {
		r, has := records[which]
		gap, hasGap := gaps[which]
		switch {
		case has && (!hasGap || errors.Is(gap, coverage.ErrStopped) || errors.Is(gap, kafka.ErrExpired) || gap.From > r.Offset):
			found(which, h, &r) // reading stops at the first record
		case !hasGap:
			found(which, h, nil)
		case errors.Is(gap, coverage.ErrStopped):
			h.err = fmt.Errorf("the oldest unread record of %s did not come in time", which)
		case errors.Is(gap, kafka.ErrDenied):
			h.err = gap.Err
		default:
			h.err = gap
		}
	}
}

// firstGaps returns each partition's first reason for offsets that were not read. Failures come before
// the offsets at which reading stopped.
func firstGaps(verdict coverage.Verdict) map[kafka.TopicPartition]*kafka.ReadError {
	gaps := map[kafka.TopicPartition]*kafka.ReadError{}
	for _, reason := range verdict.Unread {
		if gap, ok := errors.AsType[*kafka.ReadError](reason); ok && gaps[gap.TopicPartition] == nil {
			gaps[gap.TopicPartition] = gap
		}
	}
	return gaps
}
