package logreader

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"kwhere/kafka/record"
)

func TestAbortsAreFoundWithoutTheTxnIndex(t *testing.T) {
	l := copyOf(t, "txn-0")
	for _, path := range must(filepath.Glob(l.Path + "/*.txnindex")) {
		check(t, os.Remove(path))
	}
	if got, _ := dump(t, l); !reflect.DeepEqual(got, readLines[recordedRecord](t, "txn-0.records.jsonl")) {
		t.Error("the records differ")
	}
	checkLookups(t, l, "txn-0")
	if findings := verify(t, l); len(findings) == 0 || filepath.Ext(findings[0].Path) != txnIndexSuffix {
		t.Errorf("verify: %v", findings)
	}
}

func TestOneSegmentSeesMarkersInLaterOnes(t *testing.T) {
	var got []recordedRecord
	for _, s := range must(Open(recorded + "/txn-0")).Segments {
		records, _ := dump(t, must(Open(s.Path)))
		got = append(got, records...)
	}
	if !reflect.DeepEqual(got, readLines[recordedRecord](t, "txn-0.records.jsonl")) {
		t.Error("the records differ")
	}
}

func TestOutcomesWithLittleRoomForMarkers(t *testing.T) {
	l := must(Open(recorded + "/txn-0"))
	for room := range 3 {
		txns := newTransactions(l)
		txns.maxMarkers = room
		for b := range l.Batches(t.Context(), Place{}) {
			if got := must(txns.outcome(t.Context(), b)); got != b.Outcome || txns.kept > room {
				t.Errorf("room for %d, offset %d: %q with %d kept, want %q", room, b.BaseOffset, got, txns.kept, b.Outcome)
			}
		}
		txns.close()
	}
}

func TestALostMarkerIsNotTakenForACommit(t *testing.T) {
	data := func(offset int64) []byte {
		b := batchAt(offset, 0, 2000)
		b[22] |= 0x10 // transactional
		record.StampProducer(b, 7, 0, 0)
		return b
	}
	end := func(offset int64, how record.ControlType) []byte {
		marker := record.NewBuilder(nil)
		marker.Append(&record.Record{Key: []byte{0, 0, 0, byte(how)}, Value: make([]byte, 6)})
		b := must(marker.Finish(record.NoCompression))
		b[22] |= 0x30 // transactional, control
		record.StampProducer(b, 7, 0, -1)
		record.StampOffset(b, offset, 0)
		return b
	}
	l := logOf(t, slices.Concat(data(0), flip(22)(end(1, record.ControlAbort)), data(2), end(3, record.ControlCommit), data(4)))
	expect := func(want ...record.Outcome) {
		t.Helper()
		var read, found []record.Outcome
		for r, err := range l.Records(t.Context(), Place{}) {
			if err == nil {
				read = append(read, r.Batch.Outcome)
				found = append(found, must(l.FindOffset(t.Context(), r.Offset)).Record.Batch.Outcome)
			}
		}
		if !slices.Equal(read, want) || !slices.Equal(found, want) {
			t.Errorf("read %q, found %q, want %q", read, found, want)
		}
	}
	expect(record.Undecided, record.Committed, record.StillOpen)

	entry := []byte{0, 0}
	for _, field := range []uint64{7, 0, 1, 2} {
		entry = be.AppendUint64(entry, field)
	}
	check(t, os.WriteFile(l.Segments[0].indexPath(txnIndexSuffix), entry, 0o600))
	expect(record.Aborted, record.Committed, record.StillOpen)
}
