package serde

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"strings"
	"testing"

	"kwhere/internal/serde/inflate"
	"kwhere/internal/serde/registry"
	"kwhere/internal/serde/registrytest"
	"kwhere/kafka/record"
)

const (
	guid      = "30313233-3435-3637-3839-616263646566"
	guidBytes = "0123456789abcdef"
	eventsPB  = `syntax = "proto3"; package shop; message Refunded { int64 refund = 1; } message Paid { int64 amount = 1; }`
)

func avroRecord(name, field, typ string) string {
	return `{"type":"record","name":"` + name + `","fields":[{"name":"` + field + `","type":"` + typ + `"}]}`
}

func decoderAt(t *testing.T, format, url string) *Decoder {
	return valueDecoder(t, format, connect(t, registry.Config{URL: url}))
}

func withHeaders(value string, pairs ...string) *record.Record {
	r := withValue([]byte(value))
	for i := 0; i < len(pairs); i += 2 {
		r.Headers = append(r.Headers, record.Header{Key: pairs[i], Value: []byte(pairs[i+1])})
	}
	return r
}

func long(n uint64) string { return string(binary.BigEndian.AppendUint64(nil, n)) }

func TestIDsAndReferencesStayInTheirContext(t *testing.T) {
	inner := []registrytest.Reference{{Name: "In", Subject: "in", Version: 1}}
	url := registrytest.Start(t,
		registrytest.Schema{ID: 1, Subject: "a-value", Text: avroRecord("Out", "a", "In"), References: inner},
		registrytest.Schema{ID: 2, Subject: "in", Text: avroRecord("In", "live", "int")},
		registrytest.Schema{ID: 1, Subject: ":.test:b-value", GUID: guid, Text: avroRecord("Out", "b", "In"), References: inner},
		registrytest.Schema{ID: 2, Subject: ":.test:in", Text: avroRecord("In", "test", "int")},
	)
	d := decoderAt(t, "auto", url)
	for range 2 { // the second time from the cache
		wantDecoded(t, d.Value(t.Context(), "a", withValue(framed(1, "\x02"))), "avro, schema 1, a-value", `{"a":{"live":1}}`)
		wantDecoded(t, d.Value(t.Context(), "b", withValue(framed(1, "\x02"))), "avro, schema 1, :.test:b-value", `{"b":{"test":1}}`)
	}
	wantDecoded(t, d.Value(t.Context(), "c", withHeaders("\x02", "__value_schema_id", "\x01"+guidBytes)),
		"avro, schema "+guid, `{"b":{"test":1}}`)
	if got, err := encoder(t, "subject:b-value", d.Registry()).Encode([]byte(`{"b":{"test":1}}`)); !bytes.Equal(got, framed(1, "\x02")) {
		t.Errorf("encoded as %x, %v", got, err)
	}
	wantError(t, decoderAt(t, "subject::.test:absent", url).Value(t.Context(), "a", withValue(framed(1, "\x02"))).Err,
		"not in the registry")
}

func TestConfluentsHeaders(t *testing.T) {
	url := registrytest.Start(t, registrytest.Schema{ID: 3, Subject: "t-value", GUID: guid, Type: "PROTOBUF", Text: eventsPB})
	d := decoderAt(t, "auto", url)
	const name = "__value_schema_id"
	wantDecoded(t, d.Value(t.Context(), "t", withHeaders("\x08\x07", name, "\x01"+guidBytes+"\x02\x02")),
		"protobuf shop.Paid, schema "+guid, `{"amount":7}`)
	lastWins := withHeaders("\x08\x07", name, "x", name, string(framed(3, "\x00")))
	wantDecoded(t, d.Value(t.Context(), "t", lastWins), "protobuf shop.Refunded, schema 3, t-value", `{"refund":7}`)
	wantDecoded(t, d.Value(t.Context(), "t", withHeaders("", name, string(framed(3, "\x00")))),
		"protobuf shop.Refunded, schema 3, t-value", `{"refund":0}`)
	wantDecoded(t, d.Value(t.Context(), "t", withHeaders("plain", "__key_schema_id", "\x01"+guidBytes)), "text", "plain")
	wantError(t, d.Value(t.Context(), "t", withHeaders("x", name, "7")).Err, "neither a schema id nor a GUID")
	inPrefix := withValue([]byte("\x01" + guidBytes + "\x00\x08\x07"))
	wantDecoded(t, decoderAt(t, "registry", url).Value(t.Context(), "t", inPrefix), "protobuf shop.Refunded, schema "+guid, `{"refund":7}`)
}

