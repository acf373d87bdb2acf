package output

import (
	"bytes"
	"io"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"kwhere/internal/text/safetext"
)

// maxColumnWidth keeps one huge cell from padding every other row. Such a cell pushes only its own row along.
const maxColumnWidth = 256

// table aligns columns. It looks ahead by a window of rows, so a stream takes
// bounded memory; a column only ever widens.
type table struct {
	out     io.Writer
	columns []column
	widths  []int
	waiting [][]tableCell
	window  int
	added   int // the header included
	line    []byte
}

type tableCell struct {
	text  string
	width int
}

func newTable(out io.Writer, columns []column) *table {
	t := &table{out: out, columns: columns, widths: make([]int, len(columns)), window: 1000}
	header := make([]string, len(columns))
	for i, c := range columns {
		header[i] = strings.ToUpper(strings.ReplaceAll(c.name, "_", "-"))
		if c.field == nil { // the user named it, perhaps by a path in which case matters
			header[i] = c.name
		}
	}
	_ = t.add(header) // one row never fills the window
	return t
}

func (t *table) add(cells []string) error {
	row := make([]tableCell, len(cells))
	for i, text := range cells {
		row[i] = newTableCell(text, t.padded(i))
		if row[i].width <= maxColumnWidth {
			t.widths[i] = max(t.widths[i], row[i].width)
		}
	}
	t.added++
	t.waiting = append(t.waiting, row)
	if len(t.waiting) > t.window {
		return t.flush()
	}
	return nil
}

// padded is false for text in the last column, whose width does not matter.
func (t *table) padded(i int) bool { return i < len(t.columns)-1 || t.columns[i].numeric }

func newTableCell(text string, measure bool) tableCell {
	if printableASCII(text) {
		return tableCell{text, len(text)}
	}
	cell := tableCell{text: safetext.Line(text)}
	if measure {
		cell.width = ansi.StringWidth(cell.text)
	}
	return cell
}

func printableASCII(text string) bool {
	for i := range len(text) {
		if text[i] < ' ' || text[i] > '~' {
			return false
		}
	}
	return true
}

// flush writes the waiting rows, with numbers aligned to the right.
func (t *table) flush() error {
	for _, row := range t.waiting {
		line := t.line[:0]
		for i, cell := range row {
			switch padding := max(t.widths[i]-cell.width, 0); {
			case t.columns[i].numeric:
				line = appendSpaces(append(appendSpaces(line, padding), cell.text...), 2)
			case t.padded(i):
				line = appendSpaces(append(line, cell.text...), padding+2)
			default:
				line = append(line, cell.text...)
			}
		}
		t.line = append(bytes.TrimRight(line, " "), '\n')
		if _, err := t.out.Write(t.line); err != nil {
			return err
		}
	}
	t.waiting = t.waiting[:0]
	return nil
}

func appendSpaces(line []byte, n int) []byte {
	for range n {
		line = append(line, ' ')
	}
	return line
}
