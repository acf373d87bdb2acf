package cli

import (
	"io"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"kwhere/internal/safetext"
)

// table aligns columns. It looks ahead by a window of rows, so a stream takes
// bounded memory; a column only ever widens.
type table struct {
	out     io.Writer
	columns []column
	widths  []int
	waiting [][]string
	window  int
}

func newTable(out io.Writer, columns []column) *table {
	t := &table{out: out, columns: columns, widths: make([]int, len(columns)), window: 1000}
	header := make([]string, len(columns))
	for i, c := range columns {
		header[i] = strings.ToUpper(strings.ReplaceAll(c.name, "_", "-"))
	}
	_ = t.add(header) // one row never fills the window
	return t
}

func (t *table) add(cells []string) error {
	for i := range cells {
		cells[i] = safetext.Line(cells[i])
		t.widths[i] = max(t.widths[i], ansi.StringWidth(cells[i]))
	}
	if t.waiting = append(t.waiting, cells); len(t.waiting) > t.window {
		return t.flush()
	}
	return nil
}

func (t *table) flush() error {
	for _, cells := range t.waiting {
		var line strings.Builder
		for i, cell := range cells {
			padding := strings.Repeat(" ", t.widths[i]-ansi.StringWidth(cell))
			switch {
			case t.columns[i].numeric:
				line.WriteString(padding + cell + "  ")
			case i == len(cells)-1:
				line.WriteString(cell + "  ")
			default:
				line.WriteString(cell + padding + "  ")
			}
		}
		if _, err := io.WriteString(t.out, strings.TrimRight(line.String(), " ")+"\n"); err != nil {
			return err
		}
	}
	t.waiting = t.waiting[:0]
	return nil
}
