package records

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"strings"

	"kwhere/internal/records/outline"
	"kwhere/internal/serde"
	"kwhere/internal/serde/jsontext"
	"kwhere/internal/text/human"
	"kwhere/internal/text/safetext"
	"kwhere/internal/text/stacktrace"
	"kwhere/themes"
	"kwhere/ui"
	"kwhere/views/kit"
)

// part is a record's key, value or header, or else rows that are only to be read. It has one line unless it is JSON.
type part struct {
	fixed func(width int) []ui.Text

	label   string // empty for the value
	name    string // of a header, with its =
	path    func() string
	remark  string // stands after it
	value   serde.Decoded
	outline *outline.Outline
	dumped  bool
	// folds has the lines of text that the user folded or unfolded, and unfolded overrides how the others start.
	folds    map[int]bool
	unfolded bool
}

func newPart(label, path string, value serde.Decoded) *part {
	p := &part{label: label, path: func() string { return path }, value: value, folds: map[int]bool{}}
	if value.Kind == serde.JSON {
		p.outline = outline.New(value.Data)
	}
	return p
}

func (p *part) lines() int {
	if p.outline == nil {
		return 1
	}
	return p.outline.Len()
}

// readable replaces the escapes in a token of JSON that stand for letters, where the format allows that.
func (p *part) readable(token []byte) []byte {
	if bytes.IndexByte(token, '\\') < 0 {
		return token
	}
	return []byte(serde.Decoded{Kind: serde.JSON, Data: token, Format: p.value.Format}.Indented())
}

func (p *part) layOut(line, width int) *block {
	switch {
	case p.fixed != nil:
		return &block{fixed: p.fixed(width)}
	case p.dumped:
		const probe = 16 // a multiple of the bytes in any row
		dump, rows := serde.NewHexDump(p.value.Data, width), serde.NewHexDump(make([]byte, probe), width).Len()
		return &block{text: p.value.Data, to: len(p.value.Data), dump: &dump, dumpRow: probe / rows}
	}
	b := p.lead(line, width)
	body, role, trace := p.body(line)
	cause, isTrace := stacktrace.RootCause(trace)
	folded, chosen := p.folds[line]
	if !chosen {
		const maxRows = 3 // of a key or a header, which would push the value off the screen
		long := p.label != "" && (len(body) > maxRows*width || bytes.Count(body, []byte{'\n'}) >= maxRows)
		folded = !p.unfolded && (long || isTrace && (p.label != "" || p.outline != nil))
	}
	preview := serde.Decoded{Kind: serde.Text, Data: body, Format: p.value.Format}
	room := max(width-ui.Plain(string(b.text)).Width()-len(p.remark)-1, 8)
	switch {
	case p.outline != nil && p.outline.Opens(line):
		b.foldable, b.folded = true, p.outline.Folded(line)
		if b.folded {
			preview.Kind, preview.Data = serde.JSON, p.outline.Value(line)
			eachJSONPart(preview.Preview(room), b.add)
		} else {
			b.addBytes(role, body)
		}
	case isTrace && folded:
		b.foldable, b.folded = true, true
		addCause(b, cause, width)
	case isTrace:
		b.add(role, traceLines(trace))
	case folded:
		b.foldable, b.folded = true, true
		b.add(role, preview.Preview(room))
	default:
		b.addBytes(role, body)
	}
	p.finish(b, line, width)
	return b
}

// lead starts a line's block with what stands before its value.
func (p *part) lead(line, width int) *block {
	b := new(block)
	if p.label != "" {
		b.hang = labelWidth
		if line == 0 {
			b.add(themes.Dim, fmt.Sprintf("%-*s", labelWidth, p.label))
		} else {
			b.add(themes.Plain, strings.Repeat(" ", labelWidth))
		}
	}
	b.from = len(b.text)
	b.add(themes.Name, p.name)
	if p.outline != nil {
		l := p.outline.Line(line)
		indent := min(2*l.Depth, width/2)
		b.add(themes.Plain, strings.Repeat(" ", indent))
		b.from, b.hang = len(b.text), b.hang+indent+2
		if l.Key != nil {
			b.addBytes(themes.Name, p.readable(l.Key))
			b.add(themes.Dim, ": ")
		}
	}
	return b
}

