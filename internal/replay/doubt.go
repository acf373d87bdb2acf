package replay

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"kwhere/internal/records"
	"kwhere/internal/text/human"
	"kwhere/internal/text/when"
	"kwhere/internal/wait"
	"kwhere/kafka"
)

// Doubt says what to do with records that were in flight, if their target cannot show whether they arrived.
type Doubt string

// The choices. The zero value refuses the replay.
const (
	SendInDoubt Doubt = "send"
	SkipInDoubt Doubt = "skip"
)

// ErrInDoubt is wrapped by the refusal.
var ErrInDoubt = errors.New("in doubt")

// settleTime is how long a leader that answers is given to append a request of a process that has ended.
var settleTime = 3 * time.Second

// settle looks in the targets for the records of an interrupted round, and enters what it finds. It writes no file.
func (r *Replay) settle(ctx context.Context, p *progress) error {
	doubts, absent := r.lookForRound(ctx, p)
	if absent > 0 {
		wait.Sleep(ctx, settleTime)
		doubts, _ = r.lookForRound(ctx, p)
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	var outcome entry
	for _, t := range p.round.Targets {
		doubt := doubts[t.partition()]
		what := fmt.Sprintf("%s of an interrupted replay to %s", human.Plural(len(t.inDoubt()), "record"), t.partition())
		ids := &outcome.Unsent
		switch {
		case doubt == nil:
			r.absent[p] = append(r.absent[p], t)
		case r.options.InDoubt == SendInDoubt:
			r.warnf("%s may have arrived, and will be sent all the same.", what)
		case r.options.InDoubt == SkipInDoubt:
			r.warnf("%s may not have arrived, and will count as sent.", what)
			ids = &outcome.Sent
		default:
			return fmt.Errorf("%w: %s may or may not have arrived, from offset %d on, and that cannot be checked: %s",
				ErrInDoubt, what, t.From, doubt.Error())
		}
		for _, record := range t.inDoubt() {
			*ids = append(*ids, record.ID)
		}
	}
	r.settledAt[p] = p.round.Timestamp
	p.enter(outcome)
	return nil
}

func (t target) partition() kafka.TopicPartition {
	return kafka.TopicPartition{Topic: t.Topic, Partition: t.Partition}
}

// lookForRound enters the records that it finds as sent. Of the rest, it counts those that are surely absent.
func (r *Replay) lookForRound(ctx context.Context, p *progress) (doubts map[kafka.TopicPartition]error, absent int) {
	doubts = map[kafka.TopicPartition]error{}
	var arrived []string
	for _, t := range p.round.Targets {
		found, err := r.lookFor(ctx, t, p.round.Timestamp)
		for id, offset := range found {
			arrived, r.found[id] = append(arrived, id), offset
		}
		doubts[t.partition()] = err
		if err == nil {
			absent += len(t.inDoubt()) - len(found)
		}
	}
	p.enter(entry{Sent: arrived})
	return doubts, absent
}

var errAllFound = errors.New("all were found")

// lookFor returns the offsets of those records in doubt that a partition has. Without an error, it does not have the others.
func (r *Replay) lookFor(ctx context.Context, t target, timestamp int64) (map[string]int64, error) {
	client := r.cluster.Kafka
	switch topic, err := client.Topic(ctx, t.Topic); {
	case errors.Is(err, kafka.ErrNotFound), err == nil && topic.ID != "" && t.TopicID != "" && topic.ID != t.TopicID:
		return nil, nil // they have gone with the topic
	case err != nil:
		return nil, err
	}
	// With markers and aborted records, an offset that yields nothing has been removed.
	everything := kafka.ReadOptions{Uncommitted: true, Markers: true}
	scan := &records.Scan{Source: records.Brokers(client, t.Topic, t.Partition), Options: everything}
	span := records.Span{From: when.Position{Kind: when.Offset, Offset: t.From}, To: when.Position{Kind: when.Latest}}
	whole, err := scan.LookUp(ctx, span)
	if err != nil {
		return nil, err
	}
	found, waiting, next := map[string]int64{}, map[string][]string{}, t.From
	inDoubt, accountedFor := t.inDoubt(), map[string]int{}
	for _, record := range inDoubt {
		waiting[record.Content] = append(waiting[record.Content], record.ID)
	}
	for _, record := range t.Records {
		if record.sent {
			accountedFor[record.Content]++
		}
	}
	var gap error
	err = scan.Run(ctx, sinkOf(func(got *records.Record) error {
		if got.Offset > next && gap == nil {
			gap = fmt.Errorf("offsets %d to %d have been deleted or compacted since", next, got.Offset-1)
		}
		next = got.Offset + 1
		if got.Batch.Transactional || got.Timestamp != timestamp && !got.Batch.LogAppendTime {
			return nil
		}
		content := contentHash(&got.Record)
		if accountedFor[content] > 0 {
			accountedFor[content]--
		} else if ids := waiting[content]; len(ids) > 0 {
			found[ids[0]], waiting[content] = got.Offset, ids[1:]
		}
		if len(found) == len(inDoubt) {
			return errAllFound
		}
		return nil
	}))
	switch end := whole.End(); {
	case errors.Is(err, errAllFound):
		return found, nil
	case end < t.From:
		gap = fmt.Errorf("the partition has been cut back to offset %d since", end)
	case next < end && gap == nil:
		gap = fmt.Errorf("offsets %d to %d have been deleted or compacted since", next, end-1)
	}
	return found, cmp.Or(err, scan.Coverage.Verdict().Err(), gap)
}

func sinkOf(add func(*records.Record) error) func() records.Sink {
	return func() records.Sink { return records.SinkFunc(add) }
}
