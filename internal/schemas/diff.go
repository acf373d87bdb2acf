package schemas

import (
	"bytes"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"kwhere/internal/diff"
	"kwhere/internal/serde/registry"
	"kwhere/internal/text/lazyregexp"
)

// Readable returns a schema's text, indented if it is JSON.
func Readable(v registry.Version) string {
	var out bytes.Buffer
	if json.Indent(&out, []byte(v.Text), "", "  ") != nil {
		return strings.TrimRight(v.Text, "\r\n")
	}
	return strings.TrimSpace(out.String())
}

// Diff compares two versions: Avro and JSON Schema by member, and Protobuf by line. Avro's fields go by their names.
func Diff(before, after registry.Version) (changes []diff.Change) {
	old, next := []byte(before.Text), []byte(after.Text)
	if json.Valid(old) && json.Valid(next) {
		for change := range diff.JSON(".", old, next) {
			within := next
			if change.Kind == diff.Removed {
				within = old
			}
			change.Path = withNames(change.Path, within)
			changes = append(changes, change)
		}
	} else {
		lines := func(v registry.Version) []byte { return []byte(strings.ReplaceAll(Readable(v), "\r\n", "\n") + "\n") }
		changes = slices.Collect(diff.Text("schema", lines(before), lines(after)))
	}
	rest := func(v registry.Version) []byte {
		text, _ := json.Marshal(struct { // strings and numbers cannot fail
			Type       registry.Language `json:"schemaType"`
			References []registry.Import `json:"references"`
		}{v.Language, append([]registry.Import{}, v.Imports...)})
		return text
	}
	return slices.AppendSeq(changes, diff.JSON(".", rest(before), rest(after)))
}

var pathStep = lazyregexp.New(`^(?:\.(\w+)|\.?\[(\d+)\])`)

// withNames turns .fields[3].type into .fields[zip].type, for as far as the path has only plain steps.
func withNames(path string, node json.RawMessage) (named string) {
	for step := pathStep.FindStringSubmatch(path); step != nil; step = pathStep.FindStringSubmatch(path) {
		var members map[string]json.RawMessage
		var items []json.RawMessage
		var item struct{ Name string }
		shown := step[0]
		if index, err := strconv.Atoi(step[2]); err == nil && json.Unmarshal(node, &items) == nil && index < len(items) {
			node = items[index]
			if json.Unmarshal(node, &item) == nil && item.Name != "" {
				shown = strings.Replace(shown, step[2], item.Name, 1)
			}
		} else if json.Unmarshal(node, &members) == nil {
			node = members[step[1]]
		}
		named, path = named+shown, path[len(step[0]):]
	}
	return named + path
}
