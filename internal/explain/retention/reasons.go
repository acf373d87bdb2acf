package retention

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"kwhere/internal/explain/evidence"
	"kwhere/internal/text/human"
)

// Reason is one cause for data that is still there, or went early. Its texts are whole sentences.
type Reason struct {
	Verdict  string
	Evidence []string
	Next     string
	// Surprising is false for what happens in any healthy topic.
	Surprising bool
}

// Summary says what the settings ask for.
func (t Topic) Summary() string {
	var limits []string
	if t.Time != Unlimited {
		limits = append(limits, "for "+span(t.Time))
	}
	if t.Bytes != Unlimited {
		limits = append(limits, "up to "+human.Bytes(t.Bytes)+" a partition")
	}
	text := "Records are kept " + cmp.Or(strings.Join(limits, ", and "), "for ever")
	if t.Repartition {
		text = "Records are kept until Kafka Streams has read them"
		if len(limits) > 0 {
			text += ", and at most " + strings.Join(limits, ", and ")
		}
	}
	if t.Tiered {
		text += ", counting remote storage"
	}
	if t.Compacts {
		text += ", unless compaction replaces them"
	}
	if oldest, found := t.worst(func(p partition) bool { return p.first.Found() && p.age(t.now) >= 0 }); found {
		text += fmt.Sprintf(". They go back %s", span(oldest.age(t.now)))
	}
	return text + "."
}

// Reasons explains what differs from the summary.
func (t Topic) Reasons() (reasons []Reason) {
	for _, explain := range []func() Reason{t.purged, t.future, t.undeleted, t.sharedSegment, t.sizeLimit, t.oversized, t.goneEarly} {
		if reason := explain(); reason.Verdict != "" {
			reasons = append(reasons, reason)
		}
	}
	return reasons
}

func (t Topic) purged() Reason {
	if !t.Repartition {
		return Reason{}
	}
	return Reason{
		Verdict: "By its name this is a repartition topic, which its Streams application purges up to its commits.",
		Evidence: []string{"That happens every 30 s by default (repartition.purge.interval.ms).",
			"Records stay while the application is stopped or behind, or lacks Delete on the topic."},
	}
}

// match is the partitions that have something in common, by the one with the oldest first record.
type match struct {
	partition
	// named is "partition 2" or "partitions 0 and 3".
	named string
}

func (t Topic) worst(has func(partition) bool) (m match, found bool) {
	const maxNamed = 5
	var numbers []int32
	for _, p := range t.partitions {
		if !has(p) {
			continue
		}
		if len(numbers) == 0 || p.first.Timestamp < m.first.Timestamp {
			m.partition = p
		}
		numbers = append(numbers, p.Partition.Partition)
	}
	m.named = evidence.Named("partition", numbers, maxNamed)
	return m, len(numbers) > 0
}

// ahead returns a record that is dated in the future. Only the highest timestamp shows one that was purged.
func (t Topic) ahead(p partition) (offset, timestamp int64, found bool) {
	if p.highest.Found() && p.highest.Timestamp > t.now.Add(clockSkew).UnixMilli() {
		return p.highest.Offset, p.highest.Timestamp, true
	}
	return p.future.Offset, p.future.Timestamp, p.future.Found()
}

func (t Topic) hasFuture(p partition) bool {
	_, _, found := t.ahead(p)
	return found
}

func (t Topic) future() Reason {
	m, found := t.worst(t.hasFuture)
	waits := t.Compacts && t.MinCompactionLag > 0
	if !found || t.Time == Unlimited && !waits {
		return Reason{}
	}
	offset, timestamp, _ := t.ahead(m.partition)
	r := Reason{
		Surprising: true, Verdict: fmt.Sprintf("A timestamp in the future keeps old records in %s.", m.named),
		Evidence: []string{fmt.Sprintf("Offset %d of %s is dated %s.", offset, m.TopicPartition, moment(timestamp, t.now))},
		Next: "Mend the producer's clock or unit, or limit it with message.timestamp.after.max.ms. " +
			"retention.bytes, or a purge past that segment, frees the space.",
	}
	if t.Time != Unlimited {
		r.Evidence = append(r.Evidence, fmt.Sprintf("Its segment, and every one after it, cannot expire before %s.",
			moment(plus(timestamp, t.Time), t.now)))
	}
	if waits {
		r.Evidence = append(r.Evidence, "With min.compaction.lag.ms, compaction stops at that segment too.")
	}
	return r
}

