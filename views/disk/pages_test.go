package disk

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"

	"kwhere/internal/config"
	"kwhere/internal/disk"
	"kwhere/kafka/record"
	"kwhere/views/kit"
	"kwhere/views/kit/kittest"
)

// batchSize is that of each batch of logOf.
const batchSize = 80

// logOf returns a partition's folder with so many batches of one record.
func logOf(t *testing.T, batches int64) string {
	var data []byte
	for offset := range batches {
		builder := record.NewBuilder(nil)
		builder.Append(&record.Record{Timestamp: offset, Value: fmt.Appendf(nil, "value-%06d", offset)})
		batch, err := builder.Finish(record.NoCompression)
		if err != nil {
			t.Fatal(err)
		}
		record.StampOffset(batch, offset, 0)
		data = append(data, batch...)
	}
	folder := filepath.Join(t.TempDir(), "numbers-0")
	if err := os.CopyFS(folder, fstest.MapFS{"00000000000000000000.log": {Data: data}}); err != nil {
		t.Fatal(err)
	}
	return folder
}

func TestPagingThroughASegmentInBoundedMemory(t *testing.T) {
	const batches = 2 * disk.MaxPagerRows
	screen, s := kittest.Open(t, config.Settings{LogDirs: []string{logOf(t, batches)}}, Links,
		func(s *kit.Session) { openDirs(s, kit.TopLevel{}) })
	screen.WaitFor("1 segment")
	screen.Press("enter")
	screen.WaitFor("▸ 0 0 1")
	pages := s.Shell.Top().(*segmentScreen).batches
	turnUntil := func(key string, offset int) {
		screen.WaitUntil(fmt.Sprint("offset ", offset), func(string) bool {
			for i, span := range pages.Rows {
				if span.Start != pages.Rows[0].Start+int64(i)*batchSize || i > disk.MaxPagerRows {
					t.Fatalf("row %d of %d starts at byte %d", i, len(pages.Rows), span.Start)
				}
			}
			screen.Press(key)
			span, _ := pages.Selected()
			return span.Batch.BaseOffset == int64(offset)
		})
	}
	turnUntil("pgdown", batches-1)
	turnUntil("pgup", 0)
	screen.Press("G")
	screen.WaitFor("▸ 159920 1999")
	screen.Press("g")
	screen.WaitFor("▸ 0 0 1")
}
