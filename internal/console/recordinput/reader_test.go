package recordinput

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"
	"testing/iotest"
	"time"
	"unicode/utf16"

	"pgregory.net/rapid"

	"kwhere/internal/console/topicrules"
	"kwhere/internal/records/recordjson"
	"kwhere/internal/serde"
	"kwhere/kafka/producer"
	"kwhere/kafka/record"
)

func fileOf(name string, in io.Reader) File {
	return File{Name: name, Open: func() (io.ReadCloser, error) { return io.NopCloser(in), nil }}
}

func describe(r *Record) string {
	show := func(b []byte) string {
		if b == nil {
			return "null"
		}
		return "<" + string(b) + ">"
	}
	text := show(r.Key) + " " + show(r.Value)
	for _, h := range r.Headers {
		text += " " + h.Key + "=" + show(h.Value)
	}
	return text
}

// readFiles gives the records as "LINE <key> <value>", and then the error or the remarks, joined by "|".
func readFiles(t *testing.T, o Options, files ...File) string {
	o.Topic = "t"
	if o.Rules == (topicrules.Rules{}) {
		o.Rules.RetentionMillis = -1
	}
	reader := NewReader(o, files)
	defer reader.Close()
	var got []string
	for {
		r, err := reader.Next(t.Context())
		switch {
		case errors.Is(err, io.EOF):
			return strings.Join(append(got, reader.Remarks()...), "|")
		case errors.Is(err, producer.ErrTooLarge):
			got = append(got, err.Error())
		case err != nil:
			return strings.Join(append(got, "ERROR "+err.Error()), "|")
		default:
			got = append(got, fmt.Sprintf("%d %s", r.Line, describe(r)))
		}
	}
}

// expect reads the input at once and a byte at a time. In want, "…" stands for any text.
func expect(t *testing.T, o Options, input, want string) {
	t.Helper()
	for _, in := range []io.Reader{strings.NewReader(input), iotest.OneByteReader(strings.NewReader(input))} {
		if got := readFiles(t, o, fileOf("", in)); !matches(got, want) {
			t.Errorf("%q\n got %q\nwant %q", input, got, want)
			return
		}
	}
}

func matches(got, want string) bool {
	parts := strings.Split(want, "…")
	rest, ok := strings.CutPrefix(got, parts[0])
	for _, part := range parts[1:] {
		if ok {
			_, rest, ok = strings.Cut(rest, part)
		}
	}
	return ok && (rest == "" || strings.HasSuffix(want, "…"))
}

func format(t *testing.T, name string) Format {
	t.Helper()
	parsed, err := serde.ParseFormat(name)
	if err != nil {
		t.Fatal(err)
	}
	encoder, err := serde.NewEncoder(t.Context(), parsed, nil)
	if err != nil {
		t.Fatal(err)
	}
	return NewFormat(parsed, encoder)
}

func asUTF16(text string) string {
	data := []byte{0xff, 0xfe}
	for _, unit := range utf16.Encode([]rune(text)) {
		data = append(data, byte(unit), byte(unit>>8))
	}
	return string(data)
}

const exported = `{"topic":"a","partition":0,"offset":1,"timestamp":null,"key":"k","value":"v","headers":[]}`

func TestLinesThatMeanSomethingElseStopAtOnceUnlessAskedFor(t *testing.T) {
	for _, c := range []struct{ separator, input, says string }{
		{"", "{\n  \"id\": 7\n}\n", "kwhere produce t order.json"},
		{"", "\n[\n  1\n]\n", "--input whole"},
		{"", "{\"id\": 7,\n \"n\": 1}\n", "--input whole"},
		{"", "<?xml version=\"1.0\"?>\n<a/>\n", "XML"},
		{"", "a:1\rb:2\r", "CR"},
		{"", "\x1f\x8b\x08\x00\nrest", "binary"},
		{"", "\x89PNG\r\n\x1a\n", "binary"},
		{"", exported, "--input jsonl"},
		{"", "[" + exported + "]", "--input jsonl"},
		{"", `{"topic":"a","partition":0,"offset":1,"broker":1,"key":null,"payload":"v"}`, "--input jsonl"},
		{"", "topic,partition,offset,timestamp,key,value,headers,key_encoding,value_encoding,key_decoded\n", "-o json"},
		{":", "order-1,paid\n", `lacks the separator ":"`},
		{":", `{"id":1}:{"n":"a"}`, `the key {"id"`},
		{",", `"a,b",c`, "--input csv"},
	} {
		o := Options{Kind: Lines, KeySeparator: []byte(c.separator)}
		expect(t, o, c.input, "ERROR line …"+c.says+"…--input lines…")
		o.Explicit = true
		if got := readFiles(t, o, fileOf("", strings.NewReader(c.input))); strings.Contains(got, "ERROR") {
			t.Errorf("with --input lines: %s", got)
		}
	}
}

