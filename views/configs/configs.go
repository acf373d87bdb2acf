package configs

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"kwhere/internal/live"
	"kwhere/internal/text/human"
	"kwhere/kafka"
	"kwhere/themes"
	"kwhere/ui"
	"kwhere/views/kit"
)

// resource is something that has settings.
type resource struct {
	// title names the screen, and heading, if set, starts its first line.
	title, heading string
	read           func(context.Context) ([]kafka.Setting, error)
	// overrides reports a setting that the resource does not inherit.
	overrides func(kafka.Setting) bool
	// subject is what links are offered for, with the cursor on the named setting.
	subject func(name string) kit.Subject
	// command, if set, prints the same settings.
	command func() []string
}

// newScreen lists a resource's settings, its overrides first.
func newScreen(s *kit.Session, of resource) ui.Screen {
	type row = kafka.Setting
	settings := kit.Poll(s, live.Every[[]row](2*time.Second), func(ctx context.Context, _ []row) ([]row, error) { return of.read(ctx) })
	overrides := func() []row {
		return slices.DeleteFunc(slices.Clone(settings.Value), func(r row) bool { return !of.overrides(r) })
	}
	return &kit.List[row]{
		Session: s, Name: of.title, Table: newTable(of), Watches: kit.Watches{settings},
		Rows: func() []row {
			return append(overrides(), slices.DeleteFunc(slices.Clone(settings.Value), of.overrides)...)
		},
		Head: func(width int) []ui.Text {
			summary := ui.Facts(ui.Strong(of.heading), ui.Plain(human.Plural(len(settings.Value), "setting")),
				ui.Accent("* "+human.Plural(len(overrides()), "override")))
			return append([]ui.Text{summary}, settings.Notice(width)...)
		},
		Note:   inFull,
		Offers: func(selected row, _ bool) []ui.Action { return s.Links(of.subject(selected.Name)) },
	}
}

func newTable(of resource) ui.Table[kafka.Setting] {
	type row = kafka.Setting
	name := func(r row) ui.Text {
		if of.overrides(r) {
			return ui.Accent("* " + r.Name)
		}
		return ui.Plain("  " + r.Name)
	}
	return ui.Table[row]{
		ID:      func(r row) string { return r.Name },
		Words:   func(r row) string { return r.Name + " " + r.Value + " " + r.Source },
		Copy:    func(r row) string { return r.Name + "=" + r.Value },
		Command: of.command,
		Columns: []ui.Column[row]{
			{Title: "SETTING", Shrink: 36, Names: true, Cell: name, Compare: ui.By(func(r row) string { return r.Name }),
				Export: func(r row) string { return r.Name }},
			{Title: "VALUE", Shrink: 20, Flash: true, Cell: func(r row) ui.Text { return settingValue(r).Clip(60) }, Export: plainValue},
			{Title: "FROM", Cell: func(r row) ui.Text { return ui.Dim(r.Source) }, Compare: ui.By(func(r row) string { return r.Source })},
		},
	}
}

func plainValue(setting kafka.Setting) string {
	if setting.Sensitive {
		return "(hidden)"
	}
	return setting.Value
}

// inFull repeats a setting that may not fit its row.
func inFull(setting kafka.Setting, width int) []ui.Text {
	if len(setting.Name)+len(setting.Value) <= width-24 || setting.Sensitive {
		return nil
	}
	return append([]ui.Text{ui.Rule(width, nil, nil)}, ui.Paragraph(width, themes.Plain, setting.Name+"="+setting.Value)...)
}

// settingValue adds what a large number of milliseconds or bytes means.
func settingValue(setting kafka.Setting) ui.Text {
	const forEver = 1 << 53
	number, err := strconv.ParseInt(setting.Value, 10, 64)
	var meaning string
	switch timed, sized := strings.HasSuffix(setting.Name, ".ms"), strings.HasSuffix(setting.Name, ".bytes"); {
	case setting.Sensitive:
		return ui.Dim("(hidden)")
	case setting.Value == "":
		return ui.Dim("(none)")
	case err != nil || !timed && !sized:
	case number > forEver || number == -1 && strings.Contains(setting.Name, "retention"):
		meaning = "no limit"
	case timed && number >= 1000 && number < forEver>>10:
		meaning = human.Duration(time.Duration(number) * time.Millisecond)
	case sized && number >= 1024:
		meaning = human.Bytes(number)
	}
	return ui.Join(ui.Space(2), ui.Plain(setting.Value), ui.Dim(meaning))
}
