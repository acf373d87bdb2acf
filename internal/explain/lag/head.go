package lag

import (
	"context"
	"errors"
	"sync"
	"time"

	"kwhere/internal/cluster"
	"kwhere/kafka"
	"kwhere/kafka/record"
)

// A leader that fails is not waited for, and an answer or a refusal not asked for again, for this long.
const patience, askAgainAfter = 500 * time.Millisecond, 30 * time.Second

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

// fresh goes by age, since compaction removes a record and moves no offset.
func (h *head) fresh(now time.Time) bool {
	return h.answered() && now.Sub(h.readAt) < askAgainAfter
}

// answered reports that asking again at once would tell no more.
func (h *head) answered() bool {
	return h.err == nil && h.stable != cluster.Unknown || errors.Is(h.err, kafka.ErrDenied)
}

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
	var asking sync.WaitGroup
	asking.Go(func() { stable, _ = t.client.StableOffsets(ctx, partitions) }) // without them, nothing is said of open transactions
	t.classify(ctx, heads)
	asking.Wait()
	for which, h := range heads {
		h.stable = cluster.OffsetOf(stable, which)
		// A failed look must not make a harmless rest seem a stuck consumer.
		if track := t.tracks[which]; track.head == nil || h.answered() || !track.head.answered() {
			track.head = h
		}
	}
}

// classify mostly needs its first, small fetch alone.
func (t *Tracker) classify(ctx context.Context, heads map[kafka.TopicPartition]*head) {
	aborted, empty := map[kafka.TopicPartition]*head{}, map[kafka.TopicPartition]*head{}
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
	t.firstRecords(ctx, aborted, kafka.ReadOptions{}, func(_ kafka.TopicPartition, h *head, r *kafka.Record) {
		if h.content = onlyAborted; r != nil {
			h.take(r)
		}
	})
	t.firstRecords(ctx, empty, kafka.ReadOptions{Uncommitted: true, Markers: true}, func(_ kafka.TopicPartition, h *head, r *kafka.Record) {
		if h.content = nothing; r != nil {
			h.content = onlyMarkers
		}
	})
}

func (h *head) take(r *kafka.Record) {
	if h.content, h.offset = aRecord, r.Offset; r.Timestamp > 0 {
		h.written = time.UnixMilli(r.Timestamp)
	}
}

// firstRecords hands on each partition's first record, or nil if it surely has none. A failure goes into the head.
func (t *Tracker) firstRecords(ctx context.Context, heads map[kafka.TopicPartition]*head, options kafka.ReadOptions, found func(kafka.TopicPartition, *head, *kafka.Record)) {
	if len(heads) == 0 {
		return
	}
	from := kafka.Offsets{}
	for which, h := range heads {
		from[which] = h.from
	}
	options.Patience = patience
	records, err := t.client.FirstRecords(ctx, from, options)
	failures := map[kafka.TopicPartition]error{}
	if partial, ok := errors.AsType[*kafka.PartialError](err); ok {
		for _, failure := range partial.Failures {
			if unread, ok := errors.AsType[*kafka.ReadError](failure); ok {
				failures[unread.TopicPartition] = unread.Err
			}
		}
	}
	for which, h := range heads {
		switch r, has := records[which]; {
		case failures[which] != nil:
			h.err = failures[which]
		case has && r.Offset < h.end:
			found(which, h, &r)
		case !has && ctx.Err() != nil:
			h.err = errors.New("the oldest unread record of " + which.String() + " did not come in time")
		default:
			found(which, h, nil)
		}
	}
}