func TestOrdinaryLinesRaiseNoAlarm(t *testing.T) {
	for _, line := range []string{
		"[INFO] started", "{name} is a template", `{"key":"k","value":"v"}`, `{"topic":"a","partition":0,"offset":1}`,
		`{"cut":"sho`, `"quoted`, "[1,2]", "caf\xe9", `<?xml version="1.0"?><a/>`,
	} {
		expect(t, Options{Kind: Lines}, line+"\r\n", "1 null <"+line+">")
	}
	expect(t, Options{Kind: Lines, KeySeparator: []byte("\t")}, "{\"id\":1}\t{\"n\":2}\nalone\n  ",
		`1 <{"id":1}> <{"n":2}>|2 null <alone>|1 blank line skipped|1 line without the separator…`)
}

func TestNullText(t *testing.T) {
	const input = "a\t1\nnull\t2\na\tnull\n"
	o := Options{Kind: Lines, KeySeparator: []byte("\t")}
	expect(t, o, input, "1 <a> <1>|2 <null> <2>|3 <a> <null>|2 lines had…--null null…")
	o.Null = []byte("null")
	expect(t, o, input, "1 <a> <1>|2 null <2>|3 <a> null")
	o.Null = []byte{}
	expect(t, o, "a\t\n", "1 <a> null")
}

// endless counts the bytes that are taken from it.
type endless struct{ taken int }

func (e *endless) Read(p []byte) (int, error) {
	for i := range p {
		p[i] = 'x'
	}
	e.taken += len(p)
	return len(p), nil
}

func TestALongLineIsRefusedBeforeItEnds(t *testing.T) {
	o := Options{Kind: Lines, MaxRecordSize: 1000}
	for _, size := range []int{1001, 300_000} {
		expect(t, o, "a\n"+strings.Repeat("x", size)+"\nb", "1 null <a>|line 2: …1000 bytes of max.request.size…|3 null <b>")
	}
	for _, o.Kind = range []Kind{Lines, Whole} {
		var in endless
		if _, err := NewReader(o, []File{fileOf("", &in)}).Next(t.Context()); !errors.Is(err, producer.ErrTooLarge) || in.taken > 1<<20 {
			t.Errorf("%s: %v after %d bytes", o.Kind, err, in.taken)
		}
	}
}

func TestEachFileIsARecord(t *testing.T) {
	file := func(name, content string) File { return fileOf(name, strings.NewReader(content)) }
	o := Options{Kind: Whole, Key: []byte("k")}
	if got := readFiles(t, o, file("a", "\xef\xbb\xbf{\r\n}\n"), file("b", ""),
		file("c", "\xff\xfe\x00")); got != "1 <k> <\xef\xbb\xbf{\r\n}\n>|2 <k> <>|3 <k> <\xff\xfe\x00>" {
		t.Errorf("got %q", got)
	}
	for name, content := range map[string]string{"export.json": exported, "events.jsonl": "{}\n{}\n"} {
		if got := readFiles(t, o, file(name, content)); !matches(got, "ERROR "+name+": …--input whole…") {
			t.Errorf("got %q", got)
		}
	}
	o.Explicit = true
	expect(t, o, exported, "1 <k> <"+exported+">")
	o.ValueFormat = format(t, "json")
	expect(t, o, asUTF16(`{"a":"é"}`), `1 <k> <{"a":"é"}>`)
	expect(t, o, "", "ERROR standard input: the value…")
}

