package kit

// Versions tells a screen whether any of its feeds has moved on since it last asked.
type Versions struct{ seen uint64 }

func (v *Versions) Moved(latest ...uint64) bool {
	total := uint64(1)
	for _, version := range latest {
		total += version
	}
	changed := total != v.seen
	v.seen = total
	return changed
}
