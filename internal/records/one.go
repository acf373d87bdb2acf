package records

import (
	"cmp"
	"context"
	"fmt"

	"kwhere/kafka"
)

// Keep returns a copy of a record that a [Sink] was given, in readable form too.
func (b Browser) Keep(ctx context.Context, r *Record) *Row {
	return b.decode(ctx, []*Record{r.clone()})[0]
}

// Weight is about how much memory a row takes.
func (r *Row) Weight() int {
	weight := r.weight()
	if r.DecodedValue.Converted {
		weight += len(r.DecodedValue.Data)
	}
	return weight
}

// At returns the record at an offset of a source with one partition, aborted or not. The error says why there is none.
func (b Browser) At(ctx context.Context, offset int64) (*Row, error) {
	b.Uncommitted = true
	bounds, err := b.Source.Bounds(ctx, b.Uncommitted)
	if err != nil || len(bounds.Ranges) == 0 {
		return nil, cmp.Or(err, bounds.Missing, kafka.ErrNotFound)
	}
	r := bounds.Ranges[0]
	switch {
	case r.From == r.To:
		return nil, cmp.Or(bounds.Missing, fmt.Errorf("offset %d cannot be read: no offset of the partition can", offset))
	case offset < r.From || offset >= r.To:
		return nil, fmt.Errorf("offset %d is not among those that can be read, which are %d to %d", offset, r.From, r.To-1)
	}
	r.From, r.To = offset, offset+1
	page, err := Pager{Source: b.Source, Options: bounds.readOptions(b.options())}.First(ctx, []kafka.Range{r}, 1)
	switch {
	case err != nil:
		return nil, err
	case len(page.Records) == 0:
		return nil, cmp.Or(page.Unread, bounds.Missing, fmt.Errorf("offset %d holds no record: compaction may have removed it", offset))
	case page.Records[0].Batch.Control:
		return nil, fmt.Errorf("offset %d is a transaction's %s marker, not a record", offset, page.Records[0].Marker())
	}
	return b.decode(ctx, page.Records)[0], nil
}
