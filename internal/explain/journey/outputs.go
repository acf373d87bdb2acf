package journey

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"kwhere/internal/serde/offsetlog"
	"kwhere/kafka"
	"kwhere/kafka/record"
)

// producersLast is how long the leaders are trusted to remember a producer: half of their default.
const producersLast = 12 * time.Hour

// output is a record that a transaction wrote.
type output struct {
	*entry
	// firm is false if it may belong to the producer's transaction before or after.
	firm bool
	origin
}

// closing is the record of __transaction_state with which a coordinator decides to commit. It lists every partition.
type closing struct {
	producer         int64
	epoch            int16
	started, decided int64
	partitions       []kafka.TopicPartition
}

func parseClosing(r *record.Record) *closing {
	v := kmsg.NewTxnMetadataValue()
	if err := v.ReadFrom(r.Value); err != nil || v.Version > 1 || v.State != kmsg.TransactionStatePrepareCommit {
		return nil
	}
	c := &closing{producer: v.ProducerID, epoch: v.ProducerEpoch, started: v.StartTimestamp, decided: v.LastUpdateTimestamp}
	for _, topic := range v.Topics {
		for _, partition := range topic.Partitions {
			c.partitions = append(c.partitions, kafka.TopicPartition{Topic: topic.Topic, Partition: partition})
		}
	}
	return c
}

// readClosing returns nil if __transaction_state is denied or compacted, or has no single record that fits.
func (t *transaction) readClosing(ctx context.Context) *closing {
	s := t.site
	topic, _ := s.topology.Topic(offsetlog.TransactionsTopic)
	if t.id == "" || len(topic.Partitions) == 0 {
		return nil
	}
	which := topic.Partitions[offsetlog.PartitionFor(t.id, int32(len(topic.Partitions)))].TopicPartition
	from, to := t.commits[len(t.commits)-1].timestamp, t.marker.timestamp
	fitting := func(st stretch, slack int64) []*entry {
		return keep(st.entries, func(e *entry) bool {
			c := e.closing
			return c != nil && c.producer == t.marker.producer && c.epoch == t.marker.epoch &&
				slices.Contains(c.partitions, t.marker.TopicPartition) && (t.rising() || from-slack <= c.decided && c.decided <= to+slack)
		})
	}
	s.relocate(ctx, which)
	st := s.around(ctx, s.offsetsAt(ctx, from-lookBack, which), commitScan, func(st stretch) (bool, bool) {
		return false, len(fitting(st, 0)) == 0 && (len(st.entries) == 0 || st.entries[len(st.entries)-1].timestamp < to+markerSpread)
	})[which]
	for _, slack := range []int64{0, clockSlack} {
		if found := fitting(st, slack); len(found) == 1 {
			return found[0].closing
		}
	}
	return nil
}

// reach is where a transaction's outputs are looked for.
type reach struct {
	partitions []kafka.TopicPartition
	// listed says that the coordinator named these partitions, so each has a marker. guessed says that nobody named any.
	listed, guessed bool
	started         int64
}

// findReach asks the coordinator's log first, then the leaders for the producer, and else takes every partition.
func (t *transaction) findReach(ctx context.Context) reach {
	s := t.site
	if c := t.readClosing(ctx); c != nil {
		commitLogs := keep(c.partitions, func(which kafka.TopicPartition) bool { return which.Topic == offsetlog.Topic })
		if len(commitLogs) > 1 {
			t.lostInputs = cmp.Or(t.lostInputs, "it also holds the commits of another group")
		}
		written := keep(c.partitions, func(which kafka.TopicPartition) bool { return which.Topic != offsetlog.Topic })
		return reach{partitions: written, listed: true, started: c.started}
	}
	r := reach{started: t.marker.timestamp - longestTransaction}
	if t.before != nil {
		r.started = max(r.started, t.before.timestamp)
	}
	all := s.partitionsOf(namesOf(s.topics())...)
	producers, err := s.Kafka.Producers(ctx, s.leadersOf(append(all, t.marker.TopicPartition)))
	wrote := func(which kafka.TopicPartition) bool {
		return slices.ContainsFunc(producers[which], func(p kafka.Producer) bool {
			return p.ID == t.marker.producer && (p.OpenFrom >= 0 || p.LastTimestamp >= t.marker.timestamp-markerSpread)
		})
	}
	if !wrote(t.marker.TopicPartition) || time.Since(timeOf(t.marker.timestamp)) > producersLast {
		t.lostOutputs = "the brokers no longer tell to which partitions it wrote"
		r.partitions, r.guessed = all, true
		return r
	}
	r.partitions = keep(all, wrote)
	switch {
	case err != nil:
		t.fail(err)
		t.lostOutputs = "some partitions do not tell whether it wrote to them"
	case !s.seesEveryTopic(ctx):
		t.lostOutputs = "it may have written to a topic that this login cannot see"
	}
	return r
}

