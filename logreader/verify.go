package logreader

import (
	"context"
	"errors"
	"io"

	"kwhere/kafka/record"
)

// VerifyOptions says how far Verify goes and where its findings go.
type VerifyOptions struct {
	// Records also decompresses and parses every record. A matching CRC already
	// shows that the bytes are those that were written.
	Records bool
	// Report is called for each finding, segment by segment.
	Report func(*Finding)
	// Progress, if set, is called after each batch.
	Progress func(Totals)
}

// Totals is how much Verify has checked.
type Totals struct {
	Segments int
	Batches  int64
	Bytes    int64
	Damaged  int // findings that are damage
}

// Verify checks every batch's CRC, the order of offsets, and the three indexes
// against the log. It goes on past damage; its only error is the context's.
func (l *Log) Verify(ctx context.Context, options VerifyOptions) (Totals, error) {
	v := verifier{VerifyOptions: options, lastGood: -1}
	for _, s := range l.Segments {
		if err := v.verifySegment(ctx, s); err != nil {
			return v.totals, err
		}
		v.totals.Segments++
	}
	return v.totals, nil
}

type verifier struct {
	VerifyOptions
	totals   Totals
	lastGood int64
	decoder  record.Decoder
}

func (v *verifier) report(f *Finding) {
	if f.Damage() {
		v.totals.Damaged++
	}
	if v.Report != nil {
		v.Report(f)
	}
}

func (v *verifier) verifySegment(ctx context.Context, segment *Segment) error {
	// A broker writes the log first, so indexes that are opened first name nothing that we will not see.
	checks := []indexCheck{newOffsetCheck(v, segment), newTimeCheck(v, segment), newTxnCheck(v, segment)}
	s := newScanner(readAll, 0, segment)
	s.lastGood = v.lastGood
	defer s.close()
	for _, c := range checks {
		defer c.close()
	}
	for {
		b, err := s.next(ctx)
		switch f := asFinding(err); {
		case errors.Is(err, io.EOF):
			for _, c := range checks {
				c.end()
			}
			return nil
		case f != nil:
			v.report(f)
			if f.Kind != Padding {
				for _, c := range checks {
					c.damage(f)
				}
			}
		case err != nil:
			return err
		default:
			if !b.Misnumbered {
				for _, c := range checks {
					c.batch(b)
				}
			}
			v.lastGood = s.lastGood
			v.count(b)
		}
	}
}

func (v *verifier) count(b *Batch) {
	if v.Records {
		for _, err := range v.decoder.Records(b.Batch) {
			if err != nil {
				v.report(b.finding(err))
			}
		}
	}
	v.totals.Batches++
	v.totals.Bytes += int64(b.Size)
	if v.Progress != nil {
		v.Progress(v.totals)
	}
}
