package connectors

import (
	"context"
	"time"

	"kwhere/internal/connect"
	"kwhere/internal/live"
	"kwhere/internal/text/human"
	"kwhere/themes"
	"kwhere/ui"
	"kwhere/views/kit"
)

func openConfig(s *kit.Session, name string) {
	type row = connect.Setting
	settings := kit.Poll(s, live.Every[[]row](5*time.Second), func(ctx context.Context, _ []row) ([]row, error) {
		return connect.Config(ctx, s.Cluster, name)
	})
	whole := func(r row) string { return r.Name + "=" + r.Value }
	s.Shell.Push(&kit.List[row]{
		Session: s, Name: "config", Watches: kit.Watches{settings},
		Rows: func() []row { return settings.Value },
		Head: func(width int) []ui.Text {
			summary := ui.Facts(ui.Strong(name), ui.Plain(human.Plural(len(settings.Value), "setting")))
			return append([]ui.Text{summary}, settings.Notice(width)...)
		},
		Note: func(r row, width int) []ui.Text {
			return append([]ui.Text{ui.Rule(width, nil, nil)}, ui.Paragraph(width, themes.Plain, whole(r))...)
		},
		Table: ui.Table[row]{
			ID: func(r row) string { return r.Name }, Words: whole, Copy: whole, NamedBelow: true,
			Command: func() []string { return []string{"connectors", "config", "--", name} },
			Columns: []ui.Column[row]{
				{Title: "SETTING", Shrink: 30, Names: true, Cell: func(r row) ui.Text { return ui.Plain(r.Name) }},
				{Title: "VALUE", Shrink: 20, Flash: true, Cell: func(r row) ui.Text { return ui.Plain(r.Value) }},
			},
		},
	})
}
