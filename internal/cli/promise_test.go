package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"kwhere/internal/serde"
	"kwhere/kafka/record"
)

const promiseFiles = "testdata/promised*.txt"

// rowTypes has the rows that commands print through [printer]. Those that they write by hand are in printedByHand.
var rowTypes = map[string][]any{
	"acls": {aclRow{}}, "acls add": {stepRow{}}, "acls delete": {stepRow{}}, "acls check": {verdictRow{}},
	"audit": {auditRow{}}, "brokers": {brokerRow{}}, "clusters": {clusterRow{}}, "demo": {demoRow{}}, "doctor": {checkRow{}},
	"groups": {groupRow{}}, "groups reset": {commitRow{}}, "groups delete": {commitRow{}},
	"log batches": {logBatchRow{}}, "log index": {logIndexRow{}}, "log verify": {logFindingRow{}},
	"log partitions": {logPartitionRow{}}, "log segments": {logSegmentRow{}},
	"owners": {watchedOwnerRow{}}, "partitions": {partitionRow{}}, "produce": {batchReportRow{}}, "rebalances": {rebalanceRow{}},
	"route": {routeRow{}}, "trace": {traceRow{}}, "zk ls": {znodeRow{}}, "zk get": {textZnodeRow{}, binaryZnodeRow{}},
	"topics": {topicRow{}}, "topics config": {topicConfigRow{}, stepRow{}}, "topics reassign": {replicaMoveRow{}, stepRow{}},
	"topics create": {stepRow{}}, "topics grow": {stepRow{}}, "topics delete": {stepRow{}}, "topics purge": {stepRow{}}, "topics elect": {stepRow{}},
}

// printedByHand returns JSON lines that have every field between them.
func printedByHand(t *testing.T) map[string]string {
	decoded := &serde.Decoded{Kind: serde.Text, Format: "long", Converted: true, Err: errors.New("why")}
	records := func(segment, marker string) (lines string) {
		for _, data := range [][]byte{[]byte("text"), {0xff}} {
			lines += printedAs(t, jsonFormat, printedRecord{
				Record: &record.Record{Key: data, Value: data, Headers: []record.Header{{Key: "h", Value: data}}},
				topic:  "t", transaction: "aborted", marker: marker, decodedKey: decoded, decodedValue: decoded, segment: segment,
				deleted: segment != "",
			})
		}
		return lines
	}
	var fates strings.Builder
	w := fateWriter{lineBuffer: lineBuffer{out: &fates}, format: jsonFormat}
	if err := errors.Join(w.add(&recordFate{err: errors.New("why")}), w.flush()); err != nil {
		t.Fatal(err)
	}
	return map[string]string{
		"consume": records("", "commit"), "log dump": records("0.log", ""), "produce": fates.String(),
		"log find": runLog(t, "find", recordedLogs+"/txn-0", "--offset", "60").expect(t, exitDone).stdout +
			runLog(t, "find", retainedLog(t, "180"), "--offset", "175").expect(t, exitDone).stdout,
	}
}

// fieldsOfType returns lines such as "groups[].passed bool".
func fieldsOfType(path string, typ reflect.Type) (fields []string) {
	switch kind := typ.Kind(); {
	case kind == reflect.Pointer:
		return fieldsOfType(path, typ.Elem())
	case kind == reflect.String, typ == reflect.TypeFor[keyText]():
		return []string{path + " string"}
	case kind == reflect.Bool:
		return []string{path + " bool"}
	case kind == reflect.Slice:
		return fieldsOfType(path+"[]", typ.Elem())
	case kind == reflect.Map:
		return fieldsOfType(path+".*", typ.Elem())
	case kind != reflect.Struct:
		return []string{path + " number"}
	}
	for _, c := range columnsOf(typ, false) {
		fields = append(fields, fieldsOfType(path+"."+c.name, typ.FieldByIndex(c.field).Type)...)
	}
	return fields
}

// fieldsOfJSON is fieldsOfType for a decoded line. A null tells nothing.
func fieldsOfJSON(path string, value any) (fields []string) {
	if strings.HasSuffix(path, "_decoded") {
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
	root, byHand := newRoot(&env{}), printedByHand(t)
	root.InitDefaultHelpFlag()
	root.InitDefaultVersionFlag()
	for _, cmd := range allCommands(root) {
		name := strings.TrimPrefix(cmd.CommandPath(), "kwhere ")
		facts := []string{"exists"}
		cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) { facts = append(facts, describeFlag(flag)...) })
		for _, row := range rowTypes[name] {
			facts = append(facts, fieldsOfType("", reflect.TypeOf(row))...)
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
	files, err := filepath.Glob(promiseFiles)
	if err != nil {
		t.Fatal(err)
	}
	var promised string
	for _, file := range files {
		promised += readDoc(t, file)
	}
	for line := range strings.Lines(promised) {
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
		t.Errorf("if these are meant to last, add them to %s:\n%s", promiseFiles, strings.Join(present, "\n"))
	}
}
