package replay

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"kwhere/internal/change"
	"kwhere/internal/console/topicrules"
	"kwhere/internal/text/human"
	"kwhere/kafka"
	"kwhere/kafka/producer"
)

const (
	// A round is what a crash can leave in doubt. It costs two syncs.
	roundRecords, roundBytes = 1000, 4 << 20
	// grace is how long an interrupted round may take to learn its outcome.
	grace = 2 * time.Second
)

// stopped says exactly how far a replay came. It matches [kafka.ErrUncertain], so that the plan adds no guess of its own.
type stopped string

func (s stopped) Error() string      { return string(s) }
func (stopped) Is(target error) bool { return target == kafka.ErrUncertain }

func (r *Replay) apply(ctx context.Context) (string, error) {
	for _, p := range r.parts {
		unlock, err := p.lock()
		if err != nil {
			return "", err
		}
		defer unlock()
		if err := r.checkUnchanged(ctx, p.progress); ctx.Err() != nil {
			return "", change.ErrInterrupted
		} else if err != nil {
			return "", err
		}
	}
	err := r.sendAll(ctx)
	for _, it := range r.items {
		if it.Status == Planned {
			it.Status = NotSent
		}
	}
	r.report(r.items)
	if err != nil {
		err = r.stoppedBy(ctx, err)
		if r.options.Stopped != nil {
			r.options.Stopped(err)
		}
		return "", err
	}
	result := fmt.Sprintf("Replayed %s, which the brokers have acknowledged.", human.Plural(r.Count(Acked), "record"))
	if n := r.Count(AlreadySent); n > 0 {
		result += fmt.Sprintf(" Sent before: %s.", human.Count(n))
	}
	if n := r.Count(LeftOut); n > 0 {
		result += fmt.Sprintf(" Left out: %s.", human.Count(n))
	}
	return result, nil
}

func (r *Replay) checkUnchanged(ctx context.Context, p *progress) error {
	if !p.unchanged() {
		return change.Stalef("another replay of %s has run", p.Topic)
	}
	for _, t := range r.absent[p] {
		switch found, err := r.lookFor(ctx, t, r.settledAt[p]); {
		case len(found) > 0:
			return change.Stalef("records of the interrupted replay have arrived in %s", t.partition())
		case err != nil:
			return fmt.Errorf("nothing was sent, since %s could not be checked once more: %w", t.partition(), err)
		}
	}
	return nil
}

func (r *Replay) stoppedBy(ctx context.Context, cause error) error {
	if ctx.Err() != nil {
		cause = errors.New("interrupted")
	}
	acked, unknown, unsent := r.Count(Acked), r.Count(Unknown), r.Count(Failed)+r.Count(NotSent)
	text := fmt.Sprintf("%v. Of %s, %s sent, %s in doubt and %s not sent", cause,
		human.Plural(acked+unknown+unsent, "record"), human.Count(acked), human.Count(unknown), human.Count(unsent))
	if r.cluster.Settings.State != "" {
		text += ". Start the same replay again to go on: it checks those in doubt, and sends none twice"
	}
	return stopped(text)
}

func (r *Replay) sendAll(ctx context.Context) error {
	// Every part is entered as begun first, so that a repeat which is interrupted in one goes on in the others too.
	pending := make([][]*item, len(r.parts))
	for i, p := range r.parts {
		ids := map[string]bool{}
		for _, it := range p.items {
			if it.Status == Planned {
				pending[i], ids[it.id] = append(pending[i], it), true
			}
		}
		p.forget(r.recipe(), ids)
		if err := p.rewrite(); err != nil {
			return err
		}
	}
	s, err := r.newSender(ctx)
	if err != nil {
		return err
	}
	defer s.producer.Abort()
	for i, p := range r.parts {
		for items := pending[i]; len(items) > 0; {
			n := roundLength(items)
			if err := s.sendRound(ctx, p.progress, items[:n]); err != nil {
				return err
			}
			items = items[n:]
		}
	}
	for _, p := range r.parts {
		if err := p.finish(r.recipe(), p.items); err != nil {
			return err
		}
	}
	return nil
}

// producerConfig lets a record be as large as a target takes. Batches stay at batch.size, which suits every target.
func (r *Replay) producerConfig(ctx context.Context) producer.Config {
	config, largest := r.config, slices.MaxFunc(r.items, func(a, b *item) int { return a.size() - b.size() })
	if largest.size() > config.MaxRequestSize/2 {
		limit := topicrules.Load(ctx, r.cluster.Kafka, largest.To.Topic).MaxBatchBytes
		config.MaxRequestSize = max(config.MaxRequestSize, min(limit, config.BufferMemory))
	}
	return config
}

