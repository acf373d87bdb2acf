package avroschema

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"strings"
	"testing"

	"github.com/twmb/avro"
	"github.com/twmb/avro/ocf"
)

func withField(field string) string {
	return `{"type":"record","name":"R","fields":[{"name":"a",` + field + `}]}`
}

func TestSchemasThatJavaReads(t *testing.T) {
	for _, c := range []struct{ schema, hex, json string }{
		{"/* a\n*/ " + withField(`"type":"int","doc":"http://x /* y"`) + " // end", "0e", `{"a":7}`},
		{withField(`"type":["null","int"],"default":"null"`), "020e", `{"a":7}`},
		{withField(`"type":"int","order":"DESCENDING","aliases":["a-b"],"doc":7`), "0e", `{"a":7}`},
		{withField(`"type":"string","type":"int"`), "0e", `{"a":7}`},
		{`{"type":"enum","name":"1-e","namespace":"a b","symbols":["x y"],"default":"absent"}`, "00", `"x y"`},
		{`{"type":"bytes","logicalType":"decimal","precision":2,"scale":3}`, "0241", `"A"`},
		{`{"type":"fixed","name":"F","size":1,"logicalType":"decimal","precision":3}`, "41", `"A"`},
		{`{"type":"int","logicalType":"timestamp-millis"}`, "0e", "7"},
		{`{"type":"long","logicalType":7}`, "0e", "7"},
		{`[{"type":"array","items":"E"},{"type":"enum","name":"E","symbols":["X"]}]`, "00020000", `["X"]`},
	} {
		data, _ := hex.DecodeString(c.hex)
		if got, err := mustParse(t, c.schema).Decode(data); string(got) != c.json || err != nil {
			t.Errorf("%s: %s, %v", c.schema, got, err)
		}
	}
}

func TestSchemasThatJavaRefuses(t *testing.T) {
	for schema, want := range map[string]string{
		"// a\n{\"type\":}":            "line 2, column 9",
		withField(`"type":"Absent"`):   "Absent is not defined",
		withField(`"doc":"x"`):         `has no "type"`,
		`{"type":"record","name":"R"}`: "no list of fields",
		`{"type":"fixed","name":"F"}`:  "no size",
		`["int","int"]`:                "int twice",
		`[["int"]]`:                    "directly in another",
		"7":                            `has no "type"`,
		withField(`"type":{"type":"enum","name":"R","symbols":[]}`): "two different definitions",
	} {
		if _, err := Parse(schema); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v; want %q", schema, err, want)
		}
	}
}

func TestADefaultIsJudgedWhenItIsNeeded(t *testing.T) {
	for _, field := range []string{`"type":"string","default":null`, `"type":["null","int"],"default":"null"`, `"type":"R","default":{}`} {
		if _, err := mustParse(t, withField(field)).Encode([]byte("{}")); err == nil ||
			!strings.Contains(err.Error(), "its default in the schema") {
			t.Errorf("%s: %v", field, err)
		}
	}
	for field, want := range map[string]string{
		`"type":["null","int"],"default":7`:                                     "020e",
		`"type":{"type":"map","values":["string","null"]},"default":{"k":null}`: "02026b0200",
	} {
		if got, err := mustParse(t, withField(field)).Encode([]byte("{}")); hex.EncodeToString(got) != want {
			t.Errorf("%s: %x, %v", field, got, err)
		}
	}
}

func TestFingerprintsEqualTheLibrarys(t *testing.T) {
	for _, schema := range []string{order, money, `{"type":"map","values":{"type":"fixed","name":"F","namespace":"a","size":2}}`} {
		header, err := avro.MustParse(`"null"`).AppendSingleObject(nil, nil)
		if got := mustParse(t, `"null"`).Fingerprint(); err != nil || got != binary.LittleEndian.Uint64(header[2:]) {
			t.Errorf("null: %x, %v", got, err)
		}
		want := avro.MustParse(schema).Canonical()
		if got := mustParse(t, schema).root.appendCanonical(nil, map[string]bool{}); !bytes.Equal(got, want) {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestContainers(t *testing.T) {
	for _, codec := range []ocf.Codec{ocf.DeflateCodec(1), ocf.SnappyCodec(), ocf.MustZstdCodec(nil, nil)} {
		var file bytes.Buffer
		w, err := ocf.NewWriter(&file, avro.MustParse(`"string"`), ocf.WithCodec(codec), ocf.WithBlockCount(2))
		for _, text := range []string{"a", "b", "c"} {
			if err == nil {
				err = w.Encode(text)
			}
		}
		if err != nil || w.Close() != nil {
			t.Fatal(err)
		}
		if got, err := DecodeContainer(file.Bytes()); string(got) != `["a","b","c"]` || err != nil {
			t.Errorf("%s: %s, %v", codec.Name(), got, err)
		}
		for size := len(containerMagic); size < file.Len(); size++ {
			// A file may end after any block.
			if got, err := DecodeContainer(file.Bytes()[:size]); err == nil && string(got) != "[]" && string(got) != `["a","b"]` {
				t.Errorf("%s, cut to %d bytes: %s", codec.Name(), size, got)
			}
		}
	}
}
