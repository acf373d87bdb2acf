package protoschema

import (
	"bytes"
	"io/fs"
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/types/descriptorpb"
	"google.golang.org/protobuf/types/dynamicpb"

	"kwhere/internal/serde/jsontext"
)

func only(text string) Source {
	return func(name string) (string, error) {
		if name != "m.proto" {
			return "", fs.ErrNotExist
		}
		return text, nil
	}
}

// messageM compiles a schema and returns its message M.
func messageM(t testing.TB, text string) *Message {
	t.Helper()
	file, err := Compile(t.Context(), "m.proto", only(text))
	if err != nil {
		t.Fatal(err)
	}
	m, err := file.Message("M")
	if err != nil {
		t.Fatal(err)
	}
	return m
}

const (
	proto3     = `syntax = "proto3"; `
	withAny    = proto3 + `import "google/protobuf/any.proto"; message M { google.protobuf.Any a = 1; } message N { int64 n = 1; }`
	withTime   = proto3 + `import "google/protobuf/timestamp.proto"; message M { google.protobuf.Timestamp at = 1; int32 n = 2; }`
	everything = `syntax = "proto2"; import "google/protobuf/struct.proto"; import "google/protobuf/wrappers.proto";
		import "google/protobuf/duration.proto";
		message M {
			optional float f = 1; optional double d = 2; optional bytes b = 3; repeated sint32 s = 4 [packed = true]; optional E e = 5;
			map<int32, string> m = 6; optional bool ok = 7; optional fixed32 u = 8; optional M next = 9; oneof one { uint32 x = 10; }
			optional google.protobuf.Struct any = 11; optional google.protobuf.BoolValue w = 12; optional google.protobuf.Duration for = 13;
			extensions 100 to 200;
		}
		enum E { A = 0; B = 1; }
		extend M { optional int32 extra = 100; }`
)

func TestDecodeAndEncodeAgain(t *testing.T) {
	for _, c := range []struct{ name, schema, data, json string }{
		{"Debezium's options", proto3 + `message M { int32 n = 1 [(confluent.field_meta) = { params: [{ key: "a", value: "b" }] }]; }`,
			"\x08\x07", `{"n":7}`},
		{"unknown options", proto3 + `import "validate/validate.proto"; option (a.b).c = 1; option unheard_of = true;
			message M { option (x) = {}; E e = 1 [(validate.rules).enum.defined_only = true]; }
			enum E { option allow_alias = true; A = 0 [(y) = 1]; B = 0; } service S { rpc Do(Absent) returns (M); }`, "", `{"e":"A"}`},
		{"unpacked", proto3 + `message M { repeated int32 n = 1 [packed = false, (x) = 1]; }`, "\x08\x01\x08\x02", `{"n":[1,2]}`},
		{"edition 2024", `edition = "2024"; import option "o.proto"; option features.enforce_naming_style = STYLE_LEGACY;
			export message M { local enum E { A = 0; } int32 a = 1; int32 b = 2 [features.field_presence = IMPLICIT]; }`, "", `{"b":0}`},
		{"a group", `syntax = "proto2"; message M { repeated group Result = 1 { optional int64 n = 2; } }`,
			"\x0b\x10\x07\x0c", `{"result":[{"n":7}]}`},
		{"a delimited field",
			`edition = "2023"; message M { message In { int32 n = 2; } In in = 1 [features.message_encoding = DELIMITED]; }`,
			"\x0b\x10\x07\x0c", `{"in":{"n":7}}`},
		{"a known Any", withAny, "\x0a\x09\x0a\x03x/N\x12\x02\x08\x07", `{"a":{"@type":"x/N","n":7}}`},
	} {
		m := messageM(t, c.schema)
		got, err := m.Decode([]byte(c.data))
		if string(got.JSON) != c.json || err != nil || got.Unknown || got.Verbatim != "" {
			t.Errorf("%s: %s, %+v, %v", c.name, got.JSON, got, err)
		}
		if again, err := m.Encode([]byte(c.json)); string(again) != c.data || err != nil {
			t.Errorf("%s encodes as %x, %v", c.name, again, err)
		}
	}
}

