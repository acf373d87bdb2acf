package records

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"kwhere/internal/records"
	"kwhere/internal/records/columns"
	"kwhere/internal/serde"
	"kwhere/themes"
	"kwhere/ui"
	"kwhere/views/kit"
)

func columnStore(s *kit.Session) *columns.Store {
	cluster := s.Identity()
	return kit.Keep(s, cluster.ID, func() *columns.Store {
		store, err := columns.Open(s.Settings.State, cluster)
		if err != nil {
			s.Shell.Fail(fmt.Errorf("the remembered columns are not shown: %w", err))
		}
		return store
	})
}

// fieldColumns are the user's columns in a list.
type fieldColumns struct {
	rows   []*records.Row
	topics []string
	cells  *columns.Cells
	titles []string

	// filling is the context of the work on the present rows, and nil until that has started.
	filling context.Context
	stop    context.CancelFunc
}

func (f *fieldColumns) setRows(rows []*records.Row) {
	f.rows, f.topics, f.filling = rows, nil, nil
	for _, row := range rows {
		if !slices.Contains(f.topics, row.Batch.Topic) {
			f.topics = append(f.topics, row.Batch.Topic)
		}
	}
	slices.Sort(f.topics)
}

// update takes in a change of the rows or of the columns of their topics. Expressions run in the background, since one may never end.
func (l *list) update(h host) {
	f, wanted := &l.fields, columnStore(h.Session).Of(l.fields.topics...)
	if f.cells == nil || !slices.Equal(f.cells.Columns, wanted) {
		f.cells, f.filling = columns.NewCells(wanted), nil
		l.placeColumns()
	}
	if f.filling != nil && f.filling.Err() == nil {
		return
	}
	if f.stop != nil {
		f.stop()
	}
	f.filling, f.stop = context.WithCancel(h.ctx)
	if len(wanted) == 0 {
		return
	}
	missing := f.cells.Missing(f.rows)
	slices.Reverse(missing) // the newest are the likeliest to be looked at
	cells, inView, decoders := f.cells, l.table.InView(), map[string]*serde.Decoder{}
	for _, topic := range f.topics {
		decoders[topic] = h.RecordDecoder(topic)
	}
	drawable := make(chan struct{})
	h.Shell.Go(f.filling, func(ctx context.Context) {
		cells.Fill(ctx, inView, decoders, h.Shell.Wake)
		close(drawable)
		cells.Fill(ctx, missing, decoders, h.Shell.Wake)
	})
	select { // a path takes microseconds, and new rows should not flicker
	case <-drawable:
	case <-time.After(10 * time.Millisecond):
	}
}

// placeColumns puts the user's columns before the value, which then takes only the room that they leave.
func (l *list) placeColumns() {
	f := &l.fields
	all := slices.DeleteFunc(l.table.Columns, func(c ui.Column[*records.Row]) bool { return slices.Contains(f.titles, c.Title) })
	titled := func(titles ...string) int {
		return slices.IndexFunc(all, func(c ui.Column[*records.Row]) bool { return slices.Contains(titles, c.Title) })
	}
	if value := titled("VALUE"); value >= 0 {
		all[value].Optional = 3 * min(len(f.cells.Columns), 1)
	}
	optional := 0
	if titled("CHANGE") >= 0 { // in a history, the changes matter more
		optional = 3
	}
	const sharedWidth = 44 // what the other columns leave of 80
	shrink := min(max(sharedWidth/max(len(f.cells.Columns), 1)-2, 6), 24)
	f.titles = nil
	for i, column := range f.cells.Columns {
		title, cells, at := column.Title(), f.cells, titled("VALUE", "MATCH", "CHANGE")
		for titled(title) >= 0 { // a table tells its columns apart by their titles
			title += " "
		}
		if at < 0 {
			at = len(all)
		}
		f.titles = append(f.titles, title)
		cell := func(r *records.Row) ui.Text {
			if known := cells.Of(r); known != nil {
				return cellText(known[i])
			}
			return ui.Dim("…")
		}
		all = slices.Insert(all, at, ui.Column[*records.Row]{Title: title, Shrink: shrink, Optional: optional, Cell: cell})
	}
	l.table.Columns = all
}

var typeRoles = map[string]themes.Role{"number": themes.Number, "boolean": themes.Literal, "null": themes.Dim}

func cellText(c columns.Cell) ui.Text {
	if c.Err != nil {
		return ui.Warning("! failed")
	}
	return ui.Styled(typeRoles[c.Type], c.Text)
}

func (h host) setColumns(topic string, chosen []columns.Column) error {
	store := columnStore(h.Session)
	if err := store.Set(topic, chosen); err != nil {
		return err
	}
	h.Shell.Wake()
	h.Shell.Go(h.Ctx, func(context.Context) {
		if err := store.Save(topic); err != nil {
			h.Shell.Post(func() { h.Shell.Fail(fmt.Errorf("the columns last only until you quit: %w", err)) })
		}
	})
	return nil
}

func (h host) toggleColumn(topic, path string) {
	before := columnStore(h.Session).Of(topic)
	after, said := slices.DeleteFunc(slices.Clone(before), func(c columns.Column) bool { return c.JQ == path }), " is no longer a column"
	if len(after) == len(before) {
		after, said = append(after, columns.Column{JQ: path}), " is now a column of the list"
	}
	if err := h.setColumns(topic, after); err != nil {
		h.Shell.Fail(err)
		return
	}
	h.Shell.Notify(ui.Cat(ui.Accent(path), ui.Dim(said)))
}

// askColumns has a line for each column, and spare ones.
func (l *list) askColumns(h host, topic string) {
	const spare = 2
	const hint = "A jq path such as .value.state, or NAME=JQ. An empty line removes its column. C in an open record picks a field."
	chosen := columnStore(h.Session).Of(topic)
	dialog := &ui.Dialog{Title: strings.TrimSuffix("Columns of "+topic, " of "), Verb: "apply"}
	for i := range min(len(chosen)+spare, columns.Max) {
		dialog.Fields = append(dialog.Fields, kit.Hinted(fmt.Sprint(i+1), hint))
		if i < len(chosen) {
			dialog.Fields[i].Set(chosen[i].String())
		}
	}
	if cells := l.fields.cells; cells != nil {
		for i, column := range cells.Columns {
			if err := cells.Failure(i); err != nil {
				dialog.Body = append(dialog.Body, ui.Warning("! "+column.Title()+": "+err.Error()).Clip(3*66))
			}
		}
	}
	dialog.Submit = func() error {
		var typed []columns.Column
		for _, field := range dialog.Fields {
			if kit.Typed(field) == "" {
				continue
			}
			column, err := columns.Parse(field.Value())
			if err != nil {
				return err
			}
			typed = append(typed, column)
		}
		return h.setColumns(topic, typed)
	}
	h.Shell.Ask(dialog)
}
