package userstate

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"kwhere/internal/config/atomicfile"
)

func prod() Cluster { return Cluster{"localhost:9092", "prod"} }

func wantRecalled(t *testing.T, typed *Typed, want ...string) {
	t.Helper()
	if got, err := typed.Recall("go to"); err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}

func addAndSave(t *testing.T, typed *Typed, texts ...string) {
	t.Helper()
	for _, text := range texts {
		typed.Add("go to", text)
	}
	if err := typed.Save(); err != nil {
		t.Fatal(err)
	}
}

func TestTypedOpensVersion1AndLeavesANewerOneAlone(t *testing.T) {
	t.Setenv(HistoryVariable, "")
	typed := NewTyped(Folder(t.TempDir()), prod)
	fixture, err := os.ReadFile("testdata/typed-v1.json")
	if err != nil || atomicfile.Replace(typed.file.Path(), fixture) != nil {
		t.Fatal("cannot place the fixture", err)
	}
	addAndSave(t, typed, "payments")
	wantRecalled(t, typed, "orders", "payments")

	if err := atomicfile.Replace(typed.file.Path(), []byte(`{"version":2}`)); err != nil {
		t.Fatal(err)
	}
	typed.Add("go to", "later")
	if err := typed.Save(); err == nil || !strings.Contains(err.Error(), "upgrade kwhere") {
		t.Errorf("saving over version 2: %v", err)
	}
	if got, _ := typed.Recall("go to"); !slices.Equal(got, []string{"later"}) {
		t.Errorf("this run remembers %q", got)
	}
}

func TestTypedIsBoundedAndStoresNothingTypedWhileOff(t *testing.T) {
	t.Setenv(HistoryVariable, "")
	folder := Folder(t.TempDir())
	typed, many := NewTyped(folder, prod), make([]string, maxInHistory+5)
	for i := range many {
		many[i] = fmt.Sprint(i)
	}
	addAndSave(t, typed, append(many, "5", strings.Repeat("x", maxTypedBytes+1))...)
	stored := slices.Concat(many[6:], []string{"5"})
	wantRecalled(t, NewTyped(folder, prod), stored...)

	typed.Forget()
	t.Setenv(HistoryVariable, "off")
	addAndSave(t, typed, "private")
	wantRecalled(t, typed, "private")
	t.Setenv(HistoryVariable, "")
	addAndSave(t, typed, "5")
	wantRecalled(t, NewTyped(folder, prod), stored...)
}
