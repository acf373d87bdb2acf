package views

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"kwhere/kafka/record"
	"kwhere/ui"
	"kwhere/ui/uitest"
	"kwhere/views/kit"
)

func walkTo(screen *uitest.Driver, target string) {
	screen.Type("w" + target)
	screen.Press("enter")
}

func openPartition(t *testing.T, partition string) (*uitest.Driver, *Explorer) {
	t.Helper()
	screen, x := exploreDisk(t, partition)
	screen.WaitFor("end offset")
	return screen, x
}

func TestWalkShowsEachStepAndItsBytes(t *testing.T) {
	t.Parallel()
	screen, _ := openPartition(t, filepath.Join(recordedLogs, "txn-0"))
	walkTo(screen, "60")
	screen.WaitFor("offset 60 is in the batch at byte 1703 of 00000000000000000034.log", "aborted", "read 5.2 KiB of 14.1 KiB",
		"00000000000000000034.log 2.5 KiB ← this one")
	for _, shown := range [][]string{
		{"▸ 2. index", "entry 4 offset 64 too far", "entry 3 offset 58 ← the last that fits", "28 00 00 06 0b byte in the log 1547"},
		{"▸ 3. scan", "byte 1625 78 B offsets 59 passed over", "byte 1703 185 B offsets 60-61 ← this one"},
		{"▸ 4. record", "1703 00 00 00 00 00 00 00 3c base offset 60"},
		{"▸ 5. transaction", "at offset 95, says aborted", "base offset 95"},
	} {
		screen.Press("j")
		screen.WaitFor(shown...)
	}
	screen.Press("k", "pgdown", "pgdown")
	screen.WaitFor("producer id", "1764")
	screen.Press("g", "j", "enter")
	screen.WaitFor("[.index]", "▸ 3 58 1547")
	screen.Press("esc", "s")
	screen.WaitFor("txn-0 · without index", "byte 0 → 1703")

	screen.Resize(160, 48)
	screen.Press("w")
	screen.Type("soon")
	screen.Press("enter")
	screen.WaitFor("! ", "soon")
	screen.Press("esc")
	walkTo(screen, "@1798176753981")
	screen.WaitFor("1. skip", "3. time index entry 3 → offset 58", "4. index entry 3 → byte 1547", "6. record offset 60, byte 1703")
}

// Every step of every kind of log is drawn, at every size.
func TestWalkEndsOnTheLastRecordOfEveryRecordedLog(t *testing.T) {
	t.Parallel()
	recorded, err := filepath.Glob(filepath.Join(recordedLogs, "*.records.jsonl"))
	if err != nil || len(recorded) != 22 {
		t.Fatalf("%d recorded logs, %v", len(recorded), err)
	}
	for _, path := range recorded {
		lines, err := os.ReadFile(path)
		check(t, err)
		var last struct{ Offset int64 }
		for line := range bytes.Lines(lines) {
			check(t, json.Unmarshal(line, &last))
		}
		screen, _ := openPartition(t, path[:len(path)-len(".records.jsonl")])
		walkTo(screen, "latest")
		screen.WaitFor(fmt.Sprintf("offset %d is in the batch", last.Offset))
		for _, size := range [][2]int{{50, 12}, {80, 24}, {200, 60}} {
			screen.Resize(size[0], size[1])
			screen.Press("g", "j", "j", "j", "j")
		}
	}
}

func TestWalkSaysWhenItScans(t *testing.T) {
	t.Parallel()
	partition := copyOfLog(t, "txn-0")
	index := segmentFile(partition, 34, ".index")
	overwriteAt(t, index, 31, 0x0c)
	screen, _ := openPartition(t, partition)
	walkTo(screen, "60")
	screen.WaitFor("at byte 1703 of", "! The index cannot be trusted (it puts offset 58 at byte 1548", "bad index: full scan")
	check(t, os.Remove(index))
	walkTo(screen, "60")
	screen.WaitFor("at byte 1703 of", "! The index is missing, so the segment is scanned from its start.", "no index: full scan")
}

func TestWalkSaysWhyItFoundAnotherRecord(t *testing.T) {
	t.Parallel()
	partition := copyOfLog(t, "txn-0")
	check(t, os.Remove(segmentFile(partition, 0, ".log")))
	overwriteAt(t, segmentFile(partition, 34, ".log"), 2000, 0xff)
	screen, _ := openPartition(t, partition)
	for target, want := range map[string]string{
		"3":  "is in remote storage or in files that are missing, and these files start at 34",
		"58": "Offset 58 is a marker, so",
		"63": "Damage on the way may hide a better answer",
	} {
		walkTo(screen, target)
		screen.WaitFor(want)
	}
}

func TestWalkWaitsForAnOffsetToBeWritten(t *testing.T) {
	t.Parallel()
	partition := numberedLog(t, 3)
	screen, _ := openPartition(t, partition)
	walkTo(screen, "4")
	screen.WaitFor("No record was found", "next offset is 3")
	overwriteAt(t, segmentFile(partition, 3, ".log"), 0, numberedBatches(t, 3, 5)...)
	screen.WaitFor("offset 4 is in the batch at byte 80 of 00000000000000000003.log", "value-000004")
}

func TestWalkFromARecord(t *testing.T) {
	t.Parallel()
	screen, x := openPartition(t, numberedLog(t, 3))
	screen.Press("m")
	screen.WaitFor("value-000002")
	screen.Press("w")
	screen.WaitFor("offset 2 is in the batch at byte 160")
	screen.WaitGone("not the record")

	followWalkLink(x, kit.Record{Topic: "numbers", Partition: 0, Record: &record.Record{Offset: 1, Value: []byte("another")}})
	screen.WaitFor("at byte 80", "not the record that you came from")
	followWalkLink(x, kit.Record{Topic: "numbers", Partition: 1, Record: &record.Record{}})
	screen.WaitFor("no log directory here has numbers-1")
}

// followWalkLink follows a record's link to the index walk.
func followWalkLink(x *Explorer, r kit.Record) {
	links := x.session.Links(r)
	links[slices.IndexFunc(links, func(link ui.Action) bool { return link.Label == "walk" })].Run()
}