func TestRecordsInJSONComeInAnyLayout(t *testing.T) {
	o := Options{Kind: JSON}
	for input, want := range map[string]string{
		"{\"value\":\"a\"}\r\n\r\n{\"value\":\"b\"}":                            "1 null <a>|3 null <b>",
		asUTF16("{\"value\":\"é\"}\r\n"):                                        "1 null <é>",
		"{\n  \"value\": \"a\"\n}\n{\n  \"key\": \"\",\n  \"value\": null\n}\n": "1 null <a>|4 <> null",
		"[\n {\"value\":\"a\"},\n {\"value\":\"b\"}\n]\n[]":                     "2 null <a>|3 null <b>",
		`[{"value":"a"},{"valeu":"b"}]`:                                         `1 null <a>|ERROR line 1, element 2: it has no "value"…`,
		`[{"value":"a"}`:                                                        "1 null <a>|ERROR …ends in the middle…",
		"{\"value\":\"a\"}\n\n{\n\"value\":\n'b'}":                              "1 null <a>|ERROR line 3: it is not JSON (…on line 5)…",
		`{"value":"a","headers":{"h":"1","n":null}}`:                            "1 null <a> h=<1> n=null",
		`{"key":null,"key_b64":"/w==","value":"a","value_b64":null}`:            "1 <\xff> <a>",
		`{"value":"a","partition":0.0,"timestamp":"1700000000000"}`:             "1 null <a>",
		" \n": "",
	} {
		expect(t, o, input, want)
	}
}

func TestNothingInARecordIsDroppedOrChangedUnseen(t *testing.T) {
	for input, says := range map[string]string{
		`{"sensor":"t1","value":"21.5","unit":"C"}`:                `"sensor" is not a field…--ignore-field sensor`,
		`{"value":"v","header":[{"key":"h","value":"1"}]}`:         `"header" is not…headers`,
		`{"value":"v","headers":[{"key":"h","val":"1"}]}`:          `header 1: "val" is not`,
		`{"value":"a","value":"b"}`:                                `"value" twice`,
		`{"value":"\ud83d"}`:                                       "surrogate",
		`{"value":{"id":1}}`:                                       "--value-format json",
		`{"value":"v","timestamp":-5}`:                             "before 1970",
		`{"topic":"a","offset":1,"value":null,"value_b64":"/w=="}`: `"value" is null, but there is also "value_b64"`,
		`{"value":null,"value_decoded":{"id":1}}`:                  `"value" is null, but there is also "value_decoded"`,
		`{"id":7,"payload":"p"}`:                                   `"id" is not`,
		`{"key":"k","payload_error":"bad magic","payload":null}`:   "kcat could not decode the value",
		`{"value_schema_id":7,"payload":"abc"}`:                    "kcat decoded the value",
	} {
		expect(t, Options{Kind: JSON}, input, "ERROR line 1: …"+says+"…")
	}
	expect(t, Options{Kind: JSON, IgnoreFields: []string{"sensor"}}, `{"sensor":"t1","value":"21.5"}`, "1 null <21.5>")
	expect(t, Options{Kind: JSON, ValueFormat: format(t, "json")}, "{\"value\": {\n \"id\": 1.50}}", `1 null <{"id":1.50}>`)
}

func TestKcatsJSON(t *testing.T) {
	printed, err := os.ReadFile("testdata/kcat.json")
	if err != nil {
		t.Fatal(err)
	}
	expect(t, Options{Kind: JSON}, string(printed), "1 <a> <one> h=<1>|2 <b> <two>")
	expect(t, Options{Kind: JSON}, "{\"headers\":[\"n\",null],\"key\":\"\xff\\u0000é\\\"\xc3\",\"payload\":null}",
		"1 <\xff\x00é\"\xc3> null n=null")
}

func TestRecordsThatNoConsumerSawAreLeftOut(t *testing.T) {
	const input = `{"value":"a","aborted":true,"transaction":"aborted"}
{"value":"o","transaction":"open"}
{"value":"u","transaction":"unknown"}
{"value":"d","deleted":true}
{"value":"c","transaction":"committed","aborted":false}`
	expect(t, Options{Kind: JSON}, input, "5 null <c>|1 aborted record left out…|2 records of open…|1 deleted record left out…")
	expect(t, Options{Kind: JSON, Include: []string{"open", "deleted"}}, input, "2 null <o>|3 null <u>|4 null <d>|5 null <c>|1 aborted…")
}

