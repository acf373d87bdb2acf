package records

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"kwhere/internal/records"
	"kwhere/internal/serde"
	"kwhere/kafka/record"
)

func TestARecordsPaneSaysHowItWasDecoded(t *testing.T) {
	schema := filepath.Join(t.TempDir(), "n.avsc")
	if err := os.WriteFile(schema, []byte(`"int"`), 0o600); err != nil {
		t.Fatal(err)
	}
	offset := record.Header{Key: "kafka_dlt-original-offset", Value: []byte("\x00\x00\x00\x00\x00\x00\x12\x67")}
	for _, c := range []struct {
		format, value string
		want          []string
	}{
		{"auto", `{"city":"Z\u00fcrich"}`, []string{"Zürich", "kafka_dlt-original-offset=4711"}},
		{"auto", `{"a":1,}`, []string{`! {"a":1,}`, "invalid json", "line 1, column 8"}},
		{schema, "\x00\x00\x00\x00\x01\x0e", []string{"? 7", "was not checked against schema id 1"}},
	} {
		format, err := serde.ParseFormat(c.format)
		if err != nil {
			t.Fatal(err)
		}
		decoder, err := serde.NewDecoder(t.Context(), serde.Format{}, format, nil)
		if err != nil {
			t.Fatal(err)
		}
		r := &records.Record{Record: record.Record{Value: []byte(c.value), Headers: []record.Header{offset}}, Batch: new(records.Batch)}
		row := &records.Row{Record: r, DecodedValue: decoder.Value(t.Context(), "t", &r.Record)}
		shown := decodedPreview(row.DecodedValue, 80).String()
		for _, line := range new(detail).render(row, 400, 20, true) {
			shown += "\n" + line.String()
		}
		for _, want := range c.want {
			if !strings.Contains(shown, want) {
				t.Errorf("no %q in:\n%s", want, shown)
			}
		}
	}
}

func BenchmarkOpeningALargeRecord(b *testing.B) {
	value := []byte(`[` + strings.Repeat(`{"id":12345,"state":"paid"},`, 33_000) + `0]`)
	row := &records.Row{Record: &records.Record{Record: record.Record{Value: value}, Batch: new(records.Batch)}}
	for b.Loop() {
		row.DecodedValue = serde.Detect(value)
		new(detail).render(row, 78, 22, true)
	}
}
