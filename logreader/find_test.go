package logreader

import (
	"bytes"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"
)

func eachEntry(size int, change func(entry []byte)) func([]byte) []byte {
	return func(b []byte) []byte {
		for entry := range slices.Chunk(b, size) {
			change(entry)
		}
		return b
	}
}

func add32(at int, n int32) func([]byte) {
	return func(b []byte) { be.PutUint32(b[at:], be.Uint32(b[at:])+uint32(n)) }
}

func TestWrongIndexNeverGivesAWrongAnswer(t *testing.T) {
	nextPosition := func(b []byte) []byte {
		for i := 0; i+16 <= len(b); i += 8 {
			copy(b[i+4:i+8], b[i+12:])
		}
		return b
	}
	garbage := func(b []byte) []byte { return bytes.Repeat([]byte{0x5a}, len(b)) }
	for name, c := range map[string]struct {
		suffix    string
		change    func([]byte) []byte
		fallsBack bool
	}{
		"positions inside batches":   {".index", eachEntry(8, add32(4, 7)), true},
		"positions past the end":     {".index", eachEntry(8, add32(4, 1<<20)), true},
		"negative positions":         {".index", eachEntry(8, add32(4, -1<<20)), true},
		"positions of later batches": {".index", nextPosition, true},
		"offsets too low":            {".index", eachEntry(8, add32(0, -20)), true},
		"offsets too high":           {".index", eachEntry(8, add32(0, 20)), false},
		"garbage":                    {".index", garbage, true},
		"half an entry":              {".index", func(b []byte) []byte { return append(b, 1, 2, 3) }, false},
		"times too early":            {".timeindex", eachEntry(12, add32(4, -5000)), true},
		"times at later offsets":     {".timeindex", eachEntry(12, add32(8, 20)), true},
		"times cut short":            {".timeindex", func(b []byte) []byte { return b[:12] }, false},
		"times empty":                {".timeindex", func([]byte) []byte { return nil }, false},
		"times garbage":              {".timeindex", garbage, false},
	} {
		t.Run(name, func(t *testing.T) {
			l := copyOf(t, "plain-0")
			for _, s := range l.Segments {
				edit(t, s.indexPath(c.suffix), c.change)
			}
			if n := checkLookups(t, l, "plain-0"); c.fallsBack && n == 0 {
				t.Error("no lookup said that it scanned")
			}
			findings := verify(t, l)
			if len(findings) == 0 ||
				slices.ContainsFunc(findings, func(f *Finding) bool { return f.Kind != BadIndex || filepath.Ext(f.Path) != c.suffix }) {
				t.Errorf("verify: %v", findings)
			}
		})
	}
}

func TestVerifyNamesTheOneWrongEntry(t *testing.T) {
	for _, c := range []struct {
		suffix    string
		entry, at int64
	}{
		{".index", 16, 16}, {".index", 16, 19}, {".index", 16, 20}, {".index", 16, 23},
		{".timeindex", 24, 25}, {".timeindex", 24, 31}, {".timeindex", 24, 32}, {".txnindex", 34, 43},
	} {
		l := copyOf(t, "txn-0")
		path := l.Segments[0].indexPath(c.suffix)
		edit(t, path, flip(c.at))
		findings := verify(t, l)
		if len(findings) == 0 || findings[0].Path != path || findings[0].Position != c.entry ||
			len(findings) > 1 && c.suffix != ".txnindex" {
			t.Errorf("%+v: %v", c, findings)
		}
	}
}

func TestMissingIndexes(t *testing.T) {
	l := copyOf(t, "plain-0")
	for _, path := range must(filepath.Glob(l.Path + "/*index")) {
		check(t, os.Remove(path))
	}
	if checkLookups(t, l, "plain-0") == 0 {
		t.Error("no lookup said that it scanned")
	}
	if findings := verify(t, l); len(findings) != 8 || slices.ContainsFunc(findings, (*Finding).Damage) {
		t.Errorf("verify: %v", findings)
	}
}

// The segment is sparse: only the batches around the target exist. A lookup that strayed would report the holes.
func TestLookupInAGibibyteReadsLittle(t *testing.T) {
	for _, valueSize := range []int{200, 16 << 10, 1 << 20} {
		size := int64(len(batchAt(0, 0, valueSize)))
		count, interval := (1<<30)/size, 4096/size+1
		target := count * 3 / 4
		l := logOf(t, nil)
		s := l.Segments[0]
		file := must(os.OpenFile(s.Path, os.O_WRONLY, 0))
		for o := target - 2*interval; o < target+2*interval; o++ {
			must(file.WriteAt(batchAt(o, 1000+o, valueSize), o*size))
		}
		check(t, file.Truncate(count*size))
		check(t, file.Close())
		var offsets, times []byte
		for o := interval; o < count; o += interval {
			offsets = be.AppendUint32(be.AppendUint32(offsets, uint32(o)), uint32(o*size))
			times = be.AppendUint32(be.AppendUint64(times, uint64(1000+o)), uint32(o))
		}
		for suffix, entries := range map[string][]byte{offsetIndexSuffix: offsets, timeIndexSuffix: times} {
			check(t, os.WriteFile(s.indexPath(suffix), entries, 0o600))
			check(t, os.Truncate(s.indexPath(suffix), 10485744))
		}
		for _, q := range []Query{{Target: target}, {Target: 1000 + target, ByTime: true}} {
			found := must(l.Find(t.Context(), q))
			beyond := found.BytesRead - size
			if found.Record.Offset != target || found.Findings != nil || beyond <= 0 || beyond >= 256<<10 {
				t.Errorf("batches of %d, %+v: offset %d after %d bytes more, %v", size, q, found.Record.Offset, beyond, found.Findings)
			}
		}
	}
}

