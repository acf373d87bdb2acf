package kafka

import (
	"iter"
	"slices"
	"sync"

	"kwhere/kafka/record"
)

const (
	runsAhead = 4
	// runBytes of compressed batches are enough work to be worth a goroutine.
	runBytes = 48 << 10
	// Past maxInflatedAhead, the rest of a run is left for the reader to decompress, batch by batch.
	maxInflatedAhead = 2 << 20
)

// inflater decompresses a run of batches, and holds the result until its next run.
type inflater struct {
	working sync.WaitGroup
	run     []Batch
	decoder record.Decoder
	buffer  []byte
	plain   []record.Batch
}

func (f *inflater) inflate() {
	f.buffer, f.plain = f.buffer[:0], slices.Grow(f.plain[:0], len(f.run))[:len(f.run)]
	for i := range f.run {
		if b := &f.run[i]; compressed(b) && len(f.buffer) < maxInflatedAhead {
			var err error
			// A batch that fails here fails again when it is read, and is reported then.
			f.plain[i], f.buffer, err = f.decoder.Inflate(f.buffer, b.Batch)
			if err == nil {
				b.inflated = &f.plain[i]
			}
		}
	}
}

func compressed(b *Batch) bool { return b.Codec != record.NoCompression }

// inflaters take runs in turn.
type inflaters []inflater

// ahead yields the batches in order, while the inflaters decompress the runs that follow. It starts no goroutine if
// there are no inflaters or only one run.
func (all inflaters) ahead(batches []Batch) iter.Seq[*Batch] {
	return func(yield func(*Batch) bool) {
		yieldAll := func(run []Batch) bool {
			for i := range run {
				if !yield(&run[i]) {
					return false
				}
			}
			return true
		}
		if len(all) == 0 || runLength(batches) == len(batches) {
			yieldAll(batches)
			return
		}
		defer all.wait()
		for started, done := 0, 0; done < started || len(batches) > 0; done++ {
			for ; started-done < len(all) && len(batches) > 0; started++ {
				f, n := &all[started%len(all)], runLength(batches)
				f.run, batches = batches[:n], batches[n:]
				f.working.Go(f.inflate)
			}
			f := &all[done%len(all)]
			f.working.Wait()
			if !yieldAll(f.run) {
				return
			}
		}
	}
}

func (all inflaters) wait() {
	for i := range all {
		all[i].working.Wait()
	}
}

func runLength(batches []Batch) (n int) {
	for size := 0; n < len(batches) && size < runBytes; n++ {
		if compressed(&batches[n]) {
			size += batches[n].Size
		}
	}
	return n
}
