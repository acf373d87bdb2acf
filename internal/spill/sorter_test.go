package spill

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
)

func TestSortsAlikeInMemoryAndOnDisk(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("TMPDIR", dir)
	for _, memory := range []int{0, 20_000, 100} { // no run, a few, and more than are merged at once
		random, s := rand.New(rand.NewPCG(1, uint64(memory))), Sorter{Memory: memory}
		var want []string
		for range 3000 {
			entry := make([]byte, random.IntN(14))
			for i := range entry {
				entry[i] = byte(random.IntN(2))
			}
			want = append(want, string(entry))
			if err := s.Add(entry); err != nil {
				t.Fatal(err)
			}
		}
		slices.Sort(want)
		for range 2 {
			var got []string
			for entry, err := range s.Sorted(t.Context()) {
				if err != nil {
					t.Fatal(err)
				}
				got = append(got, string(entry))
			}
			if !slices.Equal(got, want) {
				t.Fatalf("with %d bytes of memory, %d entries came back, or in another order", memory, len(got))
			}
		}
		if left, _ := os.ReadDir(dir); len(left) > 0 && runtime.GOOS != "windows" {
			t.Errorf("a crash would leave %s behind", left[0].Name())
		}
		s.Close()
	}
}

func TestAFolderThatCannotBeWrittenIsNamed(t *testing.T) {
	t.Setenv("TMPDIR", filepath.Join(t.TempDir(), "absent"))
	s := Sorter{Memory: 20}
	defer s.Close()
	_ = s.Add([]byte("fits"))
	if err := s.Add([]byte("does not")); err == nil || !strings.Contains(err.Error(), "set TMPDIR") {
		t.Errorf("got %v", err)
	}
}
