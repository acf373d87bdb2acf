package filter

import (
	"context"
	"regexp"
	"strings"
	"sync"
	"testing"

	"kwhere/internal/records/recordjson"
	"kwhere/internal/serde"
	"kwhere/kafka/record"
)

var origin = Origin{Topic: "orders", Partition: 2}

var samples = []record.Record{
	{Offset: 0, Timestamp: 1000, Key: []byte("42"), Value: []byte(`{"id":9007199254740993,"p":1.10,"state":"Paid"}`)},
	{Offset: 1, Timestamp: record.NoTimestamp, Key: []byte{}, Value: []byte(`{"id":9007199254740992}`)},
	{Offset: 2, Value: []byte("null"),
		Headers: []record.Header{{Key: "h", Value: []byte("1")}, {Key: "h", Value: []byte{0xff}}, {Key: "n"}}},
	{Offset: 3, Key: []byte("\xff\xfe\x00A")},
	{Offset: 4, Key: []byte("k"), Value: []byte("\x00\x00\x00\x00\x07\x02")},
}

func compile(t testing.TB, q Query, decoder *serde.Decoder) *Filter {
	t.Helper()
	f, err := New(q, decoder)
	if err != nil {
		t.Fatal(err)
	}
	return f
}

// hits returns the offsets of the samples that match, as digits.
func hits(ctx context.Context, f *Filter) (offsets string) {
	for i := range samples {
		if f.Match(ctx, origin, &samples[i]) {
			offsets += string(rune('0' + i))
		}
	}
	return offsets
}

func TestQueries(t *testing.T) {
	t.Setenv("SECRET", "x")
	for _, c := range []struct {
		query Query
		want  string
	}{
		{Query{}, "01234"},
		{Query{Key: []byte("42")}, "0"},
		{Query{Key: []byte("4")}, ""},
		{Query{Key: []byte{}}, "1"},
		{Query{Grep: "Paid"}, "0"},
		{Query{Grep: "paid"}, ""},
		{Query{Grep: "(?i)PAID|null"}, "02"},
		{Query{Grep: "^42$"}, "0"},
		{Query{Grep: "^$"}, "1"},
		{Query{Grep: "h=1"}, "2"},
		{Query{Grep: "^n$"}, "2"},
		{Query{Grep: `"id":\d+`, Where: ".offset > 0"}, "1"},
		{Query{Where: ".value.id == 9007199254740993"}, "0"},
		{Query{Where: ".value.p == 1.1"}, "0"},
		{Query{Where: `.key == "42" and .topic == "orders" and .partition == 2 and .timestamp == 1000`}, "0"},
		{Query{Where: ".timestamp == null"}, "1"},
		{Query{Where: ".value == null"}, "3"},
		{Query{Where: `.key_b64 == "//4AQQ==" and .key != null`}, "3"},
		{Query{Where: `.headers | del(.[1].value) == [{key:"h",value:"1"},{key:"h",value_b64:"/w=="},{key:"n",value:null}]`}, "2"},
		{Query{Where: `.headers[].key == "n"`}, "2"},
		{Query{Where: `.value_error`}, "4"},
		{Query{Where: `select(.offset == 1)`}, "1"},
		{Query{Where: `env.SECRET // $ENV.SECRET`}, ""},
	} {
		if got := hits(t.Context(), compile(t, c.query, nil)); got != c.want {
			t.Errorf("%+v matches %q, want %q", c.query, got, c.want)
		}
	}
}

func TestDecodedFormsAreSearched(t *testing.T) {
	for _, c := range []struct {
		key   serde.Type
		query Query
	}{
		{serde.Int, Query{Grep: "^-131007$"}}, {serde.Int, Query{Where: ".key == -131007"}}, {serde.Hex, Query{Grep: "fffe"}},
		{serde.Int, Query{Where: `.key_decoded == -131007 and .key_format == "int" and .key_b64 == "//4AQQ=="`}},
	} {
		decoder, err := serde.NewDecoder(t.Context(), c.key.Format(), serde.Format{}, nil)
		if err != nil {
			t.Fatal(err)
		}
		if got := hits(t.Context(), compile(t, c.query, decoder)); got != "3" {
			t.Errorf("%+v matches %q", c.query, got)
		}
	}
}

func TestRecordFromDisk(t *testing.T) {
	f := compile(t, Query{Where: `.aborted and .transaction == "aborted" and .segment == "0.log" and .position == 61`}, nil)
	if !f.Match(t.Context(), Origin{Transaction: "aborted", Segment: "0.log", Position: 61}, &samples[0]) {
		t.Error("no match")
	}
}

