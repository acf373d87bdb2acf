package records

import (
	"bytes"
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"kwhere/internal/serde"
	"kwhere/internal/serde/filter"
	"kwhere/logreader"
)

const referenceLogs = "../../logreader/testdata/logs"

func onDisk(t *testing.T, path string) (Browser, *logreader.Log) {
	log, err := logreader.Open(path)
	must(t, err)
	return Browser{Source: Disk(log), Decoder: new(serde.Decoder), Uncommitted: true}, log
}

func TestPagingOnDiskGivesEveryRecordOfEveryFormat(t *testing.T) {
	dirs, err := filepath.Glob(referenceLogs + "/*-[0-9]")
	if len(dirs) < 22 {
		t.Fatal(len(dirs), err)
	}
	for _, dir := range dirs {
		b, log := onDisk(t, dir)
		var want, got []int64
		for r, err := range log.Records(t.Context(), logreader.Place{}) {
			if err == nil {
				want = append(want, r.Offset)
			}
		}
		w, _, err := b.Seek(t.Context(), latest)
		must(t, err)
		_, rows := walk(t, b, w, true)
		markers := 0
		for _, row := range rows {
			if row.Marker() == "" {
				got = append(got, row.Offset)
			} else {
				markers++
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s: paged through %d records, want %d", dir, len(got), len(want))
		}
		if offsets := int(w.Bounds.Offsets()); log.Topic == "txn" && (markers == 0 || len(rows) != offsets) {
			t.Errorf("%d rows with %d markers, for %d offsets", len(rows), markers, offsets)
		}
	}
}

func TestSearchOnDiskGoesPastDamageAndSaysSo(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "plain-0")
	must(t, os.CopyFS(dir, os.DirFS(referenceLogs+"/plain-0")))
	b, log := onDisk(t, dir)
	sound := searchAll(t, b, filter.Query{Where: "true"})
	data, err := os.ReadFile(log.Segments[0].Path)
	must(t, err)
	data[70] ^= 1
	must(t, os.WriteFile(log.Segments[0].Path, data, 0o600))
	damaged := searchAll(t, b, filter.Query{Where: "true"})
	if !sound.Complete() || damaged.Complete() || damaged.Found == 0 || damaged.Found >= sound.Found ||
		!strings.Contains(damaged.Unread.Error(), "CRC") {
		t.Errorf("found %d and then %d, with %v", sound.Found, damaged.Found, damaged.Unread)
	}
}

// writeLog makes a partition of one segment: the first of plain-0, changed.
func writeLog(t *testing.T, dir string, change func([]byte) []byte) {
	const segment = "00000000000000000000.log"
	data, err := os.ReadFile(filepath.Join(referenceLogs, "plain-0", segment))
	must(t, err)
	must(t, os.WriteFile(filepath.Join(dir, segment), change(data), 0o600))
}

// plainFourth is where the fourth batch of plain-0 starts. It has offsets 17 to 23.
const plainFourth = 1103

func TestSearchOnDiskIsNeverCompleteOverDamage(t *testing.T) {
	for name, c := range map[string]struct {
		change func([]byte) []byte
		found  int64
	}{
		"all garbage":       {func(b []byte) []byte { return bytes.Repeat([]byte{0xab}, len(b)) }, 0},
		"numbered too high": {func(b []byte) []byte { b[plainFourth+5] = 1; return b }, 1},
	} {
		dir := t.TempDir()
		writeLog(t, dir, c.change)
		b, _ := onDisk(t, dir)
		if hits := searchAll(t, b, filter.Query{Where: ".offset == 30"}); hits.Complete() || hits.Found != c.found {
			t.Errorf("%s: found %d, complete %v", name, hits.Found, hits.Complete())
		}
	}
}

func TestFollowingOnDiskGoesOnIntoNewSegments(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	var rest []byte
	writeLog(t, dir, func(b []byte) []byte { rest = b[plainFourth:]; return b[:plainFourth] })
	_, whole := onDisk(t, referenceLogs+"/plain-0")
	grow := func(name string, data []byte) {
		file, err := os.OpenFile(filepath.Join(dir, name), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
		must(t, err)
		_, err = file.Write(data)
		must(t, cmp.Or(err, file.Close()))
	}
	ctx, stop := context.WithTimeout(t.Context(), time.Minute)
	defer stop()
	b, _ := onDisk(t, dir)
	var last Tail
	b.Follow(ctx, func(tail Tail) {
		last = tail
		switch int64(len(tail.Rows)) {
		case 17:
			grow(whole.Segments[0].Name(), rest)
		case whole.Segments[1].BaseOffset:
			next, err := os.ReadFile(whole.Segments[1].Path)
			must(t, err)
			grow(whole.Segments[1].Name(), next)
		case whole.Segments[2].BaseOffset:
			stop()
		}
	})
	for i, row := range last.Rows {
		if row.Offset != int64(i) {
			t.Fatalf("row %d has offset %d", i, row.Offset)
		}
	}
	if int64(len(last.Rows)) != whole.Segments[2].BaseOffset || last.Unread != nil {
		t.Errorf("%d rows, and %v", len(last.Rows), last.Unread)
	}
}