func (t Topic) overdue(p partition) bool {
	return t.Time != Unlimited && p.first.Found() && p.first.Timestamp < t.dueBefore()
}

// hasNewer reports a record that is not due, even a purged one.
func (t Topic) hasNewer(p partition) bool {
	return p.kept.Found() || p.highest.Timestamp >= t.dueBefore()
}

// undeleted is for a partition in which every record is due, so that even its open segment should have gone.
func (t Topic) undeleted() Reason {
	m, found := t.worst(func(p partition) bool {
		return t.overdue(p) && (!t.hasNewer(p) || !p.kept.Found() && p.HighWatermark < p.End)
	})
	if !found {
		return Reason{}
	}
	r := Reason{Surprising: true, Verdict: fmt.Sprintf("Every record in %s is past retention.ms, and still there.", m.named)}
	switch {
	case m.HighWatermark < m.End:
		r.Evidence = []string{fmt.Sprintf("The high watermark of %s stands at %d, and a segment goes only once all of it is replicated.",
			m.TopicPartition, m.HighWatermark)}
		r.Next = "Bring its replicas back in sync."
	case t.Compacts && t.cleanerOff:
		r.Evidence = []string{"In a topic that compacts, deleting is the log cleaner's job, and log.cleaner.enable is false."}
	default:
		r.Evidence = []string{fmt.Sprintf("The brokers look every %s: the records, or the setting, may be newer than that.", span(t.delay))}
		r.Next = fmt.Sprintf("If it lasts, look for errors in the log of broker %d.", m.Leader)
		if t.Tiered {
			r.Evidence = append(r.Evidence, "Nothing is deleted while remote storage fails.")
		}
	}
	return r
}

// sharedSegment is for records that are due, and lie in one segment with some that are not.
func (t Topic) sharedSegment() Reason {
	m, found := t.worst(func(p partition) bool {
		return t.overdue(p) && t.hasNewer(p) && (p.kept.Found() || p.HighWatermark == p.End) && !t.hasFuture(p)
	})
	if !found {
		return Reason{}
	}
	segment := "a segment"
	// Only the files tell where segments end. But neither limit has been reached, so nothing has closed this one.
	if m.highest.Found() && m.bytes != Unknown && m.bytes < t.SegmentBytes && !t.Tiered && !t.Compacts &&
		(t.SegmentTime == Unlimited || m.highest.Timestamp-m.first.Timestamp <= t.SegmentTime) {
		segment = "the open segment"
	}
	r := Reason{
		Verdict: fmt.Sprintf("Records past retention.ms are still in %s: they share %s with newer ones.", m.named, segment),
		Evidence: []string{
			fmt.Sprintf("The first of %s is %s old. A segment goes as a whole, when its newest record is %s old.",
				m.TopicPartition, span(m.age(t.now)), span(t.Time)),
			t.closing(),
		},
		Surprising: m.age(t.now) > 2*t.Time+t.delay,
	}
	if r.Surprising {
		r.Next = "To have records go on time, set segment.ms to a fraction of retention.ms."
	}
	return r
}

func (t Topic) closing() string {
	if t.SegmentTime == Unlimited {
		return fmt.Sprintf("A segment is closed only at %s (segment.bytes).", human.Bytes(t.SegmentBytes))
	}
	return fmt.Sprintf("A segment is closed by the first write after %s, or at %s.", span(t.SegmentTime), human.Bytes(t.SegmentBytes))
}

// young reports a partition that has lost records, although its first is well within retention.ms.
func (t Topic) young(p partition) bool {
	return p.Start > 0 && p.first.Found() && (t.Time == Unlimited || p.age(t.now) < t.Time/10*9)
}

