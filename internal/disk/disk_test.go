package disk

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"kwhere/internal/text/when"
	"kwhere/kafka/record"
	"kwhere/logreader"
)

const recordedLogs = "../../logreader/testdata/logs"

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t *testing.T, path, content string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(t, os.WriteFile(path, []byte(content), 0o600))
}

// logDirWith returns a log directory with copies of recorded partitions.
func logDirWith(t *testing.T, names ...string) string {
	dir := t.TempDir()
	for _, name := range names {
		must(t, os.CopyFS(filepath.Join(dir, name), os.DirFS(filepath.Join(recordedLogs, name))))
	}
	return dir
}

func openLog(t *testing.T, path string) *Log {
	t.Helper()
	listing, err := Open(path)
	must(t, err)
	l, err := listing.Copies[0].Open(t.Context())
	must(t, err)
	return l
}

// verify returns the findings' kinds, and how many are damage.
func verify(t *testing.T, path string) (kinds []logreader.FindingKind, damaged int) {
	t.Helper()
	listing, err := Open(path)
	must(t, err)
	totals, err := listing.Verify(t.Context(), VerifyOptions{Report: func(f Finding) { kinds = append(kinds, f.Kind) }})
	must(t, err)
	return kinds, totals.Damaged
}

func TestRecordedLogsAreWholeAndSound(t *testing.T) {
	if kinds, _ := verify(t, recordedLogs); len(kinds) > 0 {
		t.Error(kinds)
	}
	for _, c := range List([]string{recordedLogs}).Copies {
		if note := openLog(t, c.Path).StartNote(); note != "" {
			t.Errorf("%s: %s", c.Folder, note)
		}
	}
}

func TestAnEmptyPartitionIsDamageOnlyIfItHadRecords(t *testing.T) {
	dir := logDirWith(t, "plain-0")
	must(t, os.Mkdir(filepath.Join(dir, "empty-0"), 0o700))
	expect := func(kind logreader.FindingKind, damage int) {
		for _, path := range []string{dir, filepath.Join(dir, "empty-0")} {
			if kinds, damaged := verify(t, path); !slices.Equal(kinds, []logreader.FindingKind{kind}) || damaged != damage {
				t.Errorf("%s: %v, %d damaged", path, kinds, damaged)
			}
		}
	}
	expect(logreader.EmptyDir, 0)
	write(t, filepath.Join(dir, "replication-offset-checkpoint"), "0\n1\nempty 0 40\n")
	expect(logreader.MissingOffsets, 1)
}

func TestARolledSegmentWhoseOnlyRecordHasTimestampZeroIsSound(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "t-0")
	segment := func(base, timestamp int64, timeIndex string) {
		builder := record.NewBuilder(nil)
		builder.Append(&record.Record{Timestamp: timestamp})
		batch, err := builder.Finish(record.NoCompression)
		must(t, err)
		record.StampOffset(batch, base, 0)
		for suffix, content := range map[string]string{".log": string(batch), ".index": "", ".timeindex": timeIndex} {
			write(t, filepath.Join(dir, fmt.Sprintf("%020d%s", base, suffix)), content)
		}
	}
	zeros := string(make([]byte, 12))
	segment(1, 5, zeros)
	for timestamp, want := range []int{0, 1} { // with any other time, the zeros are damage
		segment(0, int64(timestamp), zeros)
		if kinds, damaged := verify(t, dir); damaged != want {
			t.Errorf("timestamp %d: %v", timestamp, kinds)
		}
	}
}

func TestAMissingSegmentIsNotTakenForCompaction(t *testing.T) {
	dir := logDirWith(t, "plain-0")
	partition := filepath.Join(dir, "plain-0")
	gone := openLog(t, partition).Segments[1]
	must(t, os.Remove(gone.Path))
	if kinds, damaged := verify(t, dir); damaged != 1 || kinds[0] != logreader.MissingOffsets {
		t.Errorf("%v", kinds)
	}
	l := openLog(t, partition)
	for offset, whole := range map[int64]bool{gone.BaseOffset - 1: true, gone.BaseOffset + 1: false, l.Segments[1].BaseOffset: true} {
		found, err := l.Lookup(t.Context(), logreader.Query{Target: offset})
		must(t, err)
		if found.Verdict().Whole() != whole || found.NotExact != "" {
			t.Errorf("offset %d: %v, %q", offset, found.Verdict().Err(), found.NotExact)
		}
	}
	write(t, filepath.Join(dir, "cleaner-offset-checkpoint"), fmt.Sprintf("0\n1\nplain 0 %d\n", l.Segments[1].BaseOffset))
	if kinds, _ := verify(t, dir); len(kinds) > 0 {
		t.Errorf("below the cleaner's checkpoint: %v", kinds)
	}
}

