package journey

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"kwhere/internal/serde/offsetlog"
	"kwhere/kafka"
	"kwhere/kafka/record"
)

// Times, in milliseconds.
const (
	// markerSpread is how far apart the markers of one transaction may be.
	markerSpread = 5_000
	// lookBack is how long before a transaction's commit its markers are looked for, in case the brokers' clocks differ.
	lookBack = 250
	// clockSlack is by how much the brokers' clocks are trusted to agree.
	clockSlack = 20
	// longestTransaction is the default of transaction.max.timeout.ms.
	longestTransaction = 15 * 60_000
)

// Offsets to read of one partition.
const (
	maxInputs  = 100_000
	maxOutputs = 100_000
	// guessedInputs are read before a commit whose predecessor is not known.
	guessedInputs = 5_000
)

// frame is a transaction as __consumer_offsets shows it, between its producer's other transactions.
type frame struct {
	commits []*entry
	marker  *entry
	// before is the marker of the transaction before. next and nextMarker are the first commit and the marker of the
	// one after. Each may be nil.
	before, next, nextMarker *entry
}

// framesOf returns a producer's ended transactions that have commits in the stretch.
func framesOf(st stretch, producer int64) (frames []*frame) {
	current := new(frame)
	var last *frame
	for _, e := range st.entries {
		switch {
		case e.producer != producer:
		case e.marker:
			current.marker = e
			if last != nil {
				last.nextMarker = e
			}
			if len(current.commits) > 0 {
				frames = append(frames, current)
			}
			last, current = current, &frame{before: e}
		case e.commit != nil:
			current.commits = append(current.commits, e)
			if last != nil && last.next == nil {
				last.next = e
			}
		}
	}
	return frames
}

func (f *frame) first() *entry { return f.commits[0] }

// rising reports that each transaction has an epoch of its own, as from Kafka 4.0 on. Its markers then have the next one.
func (f *frame) rising() bool { return f.marker.epoch == f.first().epoch+1 }

// claims decides whether a marker of the same producer in another partition ends this transaction.
//
// Where the epoch stays, only time can tell. A producer has one transaction at a time, so all markers of this one are
// written after its commit and before the next one's. That order is exact on one broker's clock. Between brokers the marker
// must also be clearly nearer to ours than to those of the transactions before and after, or the claim is not firm.
func (f *frame) claims(m *entry) (claimed, firm bool) {
	if m.producer != f.marker.producer || m.epoch != f.marker.epoch || m.outcome != record.Committed {
		return false, false
	}
	if f.rising() {
		return true, true
	}
	own, other := distance(m.timestamp, f.marker.timestamp), int64(longestTransaction)
	for _, neighbour := range []*entry{f.before, f.nextMarker} {
		if neighbour != nil && neighbour.epoch == m.epoch {
			other = min(other, distance(m.timestamp, neighbour.timestamp))
		}
	}
	between := f.commits[len(f.commits)-1].timestamp <= m.timestamp && (f.next == nil || m.timestamp <= f.next.timestamp)
	if own > markerSpread || !between && own > other {
		return false, false
	}
	if f.next != nil && f.nextMarker == nil && m.timestamp > f.next.timestamp { // the next one is just ending
		return false, false
	}
	here, _ := m.site.topology.Partition(m.TopicPartition)
	there, _ := m.site.topology.Partition(f.marker.TopicPartition)
	oneClock := here.Leader == there.Leader && own < other
	return true, between && (oneClock || own+clockSlack < other) || 4*own+clockSlack < other && own < lookBack
}

// consumed is the offsets that a transaction took from one partition.
type consumed struct {
	stretch
	streamTime int64
	// moved says that the commit rose, as far as is known, and lost that not all of its records are to be had.
	moved, lost bool
}

