// Package replay sends records again: dead letters to where they came from, or any records to another topic.
//
// All records are read, edited and routed before the first is sent. So the plan is exact, an edit that fails sends
// nothing, and a replay into the topic that it reads comes to an end. They then go in rounds, which a progress
// file records, so that a replay that was interrupted in any way can go on without sending a record twice.
package replay

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"sync"

	"kwhere/internal/change"
	"kwhere/internal/cluster"
	"kwhere/internal/deadletter"
	"kwhere/internal/records"
	"kwhere/internal/serde"
	"kwhere/internal/text/human"
	"kwhere/kafka"
	"kwhere/kafka/producer"
	"kwhere/kafka/record"
)

// maxBytes bounds the records of one replay, each counted with itemOverhead.
const maxBytes, itemOverhead = 512 << 20, 400

// Options say where records go, and how they change.
type Options struct {
	// Into is empty to send each dead letter to its own topic and partition.
	Into string
	// Edit is a jq expression from a record to a record, or empty.
	Edit string
	// KeepHeaders keeps those that tell of a failure.
	KeepHeaders bool
	// Again also sends the records that a finished replay has sent.
	Again   bool
	InDoubt Doubt
	// Decoder returns the decoder of a topic that is read. It is needed only with Edit.
	Decoder func(topic string) *serde.Decoder
	// Report, if set, is given the outcomes of each round, and at the end those of all other records.
	Report func([]Outcome)
	// Stopped, if set, is given the error with which an unfinished replay ends.
	Stopped func(error)
}

// Status is what became of a record.
type Status string

// The statuses.
const (
	Planned     Status = "planned"
	Acked       Status = "acked"
	AlreadySent Status = "already-sent" // by an earlier replay
	LeftOut     Status = "left-out"     // it cannot be replayed
	Failed      Status = "failed"       // surely not written
	Unknown     Status = "unknown"      // perhaps written
	NotSent     Status = "not-sent"     // the replay ended before it
)

// Outcome is one record's way.
type Outcome struct {
	From       kafka.TopicPartition
	FromOffset int64
	// To has no topic, and its partition and Offset are negative, where they are not known.
	To     kafka.TopicPartition
	Offset int64
	Status Status
	Err    error
}

// Place names the record that was read.
func (o Outcome) Place() string { return fmt.Sprintf("%s offset %d", o.From, o.FromOffset) }

type item struct {
	Outcome
	record record.Record // as it will be sent
	// id tells the record from any other, also from one that has its offset in a later topic of the same name.
	id                   string
	isLetter, keyChanged bool
	// goesHome says that it is a dead letter on its way to its own topic.
	goesHome bool
	reported bool
}

// Replay takes records with Add, and then makes one plan.
type Replay struct {
	cluster *cluster.Cluster
	options Options
	config  producer.Config

	mu      sync.Mutex
	editors map[string]*editor
	items   []*item
	bytes   int
	preview []previewed
	// These count the records that Add has seen.
	edited, deletions, revived, aborted, undecided int

	warnings []string
	topics   map[string]kafka.Topic
	parts    []part
	// found has the offsets of the records that an interrupted round turned out to have written. absent has
	// the rest of that round, and settledAt its timestamp.
	found     map[string]int64
	absent    map[*progress][]target
	settledAt map[*progress]int64
}

// part is the records of one topic.
type part struct {
	*progress
	items []*item
}

// New checks the options, and reads nothing yet.
func New(c *cluster.Cluster, options Options) (*Replay, error) {
	r := &Replay{
		cluster: c, options: options, config: producer.DefaultConfig(), editors: map[string]*editor{}, topics: map[string]kafka.Topic{},
		found: map[string]int64{}, absent: map[*progress][]target{}, settledAt: map[*progress]int64{},
	}
	if options.Edit != "" {
		if _, err := newEditor(options.Edit, nil); err != nil {
			return nil, change.InputErrorf("the edit: %w", err)
		}
	}
	if err := c.Settings.ApplyProducer(&r.config); err != nil {
		return nil, change.InputErrorf("%w", err)
	}
	// Whatever the user's settings: only an acknowledgement by all replicas says that a record is sent, and only idempotence
	// makes a retry safe. With one request in flight, a broker holds no queue of them when the process dies.
	r.config.Acks, r.config.MaxInFlight = producer.AcksAll, 1
	if !r.config.Idempotent() {
		r.config.Retries = 0
	}
	if err := r.config.Validate(); err != nil {
		return nil, change.InputErrorf("%w", err)
	}
	return r, nil
}

