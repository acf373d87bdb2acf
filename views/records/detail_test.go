package records

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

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

func rowWith(value []byte, headers ...record.Header) *records.Row {
	r := &records.Record{Record: record.Record{Key: []byte(`{"id":[1]}`), Value: value, Headers: headers}, Batch: new(records.Batch)}
	return &records.Row{Record: r, DecodedKey: serde.Detect(r.Key), DecodedValue: serde.Detect(value)}
}

func TestTheCursorStaysInViewAndRowsFitWhateverIsPressed(t *testing.T) {
	const trace = "a.B: 東京\r\n\tat a.B.c(B.java:1)\n"
	values := []string{"", "\xff\x00a", trace, strings.Repeat("a\x1b\u202e東e\u0301\n", 9), `[[[[]]],{"a":{"b":[1,2]}}]`,
		`{"a":"x.Y: a\n\tat x.Z.z(Z.java:7)","` + strings.Repeat("東a", 40) + `":["` + strings.Repeat(`a\u00fc\"`, 40) + `"]}`}
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.SampledFrom(values)
		row := rowWith([]byte(text.Draw(t, "value")), record.Header{Key: "h\n", Value: []byte(text.Draw(t, "header"))})
		d := &detail{hex: rapid.Bool().Draw(t, "hex")}
		doc := d.of(row)
		for range 20 {
			switch step := rapid.IntRange(-6, 6).Draw(t, "step"); rapid.IntRange(0, 5).Draw(t, "key") {
			case 0:
				doc.fold()
			case 1:
				doc.foldAll(step > 0)
			case 2:
				d.search(rapid.SampledFrom([]string{"a", "東", "java", "ü", `": `, ""}).Draw(t, "needle"))
			case 3:
				doc.find(d.needle, step&2-1, false)
			default:
				doc.move(step)
			}
			width, height := rapid.IntRange(48, 90).Draw(t, "width"), rapid.IntRange(3, 30).Draw(t, "height")
			lines, cursors := d.render(row, width, height, true), 0
			for _, line := range lines {
				cursors += strings.Count(line.String(), "▸")
				if line.Width() > width {
					t.Fatalf("%q is wider than %d", line, width)
				}
			}
			if cursors != 1 || len(lines) != height {
				t.Fatalf("%d cursors in %q", cursors, lines)
			}
		}
	})
}

func BenchmarkOpeningALargeRecord(b *testing.B) {
	value := []byte(`[` + strings.Repeat(`{"id":12345,"state":"paid"},`, 33_000) + `0]`)
	row := &records.Row{Record: &records.Record{Record: record.Record{Value: value}, Batch: new(records.Batch)}}
	for b.Loop() {
		row.DecodedValue = serde.Detect(value)
		new(detail).render(row, 78, 22, true)
	}
}
