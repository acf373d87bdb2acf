package saved

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"kwhere/internal/console"
)

func TestVersion1KeepsOpening(t *testing.T) {
	got, err := Folders{"testdata"}.Open("version1")
	want := console.Message{Topic: "orders", Key: new("007"), KeyFormat: "long", Headers: []string{"source=web", "attempt={seq}"},
		Partition: "2", Time: "-15m", RandomKeys: 40, ValueFormat: "avro:" + filepath.Join("schemas", "order.avsc"),
		Layout: console.Compact, Value: new("{\n  \"id\": {seq}\n}")}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestAnyTextSurvivesSaving(t *testing.T) {
	text := rapid.Ptr(rapid.OneOf(rapid.String(), rapid.StringMatching(`(null|~|[ \t\r\n#:'"{}a-]){0,8}`)), true)
	rapid.Check(t, func(t *rapid.T) {
		m := console.Message{Topic: "null", Key: text.Draw(t, "key"), Value: text.Draw(t, "value")}
		file, err := encode(m)
		if back, readErr := decode(file); err != nil || readErr != nil || !reflect.DeepEqual(back, m) {
			t.Fatalf("%s gave %+v, %v, %v", file, back, err, readErr)
		}
	})
}

func TestAMistakeInAFileIsNamed(t *testing.T) {
	for text, want := range map[string]string{
		"version: 2\nbody: x":              "upgrade kwhere",
		"value: x":                         "no version",
		"version: 1\ntopic: t":             "no value",
		"version: 1\nvalue:":               "null for a tombstone",
		"version: 1\nvalue: {\"a\": 1}":    "line 2: value: it must be text",
		"version: 1\nvaleu: x":             "value",
		"version: 1\nvalue: x\nvalue: y":   "twice",
		"version: 1\nvalue: x\n---\na: b":  "second document",
		"version: 1\nheaders:\n  - a: b\n": "source=web",
		"version: 1\nvalue: order #5":      "from # on",
		"version: 1\nheaders:\n  - a= #f":  "from # on",
		"version: 1\nvalue: !urgent":       "starts with !",
		"version: 1\nvalue: !!binary aGk=": "starts with !",
		"version: 1\nkey: &a b":            "starts with !",
		"":                                 "not a saved message",
	} {
		if _, err := decode([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v", text, err)
		}
	}
}

func TestAHandWrittenFileMayEndInYmlAndHaveComments(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.WriteFile("paid.yml", []byte("version: 1 # the first\nkey: a#1 # any\nvalue: 'order #5' #quoted\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	if got, err := (Folders{}).Open("paid.yml"); err != nil || *got.Key != "a#1" || *got.Value != "order #5" {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestAProjectsMessagesComeFirstAndNameTheirSchemaRelatively(t *testing.T) {
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	t.Setenv(FolderVariable, "")
	project, err := filepath.EvalSymlinks(t.TempDir())
	err = errors.Join(err, os.Mkdir(filepath.Join(project, ".kwhere"), 0o700), os.Mkdir(filepath.Join(project, "src"), 0o700))
	if err != nil {
		t.Fatal(err)
	}
	t.Chdir(filepath.Join(project, "src"))
	m := console.Message{Topic: "t", Value: new("{}"), ValueFormat: "avro:" + filepath.Join(project, "src", "a.avsc")}
	path, err := Find().Save("paid", m, false)
	text, _ := os.ReadFile(filepath.Join(project, ".kwhere", "messages", "paid.yaml"))
	if err != nil || !strings.Contains(string(text), "avro:../../src/a.avsc") {
		t.Fatalf("%s has %s, %v", path, text, err)
	}
	if back, err := Find().Open("paid"); err != nil || !reflect.DeepEqual(back, m) {
		t.Errorf("got %+v, %v", back, err)
	}
	if _, err := Find().Save("paid", m, false); !errors.Is(err, fs.ErrExist) {
		t.Errorf("saving again gave %v", err)
	}
	if _, err := Find().Save("../paid", m, false); err == nil {
		t.Error("a name left its folder")
	}
}
