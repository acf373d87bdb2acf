package views

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"slices"
	"time"

	"kwhere/internal/human"
	"kwhere/themes"
	"kwhere/ui"
)

// diskFile is one of the text files that a broker keeps beside its logs.
type diskFile struct {
	path, holds string
	// layout says how to read its lines.
	layout  string
	size    int64
	written time.Time
}

const checkpointLayout = "The version, the number of rows, then: topic, partition, offset. A running broker writes it late."

var knownDiskFiles = []diskFile{
	{path: "meta.properties", holds: "whose directory this is"},
	{path: "replication-offset-checkpoint", holds: "high watermarks", layout: checkpointLayout},
	{path: "recovery-point-offset-checkpoint", holds: "how far logs are flushed", layout: checkpointLayout},
	{path: "log-start-offset-checkpoint", holds: "where logs start", layout: checkpointLayout},
	{path: "cleaner-offset-checkpoint", holds: "how far logs are compacted", layout: checkpointLayout},
	{path: ".kafka_cleanshutdown", holds: "the broker stopped cleanly"},
	{path: "leader-epoch-checkpoint", holds: "where each leader began", layout: "The version, the number of rows, then: leader epoch, its first offset."},
	{path: "partition.metadata", holds: "the topic's id"},
	{path: "quorum-state", holds: "the controllers' last election"},
}

// diskFiles is a tab that lists the text files of some folders.
type diskFiles struct {
	shell *ui.Shell
	list  *diskWatch[[]diskFile]
	table ui.Table[diskFile]
}

// newDiskFiles calls folders off the shell's goroutine.
func newDiskFiles(s *session, folders func() []string) *diskFiles {
	return &diskFiles{
		shell: s.shell,
		list:  newDiskWatch(s.shell, func(context.Context, []diskFile) ([]diskFile, error) { return listDiskFiles(folders()), nil }),
		table: ui.Table[diskFile]{
			ID:    func(f diskFile) string { return f.path },
			Empty: ui.Dim("No checkpoint or metadata files here."),
			Columns: []ui.Column[diskFile]{
				{Title: "FILE", Cell: func(f diskFile) ui.Text { return ui.Plain(filepath.Base(f.path)) }},
				{Title: "IN", Shrink: 10, Cell: func(f diskFile) ui.Text { return pathEnd(filepath.Dir(f.path), 14) }},
				{Title: "SIZE", Numeric: true, Optional: 3, Cell: func(f diskFile) ui.Text { return ui.Plain(human.Bytes(f.size)) }},
				{Title: "WRITTEN", Numeric: true, Optional: 2, Cell: func(f diskFile) ui.Text { return diskAge(f.written) }},
				{Title: "HOLDS", Shrink: 24, Optional: 1, Cell: func(f diskFile) ui.Text { return ui.Dim(f.holds) }},
			},
		},
	}
}

func listDiskFiles(folders []string) (files []diskFile) {
	for _, folder := range folders {
		for _, file := range knownDiskFiles {
			file.path = filepath.Join(folder, file.path)
			if info, err := os.Stat(file.path); err == nil && info.Mode().IsRegular() {
				file.size, file.written = info.Size(), info.ModTime()
				files = append(files, file)
			}
		}
	}
	return files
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
	open := do("enter", "open", "show the file", func() { f.shell.Push(newDiskFileScreen(f.shell, file)) })
	return append([]ui.Action{open}, f.table.Actions(f.shell)...)
}

// diskFileScreen shows a text file as it is.
type diskFileScreen struct {
	shell *ui.Shell
	file  diskFile
	text  *diskWatch[[]byte]
	table ui.Table[diskFileLine]
}

type diskFileLine struct {
	number int
	text   string
}

const mostTextShown = 16 << 20

func newDiskFileScreen(shell *ui.Shell, file diskFile) *diskFileScreen {
	return &diskFileScreen{
		shell: shell, file: file,
		text: newDiskWatch(shell, func(context.Context, []byte) ([]byte, error) { return readFilePart(file.path, 0, mostTextShown) }),
		table: ui.Table[diskFileLine]{
			ID:    func(l diskFileLine) string { return human.Count(l.number) },
			Words: func(l diskFileLine) string { return l.text },
			Copy:  func(l diskFileLine) string { return l.text },
			Empty: ui.Dim("The file is empty."),
			Columns: []ui.Column[diskFileLine]{
				{Title: "LINE", Numeric: true, Cell: func(l diskFileLine) ui.Text { return count(l.number).As(themes.Dim) }},
				{Title: "TEXT", Shrink: 20, Cell: func(l diskFileLine) ui.Text { return ui.Plain(l.text) }},
			},
		},
	}
}

func (v *diskFileScreen) Title() string            { return filepath.Base(v.file.path) }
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
	head := slices.Concat([]ui.Text{pathEnd(v.file.path, width)}, feedNotice(width, v.text.Snapshot))
	if !v.text.Loaded() {
		return head
	}
	if v.file.layout != "" {
		head = append(head, ui.Paragraph(width, themes.Dim, v.file.layout)...)
	}
	if len(v.text.Value) == mostTextShown {
		head = append(head, ui.Alert(width, themes.Warning, "only the first "+human.Bytes(mostTextShown)+" are shown")...)
	}
	return above(head, width, height, v.table.Render)
}