func TestTimestampsThatWouldLoseTheRecord(t *testing.T) {
	line := func(millis int64) string { return fmt.Sprintf(`{"value":"v","timestamp":%d}`, millis) }
	now := time.Now()
	o := Options{Kind: JSON, Rules: topicrules.Rules{Topic: "t", RetentionMillis: 3_600_000}}
	expect(t, o, line(now.UnixMilli()), "1 null <v>")
	for millis, says := range map[int64]string{
		now.Add(-2 * time.Hour).UnixMilli(): "retention.ms=3600000", now.Unix(): "in seconds", now.UnixMicro(): "microseconds",
	} {
		expect(t, o, line(millis), "ERROR …"+says+"…--now…--keep-timestamp…")
		expect(t, Options{Kind: JSON, Rules: o.Rules, Now: true}, line(millis), "1 null <v>")
		expect(t, Options{Kind: JSON, Rules: o.Rules, KeepTimestamp: true}, line(millis), "1 null <v>")
	}
}

func TestAnyExportGoesBackByteForByte(t *testing.T) {
	data := rapid.OneOf(rapid.Just[[]byte](nil), rapid.Map(rapid.String(), func(s string) []byte { return append([]byte{}, s...) }),
		rapid.SliceOf(rapid.Byte()))
	rapid.Check(t, func(check *rapid.T) {
		r := record.Record{Timestamp: record.NoTimestamp, Key: data.Draw(check, "key"), Value: data.Draw(check, "value")}
		for range rapid.IntRange(0, 2).Draw(check, "headers") {
			r.Headers = append(r.Headers, record.Header{Key: string(data.Draw(check, "name")), Value: data.Draw(check, "header")})
		}
		line := string(recordjson.Open(nil, "a", 0, &r)) + "}"
		want := "1 " + describe(&Record{Record: producer.Record{Key: r.Key, Value: r.Value, Headers: r.Headers}})
		if got := readFiles(t, Options{Kind: JSON}, fileOf("", strings.NewReader(line))); got != want {
			check.Fatalf("%s gave %q", line, got)
		}
	})
}

func TestCSVAsSpreadsheetsSaveIt(t *testing.T) {
	o := Options{Kind: CSV, KeyColumn: "id"}
	const want = `… <007> <{"id":"007","note":"a, b; \"c\""}>|… null <{"id":"","note":"two\nlines é"}>…`
	const clean = "id,note\n007,\"a, b; \"\"c\"\"\"\n,\"two\nlines é\"\n"
	separated := func(by string) string { return strings.NewReplacer(", b", ", b", ",", by).Replace(clean) }
	for _, input := range []string{
		clean, strings.TrimSuffix(clean, "\n"), "\xef\xbb\xbf" + strings.ReplaceAll(clean, "\n", "\r\n"),
		strings.ReplaceAll(clean, "\n", "\r"),
		separated(";"), separated("|"), separated(", "), asUTF16(separated("\t")), "sep=;\r\n" + separated(";"),
		",,\nid,note,\n007,\"a, b; \"\"c\"\"\",\n,,\n,\"two\nlines é\",,\n",
	} {
		expect(t, o, input, want)
	}
	expect(t, o, "sep=,\nid,n\n\n\"a\nb\",1\nc,2", "4 <a\nb> …|6 <c> …")
	expect(t, o, "id;price, EUR\na;1", `2 <a> <{"id":"a","price, EUR":"1"}>`)
	expect(t, o, "id\na\n", `2 <a> <{"id":"a"}>`)
	expect(t, o, "id,n\n", "")
	expect(t, o, "", "")
	o.Null, o.ColumnSeparator = []byte("NULL"), ';'
	expect(t, o, "id;price, EUR\nNULL;1,5", `2 null <{"id":null,"price, EUR":"1,5"}>`)
}

