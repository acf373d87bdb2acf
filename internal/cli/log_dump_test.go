package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"kwhere/kafka/record"
)

// A dump this long is made in several parts at once.
func TestLongDumpIsInOrderAndNamesTheFirstFailure(t *testing.T) {
	const batches, each, damaged, firstUndecodable = 60, 200, 31, 5900
	var segment []byte
	for i := range batches {
		builder := record.NewBuilder(nil)
		for n := i * each; n < (i+1)*each; n++ {
			value := "four" // as many bytes as an int
			if n >= firstUndecodable {
				value = "too long"
			}
			builder.Append(&record.Record{Value: []byte(value)})
		}
		batch, err := builder.Finish([]record.Codec{record.NoCompression, record.Zstd}[i%2])
		if err != nil {
			t.Fatal(err)
		}
		record.StampOffset(batch, int64(i*each), 0)
		if i == damaged {
			batch[len(batch)-1] ^= 1
		}
		segment = append(segment, batch...)
	}
	path := filepath.Join(t.TempDir(), "00000000000000000000.log")
	if err := os.WriteFile(path, segment, 0o600); err != nil {
		t.Fatal(err)
	}

	first := fmt.Sprintf("offset %d:", firstUndecodable)
	rows := rowsOf[dumpedRecord](t, runLog(t, "dump", path, "--value-format", "int").expect(t, exitPartial, "crc", first))
	table := strings.Split(strings.TrimSpace(run(t, "", "log", "dump", path).expect(t, exitPartial, "crc").stdout), "\n")[1:]
	if len(rows) != (batches-1)*each || len(table) != len(rows) {
		t.Fatalf("%d records in JSON and %d in the table", len(rows), len(table))
	}
	for i, row := range rows {
		want := i
		if i >= damaged*each {
			want += each
		}
		if row.Offset != int64(want) || strings.Fields(table[i])[1] != fmt.Sprint(want) {
			t.Fatalf("line %d has offset %d in JSON, and in the table %q", i, row.Offset, table[i])
		}
	}
	runLog(t, "dump", path, "--where", `if .offset >= `+fmt.Sprint(firstUndecodable)+` then error else false end`).
		expect(t, exitPartial, first)
}
