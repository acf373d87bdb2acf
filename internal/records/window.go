package records

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"kwhere/internal/serde"
	"kwhere/internal/text/when"
	"kwhere/kafka"
	"kwhere/kafka/record"
)

const (
	pageRows = 200
	// A window holds several pages, so that the one before the newest is never dropped for it.
	windowRows, windowWeight = 1000, 48 << 20
)

// Row is a record that is kept, in readable form too.
type Row struct {
	*Record
	DecodedKey, DecodedValue serde.Decoded
}

// Browser reads windows of a source for a screen. Its methods block.
type Browser struct {
	Source  Source
	Decoder *serde.Decoder
	// Uncommitted shows aborted records, open transactions and markers too.
	Uncommitted bool
}

// Window is a run of records, merged by time with the oldest first. It is never changed once returned.
type Window struct {
	Rows   []*Row
	Bounds Bounds
	// Older and Newer report that there was more on that side.
	Older, Newer bool
	// Unread says what the last read could not reach.
	Unread error

	// The rows are all that lies between these two, in the partitions that they name.
	low, high boundary
	fetched   fetched
}

// fetched is the batches around a window, since a batch may hold the records of many pages.
type fetched struct {
	cache *kafka.Cache
	under Bounds
}

// current returns f if its batches are still those of the logs, and otherwise an empty one. Compaction does not show in
// the bounds, so batches are kept only briefly.
func (f fetched) current(now Bounds) fetched {
	const lifetime = 2 * time.Minute
	elected := func(r kafka.Range) bool { return !now.sameLeader(f.under, r.TopicPartition) }
	if f.cache == nil || !now.sameTopics(f.under) || now.at.Sub(f.under.at) > lifetime || slices.ContainsFunc(now.Ranges, elected) {
		return fetched{kafka.NewCache(cacheBytes), now}
	}
	return f
}

func (b Browser) options() kafka.ReadOptions {
	return kafka.ReadOptions{Uncommitted: b.Uncommitted, Markers: b.Uncommitted}
}

// decode returns rows for records that are not reused.
func (b Browser) decode(ctx context.Context, records []*Record) []*Row {
	rows := make([]*Row, len(records))
	for i, r := range records {
		decoder, topic := b.Decoder, r.Batch.Topic
		if r.Batch.Control {
			decoder, topic = new(serde.Decoder), ""
		}
		rows[i] = &Row{r, decoder.Key(ctx, topic, &r.Record), decoder.Value(ctx, topic, &r.Record)}
	}
	return rows
}

// Seek returns a window around a position, and the index of the first row at
// or after it, which is len(Rows) if there is none.
func (b Browser) Seek(ctx context.Context, position when.Position) (Window, int, error) {
	bounds, err := b.Source.Bounds(ctx, b.Uncommitted)
	if err != nil {
		return Window{}, 0, err
	}
	if err := position.CheckOffset(bounds.End()); err != nil {
		return Window{}, 0, err
	}
	at, err := locate(ctx, b.Source, bounds.Ranges, position)
	if len(at) == 0 {
		return Window{}, 0, err
	}
	bounds.loseUnlocated(at, err)
	return b.around(ctx, bounds, at)
}

// Around returns a window around a record, and the index at which it is or would be.
// It fails if the log has lost the record's offset, or given it to another.
func (b Browser) Around(ctx context.Context, r *Record) (Window, int, error) {
	bounds, err := b.Source.Bounds(ctx, b.Uncommitted)
	if err != nil {
		return Window{}, 0, err
	}
	if bounds.endsBefore(r.Batch.TopicPartition, r.Offset+1) {
		return Window{}, 0, errOtherLog(r.Batch.TopicPartition)
	}
	at, _ := locate(ctx, b.Source, bounds.Ranges, when.Position{Kind: when.Offset, Offset: r.Offset})
	if own, found := at[r.Batch.TopicPartition]; found && len(at) > 1 {
		at, err = locate(ctx, b.Source, bounds.Ranges, when.Position{Kind: when.Time, Time: time.UnixMilli(r.Timestamp)})
		at[r.Batch.TopicPartition] = own
		bounds.loseUnlocated(at, err)
	}
	w, index, err := b.around(ctx, bounds, at)
	i := slices.IndexFunc(w.Rows, func(row *Row) bool { return row.Offset == r.Offset && row.Batch.Partition == r.Batch.Partition })
	if i >= 0 {
		index = i
		if !w.Rows[i].sameAs(r) {
			return Window{}, 0, errOtherLog(r.Batch.TopicPartition)
		}
	}
	return w, index, err
}

// loseUnlocated names as missing the partitions in which a position could not be looked up.
func (b *Bounds) loseUnlocated(at boundary, failures error) {
	lost := []error{b.Missing}
	for _, r := range b.Ranges {
		if _, found := at[r.TopicPartition]; !found && failures != nil {
			lost = append(lost, b.lose(r.TopicPartition, failures))
		}
	}
	b.Missing = kafka.Partial(lost...)
}

