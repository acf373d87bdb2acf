package kafka

import (
	"bytes"
	"testing"

	"kwhere/kafka/record"
)

func TestAReplyCutAtAnyByteIsNoDamage(t *testing.T) {
	var reply []byte
	var ends []int
	for offset := range int64(3) {
		builder := record.NewBuilder(nil)
		builder.Append(&record.Record{Value: []byte("v")})
		batch, err := builder.Finish(record.NoCompression)
		if err != nil {
			t.Fatal(err)
		}
		record.StampProducer(batch, -1, -1, -1)
		record.StampOffset(batch, offset, 0)
		reply = append(reply, batch...)
		ends = append(ends, len(reply))
	}
	for size := range len(reply) + 1 {
		whole := 0
		for whole < len(ends) && ends[whole] <= size {
			whole++
		}
		c := chunk{fetchPosition: fetchPosition{to: NoEnd}}
		if damage := c.splitBatches(reply[:size]); damage != nil || len(c.batches) != whole {
			t.Fatalf("cut at byte %d: %d batches, want %d; damage: %v", size, len(c.batches), whole, damage)
		}
	}
	c := chunk{fetchPosition: fetchPosition{to: NoEnd}}
	if damage := c.splitBatches(bytes.Repeat([]byte{0}, record.HeaderSize)); damage == nil {
		t.Error("a whole header of zeros passed for a cut")
	}
}