func roundLength(items []*item) (n int) {
	for size := 0; n < min(len(items), roundRecords) && size < roundBytes; n++ {
		size += items[n].size()
	}
	return n
}

func (r *Replay) report(items []*item) {
	var outcomes []Outcome
	for _, it := range items {
		if !it.reported && it.Status != Planned {
			outcomes, it.reported = append(outcomes, it.Outcome), true
		}
	}
	if r.options.Report != nil && len(outcomes) > 0 {
		r.options.Report(outcomes)
	}
}

type sender struct {
	*Replay
	producer *producer.Producer
	// ends has, for each target, an offset that is replicated up to: the high watermark, or the end of what was acknowledged.
	ends kafka.Offsets
	// round is set only while the producer holds no record. A record's tag is its index.
	round []*item
}

func (r *Replay) newSender(ctx context.Context) (*sender, error) {
	s := &sender{Replay: r}
	err := s.lookUpEnds(ctx)
	if err == nil {
		s.producer, err = producer.New(r.cluster.Kafka, r.producerConfig(ctx), producer.Hooks{Record: s.ended})
	}
	return s, err
}

func (s *sender) ended(result producer.Result) {
	it := s.round[result.Tag]
	it.Offset, it.Err = result.Offset, result.Err
	switch result.Status {
	case producer.StatusAcked:
		it.Status = Acked
	case producer.StatusFailed:
		it.Status = Failed
	default:
		it.Status = Unknown
	}
}

// sendRound fails unless every record is acknowledged. Going on after a failure would put later records before it.
func (s *sender) sendRound(ctx context.Context, p *progress, items []*item) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	announced := s.describe(items)
	if err := p.append(entry{Round: &announced}); err != nil {
		return err
	}
	s.round = items
	err := s.send(ctx, time.UnixMilli(announced.Timestamp))
	var outcome entry
	for _, it := range items {
		switch it.Status {
		case Acked:
			outcome.Sent, s.ends[it.To] = append(outcome.Sent, it.id), max(s.ends[it.To], it.Offset+1)
		case Unknown:
		default:
			outcome.Unsent = append(outcome.Unsent, it.id)
		}
		if err == nil && it.Err != nil {
			err = fmt.Errorf("%s could not be sent to %s: %w", it.Place(), it.To, it.Err)
		}
	}
	err = cmp.Or(err, p.append(outcome))
	s.report(items)
	return err
}

// send returns once every record that the producer accepted has ended.
func (s *sender) send(ctx context.Context, timestamp time.Time) (err error) {
	for i, it := range s.round {
		_, err = s.producer.Send(ctx, producer.Record{
			Topic: it.To.Topic, Partition: &it.To.Partition, Key: it.record.Key, Value: it.record.Value, Headers: it.record.Headers,
			Timestamp: timestamp, Tag: uint64(i),
		})
		if err != nil {
			if ctx.Err() == nil {
				it.Status, it.Err = Failed, err
			}
			err = fmt.Errorf("%s could not be sent to %s: %w", it.Place(), it.To, err)
			break
		}
	}
	if s.producer.Flush(ctx) != nil {
		closing, cancel := context.WithTimeout(context.WithoutCancel(ctx), grace)
		defer cancel()
		_ = s.producer.Close(closing) // each record's status tells the outcome
		return ctx.Err()
	}
	return err
}

// lookUpEnds notes each target's high watermark. That never goes back, so all that is sent will lie at or above it.
func (s *sender) lookUpEnds(ctx context.Context) (err error) {
	targets := map[kafka.TopicPartition]kafka.Partition{}
	for _, it := range s.items {
		if it.Status == Planned {
			targets[it.To] = s.topics[it.To.Topic].Partitions[it.To.Partition]
		}
	}
	s.ends, err = s.cluster.Kafka.EndOffsets(ctx, slices.Collect(maps.Values(targets)))
	if err != nil {
		return fmt.Errorf("cannot find the end of the target: %w", err)
	}
	return nil
}

func (s *sender) describe(items []*item) round {
	described, places := round{Timestamp: time.Now().UnixMilli()}, map[kafka.TopicPartition]int{}
	for _, it := range items {
		if _, known := places[it.To]; !known {
			places[it.To] = len(described.Targets)
			described.Targets = append(described.Targets,
				target{Topic: it.To.Topic, TopicID: s.topics[it.To.Topic].ID, Partition: it.To.Partition, From: s.ends[it.To]})
		}
		t := &described.Targets[places[it.To]]
		t.Records = append(t.Records, inFlight{ID: it.id, Content: contentHash(&it.record)})
	}
	return described
}
