package records

import (
	"kwhere/internal/serde/jsontext"
	"kwhere/themes"
	"kwhere/ui"
	"kwhere/views/kit"
)

// eachJSONPart passes on all of a line of JSON, which may be cut anywhere, in parts of one role.
func eachJSONPart(line string, visit func(themes.Role, string)) {
	at := 0
	for token := range jsontext.Tokens(line) {
		if token.Kind != jsontext.Invalid { // which may be part of a character
			visit(themes.Plain, line[at:token.Start])
			visit(kit.JSONRoles[token.Kind], line[token.Start:token.End])
			at = token.End
		}
	}
	visit(themes.Plain, line[at:])
}

func highlightJSON(line string) (text ui.Text) {
	eachJSONPart(line, func(role themes.Role, part string) { text = append(text, ui.Styled(role, part)...) })
	return text
}
