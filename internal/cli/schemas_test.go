package cli

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"kwhere/internal/serde/registrytest"
)

func schemaFile(t *testing.T, field string) string {
	path := filepath.Join(t.TempDir(), "order.avsc")
	text := `{"type":"record","name":"Order","fields":[{"name":"id","type":"long"},{"name":"` + field + `","type":"long"}]}`
	if err := os.WriteFile(path, []byte("\ufeff"+text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestSchemas(t *testing.T) {
	t.Parallel()
	registry := registrytest.Orders(t)
	for _, c := range []struct {
		args  string
		file  string
		exit  int
		says  string
		count int
	}{
		{"-o csv", "", exitDone, "orders-archive-value,1,20,protobuf\norders-value,4,14,avro\n", 4},
		{"orders-valeu", "", exitFailed, "orders-value", 4},
		{"show orders-value 1", "", exitDone, `      "type": "int"`, 4},
		{"show orders-value 3", "", exitFailed, "version 3", 4},
		{"diff orders-value 1 2 -o json", "", exitDone, `{"path":".fields[zip].type","change":"changed","old":"int","new":"long"}`, 4},
		{"diff orders-value", "", exitDone, ".fields[note]", 4},
		{"diff orders-archive-value", "", exitFailed, "no earlier version", 4},
		{"check orders-value", "legacy", exitFailed, "version 1: the field legacy has no default", 4},
		{"check orders-value", "zip", exitDone, "version 2 of orders-value already", 4},
		{"check orders-valeu", "total", exitFailed, "not in the registry", 4},
		{"register --yes orders-value", "legacy", exitFailed, "Nothing was changed", 4},
		{"register --yes --read-only orders-value", "total", exitFailed, "read-only", 4},
		{"register --dry-run orders-value", "total", exitDone, "dry run", 4},
		{"register orders-value", "total", exitUsage, "--yes", 4},
		{"register --yes orders-value", "total", exitDone, "now has version 5", 5},
		{"register --yes orders-value", "total", exitDone, "already", 5},
		{"register --yes a/b#c", "total", exitDone, "a/b#c now has version 1", 6},
	} {
		args := append([]string{"--registry", registry.URL, "schemas"}, strings.Fields(c.args)...)
		if c.file != "" {
			args = append(args, schemaFile(t, c.file))
		}
		o := run(t, "", args...).expect(t, c.exit)
		if count := len(registry.Schemas()); !strings.Contains(o.stdout+o.stderr, c.says) || count != c.count {
			t.Errorf("%s: the registry has %d schemas, and it printed\n%s%s", c.args, count, o.stdout, o.stderr)
		}
	}
}

func TestSchemasTakeNoNamesakeForTheSubjectAndCheckWithItsMetadata(t *testing.T) {
	t.Parallel()
	file := schemaFile(t, "total")
	text, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	registry := (&registrytest.Editable{Level: "BACKWARD", Judge: func(_, _ string) []string { return []string{"total is new"} }}).Start(t,
		registrytest.Schema{ID: 1, Subject: "orders-value", Version: 1, Text: `"long"`,
			Metadata: &registrytest.Metadata{Properties: map[string]string{"group": "1"}}},
		registrytest.Schema{ID: 2, Subject: ":.staging:orders-value", Version: 2, Text: strings.TrimPrefix(string(text), "\ufeff")})
	schemas := func(args ...string) []string { return append([]string{"--registry", registry.URL, "schemas"}, args...) }
	run(t, "", schemas("check", ":.staging:orders-value", file)...).expect(t, exitDone, "already")
	run(t, "", schemas("register", "--yes", "orders-value", file)...).expect(t, exitFailed, "total is new")
	run(t, "", schemas("diff", "orders-value", "1", "2")...).expect(t, exitFailed, "no version 2")
	o := run(t, "", schemas("check", "orders-value", file, "-o", "json")...).expect(t, exitFailed)
	if !strings.Contains(o.stdout, `"objections":["version 1: total is new"]`) {
		t.Error(o.stdout)
	}
}

func TestAFileThatTheRegistryHasRewrittenDoesNotDiffer(t *testing.T) {
	t.Parallel()
	registry := new(registrytest.Editable).Start(t, registrytest.Schema{ID: 1, Subject: "ids", Version: 1, Text: `"long"`})
	path := filepath.Join(t.TempDir(), "id.avsc")
	if err := os.WriteFile(path, []byte(`{"type":"long"}`), 0o600); err != nil {
		t.Fatal(err)
	}
	run(t, "", "--registry", registry.URL, "schemas", "diff", "ids", "--file", path).expect(t, exitDone, "do not differ")
}

func TestAnAvroSchemaMayHaveComments(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "order.avsc")
	text := "/* Licence */\n" + `{"type":"record","name":"Order","doc":"a // b","fields":[]} // none yet`
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	o := run(t, "", "--registry", registrytest.Orders(t).URL, "schemas", "diff", "orders-value", "--file", path).expect(t, exitDone)
	if !strings.Contains(o.stdout, "a // b") {
		t.Error(o.stdout)
	}
}

func TestTheRegistryOfAReadOnlyClusterIsNotWritten(t *testing.T) {
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	registry, brokers := registrytest.Orders(t), simulate(t).Brokers[0]
	run(t, "", "clusters", "add", "prod", "-b", "prod.invalid:9092", "--registry", registry.URL, "--read-only").expect(t, exitDone)
	run(t, "", "clusters", "add", "staging", "-b", brokers).expect(t, exitDone)
	register := []string{"--registry", registry.URL + "/", "schemas", "register", "--yes", "orders-value", schemaFile(t, "total")}
	for _, flags := range [][]string{{"-c", "staging"}, {"-b", brokers}, {"-b", ""}} {
		if o := run(t, "", slices.Concat(flags, register)...).expect(t, exitFailed); !strings.Contains(o.stderr, "read-only cluster prod") {
			t.Errorf("%v: %s", flags, o.stderr)
		}
	}
	if n := len(registry.Schemas()); n != 4 {
		t.Errorf("the registry has %d schemas", n)
	}
}
