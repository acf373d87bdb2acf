package schemas

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"kwhere/internal/diff"
	"kwhere/internal/live"
	"kwhere/internal/schemas"
	"kwhere/internal/serde/jsontext"
	"kwhere/internal/serde/registry"
	"kwhere/internal/text/human"
	"kwhere/themes"
	"kwhere/ui"
	"kwhere/views/kit"
)

const pace = 5 * time.Second

// openSubjects lists all subjects, or those of a topic.
func (b *browser) openSubjects(topic string) {
	subjects := kit.Poll(b.Session, live.Every[[]string](pace), func(ctx context.Context, _ []string) ([]string, error) {
		all, err := b.client.Subjects(ctx)
		return slices.DeleteFunc(all, func(name string) bool { return topic != "" && !schemas.IsOf(name, topic) }), err
	})
	empty, suggested := "the registry has no subjects", ""
	if topic != "" {
		empty, suggested = "no subject is named after this topic; :schemas lists all", topic+"-value"
	}
	b.Shell.Push(&kit.List[string]{
		Session: b.Session, Name: "schemas", Watches: kit.Watches{subjects},
		Rows: func() []string { return subjects.Value },
		Head: func(width int) []ui.Text {
			facts := ui.Facts(ui.Strong(topic), ui.Plain(human.Plural(len(subjects.Value), "subject")), ui.Dim(b.client.String()))
			return append([]ui.Text{facts}, subjects.Notice(width)...)
		},
		Table: ui.Table[string]{
			ID: func(name string) string { return name }, Empty: ui.Dim(empty), Command: func() []string { return []string{"schemas"} },
			Columns: []ui.Column[string]{{Title: "SUBJECT", Shrink: 40, Names: true, Cell: ui.Plain, Compare: strings.Compare}},
		},
		Offers: func(name string, ok bool) []ui.Action {
			if !ok {
				return b.fileActions(suggested, subjects.Refresh)
			}
			versions := kit.Do("enter", "versions", "show the subject's versions", func() { b.openVersions(name) })
			return append([]ui.Action{versions}, b.fileActions(name, subjects.Refresh)...)
		},
	})
}

// version has the changes since the one before.
type version struct {
	registry.Version
	before  *registry.Version
	changes []diff.Change
}

type subject struct {
	level string
	// versions has the newest first.
	versions []version
}

func (b *browser) readSubject(ctx context.Context, name string) (s subject, err error) {
	all, err := schemas.Versions(ctx, b.client, name)
	for i, v := range slices.Backward(all) {
		row := version{Version: v}
		if i > 0 {
			row.before, row.changes = &all[i-1], schemas.Diff(all[i-1], v)
		}
		s.versions = append(s.versions, row)
	}
	s.level, _ = b.client.Level(ctx, name) // it takes a permission of its own, and shows as unknown
	return s, err
}

func (b *browser) openVersions(name string) {
	watch := kit.Poll(b.Session, live.Every[subject](pace), func(ctx context.Context, _ subject) (subject, error) {
		return b.readSubject(ctx, name)
	})
	list := &kit.List[version]{
		Session: b.Session, Name: "versions", Watches: kit.Watches{watch},
		Rows: func() []version { return watch.Value.versions },
		Head: func(width int) []ui.Text {
			facts := ui.Facts(ui.Strong(name), ui.Plain("compatibility "+cmp.Or(watch.Value.level, "?")))
			return append([]ui.Text{facts}, watch.Notice(width)...)
		},
		Table: ui.Table[version]{
			ID:      func(v version) string { return strconv.Itoa(v.Number) },
			Command: func() []string { return []string{"schemas", "--", name} },
			Columns: []ui.Column[version]{
				{Title: "VERSION", Numeric: true, Cell: func(v version) ui.Text { return ui.Plain(strconv.Itoa(v.Number)) }},
				{Title: "ID", Numeric: true, Cell: func(v version) ui.Text { return ui.Plain(strconv.Itoa(v.ID)) }},
				{Title: "TYPE", Cell: func(v version) ui.Text { return ui.Dim(string(v.Language)) }},
				{Title: "CHANGES", Shrink: 20, Cell: func(v version) ui.Text { return ui.Plain(diff.Summary(slices.Values(v.changes))) }},
			},
		},
	}
	list.Offers = func(v version, ok bool) []ui.Action {
		if !ok {
			return nil
		}
		older, newer := v.before, v.Version
		if marked := list.Table.Marked(); len(marked) > 0 {
			older = &marked[len(marked)-1].Version
			if len(marked) > 1 {
				newer = marked[0].Version
			}
		}
		compare := kit.Do("=", "difference", "compare with the version before, or with a marked one", func() { b.showDiff(*older, newer) })
		if older == nil {
			compare.Unavailable = "this is the first version"
		}
		show := kit.Do("enter", "schema", "show the schema's text", func() { b.showText(v.Version) })
		return append([]ui.Action{show, compare}, b.fileActions(name, watch.Refresh)...)
	}
	b.Shell.Push(list)
}

func (b *browser) showText(v registry.Version) {
	text := schemas.Readable(v)
	var body []ui.Text
	for _, i := range v.Imports {
		body = append(body, ui.Dim(fmt.Sprintf("refers to %s: version %d of %s", i.Name, i.Version, i.Subject)).Wrap(kit.PlanWidth)...)
	}
	for line := range strings.Lines(strings.ReplaceAll(text, "\t", "  ")) {
		body = append(body, ui.Plain(strings.TrimRight(line, "\r\n")).Wrap(kit.PlanWidth)...)
	}
	b.Shell.Ask(&ui.Dialog{
		Title: fmt.Sprintf("Version %d of %s", v.Number, v.Subject), Width: kit.PlanWidth, Body: body,
		Choices: []ui.Action{kit.Do("y", "copy", "", func() { b.Shell.Copy(text) }), kit.Closing},
	})
}

func (b *browser) showDiff(older, newer registry.Version) {
	if older.Number > newer.Number {
		older, newer = newer, older
	}
	b.Shell.Ask(&ui.Dialog{
		Title: fmt.Sprintf("From version %d to %d of %s", older.Number, newer.Number, newer.Subject), Width: kit.PlanWidth,
		Body: diffText(schemas.Diff(older, newer)),
	})
}

func diffText(changes []diff.Change) (lines []ui.Text) {
	if len(changes) == 0 {
		return []ui.Text{ui.Dim("They do not differ, except perhaps in spacing.")}
	}
	side := func(sign string, role themes.Role, value []byte) {
		if value != nil {
			lines = append(lines, ui.Hang(kit.PlanWidth, ui.Styled(role, sign), ui.Styled(role, string(jsontext.Compact(value))))...)
		}
	}
	for _, change := range changes {
		lines = append(lines, ui.Strong(change.Path).Wrap(kit.PlanWidth)...)
		side("  - ", themes.Bad, change.Old)
		side("  + ", themes.Good, change.New)
	}
	return lines
}
