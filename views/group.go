package views

import (
	"context"
	"slices"
	"time"

	"kwhere/internal/cluster"
	"kwhere/internal/live"
	"kwhere/ui"
)

// openGroup shows about.group. With about.topic and about.partition, the cursor starts there.
func openGroup(s *session, about subject) {
	v := &groupScreen{session: s, key: about.group, feed: live.NewFeed[cluster.Ownership](s.shell.Wake)}
	v.table = ui.Table[partitionRow]{
		ID: func(r partitionRow) string { return r.claim.String() },
		Columns: []ui.Column[partitionRow]{
			{Title: "PARTITION", Cell: func(r partitionRow) ui.Text { return ui.Plain(r.claim.String()) }},
			{Title: "OWNER", Flash: true, Cell: ownerCell},
			{Title: "COMMITTED", Numeric: true, Cell: committedCell},
			{Title: "LAG", Numeric: true, Cell: lagCell},
		},
	}
	s.shell.Push(v)
}

type groupScreen struct {
	*session
	key   cluster.GroupKey
	feed  *live.Feed[cluster.Ownership]
	table ui.Table[partitionRow]
}

func (v *groupScreen) Title() string { return groupName(v.key) }

func (v *groupScreen) Open(ctx context.Context) {
	v.shell.Go(ctx, func(ctx context.Context) {
		v.feed.Poll(ctx, live.Every[cluster.Ownership](time.Second), func(ctx context.Context, _ cluster.Ownership) (cluster.Ownership, error) {
			group, err := v.cluster.Group(ctx, v.key)
			if err != nil {
				return cluster.Ownership{}, err
			}
			bounds, err := v.cluster.Bounds(ctx, cluster.TopicsOf(group)...)
			return bounds.Ownership(group), err
		})
	})
}

func (v *groupScreen) Update(time.Time) {
	ownership := v.feed.Latest().Value
	var rows []partitionRow
	for _, claim := range ownership.Claims {
		rows = append(rows, partitionRow{reader: &ownership, claim: claim})
	}
	v.table.SetRows(rows)
}

func (v *groupScreen) Actions() []ui.Action {
	return slices.Concat(v.links(onGroup, subject{group: v.key}), v.table.Actions(v.shell))
}

func (v *groupScreen) Render(width, height int) []ui.Text {
	return above(feedNotice(width, v.feed.Latest()), width, height, v.table.Render)
}