func TestApicuriosIDs(t *testing.T) {
	url := registrytest.Start(t,
		registrytest.Schema{ID: 1, GlobalID: 2, Subject: "in", Text: avroRecord("In", "n", "int")},
		registrytest.Schema{ID: 2, GlobalID: 5, Subject: "t-value", Text: avroRecord("Out", "in", "In"),
			References: []registrytest.Reference{{Name: "In", Subject: "in", Version: 1}}},
		registrytest.Schema{ID: 3, GlobalID: 6, Subject: "events", Type: "PROTOBUF", Text: eventsPB},
	)
	d := decoderAt(t, "auto", url+registrytest.Apicurio)
	for _, c := range []struct {
		record               *record.Record
		label, text, warning string
	}{
		{withHeaders("\x00" + long(5) + "\x0e"), "avro, schema 5", `{"in":{"n":7}}`, ""},
		{withHeaders("\x00" + long(1) + "\x0e"), "avro, schema 1", `{"n":7}`, ""},
		{withHeaders("\x00" + long(2) + "\x0e"), "avro, schema 2", `{"n":7}`, "as a content id it names another schema"},
		{withHeaders("\x0e", "apicurio.value.globalId", long(2)), "avro, schema 2", `{"n":7}`, ""},
		{withHeaders("\x0e", "apicurio.value.contentId", long(2)), "avro, schema 2", `{"in":{"n":7}}`, ""},
		{withHeaders("\x00" + long(6) + "\x06\x0a\x04Paid\x08\x07"), "protobuf shop.Paid, schema 6", `{"amount":7}`, ""},
		{withHeaders("\x08\x07", "apicurio.value.globalId", long(6), "apicurio.value.msgType", "shop.Events$Paid"),
			"protobuf shop.Paid, schema 6", `{"amount":7}`, ""},
		{withValue(framed(3, "\x06\x0a\x04Paid\x08\x07")), "protobuf shop.Paid, schema 3, events", `{"amount":7}`, ""},
		{withHeaders(long(7) + long(1775753826688)), "hex", "00000000000000070000019d732d1180", ""},
	} {
		got := d.Value(t.Context(), "t", c.record)
		wantDecoded(t, got, c.label, c.text)
		if !strings.Contains(got.Warning, c.warning) || c.warning == "" && got.Warning != "" {
			t.Errorf("%s: warning %q", c.text, got.Warning)
		}
	}
	got := decoderAt(t, "auto", url).Value(t.Context(), "t", withHeaders("\x00"+long(1)+"\x0e"))
	if got.String() != `{"n":7}` || !strings.Contains(got.Warning, "looked up as a Confluent id") {
		t.Errorf("at another URL: %s, warning %q", got, got.Warning)
	}
}

