package logreader

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"kwhere/kafka/record"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// copyOf returns a recorded directory that a test may damage.
func copyOf(t testing.TB, dir string) *Log {
	path := filepath.Join(t.TempDir(), dir)
	check(t, os.CopyFS(path, os.DirFS(filepath.Join(recorded, dir))))
	return must(Open(path))
}

func edit(t testing.TB, path string, change func([]byte) []byte) {
	t.Helper()
	check(t, os.WriteFile(path, change(must(os.ReadFile(path))), 0o600))
}

func overwrite(at int64, with ...byte) func([]byte) []byte {
	return func(b []byte) []byte { copy(b[at:], with); return b }
}

func flip(positions ...int64) func([]byte) []byte {
	return func(b []byte) []byte {
		for _, at := range positions {
			b[at] ^= 0x10
		}
		return b
	}
}

func cut(at int64, zeros int) func([]byte) []byte {
	return func(b []byte) []byte { return append(b[:at], make([]byte, zeros)...) }
}

func spansOf(t testing.TB, s *Segment) []Span { return must(s.SpansFrom(t.Context(), 0, 1<<20)) }

type fault struct {
	Kind               FindingKind
	Position, LastGood int64
}

func faults(findings []*Finding) (all []fault) {
	for _, f := range findings {
		all = append(all, fault{f.Kind, f.Position, f.LastGoodOffset})
	}
	return all
}

func TestDamageIsToldApartAndReadAround(t *testing.T) {
	spans := spansOf(t, must(Open(recorded + "/plain-0")).Segments[1])
	a, b, last := spans[3], spans[4], spans[len(spans)-1]
	at := func(kind FindingKind, s Span) fault { return fault{kind, s.Start, s.Batch.BaseOffset - 1} }
	for name, c := range map[string]struct {
		change func([]byte) []byte
		want   []fault
		lost   []Span
	}{
		"flipped bit":          {flip(a.End - 5), []fault{at(BadCRC, a)}, []Span{a}},
		"flipped bit at end":   {flip(last.End - 5), []fault{at(BadCRC, last)}, []Span{last}},
		"two batches in a row": {flip(a.End-5, b.End-5), []fault{at(BadCRC, a), {BadCRC, b.Start, a.Batch.BaseOffset - 1}}, []Span{a, b}},
		"length a little off":  {flip(a.Start + 11), []fault{at(BadCRC, a)}, []Span{a}},
		"length past the end":  {flip(a.Start + 9), []fault{at(Invalid, a)}, []Span{a}},
		"length of 2 GiB":      {overwrite(a.Start+8, 0x7f), []fault{at(PastLimit, a)}, []Span{a}},
		"garbage": {overwrite(a.Start, bytes.Repeat([]byte{0xab}, int(b.Start-a.Start)+20)...),
			[]fault{at(Invalid, a)}, []Span{a, b}},
		"zeroed block":        {overwrite(a.Start, make([]byte, b.End-a.Start)...), []fault{at(Hole, a)}, []Span{a, b}},
		"torn in the records": {cut(last.End-5, 0), []fault{at(Torn, last)}, []Span{last}},
		"torn in the header":  {cut(last.Start+20, 0), []fault{at(Torn, last)}, []Span{last}},
		"torn in the offset":  {cut(last.Start+3, 0), []fault{at(Torn, last)}, []Span{last}},
		"torn, preallocated":  {cut(last.Start+62, 4096), []fault{at(Torn, last)}, []Span{last}},
		"padding":             {cut(last.End, 200_000), []fault{{Padding, last.End, last.Batch.LastOffset}}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			l := copyOf(t, "plain-0")
			edit(t, l.Segments[1].Path, c.change)
			want := slices.DeleteFunc(readLines[recordedRecord](t, "plain-0.records.jsonl"), func(r recordedRecord) bool {
				return r.Segment == l.Segments[1].Name() && slices.ContainsFunc(c.lost, func(s Span) bool { return s.Start == r.Position })
			})
			got, findings := dump(t, l)
			if !reflect.DeepEqual(got, want) || !slices.Equal(faults(findings), c.want) {
				t.Errorf("dump: %d records and %v; want %d and %v", len(got), faults(findings), len(want), c.want)
			}
			if findings := verify(t, l); !slices.Equal(faults(findings), c.want) {
				t.Errorf("verify: %v; want %v", findings, c.want)
			}
			for _, lost := range c.lost {
				if found := must(l.FindOffset(t.Context(), lost.Batch.BaseOffset)); len(found.Findings) == 0 {
					t.Errorf("the lookup of lost offset %d does not mention the damage: %+v", lost.Batch.BaseOffset, found)
				}
			}
		})
	}
}

