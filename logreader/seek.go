package logreader

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"kwhere/internal/text/human"
	"kwhere/kafka/record"
)

// seekOffset returns a position in the segment before which all offsets are below the given one.
func (w *walk) seekOffset(s *Segment, offset int64) int64 {
	step := Step{Kind: StepIndex, Path: s.indexPath(offsetIndexSuffix), Entry: -1}
	index, err := s.OffsetIndex()
	if err != nil {
		return w.fallBack(step, err)
	}
	defer index.Close()
	i, e, err := index.floor(func(e OffsetEntry) bool { return e.Offset <= offset })
	if err == nil && i < 0 && index.Len > 0 {
		e, err = index.At(0) // of no use, but it shows whether the file is an index at all
	}
	step.BytesRead, step.Probes = index.w.bytesRead, index.probes
	if err == nil && index.Len > 0 {
		var read int64
		read, err = s.checkEntry(e)
		step.BytesRead += read
	}
	if i >= 0 {
		step.Entry, step.Start, step.End = i, index.position(i), index.position(i+1)
	}
	switch {
	case err != nil:
		return w.fallBack(step, err)
	case i < 0:
		e.Position = 0
		step.Text = fmt.Sprintf("The index has %s and none at or below offset %d, so the scan starts at byte 0.",
			human.Plural(index.Len, "entry"), offset)
	default:
		step.Text = fmt.Sprintf("Index entry %d of %d is the last at or below %d: offset %d, byte %d.",
			i, index.Len, offset, e.Offset, e.Position)
	}
	w.Steps = append(w.Steps, step)
	return e.Position
}

// checkEntry makes sure that it is safe to start at an entry: a batch starts
// there, and not above the entry's offset. It also returns the bytes it read.
func (s *Segment) checkEntry(e OffsetEntry) (int64, error) {
	scan := newScanner(headersOnly, e.Position, s)
	if err := scan.open(); err != nil {
		return 0, err
	}
	defer scan.close()
	b, err := scan.read(e.Position)
	if err != nil || !s.canHold(&b.BatchHeader) {
		return scan.bytesRead(), fmt.Errorf("it puts offset %d at byte %d, where no sound batch starts", e.Offset, e.Position)
	}
	first := firstOffset(&b.BatchHeader)
	if first > e.Offset && b.Count < 0 { // brokers to 1.1 indexed a wrapper by its first offset
		b, _ = scan.readWhole(e.Position, b.BatchHeader)
		for r, err := range new(record.Decoder).Records(b) {
			if err == nil {
				first = min(first, r.Offset)
			}
		}
	}
	if first > e.Offset {
		return scan.bytesRead(), fmt.Errorf("it puts offset %d at byte %d, where offset %d starts", e.Offset, e.Position, first)
	}
	return scan.bytesRead(), nil
}

// seekTime returns a position in the segment before which all timestamps are
// below the target. A broker also takes an entry that equals the target; the
// one before it is right even if it names a later batch with the same time.
func (w *walk) seekTime(ctx context.Context, s *Segment) int64 {
	step := Step{Kind: StepTimeIndex, Path: s.indexPath(timeIndexSuffix), Entry: -1}
	index, err := s.TimeIndex()
	if err != nil {
		return w.fallBack(step, err)
	}
	defer index.Close()
	i, e, err := index.floor(func(e TimeEntry) bool { return e.Timestamp < w.query.Target })
	step.BytesRead, step.Probes = index.w.bytesRead, index.probes
	if err != nil {
		return w.fallBack(step, err)
	}
	if i < 0 {
		step.Text = fmt.Sprintf("The time index has %s and none before that time, so the scan starts at byte 0.",
			human.Plural(index.Len, "entry"))
		w.Steps = append(w.Steps, step)
		return 0
	}
	step.Entry, step.Start, step.End = i, index.position(i), index.position(i+1)
	step.Text = fmt.Sprintf("Time index entry %d of %d is the last before that time: up to offset %d, nothing is later than %s.",
		i, index.Len, e.Offset, human.Timestamp(e.Timestamp))
	at := len(w.Steps)
	w.Steps = append(w.Steps, step)
	start := w.seekOffset(s, e.Offset)
	read, err := s.checkTimeEntry(ctx, e, start)
	w.Steps[at].BytesRead += read
	if err != nil {
		step.BytesRead = 0
		return w.fallBack(step, err)
	}
	return start
}

// checkTimeEntry makes sure that the batch with the entry's offset has the
// entry's time, and that none from start up to it is later. It also returns the bytes it read.
func (s *Segment) checkTimeEntry(ctx context.Context, e TimeEntry, start int64) (int64, error) {
	scan := newScanner(headersOnly, start, s)
	defer scan.close()
	scan.skipGrowthWait = true
	for {
		b, err := scan.next(ctx)
		switch {
		case asFinding(err) != nil:
		case err != nil:
			return scan.bytesRead(), fmt.Errorf("it names offset %d, which the segment does not reach", e.Offset)
		case b.LastOffset >= e.Offset && b.MaxTimestamp == e.Timestamp && b.BaseOffset <= e.Offset:
			return scan.bytesRead(), nil
		case b.LastOffset >= e.Offset || b.MaxTimestamp > e.Timestamp:
			return scan.bytesRead(), fmt.Errorf("it has time %d as the highest up to offset %d, but the batch that ends at %d has %d",
				e.Timestamp, e.Offset, b.LastOffset, b.MaxTimestamp)
		}
	}
}

// fallBack records that an index is of no use, and returns the position to scan from instead.
func (w *walk) fallBack(step Step, cause error) int64 {
	name := "index"
	if step.Kind == StepTimeIndex {
		name = "time index"
	}
	step.Kind = StepFallback
	step.Text = fmt.Sprintf("The %s cannot be trusted (%v), so the segment is scanned from its start.", name, cause)
	if errors.Is(cause, fs.ErrNotExist) {
		step.Text = fmt.Sprintf("The %s is missing, so the segment is scanned from its start.", name)
	}
	w.Steps = append(w.Steps, step)
	return 0
}