func TestWhereSeesARecordAsItIsPrinted(t *testing.T) {
	loose := Origin{Partition: -1}
	r := record.Record{Offset: 5, Headers: []record.Header{{Key: "\xff"}, {Key: ""}}}
	printed := string(recordjson.Open(nil, loose.Topic, loose.Partition, &r)) + "}"
	if !compile(t, Query{Where: ". == " + printed}, nil).Match(t.Context(), loose, &r) {
		t.Errorf("the input is not %s", printed)
	}
	f := compile(t, Query{Where: ".offset.id"}, nil)
	f.Match(t.Context(), loose, &r)
	if notes := strings.Join(f.Doubts().Notes(), ""); !strings.Contains(notes, "first at offset 5: ") {
		t.Errorf("the notes name a partition that is not known: %s", notes)
	}
}

func TestDoubtsAreCountedAcrossGoroutines(t *testing.T) {
	f := compile(t, Query{Where: ".value.id == 7"}, nil)
	var wg sync.WaitGroup
	for range 8 {
		wg.Go(func() { hits(t.Context(), f) })
	}
	wg.Wait()
	notes := strings.Join(f.Doubts().Notes(), "\n")
	for _, want := range []string{
		"8 records did not decode", "orders-2 offset 4", "--registry", "failed on 8 records", "orders-2 offset 2",
	} {
		if !strings.Contains(notes, want) {
			t.Errorf("no %q in:\n%s", want, notes)
		}
	}
	for query, want := range map[*Query]int64{{Where: ".offset == 99"}: 0, {Grep: "absent"}: 1, {Where: `tojson | test("absent")`}: 1} {
		f := compile(t, *query, nil)
		hits(t.Context(), f)
		if f.Doubts().Undecoded != want {
			t.Errorf("%+v: %+v", *query, f.Doubts())
		}
	}
}

func TestAnEndlessExpressionStops(t *testing.T) {
	f := compile(t, Query{Where: "repeat(false)"}, nil)
	ctx, cancel := context.WithCancel(t.Context())
	go cancel()
	if got := hits(ctx, f); got != "" || f.Doubts() != (Doubts{}) {
		t.Errorf("matches %q with %+v", got, f.Doubts())
	}
}

func TestBadQueries(t *testing.T) {
	for want, q := range map[string]Query{
		"missing closing )": {Grep: "a("},
		"at character 8":    {Where: ".value ) 1"},
		"double quotes":     {Where: ".key == paid"},
		"input":             {Where: "input"},
		"cannot load":       {Where: `import "a" as $a; .`},
	} {
		if _, err := New(q, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: %v; want %q", q, err, want)
		}
	}
}

func FuzzTheSieveLosesNothing(f *testing.F) {
	for _, seed := range [][2]string{
		{"(?i)desk", "DE\u017f\u212a"}, {"a|b*", "c"}, {"x(ab|cd)+y?", "xcd"},
		{`\x{FFFD}`, "\xff"}, {`\x{D800}`, "\ufffd"}, {"(?i)é_1", "É_1"}, {`^a\b`, "ba"},
	} {
		f.Add(seed[0], []byte(seed[1]))
	}
	f.Fuzz(func(t *testing.T, expr string, data []byte) {
		if p, err := compilePattern(expr); err == nil && data != nil &&
			p.matchBytes(t.Context(), data) != regexp.MustCompile(expr).Match(data) {
			t.Errorf("%q on %q gives %v", expr, data, p.matchBytes(t.Context(), data))
		}
	})
}

func BenchmarkMatch(b *testing.B) {
	r := record.Record{
		Key: []byte("order-1234"),
		Value: []byte(`{"id":1234,"state":"paid","lines":[` +
			strings.Repeat(`{"sku":"widget-large-blue","price":40.58,"count":3},`, 18) + `{}]}`),
		Headers: []record.Header{{Key: "trace", Value: []byte("0af7651916cd43dd")}},
	}
	for _, c := range []struct {
		name  string
		query Query
	}{
		{"key", Query{Key: []byte("order-9999")}},
		{"literal", Query{Grep: "refunded"}},
		{"anycase", Query{Grep: "(?i)refunded"}},
		{"sieved", Query{Grep: `(refund|cancel)\w+`}},
		{"unsieved", Query{Grep: `\d{9}`}},
		{"jq", Query{Where: ".value.id == 7"}},
	} {
		b.Run(c.name, func(b *testing.B) {
			f := compile(b, c.query, nil)
			b.SetBytes(int64(len(r.Key) + len(r.Value)))
			b.ReportAllocs()
			for b.Loop() {
				f.Match(b.Context(), origin, &r)
			}
		})
	}
}
