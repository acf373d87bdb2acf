package topics

import (
	"fmt"
	"math"
	"testing"

	"kwhere/kafka/partitioner"
)

func TestMovedShareAgreesWithRealKeys(t *testing.T) {
	const keys = 50_000
	for _, c := range []struct {
		from, to uint32
		want     string
	}{{6, 12, "50%"}, {6, 7, "85.7%"}, {6, 8, "75%"}, {1, 3, "66.7%"}, {100, 101, "99%"}} {
		moved := 0.0
		for i := range keys {
			if hash, _ := partitioner.Murmur2.Hash(fmt.Append(nil, "order-", i)); hash%c.from != hash%c.to {
				moved++
			}
		}
		if share := movedShare(int64(c.from), int64(c.to)); percent(share) != c.want || math.Abs(share-moved/keys) > 0.01 {
			t.Errorf("%+v: %v, and %v of real keys", c, share, moved/keys)
		}
	}
}
