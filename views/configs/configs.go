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

// setting is a row. An override is set for the resource itself, and can be unset there.
type setting struct {
	kafka.Setting
	override, readOnly bool
}

// resource is something that has settings.
type resource struct {
	// title names the screen, heading starts its first line, and empty is shown if there are no settings.
	title, heading, empty string
	read                  func(context.Context) ([]setting, error)
	// subject is what links are offered for, with the cursor on a setting.
	subject func(setting) kit.Subject
	// command prints the same settings.
	command func() []string
}

// newScreen lists a resource's settings: its overrides, then the others that someone has set, then the rest.
func newScreen(s *kit.Session, of resource) ui.Screen {
	type row = setting
	settings := kit.Poll(s, live.Every[[]row](2*time.Second), func(ctx context.Context, _ []row) ([]row, error) { return of.read(ctx) })
	those := func(wanted func(row) bool) []row {
		return slices.DeleteFunc(slices.Clone(settings.Value), func(r row) bool { return !wanted(r) })
	}
	overrides := func() []row { return those(func(r row) bool { return r.override }) }
	return &kit.List[row]{
		Session: s, Name: of.title, Table: newTable(of), Watches: kit.Watches{settings},
		Rows: func() []row {
			return slices.Concat(overrides(), those(func(r row) bool { return !r.override && r.Source != kafka.SourceDefault }),
				those(func(r row) bool { return !r.override && r.Source == kafka.SourceDefault }))
		},
		Head: func(width int) []ui.Text {
			summary := ui.Facts(ui.Strong(of.heading), ui.Plain(human.Plural(len(settings.Value), "setting")),
				ui.Accent("* "+human.Plural(len(overrides()), "override")))
			return append([]ui.Text{summary}, settings.Notice(width)...)
		},
		Note:   inFull,
		Offers: func(selected row, _ bool) []ui.Action { return s.Links(of.subject(selected)) },
	}
}

func newTable(of resource) ui.Table[setting] {
	type row = setting
	name := func(r row) ui.Text {
		if r.override {
			return ui.Accent("* " + r.Name)
		}
		return ui.Plain("  " + r.Name)
	}
	return ui.Table[row]{
		ID:      func(r row) string { return r.Name },
		Words:   func(r row) string { return r.Name + " " + r.Value + " " + origin(r) },
		Copy:    func(r row) string { return r.Name + "=" + r.Value },
		Command: of.command,
		Empty:   ui.Dim(of.empty),
		Columns: []ui.Column[row]{
			{Title: "SETTING", Shrink: 36, Names: true, Cell: name, Compare: ui.By(func(r row) string { return r.Name }),
				Export: func(r row) string { return r.Name }},
			{Title: "VALUE", Shrink: 20, Flash: true, Cell: func(r row) ui.Text { return settingValue(r).Clip(60) }, Export: plainValue},
			{Title: "FROM", Cell: func(r row) ui.Text { return ui.Dim(origin(r)) }, Compare: ui.By(func(r row) string { return r.Source })},
		},
	}
}

func origin(r setting) string {
	if r.readOnly {
		return r.Source + ", read-only"
	}
	return r.Source
}

func plainValue(setting setting) string {
	if setting.Sensitive {
		return "(hidden)"
	}
	return setting.Value
}

// inFull repeats a setting that may not fit its row.
func inFull(setting setting, width int) []ui.Text {
	if len(setting.Name)+len(setting.Value) <= width-24 || setting.Sensitive {
		return nil
	}
	return append([]ui.Text{ui.Rule(width, nil, nil)}, ui.Paragraph(width, themes.Plain, setting.Name+"="+setting.Value)...)
}

// settingValue adds what a large number of milliseconds or bytes means.
func settingValue(setting setting) ui.Text {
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
