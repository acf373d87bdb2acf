package disk

import (
	"bytes"
	"context"
	"path/filepath"
	"slices"
	"time"

	"kwhere/internal/disk"
	"kwhere/internal/text/human"
	"kwhere/themes"
	"kwhere/ui"
	"kwhere/views/kit"
)

// diskFiles is a tab that lists the text files of some folders.
type diskFiles struct {
	shell *ui.Shell
	list  *diskWatch[[]disk.File]
	table ui.Table[disk.File]
}

// newDiskFiles calls folders off the shell's goroutine.
func newDiskFiles(s *kit.Session, folders func() []string) *diskFiles {
	return &diskFiles{
		shell: s.Shell,
		list:  newDiskWatch(s.Shell, func(context.Context, []disk.File) ([]disk.File, error) { return disk.Files(folders()), nil }),
		table: ui.Table[disk.File]{
			ID:    func(f disk.File) string { return f.Path },
			Empty: ui.Dim("No checkpoint or metadata files here."),
			Columns: []ui.Column[disk.File]{
				{Title: "FILE", Cell: func(f disk.File) ui.Text { return ui.Plain(filepath.Base(f.Path)) }},
				{Title: "IN", Shrink: 10, Cell: func(f disk.File) ui.Text { return kit.PathEnd(filepath.Dir(f.Path), 14) }},
				{Title: "SIZE", Numeric: true, Optional: 3, Cell: func(f disk.File) ui.Text { return ui.Plain(human.Bytes(f.Size)) }},
				{Title: "WRITTEN", Numeric: true, Optional: 2, Cell: func(f disk.File) ui.Text { return diskAge(f.Written) }},
				{Title: "HOLDS", Shrink: 24, Optional: 1, Cell: func(f disk.File) ui.Text { return ui.Dim(f.Holds) }},
			},
		},
	}
}

func (f *diskFiles) update() {
	if f.list.update() {
		f.table.SetRows(f.list.Value)
	}
}

func (f *diskFiles) actions() []ui.Action {
	file, ok := f.table.Selected()
	if !ok {
		return f.table.Actions(f.shell)
	}
	open := kit.Do("enter", "open", "show the file", func() { f.shell.Push(newDiskFileScreen(f.shell, file)) })
	return append([]ui.Action{open}, f.table.Actions(f.shell)...)
}

// diskFileScreen shows a text file as it is.
type diskFileScreen struct {
	shell *ui.Shell
	file  disk.File
	text  *diskWatch[[]byte]
	table ui.Table[diskFileLine]
}

type diskFileLine struct {
	number int
	text   string
}

const mostTextShown = 16 << 20

func newDiskFileScreen(shell *ui.Shell, file disk.File) *diskFileScreen {
	return &diskFileScreen{
		shell: shell, file: file,
		text: newDiskWatch(shell, func(context.Context, []byte) ([]byte, error) { return disk.ReadPart(file.Path, 0, mostTextShown) }),
		table: ui.Table[diskFileLine]{
			ID:    func(l diskFileLine) string { return human.Count(l.number) },
			Words: func(l diskFileLine) string { return l.text },
			Copy:  func(l diskFileLine) string { return l.text },
			Empty: ui.Dim("The file is empty."),
			Columns: []ui.Column[diskFileLine]{
				{Title: "LINE", Numeric: true, Cell: func(l diskFileLine) ui.Text { return kit.Count(l.number).As(themes.Dim) }},
				{Title: "TEXT", Shrink: 20, Cell: func(l diskFileLine) ui.Text { return ui.Plain(l.text) }},
			},
		},
	}
}

func (v *diskFileScreen) Title() string            { return filepath.Base(v.file.Path) }
func (v *diskFileScreen) Open(ctx context.Context) { v.text.run(ctx) }
func (v *diskFileScreen) Actions() []ui.Action     { return v.table.Actions(v.shell) }

func (v *diskFileScreen) Update(time.Time) {
	if before := v.text.Value; !v.text.update() || bytes.Equal(before, v.text.Value) {
		return
	}
	var lines []diskFileLine
	for line := range bytes.Lines(v.text.Value) {
		lines = append(lines, diskFileLine{len(lines) + 1, string(bytes.TrimRight(line, "\r\n"))})
	}
	v.table.SetRows(lines)
}

func (v *diskFileScreen) Render(width, height int) []ui.Text {
	head := slices.Concat([]ui.Text{kit.PathEnd(v.file.Path, width)}, kit.FeedNotice(width, v.text.Snapshot))
	if !v.text.Loaded() {
		return head
	}
	if v.file.Layout != "" {
		head = append(head, ui.Paragraph(width, themes.Dim, v.file.Layout)...)
	}
	if len(v.text.Value) == mostTextShown {
		head = append(head, ui.Alert(width, themes.Warning, "only the first "+human.Bytes(mostTextShown)+" are shown")...)
	}
	return kit.WithHeader(head, width, height, v.table.Render)
}
