package serde

import (
	"os"
	"path/filepath"
	"testing"
)

func TestASkeletonShowsEveryFieldAndFitsItsSchema(t *testing.T) {
	for _, c := range []struct{ scheme, file, schema, want string }{
		{"avro", "a.avsc", `{"type":"record","name":"Order","fields":[{"name":"id","type":"long"},
			{"name":"state","type":{"type":"enum","name":"S","symbols":["NEW","PAID"]},"default":"PAID"},
			{"name":"at","type":{"type":"long","logicalType":"timestamp-millis"}},
			{"name":"total","type":{"type":"bytes","logicalType":"decimal","precision":6,"scale":2}},
			{"name":"note","type":["null","string"],"default":null},{"name":"parent","type":["null","Order"]},
			{"name":"parts","type":{"type":"array","items":"Order"}},{"name":"tags","type":{"type":"map","values":"boolean"}}]}`,
			`{"id":0,"state":"PAID","at":"1970-01-01T00:00:00.000Z","total":0.00,"note":"","parent":null,"parts":[],"tags":{"key":false}}`},
		{"protobuf", "p.proto", `syntax = "proto3"; import "google/protobuf/timestamp.proto"; import "google/protobuf/struct.proto";
			message Order { message Line { string sku = 1; } int32 order_id = 1; repeated Line lines = 2; Order parent = 3;
			oneof pay { string card = 4; string iban = 5; } map<string, bool> tags = 6; google.protobuf.Timestamp at = 7;
			google.protobuf.Value any = 8; repeated bytes raw = 9; }`,
			`{"order_id":0,"lines":[{"sku":""}],"card":"","tags":{"key":false},"at":"1970-01-01T00:00:00Z","any":null,"raw":[""]}`},
		{"jsonschema", "j.json", `{"type":"object","required":["n"],"definitions":{"s":{"enum":["new","paid"]}},"properties":{
			"n":{"type":"integer","minimum":1},"state":{"$ref":"#/definitions/s"},"parent":{"$ref":"#"},
			"at":{"type":["null","string"],"format":"date-time"},
			"lines":{"type":"array","items":{"properties":{"ok":{"type":"boolean"}}}}}}`,
			`{"n":1,"at":"1970-01-01T00:00:00Z","lines":[{"ok":false}],"state":"new"}`},
	} {
		path := filepath.Join(t.TempDir(), c.file)
		if err := os.WriteFile(path, []byte(c.schema), 0o600); err != nil {
			t.Fatal(err)
		}
		format, _ := ParseFormat(c.scheme + ":" + path)
		encoder, err := NewEncoder(t.Context(), format, nil)
		if err != nil {
			t.Fatal(err)
		}
		got, err := encoder.Skeleton()
		if _, unfit := encoder.Encode(got); err != nil || unfit != nil || string(got) != c.want {
			t.Errorf("%s: got %s, %v, %v", c.scheme, got, err, unfit)
		}
		if named, ok := encoder.Format(); !ok || named != format {
			t.Errorf("the format %s became %s", format, named)
		}
	}
}
