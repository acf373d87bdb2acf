package kafka

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"

	"kwhere/kafka/record"
)

// setStableOutcomes sets the outcomes in a read_committed reply, which holds aborted
// batches too and lists where each aborted transaction starts.
func setStableOutcomes(batches []Batch, aborts []kmsg.FetchResponseTopicPartitionAbortedTransaction) {
	slices.SortFunc(aborts, func(a, b kmsg.FetchResponseTopicPartitionAbortedTransaction) int {
		return cmp.Compare(a.FirstOffset, b.FirstOffset)
	})
	aborting := map[int64]bool{}
	for i := range batches {
		b := &batches[i]
		if !b.Transactional {
			continue
		}
		for ; len(aborts) > 0 && aborts[0].FirstOffset <= b.LastOffset; aborts = aborts[1:] {
			aborting[aborts[0].ProducerID] = true
		}
		switch {
		case b.Control:
			b.Outcome = b.Announces()
			if b.Outcome == record.Aborted {
				delete(aborting, b.ProducerID)
			}
		case aborting[b.ProducerID]:
			b.Outcome = record.Aborted
		default:
			b.Outcome = record.Committed
		}
	}
}

// setUnstableOutcomes sets the outcomes in a read_uncommitted reply. At the first batch whose outcome it cannot find,
// it drops that batch and the rest, to be fetched again.
//
// Below the last stable offset, a read_committed fetch will list the aborts. Above it the broker lists none, although
// some transactions there may have ended, so their markers are searched for in the log.
func (f *fetch) setUnstableOutcomes(ctx context.Context, c *chunk, part *kmsg.FetchResponseTopicPartition) error {
	if c.ahead == nil {
		c.ahead = &markersAhead{byProducer: map[int64][]marker{}, oldestOpen: -1}
	}
	c.ahead.scanned = max(c.ahead.scanned, c.from)
	c.ahead.forget(c.from)
	c.ahead.note(c.batches)
	for i := range c.batches {
		var err error
		switch b := &c.batches[i]; {
		case b.Control:
			b.Outcome = b.Announces()
		case !b.Transactional:
		case b.BaseOffset < c.stable:
			c.batches = c.batches[:i]
			return nil
		default:
			b.Outcome, err = f.outcomeAhead(ctx, c.ahead, b, part)
			if err != nil {
				c.batches = c.batches[:i]
				return err
			}
		}
	}
	return nil
}

// outcomeAhead fetches ahead of the reader until it finds the marker of b's transaction. If there is none up to the
// high watermark, the transaction is still open.
func (f *fetch) outcomeAhead(
	ctx context.Context, ahead *markersAhead, b *Batch, part *kmsg.FetchResponseTopicPartition,
) (record.Outcome, error) {
	if b.BaseOffset == part.LastStableOffset {
		ahead.oldestOpen, ahead.oldestProducer = b.BaseOffset, b.ProducerID
	}
	if outcome := ahead.outcome(b); outcome != record.StillOpen || ahead.scanned >= part.HighWatermark {
		return outcome, nil
	}
	if ahead.oldestOpen == part.LastStableOffset && ahead.oldestProducer == b.ProducerID {
		return record.StillOpen, nil // spares a scan of all that has piled up behind a hanging transaction
	}
	scan := fetch{client: f.client, fetchTarget: fetchTarget{broker: f.broker}, limit: minFetchBytes}
	for ahead.scanned < part.HighWatermark && ahead.outcome(b) == record.StillOpen {
		position := fetchPosition{TopicPartition: b.TopicPartition, next: ahead.scanned, to: NoEnd}
		scan.chunks = []chunk{{fetchPosition: position, until: NoEnd}}
		parts, throttle, err := scan.exchange(ctx)
		if err != nil {
			return "", err
		}
		if len(parts) == 0 && throttle > 0 {
			return "", errThrottled // what was scanned is kept for the next fetch
		}
		found, c := parts[b.TopicPartition], &scan.chunks[0]
		if found != nil && found.ErrorCode != 0 {
			return "", fetchError(found.ErrorCode, b.TopicPartition)
		}
		if found != nil {
			if damage := c.splitBatches(found.RecordBatches); damage != nil {
				return "", finalError{damage}
			}
		}
		if len(c.batches) == 0 {
			return "", errNoMarkers
		}
		ahead.note(c.batches)
	}
	return ahead.outcome(b), nil
}

var errNoMarkers = errors.New("the broker does not send the batches that tell how a transaction ended")

// markersAhead holds the markers between a reader and the offset scanned.
type markersAhead struct {
	scanned    int64
	byProducer map[int64][]marker
	// The transaction that starts at the last stable offset is open by definition.
	oldestOpen, oldestProducer int64
}

type marker struct {
	offset  int64
	outcome record.Outcome
}

func (m *markersAhead) note(batches []Batch) {
	for i := range batches {
		b := &batches[i]
		if b.LastOffset < m.scanned {
			continue
		}
		m.scanned = b.LastOffset + 1
		if b.Control {
			m.byProducer[b.ProducerID] = append(m.byProducer[b.ProducerID], marker{b.LastOffset, b.Announces()})
		}
	}
}

func (m *markersAhead) after(producer, offset int64) []marker {
	markers := m.byProducer[producer]
	i, _ := slices.BinarySearchFunc(markers, offset, func(m marker, offset int64) int { return cmp.Compare(m.offset, offset) })
	return markers[i:]
}

func (m *markersAhead) outcome(b *Batch) record.Outcome {
	if later := m.after(b.ProducerID, b.LastOffset); len(later) > 0 {
		return later[0].outcome
	}
	return record.StillOpen
}

func (m *markersAhead) forget(below int64) {
	for producer := range m.byProducer {
		m.byProducer[producer] = m.after(producer, below)
		if len(m.byProducer[producer]) == 0 {
			delete(m.byProducer, producer)
		}
	}
}
