package logreader

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sort"

	"kwhere/internal/text/human"
	"kwhere/kafka/record"
)

// StepKind says what a step of a lookup did.
type StepKind string

// The kinds of step, in the order in which they come.
const (
	StepSkip        StepKind = "skip"        // passed over segments with only earlier timestamps
	StepSegment     StepKind = "segment"     // chose a segment
	StepTimeIndex   StepKind = "timeindex"   // searched its .timeindex
	StepIndex       StepKind = "index"       // searched its .index
	StepFallback    StepKind = "fallback"    // did without an index that is missing or wrong
	StepScan        StepKind = "scan"        // went from batch to batch
	StepRecord      StepKind = "record"      // read the batch that holds the record
	StepTransaction StepKind = "transaction" // looked for the marker of its transaction
)

// Step is one step of a lookup.
type Step struct {
	Kind  StepKind
	Path  string
	Entry int // the number of the index entry that was chosen, or -1
	// Start and End are the bytes of the file that the step is about: the entry, or the batches.
	Start, End int64
	BytesRead  int64
	Text       string // the step as a sentence
	// Probes are the entries that the binary search of an index compared, in that order.
	Probes []int
}

// Lookup is the answer to a search, and the way to it.
type Lookup struct {
	Record    *Record // nil if there is none; it shares no memory
	Steps     []Step
	BytesRead int64
	// Findings are damaged ranges on the way, which may have held a better answer.
	Findings []*Finding
}

// Query asks for the first data record in log order, aborted or not, whose
// offset or timestamp is at least Target.
type Query struct {
	Target int64
	ByTime bool // Target is in Unix milliseconds
	// Scan ignores the indexes.
	Scan bool
}

func (q Query) reachedBy(offset, timestamp int64) bool {
	if q.ByTime {
		return timestamp >= q.Target && timestamp != record.NoTimestamp
	}
	return offset >= q.Target
}

// FindOffset finds the record with an offset or, if that is gone or is a marker's, the next one.
func (l *Log) FindOffset(ctx context.Context, offset int64) (*Lookup, error) {
	return l.Find(ctx, Query{Target: offset})
}

// Find walks the indexes as a broker does. Unlike a broker it checks each entry
// that it uses against the log, and scans the segment if the entry is wrong.
func (l *Log) Find(ctx context.Context, q Query) (*Lookup, error) {
	w := &walk{log: l, query: q}
	segments := l.Segments
	if !q.ByTime {
		above := sort.Search(len(segments), func(i int) bool { return segments[i].BaseOffset > q.Target })
		segments = segments[max(0, above-1):]
	}
	for _, s := range segments {
		firstStep := len(w.Steps)
		if err := w.searchSegment(ctx, s); err != nil {
			return nil, err
		}
		if w.Record != nil {
			break
		}
		if q.ByTime {
			w.foldSkipped(s, firstStep)
		}
	}
	if w.Record != nil && !q.ByTime && w.Record.Offset == q.Target {
		w.Findings = nil
	}
	for _, step := range w.Steps {
		w.BytesRead += step.BytesRead
	}
	return &w.Lookup, nil
}

// walk is a lookup under way.
type walk struct {
	Lookup
	log     *Log
	query   Query
	decoder record.Decoder
	skipped int // the segments in the latest StepSkip
}

func (w *walk) searchSegment(ctx context.Context, s *Segment) error {
	w.Steps = append(w.Steps, Step{Kind: StepSegment, Path: s.Path, Entry: -1, End: s.Size, Text: w.whySegment(s)})
	var start int64
	switch {
	case w.query.Scan:
	case w.query.ByTime:
		start = w.seekTime(ctx, s)
	case w.query.Target > s.BaseOffset:
		start = w.seekOffset(s, w.query.Target)
	}
	if err := w.scan(ctx, s, start); err != nil || w.Record == nil {
		return err
	}
	return w.findOutcome(ctx)
}

