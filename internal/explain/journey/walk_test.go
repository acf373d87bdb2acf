package journey

import (
	"testing"

	"kwhere/kafka"
)

func TestARecordThatHasGoneIsNotTakenForATombstone(t *testing.T) {
	w := plain(t)
	w.write(msg("in", "a", "x", 0))
	walker, from := NewWalker(w.cluster, w.options), Origin{TopicPartition: kafka.TopicPartition{Topic: "in"}}
	for _, gone := range []bool{false, true} {
		j, err := walker.Walk(t.Context(), from, nil)
		check(t, err)
		if start := j.Steps[0]; start.Bare != gone || (start.Record.Value == nil) != gone {
			t.Errorf("gone: %t, and the start is %+v", gone, start)
		}
		clear(walker.shown)
		w.purge("in", 1)
	}
}
