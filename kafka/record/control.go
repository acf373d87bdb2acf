package record

import "fmt"

// ControlType is the kind of a control record.
type ControlType int16

// The markers that end a transaction. KRaft's metadata log has further types.
const (
	Abort ControlType = iota
	Commit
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
	CoordinatorEpoch int32 // -1 unless Type is Abort or Commit
}

// ParseControl reads a record of a batch whose header has Control set.
//
//	key: version i16, type i16     value of a marker: version i16, coordinatorEpoch i32
func ParseControl(r *Record) (Control, error) {
	if len(r.Key) < 4 {
		return Control{}, invalidf("the control record at offset %d has a key of %d bytes", r.Offset, len(r.Key))
	}
	c := Control{Type: ControlType(be.Uint16(r.Key[2:])), CoordinatorEpoch: -1}
	if (c.Type == Abort || c.Type == Commit) && len(r.Value) >= 6 {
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

// Marker returns the control batch with which a broker ends a producer's transaction.
func Marker(c Control, producerID int64, epoch int16, timestamp int64) []byte {
	b := NewBuilder(nil)
	b.Append(&Record{
		Timestamp: timestamp,
		Key:       be.AppendUint16([]byte{0, 0}, uint16(c.Type)),
		Value:     be.AppendUint32([]byte{0, 0}, uint32(c.CoordinatorEpoch)),
	})
	batch := b.writeHeader(transactionalBit | controlBit)
	StampProducer(batch, producerID, epoch, -1)
	return batch
}
