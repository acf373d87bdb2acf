//go:build !race

// The race detector goes over the JSON decoder's whole buffer at each read, which makes 128 MiB take many minutes.

package recordinput

import (
	"io"
	"strings"
	"testing"
)

func TestInputWithoutAnEndStopsAtTheLimit(t *testing.T) {
	var row endless
	got := readFiles(t, Options{Kind: CSV, MaxRecordSize: 1000}, fileOf("", io.MultiReader(strings.NewReader("a,b\n1,2\n\""), &row)))
	if !matches(got, "2 null …|ERROR line 3: …max.request.size…") || row.taken > 2<<20 {
		t.Errorf("CSV: %s after %d bytes", got, row.taken)
	}
	for kind, start := range map[Kind]string{Lines: "", JSON: `{"value":"`} {
		var in endless
		got := readFiles(t, Options{Kind: kind, MaxRecordSize: 1000}, fileOf("", io.MultiReader(strings.NewReader(start), &in)))
		if !strings.Contains(got, "limit of 128 MiB") || in.taken > 2*MaxSize {
			t.Errorf("%s: %s after %d bytes", kind, got, in.taken)
		}
	}
}
