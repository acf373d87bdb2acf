package configfile

import (
	"strings"
	"testing"
)

func TestAnEditCountsLinesAsYAMLDoes(t *testing.T) {
	const before, added = "# mine\nversion: 1\nclusters:\n  a:\n    brokers: a\n", "  b:\n    brokers: b\n"
	for end, want := range map[string]string{
		"\r": before + added, "\r\n": strings.ReplaceAll(before+added, "\n", "\r\n"), "\u2028": "", "\u0085": "",
	} {
		text := strings.ReplaceAll(before, "\n", end)
		given(t, text)
		err := Add(Cluster{Name: "b", Brokers: "b"})
		if (err != nil) != (want == "") {
			t.Errorf("with %q: %v", end, err)
		}
		if err != nil {
			want = text
		}
		if got := textOf(t, Path()); got != want {
			t.Errorf("with %q the file has become %q", end, got)
		}
	}
}
