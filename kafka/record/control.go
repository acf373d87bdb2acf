package record

import "fmt"

// ControlType is the kind of a control record.
type ControlType int16

// The markers that end a transaction. KRaft's metadata log has further types.
const (
	ControlAbort ControlType = iota
	ControlCommit
)

var controlNames = [...]string{"abort", "commit", "leader change", "snapshot header", "snapshot footer", "kraft version", "voters"}

func (t ControlType) String() string {
	if t < 0 || int(t) >= len(controlNames) {
		return fmt.Sprintf("control type %d", int16(t))
	}
	return controlNames[t]
}

// Control is what a record of a control batch says.
type Control struct {
	Type             ControlType
	CoordinatorEpoch int32 // -1 unless Type is ControlAbort or ControlCommit
}

// ParseControl reads a record of a batch whose header has Control set.
//
//	key: version i16, type i16     value of a marker: version i16, coordinatorEpoch i32
func ParseControl(r *Record) (Control, error) {
	if len(r.Key) < 4 {
		return Control{}, invalidf("the control record at offset %d has a key of %d bytes", r.Offset, len(r.Key))
	}
	c := Control{Type: ControlType(be.Uint16(r.Key[2:])), CoordinatorEpoch: -1}
	if (c.Type == ControlAbort || c.Type == ControlCommit) && len(r.Value) >= 6 {
		c.CoordinatorEpoch = int32(be.Uint32(r.Value[2:]))
	}
	return c, nil
}

// Marker decodes the record of a control batch. It reports false for a data
// batch, and for a control batch that compaction has emptied.
func (b *Batch) Marker() (Control, bool) {
	if b.Control {
		for r, err := range new(Decoder).Records(*b) {
			if err == nil {
				c, err := ParseControl(r)
				return c, err == nil
			}
		}
	}
	return Control{}, false
}