func (p *part) finish(b *block, line, width int) {
	b.to = len(b.text)
	if p.outline != nil {
		last := line
		if b.folded {
			last = p.outline.Last(line)
		}
		if p.outline.Line(last).Comma {
			b.add(themes.Dim, ",")
		}
	}
	if line == 0 {
		b.add(themes.Dim, p.remark)
	}
	b.wrap(width)
	b.foldable = b.foldable || b.rows() > 1
}

// body is a line's value as it shows unfolded. If that is text of several lines, it also comes without any escapes.
func (p *part) body(line int) (body []byte, role themes.Role, lines string) {
	switch {
	case len(p.value.Data) == 0:
		return []byte(p.value.Preview(len("<empty>"))), themes.Dim, ""
	case p.value.Kind == serde.Binary:
		return fmt.Appendf(nil, "% x", p.value.Data), themes.Number, ""
	case p.outline == nil && bytes.IndexByte(p.value.Data, '\n') >= 0:
		return p.value.Data, themes.Plain, string(p.value.Data)
	case p.outline == nil:
		return p.value.Data, themes.Plain, ""
	}
	body = p.outline.Line(line).Text
	for token := range jsontext.Tokens(body) {
		role = kit.JSONRoles[token.Kind]
	}
	if bytes.Contains(body, []byte(`\n`)) {
		lines = jsontext.Value{Raw: body}.Text()
	}
	return p.readable(body), role, lines
}

func traceLines(trace string) string {
	return strings.NewReplacer("\r\n", "\n", "\t", "  ").Replace(strings.TrimRight(trace, "\r\n"))
}

// addCause stands for a whole stack trace.
func addCause(b *block, cause stacktrace.Cause, width int) {
	clip := func(text string, width int) string {
		return serde.Decoded{Kind: serde.Text, Data: []byte(text)}.Preview(width)
	}
	b.add(themes.Bad, clip(cause.String(), 2*width))
	count := "trace of " + human.Plural(cause.Lines, "line")
	if cause.Frame != "" {
		room := max(width-b.hang-len(count)-len("at  · ,"), 20)
		count = "at " + kit.PathEnd(cause.Frame, room).String() + " · " + count
	}
	b.add(themes.Dim, "\n"+count)
}

// searched appends the text of a line that a search looks at. It is what the line's block has when it is unfolded,
// but much cheaper to make.
func (p *part) searched(out []byte, line int) []byte {
	var text []byte
	var trace string
	switch {
	case p.fixed != nil:
		return out
	case p.dumped:
		return append(out, p.value.Data...)
	case p.outline == nil:
		out = append(out, p.name...)
		text, _, trace = p.body(line)
	default:
		l := p.outline.Line(line)
		if l.Key != nil {
			out = append(append(out, p.readable(l.Key)...), ": "...)
		}
		text = l.Text
		if bytes.IndexByte(text, '\\') >= 0 {
			text, _, trace = p.body(line)
		}
	}
	if _, isTrace := stacktrace.RootCause(trace); isTrace {
		return append(out, traceLines(trace)...)
	}
	return append(out, text...)
}

// field is what the cursor is on.
type field struct {
	// text is a string without its quotes and escapes, bytes in hex, and any other value as it is written.
	text string
	// single reports one string or number, as opposed to null, bytes, an object or an array.
	single bool
}

func (p *part) field(line int) field {
	switch {
	case p.dumped:
		return field{text: hex.EncodeToString(p.value.Data)}
	case p.outline == nil:
		return field{p.value.String(), p.value.Kind == serde.Text}
	}
	value := jsontext.Value{Raw: p.outline.Value(line)}
	return field{value.Text(), value.Type() == "string" || value.Type() == "number"}
}

// pathOf is empty for what jq cannot reach.
func (p *part) pathOf(line int) string {
	switch {
	case p.fixed != nil:
		return ""
	case p.outline == nil || p.outline.First(line) == 0:
		return p.path()
	case p.value.Err != nil && !p.value.Converted: // jq gets such a value as a string
		return ""
	}
	path, _ := p.outline.Path(p.path(), line)
	return path
}

func headerPart(name string, path func() string, value serde.Decoded) *part {
	if value.Kind == serde.JSON { // to jq, a header is a string
		value.Kind = serde.Text
	}
	p := newPart("header", "", value)
	p.name, p.path = safetext.Line(name)+"=", path
	return p
}
