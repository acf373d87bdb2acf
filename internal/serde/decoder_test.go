package serde

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/rivo/uniseg"

	"kwhere/internal/serde/registry"
	"kwhere/kafka/record"
)

func format(t testing.TB, text string) Format {
	t.Helper()
	f, err := ParseFormat(text)
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func withValue(data []byte) *record.Record { return &record.Record{Value: data} }

func valueDecoder(t testing.TB, text string, client *registry.Client) *Decoder {
	t.Helper()
	d, err := NewDecoder(t.Context(), Format{}, format(t, text), client)
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func encoder(t *testing.T, text string, client *registry.Client) *Encoder {
	t.Helper()
	e, err := NewEncoder(t.Context(), format(t, text), client)
	if err != nil {
		t.Fatal(err)
	}
	return e
}

// wantDecoded also checks that the draft, edited without effect, gives the same bytes.
func wantDecoded(t *testing.T, got Decoded, label, text string) {
	t.Helper()
	if got.Err != nil || got.Label() != label || got.String() != text {
		t.Fatalf("got %s: %s, %v\nwant %s: %s", got.Label(), got, got.Err, label, text)
	}
	draft := got.Draft()
	draft.Encoder.original = nil
	if again, err := draft.Encoder.Encode([]byte(draft.Text)); err != nil || !bytes.Equal(again, got.Raw) {
		t.Errorf("%s encodes as %x, %v; want %x", draft.Text, again, err, got.Raw)
	}
}

func TestFormats(t *testing.T) {
	const exact = `{"id":9007199254740993,"p":1.10,"a":1}`
	for _, c := range []struct{ format, data, label, text, note string }{
		{"auto", exact, "json", exact, ""},
		{"auto", "null", "text", "null", ""},
		{"auto", "", "text", "", ""},
		{"auto", "abcd", "text", "abcd", ""},
		{"auto", "{broken", "text", "{broken", ""},
		{"auto", "a\x1b[2Jb", "text", "a\x1b[2Jb", ""},
		{"auto", "\xff\xfe\x00A", "hex", "fffe0041", "possibly the int -131007"},
		{"auto", "\x00\x00\x00*", "hex", "0000002a", "possibly the int 42"},
		{"auto", "\x00\x00\x01\x8b\xcf\xe5\x68\x00", "hex", "0000018bcfe56800", "possibly the long 1700000000000"},
		{"auto", "\x3f\xf8\x00\x00\x00\x00\x00\x00", "hex", "3ff8000000000000", "possibly the long 4609434218613702656 or the double 1.5"},
		{"auto", "\x08\x96\x01", "hex", "089601", "possibly Protobuf; the format protobuf lists its fields"},
		{"auto", "\x00\x00\x00\x00\x07{\"a\":1}", "json, schema 7", `{"a":1}`, ""},
		{"json", "1.10", "json", "1.10", ""},
		{"text", exact, "text", exact, ""},
		{"hex", "hi", "hex", "6869", ""},
		{"int", "\xff\xff\xff\xfe", "int", "-2", ""},
		{"double", "\x7f\xf8\x00\x00\x00\x00\x00\x00", "double", "NaN", ""},
		{"uuid", "0123456789abcdef", "uuid", "30313233-3435-3637-3839-616263646566", ""},
		{"protobuf", "\x08\x96\x01\x12\x02hi\x1a\x02\x08\x01\x08\x02\x25\x00\x00\x80\x3f\x2a\x01\xff", "protobuf fields",
			`{"1":[150,2],"2":"hi","3":{"1":1},"4":"fixed32 0x3f800000","5":"bytes ff"}`, ""},
	} {
		got := valueDecoder(t, c.format, nil).Value(t.Context(), "t", withValue([]byte(c.data)))
		wantDecoded(t, got, c.label, c.text)
		if got.Note != c.note {
			t.Errorf("%q: note %q, want %q", c.data, got.Note, c.note)
		}
	}
}

func TestWhatDoesNotDecodeStillShows(t *testing.T) {
	for _, c := range []struct{ format, data, text, reason string }{
		{"long", "abc", "abc", "long takes 8 bytes, and this has 3"},
		{"json", "{a", "{a", "not valid JSON at line 1, column 2"},
		{"text", "\xff", "ff", "UTF-8"},
		{"protobuf", "\x0a\x09\xff", "0a09ff", "no valid Protobuf field at byte 0"},
		{"auto", "\x00\x00\x00\x00\x07\x02", "000000000702", "schema id 7: give --registry"},
		{"auto", "\x00\x00\x00\x00\x07\x02\x02\x08\x01", `{"1":1}`, "schema id 7: give --registry"},
	} {
		got := valueDecoder(t, c.format, nil).Value(t.Context(), "t", withValue([]byte(c.data)))
		wantError(t, got.Err, c.reason)
		if got.String() != c.text || got.Converted {
			t.Errorf("%q shows as %s, converted %v", c.data, got, got.Converted)
		}
	}
}

func TestConsumerOffsets(t *testing.T) {
	var d Decoder
	const topic = "__consumer_offsets"
	key := []byte("\x00\x03\x00\x01g")
	wantDecoded(t, d.Key(t.Context(), topic, &record.Record{Key: key}), "offsets", `{"type":"group_epoch","group":"g"}`)
	wantDecoded(t, d.Value(t.Context(), topic, &record.Record{Key: key, Value: []byte{0, 0, 0, 0, 0, 3, 0}}), "offsets", `{"epoch":3}`)
	wantError(t, d.Value(t.Context(), topic, &record.Record{Key: key, Value: []byte{0, 9}}).Err, "unknown value version 9")
	if got := d.Value(t.Context(), topic, &record.Record{Key: key}); got.Kind != Null || !got.Draft().Null {
		t.Errorf("a tombstone is %+v", got)
	}
}

func TestParseFormat(t *testing.T) {
	for text, want := range map[string]string{
		"": "auto", "JSON": "json", "text": "string", `avro:C:\a#b.avsc`: `avro:C:\a#b.avsc`, "a.avsc": "avro:a.avsc",
		"x/a.proto#M": "protobuf:x/a.proto#M", "subject::.ctx:a@3#M": "subject::.ctx:a@3#M",
		"subject:a@latest": "subject:a", "id:7": "id:7",
	} {
		if got := format(t, text).String(); got != want {
			t.Errorf("%q is %q, want %q", text, got, want)
		}
	}
	for text, want := range map[string]string{
		"yaml": "use auto, json", "json:x": "unknown format", "avro": "avro:FILE",
		"subject:": "needs a name", "subject:a@0": "not a version", "id:x": "id:7",
	} {
		_, err := ParseFormat(text)
		wantError(t, err, want)
	}
	_, err := NewDecoder(t.Context(), format(t, "registry"), Format{}, nil)
	wantError(t, err, "--registry")
	for text, want := range map[string]string{
		"registry": "subject:NAME", "protobuf": "needs a schema", "subject:a": "--registry", "avro:absent.avsc": "absent.avsc",
	} {
		_, err := NewEncoder(t.Context(), format(t, text), nil)
		wantError(t, err, want)
	}
}

// saveAsNotepad writes each file with a byte order mark and CRLF.
func saveAsNotepad(t *testing.T, files map[string]string) {
	t.Chdir(t.TempDir())
	for name, text := range files {
		if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(name, []byte("\ufeff"+strings.ReplaceAll(text, "\n", "\r\n")), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

func TestLocalSchemas(t *testing.T) {
	saveAsNotepad(t, map[string]string{
		"a.avsc": priceAvro, "shop/order.proto": orderProto, "shop/customer.proto": customerProto,
		"order.json": `{"properties":{"id":{"$ref":"id.json"}}}`, "id.json": `{"type":"integer"}`,
		"remote.json": `{"$ref":"http://127.0.0.1:0/id.json"}`, "bad.proto": "syntax = \"proto3\";\nmessage {",
	})
	avro := valueDecoder(t, "avro:a.avsc", nil)
	wantDecoded(t, avro.Value(t.Context(), "t", withValue([]byte("\x02\x04\x0f\xda"))), "avro", `{"price":40.58}`)
	wantDecoded(t, avro.Value(t.Context(), "t", withValue([]byte("\x00\x00\x00\x00\x09\x02\x04\x0f\xda"))),
		"avro, schema 9", `{"price":40.58}`)
	wantError(t, avro.Value(t.Context(), "t", withValue([]byte("\x02\x04"))).Err, "field price: the data ends early")

	proto := valueDecoder(t, "protobuf:shop/order.proto#Order", nil)
	wantDecoded(t, proto.Value(t.Context(), "t", withValue([]byte(orderBytes))), "protobuf shop.Order", orderJSON)
	wantDecoded(t, proto.Value(t.Context(), "t", withValue([]byte("\x00\x00\x00\x00\x09\x02\x02"+orderBytes))),
		"protobuf shop.Order, schema 9", orderJSON)

	_, err := encoder(t, "jsonschema:order.json", nil).Encode([]byte(`{"id":"7"}`))
	wantError(t, err, "field id: got string, want integer")
	for text, want := range map[string]string{
		"shop/order.proto": "shop.First.Misnamed, shop.Order", "shop/order.proto#Nope": "shop.First", "bad.proto": "bad.proto:2:9",
		"avro:bad.proto": "not a valid Avro schema", "jsonschema:remote.json": "never fetched",
	} {
		_, err := NewEncoder(t.Context(), format(t, text), nil)
		wantError(t, err, want)
	}
}

func TestPreview(t *testing.T) {
	for _, c := range []struct {
		data []byte
		want string
	}{
		{nil, "<null>"},
		{[]byte{}, "<empty>"},
		{[]byte("null"), "null"},
		{[]byte("123456789012"), "123456789012"},
		{[]byte("1234567890123"), "12345678901…"},
		{[]byte("a\n\x1b[2J"), `a\n\x1b[2J`},
		{[]byte("\u202eab"), `\u202eab`},
		{[]byte("订单订单订单订"), "订单订单订…"},
		{[]byte("{\n  \"a b\": 1.10\n}"), `{"a b":1.10}`},
		{[]byte("\xff\xfe\x00A"), "ff fe 00 41"},
		{bytes.Repeat([]byte{0xff}, 99), "ff ff ff ff…"},
	} {
		if got := Detect(c.data).Preview(12); got != c.want {
			t.Errorf("%q: %q, want %q", c.data, got, c.want)
		}
	}
}

func TestHexDump(t *testing.T) {
	dump := NewHexDump([]byte("0123456789abcdef\x1b\xff"), 76)
	first := "00000000  30 31 32 33 34 35 36 37  38 39 61 62 63 64 65 66  0123456789abcdef"
	last := "00000010  1b ff                                             .."
	if dump.Len() != 2 || dump.Line(0) != first || dump.Line(1) != last || len(first) > 76 {
		t.Errorf("%d lines:\n%s\n%s", dump.Len(), dump.Line(0), dump.Line(1))
	}
	if line := NewHexDump(make([]byte, 20), 43).Line(0); len(line) != 43 {
		t.Errorf("%q does not fill 43 cells", line)
	}
}

func FuzzAnyBytesShowAndSurvive(f *testing.F) {
	var decoders []*Decoder
	for _, name := range []string{"auto", "protobuf", "json", "float", "uuid", "text", "hex"} {
		decoders = append(decoders, valueDecoder(f, name, nil))
	}
	for _, seed := range []string{orderBytes, orderJSON, "\x00\x00\x00\x00\x01\x00\x08\x01", "\x1b]0;x\x07", "\x0b\x08\x01\x0c"} {
		f.Add([]byte(seed), uint8(10))
	}
	f.Fuzz(func(t *testing.T, data []byte, width uint8) {
		for _, d := range decoders {
			got := d.Value(t.Context(), "t", withValue(data))
			if got.Kind == JSON && !json.Valid(got.Data) || !utf8.ValidString(got.Indented()) {
				t.Errorf("%s gives %q", got.Format, got.Data)
			}
			if got.Converted && !d.MayConvertValue("t", withValue(data)) {
				t.Errorf("a search would skip the %s form", got.Format)
			}
			if line := got.Preview(int(width)); uniseg.StringWidth(line) > int(width) || strings.ContainsFunc(line, unicode.IsControl) {
				t.Errorf("preview %q for width %d", line, width)
			}
			draft := got.Draft()
			if again, err := draft.Encoder.Encode([]byte(draft.Text)); err != nil || !bytes.Equal(again, data) {
				t.Errorf("%s: sent again as %x, %v", got.Format, again, err)
			}
		}
	})
}

func BenchmarkOpen900KB(b *testing.B) {
	const item = `{"id":9007199254740993,"p":1.10,"s":"paid"},`
	data := []byte("[" + strings.Repeat(item, 900_000/len(item)) + "0]")
	for b.Loop() {
		d := Detect(data)
		_, _ = d.Preview(200), d.Indented()
	}
}
