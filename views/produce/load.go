package produce

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"kwhere/internal/config/configfile"
	"kwhere/internal/console"
	"kwhere/internal/console/saved"
	"kwhere/themes"
	"kwhere/ui"
	"kwhere/views/kit"
)

// choice is a saved message, a file or a folder.
type choice struct {
	saved.Entry
	isSaved, isFolder bool
}

// picker lists the saved messages, and the files whose paths start with what is typed.
type picker struct {
	from    *Screen
	input   ui.Input
	table   ui.Table[choice]
	folders saved.Folders
	entries []saved.Entry
	err     error
}

// askLoad reads the messages at once, so that the very next key finds them.
func (v *Screen) askLoad() {
	p := &picker{from: v, folders: saved.Find()}
	p.entries, p.err = p.folders.List()
	elsewhere := func(e saved.Entry) int {
		if e.Topic == v.topic {
			return 0
		}
		return 1
	}
	slices.SortStableFunc(p.entries, func(a, b saved.Entry) int { return elsewhere(a) - elsewhere(b) })
	p.input.Placeholder, p.input.Changed = "a saved message's name, or a file's path", p.match
	p.table = ui.Table[choice]{
		ID: func(c choice) string { return c.Path },
		Columns: []ui.Column[choice]{
			{Title: "NAME", Shrink: 16, Names: true, Cell: func(c choice) ui.Text { return ui.Plain(c.Name) }},
			{Title: "TOPIC", Shrink: 14, Names: true, Cell: topicCell},
			{Title: "KEY", Shrink: 8, Optional: 1, Cell: func(c choice) ui.Text { return storedCell(c, c.Key) }},
			{Title: "VALUE", Shrink: 8, Optional: 2, Cell: func(c choice) ui.Text { return storedCell(c, c.Value) }},
		},
	}
	p.match()
	v.Shell.Push(p)
}

func topicCell(c choice) ui.Text {
	switch {
	case c.isFolder:
		return ui.Dim("(folder)")
	case !c.isSaved:
		return ui.Dim("(file)")
	case c.Err != nil:
		return ui.Bad("(unusable)")
	}
	return ui.Plain(c.Topic)
}

func storedCell(c choice, text *string) ui.Text {
	const width = 60
	switch {
	case !c.isSaved || c.Err != nil:
		return nil
	case text == nil:
		return ui.Dim("(null)")
	}
	return ui.Plain(strings.Join(strings.Fields((*text)[:min(len(*text), 10*width)]), " ")).Clip(width)
}

func (p *picker) typed() string { return strings.Trim(strings.TrimSpace(p.input.Value()), `'"`) } // a dropped file comes in quotes

func (p *picker) match() {
	var rows []choice
	for _, entry := range p.entries {
		if entry.Name == p.typed() {
			rows = slices.Insert(rows, 0, choice{Entry: entry, isSaved: true})
		} else if hasWords(entry.Name+" "+entry.Topic, p.typed()) {
			rows = append(rows, choice{Entry: entry, isSaved: true})
		}
	}
	if p.typed() != "" || len(rows) == 0 {
		rows = append(rows, filesStarting(p.typed())...)
	}
	p.table.SetRows(rows)
	if len(rows) > 0 {
		p.table.Select(rows[0].Path)
	}
}

// filesStarting completes a path. Hidden files show only once their dot is typed.
func filesStarting(typed string) (files []choice) {
	dir, start := filepath.Split(typed)
	found, _ := os.ReadDir(configfile.Locate(cmp.Or(dir, "."), ".")) // enter says what is wrong with the path
	for _, file := range found {
		name := file.Name()
		if !strings.HasPrefix(name, start) || start == "" && strings.HasPrefix(name, ".") {
			continue
		}
		c := choice{Entry: saved.Entry{Name: name, Path: dir + name}, isFolder: file.IsDir()}
		if file.Type()&fs.ModeSymlink != 0 {
			info, err := os.Stat(configfile.Locate(c.Path, "."))
			c.isFolder = err == nil && info.IsDir()
		}
		if c.isFolder {
			c.Name, c.Path = c.Name+"/", c.Path+"/"
		}
		files = append(files, c)
	}
	return files
}

func (p *picker) Title() string        { return "load" }
func (p *picker) Open(context.Context) {}
func (p *picker) Update(time.Time)     {}

// Typing implements [ui.Typist].
func (p *picker) Typing() *ui.Input { return &p.input }

