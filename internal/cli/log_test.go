package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const recordedLogs = "../../logreader/testdata/logs"

type dumpedRecord struct {
	Topic            string
	Offset, Position int64
	Timestamp        *int64
	Segment          string
	Aborted          bool
	Steps            []logStepRow
	BytesRead        int64 `json:"bytes_read"`
}

func runLog(t *testing.T, args ...string) outcome {
	t.Helper()
	return run(t, "", append([]string{"log", "-o", "json"}, args...)...)
}

// damagedLog returns a copy of plain-0 with one file changed.
func damagedLog(t *testing.T, file string, change func([]byte) []byte) string {
	dir := filepath.Join(t.TempDir(), "plain-0")
	if err := os.CopyFS(dir, os.DirFS(recordedLogs+"/plain-0")); err != nil {
		t.Fatal(err)
	}
	data, err := os.ReadFile(filepath.Join(dir, file))
	if err == nil {
		err = os.WriteFile(filepath.Join(dir, file), change(data), 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

func TestLogDump(t *testing.T) {
	recorded, err := os.ReadFile(recordedLogs + "/txn-0.records.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	want := rowsOf[dumpedRecord](t, outcome{stdout: string(recorded)})
	got := rowsOf[dumpedRecord](t, runLog(t, "dump", "txn-0", "--log-dir", recordedLogs).expect(t, exitDone))
	if len(got) != len(want) {
		t.Fatalf("%d records, want %d", len(got), len(want))
	}
	for i, r := range got {
		w := want[i]
		if r.Topic != "txn" || r.Offset != w.Offset || r.Aborted != w.Aborted || r.Segment != w.Segment || r.Position != w.Position {
			t.Errorf("got %+v, want %+v", r, w)
		}
	}
	part := rowsOf[dumpedRecord](t, runLog(t, "dump", recordedLogs+"/v0-gzip-0", "--from", "7", "--to", "60").expect(t, exitDone))
	if len(part) != 53 || part[0].Offset != 7 || part[0].Timestamp != nil {
		t.Errorf("%d records from %+v", len(part), part[0])
	}
}

func TestLogExitCodesAroundDamage(t *testing.T) {
	const segment = "00000000000000000000.log"
	dir := damagedLog(t, segment, func(b []byte) []byte { b[70] ^= 1; return b })
	if rows := rowsOf[dumpedRecord](t, runLog(t, "dump", dir).expect(t, exitPartial, "crc", segment+" at byte 0")); len(rows) < 370 {
		t.Errorf("only %d records around one bad batch", len(rows))
	}
	runLog(t, "batches", dir).expect(t, exitPartial, "crc")
	runLog(t, "find", dir, "--offset", "0").expect(t, exitPartial, "crc")
	runLog(t, "find", dir, "--offset", "300").expect(t, exitDone)
	for _, path := range []string{dir, filepath.Dir(dir), filepath.Join(dir, segment)} {
		rows := rowsOf[logFindingRow](t, runLog(t, "verify", path).expect(t, exitFailed, "damage found"))
		if len(rows) != 1 || rows[0].File != segment || rows[0].Kind != "crc" || rows[0].Position != 0 || rows[0].LastGoodOffset != nil {
			t.Errorf("%s: %+v", path, rows)
		}
	}

	padded := damagedLog(t, segment, func(b []byte) []byte { return append(b, make([]byte, 500)...) })
	runLog(t, "dump", padded).expect(t, exitDone)
	if rows := rowsOf[logFindingRow](t, runLog(t, "verify", padded).expect(t, exitDone)); len(rows) != 1 || rows[0].Kind != "padding" {
		t.Errorf("%+v", rows)
	}
	if o := runLog(t, "verify", recordedLogs).expect(t, exitDone, "no damage"); o.stdout != "" {
		t.Error(o.stdout)
	}
}

func TestLogGoesPastABatchThatIsNumberedTooHigh(t *testing.T) {
	const fourthBatch = 1103 // offsets 17 to 23
	dir := damagedLog(t, "00000000000000000000.log", func(b []byte) []byte { b[fourthBatch+6] = 1; return b })
	if rows := rowsOf[dumpedRecord](t, runLog(t, "dump", dir, "--to", "40").expect(t, exitPartial, "at byte 1103")); len(rows) != 33 {
		t.Errorf("%d records below offset 40", len(rows))
	}
	runLog(t, "find", dir, "--offset", "20").expect(t, exitPartial, "misnumbered", "the next is at 24")
	runLog(t, "dump", dir, "--from", "9", "--to", "3").expect(t, exitUsage, "lies after")
}

func TestAWrongLogDirIsWrongUsage(t *testing.T) {
	typo := filepath.Join(t.TempDir(), "typo")
	for _, args := range [][]string{nil, {"log", "dump", "txn-0"}, {"trace", "t", "--key", "k"}} {
		run(t, "", append(args, "--log-dir", recordedLogs, "--log-dir", typo)...).expect(t, exitUsage, "typo does not exist")
	}
	run(t, "", "--log-dir", t.TempDir()).expect(t, exitUsage, "has no partitions and no segments")
}

func TestLogFind(t *testing.T) {
	dir := recordedLogs + "/txn-0"
	found := rowsOf[dumpedRecord](t, runLog(t, "find", dir, "--offset", "6").expect(t, exitDone, "the next is at 7"))[0]
	if found.Offset != 7 || found.Position != 573 || found.BytesRead == 0 || found.Steps[1].Kind != "index" {
		t.Errorf("%+v", found)
	}
	if found := rowsOf[dumpedRecord](t, runLog(t, "find", dir, "--time", "1798176753525").expect(t, exitDone))[0]; found.Offset != 2 {
		t.Errorf("%+v", found)
	}
	runLog(t, "find", dir, "--offset", "199").expect(t, exitFailed, "no record")
	wrong := damagedLog(t, "00000000000000000000.index", func([]byte) []byte { return []byte{0, 0, 0, 1, 0, 0, 0, 9} })
	runLog(t, "find", wrong, "--offset", "20").expect(t, exitDone, "cannot be trusted")
}

func TestLogListings(t *testing.T) {
	for want, args := range map[int][]string{
		100: {"batches", recordedLogs + "/txn-0"},
		13:  {"index", recordedLogs + "/txn-0/00000000000000000000.log"},
		2:   {"index", recordedLogs + "/txn-0/00000000000000000000.txnindex"},
		6:   {"segments", recordedLogs + "/txn-0"},
		22:  {"partitions", recordedLogs},
		174: {"dump", recordedLogs + "/txn-0"},
	} {
		for f, heading := range map[string]int{"json": 0, "csv": 1, "table": 1} {
			if got := strings.Count(runLog(t, append(args, "-o", f)...).expect(t, exitDone).stdout, "\n") - heading; got != want {
				t.Errorf("%v as %s: %d rows, want %d", args, f, got, want)
			}
		}
	}
}

func TestLogBadInput(t *testing.T) {
	dir := recordedLogs + "/plain-0"
	runLog(t, "find", dir).expect(t, exitUsage, "offset")
	runLog(t, "find", dir, "--offset", "1", "--time", "5").expect(t, exitUsage)
	runLog(t, "find", dir, "--offset", "-1").expect(t, exitUsage, "negative")
	runLog(t, "find", dir, "--time", "teatime").expect(t, exitUsage, "teatime")
	runLog(t, "dmup", dir).expect(t, exitUsage, "dmup")
	runLog(t, "dump", recordedLogs).expect(t, exitUsage, "one of its partitions")
	runLog(t, "dump", dir+"0").expect(t, exitFailed, "does not exist")
	runLog(t, "dump", recordedLogs+"/summary.jsonl").expect(t, exitFailed, "is not a Kafka segment")
	runLog(t, "verify", t.TempDir()).expect(t, exitFailed, "no partitions and no segments")
}
