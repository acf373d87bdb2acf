package columns

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"kwhere/internal/config/userstate"
)

func TestParse(t *testing.T) {
	for text, want := range map[string]Column{
		".value.a": {"", ".value.a"}, " zip = .value.a ": {"zip", ".value.a"}, "length==3": {"", "length==3"},
		"paid=.value.a == 1": {"paid", ".value.a == 1"}, ".a=1": {"", ".a=1"},
	} {
		if got, err := Parse(text); got != want || err != nil {
			t.Errorf("%q gives %+v, %v", text, got, err)
		}
	}
	for _, text := range []string{"", "a=", "a=.[", "state"} {
		if _, err := Parse(text); err == nil {
			t.Errorf("%q is accepted", text)
		}
	}
}

func tunnelled(id string) userstate.Cluster { return userstate.Cluster{Name: "localhost:9092", ID: id} }

func folderWith(t *testing.T, content []byte) userstate.Folder {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "columns.json"), content, 0o600); err != nil {
		t.Fatal(err)
	}
	return userstate.Folder(dir)
}

func TestVersion1OpensAndSavingKeepsTheOtherTopics(t *testing.T) {
	content, err := os.ReadFile("testdata/v1/columns.json")
	if err != nil {
		t.Fatal(err)
	}
	folder, id := folderWith(t, content), []Column{{JQ: ".key"}}
	for _, cluster := range []string{"prod", "test"} {
		s, err := Open(folder, tunnelled(cluster))
		if err != nil || s.Set("payments", id) != nil || s.Save("payments") != nil {
			t.Fatalf("%s was not saved: %v", cluster, err)
		}
	}
	prod, _ := Open(folder, tunnelled("prod"))
	test, _ := Open(folder, tunnelled("test"))
	want := []Column{{"", ".value.state"}, {"total", ".value.total"}, id[0]}
	if !slices.Equal(prod.Of("orders", "payments"), want) || !slices.Equal(test.Of("orders", "payments"), id) {
		t.Errorf("prod has %v, and test %v", prod.byTopic, test.byTopic)
	}
}

func TestANewerFileIsRefusedAndLeftAlone(t *testing.T) {
	const newer = `{"version":2,"data":[]}`
	s, err := Open(folderWith(t, []byte(newer)), tunnelled("prod"))
	if err == nil || s.Set("orders", []Column{{JQ: ".key"}}) != nil || s.Save("orders") == nil || len(s.Of("orders")) != 1 {
		t.Errorf("opening gave %v", err)
	}
	if kept, _ := os.ReadFile(s.file.Path()); string(kept) != newer {
		t.Errorf("the file has %s", kept)
	}
}
