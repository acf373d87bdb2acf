package views

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"kwhere/internal/config"
	"kwhere/kafka/record"
	"kwhere/ui/uitest"
)

const recordedLogs = "../logreader/testdata/logs"

// exploreDisk opens the explorer with log directories alone.
func exploreDisk(t *testing.T, paths ...string) (*uitest.Driver, *Explorer) {
	t.Helper()
	return explore(t, config.Settings{LogDirs: paths})
}

// copyOfLog returns a recorded partition that the test may damage, in a log directory of its own.
func copyOfLog(t *testing.T, name string) string {
	t.Helper()
	partition := filepath.Join(t.TempDir(), name)
	check(t, os.CopyFS(partition, os.DirFS(filepath.Join(recordedLogs, name))))
	return partition
}

func segmentFile(partition string, base int, suffix string) string {
	return filepath.Join(partition, fmt.Sprintf("%020d%s", base, suffix))
}

func overwriteAt(t *testing.T, path string, position int64, data ...byte) {
	t.Helper()
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o600)
	check(t, err)
	_, err = file.WriteAt(data, position)
	check(t, err)
	check(t, file.Close())
}

// numberedBatchSize is that of each batch of numberedBatches.
const numberedBatchSize = 80

// numberedBatches returns a batch of one record for each offset.
func numberedBatches(t *testing.T, from, to int) (data []byte) {
	t.Helper()
	for offset := from; offset < to; offset++ {
		builder := record.NewBuilder(nil)
		builder.Append(&record.Record{Timestamp: int64(offset), Value: fmt.Appendf(nil, "value-%06d", offset)})
		batch, err := builder.Finish(record.NoCompression)
		check(t, err)
		record.StampOffset(batch, int64(offset), 0)
		data = append(data, batch...)
	}
	return data
}

func numberedLog(t *testing.T, batches int) (partition string) {
	t.Helper()
	partition = filepath.Join(t.TempDir(), "numbers-0")
	check(t, os.Mkdir(partition, 0o700))
	overwriteAt(t, segmentFile(partition, 0, ".log"), 0, numberedBatches(t, 0, batches)...)
	return partition
}

func fingerprints(t *testing.T, root string) map[string]string {
	t.Helper()
	files := map[string]string{}
	check(t, filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		data, _ := os.ReadFile(path) // a directory has none
		files[path] = fmt.Sprint(info.ModTime(), info.Mode(), sha256.Sum256(data))
		return nil
	}))
	return files
}

func TestDiskLeadsFromADirectoryToARecordAndChangesNoFile(t *testing.T) {
	t.Parallel()
	before := fingerprints(t, recordedLogs)
	screen, _ := exploreDisk(t, recordedLogs)
	screen.WaitFor("[5 disk]", "22 partitions", "txn-0 14.1 KiB 6")
	screen.Press("V")
	screen.WaitFor("22 partitions", "no damage found")
	screen.Type("q/txn")
	screen.Press("enter", "enter")
	screen.WaitFor("6 segments", "end offset 199", "00000000000000000034.log 34-70", "173-198")
	screen.Press("j", "enter")
	screen.WaitFor("▸ 0 34-37 4 217 B", "1547 58 1 78 B", "abort marker")
	screen.Press("enter")
	screen.WaitFor("byte 0 of 00000000000000000034.log · 4 records", "gzip, transactional", "last offset +3 = 37", "▸ 34")
	screen.Press("]")
	screen.WaitFor("0 00 00 00 00 00 00 00 22 base offset 34")
	screen.Press("]", "enter")
	screen.WaitUntil("the record screen", func(s string) bool { return strings.Contains(s, "byte 0 › ") && strings.Contains(s, "▸") })
	if !maps.Equal(before, fingerprints(t, recordedLogs)) {
		t.Error("the files have changed")
	}
}

