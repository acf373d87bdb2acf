package retention

import (
	"context"
	"fmt"
	"time"

	"kwhere/internal/explain/evidence"
	"kwhere/internal/text/human"
	"kwhere/kafka"
	"kwhere/kafka/record"
)

// Unknown stands for a time that cannot be told.
const Unknown = -1

// Expiry is when one record will be deleted. Times are in Unix milliseconds, or [Unknown].
type Expiry struct {
	Policy
	// Due is the first moment at which retention.ms lets the record go, and Latest the last at which it can still be there.
	Due, Latest int64
	// HeldBy is an earlier record with a much later timestamp, if one is why Due is so late.
	HeldBy *kafka.Stamp
	// Err says why nothing is known.
	Err error

	timestamp          int64
	tombstone, aborted bool
}

// NotBefore is Due, unless a size limit, compaction or Kafka Streams can take the record sooner.
func (e Expiry) NotBefore() int64 {
	if e.Bytes != Unlimited || e.Compacts || e.Repartition {
		return Unknown
	}
	return e.Due
}

// Overdue reports that the record is kept only for the sake of its segment.
func (e Expiry) Overdue(now time.Time) bool { return e.Due != Unknown && now.UnixMilli() > e.Due }

// ExpiryOf works out when a record of the partition will be deleted, if the settings stay as they are.
//
// Its segment cannot go before any record up to its own batch is due. The segment's first batch is among those, and no
// other has a timestamp more than segment.ms above that. Compaction merges segments, which leaves no such bound.
func ExpiryOf(ctx context.Context, client *kafka.Client, p kafka.Partition, r kafka.Record) Expiry {
	e := Expiry{Due: Unknown, Latest: Unknown, timestamp: r.Timestamp,
		tombstone: r.Value == nil, aborted: r.Batch.Outcome == record.Aborted}
	e.Policy, e.Err = readPolicy(ctx, client, p.Topic)
	if e.Err != nil || e.Time == Unlimited || r.Timestamp < 0 {
		return e
	}
	low, high := highestUpTo(ctx, client, p, kafka.Stamp{Offset: r.Batch.LastOffset, Timestamp: max(r.Timestamp, r.Batch.MaxTimestamp)})
	e.Due = plus(low.Timestamp, e.Time)
	if low.Offset < r.Batch.LastOffset && low.Timestamp-r.Timestamp > max(e.Time/10, precision) {
		e.HeldBy = &low
	}
	if high != Unknown && e.SegmentTime != Unlimited && !e.Compacts {
		e.Latest = plus(high, e.SegmentTime+e.Time+readCleaning(ctx, client, p.Leader, e.Policy).delay)
	}
	return e
}

// precision is how closely, in milliseconds, the highest timestamp is looked for.
const precision = 1000

// highestUpTo bounds the highest timestamp of the offsets up to that of own: low has one of them, and none is above high.
// Where timestamps are in order, that takes one lookup.
func highestUpTo(ctx context.Context, client *kafka.Client, p kafka.Partition, own kafka.Stamp) (low kafka.Stamp, high int64) {
	const maxLookups = 40
	partitions := []kafka.Partition{p}
	low, high = own, Unknown
	stride := int64(precision)
	for i := 0; i < maxLookups && (high == Unknown || high-low.Timestamp > precision); i++ {
		// Every other lookup tests whether the last hit was the highest, as a single stray timestamp is.
		probe := plus(low.Timestamp, precision)
		switch {
		case i%2 == 0:
		case high == Unknown:
			stride = min(stride*64, longest)
			probe = plus(low.Timestamp, stride)
		default:
			probe = low.Timestamp + (high-low.Timestamp)/2
		}
		found, err := client.StampsAt(ctx, partitions, probe)
		first, answered := found[p.TopicPartition]
		switch {
		case err != nil || !answered:
			return low, high
		case first.Found() && first.Offset <= own.Offset:
			low = first
		case first.Found():
			high = probe
		default:
			// A purged record hides those after it from the lookup, and still holds its segment.
			highest, _ := client.HighestStamps(ctx, partitions)
			if top := highest[p.TopicPartition]; top.Timestamp >= probe {
				return low, top.Timestamp
			}
			high = probe
		}
	}
	return low, high
}

