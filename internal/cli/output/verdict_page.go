package output

import (
	"cmp"
	"io"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"kwhere/internal/explain/evidence"
	"kwhere/internal/text/safetext"
)

// VerdictPage lays out a verdict and its evidence for a person to read.
type VerdictPage struct {
	out   io.Writer
	text  strings.Builder
	width int
	// wraps is false for a pipe, where a statement stays on one line for grep.
	wraps bool
}

// NewVerdictPage starts a page with its verdict. Nothing is written before Print.
func NewVerdictPage(out io.Writer, verdict evidence.Line) *VerdictPage {
	const maxWidth = 100
	width := TerminalWidth(out)
	p := &VerdictPage{out: out, width: min(cmp.Or(width, maxWidth), maxWidth), wraps: width > 0}
	p.addHanging("", verdict.Text)
	return p
}

// addHanging adds a labelled paragraph, whose further lines are indented past the label.
func (p *VerdictPage) addHanging(label, text string) {
	text = safetext.Line(text)
	if indent := ansi.StringWidth(label); p.wraps && p.width > 2*indent {
		text = strings.ReplaceAll(WrapAtSpaces(text, p.width-indent), "\n", "\n"+strings.Repeat(" ", indent))
	}
	p.text.WriteString(label + text + "\n")
}

// AddLines adds labelled lines of evidence, and marks warnings with "!".
func (p *VerdictPage) AddLines(lines []evidence.Line) {
	if len(lines) > 0 {
		p.text.WriteByte('\n')
	}
	width := evidence.LabelWidth(lines)
	for _, line := range lines {
		label, text := "  ", evidence.Facts(line.Text, line.Aside)
		if line.Tone == evidence.Warning {
			label = "! "
		}
		label += line.Label + strings.Repeat(" ", width-len(line.Label))
		if line.Clip {
			text = ansi.Truncate(safetext.Line(text), p.width-len(label), "…")
		}
		p.addHanging(label, text)
	}
}

// AddTable adds a table, unless it has no rows.
func (p *VerdictPage) AddTable(t evidence.Table) {
	if len(t.Rows) == 0 {
		return
	}
	p.text.WriteByte('\n')
	if t.Title != "" {
		p.addHanging("", evidence.Facts(strings.ToUpper(t.Title[:1])+t.Title[1:], t.Remark))
	}
	columns := []column{{}} // an empty one indents the others
	for _, c := range t.Columns {
		columns = append(columns, column{name: c.Title, numeric: c.Numeric})
	}
	aligned := newTable(&p.text, columns)
	aligned.window = len(t.Rows) + 1
	for _, row := range t.Rows {
		_ = aligned.add(append([]string{""}, row...)) // a strings.Builder does not fail
	}
	_ = aligned.flush()
}

// AddLimits adds the sentences about what could not be known.
func (p *VerdictPage) AddLimits(limits []string) {
	if len(limits) > 0 {
		p.text.WriteByte('\n')
	}
	for _, limit := range limits {
		p.addHanging("", limit)
	}
}

// Print writes the page.
func (p *VerdictPage) Print() error {
	_, err := io.WriteString(p.out, p.text.String())
	return WriteError(err)
}
