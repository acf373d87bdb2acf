package ui

import (
	"encoding/csv"
	"slices"
	"strings"

	"kwhere/internal/text/human"
	"kwhere/internal/text/lazyregexp"
	"kwhere/internal/text/safetext"
)

// Unread is the cell of a value that has not been read yet.
const Unread = "·"

// Commander is an [App] that has a command line.
type Commander interface {
	// CommandLine completes a [Table.Command] for a shell. It holds no secret, and the note says what it lacks.
	CommandLine(arguments []string) (line, note string)
}

func (t *Table[R]) copyActions(shell *Shell) []Action {
	actions := []Action{
		{Keys: []string{"y"}, Label: "copy", Help: "copy the row, or the marked rows", Run: func() { t.copy(shell) }, Quiet: true},
	}
	if t.Name != nil {
		actions = append(actions, Action{Keys: []string{"Y"}, Label: "copy name", Help: "copy only the name", Quiet: true, Run: func() {
			copyEach(shell, t.chosen(), t.Name)
		}})
	}
	return append(actions, t.ExportAction(shell))
}

// ExportAction is one of [Table.Actions], for a screen that has its own keys in place of those.
func (t *Table[R]) ExportAction(shell *Shell) Action {
	return Action{
		Keys: []string{"ctrl+e"}, Label: "export", Help: "copy or save the table, or the command that prints it",
		Run: func() { t.askToExport(shell) }, Quiet: true,
	}
}

// chosen returns the marked rows, or else the selected one.
func (t *Table[R]) chosen() []R {
	rows := t.Marked()
	if row, ok := t.Selected(); ok && len(rows) == 0 {
		return []R{row}
	}
	return rows
}

func (t *Table[R]) copy(shell *Shell) {
	switch rows := t.chosen(); {
	case t.Copy != nil:
		copyEach(shell, rows, t.Copy)
	case len(rows) > 0:
		t.sheetOf(rows).copyText(shell)
	}
}

func copyEach[R any](shell *Shell, rows []R, text func(R) string) {
	lines := make([]string, len(rows))
	for i, row := range rows {
		lines[i] = text(row)
	}
	if len(lines) > 0 {
		shell.Copy(strings.Join(lines, "\n"))
	}
}

func (t *Table[R]) askToExport(shell *Shell) {
	rows := t.Marked()
	what := human.Plural(len(rows), "marked row")
	if len(rows) == 0 {
		for _, i := range t.shown {
			rows = append(rows, t.all[i])
		}
		what = human.Plural(len(rows), "row")
	}
	if len(rows) < len(t.all) {
		what += " of " + human.Count(len(t.all))
	}
	table := t.sheetOf(rows)
	dialog := &Dialog{Title: "Export", Width: 74, Body: []Text{Plain(what + ", as the list holds them now, with every column.")}}
	for _, caveat := range table.caveats {
		dialog.Body = append(dialog.Body, Warning(caveat))
	}
	choose := func(key, label string, run func()) {
		dialog.Choices = append(dialog.Choices, Action{Keys: []string{key}, Label: label, Run: run})
	}
	choose("y", "copy", func() { table.copyText(shell) })
	choose("v", "copy CSV", func() { shell.copyAs(table.csv(), what+" as CSV") })
	choose("s", "save", func() {
		shell.AskToSave(fileName(shell.Top().Title())+".csv", func(path string) []byte {
			if strings.HasSuffix(strings.ToLower(path), ".csv") {
				return []byte(table.csv())
			}
			return []byte(table.text())
		})
	})
	if commander, ok := shell.app.(Commander); ok && t.Command != nil {
		line, note := commander.CommandLine(t.Command())
		dialog.Body = append(dialog.Body, nil, Dim("The command reads it afresh; -o csv gives exact figures:"), Strong(line))
		if note != "" {
			dialog.Body = append(dialog.Body, Warning(note))
		}
		choose("c", "copy command", func() { shell.copyAs(line, "the command") })
		choose("S", "save command", func() {
			shell.AskToSave(fileName(shell.Top().Title())+".sh", func(string) []byte { return []byte(line + "\n") })
		})
	}
	shell.Ask(dialog)
}

var notInFileNames = lazyregexp.New(`^[^\pL\pN]+|[^\pL\pN._-]+`)

func fileName(title string) string {
	return "kwhere-" + strings.Trim(notInFileNames.ReplaceAllString(title, "-"), "-")
}

// sheet is a table as it leaves the program. The first row has the titles.
type sheet struct {
	rows    [][]string
	numeric []bool
	caveats []string
}

// sheetOf has every column, also those that the screen has no room for, but none that is empty or only a drawing.
func (t *Table[R]) sheetOf(rows []R) sheet {
	s, unread := sheet{rows: make([][]string, 1+len(rows))}, 0
	for _, column := range t.Columns {
		cells := make([]string, len(rows))
		for i, row := range rows {
			cells[i] = column.exported(row)
			if cells[i] == Unread {
				unread++
			}
		}
		if len(rows) > 0 && !slices.ContainsFunc(cells, func(cell string) bool { return cell != "" }) {
			continue
		}
		s.numeric = append(s.numeric, column.Numeric)
		for i, cell := range slices.Insert(cells, 0, column.Title) {
			s.rows[i] = append(s.rows[i], cell)
		}
	}
	if t.Caveats != nil {
		const unwrapped = 1 << 16
		for _, line := range t.Caveats(unwrapped) {
			s.caveats = append(s.caveats, strings.TrimSpace(line.String()))
		}
	}
	if unread > 0 {
		s.caveats = append(s.caveats, "! not read yet, and shown as "+Unread+": "+human.Plural(unread, "cell"))
	}
	return s
}

func (c Column[R]) exported(row R) string {
	if c.Export != nil {
		return c.Export(row)
	}
	return strings.Trim(c.Cell(row).String(), " ▁▂▃▄▅▆▇█")
}

func (s sheet) copyText(shell *Shell) { shell.copyAs(s.text(), human.Plural(len(s.rows)-1, "row")) }

// text is aligned, for a ticket or a chat. It ends with the caveats.
func (s sheet) text() string {
	const maxPadded = 120 // one huge cell must not pad all the others
	widths := make([]int, len(s.numeric))
	for _, row := range s.rows {
		for i, cell := range row {
			widths[i] = max(widths[i], min(Plain(cell).Width(), maxPadded))
		}
	}
	var text strings.Builder
	for _, row := range s.rows {
		var line Text
		for i, cell := range row {
			value := Plain(cell)
			if padding := Space(widths[i] - value.Width()); s.numeric[i] {
				line = Cat(line, padding, value, Space(columnGap))
			} else {
				line = Cat(line, value, padding, Space(columnGap))
			}
		}
		text.WriteString(strings.TrimRight(line.String(), " ") + "\n")
	}
	for _, caveat := range s.caveats {
		text.WriteString(caveat + "\n")
	}
	return text.String()
}

// groupedNumber may have the mark of an alarm before it.
var groupedNumber = lazyregexp.New(`^(?:! )?(-?\d{1,3}(?:,\d{3})*)$`)

// csv has numbers that a spreadsheet can add up, and no text that it would run.
func (s sheet) csv() string {
	var text strings.Builder
	writer := csv.NewWriter(&text)
	for _, row := range s.rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			if number := groupedNumber.FindStringSubmatch(cell); number != nil && s.numeric[i] {
				cell = strings.ReplaceAll(number[1], ",", "")
			}
			cells[i] = safetext.Cell(safetext.Lines(cell))
		}
		_ = writer.Write(cells) // a Builder cannot fail
	}
	writer.Flush()
	return text.String()
}
