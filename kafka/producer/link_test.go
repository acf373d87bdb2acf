package producer

import (
	"errors"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"
)

// swallowOne makes a broker stop reading a connection: once a control function has taken
// a request without a reply, kfake waits for that reply for ever, even with acks=0.
func (r *rig) swallowOne() {
	r.cluster.ControlKey(kmsg.Produce.Int16(), func(kmsg.Request) (kmsg.Response, error, bool) { return nil, nil, true })
}

func TestAWriteThatBlocksEndsAtTheRequestTimeout(t *testing.T) {
	r := newRig(t, 1, "acks=0 request.timeout.ms=300 send.buffer.bytes=4096")
	r.swallowOne()
	for r.cluster.PartitionInfo("t", 0).HighWatermark == 0 {
		r.send(1000)
		r.must(r.Flush(r.ctx))
	}
	if totals := r.Snapshot().Totals; totals != (Totals{Sent: int64(r.sent)}) {
		t.Errorf("got %+v", totals)
	}
}

func TestAFrozenLeaderIsLeftOnceAnotherHasTakenOver(t *testing.T) {
	r := newRig(t, 1, "request.timeout.ms=600000")
	r.swallowOne()
	r.send(1)
	frozen := r.until(func(s Snapshot) bool {
		return len(s.Partitions[0].Batches) > 0 && s.Partitions[0].Batches[0].State == StateInFlight
	}).Partitions[0].Leader
	r.must(r.cluster.RemoveNode(frozen))
	r.flush(Totals{Acked: 1})
	r.checkLog()
}

func TestZstdIsNotSentToABrokerThatLacksIt(t *testing.T) {
	r := newRig(t, 1, "compression.type=zstd", kfake.MaxVersions(kversion.V2_0_0()))
	r.send(3)
	r.flush(Totals{Failed: 3})
	if !errors.Is(r.results[0].Err, errNoZstd) {
		t.Errorf("got %+v", r.results[0])
	}
}