func TestDiskIndexEntriesOpenTheirBatches(t *testing.T) {
	t.Parallel()
	screen, _ := exploreDisk(t, segmentFile(filepath.Join(recordedLogs, "txn-0"), 34, ".log"))
	screen.WaitFor("txn-0 · 1 segment", "34-70")
	screen.Press("enter")
	for _, tab := range []struct{ first, last, batch string }{
		{"▸ 0 39 327", "▸ 5 67 2277", "byte 2277 of"},
		{"▸ 0 20", "▸ 6 20", "byte 2491 of"},
		{"▸ 0 1015 51 58 3", "▸ 1 1016 3 67 60", "byte 2277 of 00000000000000000034.log · 1 record · 78 B · abort marker"},
	} {
		screen.Press("]")
		screen.WaitFor(tab.first)
		screen.Press("G")
		screen.WaitFor(tab.last)
		screen.Press("enter")
		screen.WaitFor(tab.batch, "CRC")
		screen.Press("esc")
	}
}

func TestDiskShowsOldFormats(t *testing.T) {
	t.Parallel()
	screen, _ := exploreDisk(t, filepath.Join(recordedLogs, "v0-gzip-0"))
	screen.WaitFor("2 segments")
	screen.Press("enter")
	screen.WaitFor("v0 gzip")
	screen.Press("enter")
	screen.WaitFor("format v0", "attributes gzip", "▸ 0")
	screen.Press("]")
	screen.WaitFor("16 00 format v0")
}

func TestDiskShowsCheckpoints(t *testing.T) {
	t.Parallel()
	partition := copyOfLog(t, "plain-0")
	dir := filepath.Dir(partition)
	check(t, os.WriteFile(filepath.Join(dir, "meta.properties"), []byte("broker.id=7\ncluster.id=abc\n"), 0o600))
	check(t, os.WriteFile(filepath.Join(dir, "replication-offset-checkpoint"), []byte("0\n1\nplain 0 123\n"), 0o600))
	check(t, os.WriteFile(filepath.Join(dir, "cleaner-offset-checkpoint"), []byte("0\n2\n"), 0o600))
	screen, _ := exploreDisk(t, dir, dir)
	screen.WaitFor("1 directory", "plain-0 7 22.2 KiB 4 123", "high watermark 123 · cluster abc", `announces "2" rows and has 0`)
	screen.Press("]")
	screen.WaitFor("meta.properties", "replication-offset-checkpoint")
	screen.Press("j", "enter")
	screen.WaitFor("3 plain 0 123")
	overwriteAt(t, filepath.Join(dir, "replication-offset-checkpoint"), 12, '4')
	screen.WaitFor("3 plain 0 423")
}

func TestDiskSaysWhatIsWrongWithAPath(t *testing.T) {
	t.Parallel()
	above := t.TempDir()
	check(t, os.Mkdir(filepath.Join(above, "data-1"), 0o700))
	check(t, os.WriteFile(filepath.Join(above, "data-1", "meta.properties"), []byte("broker.id=1\n"), 0o600))
	for path, want := range map[string]string{
		filepath.Join(above, "typo"):   "does not exist: give one of",
		t.TempDir():                    "has no partitions and no segments",
		above:                          "but a log directory below it: try",
		filepath.Join(above, "data-1"): "No partitions here yet",
		filepath.Join(recordedLogs, "summary.jsonl"): "is not a Kafka segment",
	} {
		screen, _ := exploreDisk(t, path)
		screen.WaitFor(want)
	}
}

func TestDiskShowsDamageInPlaceAndVerifyLeadsThere(t *testing.T) {
	t.Parallel()
	partition := copyOfLog(t, "txn-0")
	overwriteAt(t, segmentFile(partition, 34, ".log"), 1800, 0xff)
	screen, _ := exploreDisk(t, partition)
	screen.WaitFor("6 segments")
	screen.Press("v")
	screen.WaitFor("damage at 1 place", "▸ ! crc txn-0 …034.log 1703 59")
	screen.Press("enter")
	screen.WaitFor("▸ 1703 185 B ! crc", "1888 62-64", "at byte 1703: CRC mismatch")
	screen.Press("enter")
	screen.WaitFor("no sound batch starts here", "1703 00 00 00 00 00 00 00 3c")
	screen.Press("esc", "esc")
	screen.WaitFor("damage at 1 place")
}

