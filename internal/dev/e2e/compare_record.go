package e2e

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

func (d *drawnTopic) drawRecord(partition int32) *kgo.Record {
	r, random := &kgo.Record{Partition: partition, Timestamp: time.UnixMilli(d.drawTimestamp())}, d.random
	d.written++
	switch {
	case oneIn(random, 10) && !d.compacted: // a null key
	case oneIn(random, 30):
		r.Key = []byte{}
	default:
		r.Key = fmt.Append(nil, "key-", random.IntN(d.keys))
	}
	if oneIn(random, 4) {
		r.Headers = []kgo.RecordHeader{{Key: "origin", Value: []byte(pick(random, words...))}}
	}
	size := random.IntN(d.maxValue + 1)
	huge := d.written <= d.records && random.IntN(d.records-d.written+1) < d.hugeValues
	if huge {
		size, d.hugeValues = 1<<20+random.IntN(1<<20), d.hugeValues-1
	}
	switch {
	case !huge && oneIn(random, 20): // a null value
	case !huge && oneIn(random, 20):
		r.Value = []byte{}
	case oneIn(random, 10):
		r.Value = append([]byte{0xfa}, drawDigits(random, size)...) // not UTF-8
	default:
		r.Value = fmt.Appendf(nil, `{"n":%d,"word":%q,"pad":"%s"}`, d.written, pick(random, words...), drawDigits(random, size))
	}
	return r
}

func drawDigits(r *rand.Rand, n int) []byte {
	var digits []byte
	for len(digits) < n {
		digits = strconv.AppendUint(digits, r.Uint64(), 10)
	}
	return digits[:n]
}

func (d *drawnTopic) drawTimestamp() int64 {
	step := d.written
	switch {
	case d.order == manyEqual:
		step -= step % 50
	case d.order == jittered:
		step += d.random.IntN(20)
	case d.order == descending:
		step = d.records - step
	case d.order == shuffled, d.order == stragglers && oneIn(d.random, 15):
		step = d.random.IntN(d.records)
	}
	return firstTimestamp + int64(step)*timeStep
}
