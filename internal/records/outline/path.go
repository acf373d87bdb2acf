package outline

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"kwhere/internal/serde/filter"
	"kwhere/internal/serde/jsontext"
	"kwhere/kafka/record"
)

// MemberPath is [filter.MemberPath] for a parent that may be a whole document, whose path is ".".
func MemberPath(parent, name string) string {
	return filter.MemberPath(strings.TrimSuffix(parent, "."), name)
}

// ElementPath is the jq path of an array's element.
func ElementPath(parent string, index int) string { return fmt.Sprintf("%s[%d]", parent, index) }

// HeaderPath is a jq expression for the value of a record's header. It goes by name, so it holds for other records too.
func HeaderPath(headers []record.Header, index int) string {
	name := headers[index].Key
	if !utf8.ValidString(name) {
		return ElementPath(".headers", index) + ".value"
	}
	before, all := 0, 0
	for i, h := range headers {
		if h.Key == name {
			all++
			if i < index {
				before++
			}
		}
	}
	return NamedHeaderPath(name, before, all > 1)
}

// NamedHeaderPath is [HeaderPath] for the nth header, from 0, of a name that may be repeated.
func NamedHeaderPath(name string, nth int, repeated bool) string {
	named := fmt.Sprintf(".headers[] | select(.key == %s)", jsontext.AppendString(nil, strings.ToValidUTF8(name, "\uFFFD")))
	if repeated {
		return fmt.Sprintf("[%s][%d].value", named, nth)
	}
	return named + ".value"
}

// ShortPath is a path as a title or a summary has it: without .value before it, and a header by its name.
func ShortPath(path string) string {
	if rest, ok := strings.CutPrefix(path, ".value"); ok && rest != "" && (rest[0] == '.' || rest[0] == '[') {
		return rest
	}
	rest, ok := strings.CutPrefix(strings.TrimPrefix(path, "["), `.headers[] | select(.key == "`)
	end := strings.LastIndex(rest, `")`)
	if !ok || end <= 0 || !strings.HasSuffix(rest, ".value") {
		return path
	}
	return rest[:end] + strings.TrimPrefix(strings.TrimSuffix(rest[end+len(`")`):], ".value"), "]")
}
