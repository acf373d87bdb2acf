package disk

import (
	"context"
	"errors"
	"fmt"

	"kwhere/logreader"
)

// maxDamageKept is how much of a damaged stretch is returned in place of a batch.
const maxDamageKept = 64 << 10

// BatchAt is what lies at a byte of a segment.
type BatchAt struct {
	// Batch is nil where there is no sound one, and Damaged then has the first bytes that stand in its place.
	Batch   *logreader.Batch
	Damaged []byte
	// Problem says what is wrong there.
	Problem error
}

// ReadBatch reads the batch at a byte position, with its transaction's outcome.
func ReadBatch(ctx context.Context, segment *logreader.Segment, position int64) (BatchAt, error) {
	if position < 0 {
		return BatchAt{Problem: errors.New("no batch starts before the file does: the index is damaged")}, nil
	}
	log, err := logreader.Open(segment.Path)
	if err != nil {
		return BatchAt{}, err
	}
	var misnumbered error
	for b, err := range log.Batches(ctx, logreader.Place{Segment: segment.BaseOffset, Position: position}) {
		f, isFinding := errors.AsType[*logreader.Finding](err)
		switch {
		case isFinding && f.Kind == logreader.OutOfOrder: // the batch comes next
			misnumbered = f
		case isFinding:
			data, err := ReadPart(segment.Path, position, min(f.Length, maxDamageKept))
			return BatchAt{Damaged: data, Problem: fmt.Errorf("no sound batch starts here: %w", f)}, err
		case err != nil:
			return BatchAt{}, err
		default:
			return BatchAt{Batch: new(*b), Problem: misnumbered}, nil // its bytes stay as they are, since the reading ends here
		}
	}
	return BatchAt{Problem: fmt.Errorf("%s ends before byte %d", segment.Name(), position)}, nil
}