func TestMisnumberedBatch(t *testing.T) {
	spans := spansOf(t, must(Open(recorded + "/plain-0")).Segments[1])
	all := readLines[recordedRecord](t, "plain-0.records.jsonl")
	for _, bad := range []Span{spans[0], spans[3], spans[len(spans)-1]} {
		for _, shift := range []int64{1 << 44, 4096, 20, -20} {
			l := copyOf(t, "plain-0")
			edit(t, l.Segments[1].Path, overwrite(bad.Start, be.AppendUint64(nil, uint64(bad.Batch.BaseOffset+shift))...))
			records, dumped := dump(t, l)
			for _, findings := range [][]*Finding{dumped, verify(t, l)} {
				if len(records) != 386 || len(findings) != 1 || findings[0].Kind != OutOfOrder || findings[0].Position != bad.Start {
					t.Errorf("byte %d, off by %d: %d records, %v", bad.Start, shift, len(records), findings)
				}
			}
			for _, want := range all[bad.Batch.BaseOffset-25:][:60] {
				found := must(l.FindOffset(t.Context(), want.Offset))
				right := found.Record != nil && found.Record.Offset == want.Offset && found.Record.Batch.Position == want.Position
				lost := want.Offset >= bad.Batch.BaseOffset && want.Offset <= bad.Batch.LastOffset
				if !right && (!lost || len(found.Findings) == 0) {
					t.Fatalf("byte %d, off by %d: the lookup of %d gave %+v", bad.Start, shift, want.Offset, found)
				}
			}
		}
	}
}

func TestTailThatIsBeingWritten(t *testing.T) {
	for name, c := range map[string]struct {
		padding int
		finish  bool
		want    FindingKind
	}{"grows": {0, true, Growing}, "stays": {0, false, Torn}, "fills its padding": {4096, true, Padding}} {
		synctest.Test(t, func(t *testing.T) {
			l := copyOf(t, "live-0")
			active := l.Segments[2]
			whole := must(os.ReadFile(active.Path))
			edit(t, active.Path, cut(active.Size-20, c.padding))
			if c.finish {
				time.AfterFunc(growthWait/2+growthPoll/2, func() {
					file := must(os.OpenFile(active.Path, os.O_WRONLY, 0))
					must(file.Write(whole))
					check(t, file.Close())
				})
			}
			if findings := verify(t, l); len(findings) != 1 || findings[0].Kind != c.want {
				t.Errorf("%s: %v", name, faults(findings))
			}
		})
	}
}

func TestSegmentThatVanishes(t *testing.T) {
	l := copyOf(t, "plain-0")
	check(t, os.Remove(l.Segments[0].Path))
	records, findings := dump(t, l)
	if len(findings) != 1 || findings[0].Kind != Vanished || findings[0].Damage() || records[0].Offset != l.Segments[1].BaseOffset {
		t.Errorf("%v, then offset %d", findings, records[0].Offset)
	}
}

func TestReadOnlyFilesStayAsTheyAre(t *testing.T) {
	l := copyOf(t, "live-0")
	state := func() (all []string) {
		for _, path := range must(filepath.Glob(l.Path + "/*")) {
			check(t, os.Chmod(path, 0o444))
			all = append(all, path, must(os.Stat(path)).ModTime().String(), string(must(os.ReadFile(path))))
		}
		return all
	}
	before := state()
	checkLookups(t, l, "live-0")
	if records, _ := dump(t, l); len(records) != 150 || verify(t, l) != nil || !slices.Equal(before, state()) {
		t.Error("the files were not read, or were changed")
	}
}

func TestCancellationEndsAnIteration(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	var got []error
	for _, err := range must(Open(recorded+"/plain-0")).Records(ctx, Place{}) {
		got = append(got, err)
	}
	if len(got) != 1 || !errors.Is(got[0], context.Canceled) {
		t.Errorf("got %v", got)
	}
}

func TestRecordsThatDoNotParseUnderARightCRC(t *testing.T) {
	bad := batchAt(1, 0, 10)
	bad[record.HeaderSize] += 2 // the record's length
	record.StampProducer(bad, -1, -1, -1)
	l := logOf(t, slices.Concat(batchAt(0, 0, 10), bad, batchAt(2, 0, 10)))
	records, findings := dump(t, l)
	if want := []fault{{Invalid, int64(len(bad)), 0}}; len(records) != 2 || !slices.Equal(faults(findings), want) {
		t.Errorf("%d records, %v", len(records), findings)
	}
}

// batchAt returns a batch of one record.
func batchAt(offset, timestamp int64, valueSize int) []byte {
	b := record.NewBuilder(nil)
	b.Append(&record.Record{Timestamp: timestamp, Value: bytes.Repeat([]byte{'v'}, valueSize)})
	batch := must(b.Finish(record.NoCompression))
	record.StampOffset(batch, offset, 0)
	return batch
}

func logOf(t testing.TB, segment []byte) *Log {
	path := filepath.Join(t.TempDir(), "00000000000000000000.log")
	check(t, os.WriteFile(path, segment, 0o600))
	return must(Open(path))
}

func FuzzSegment(f *testing.F) {
	for _, dir := range []string{"txn-0", "upgraded-0", "v1-gzip-0"} {
		f.Add(must(os.ReadFile(must(Open(filepath.Join(recorded, dir))).Segments[0].Path)))
	}
	l := logOf(f, nil)
	l.Segments[0].Active = false // no waiting for a writer
	f.Fuzz(func(t *testing.T, data []byte) {
		check(t, os.WriteFile(l.Segments[0].Path, data, 0o600))
		var end int64
		for _, span := range spansOf(t, l.Segments[0]) {
			if span.Start != end || span.End <= end {
				t.Fatalf("after byte %d comes %+v", end, span)
			}
			end = span.End
		}
		if end != int64(len(data)) {
			t.Fatalf("%d of %d bytes are accounted for", end, len(data))
		}
		dump(t, l)
		must(l.FindOffset(t.Context(), 10))
	})
}
