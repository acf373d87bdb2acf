package main

import (
	"io"
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestDigestIgnoresOrderAndWritesButNotContent(t *testing.T) {
	digestOf := func(writes ...string) digest {
		d := digester{pick: after("=")}
		for _, text := range writes {
			_, _ = io.WriteString(&d, text)
		}
		return d.digest
	}
	want := digestOf("a=1\nb=22\n")
	if got := digestOf("heading\nx=2", "", "2\ny", "=", "1\n"); got != want || got.lines != 2 {
		t.Errorf("got %v, want %v", got, want)
	}
	if digestOf("a=1\na=1\n") == want {
		t.Error("other lines have the same digest")
	}
}

func TestOnlyTheResultsOfAPageAreRewritten(t *testing.T) {
	path := filepath.Join(t.TempDir(), "page.md")
	if err := os.WriteFile(path, []byte("above\n"+resultsStart+"old\n"+resultsEnd+"\nbelow\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := rewriteResults(path, "new\n"); err != nil {
		t.Fatal(err)
	}
	if page, _ := os.ReadFile(path); string(page) != "above\n"+resultsStart+"new\n\n"+resultsEnd+"\nbelow\n" {
		t.Errorf("got %q", page)
	}
	if _, _, err := aroundResults("../../../docs/performance.md"); err != nil {
		t.Error(err)
	}
}

func TestTargetIsMetOnlyInFull(t *testing.T) {
	ours, theirs := usage{wall: time.Second}, usage{wall: 2 * time.Second}
	if !faster("", ours, "", theirs, 2).under(1, 2).met || !within("", theirs, "", ours, 2).met {
		t.Error("a target that is met exactly counts as missed")
	}
	if faster("", ours, "", theirs, 3).met || within("", theirs, "", ours, 1.5).met || faster("", ours, "", theirs, 2).under(2, 2).met {
		t.Error("a missed target counts as met")
	}
}
