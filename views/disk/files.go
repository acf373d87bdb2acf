package disk

import (
	"bytes"
	"context"
	"path/filepath"

	"kwhere/internal/disk"
	"kwhere/internal/text/human"
	"kwhere/themes"
	"kwhere/ui"
	"kwhere/views/kit"
)

// filesTab lists the checkpoint and metadata files of a log directory or of a partition.
type filesTab struct {
	session *kit.Session
	table   ui.Table[disk.File]
}

func newFilesTab(s *kit.Session) *filesTab {
	return &filesTab{
		session: s,
		table: ui.Table[disk.File]{
			ID:    func(f disk.File) string { return f.Path },
			Empty: ui.Dim("No checkpoint or metadata files here."),
			Columns: []ui.Column[disk.File]{
				{Title: "FILE", Cell: func(f disk.File) ui.Text { return ui.Plain(filepath.Base(f.Path)) }},
				{Title: "IN", Shrink: 10, Cell: func(f disk.File) ui.Text { return kit.PathEnd(filepath.Dir(f.Path), 14) }},
				{Title: "SIZE", Numeric: true, Optional: 3, Cell: func(f disk.File) ui.Text { return ui.Plain(human.Bytes(f.Size)) }},
				{Title: "WRITTEN", Numeric: true, Optional: 2, Cell: func(f disk.File) ui.Text { return ageCell(f.Written) }},
				{Title: "HOLDS", Shrink: 24, Optional: 1, Cell: func(f disk.File) ui.Text { return ui.Dim(f.Holds) }},
			},
		},
	}
}

func (f *filesTab) actions() []ui.Action {
	shell := f.session.Shell
	file, ok := f.table.Selected()
	if !ok {
		return f.table.Actions(shell)
	}
	open := kit.Do("enter", "open", "show the file", func() { shell.Push(newFileScreen(f.session, file)) })
	return append([]ui.Action{open}, f.table.Actions(shell)...)
}

type fileLine struct {
	number int
	text   string
}

const maxTextShown = 16 << 20

// fileText is the start of a text file. Its lines are kept from poll to poll while data stays the same.
type fileText struct {
	data  []byte
	lines []fileLine
}

func readFileText(path string, last fileText) (fileText, error) {
	data, err := disk.ReadPart(path, 0, maxTextShown)
	if err != nil || bytes.Equal(data, last.data) {
		return last, err
	}
	text := fileText{data: data}
	for line := range bytes.Lines(data) {
		text.lines = append(text.lines, fileLine{len(text.lines) + 1, string(bytes.TrimRight(line, "\r\n"))})
	}
	return text, nil
}

// newFileScreen shows a text file as it is.
func newFileScreen(s *kit.Session, file disk.File) ui.Screen {
	text := poll(s, func(_ context.Context, last fileText) (fileText, error) { return readFileText(file.Path, last) })
	return &kit.List[fileLine]{
		Session: s, Name: filepath.Base(file.Path), Watches: kit.Watches{text},
		Rows: func() []fileLine { return text.Value.lines },
		Head: func(width int) []ui.Text {
			head := append([]ui.Text{kit.PathEnd(file.Path, width)}, text.Notice(width)...)
			if file.Layout != "" {
				head = append(head, ui.Paragraph(width, themes.Dim, file.Layout)...)
			}
			if len(text.Value.data) == maxTextShown {
				head = append(head, ui.Alert(width, themes.Warning, "only the first "+human.Bytes(maxTextShown)+" are shown")...)
			}
			return head
		},
		Table: ui.Table[fileLine]{
			ID:    func(l fileLine) string { return human.Count(l.number) },
			Words: func(l fileLine) string { return l.text },
			Copy:  func(l fileLine) string { return l.text },
			Empty: ui.Dim("The file is empty."),
			Columns: []ui.Column[fileLine]{
				{Title: "LINE", Numeric: true, Cell: func(l fileLine) ui.Text { return kit.Count(l.number).As(themes.Dim) }},
				{Title: "TEXT", Shrink: 20, Cell: func(l fileLine) ui.Text { return ui.Plain(l.text) }},
			},
		},
	}
}