func (w *walk) whySegment(s *Segment) string {
	switch {
	case w.query.ByTime:
		return fmt.Sprintf("The segment from offset %d is the first that may reach %s.", s.BaseOffset, human.Timestamp(w.query.Target))
	case s.BaseOffset <= w.query.Target:
		return fmt.Sprintf("The segment from offset %d is the last that starts at or below %d.", s.BaseOffset, w.query.Target)
	case len(w.Steps) == 0:
		return fmt.Sprintf("Offset %d lies before the first segment, which starts at %d.", w.query.Target, s.BaseOffset)
	}
	return fmt.Sprintf("The search goes on in the next segment, from offset %d.", s.BaseOffset)
}

// foldSkipped makes one step of all segments in a row that a search by time
// leaves empty-handed. A segment with a bad index keeps its steps.
func (w *walk) foldSkipped(s *Segment, firstStep int) {
	if slices.ContainsFunc(w.Steps[firstStep:], func(step Step) bool { return step.Kind == StepFallback }) {
		return
	}
	if firstStep > 0 && w.Steps[firstStep-1].Kind == StepSkip {
		firstStep--
	} else {
		w.skipped = 0
	}
	w.skipped++
	skip := Step{Kind: StepSkip, Path: s.Path, Entry: -1, End: s.Size, Text: fmt.Sprintf(
		"Passed over %s: by the time index and the batches after its last entry, no record is as late as %s.",
		human.Plural(w.skipped, "segment"), human.Timestamp(w.query.Target))}
	for _, step := range w.Steps[firstStep:] {
		skip.BytesRead += step.BytesRead
	}
	w.Steps = append(w.Steps[:firstStep], skip)
}

// scan skims a segment from a position on, and opens only batches whose header reaches the target.
func (w *walk) scan(ctx context.Context, segment *Segment, start int64) error {
	s := newScanner(headersOnly, start, segment)
	defer s.close()
	step, passed := Step{Kind: StepScan, Path: segment.Path, Entry: -1, Start: start, End: start}, 0
	for w.Record == nil {
		b, err := s.next(ctx)
		if err == nil && !b.Control && (w.query.ByTime || !b.Misnumbered) && w.query.reachedBy(b.LastOffset, b.MaxTimestamp) {
			err = w.searchBatch(s)
		}
		if errors.Is(err, io.EOF) {
			break
		}
		if fatal(err) {
			return err
		}
		if f := asFinding(err); f != nil && f.HidesRecords() {
			w.Findings = append(w.Findings, f)
		}
		if b != nil && w.Record == nil {
			step.End, passed = b.Position+int64(b.Size), passed+1
		}
	}
	step.BytesRead = s.bytesRead()
	w.describeScan(step, passed)
	return nil
}

func (w *walk) describeScan(scan Step, passed int) {
	batches := human.Plural(passed, "batch")
	if w.Record == nil {
		scan.Text = fmt.Sprintf("From byte %d to the end of the segment, %s and no such record.", scan.Start, batches)
		w.Steps = append(w.Steps, scan)
		return
	}
	b := w.Record.Batch
	size := int64(b.Size)
	scan.End, scan.BytesRead = b.Position, scan.BytesRead-size
	scan.Text = fmt.Sprintf("From byte %d, passed over %s to the one at byte %d.", scan.Start, batches, b.Position)
	if scan.Start == b.Position {
		scan.Text = fmt.Sprintf("The batch at byte %d already reaches the target.", b.Position)
	}
	w.Steps = append(w.Steps, scan, Step{
		Kind: StepRecord, Path: scan.Path, Entry: -1, Start: b.Position, End: b.Position + size, BytesRead: size,
		Text: fmt.Sprintf("That batch (%d bytes, compression %s) holds offset %d.", size, b.Codec, w.Record.Offset),
	})
}

func (w *walk) searchBatch(s *scanner) error {
	if err := s.load(); err != nil {
		return err
	}
	for r, err := range w.decoder.Records(s.batch.Batch) {
		if err != nil {
			return s.batch.finding(err)
		}
		if w.query.reachedBy(r.Offset, r.Timestamp) {
			b := s.batch // its bytes stay as they are, since the scan ends here
			w.Record = &Record{Record: r.Clone(), Batch: &b}
			break
		}
	}
	return nil
}
