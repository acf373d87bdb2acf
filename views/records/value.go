package records

import (
	"strings"

	"github.com/charmbracelet/x/ansi"

	"kwhere/internal/serde"
	"kwhere/internal/serde/jsontext"
	"kwhere/internal/text/safetext"
	"kwhere/themes"
	"kwhere/ui"
)

// valueLines makes the lines of a value as they are asked for.
type valueLines struct {
	count int
	line  func(i int) ui.Text
}

func layOutValue(d serde.Decoded, hex bool, width int) valueLines {
	switch {
	case len(d.Raw) == 0:
		return valueLines{1, func(int) ui.Text { return decodedPreview(d, width) }}
	case hex || d.Kind == serde.Binary:
		data := d.Data // which differs from the raw bytes if they were inflated
		if hex {
			data = d.Raw
		}
		dump := serde.NewHexDump(data, width)
		return valueLines{dump.Len(), func(i int) ui.Text { return ui.Plain(dump.Line(i)) }}
	}
	type line struct {
		whole  string // one that fits, and is styled when it is drawn
		broken ui.Text
	}
	var lines []line
	style := ui.Plain
	if d.Kind == serde.JSON {
		style = highlightJSON
	}
	for text := range strings.SplitSeq(d.Indented(), "\n") {
		text = safetext.Line(text)
		if len(text) <= width { // no character is wider than it is long
			lines = append(lines, line{whole: text})
			continue
		}
		for _, part := range breakValueLine(text, d.Kind == serde.JSON, width) {
			lines = append(lines, line{broken: part})
		}
	}
	return valueLines{len(lines), func(i int) ui.Text { return ui.Cat(style(lines[i].whole), lines[i].broken) }}
}

var jsonRoles = [...]themes.Role{
	jsontext.Punctuation: themes.Dim, jsontext.Key: themes.Name, jsontext.String: themes.String, jsontext.Number: themes.Number,
	jsontext.Bool: themes.Literal, jsontext.Null: themes.Literal, jsontext.Invalid: themes.Plain,
}

// eachJSONPart passes on all of a line of JSON, which may be cut anywhere, in parts of one role.
func eachJSONPart(line string, visit func(themes.Role, string)) {
	at := 0
	for token := range jsontext.Tokens(line) {
		if token.Kind != jsontext.Invalid { // which may be part of a character
			visit(themes.Plain, line[at:token.Start])
			visit(jsonRoles[token.Kind], line[token.Start:token.End])
			at = token.End
		}
	}
	visit(themes.Plain, line[at:])
}

func highlightJSON(line string) (text ui.Text) {
	eachJSONPart(line, func(role themes.Role, part string) { text = append(text, ui.Styled(role, part)...) })
	return text
}

// breakValueLine breaks a sanitised line at the edge. Unlike [ui.Text.Wrap], it takes a megabyte in its stride.
func breakValueLine(line string, isJSON bool, width int) []ui.Text {
	lines, used := []ui.Text{nil}, 0
	add := func(role themes.Role, part string) {
		start := 0
		for at := 0; at < len(part); {
			size, cells := 1, 1
			if part[at] >= 0x80 || at+1 < len(part) && part[at+1] >= 0x80 {
				var cluster string
				cluster, cells = ansi.FirstGraphemeCluster(part[at:], ansi.GraphemeWidth)
				size = len(cluster)
			}
			if used+cells > width {
				last := len(lines) - 1
				lines[last] = append(lines[last], ui.Styled(role, part[start:at])...)
				lines, used, start = append(lines, nil), 0, at
			}
			at, used = at+size, used+cells
		}
		lines[len(lines)-1] = append(lines[len(lines)-1], ui.Styled(role, part[start:])...)
	}
	if isJSON {
		eachJSONPart(line, add)
	} else {
		add(themes.Plain, line)
	}
	return lines
}
