package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"kwhere/internal/cli/output"
	"kwhere/internal/serde"
	"kwhere/kafka/record"
)

const promiseFile = "testdata/promised.txt"

// printedByHand covers the JSON that is written without a row type, for speed. Its lines have every field between them.
func printedByHand(t *testing.T) map[string]string {
	decoded := &serde.Decoded{Kind: serde.Text, Format: "long", Converted: true, Err: errors.New("why")}
	var letter []record.Header
	for _, name := range []string{"topic", "partition", "offset", "group", "message"} {
		letter = append(letter, record.Header{Key: "__dlq.errors." + name, Value: []byte("1")})
	}
	records := func(segment, marker string) string {
		var lines strings.Builder
		p := output.NewRecordPrinter(&lines, output.JSON)
		for _, data := range [][]byte{[]byte("text"), {0xff}} {
			r := output.Record{
				Record: &record.Record{Key: data, Value: data, Headers: append(letter, record.Header{Key: "h", Value: data})},
				Topic:  "t", Transaction: "aborted", Marker: marker, DecodedKey: decoded, DecodedValue: decoded, Segment: segment,
				Deleted: segment != "", Fields: []output.Field{{Name: "name", Err: errors.New("why")}},
			}
			if err := errors.Join(p.Print(&r), p.Flush()); err != nil {
				t.Fatal(err)
			}
		}
		return lines.String()
	}
	var results strings.Builder
	w := output.NewResultWriter(&results, output.JSON)
	if err := errors.Join(w.Add(&output.ProduceResult{Err: errors.New("why")}), w.Flush()); err != nil {
		t.Fatal(err)
	}
	return map[string]string{
		"consume": records("", "commit"), "log dump": records("0.log", ""), "produce": results.String(),
		"log find": runLog(t, "find", recordedLogs+"/txn-0", "--offset", "60").expect(t, exitDone).stdout +
			runLog(t, "find", retainedLog(t, "180"), "--offset", "175").expect(t, exitDone).stdout,
	}
}

// fieldsOfType returns lines such as "groups[].passed bool".
func fieldsOfType(path string, typ reflect.Type) (fields []string) {
	switch kind := typ.Kind(); {
	case kind == reflect.Pointer:
		return fieldsOfType(path, typ.Elem())
	case typ == reflect.TypeFor[json.Number]():
		return []string{path + " number"}
	case kind == reflect.String, typ == reflect.TypeFor[output.KeyText]():
		return []string{path + " string"}
	case typ == reflect.TypeFor[jsonText](), typ == reflect.TypeFor[groupValue]():
		return []string{path + " any"}
	case kind == reflect.Bool:
		return []string{path + " bool"}
	case kind == reflect.Slice:
		return fieldsOfType(path+"[]", typ.Elem())
	case kind == reflect.Map:
		return fieldsOfType(path+".*", typ.Elem())
	case kind != reflect.Struct:
		return []string{path + " number"}
	}
	for name, field := range output.Fields(typ) {
		fields = append(fields, fieldsOfType(path+"."+name, field)...)
	}
	return fields
}

// fieldsOfJSON is fieldsOfType for a decoded line. A null tells nothing.
func fieldsOfJSON(path string, value any) (fields []string) {
	if strings.HasSuffix(path, "_decoded") || path == ".fields" {
		return []string{path + " any"}
	}
	switch value := value.(type) {
	case map[string]any:
		for name, field := range value {
			fields = append(fields, fieldsOfJSON(path+"."+name, field)...)
		}
	case []any:
		for _, item := range value {
			fields = append(fields, fieldsOfJSON(path+"[]", item)...)
		}
	case nil:
	default:
		fields = fieldsOfType(path, reflect.TypeOf(value))
	}
	return fields
}

func describeFlag(flag *pflag.Flag) (lines []string) {
	takes := " VALUE"
	if flag.NoOptDefVal != "" {
		takes = ""
	}
	if flag.Shorthand != "" {
		lines = append(lines, "-"+flag.Shorthand+" is --"+flag.Name)
	}
	for alias, name := range flagAliases {
		if name == flag.Name {
			lines = append(lines, "--"+alias+" is --"+name)
		}
	}
	return append(lines, "--"+flag.Name+takes)
}

func describeCommandLine(t *testing.T) []string {
	lines := []string{fmt.Sprintf("kwhere: exits %d done, %d failed, %d usage, %d partial", exitDone, exitFailed, exitUsage, exitPartial)}
	e := &env{}
	root, byHand := newRoot(e), printedByHand(t)
	root.InitDefaultHelpFlag()
	root.InitDefaultVersionFlag()
	for _, cmd := range allCommands(root) {
		name := strings.TrimPrefix(cmd.CommandPath(), "kwhere ")
		facts := []string{"exists"}
		cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) { facts = append(facts, describeFlag(flag)...) })
		for _, declared := range e.rowTypes {
			if declared.cmd == cmd {
				facts = append(facts, fieldsOfType("", declared.row)...)
			}
		}
		for line := range strings.Lines(byHand[name]) {
			var row any
			if err := json.Unmarshal([]byte(line), &row); err != nil {
				t.Fatal(err)
			}
			facts = append(facts, fieldsOfJSON("", row)...)
		}
		for _, fact := range facts {
			lines = append(lines, name+": "+fact)
		}
	}
	slices.Sort(lines)
	return slices.Compact(lines)
}

func TestTheCommandLineKeepsItsPromise(t *testing.T) {
	present := describeCommandLine(t)
	for line := range strings.Lines(readDoc(t, promiseFile)) {
		line = strings.TrimSpace(line)
		if line == "" || line[0] == '#' {
			continue
		}
		if i := slices.Index(present, line); i >= 0 {
			present = slices.Delete(present, i, i+1)
		} else {
			t.Errorf("scripts rely on this, and it is gone: %s", line)
		}
	}
	if len(present) > 0 {
		t.Errorf("if these are meant to last, add them to %s:\n%s", promiseFile, strings.Join(present, "\n"))
	}
}