func TestDiskFollowsAGrowingLog(t *testing.T) {
	t.Parallel()
	partition := numberedLog(t, 3)
	file := segmentFile(partition, 0, ".log")
	screen, _ := exploreDisk(t, partition)
	screen.WaitFor("end offset 3")
	screen.Press("enter", "G")
	screen.WaitFor("following", "▸ 160 2")

	more := numberedBatches(t, 3, 500)
	overwriteAt(t, file, 3*numberedBatchSize, more[:70]...)
	screen.WaitFor("▸ 240 70 B ! torn")
	overwriteAt(t, file, 3*numberedBatchSize, more...)
	screen.WaitFor("▸ 39920 499")

	check(t, os.Truncate(file, 2*numberedBatchSize))
	screen.WaitFor("▸ 80 1 1")
	overwriteAt(t, segmentFile(partition, 2, ".log"), 0, numberedBatches(t, 2, 4)...)
	screen.WaitFor("rolled a new segment")
	check(t, os.Remove(file))
	screen.WaitFor("this segment has been deleted")
	screen.Press("esc")
	screen.WaitFor("1 segment", "end offset 4")
}

func TestDiskOpensTheLeadersCopyFromATopic(t *testing.T) {
	t.Parallel()
	screen, x := exploreDemo(t)
	goTo(screen, "orders")
	screen.WaitFor("6 partitions", "L segments")
	screen.Press("L")
	screen.WaitFor("orders-0 · broker", ", leader", "active")
	topic, _ := x.session.Live.State.Latest().Value.Topic("orders")
	screen.WaitFor(fmt.Sprintf("broker %d, leader", topic.Partitions[0].Leader), "n next")
	screen.Press("c")
	screen.WaitFor("orders-0", ", follower", "n next")
	screen.Press("m")
	screen.WaitFor("order-")
	screen.Press("w")
	screen.WaitFor("is in the batch at byte", "in orders-0", ", follower")
	screen.Press("esc", "esc")
	screen.WaitFor("n next")
	screen.Press("n")
	screen.WaitFor(fmt.Sprintf("orders-1 · broker %d, leader", topic.Partitions[1].Leader))
	screen.Press("5")
	screen.WaitFor("3 directories", "ROLE")
}

func TestDiskCallsAnEmptyPartitionNoDamage(t *testing.T) {
	t.Parallel()
	dir := filepath.Dir(copyOfLog(t, "plain-0"))
	check(t, os.Mkdir(filepath.Join(dir, "empty-0"), 0o700))
	screen, _ := exploreDisk(t, dir)
	screen.WaitFor("2 partitions", "empty-0 0 B 0")
	screen.Press("V")
	screen.WaitFor("no damage found", "empty empty-0")
}

func TestDiskSaysWhichRecordsAreDeleted(t *testing.T) {
	t.Parallel()
	partition := copyOfLog(t, "plain-0")
	check(t, os.WriteFile(filepath.Join(partition, "../log-start-offset-checkpoint"), []byte("0\n1\nplain 0 3\n"), 0o600))
	screen, _ := exploreDisk(t, partition)
	screen.WaitFor("records below offset 3 are deleted")
	screen.Type("w2")
	screen.Press("enter")
	screen.WaitFor("This record is deleted")
	screen.Press("m")
	screen.WaitFor("deleted 2")
}

func TestRecordsOnDiskNameAMissingSegment(t *testing.T) {
	t.Parallel()
	partition := copyOfLog(t, "retained-0")
	check(t, os.Remove(segmentFile(partition, 206, ".log")))
	screen, _ := exploreDisk(t, partition)
	screen.WaitFor("2 segments")
	screen.Press("m")
	screen.WaitFor("incomplete:", "offsets 206 to 237")
}