func TestTheLogStartComesFromEitherCheckpoint(t *testing.T) {
	for name, c := range map[string]struct {
		partition, start, epochs string
		want                     int64
		note                     string
	}{
		"checkpointed":           {"retained-0", "180", "0 175", 180, "below offset 180 are deleted"},
		"just purged":            {"retained-0", "180", "0 210", 210, "below offset 210 are deleted"},
		"of an earlier topic":    {"retained-0", "9000", "0 175", 175, ""},
		"overtaken by retention": {"retained-0", "100", "0 175", 175, ""},
		"tiered":                 {"retained-0", "0", "0 0", 0, "offsets 0 to 174 are in remote storage"},
		"a new epoch":            {"retained-0", "175", "3 210", 175, ""},
	} {
		dir := logDirWith(t, c.partition)
		write(t, filepath.Join(dir, "log-start-offset-checkpoint"), "0\n1\nretained 0 "+c.start+"\n")
		write(t, filepath.Join(dir, c.partition, "leader-epoch-checkpoint"), "0\n1\n"+c.epochs+"\n")
		l := openLog(t, filepath.Join(dir, c.partition))
		if note := l.StartNote(); l.Start != c.want || !strings.Contains(note, c.note) || c.note == "" && note != "" {
			t.Errorf("%s: starts at %d, %q", name, l.Start, note)
		}
		if one := openLog(t, l.Segments[0].Path); one.Start != c.want {
			t.Errorf("%s: its first segment alone starts at %d", name, one.Start)
		}
	}
}

func TestAnOffsetWithoutARecordIsExplained(t *testing.T) {
	for want, c := range map[string]struct {
		partition string
		offset    int64
	}{"is a marker": {"txn-0", 58}, "was compacted away": {"compacted-0", 0}, "start at offset 175": {"retained-0", 3}} {
		found, err := openLog(t, filepath.Join(recordedLogs, c.partition)).Lookup(t.Context(), logreader.Query{Target: c.offset})
		must(t, err)
		if !strings.Contains(found.NotExact, want) {
			t.Errorf("%s at %d: %q", c.partition, c.offset, found.NotExact)
		}
	}
}

func TestLatestIsTheLastDataRecord(t *testing.T) {
	for _, c := range List([]string{recordedLogs}).Copies {
		l, last := openLog(t, c.Path), int64(math.MinInt64)
		for r, err := range l.Records(t.Context(), logreader.Place{}) {
			must(t, err)
			last = r.Offset
		}
		if query, err := l.Query(t.Context(), when.Position{Kind: when.Latest}); err != nil || query.Target != last {
			t.Errorf("%s: %d, %v; want %d", c.Folder, query.Target, err, last)
		}
	}
}

func TestANameResolvesToTheCopyThatReachesFurthest(t *testing.T) {
	behind, ahead := logDirWith(t, "plain-0"), logDirWith(t, "plain-0")
	segments := openLog(t, filepath.Join(behind, "plain-0")).Segments
	must(t, os.Truncate(segments[len(segments)-1].Path, 0))
	for _, name := range []string{"plain-0", "plain-0/" + segments[len(segments)-1].Name()} {
		listing, err := Resolve(name, func() ([]string, error) { return []string{behind, filepath.Join(ahead, "plain-0")}, nil })
		must(t, err)
		l, err := Longest(t.Context(), listing.Copies)
		must(t, err)
		if len(listing.Copies) != 2 || l.Copy.Dir.Path != ahead {
			t.Errorf("%s: chose %s of %d", name, l.Path, len(listing.Copies))
		}
	}
}