// readOutputs reads, in each partition, from the producer's marker before up to the marker of this transaction.
func (t *transaction) readOutputs(ctx context.Context) {
	s, r := t.site, t.findReach(ctx)
	s.relocate(ctx, r.partitions...)
	at := s.offsetsAt(ctx, t.commits[len(t.commits)-1].timestamp-lookBack, r.partitions...)
	var until kafka.Offsets
	if r.guessed {
		r.partitions = t.affordable(ctx, r.partitions, at)
		until = s.offsetsAt(ctx, t.marker.timestamp+markerSpread, r.partitions...)
	}
	stretches := s.around(ctx, at, maxOutputs, func(st stretch) (older, newer bool) {
		found := t.runIn(st, r)
		newer = !found.ended && (!r.guessed || st.To < until[st.TopicPartition])
		return found.marked && !found.begun || r.listed && !found.marked && (found.ended || st.atEnd) && !found.begun, newer
	})
	if !t.rising() && t.nextMarker == nil {
		// A marker that was just read may be of a transaction that began after ours was framed.
		s.relocate(ctx, t.marker.TopicPartition)
		if _, f := s.frameAt(ctx, t.first()); f != nil {
			t.frame = f
		}
	}
	for _, which := range r.partitions {
		if err := s.log(which).err; err != nil || stretches[which].err != nil {
			t.fail(cmp.Or(err, stretches[which].err))
			t.lostOutputs = "what it wrote to " + which.Topic + " could not be read"
			continue
		}
		t.takeOutputs(stretches[which], r)
	}
}

// affordable leaves, of all partitions, the quietest that were written to during the transaction, and drops the others from at.
func (t *transaction) affordable(ctx context.Context, all []kafka.TopicPartition, at kafka.Offsets) []kafka.TopicPartition {
	const fewest, bytesEach = 64, 4 << 20
	mostPartitions := int(max(t.site.walker.options.MaxBytes/bytesEach, fewest))
	until := t.site.offsetsAt(ctx, t.marker.timestamp+markerSpread, all...)
	active := keep(all, func(which kafka.TopicPartition) bool {
		from, found := at[which]
		return found && from < until[which]
	})
	slices.SortStableFunc(active, func(a, b kafka.TopicPartition) int { return cmp.Compare(until[a]-at[a], until[b]-at[b]) })
	for _, which := range active[min(len(active), mostPartitions):] {
		if !slices.Contains(t.leftOut, which.Topic) {
			t.leftOut = append(t.leftOut, which.Topic)
		}
	}
	active = active[:min(len(active), mostPartitions)]
	for _, which := range all {
		if !slices.Contains(active, which) {
			delete(at, which)
		}
	}
	return active
}

// run is a transaction's part of one partition, as far as a stretch shows it.
type run struct {
	outputs []*output
	// marked says that its marker was found. begun says that the stretch starts before the transaction, and ended that it
	// reaches past it.
	marked, begun, ended bool
	// from and to enclose it.
	from, to int64
	// open says that the producer has records here that no marker follows yet.
	open bool
}

func (t *transaction) runIn(st stretch, r reach) run {
	found := run{from: st.From, to: st.To}
	var pending []*entry // the producer's records since its last marker
	var doubtful []*output
	for _, e := range st.entries {
		own := e.producer == t.marker.producer
		if !e.marker {
			if own {
				pending = append(pending, e)
				found.begun = found.begun || !found.marked && e.opens && e.epoch == t.first().epoch
			}
			continue
		}
		claimed, firm := t.claims(e)
		later := e.epoch > t.marker.epoch || e.epoch == t.marker.epoch && e.timestamp > t.marker.timestamp
		switch {
		case firm:
			found.outputs, found.marked, found.ended, found.to = asOutputs(pending, true), true, true, e.offset
			return found
		case claimed:
			doubtful, found.marked = append(doubtful, asOutputs(pending, false)...), true
		case own && later, e.timestamp > t.marker.timestamp+markerSpread && len(pending) == 0:
			found.outputs, found.ended, found.to = doubtful, true, e.offset
			return found
		case !found.marked && (own || e.timestamp < r.started-markerSpread):
			found.begun, found.from = true, e.offset
		}
		if own {
			pending = nil
		}
	}
	found.outputs = doubtful
	found.open = slices.ContainsFunc(pending, func(e *entry) bool { return e.epoch == t.first().epoch })
	return found
}

func asOutputs(entries []*entry, firm bool) []*output {
	outputs := make([]*output, len(entries))
	for i, e := range entries {
		outputs[i] = &output{entry: e, firm: firm}
	}
	return outputs
}

// takeOutputs adds a partition's outputs, and notes every reason why there may have been more.
func (t *transaction) takeOutputs(st stretch, r reach) {
	found := t.runIn(st, r)
	t.outputs = append(t.outputs, found.outputs...)
	cutOff := st.atStart && st.From > 0 && !found.begun
	young := time.Since(timeOf(t.marker.timestamp)) < markerSpread*time.Millisecond
	switch {
	case !found.marked && young && found.open && (r.listed || t.rising() || t.next == nil):
		t.lostOutputs, t.settled = "its marker has not reached "+st.String()+" yet", false
	case cutOff && (found.marked || r.listed || !st.startsBefore(t.first().timestamp)), st.holes(found.from, found.to):
		t.lostOutputs, t.purged = "what it wrote to "+st.Topic+" has been deleted since", true
	case found.marked && !found.begun && !st.atStart, !found.ended && !st.atEnd:
		t.lostOutputs = cmp.Or(t.lostOutputs, "not all that it wrote to "+st.Topic+" was read")
	case !found.marked && r.listed:
		t.lostOutputs, t.settled = cmp.Or(t.lostOutputs, "its marker in "+st.String()+" was not found"), t.settled && !young
	case !found.ended && young: // only the next marker will settle a claim that is not firm
		t.settled = false
	}
}

// startsBefore reports that the partition still has a marker from before a time, so that no later one was deleted.
func (st stretch) startsBefore(ms int64) bool {
	return slices.ContainsFunc(st.entries, func(e *entry) bool { return e.marker && e.timestamp < ms })
}
