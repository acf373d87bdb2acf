package record

// Outcome is how the transaction of a batch ended. The batch itself does not say: a later marker does.
type Outcome string

// The outcomes of a batch.
const (
	NoTransaction Outcome = ""
	Committed     Outcome = "committed"
	Aborted       Outcome = "aborted"
	StillOpen     Outcome = "open"    // no marker followed when it was read
	Undecided     Outcome = "unknown" // its marker may have been lost to damage
)

// Announces returns [Committed] or [Aborted] for a transaction's marker, and
// [NoTransaction] for any other batch, such as a marker that compaction has emptied.
func (b *Batch) Announces() Outcome {
	switch marker, ok := b.Marker(); {
	case ok && marker.Type == ControlCommit:
		return Committed
	case ok && marker.Type == ControlAbort:
		return Aborted
	}
	return NoTransaction
}
