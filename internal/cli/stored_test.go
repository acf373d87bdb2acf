package cli

import (
	"cmp"
	"reflect"
	"strings"
	"testing"
	"time"
)

// The files named *-v1.* are as the first release wrote them. They must always open: never edit them.

func TestRecordsOfVersion1AreSentAgainByteForByte(t *testing.T) {
	c := newConsumed(t, "t", 1)
	exported, start := readDoc(t, "testdata/records-v1.jsonl"), time.Now().UnixMilli()
	c.produce(exported, "--input", "jsonl", "--keep-timestamp", "--include", "aborted").expect(t, exitDone)
	want := rowsOf[map[string]any](t, outcome{stdout: exported})
	got := rowsOf[map[string]any](t, c.consume("-o", "json").expect(t, exitDone))
	if len(got) != len(want) {
		t.Fatalf("%d of %d records came back", len(got), len(want))
	}
	for i := range want {
		if sent := got[i]["timestamp"].(float64); sent >= float64(start) { // only a record without a time gets one
			want[i]["timestamp"] = cmp.Or[any](want[i]["timestamp"], sent)
		}
		for _, field := range strings.Fields("timestamp key key_b64 value value_b64 headers") {
			if !reflect.DeepEqual(got[i][field], want[i][field]) {
				t.Errorf("line %d: %s is %v, want %v", i+1, field, got[i][field], want[i][field])
			}
		}
	}
}

func TestOffsetsOfVersion1AreRestored(t *testing.T) {
	o := newOperator(t)
	for _, file := range []string{"offsets-v1.jsonl", "offsets-v1.csv", "offsets-v1.txt"} {
		o.run("groups reset g --topic orders --to latest --yes", exitDone)
		o.run("groups reset g --yes --from-file testdata/"+file, exitDone)
		if got := o.commits(); !strings.HasPrefix(got, `"partition":0 "committed":2`) || strings.Contains(got, `"committed":3`) {
			t.Errorf("%s restores %s", file, got)
		}
	}
}