func TestGluesFraming(t *testing.T) {
	saveAsNotepad(t, map[string]string{"a.avsc": avroRecord("A", "n", "int"), "events.proto": eventsPB})
	var compressed bytes.Buffer
	w := zlib.NewWriter(&compressed)
	if _, err := w.Write([]byte("\x0e")); err != nil || w.Close() != nil {
		t.Fatal(err)
	}
	const version = ", AWS Glue schema version " + guid
	for _, c := range [][4]string{
		{"a.avsc", "\x03\x00" + guidBytes + "\x0e", "avro", `{"n":7}`},
		{"a.avsc", "\x03\x05" + guidBytes + compressed.String(), "avro", `{"n":7}`},
		{"events.proto", "\x03\x00" + guidBytes + "\x00\x08\x07", "protobuf shop.Paid", `{"amount":7}`},
		{"protobuf", "\x03\x00" + guidBytes + "\x00\x08\x07", "protobuf fields", `{"1":7}`},
		{"auto", "\x03\x00" + guidBytes + `{"n":7}`, "json", `{"n":7}`},
	} {
		wantDecoded(t, valueDecoder(t, c[0], nil).Value(t.Context(), "t", withHeaders(c[1])), c[2]+version, c[3])
	}
	wantError(t, Detect([]byte("\x03\x00"+guidBytes+"\x0e")).Err, "AWS Glue schema version "+guid, "avro:FILE")
}

func TestFlawsThatJavaReadsPastAreShownWithTheValue(t *testing.T) {
	d := decoderAt(t, "auto", registrytest.Start(t, registrytest.Schema{ID: 1, Subject: "t-value", Text: avroRecord("A", "s", "string")}))
	for payload, want := range map[string][2]string{
		"\x06Z\xfcr": {"{\"s\":\"Z\ufffdr\"}", "UTF-8"}, "\x04hi!!": {`{"s":"hi"}`, "2 of 5 bytes are left over"},
	} {
		got := d.Value(t.Context(), "t", withValue(framed(1, payload)))
		wantError(t, got.Err, want[1])
		if got.String() != want[0] || !got.Converted || got.Draft().Encoder.String() != "hex" {
			t.Errorf("%q shows as %s", payload, got)
		}
	}
}

func TestBareAvroThatStartsLikeAFrame(t *testing.T) {
	saveAsNotepad(t, map[string]string{"a.avsc": `{"type":"fixed","name":"F","size":6}`})
	d := decoderAt(t, "a.avsc", registrytest.Start(t, registrytest.Schema{ID: 1, Subject: "t-value", Text: `"string"`}))
	wantDecoded(t, d.Value(t.Context(), "t", withValue(framed(1, "x"))), "avro", `"\u0000\u0000\u0000\u0000\u0001x"`)
}

func TestGzip(t *testing.T) {
	saveAsNotepad(t, map[string]string{"a.avsc": avroRecord("A", "n", "int")})
	for _, c := range [][4]string{
		{"auto", `{"a":1}`, "gzip json", `{"a":1}`}, {"json", "7", "gzip json", "7"}, {"auto", "log line", "gzip text", "log line"},
		{"auto", "\xff\xfe", "gzip hex", "fffe"}, {"a.avsc", "\x0e", "gzip avro", `{"n":7}`}, {"auto", "", "gzip text", ""},
	} {
		wantDecoded(t, valueDecoder(t, c[0], nil).Value(t.Context(), "t", withValue(compressGzip([]byte(c[1])))), c[2], c[3])
	}
	var d Decoder
	wantError(t, d.Value(t.Context(), "t", withValue(compressGzip(make([]byte, inflate.Limit+1)))).Err, "limit of 32 MiB")
	wantError(t, d.Value(t.Context(), "t", withValue(compressGzip([]byte("cut short"))[:15])).Err, "does not inflate")
}