func TestCSVThatCouldBeMisreadIsRefused(t *testing.T) {
	for input, says := range map[string]string{
		"Orders\nid;n\n1;2\n":      "title",
		"Orders,\nid,n\n1,2\n":     "title",
		"id;price, EUR\na;1,5\n":   "--column-separator",
		"id,n\n1,2,3\n":            "line 2: its cell 3",
		"id,n\n1\n":                `line 2: it has 1 cell, and none for the column "n"`,
		"id,id\n1,2\n":             `two columns are named "id"`,
		"id,n\n1,M\xfcller\n":      "CSV UTF-8",
		"id,n\n1,5\" disk\n2,b\n":  "line 2: it is not CSV",
		"id,n\n\xef\xbb\xbfid,n\n": "repeats the header",
	} {
		expect(t, Options{Kind: CSV}, input, "ERROR …"+says+"…")
	}
	expect(t, Options{Kind: CSV, KeyColumn: "id"}, "id,price\n,$\na,1\n", "ERROR line 2: its key cell…--null ''…")
	expect(t, Options{Kind: CSV, KeyColumn: "ID", Null: []byte{}}, "id,price\n,1\n", `2 null <{"id":null,"price":"1"}>`)
	const summed = "id,name,n\na,b,1\nTotal,,1\n"
	expect(t, Options{Kind: CSV}, summed, "2 null …|ERROR line 3: …--include totals")
	expect(t, Options{Kind: CSV, Include: []string{Totals}}, summed, "2 null …|3 null …")
	expect(t, Options{Kind: CSV, KeyColumn: "ordr"}, "order,n\n1,2\n", `ERROR …no column "ordr"…order…`)
}

func TestTheDecodedFormOfAnExport(t *testing.T) {
	const long42, long43 = "\x00\x00\x00\x00\x00\x00\x00*", "\x00\x00\x00\x00\x00\x00\x00+"
	hashOf := func(text string) string { return `,"value_decoded_hash":"` + recordjson.Hash([]byte(text)) + `"}` }
	const typed, framed = `{"value_b64":"AAAAAAAAACo=","value_format":"long","value_decoded":`,
		`{"value_b64":"AAAAAAf/","value_format":"avro","value_decoded":`
	for input, want := range map[string]string{
		typed + `42}`:               "1 null <" + long42 + ">",
		typed + `43}`:               "1 null <" + long43 + ">|1 edited field encoded anew…",
		typed + `43` + hashOf("42"): "1 null <" + long43 + ">|1 edited field encoded anew…",
		typed + `7` + hashOf("7"):   "1 null <" + long42 + ">", // the bytes were edited
		typed + `7` + hashOf("8"):   "ERROR …was edited…",      // both were
		framed + `{"b":2.0, "a":"\u00e9"}` + hashOf(`{"a":"é","b":2}`): "1 null <\x00\x00\x00\x00\x07\xff>",
		framed + `{"a":2}` + hashOf(`{"a":1}`): `ERROR line 1: "value_decoded" was ` +
			`edited…--value-format…--ignore-field value_decoded…`,
		framed + `{"a":1}}`: "1 null <\x00\x00\x00\x00\x07\xff>|1 field sent " +
			"as the exported bytes…",
		`{"value_decoded":{"a":1}}`: "ERROR …--value-format…",
	} {
		expect(t, Options{Kind: JSON}, input, want)
	}
	expect(t, Options{Kind: JSON},
		`{"value_b64":"ACAAAAAAAAE=","value_format":"long","value_decoded":9007199254740992`+hashOf("9007199254740993"),
		"ERROR …where the bytes have 9007199254740993…rounded…")
	for input, want := range map[string]string{
		framed + `{"a":2}}`: `1 null <{"a":2}>`,
		`{"value":"\u0000\u0007x","value_decoded":"text"}`: `1 null <"text">`,
		`{"value":"{\"a\":1}","value_decoded":{"a":1}}`:    `1 null <{"a":1}>`,
		`{"value":"{\"a\":2}","value_decoded":{"a":1}}`:    "ERROR …differ…",
		`{"value_b64":"AAAAAAf/"}`:                         "ERROR …nothing to encode…",
	} {
		expect(t, Options{Kind: JSON, ValueFormat: format(t, "json")}, input, want)
	}
}
