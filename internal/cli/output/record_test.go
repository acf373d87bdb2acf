package output

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"kwhere/internal/serde"
	"kwhere/kafka/record"
)

func printedAs(t *testing.T, f Format, records ...Record) string {
	t.Helper()
	var out bytes.Buffer
	p := NewRecordPrinter(&out, f)
	for i := range records {
		if err := p.Print(&records[i]); err != nil {
			t.Fatal(err)
		}
	}
	if err := p.Flush(); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

var oddRecords = []Record{
	{Topic: "t", Record: &record.Record{Timestamp: record.NoTimestamp, Value: []byte{}}},
	{Topic: "t", Transaction: "aborted", Record: &record.Record{
		Offset: 1, Timestamp: 5, Key: []byte("null"), Value: []byte{0xff, 0xfe, 0, 'A'},
		Headers: []record.Header{{Key: "h", Value: []byte("1")}, {Key: "h", Value: []byte{0xff}}, {Key: "h"}},
	}},
	{Topic: "t", Record: &record.Record{Offset: 2, Key: []byte("=1+1"), Value: []byte("\x1b[2J\u009b©\"注")}},
}

func TestRecordsInJSON(t *testing.T) {
	want := `{"topic":"t","partition":0,"offset":0,"timestamp":null,"key":null,"value":"","headers":[]}
{"topic":"t","partition":0,"offset":1,"timestamp":5,"key":"null","value_b64":"//4AQQ==",` +
		`"headers":[{"key":"h","value":"1"},{"key":"h","value_b64":"/w=="},{"key":"h","value":null}],"aborted":true,"transaction":"aborted"}
{"topic":"t","partition":0,"offset":2,"timestamp":0,"key":"=1+1","value":"\u001b[2J\u009b©\"注","headers":[]}
`
	if got := printedAs(t, JSON, oddRecords...); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestDecodedFormsAreExtraFields(t *testing.T) {
	got := printedAs(t, JSON, Record{
		Partition: -1, Record: &record.Record{Key: []byte("k"), Value: []byte{0xff}},
		DecodedKey: &serde.Decoded{Kind: serde.Text, Data: []byte("k"), Err: errors.New("not a long")},
		DecodedValue: &serde.Decoded{
			Kind: serde.JSON, Data: []byte("{\n \"id\": 9007199254740993, \"p\": 1.10}"), Format: "avro", Converted: true,
		},
	})
	want := `{"topic":null,"partition":null,"offset":0,"timestamp":0,"key":"k","value_b64":"/w==","headers":[],` +
		`"key_error":"not a long","value_decoded":{"id":9007199254740993,"p":1.10},` +
		`"value_format":"avro","value_decoded_hash":"1bb265e8"}` + "\n"
	if got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestRecordsInATableAndCSV(t *testing.T) {
	table, sheet := printedAs(t, Table, oddRecords...), printedAs(t, CSV, oddRecords...)
	for _, want := range []string{"<null>", "<empty>", "ff fe 00 41", "h=1, h=ff, h=<null>", "aborted"} {
		if !strings.Contains(table, want) {
			t.Errorf("the table lacks %q:\n%s", want, table)
		}
	}
	if strings.ContainsFunc(table+sheet, func(r rune) bool { return r != '\n' && unicode.IsControl(r) }) {
		t.Errorf("a control character got through: %q", table+sheet)
	}
	rows, err := csv.NewReader(strings.NewReader(sheet)).ReadAll()
	if err != nil || rows[1][7] != "null" || rows[1][8] != "text" || rows[2][5] != "//4AQQ==" || rows[2][8] != "base64" ||
		rows[3][4] != "'=1+1" {
		t.Errorf("%v in\n%s", err, sheet)
	}
}

func FuzzRecordJSONKeepsEveryByte(f *testing.F) {
	f.Add([]byte("a\"\\\n\x00\u0085\u00a9"))
	f.Add(bytes.Repeat([]byte{1}, 5000))
	f.Add([]byte{0xc2})
	var everyRune []byte
	for r := range rune(0x200) {
		everyRune = utf8.AppendRune(everyRune, r)
	}
	f.Add(everyRune)
	f.Fuzz(func(t *testing.T, value []byte) {
		var got struct {
			Value  string
			Binary []byte `json:"value_b64"`
		}
		line := printedAs(t, JSON, Record{Record: &record.Record{Value: value}})
		err := json.Unmarshal([]byte(line), &got)
		if err != nil || got.Value+string(got.Binary) != string(value) || utf8.Valid(value) != (got.Binary == nil) {
			t.Errorf("%v in %s", err, line)
		}
	})
}

func BenchmarkRecordJSON(b *testing.B) {
	r := &Record{
		Topic: "orders", Record: &record.Record{Key: []byte("order-42"), Value: bytes.Repeat([]byte(`{"state":"paid","id":1234567},`), 10)},
	}
	b.SetBytes(int64(len(r.Value)))
	var out []byte
	for b.Loop() {
		out = AppendRecordJSON(out[:0], r)
	}
}