// transaction is a committed transaction that holds commits, with what it consumed and wrote.
type transaction struct {
	*frame
	site    *site
	id      string // the transactional id, if the brokers tell it
	group   string
	streams bool

	consumed []consumed
	inputs   []*entry
	// skipped counts the aborted records among the consumed offsets.
	skipped int
	outputs []*output
	// lostInputs and lostOutputs say why the list may be short, and are empty if it is whole.
	lostInputs, lostOutputs string
	// purged says that some outputs were in a topic that no longer has them.
	purged bool
	// leftOut has the topics that it may have written to, and that were too many to read.
	leftOut []string

	// err is what could not be read. settled says that reading again would give the same.
	err     error
	settled bool
	// inherits says by topic whether the outputs have their inputs' timestamps, and mostlyInherits whether most of them do.
	inherits, mostlyInherits map[string]bool
	// following has the records at the commits, which it has not consumed unless the application commits one too few.
	following []*entry
}

// transactionAt reads the transaction of a commit. It is nil without an error if the transaction has not ended.
func (s *site) transactionAt(ctx context.Context, commit *entry) (*transaction, error) {
	st, f := s.frameAt(ctx, commit)
	if f == nil {
		return nil, commitLogError(st.err)
	}
	t := s.transactions[f.marker.place()]
	if t == nil {
		t = &transaction{frame: f, site: s, group: commit.commit.group, id: s.transactionalID(ctx, commit.producer), settled: true}
		t.fail(commitLogError(st.err))
		t.readInputs(ctx, st)
		t.readOutputs(ctx)
		t.fail(ctx.Err())
		t.attribute()
		s.transactions[f.marker.place()] = t
	}
	return t, nil
}

// frameAt reads __consumer_offsets around a commit, until it has the transaction, its neighbours and the commits it replaced.
func (s *site) frameAt(ctx context.Context, commit *entry) (stretch, *frame) {
	const slowest = 60_000 // between the first and the last commit of one transaction
	find := func(st stretch) *frame {
		frames := framesOf(st, commit.producer)
		if i := slices.IndexFunc(frames, func(f *frame) bool { return slices.ContainsFunc(f.commits, commit.is) }); i >= 0 {
			return frames[i]
		}
		return nil
	}
	st := s.aroundOne(ctx, commit.TopicPartition, commit.offset, commitScan, func(st stretch) (older, newer bool) {
		f := find(st)
		if f == nil {
			return false, true
		}
		older = f.before == nil && st.entries[0].timestamp > commit.timestamp-slowest ||
			slices.ContainsFunc(f.commits, func(c *entry) bool { return f.replaced(st, c) == nil })
		return older, !f.rising() && f.nextMarker == nil && st.entries[len(st.entries)-1].timestamp < f.marker.timestamp+2*markerSpread
	})
	return st, find(st)
}

// replaced returns the group's last commit for the same partition from before the transaction, or nil.
func (f *frame) replaced(st stretch, c *entry) *entry {
	for _, e := range slices.Backward(st.entries[:indexOf(st.entries, f.first().offset)]) {
		if e.commit != nil && e.commit.group == c.commit.group && e.commit.TopicPartition == c.commit.TopicPartition && e.delivered() {
			return e
		}
	}
	return nil
}

func (t *transaction) fail(err error) {
	if err != nil {
		t.err, t.settled = cmp.Or(t.err, err), false
	}
}

func (t *transaction) name() string {
	if t.id == "" {
		return fmt.Sprint("transaction of producer ", t.marker.producer)
	}
	return fmt.Sprintf("transaction of %s (producer %d)", t.id, t.marker.producer)
}

