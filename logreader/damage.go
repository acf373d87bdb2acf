package logreader

import (
	"context"
	"errors"
	"fmt"
	"time"

	"kwhere/internal/wait"
	"kwhere/kafka/record"
)

const (
	// growthWait is how long a writer gets to finish the last batch of an active segment.
	growthWait = 300 * time.Millisecond
	growthPoll = 10 * time.Millisecond
	// offsetSize is the size of a batch's first field, whose leading bytes are zeros.
	offsetSize = 8
	// framingSize covers a batch's offset and length. A length is never zero.
	framingSize = 12
)

// passDamage describes the bytes at s.pos, which failed to parse with cause,
// and moves past them. It returns no finding if they parse when read again.
func (s *scanner) passDamage(ctx context.Context, h record.BatchHeader, cause error) (*Finding, error) {
	var (
		f   *Finding
		err error
	)
	switch kindOf(cause) {
	case Unreadable:
		return nil, cause
	case Padding:
		f, err = s.measureZeros(ctx)
	default:
		f, err = s.measureDamage(ctx, &h, cause)
	}
	if err != nil {
		return nil, err
	}
	if s.segments[0].Active && s.recheck(ctx, f) {
		return nil, nil
	}
	s.pos += f.Length
	return f, nil
}

// measureZeros decides whether the zeros at s.pos are padding, the start of a torn batch, or a hole with data after it.
func (s *scanner) measureZeros(ctx context.Context) (*Finding, error) {
	data, err := s.w.skipZeros(s.pos)
	switch n := data - s.pos; {
	case err != nil:
		return nil, err
	case data == s.w.size && n < offsetSize:
		return s.finding(Torn, n, fmt.Sprintf("the file ends %d bytes into a batch", n)), nil
	case data == s.w.size:
		return s.finding(Padding, n, fmt.Sprintf("%d zero bytes to the end of the file, as preallocation leaves them", n)), nil
	}
	end, err := s.resync(ctx, max(s.pos+1, data-framingSize))
	return s.finding(Hole, end-s.pos, fmt.Sprintf("zeros stand where a batch should; %d bytes skipped", end-s.pos)), err
}

// measureDamage finds the length of the damage at s.pos, and decides whether it is a torn write or corruption.
func (s *scanner) measureDamage(ctx context.Context, h *record.BatchHeader, cause error) (*Finding, error) {
	end, err := s.endOfDamage(ctx, h)
	if err != nil {
		return nil, err
	}
	kind, n := kindOf(cause), end-s.pos
	switch {
	case kind == Torn && end < s.w.size:
		return s.finding(Invalid, n, fmt.Sprintf("a batch claims %d bytes, but the next one starts after %d", h.Size, n)), nil
	case kind == Torn && h.Size > 0:
		return s.finding(Torn, n, fmt.Sprintf("the file ends %d bytes into a batch of %d", n, h.Size)), nil
	case kind == Torn:
		return s.finding(Torn, n, fmt.Sprintf("the file ends %d bytes into a batch", n)), nil
	case kind == BadCRC && s.endsInPadding(h):
		return s.finding(Torn, s.w.size-s.pos, fmt.Sprintf("a batch of %d bytes breaks off, and only zeros follow", h.Size)), nil
	}
	return s.finding(kind, n, fmt.Sprintf("%v; %d bytes skipped", cause, n)), nil
}

// endOfDamage returns where reading resumes: at the end that the damaged batch's header gives, if what follows looks
// like a batch, and otherwise at the next batch with a valid CRC.
func (s *scanner) endOfDamage(ctx context.Context, h *record.BatchHeader) (int64, error) {
	claimed := s.pos + int64(h.Size)
	if h.Size > 0 && claimed < s.w.size && s.confirmed(s.pos, h) {
		return claimed, nil
	}
	end, err := s.resync(ctx, s.pos+1)
	if err == nil && h.Size > 0 && claimed < end && s.boundaryAt(claimed) {
		return claimed, nil
	}
	return end, err
}

// endsInPadding recognises an unfinished write to a preallocated file. A
// whole batch ends in a zero byte or a few, but hardly in eight.
func (s *scanner) endsInPadding(h *record.BatchHeader) bool {
	end := s.pos + int64(h.Size)
	data, err := s.w.skipZeros(end - 8)
	return err == nil && end < s.w.size && data == s.w.size
}

// recheck reads the bytes of f again, in case a broker is still writing them. It reports whether they parse now, as
// happens in a preallocated file, and makes f Growing if the file has grown.
func (s *scanner) recheck(ctx context.Context, f *Finding) bool {
	for deadline := time.Now().Add(growthWait); ; {
		if f.Kind == Torn && s.w.grown() {
			f.Kind, f.Detail = Growing, "the last batch is still being written"
			return false
		}
		s.w.forget()
		if _, err := s.read(s.pos); err == nil {
			return true
		}
		if f.Kind != Torn || s.skipGrowthWait || time.Now().After(deadline) {
			return false
		}
		if !wait.Sleep(ctx, growthPoll) {
			return false
		}
	}
}

// resync returns the first position from pos on where a sound batch starts, or the file's size.
func (s *scanner) resync(ctx context.Context, pos int64) (int64, error) {
	const chunkSize, magicAt = 64 << 10, 16
	var chunk []byte
	for ; pos < s.w.size; pos += chunkSize {
		b, err := s.w.peek(pos, chunkSize+record.HeaderSize)
		err = errors.Join(err, ctx.Err())
		if err != nil {
			return 0, err
		}
		chunk = append(chunk[:0], b...) // validBatchAt moves the window
		for i := range min(chunkSize, len(chunk)-magicAt) {
			if length := be.Uint32(chunk[i+offsetSize:]); chunk[i+magicAt] > 2 || length == 0 || length > record.MaxBatchSize {
				continue
			}
			if h, err := record.ParseHeader(chunk[i:]); err == nil && s.validBatchAt(pos+int64(i), h) {
				return pos + int64(i), nil
			}
		}
	}
	return s.w.size, nil
}

// validBatchAt checks the CRC of a candidate. Binary values often look like a v0
// header, so a candidate that is costly to check must also end on a boundary.
func (s *scanner) validBatchAt(pos int64, h record.BatchHeader) bool {
	costly := h.Size > 2<<20 || h.Magic < 2 && h.Size > 4<<10
	if !s.plausible(&h) || costly && !s.boundaryAt(pos+int64(h.Size)) {
		return false
	}
	_, err := s.readWhole(pos, h)
	return err == nil
}

func (s *scanner) plausible(h *record.BatchHeader) bool {
	return firstOffset(h) > s.lastGood && h.Codec <= record.Zstd && s.segments[0].canHold(h)
}

// boundaryAt reports whether a batch could end at pos.
func (s *scanner) boundaryAt(pos int64) bool {
	if pos >= s.w.size {
		return pos == s.w.size
	}
	h, err := s.header(pos)
	return err == nil && s.plausible(&h) || errors.Is(err, record.ErrPadding) || errors.Is(err, record.ErrTruncated)
}
