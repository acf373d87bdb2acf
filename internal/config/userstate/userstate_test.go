package userstate

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
)

func add(t *testing.T, file File[[]int], n int) {
	if err := file.Update(func(all *[]int) { *all = append(*all, n) }); err != nil {
		t.Error(err)
	}
}

func expectLength(t *testing.T, file File[[]int], want int) {
	t.Helper()
	if all, err := file.Read(); err != nil || len(all) != want {
		t.Errorf("read %v, %v; want %d items", all, err, want)
	}
}

func TestUpdatesAtTheSameTimeAreAllKeptAndPrivate(t *testing.T) {
	file := NewFile[[]int](Folder(t.TempDir()), "numbers", 1)
	var writers sync.WaitGroup
	for i := range 8 {
		writers.Go(func() { add(t, file, i) })
	}
	writers.Wait()
	expectLength(t, file, 8)
	if info, err := os.Stat(file.Path()); err != nil || info.Mode().Perm() != 0o600 && runtime.GOOS != "windows" {
		t.Errorf("the file is %v, %v", info, err)
	}
}

func TestAFileThatCannotBeReadIsLeftAlone(t *testing.T) {
	file := NewFile[[]int](Folder(t.TempDir()), "numbers", 1)
	reasons := map[string]string{`{"version":2,"data":{}}`: "upgrade kwhere", `{"version":1,"da`: "damaged", `{}`: "no version"}
	for text, want := range reasons {
		if err := os.WriteFile(file.Path(), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		err := file.Update(func(*[]int) {})
		if after, _ := os.ReadFile(file.Path()); err == nil || !strings.Contains(err.Error(), want) || string(after) != text {
			t.Errorf("%s became %s: %v", text, after, err)
		}
	}
}

func TestHistoryCanBeTurnedOffAndCleared(t *testing.T) {
	t.Setenv(HistoryVariable, "")
	folder := Folder(t.TempDir())
	history, other := NewHistory[[]int](folder, "typed", 1), NewFile[[]int](folder, "columns", 1)
	for n, on := range []bool{true, false, true} {
		if err := folder.SetKeepsHistory(on); err != nil {
			t.Fatal(err)
		}
		add(t, history, n)
		add(t, other, n)
	}
	expectLength(t, history, 2)
	if err := folder.ClearHistory(); err != nil {
		t.Fatal(err)
	}
	t.Setenv(HistoryVariable, "off")
	add(t, history, 3)
	if _, err := os.Stat(filepath.Join(string(folder), historyFolder)); err == nil {
		t.Error("a history is left")
	}
	expectLength(t, other, 3)
}

func TestTheZeroFolderStoresNothing(t *testing.T) {
	file := NewFile[[]int]("", "numbers", 1)
	add(t, file, 1)
	expectLength(t, file, 0)
}
