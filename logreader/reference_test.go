package logreader

import (
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"kwhere/kafka/record"

	"github.com/google/go-cmp/cmp"
)

// testdata/logs was recorded from Apache Kafka 3.8.0: partition directories, and
// beside each the records and lookups that Kafka's own classes gave.
const recorded = "testdata/logs"

type recordedHeader struct {
	Key   string
	Value []byte `json:"value_b64"`
}

type recordedRecord struct {
	Offset, Timestamp, Position int64
	Key                         []byte `json:"key_b64"`
	Value                       []byte `json:"value_b64"`
	Headers                     []recordedHeader
	Segment                     string
	Aborted                     bool
}

type recordedLookup struct {
	By          string
	Target      int64
	FoundOffset *int64 `json:"found_offset"`
}

type recordedSummary struct {
	Dir                  string
	Segments             int
	Batches, Records     int64
	ControlRecords       int64 `json:"control_records"`
	AbortedRecords       int64 `json:"aborted_records"`
	EmptyBatches         int64 `json:"empty_batches"`
	DeleteHorizonBatches int64 `json:"delete_horizon_batches"`
	Start                int64 `json:"log_start_offset"`
	End                  int64 `json:"log_end_offset"`
	LastStable           int64 `json:"last_stable_offset"`
	Magic                []int8
	Codecs               []string
	Open                 []int64 `json:"open_transaction_offsets"`
}

func readLines[T any](t testing.TB, file string) []T {
	t.Helper()
	var all []T
	for line := range strings.Lines(string(must(os.ReadFile(filepath.Join(recorded, file))))) {
		var v T
		if err := json.Unmarshal([]byte(line), &v); err != nil {
			t.Fatal(err)
		}
		all = append(all, v)
	}
	return all
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func asRecorded(r *Record) recordedRecord {
	c := r.Clone()
	out := recordedRecord{
		Offset: c.Offset, Timestamp: c.Timestamp, Key: c.Key, Value: c.Value, Headers: []recordedHeader{},
		Segment: r.Batch.Segment.Name(), Position: r.Batch.Position, Aborted: r.Batch.Outcome == record.Aborted,
	}
	for _, h := range c.Headers {
		out.Headers = append(out.Headers, recordedHeader(h))
	}
	return out
}

func dump(t testing.TB, l *Log) (records []recordedRecord, findings []*Finding) {
	t.Helper()
	for r, err := range l.Records(t.Context(), Place{}) {
		switch f := asFinding(err); {
		case f != nil:
			findings = append(findings, f)
		case err != nil:
			t.Fatal(err)
		default:
			records = append(records, asRecorded(r))
		}
	}
	return records, findings
}

func verify(t testing.TB, l *Log) (findings []*Finding) {
	t.Helper()
	must(l.Verify(t.Context(), VerifyOptions{Records: true, Report: func(f *Finding) { findings = append(findings, f) }}))
	return findings
}

func eachRecorded(t *testing.T, test func(*testing.T, *Log, recordedSummary)) {
	summaries := readLines[recordedSummary](t, "summary.jsonl")
	if len(summaries) != 22 {
		t.Fatalf("%d recorded directories, want 22", len(summaries))
	}
	for _, s := range summaries {
		t.Run(s.Dir, func(t *testing.T) { test(t, must(Open(filepath.Join(recorded, s.Dir))), s) })
	}
}

func TestRecordedRecords(t *testing.T) {
	eachRecorded(t, func(t *testing.T, l *Log, s recordedSummary) {
		got, findings := dump(t, l)
		if want := readLines[recordedRecord](t, s.Dir+".records.jsonl"); !reflect.DeepEqual(got, want) || findings != nil {
			t.Errorf("findings %v\n%s", findings, cmp.Diff(want, got))
		}
	})
}

// checkLookups runs a directory's recorded lookups on l, and returns how many fell back to a scan.
func checkLookups(t *testing.T, l *Log, dir string) (fallbacks int) {
	t.Helper()
	records := readLines[recordedRecord](t, dir+".records.jsonl")
	for _, want := range readLines[recordedLookup](t, dir+".lookups.jsonl") {
		got := must(l.Find(t.Context(), Query{Target: want.Target, ByTime: want.By == "time"}))
		if slices.ContainsFunc(got.Steps, func(s Step) bool { return s.Kind == StepFallback }) {
			fallbacks++
		}
		if (got.Record == nil) != (want.FoundOffset == nil) || got.Findings != nil {
			t.Fatalf("%s %d: got %+v", want.By, want.Target, got)
		}
		if got.Record != nil {
			i := slices.IndexFunc(records, func(r recordedRecord) bool { return r.Offset == *want.FoundOffset })
			if !reflect.DeepEqual(asRecorded(got.Record), records[i]) {
				t.Fatalf("%s %d: %s\n%+v", want.By, want.Target, cmp.Diff(records[i], asRecorded(got.Record)), got.Steps)
			}
		}
	}
	return fallbacks
}

func TestRecordedLookups(t *testing.T) {
	eachRecorded(t, func(t *testing.T, l *Log, s recordedSummary) {
		if n := checkLookups(t, l, s.Dir); n > 0 {
			t.Errorf("%d lookups distrusted a broker's index", n)
		}
	})
}

func TestRecordedSummaries(t *testing.T) {
	eachRecorded(t, func(t *testing.T, l *Log, want recordedSummary) {
		s := summarize(t, l)
		got := recordedSummary{
			Dir: want.Dir, Segments: len(l.Segments), Batches: s.Batches, Records: s.Records, ControlRecords: s.ControlRecords,
			AbortedRecords: s.AbortedRecords, EmptyBatches: s.EmptyBatches, DeleteHorizonBatches: s.DeleteHorizonBatches,
			Start: l.StartOffset(), End: s.EndOffset, LastStable: s.LastStableOffset, Magic: s.Formats, Open: []int64{},
		}
		for _, codec := range s.Codecs {
			got.Codecs = append(got.Codecs, codec.String())
		}
		slices.Sort(got.Codecs)
		for r := range l.Records(t.Context(), Place{}) {
			if r.Batch.Outcome == record.StillOpen {
				got.Open = append(got.Open, r.Offset)
			}
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Error(diff)
		}
		if end := must(l.EndOffset(t.Context())); end != want.End {
			t.Errorf("EndOffset %d, want %d", end, want.End)
		}
	})
}

// These have multi-record batches, followers' and cleaners' sparse entries, and preallocated indexes.
func TestRecordedLogsVerifyClean(t *testing.T) {
	eachRecorded(t, func(t *testing.T, l *Log, _ recordedSummary) {
		for _, f := range verify(t, l) {
			t.Error(f)
		}
	})
}
