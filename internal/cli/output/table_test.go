package output

import (
	"io"
	"strconv"
	"strings"
	"testing"
)

func TestTableAlignsWideAndEscapedCells(t *testing.T) {
	var out strings.Builder
	table := newTable(&out, []column{{name: "KEY"}, {name: "SIZE", numeric: true}, {name: "VALUE"}})
	for _, row := range [][]string{{"日本", "7", "plain"}, {"a\tb\x7f", "12345", "\x1b[2Jé"}, {"é", "", ""}} {
		if err := table.add(row); err != nil {
			t.Fatal(err)
		}
	}
	if err := table.flush(); err != nil {
		t.Fatal(err)
	}
	const want = `KEY        SIZE  VALUE
日本          7  plain
a\tb\x7f  12345  \x1b[2Jé
é
`
	if out.String() != want {
		t.Errorf("got\n%swant\n%s", &out, want)
	}
}

func BenchmarkTable(b *testing.B) {
	for _, text := range []struct{ name, word string }{{"ascii", "shipped"}, {"accents", "expédié"}} {
		b.Run(text.name, func(b *testing.B) {
			value := strings.Repeat(`{"id":3907,"state":"`+text.word+`"},`, 10)
			table := newTable(io.Discard, []column{{name: "offset", numeric: true}, {name: "timestamp"}, {name: "key"}, {name: "value"}})
			b.ReportAllocs()
			for i := 0; b.Loop(); i++ {
				if err := table.add([]string{strconv.Itoa(i), "2026-12-25 05:32:33.981 UTC", text.word, value}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