func (b Browser) around(ctx context.Context, bounds Bounds, at boundary) (Window, int, error) {
	older, err := b.extend(ctx, Window{Bounds: bounds, low: at, high: at}, true)
	if err != nil {
		return Window{}, 0, err
	}
	w, err := b.extend(ctx, older, false)
	w.Unread = kafka.Partial(older.Unread, w.Unread)
	if err == nil && len(w.Rows) == 0 && w.Unread != nil && !isGap(w.Unread) {
		err = w.Unread // not to be taken for an empty topic
	}
	return w, len(older.Rows), err
}

// Extend adds a page on one side, and drops rows on the other to stay within bounds.
func (b Browser) Extend(ctx context.Context, w Window, older bool) (_ Window, err error) {
	before := w.Bounds
	w.Bounds, err = b.Source.Bounds(ctx, b.Uncommitted)
	if err != nil {
		return Window{}, err
	}
	if err := b.checkSameLogs(ctx, w, before); err != nil {
		return Window{}, err
	}
	w, err = b.extend(ctx, w, older)
	if err == nil {
		w.trim(windowRows, !older)
	}
	return w, err
}

// extend reads one page on one side of the window, and notes the partitions that it had to leave out.
func (b Browser) extend(ctx context.Context, w Window, older bool) (Window, error) {
	w.low, w.high = maps.Clone(w.low), maps.Clone(w.high)
	var ranges []kafka.Range
	gaps := []error{w.Bounds.Missing}
	for _, r := range w.Bounds.Ranges {
		low, known := w.low[r.TopicPartition]
		switch high := w.high[r.TopicPartition]; {
		case !known:
			if w.Bounds.Missing == nil {
				gaps = append(gaps, fmt.Errorf("partition %s is not shown yet: seek or go to the newest to take it in", r.TopicPartition))
			}
			continue
		case older:
			r.To = min(low, r.To)
		case high < r.From:
			gaps = append(gaps,
				&kafka.ReadError{Range: kafka.Range{TopicPartition: r.TopicPartition, From: high, To: r.From}, Err: kafka.ErrExpired})
		default:
			r.From = high
		}
		ranges = append(ranges, r)
	}
	pager := Pager{Source: b.Source, Options: w.Bounds.readOptions(b.options())}
	w.fetched = w.fetched.current(w.Bounds)
	pager.Options.Cache = w.fetched.cache
	read := pager.First
	if older {
		read = pager.Last
	}
	page, err := read(ctx, ranges, pageRows)
	if err != nil {
		return Window{}, err
	}
	w.Unread = kafka.Partial(append(gaps, page.Unread)...)
	w.take(b.decode(ctx, page.Records), page, older)
	return w, ctx.Err()
}

func (w *Window) take(rows []*Row, page Page, older bool) {
	if older {
		w.Rows, w.Older = slices.Concat(rows, w.Rows), page.More
	} else {
		w.Rows, w.Newer = slices.Concat(w.Rows, rows), page.More
	}
	updateOpenTransactions(w.Rows)
	for _, rest := range page.Rest {
		if older {
			w.low[rest.TopicPartition] = rest.To
		} else {
			w.high[rest.TopicPartition] = rest.From
		}
	}
}

// updateOpenTransactions relabels the rows of transactions that were open when read, and whose marker has come since.
func updateOpenTransactions(rows []*Row) {
	type writer struct {
		partition int32
		producer  int64
	}
	ends := map[writer]record.Outcome{}
	for i, row := range slices.Backward(rows) {
		who := writer{row.Batch.Partition, row.Batch.ProducerID}
		if row.Batch.Control {
			ends[who] = row.Batch.Outcome
		} else if outcome := ends[who]; row.Batch.Outcome == record.StillOpen && outcome != record.NoTransaction {
			settled := *row
			settled.Record = &Record{Record: row.Record.Record, Batch: new(*row.Batch)}
			settled.Batch.Outcome, rows[i] = outcome, &settled
		}
	}
}

// trim drops rows from one end, until the window is within its limits. It changes low and high, so they must not be shared.
func (w *Window) trim(maxRows int, oldest bool) {
	weight := 0
	for _, row := range w.Rows {
		weight += row.weight()
	}
	for len(w.Rows) > 1 && (len(w.Rows) > maxRows || weight > windowWeight) {
		var row *Row
		if last := len(w.Rows) - 1; oldest {
			row, w.Rows = w.Rows[0], w.Rows[1:]
			w.low[row.Batch.TopicPartition], w.Older = row.Offset+1, true
		} else {
			row, w.Rows = w.Rows[last], w.Rows[:last]
			w.high[row.Batch.TopicPartition], w.Newer = row.Offset, true
		}
		weight -= row.weight()
	}
	w.Rows = slices.Clone(w.Rows) // lets go of the dropped ones
}
