package compare

import "slices"

// blur keeps a compacted copy that is behind from being called different by mistake.
//
// Without timestamps, nothing tells which of a key's equal records compaction has left. Matched with one that is
// not copied yet, it makes the key's other records seem out of place, and all that A has before it seem lost.
type blur struct {
	c *comparison
	// scopes has those with such a key.
	scopes map[int32]bool
	// sure has, for each partition of A, the highest offset that was matched under another key, or -1.
	sure []int64
}

func newBlur(c *comparison) blur {
	return blur{c, map[int32]bool{}, slices.Repeat([]int64{-1}, len(c.topics[sideA].partitions))}
}

// covers reports that a lane is that of such a key.
func (b blur) covers(inA, inB *sequence, sample *entry) bool {
	c, scope := b.c, b.c.scopeOf(sample.partition)
	if c.timed || c.Complete || sample.is(keyless) || c.scopes[sideA][scope].compacted+c.scopes[sideB][scope].compacted == 0 {
		return false
	}
	for _, s := range []*sequence{inA, inB} {
		for i := range s.length {
			if !s.at(i).unique() {
				b.scopes[scope] = true
				return true
			}
		}
	}
	return false
}

func (b blur) noteSure(a *entry) { b.sure[a.partition] = max(b.sure[a.partition], a.offset) }

// behind returns the scopes with such a key in which B is not seen to have A's last records.
func (b blur) behind() map[int32]bool {
	behind := map[int32]bool{}
	for i, p := range b.c.topics[sideA].partitions {
		if scope := b.c.scopeOf(int32(i)); b.scopes[scope] && p.records > 0 && b.sure[i] < p.lastOffset {
			behind[scope] = true
		}
	}
	return behind
}

// explains reports that a difference, in a scope that is behind, may be such a mistake.
func (b blur) explains(e *entry, kind Kind) bool {
	return slices.Contains(Kinds, kind) && e.is(recurring) || kind == Missing && e.offset > b.sure[e.partition]
}
