package cli

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"kwhere/kafka/record"
)

func dumpedOffsets(t *testing.T, o outcome) (offsets []int64) {
	t.Helper()
	for _, r := range rowsOf[dumpedRecord](t, o) {
		offsets = append(offsets, r.Offset)
	}
	return offsets
}

// retainedLog returns a copy of retained-0, whose files start at offset 175, with a log start offset.
func retainedLog(t *testing.T, start string) string {
	dir := filepath.Join(t.TempDir(), "retained-0")
	if err := os.CopyFS(dir, os.DirFS(recordedLogs+"/retained-0")); err != nil {
		t.Fatal(err)
	}
	for path, row := range map[string]string{"../log-start-offset-checkpoint": "retained 0 ", "leader-epoch-checkpoint": "0 "} {
		if err := os.WriteFile(filepath.Join(dir, path), []byte("0\n1\n"+row+start+"\n"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestLogDumpSelectsByEachRecordsOwnTime(t *testing.T) {
	seconds := []int64{0, 1, 60, 2, 3, 61, 4}
	for _, perBatch := range []int{1, 3, 7} {
		var segment []byte
		var offset int64
		for times := range slices.Chunk(seconds, perBatch) {
			builder := record.NewBuilder(nil)
			for _, second := range times {
				builder.Append(&record.Record{Timestamp: second * 1000, Value: []byte("v")})
			}
			batch, err := builder.Finish(record.NoCompression)
			if err != nil {
				t.Fatal(err)
			}
			record.StampOffset(batch, offset, 0)
			segment, offset = append(segment, batch...), offset+int64(len(times))
		}
		path := filepath.Join(t.TempDir(), "00000000000000000000.log")
		if err := os.WriteFile(path, segment, 0o600); err != nil {
			t.Fatal(err)
		}
		for flags, want := range map[string][]int64{
			"--from @2000 --to @5000":                  {3, 4, 6},
			"--from @2000 --to @4000 --grep v":         {3, 4},
			"--from @30000":                            {2, 5},
			"--to @3000":                               {0, 1, 3},
			"--from 4 --to @5000":                      {4, 6},
			"--from @1000 --to 5":                      {1, 2, 3, 4},
			"--from @1000 --to @5000 --assume-ordered": {1},
		} {
			o := runLog(t, append([]string{"dump", path}, strings.Fields(flags)...)...).expect(t, exitDone)
			if got := dumpedOffsets(t, o); !slices.Equal(got, want) {
				t.Errorf("%d a batch, %s: %v, want %v", perBatch, flags, got, want)
			}
		}
	}
	runLog(t, "dump", recordedLogs+"/v0-plain-0", "--to", "now").expect(t, exitDone, "without a timestamp")
	runLog(t, "dump", recordedLogs+"/plain-0", "--from", "20261230").expect(t, exitUsage, "did you mean the time 2026-12-30")
}

func TestLogMarksRecordsBelowTheLogStart(t *testing.T) {
	dir := retainedLog(t, "180")
	type row struct {
		Offset  int64
		Deleted bool
	}
	for _, r := range rowsOf[row](t, runLog(t, "dump", dir).expect(t, exitDone, "below offset 180 are deleted")) {
		if r.Deleted != (r.Offset < 180) {
			t.Errorf("%+v", r)
		}
	}
	if found := rowsOf[row](t, runLog(t, "find", dir, "--offset", "179").expect(t, exitDone)); !found[0].Deleted {
		t.Errorf("%+v", found)
	}
	if got := dumpedOffsets(t, runLog(t, "dump", dir, "--where", ".deleted")); len(got) != 5 {
		t.Errorf("jq picks %v", got)
	}
	if table := run(t, "", "log", "dump", dir).stdout; strings.Count(table, " deleted ") != 5 {
		t.Error(table)
	}
}

func TestLogSaysNoMatchOnlyOfWhatIsInTheFiles(t *testing.T) {
	tiered := retainedLog(t, "0")
	const remote = "of retained-0 were not read: the records are in remote storage"
	runLog(t, "dump", tiered).expect(t, exitDone, "offsets 0 to 174 are in remote storage")
	runLog(t, "dump", tiered, "--key", "absent").expect(t, exitPartial, "offsets 0 to 174 "+remote)
	runLog(t, "dump", tiered, "--from", "5", "--to", "9").expect(t, exitPartial, "offsets 5 to 8 "+remote)
	runLog(t, "dump", tiered, "--key", "absent", "--from", "175").expect(t, exitDone, "no match")
	runLog(t, "find", tiered, "--offset", "5").expect(t, exitPartial, remote)

	holed := retainedLog(t, "175")
	if err := os.Remove(filepath.Join(holed, "00000000000000000206.log")); err != nil {
		t.Fatal(err)
	}
	const missing = "offsets 206 to 237 are in no segment"
	runLog(t, "dump", holed, "--key", "absent").expect(t, exitPartial, missing)
	runLog(t, "batches", holed).expect(t, exitPartial, missing)
	runLog(t, "find", holed, "--offset", "210").expect(t, exitPartial, missing)
	runLog(t, "dump", holed, "--to", "206").expect(t, exitDone)
	runLog(t, "verify", holed).expect(t, exitFailed, "damage found")
}

func TestLogKnowsOfRemoteOffsetsBeforeTheFirstCheckpoint(t *testing.T) {
	dir := retainedLog(t, "100")
	if err := os.Remove(filepath.Join(dir, "../log-start-offset-checkpoint")); err != nil {
		t.Fatal(err)
	}
	run(t, "", "log", "dump", dir, "--key", "absent").expect(t, exitPartial, "offsets 100 to 174", "remote storage")
}