var (
	errNoLetter = errors.New("no header says where it came from: name a topic to replay into")
	// A share group copies key and value only if it is told to.
	errNoContent = errors.New("the letter has neither key nor value, and would arrive as a tombstone: replay its source record instead")
)

// Add copies a record into the replay. Any goroutine may call it.
func (r *Replay) Add(ctx context.Context, read *records.Record) error {
	if read.Batch.Control {
		return nil
	}
	it := &item{Outcome: Outcome{
		From: read.Batch.TopicPartition, FromOffset: read.Offset,
		To: kafka.TopicPartition{Topic: r.options.Into, Partition: -1}, Offset: -1, Status: Planned,
	}}
	it.id = hash(fmt.Appendf(nil, "%d %d %d %s", it.From.Partition, read.Offset, read.Timestamp, contentHash(&read.Record)))
	failure, isLetter := deadletter.Latest(read.Headers)
	it.isLetter = isLetter
	if isLetter && (r.options.Into == "" || r.options.Into == failure.Topic) {
		it.To, it.goesHome = kafka.TopicPartition{Topic: failure.Topic, Partition: failure.Partition}, true
	}
	outgoing := read.Record
	switch {
	case it.To.Topic == "":
		it.Status, it.Err, outgoing = LeftOut, errNoLetter, record.Record{}
	case isLetter && read.Key == nil && read.Value == nil:
		it.Status, it.Err, outgoing = LeftOut, errNoContent, record.Record{}
	case r.options.Edit != "":
		var err error
		outgoing, err = r.edit(ctx, read)
		if err != nil {
			return fmt.Errorf("nothing was sent, since the edit fails on %s: %w", it.Place(), err)
		}
		it.keyChanged = !bytes.Equal(outgoing.Key, read.Key)
	}
	if !r.options.KeepHeaders {
		outgoing.Headers = deadletter.Strip(outgoing.Headers)
	}
	it.record = outgoing.Clone()

	r.mu.Lock()
	defer r.mu.Unlock()
	switch read.Batch.Outcome {
	case record.Aborted:
		r.aborted++
	case record.StillOpen, record.Undecided:
		r.undecided++
	}
	r.items, r.bytes = append(r.items, it), r.bytes+it.size()+itemOverhead
	if r.bytes > maxBytes {
		return fmt.Errorf("nothing was sent, since one replay takes at most %s of records: replay a partition or a range at a time",
			human.Bytes(maxBytes))
	}
	return nil
}

// AddFrom runs a scan, and adds the records that pick accepts, or all if it is nil. The scan's coverage is the caller's to judge.
func (r *Replay) AddFrom(ctx context.Context, scan *records.Scan, pick func(*records.Record) bool) error {
	return scan.Run(ctx, sinkOf(func(read *records.Record) error {
		if pick != nil && !pick(read) {
			return nil
		}
		return r.Add(ctx, read)
	}))
}

func (it *item) size() int {
	size := len(it.record.Key) + len(it.record.Value)
	for _, h := range it.record.Headers {
		size += len(h.Key) + len(h.Value)
	}
	return size
}

func (r *Replay) edit(ctx context.Context, read *records.Record) (record.Record, error) {
	e, err := r.editorFor(read.Batch.Topic)
	if err != nil {
		return record.Record{}, err
	}
	edited, err := e.apply(ctx, read)
	if err != nil || contentHash(&edited) == contentHash(&read.Record) {
		return edited, err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.edited++
	switch {
	case edited.Value == nil && read.Value != nil:
		r.deletions++
	case edited.Value != nil && read.Value == nil:
		r.revived++
	}
	if len(r.preview) < maxPreviewed {
		r.preview = append(r.preview, previewed{*read.Batch, read.Clone(), edited.Clone(), e.decoder})
	}
	return edited, nil
}

func (r *Replay) editorFor(topic string) (_ *editor, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.editors[topic] == nil {
		r.editors[topic], err = newEditor(r.options.Edit, r.options.Decoder(topic))
	}
	return r.editors[topic], err
}

// Outcomes returns those of all records, in the order of sending. It must not be called while the plan is applied.
func (r *Replay) Outcomes() []Outcome {
	outcomes := make([]Outcome, len(r.items))
	for i, it := range r.items {
		outcomes[i] = it.Outcome
	}
	return outcomes
}

// Count counts the records with a status. It must not be called while the plan is applied.
func (r *Replay) Count(status Status) (n int) {
	for _, it := range r.items {
		if it.Status == status {
			n++
		}
	}
	return n
}

func (r *Replay) warnf(format string, args ...any) {
	r.warnings = append(r.warnings, fmt.Sprintf(format, args...))
}