func TestOnePartDoesNotSpoilTheRest(t *testing.T) {
	for _, c := range []struct{ schema, data, json, reason string }{
		{withTime, "\x0a\x07\x08\x80\xd0\x95\xff\xbc\x31\x10\x07", `{"at":{"seconds":1700000000000,"nanos":0},"n":7}`, "Timestamp"},
		{withAny, "\x0a\x09\x0a\x03x/O\x12\x02\x08\x07", `{"a":{"@type":"x/O","1":7}}`, "does not import"},
		{withAny, "\x0a\x08\x0a\x03x/N\x12\x01\xff", `{"a":{"@type":"x/N","value":"bytes ff"}}`, "do not fit"},
		{withAny, "\x0a\x09\x0a\x03x/N\x12\x02\x10\x07", `{"a":{"@type":"x/N","n":0,"2":7}}`, ""},
		{`syntax = "proto2"; message M { required int32 a = 1; optional int32 b = 2; }`, "\x10\x07", `{"b":7}`, ""},
	} {
		got, err := messageM(t, c.schema).Decode([]byte(c.data))
		if string(got.JSON) != c.json || err != nil || !strings.Contains(got.Verbatim, c.reason) {
			t.Errorf("got %s, %q, %v; want %s", got.JSON, got.Verbatim, err, c.json)
		}
	}
}

func TestEveryBuiltInFileCompiles(t *testing.T) {
	files, _ := fs.Glob(builtin, "builtin/*/type/*.proto")
	if len(files) != 19 {
		t.Errorf("%d files", len(files))
	}
	text := proto3
	for _, file := range files {
		text += `import "` + strings.TrimPrefix(file, "builtin/") + `"; `
	}
	messageM(t, text+"message M { google.type.PostalAddress to = 1; google.type.DayOfWeek day = 2; }")
}

func TestAMissingImportIsNamedIfAFieldNeedsIt(t *testing.T) {
	_, err := Compile(t.Context(), "m.proto", only(proto3+"import \"who.proto\";\nmessage M { Who who = 1; }"))
	if err == nil || !strings.Contains(err.Error(), `cannot find the import "who.proto"`) || !strings.Contains(err.Error(), "m.proto:2:") {
		t.Errorf("got %v", err)
	}
}

func TestADescriptorSetWithoutItsImports(t *testing.T) {
	file := protodesc.ToFileDescriptorProto(messageM(t, withTime).descriptor.ParentFile())
	other := &descriptorpb.FileDescriptorProto{Name: new("o.proto"), MessageType: []*descriptorpb.DescriptorProto{{Name: new("O")}}}
	data, _ := proto.Marshal(&descriptorpb.FileDescriptorSet{File: []*descriptorpb.FileDescriptorProto{other, file}})
	set, err := CompileSet(t.Context(), data, only(""))
	if err != nil {
		t.Fatal(err)
	}
	m, err := set.Message("M")
	if err != nil {
		t.Fatal(err)
	}
	if _, err := set.MessageAt([]int{0}); err == nil {
		t.Error("an index chose among two files")
	}
	if first, err := set.Of(m).MessageAt([]int{0}); err != nil || first.Name() != "M" {
		t.Errorf("got %v, %v", first, err)
	}
}

// The schema has no 64-bit integers, which the library quotes, and no groups.
func FuzzJSONEqualsTheLibrarys(f *testing.F) {
	m := messageM(f, everything)
	for _, input := range []string{
		`{}`, `{"f":0.1,"d":1e21,"b":"/w==","s":[-1,2],"e":"B","m":{"10":"a\"","9":"ü"},"ok":false,"u":4294967295,"x":0,"[extra]":1}`,
		`{"f":"NaN","d":"-Infinity","next":{"d":1e-7,"any":{"a":[null,1.5]},"w":false,"for":"1.500s"}}`,
	} {
		data, err := m.Encode([]byte(input))
		if err != nil {
			f.Fatal(err)
		}
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		got, err := m.Decode(data)
		if err != nil {
			return
		}
		if err := jsontext.Check(got.JSON); err != nil {
			t.Fatalf("%s: %v", got.JSON, err)
		}
		msg := dynamicpb.NewMessage(m.descriptor)
		if (proto.UnmarshalOptions{Resolver: m.types}).Unmarshal(data, msg) != nil || got.Unknown {
			return
		}
		want, err := protojson.MarshalOptions{Resolver: m.types, UseProtoNames: true, EmitDefaultValues: true}.Marshal(msg)
		if err == nil && !bytes.Equal(jsontext.AppendUnescaped(nil, got.JSON), jsontext.AppendUnescaped(nil, jsontext.Compact(want))) {
			t.Errorf("got  %s\nwant %s", got.JSON, want)
		}
	})
}