// readInputs reads the offsets between each commit and the one that it replaced.
func (t *transaction) readInputs(ctx context.Context, log stretch) {
	if log.holes(t.first().offset-1, t.marker.offset) {
		t.lostInputs = "compaction of " + offsetlog.Topic + " may have removed some of its commits"
	}
	var ranges []kafka.Range
	var partitions []kafka.TopicPartition
	for _, c := range slices.Backward(t.commits) { // of several for one partition, the last counts
		t.streams = t.streams || c.commit.streamTime != 0
		if slices.Contains(partitions, c.commit.TopicPartition) {
			continue
		}
		r := kafka.Range{TopicPartition: c.commit.TopicPartition, From: max(c.commit.offset-guessedInputs, 0), To: c.commit.offset}
		before := t.replaced(log, c)
		known := before != nil && !t.site.stale(before.commit) && before.commit.offset <= r.To
		if known {
			r.From = max(before.commit.offset, r.To-maxInputs)
		}
		if known && r.From > before.commit.offset || !known && r.From > 0 {
			t.lostInputs = cmp.Or(t.lostInputs, "not all that it consumed of "+r.String()+" was read")
		}
		ranges, partitions = append(ranges, r), append(partitions, r.TopicPartition)
		t.consumed = append(t.consumed, consumed{streamTime: c.commit.streamTime, moved: r.From < r.To})
	}
	t.site.relocate(ctx, partitions...)
	t.site.read(ctx, ranges...)
	for i, r := range ranges {
		t.consumed[i].stretch = t.site.stretch(r)
		t.takeInputs(r, &t.consumed[i])
		if len(t.inputs) == 1 && r.From < r.To && !t.streams {
			if next, _ := t.site.entryAt(ctx, r.TopicPartition, r.To); next != nil && !next.marker {
				t.following = append(t.following, next)
			}
		}
	}
}

func (t *transaction) takeInputs(wanted kafka.Range, c *consumed) {
	st := c.stretch
	switch {
	case wanted.From == wanted.To:
	case st.err != nil:
		t.fail(st.err)
		t.lostInputs, c.lost = "what it consumed of "+wanted.String()+" could not be read", true
	case st.Range != wanted || st.holes(st.From, st.To):
		t.lostInputs, c.lost = "what it consumed of "+wanted.Topic+" has been deleted since", true
	}
	for _, e := range st.entries {
		switch {
		case e.delivered():
			t.inputs = append(t.inputs, e)
		case !e.marker && !t.streams: // Streams reads only committed records under exactly-once; others need not
			t.skipped++
		}
	}
}

// transactionOf finds the transaction that wrote a record, if that holds commits. Otherwise it returns nil.
func (s *site) transactionOf(ctx context.Context, r *entry) (*transaction, error) {
	if r.outcome != record.Committed {
		return nil, nil
	}
	markerOf := func(st stretch) *entry {
		later := st.entries[indexOf(st.entries, r.offset):]
		if i := slices.IndexFunc(later, func(e *entry) bool { return e.marker && e.producer == r.producer }); i >= 0 {
			return later[i]
		}
		return nil
	}
	st := s.aroundOne(ctx, r.TopicPartition, r.offset, maxOutputs, func(st stretch) (bool, bool) { return false, markerOf(st) == nil })
	marker := markerOf(st)
	if marker == nil {
		return nil, st.err
	}
	commit, err := s.commitWith(ctx, marker)
	if commit == nil {
		return nil, err
	}
	return s.transactionAt(ctx, commit)
}

// commitWith returns a commit of the transaction that a marker ends, or nil.
func (s *site) commitWith(ctx context.Context, marker *entry) (*entry, error) {
	logs, err := s.commitLogs(ctx)
	if err != nil {
		return nil, err
	}
	s.askProducers(ctx, logs)
	known := keep(logs, func(which kafka.TopicPartition) bool {
		return s.producersOf(ctx, which)[marker.producer]
	})
	if len(known) > 0 {
		logs = known
	}
	s.relocate(ctx, logs...)
	var found *frame
	var foundFirm bool
	s.around(ctx, s.offsetsAt(ctx, marker.timestamp-lookBack, logs...), commitScan, func(st stretch) (older, newer bool) {
		for _, f := range framesOf(st, marker.producer) {
			claimed, firm := f.claims(marker)
			nearer := found == nil || distance(f.marker.timestamp, marker.timestamp) < distance(found.marker.timestamp, marker.timestamp)
			if claimed && (firm && !foundFirm || firm == foundFirm && nearer) {
				found, foundFirm = f, firm
			}
		}
		if found != nil && found.rising() {
			return false, false
		}
		return st.within(marker.timestamp-markerSpread, marker.timestamp+markerSpread)
	})
	if found != nil {
		return found.first(), nil
	}
	for _, which := range logs {
		if err := s.log(which).err; err != nil {
			return nil, commitLogError(err)
		}
	}
	return nil, ctx.Err()
}
