package logreader

import (
	"context"
	"fmt"

	"kwhere/kafka/record"
)

// findOutcome sets the outcome of the record that was found. It reads on to the marker, however far that is.
func (w *walk) findOutcome(ctx context.Context) error {
	b := w.Record.Batch
	if !b.Transactional {
		return nil
	}
	txns := newTransactions(w.log)
	m, err := txns.searchFar(ctx, b)
	if err != nil {
		return err
	}
	b.Outcome = txns.outcomeFrom(b, m)
	step := Step{Kind: StepTransaction, Path: b.Segment.Path, Entry: -1, Start: b.Position, End: b.Position, BytesRead: txns.readSoFar}
	switch {
	case !m.damage.before(b.Place()) && b.Outcome == record.Aborted:
		step.Text = fmt.Sprintf("Damage follows, but the transaction index lists producer %d's transaction as aborted.", b.ProducerID)
	case b.Outcome == record.Undecided:
		step.Text = fmt.Sprintf("The marker of producer %d may have been lost, so the outcome is unknown.", b.ProducerID)
	case b.Outcome == record.StillOpen:
		step.Text = fmt.Sprintf("No marker of producer %d follows, so its transaction is still open.", b.ProducerID)
	default:
		step.Path, step.Start, step.End = m.path, m.place.Position, m.place.Position+int64(m.size)
		step.Text = fmt.Sprintf("The next marker of producer %d, at offset %d, says %s.", b.ProducerID, m.offset, b.Outcome)
	}
	w.Steps = append(w.Steps, step)
	return nil
}
