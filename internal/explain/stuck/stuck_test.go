package stuck

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"kwhere/internal/records"
	"kwhere/internal/serde"
	"kwhere/kafka/record"
)

func rowOf(offset int64, key, value []byte) *records.Row {
	return &records.Row{
		Record:     &records.Record{Record: record.Record{Offset: offset, Key: key, Value: value}, Batch: &records.Batch{}},
		DecodedKey: serde.Detect(key), DecodedValue: serde.Detect(value),
	}
}

func TestOnlyWhatNoEarlierRecordHadIsOdd(t *testing.T) {
	b := newBaseline()
	for i := range 30 {
		note := []string{`null`, `"a"`}[i%2]
		b.add(rowOf(0, []byte("k"), fmt.Appendf(nil, `{"n":%d,"note":%s,"items":[{"sku":"a"}],"map":{"k%d":1}}`, i, note, i)))
	}
	const rest = `"note":null,"items":[],"map":{"other":2}}`
	for value, want := range map[string]string{
		`{"n":-5,` + rest: "", `{"n":"5",` + rest: "type .value.n;", `{"n":null,` + rest: "type .value.n;",
		`{"n":0.5,` + rest: "type .value.n;", `{"n":3000000000,` + rest: "type .value.n;",
		`{` + rest: "missing-field .value.n;", `{"n":1,"x":1,` + rest: "new-field .value;",
		`{"n":1,"note":"a","items":[{"sku":1},{"sku":2}],"map":{}}`: "type .value.items[].sku;",
		`{"n":1,` + strings.Repeat(" ", 2000) + rest:                "size .value;",
		`{"n":`: "broken-json .value;", "\xff\xfe": "format .value;", "hello": "format .value;", "": "format .value;",
		"\x00\x00\x00\x00\x07abcdef": "schema .value;", "null": "tombstone .value;",
	} {
		data := []byte(value)
		if value == "null" {
			data = nil
		}
		got := ""
		for _, o := range b.judge(rowOf(0, []byte("k"), data)) {
			got += fmt.Sprint(o.Kind, " ", o.Path, ";")
		}
		if got != want {
			t.Errorf("%.40q is %q, want %q", value, got, want)
		}
	}
}

func TestRecordsLikeThoseBeforeAreNotOdd(t *testing.T) {
	for seed := range uint64(10) {
		random := rand.New(rand.NewPCG(seed, 0))
		d := &diagnosis{baseline: newBaseline(), counts: map[string]int64{}, Report: Report{Commit: lookBack, End: 2000}}
		for offset := range int64(lookBack + neighbours) {
			key, value := make([]byte, 1+random.IntN(16)), fmt.Appendf(nil, `{"n":%v,"m":{"%x":1}}`, random.Float64(), random.Int())
			for i := range key {
				key[i] = byte(random.IntN(256))
			}
			if random.IntN(20) == 0 {
				value = nil
			}
			if err := d.add(rowOf(offset, key, value)); err != nil {
				t.Fatal(err)
			}
		}
		if suspect, found := d.Suspect(); found {
			t.Errorf("seed %d: %v", seed, suspect.Oddities)
		}
	}
}
