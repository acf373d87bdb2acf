package logreader

import (
	"context"
	"fmt"
	"io"
	"math"

	"kwhere/kafka/record"
)

const (
	// streamReadAhead is small enough for the CRC to find the bytes in the CPU's cache.
	streamReadAhead = 256 << 10
	// When skimming, batches up to smallBatch cost less to read in bulk than to
	// hop over. Markers are among them, so a marker's CRC is always checked.
	smallBatch    = 1 << 10
	skimReadAhead = 8 << 10
)

type scanMode int

const (
	// readAll reads every batch whole and checks its CRC.
	readAll scanMode = iota
	// headersOnly hops from header to header, and leaves Bytes nil where it can.
	headersOnly
)

// scanner walks the batches of a run of segments, in order and around damage.
type scanner struct {
	mode scanMode
	// skipGrowthWait reports a torn tail at once, without waiting to see whether it is still being written.
	skipGrowthWait bool

	segments  []*Segment // the current one first
	w         *window    // nil until the current segment is opened
	pos       int64
	lastGood  int64
	batch     Batch
	held      bool  // batch has been read but not returned
	readSoFar int64 // from the segments that are done with
}

func newScanner(mode scanMode, pos int64, segments ...*Segment) *scanner {
	return &scanner{mode: mode, segments: segments, pos: pos, lastGood: -1}
}

func (s *scanner) close() {
	if s.w != nil {
		s.readSoFar += s.w.bytesRead
		s.w.close()
		s.w = nil
	}
}

func (s *scanner) bytesRead() int64 {
	if s.w == nil {
		return s.readSoFar
	}
	return s.readSoFar + s.w.bytesRead
}

func (s *scanner) open() (err error) {
	if s.w == nil {
		s.w, err = openWindow(s.segments[0].Path, 0)
	}
	return err
}

func (s *scanner) nextSegment() {
	s.close()
	s.segments, s.pos = s.segments[1:], 0
}

// next returns a batch that is valid until the next call; or a *Finding, after
// which it may be called again; or io.EOF; or the context's error.
func (s *scanner) next(ctx context.Context) (*Batch, error) {
	if s.held {
		s.held = false
		return &s.batch, nil
	}
	for len(s.segments) > 0 {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if err := s.open(); err != nil {
			return nil, s.abandonSegment(err)
		}
		if s.pos >= s.w.size {
			s.nextSegment()
			continue
		}
		b, err := s.read(s.pos)
		if err == nil {
			return s.accept(b)
		}
		finding, err := s.passDamage(ctx, b.BatchHeader, err)
		switch {
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case err != nil:
			return nil, s.abandonSegment(err)
		case finding != nil:
			return nil, finding
		}
	}
	return nil, io.EOF
}

// accept moves past a sound batch. No CRC covers its offset, so that is checked here.
func (s *scanner) accept(b record.Batch) (*Batch, error) {
	segment, first := s.segments[0], firstOffset(&b.BatchHeader)
	s.batch = Batch{Batch: b, Segment: segment, Position: s.pos}
	var misplaced *Finding
	switch floor := max(s.lastGood+1, segment.BaseOffset); {
	case !segment.canHold(&b.BatchHeader):
		misplaced = s.finding(OutOfOrder, int64(b.Size),
			fmt.Sprintf("offset %d does not belong in a segment that starts at %d", first, segment.BaseOffset))
	case first > floor && s.belongsInGap(&b.BatchHeader, floor):
		misplaced = s.finding(OutOfOrder, int64(b.Size),
			fmt.Sprintf("offset %d is followed by lower ones that leave room for this batch, so it is misnumbered", first))
	case first <= s.lastGood:
		misplaced = s.finding(OutOfOrder, int64(b.Size),
			fmt.Sprintf("offset %d follows offset %d, so this batch or the one before it is misnumbered", first, s.lastGood))
		fallthrough
	default:
		s.lastGood = b.LastOffset
	}
	s.pos += int64(b.Size)
	if misplaced != nil {
		s.held, s.batch.Misnumbered = true, true
		return nil, misplaced
	}
	return &s.batch, nil
}