// Lines has a line for each way in which the record can go.
func (e Expiry) Lines(now time.Time) (lines []evidence.Line) {
	if e.Err != nil {
		return []evidence.Line{{Label: "expires", Aside: "unknown: " + e.Err.Error()}}
	}
	if e.Time != Unlimited {
		lines = append(lines, e.timeLine(now))
	}
	if e.HeldBy != nil {
		lines = append(lines, evidence.Line{Tone: evidence.Warning,
			Text: fmt.Sprintf("held by offset %d before it, which is dated %s", e.HeldBy.Offset, moment(e.HeldBy.Timestamp, now))})
	}
	var others []string
	if e.Bytes != Unlimited {
		others = append(others, fmt.Sprintf("once %s follow its segment (retention.bytes)", human.Bytes(e.Bytes)))
	}
	if e.Compacts {
		others = append(others, e.compaction(now))
	}
	if e.Repartition {
		others = append(others, "soon after Kafka Streams has read it: 30 s by default")
	}
	for _, text := range others {
		if len(lines) > 0 {
			text = "or " + text
		}
		lines = append(lines, evidence.Line{Text: text})
	}
	if e.Repartition {
		lines = append(lines, evidence.Line{Aside: "by its name a repartition topic, which its application purges"})
	}
	if len(lines) == 0 {
		lines = []evidence.Line{{Text: "never", Aside: "the topic has no limit of time or size"}}
	}
	if e.Tiered {
		lines = append(lines, evidence.Line{Aside: "it may leave the brokers' disks sooner, and is then read from remote storage"})
	}
	lines[0].Label = "expires"
	return lines
}

func (e Expiry) timeLine(now time.Time) evidence.Line {
	ms := now.UnixMilli()
	switch {
	case e.Due == Unknown:
		return evidence.Line{Text: span(e.Time) + " after the last write to its segment", Aside: "it has no timestamp"}
	case e.Latest != Unknown && ms > e.Latest:
		return evidence.Line{Tone: evidence.Warning,
			Text: fmt.Sprintf("overdue by %s, and should be gone: the topic's doctor says why", span(ms-e.Due))}
	case e.Overdue(now) && e.Latest == Unknown:
		return evidence.Line{Text: fmt.Sprintf("overdue by %s: it goes with its segment, at any moment", span(ms-e.Due))}
	case e.Overdue(now):
		return evidence.Line{Text: fmt.Sprintf("overdue by %s: it goes with its segment, within %s", span(ms-e.Due), span(e.Latest-ms))}
	}
	line := evidence.Line{Text: fmt.Sprintf("in %s or later", span(e.Due-ms)), Aside: "not before " + moment(e.Due, now)}
	if e.Latest != Unknown {
		line.Text = fmt.Sprintf("in %s to %s", span(e.Due-ms), span(e.Latest-ms))
	}
	if e.NotBefore() == Unknown {
		line.Aside = "by age, from " + moment(e.Due, now)
	}
	return line
}

func (e Expiry) compaction(now time.Time) string {
	text := "by compaction, once a newer record has its key"
	switch {
	case e.aborted:
		text = "by compaction, since it was aborted"
	case e.tombstone && e.TombstoneTime != Unlimited:
		text += fmt.Sprintf(", or %s after it is first compacted", span(e.TombstoneTime))
	}
	if from := plus(e.timestamp, max(e.MinCompactionLag, 0)); e.MinCompactionLag > 0 && from > now.UnixMilli() {
		text += ", but not before " + moment(from, now)
	}
	return text
}