// full holds for every partition that the size limit has cut, since a segment goes only if the rest reaches the limit.
func (t Topic) full(p partition) bool { return t.Bytes != Unlimited && p.bytes >= t.Bytes }

func (t Topic) sizeLimit() Reason {
	m, found := t.worst(func(p partition) bool { return t.young(p) && t.full(p) })
	if !found {
		return Reason{}
	}
	r := Reason{
		Verdict: fmt.Sprintf("The size limit decides what is deleted in %s.", m.named),
		Evidence: []string{fmt.Sprintf("%s has %s, retention.bytes is %s, and its first record is %s old.",
			m.TopicPartition, human.Bytes(m.bytes), human.Bytes(t.Bytes), span(m.age(t.now)))},
	}
	if t.Time != Unlimited {
		r.Surprising = true
		r.Next = fmt.Sprintf("To keep records for all of %s, raise retention.bytes. It counts for each partition.", span(t.Time))
	}
	return r
}

func (t Topic) oversized() Reason {
	m, found := t.worst(func(p partition) bool { return t.full(p) && p.bytes/2 > t.Bytes && t.SegmentBytes > t.Bytes })
	if !found {
		return Reason{}
	}
	return Reason{
		Surprising: true, Verdict: fmt.Sprintf("There is far more than retention.bytes in %s.", m.named),
		Evidence: []string{fmt.Sprintf("%s has %s. A segment goes only when those after it have %s, so the open one stays.",
			m.TopicPartition, human.Bytes(m.bytes), human.Bytes(t.Bytes)), t.closing()},
		Next: "Set segment.bytes below retention.bytes.",
	}
}

// goneEarly lists the causes that leave no sign. A pause in the writes looks the same, so it is no surprise.
func (t Topic) goneEarly() Reason {
	m, found := t.worst(func(p partition) bool { return p.Start > 0 && p.Start == p.End || t.young(p) && !t.full(p) })
	if !found || t.Repartition {
		return Reason{}
	}
	r := Reason{Verdict: fmt.Sprintf("%s has nothing before offset %d", m.TopicPartition, m.Start)}
	if m.first.Found() {
		r.Verdict += fmt.Sprintf(", which is only %s old.", span(m.age(t.now)))
	} else {
		r.Verdict += ", and is empty."
	}
	causes := []string{"a purge", "a lower limit in the past"}
	if t.Time != Unlimited {
		causes = slices.Insert(causes, 0, "a pause in the writes")
		if !t.BrokerTime {
			causes = append(causes, "a producer that gave old timestamps, by which records expire")
		}
	}
	if t.Bytes != Unlimited && (m.bytes == Unknown || t.Tiered || t.Compacts) {
		causes = slices.Insert(causes, 0, "the size limit")
	}
	r.Evidence = []string{"That can come from " + strings.Join(causes[:len(causes)-1], ", ") + " or " + causes[len(causes)-1] + "."}
	if t.Bytes != Unlimited && t.sizesErr != nil {
		r.Evidence = append(r.Evidence, fmt.Sprintf("Its size is not known (%v).", t.sizesErr))
	}
	return r
}

// Compaction says why a key can have several records. It is for a topic that compacts.
func (t Topic) Compaction() Reason {
	if t.cleanerOff {
		return Reason{Surprising: true, Verdict: "Nothing is compacted: log.cleaner.enable is false.", Next: "Turn it on, on every broker."}
	}
	r := Reason{
		Verdict: "A key's older records stay until their segment is closed and compacted.",
		Evidence: []string{"The open segment is never compacted. " + t.closing(),
			fmt.Sprintf("Compaction starts when a share of %s of the closed segments is new (min.cleanable.dirty.ratio).", t.DirtyRatio)},
	}
	if t.MinCompactionLag > 0 {
		r.Evidence = append(r.Evidence, fmt.Sprintf("It spares segments with a record under %s old.", span(t.MinCompactionLag)))
	}
	return r
}
