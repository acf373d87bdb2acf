package filter

import (
	"testing"

	"kwhere/internal/serde"
	"kwhere/kafka/record"
)

func TestBinaryDataIsNotNull(t *testing.T) {
	binary := &record.Record{Key: []byte{0xff}, Value: []byte{0xfe, 0xff}, Headers: []record.Header{{Key: "h", Value: []byte{0xff}}}}
	null := &record.Record{Headers: []record.Header{{Key: "h"}}}
	for _, where := range []string{".value == null", ".key == null", ".headers[0].value == null"} {
		f, err := New(Query{Where: where}, new(serde.Decoder))
		if err != nil {
			t.Fatal(err)
		}
		if f.Match(t.Context(), Origin{}, binary) || !f.Match(t.Context(), Origin{}, null) {
			t.Errorf("%s does not tell null from binary data", where)
		}
	}
}
