package cli

import (
	"cmp"
	"io"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"kwhere/internal/explain/evidence"
	"kwhere/internal/text/safetext"
)

// verdictPage lays out a verdict and its evidence for a person to read.
type verdictPage struct {
	text  strings.Builder
	width int
	// wraps is false for a pipe, where a statement stays on one line for grep.
	wraps bool
}

func newVerdictPage(e *env, verdict evidence.Line) *verdictPage {
	const widest = 100
	width := terminalWidth(e.Out)
	p := &verdictPage{width: min(cmp.Or(width, widest), widest), wraps: width > 0}
	p.hang("", verdict.Text)
	return p
}

func (p *verdictPage) hang(label, text string) {
	text = safetext.Line(text)
	if indent := ansi.StringWidth(label); p.wraps && p.width > 2*indent {
		text = strings.ReplaceAll(wrapAtSpaces(text, p.width-indent), "\n", "\n"+strings.Repeat(" ", indent))
	}
	p.text.WriteString(label + text + "\n")
}

func (p *verdictPage) lines(lines []evidence.Line) {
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
		p.hang(label, text)
	}
}

func (p *verdictPage) table(t evidence.Table) {
	if len(t.Rows) == 0 {
		return
	}
	p.text.WriteByte('\n')
	if t.Title != "" {
		p.hang("", evidence.Facts(strings.ToUpper(t.Title[:1])+t.Title[1:], t.Remark))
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

// limits says what could not be known.
func (p *verdictPage) limits(limits []string) {
	if len(limits) > 0 {
		p.text.WriteByte('\n')
	}
	for _, limit := range limits {
		p.hang("", limit)
	}
}

func (p *verdictPage) print(e *env) error {
	_, err := io.WriteString(e.Out, p.text.String())
	return outputError(err)
}
