package configfile

import (
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"strings"
	"testing"

	"kwhere/internal/config/secret"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func textOf(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	check(t, err)
	return string(data)
}

// given makes text the user's config file.
func given(t *testing.T, text string) {
	t.Helper()
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	check(t, os.MkdirAll(Dir(), 0o700))
	check(t, os.WriteFile(Path(), []byte(text), 0o644))
}

var prod = Cluster{
	Name: "prod", Color: "#ff0000", ReadOnly: true, Brokers: "kafka-0.kafka:9093,kafka-1.kafka:9093", ZooKeeper: "zk:2181/kafka",
	Listener: "EXTERNAL", Registry: "https://registry:8081", LogDirs: []string{"/var/lib/kafka"},
	Rewrites: []string{"kafka-0.kafka:9093=localhost:19093"}, Proxy: "socks5://localhost:1080", Properties: "~/prod/client.properties",
	Settings: []Setting{
		{Name: "linger.ms", Value: secret.Value{Text: "007"}},
		{Name: "sasl.password", Value: secret.Value{Env: "KAFKA_PASSWORD"}},
		{Name: "ssl.key.password", Value: secret.Value{File: "key.txt"}},
		{Name: "ssl.keystore.password", Value: secret.Value{Command: "pass show kafka"}},
	},
}

func TestVersion1AlwaysOpens(t *testing.T) {
	given(t, textOf(t, "testdata/version1.yaml"))
	file, err := Load()
	check(t, err)
	want := File{Default: "staging", Theme: "light", Clusters: []Cluster{prod, {Name: "staging", Brokers: "staging:9092"}}}
	if !reflect.DeepEqual(file.normalized(), want) {
		t.Errorf("the file reads as %v", file)
	}
}

func TestAddingAndRemovingLeavesEveryOtherLine(t *testing.T) {
	sample := textOf(t, "testdata/version1.yaml")
	for _, text := range []string{
		sample,
		strings.ReplaceAll(sample, "\n", "\r\n"),
		"version: 1\nclusters:\n    a: &a\n        brokers: x\n        # why\n    b:\n        <<: *a\n\n# looks\ntheme: dark\n",
		"---\nversion: 1\nclusters: # none yet\n",
	} {
		given(t, text)
		added := prod
		added.Name = "new"
		check(t, Add(added))
		file, err := Load()
		check(t, err)
		if got, err := file.normalized().Cluster("new"); err != nil || !reflect.DeepEqual(got, added) {
			t.Errorf("the new cluster reads differently from:\n%s", textOf(t, Path()))
		}
		check(t, Remove("new"))
		if got := textOf(t, Path()); got != text {
			t.Errorf("the file was:\n%s\nand is:\n%s", text, got)
		}
	}
}

func TestAnyPasswordSurvivesSaving(t *testing.T) {
	for _, password := range []string{
		"", "null", "*a", "&a", "!a", "a: b", "a #b", "{a}", `a"'\`, "a\nb", "é\u2028\x7f", "0x10", "-", "a:",
	} {
		given(t, "# only a comment")
		check(t, Add(Cluster{Name: "a", Settings: []Setting{{Name: "p", Value: secret.Value{Text: password}}}}))
		if file, err := Load(); err != nil || file.Clusters[0].Settings[0].Value.Text != password {
			t.Errorf("%q does not come back: %v", password, err)
		}
	}
}

func TestTheDefaultFollowsItsCluster(t *testing.T) {
	given(t, "clusters: {}\n")
	check(t, Add(Cluster{Name: "a", Brokers: "x"}))
	check(t, SetDefault("a"))
	if got, want := textOf(t, Path()), "version: 1\ndefault: a\nclusters:\n  a:\n    brokers: x\n"; got != want {
		t.Errorf("the file is:\n%s", got)
	}
	check(t, Remove("a"))
	if got := textOf(t, Path()); got != "version: 1\nclusters:\n" {
		t.Errorf("the file is:\n%s", got)
	}
}

func TestSavingKeepsALinkAndHidesTheFile(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no such modes, and links need a privilege")
	}
	given(t, "")
	check(t, os.Remove(Path()))
	check(t, os.Symlink("../dotfiles/kwhere.yaml", Path()))
	for _, name := range []string{"a", "b"} {
		check(t, Add(Cluster{Name: name, Brokers: "x"}))
	}
	target := filepath.Join(Dir(), "..", "dotfiles", "kwhere.yaml")
	info, err := os.Lstat(target)
	check(t, err)
	beside, _ := os.ReadDir(filepath.Dir(target))
	if _, err := os.Readlink(Path()); err != nil || info.Mode() != 0o600 || len(beside) != 1 ||
		!strings.Contains(textOf(t, target), "  b:") {
		t.Errorf("link: %v; mode %v; files %v", err, info.Mode(), beside)
	}
}

func TestAFaultyFileIsExplainedAndLeftAlone(t *testing.T) {
	const a = "clusters:\n  a:\n"
	for text, want := range map[string]string{
		"future: {}\nversion: 2\n":                    "line 2: this is a file of version 2",
		a + "    readonly: true\n":                    "line 3: readonly is not known here (did you mean read_only?)",
		a + "    read_only:\n":                        "line 3: write true or false",
		a + "    color: #f00\n":                       "line 3: the color is empty",
		a + "  a:\n":                                  "line 3: a is given twice",
		a + "\tbrokers: x\n":                          "line 3: found character",
		a + "    settings:\n      p=hunter2\n":        `line 4: write "name: value"`,
		a + "    settings:\n      p: *hunter2\n":      "put it in quotes",
		a + "    settings:\n      p: !hunter2\n":      "line 4: write one value",
		a + "    settings:\n      p: &hunter2\n":      "line 4: write one value",
		a + "    settings:\n      p: {hunter2}\n":     "line 4: give a value in quotes",
		a + "default: b\n":                            "line 3: default: no cluster is named b",
		a + "---\ntheme: dark\n":                      "second document",
		"clusters: &a\n  <<: *a\n":                    "line 2: << takes",
		"version: 1\nclusters: {a: {brokers: x}}\n\n": "edit it by hand",
	} {
		given(t, text)
		if err := Add(Cluster{Name: "new"}); err == nil || !strings.Contains(err.Error(), want) ||
			strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q: %v, want %q", text, err, want)
		}
		if textOf(t, Path()) != text {
			t.Errorf("%q was changed", text)
		}
	}
}