func TestWindowedKeys(t *testing.T) {
	client := connect(t, registry.Config{URL: registrytest.Start(t, registrytest.Schema{ID: 1, Subject: "t-value", Text: `"string"`})})
	const start = `"window_start":"1970-01-01T00:00:01.000Z"`
	for _, c := range [][4]string{
		{"windowed", "shop" + long(1000), "windowed text", `{"key":"shop",` + start + `}`},
		{"windowed:long", long(7) + long(1000), "windowed long", `{"key":7,` + start + `}`},
		{"windowed", string(framed(1, "\x08shop")) + long(1000), "windowed avro, schema 1, t-value", `{"key":"shop",` + start + `}`},
		{"session", "shop" + long(1<<62) + long(1000), "session text", `{"key":"shop",` + start + `,"window_end":4611686018427387904}`},
	} {
		wantDecoded(t, valueDecoder(t, c[0], client).Value(t.Context(), "t", withHeaders(c[1])), c[2], c[3])
	}
	wantError(t, valueDecoder(t, "windowed", nil).Value(t.Context(), "t", withHeaders("shop")).Err, "ends with 8 bytes")
	_, err := encoder(t, "windowed", nil).Encode([]byte("shop"))
	wantError(t, err, "window_start")
	if note := Detect([]byte("shop" + long(1775753826688))).Note; !strings.Contains(note, "format windowed") {
		t.Errorf("note %q", note)
	}
}

func TestHeaderValues(t *testing.T) {
	for _, c := range [][3]string{
		{"kafka_dlt-original-offset", long(4711), "4711"},
		{"kafka_dlt-original-partition", long(3)[4:], "3"},
		{"kafka_dlt-original-timestamp", long(1775753826688), "2026-04-09T16:57:06.688Z"},
		{"retry_topic-backoff-timestamp", long(1775753826688)[2:], "2026-04-09T16:57:06.688Z"},
		{"kafka_dlt-original-offset", "4711", "4711"},
		{"count", long(1775753826688), "1775753826688"},
		{"span", "\x00\xf0\x67\xaa\x0b\xa9\x02\xb7", "00f067aa0ba902b7"},
		{"word", "abcd", "abcd"},
		{"__value_schema_id", "\x01" + guidBytes, "schema " + guid},
	} {
		if got := Header(record.Header{Key: c[0], Value: []byte(c[1])}).String(); got != c[2] {
			t.Errorf("%s: %s, want %s", c[0], got, c[2])
		}
	}
}

func TestOnlyWhatWasMeantAsJSONIsCalledBroken(t *testing.T) {
	for text, broken := range map[string]bool{
		`{"a":1,}`: true, `[{"a":1}`: true, `{'a': 1}`: true, `{ id: 7 }`: true,
		"[INFO] up": false, "{a=1}": false, "{" + guid + "}": false, `"quoted" text`: false, `{"a":1}`: false,
	} {
		got := Detect([]byte(text))
		if (got.Label() == "invalid json") != broken || (got.Err != nil) != broken || IsBrokenJSON([]byte(text)) != broken {
			t.Errorf("%s: %s, %v", text, got.Label(), got.Err)
		}
	}
}

func TestEscapedLettersShowAsLetters(t *testing.T) {
	d := Detect([]byte(`["Z\u00fcrich \u0022\u001b\u202e\ud83d\ude00"]`))
	const want = `"Zürich \u0022\u001b\u202e😀"`
	if !strings.Contains(d.Preview(80), want) || !strings.Contains(d.Indented(), want) || d.Draft().Text != string(d.Raw) {
		t.Errorf("preview %s, laid out %s", d.Preview(80), d.Indented())
	}
}

func TestPatternsOfJSONSchema(t *testing.T) {
	saveAsNotepad(t, map[string]string{
		"letters.json": `{"pattern":"^\\p{L}+\\-?\\d$"}`, "slow.json": `{"not":{"pattern":"^(a+)+\\1b$|^(a|aa)+\\2$"}}`,
	})
	for text, valid := range map[string]bool{`"Zü-1"`: true, `"Z1\n"`: false, `"Z٣"`: false, `"p{L}1"`: false} {
		if _, err := encoder(t, "jsonschema:letters.json", nil).Encode([]byte(text)); (err == nil) != valid {
			t.Errorf("%s: %v", text, err)
		}
	}
	_, err := encoder(t, "jsonschema:slow.json", nil).Encode([]byte(`"` + strings.Repeat("a", 100) + `cb"`))
	wantError(t, err, "gave up", "limit of 1s")
}