func (p *picker) Actions() []ui.Action {
	actions := []ui.Action{
		kit.Do("enter", "load", "load it into the console; nothing is sent yet", p.load),
		kit.Do("tab", "complete", "take the path under the cursor", p.complete),
		kit.Do("esc", "back", "", p.from.Shell.Back),
	}
	for _, action := range p.table.Actions(p.from.Shell) {
		action.Keys = slices.DeleteFunc(slices.Clone(action.Keys), func(key string) bool {
			return !slices.Contains([]string{"up", "down", "pgup", "pgdown"}, key)
		})
		if len(action.Keys) > 0 {
			actions = append(actions, action)
		}
	}
	return actions
}

func (p *picker) complete() {
	if c, ok := p.table.Selected(); ok && !c.isSaved {
		p.input.Set(c.Path)
		p.match()
	}
}

func (p *picker) load() {
	v := p.from
	c, ok := p.table.Selected()
	path := configfile.Locate(cmp.Or(c.Path, p.typed()), ".")
	switch {
	case !ok && path == "":
	case c.isFolder:
		p.complete()
	case c.isSaved:
		p.loadSaved(c.Entry)
	case saved.IsMessage(path):
		entry := saved.Entry{Name: strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))}
		entry.Message, entry.Err = saved.Read(path)
		p.loadSaved(entry)
	default:
		draft, decoder := v.form.Draft, v.RecordDecoder(v.topic)
		ui.Await(v.Ctx, v.Shell, func(ctx context.Context) (console.Draft, error) { return draft.WithFile(ctx, decoder, v.topic, path) },
			func(d console.Draft, err error) {
				if err != nil {
					v.Shell.Fail(err)
				} else if v.Shell.Top() == ui.Screen(p) {
					v.Shell.Back()
					v.take(d, console.Value)
				}
			})
	}
}

func (p *picker) loadSaved(entry saved.Entry) {
	v := p.from
	d, err := entry.Draft()
	if err := cmp.Or(entry.Err, err); err != nil {
		v.Shell.Fail(err)
		return
	}
	d.MarkLoaded()
	d.Name, d.Origin = entry.Name, "saved as "+entry.Name
	topic := cmp.Or(entry.Topic, v.topic)
	v.Shell.Back()
	v.moveTo(topic, d, console.Key)
	if topic != v.topic {
		v.Shell.Notify(ui.Warning(fmt.Sprintf("%s is for topic %s, so this is that topic's console", entry.Name, topic)))
	}
}

func (p *picker) Render(width, height int) []ui.Text {
	label := fieldLabel("load", true)
	head := []ui.Text{ui.Cat(label, p.input.Render(width-label.Width(), true))}
	if p.err != nil {
		head = append(head, ui.Alert(width, themes.Warning, "not all saved messages are listed: "+p.err.Error())...)
	} else if len(p.entries) == 0 {
		head = append(head, ui.Dim("  No message is saved yet: ctrl+d in the console saves one."))
	}
	var note []ui.Text
	switch c, ok := p.table.Selected(); {
	case !ok:
		p.table.Empty = ui.Dim("No saved message and no file has such a name.")
	case c.Err != nil:
		note = ui.Alert(width, themes.Bad, c.Err.Error())
	case c.isSaved:
		note = []ui.Text{ui.Dim(c.Path).Abridge(width)}
	case !c.isFolder:
		note = ui.Dim("A file becomes the value. One that S saved becomes the whole record.").Wrap(width)
	}
	return kit.WithHeaderAndFooter(head, width, height, p.table.Render, note)
}

func (v *Screen) askSave() {
	message, err := v.form.Message(v.topic)
	if b := v.form.build(); err != nil || b.template == nil {
		v.Shell.Fail(cmp.Or(err, b.err))
		return
	}
	save := func(name string, replace bool) (string, error) {
		path, err := saved.Find().Save(name, message, replace)
		if err == nil {
			v.form.Name = name
			v.Shell.Notify(ui.Cat(ui.Dim("saved as "), ui.Plain(path)))
		}
		return path, err
	}
	v.Shell.Prompt(ui.Prompt{Label: "save as", Text: v.form.Name, Placeholder: "such as order-paid", Submit: func(name string) error {
		name = strings.TrimSpace(name)
		path, err := save(name, false)
		if !errors.Is(err, fs.ErrExist) {
			return err
		}
		v.Shell.Confirm("Replace "+name+"?", []ui.Text{ui.Plain(path + " exists.")}, "replace", func() {
			if _, err := save(name, true); err != nil {
				v.Shell.Fail(err)
			}
		})
		return nil
	}})
}