func TestStepsOfALookupByTime(t *testing.T) {
	l := must(Open(recorded + "/appendtime-0"))
	records := readLines[recordedRecord](t, "appendtime-0.records.jsonl")
	found := must(l.Find(t.Context(), Query{Target: records[len(records)-1].Timestamp, ByTime: true}))
	var kinds []StepKind
	for _, step := range found.Steps {
		kinds = append(kinds, step.Kind)
	}
	if want := []StepKind{StepSkip, StepSegment, StepTimeIndex, StepIndex, StepScan, StepRecord}; !slices.Equal(kinds, want) {
		t.Fatalf("steps %v, want %v", kinds, want)
	}
	index := must(l.Segments[2].OffsetIndex())
	defer index.Close()
	e, scan := must(index.At(found.Steps[3].Entry)), found.Steps[4]
	if scan.Start != e.Position || scan.End != found.Record.Batch.Position {
		t.Errorf("entry %+v, then %+v", e, scan)
	}
}

func TestPagingBackwardsMatchesForwards(t *testing.T) {
	for name, change := range map[string]func(*Segment){
		"sound":       func(*Segment) {},
		"no index":    func(s *Segment) { check(t, os.Remove(s.indexPath(".index"))) },
		"wrong index": func(s *Segment) { edit(t, s.indexPath(".index"), eachEntry(8, add32(4, 7))) },
		"damaged":     func(s *Segment) { edit(t, s.Path, flip(s.Size/2)) },
	} {
		s := copyOf(t, "follower-0").Segments[1]
		change(s)
		var backwards, forwards []int64
		pageBefore := func(position int64) []Span { return must(s.SpansBefore(t.Context(), position, 3)) }
		for page := pageBefore(math.MaxInt64); len(page) > 0; page = pageBefore(page[0].Start) {
			if len(page) != 3 && page[0].Start != 0 {
				t.Errorf("%s: a page of %d", name, len(page))
			}
			for _, span := range slices.Backward(page) {
				backwards = slices.Insert(backwards, 0, span.Start)
			}
		}
		for page := must(s.SpansFrom(t.Context(), 0, 4)); len(page) > 0; page = must(s.SpansFrom(t.Context(), page[len(page)-1].End, 4)) {
			for _, span := range page {
				forwards = append(forwards, span.Start)
			}
		}
		if len(forwards) < 10 || !slices.Equal(backwards, forwards) {
			t.Errorf("%s:\n%v\n%v", name, backwards, forwards)
		}
	}
}

func FuzzIndexes(f *testing.F) {
	l := copyOf(f, "txn-0")
	s := l.Segments[1]
	suffixes := []string{offsetIndexSuffix, timeIndexSuffix, txnIndexSuffix}
	read := func(i int) []byte { return must(os.ReadFile(s.indexPath(suffixes[i]))) }
	f.Add(read(0), read(1), read(2), uint8(60))
	records := readLines[recordedRecord](f, "txn-0.records.jsonl")
	f.Fuzz(func(t *testing.T, offsets, times, aborts []byte, target uint8) {
		for i, data := range [][]byte{offsets, times, aborts} {
			check(t, os.WriteFile(s.indexPath(suffixes[i]), data, 0o600))
		}
		verify(t, l)
		want := records[int(target)%len(records)]
		if got := must(l.FindOffset(t.Context(), want.Offset)); !reflect.DeepEqual(asRecorded(got.Record), want) {
			t.Fatalf("offset %d: %+v", want.Offset, got)
		}
		want = records[slices.IndexFunc(records, func(r recordedRecord) bool { return r.Timestamp >= want.Timestamp })]
		if got := must(l.Find(t.Context(), Query{Target: want.Timestamp, ByTime: true})); got.Record.Offset != want.Offset {
			t.Fatalf("time %d: %+v", want.Timestamp, got)
		}
	})
}

func TestPositionOfFindsMarkersToo(t *testing.T) {
	l, err := Open("testdata/logs/txn-0/00000000000000000034.log")
	if err != nil {
		t.Fatal(err)
	}
	for offset, want := range map[int64]int64{0: 0, 36: 0, 59: 1625, 61: 1703, 70: 2491, 71: -1} {
		if got, err := l.Segments[0].PositionOf(t.Context(), offset); got != want || err != nil {
			t.Errorf("offset %d is at byte %d (%v), want %d", offset, got, err, want)
		}
	}
}