// belongsInGap reports that a batch's offsets are too high, and not merely after a compaction gap. That is so if the
// next batch goes back into the gap, and leaves room there for this one.
func (s *scanner) belongsInGap(h *record.BatchHeader, gap int64) bool {
	if s.lastGood < 0 && s.pos > 0 { // what came before is not known
		return false
	}
	next := s.segments[0].nextBase
	if end := s.pos + int64(h.Size); end < s.w.size {
		following, err := record.ParseHeader(s.w.peekAside(end, record.HeaderSize))
		if err != nil {
			return false
		}
		next = firstOffset(&following)
	}
	return next <= h.LastOffset && next > gap+h.LastOffset-firstOffset(h)
}

// read returns the batch at pos. With an error, it returns as much as did parse.
func (s *scanner) read(pos int64) (record.Batch, error) {
	if s.mode == readAll {
		s.w.readAhead = streamReadAhead
	}
	h, err := s.header(pos)
	if err != nil {
		return record.Batch{}, err
	}
	if s.mode == headersOnly {
		s.w.readAhead = 0
		if h.Size <= smallBatch {
			s.w.readAhead = skimReadAhead
		} else if s.confirmed(pos, &h) {
			return record.Batch{BatchHeader: h}, nil
		}
	}
	return s.readWhole(pos, h)
}

func (s *scanner) header(pos int64) (record.BatchHeader, error) {
	b, err := s.w.peek(pos, record.HeaderSize)
	if err != nil {
		return record.BatchHeader{}, err
	}
	return record.ParseHeader(b)
}

func (s *scanner) readWhole(pos int64, h record.BatchHeader) (record.Batch, error) {
	if pos+int64(h.Size) > s.w.size {
		return record.Batch{BatchHeader: h}, record.ErrTruncated
	}
	b, err := s.w.peek(pos, h.Size)
	if err != nil {
		return record.Batch{}, err
	}
	return record.ParseBatch(b)
}

// confirmed reports whether a header's length and offsets agree with what follows it: the end of the file, or a batch
// that starts with the next offset.
func (s *scanner) confirmed(pos int64, h *record.BatchHeader) bool {
	end := pos + int64(h.Size)
	if end >= s.w.size {
		return end == s.w.size
	}
	next, err := s.header(end)
	if err == nil && next.Magic < 2 && next.Codec != record.NoCompression {
		return next.LastOffset > h.LastOffset && s.segments[0].canHold(&next)
	}
	return err == nil && next.BaseOffset == h.LastOffset+1
}

// load fills in the bytes of the batch that next has just returned. Its error is a *Finding.
func (s *scanner) load() error {
	b := &s.batch
	if b.Bytes != nil {
		return nil
	}
	whole, err := s.readWhole(b.Position, b.BatchHeader)
	if err != nil {
		return b.finding(err)
	}
	b.Batch = whole
	return nil
}

func (s *scanner) finding(kind FindingKind, length int64, detail string) *Finding {
	return &Finding{Kind: kind, Path: s.segments[0].Path, Position: s.pos, Length: length, LastGoodOffset: s.lastGood, Detail: detail}
}

func (s *scanner) abandonSegment(err error) *Finding {
	f := s.finding(kindOf(err), max(0, s.segments[0].Size-s.pos), err.Error())
	if f.Kind == Vanished {
		f.Detail = "the segment was deleted before it could be read"
	}
	s.nextSegment()
	return f
}

// firstOffset is the lowest offset that a header gives. A v0 or v1 wrapper gives only its last.
func firstOffset(h *record.BatchHeader) int64 {
	if h.Magic < 2 {
		return h.LastOffset
	}
	return h.BaseOffset
}

// canHold applies Kafka's rule that a segment's offsets fit an int32 above its base.
func (s *Segment) canHold(h *record.BatchHeader) bool {
	return s.renamed || firstOffset(h) >= s.BaseOffset && h.LastOffset-s.BaseOffset <= math.MaxInt32
}
