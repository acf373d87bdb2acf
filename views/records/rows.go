package records

import (
	"context"
	"time"

	"kwhere/internal/records"
	"kwhere/kafka"
	"kwhere/ui"
	"kwhere/views/kit"
)

// rowsScreen shows records that another screen has read: a list of them, or one alone in the viewer.
type rowsScreen struct {
	host
	about kit.Rows
	list  list
	alone bool
}

func newRowsScreen(s *kit.Session, about kit.Rows) *rowsScreen {
	v := &rowsScreen{host: host{Session: s}, about: about, list: newList(0)}
	v.list.table.Empty = ui.Plain("No records.")
	v.list.table.Words = func(r *records.Row) string {
		const maxWidth = 4000
		return r.DecodedKey.Preview(maxWidth) + " " + r.DecodedValue.Preview(maxWidth)
	}
	v.list.table.Caveats = about.Caveats
	v.list.show(about.Rows, -1)
	return v
}

func showRow(from host, row *records.Row) {
	v := newRowsScreen(from.Session, kit.Rows{Title: "record", Rows: []*records.Row{row}})
	v.host, v.alone, v.list.opened = from, true, true
	v.Shell.Push(v)
}

func openRecord(s *kit.Session, about kit.Record) {
	browser, from := records.Browser{Decoder: s.RecordDecoder(about.Topic)}, s.Shell.Top()
	batch := &records.Batch{TopicPartition: kafka.TopicPartition{Topic: about.Topic, Partition: about.Partition}}
	batch.Outcome, batch.ProducerID = about.Outcome, -1
	ui.Await(s.Ctx, s.Shell, func(ctx context.Context) (*records.Row, error) {
		return browser.Keep(ctx, &records.Record{Record: *about.Record, Batch: batch}), nil
	}, func(row *records.Row, _ error) {
		if s.Shell.Top() == from { // or else the user has moved on
			showRow(host{Session: s, logPath: about.LogPath}, row)
		}
	})
}

func (v *rowsScreen) Title() string { return v.about.Title }

func (v *rowsScreen) Open(ctx context.Context) { v.ctx = ctx }

func (v *rowsScreen) Update(time.Time) { v.list.update(v.host) }

func (v *rowsScreen) Actions() []ui.Action {
	row, selected := v.list.table.Selected()
	switch {
	case v.alone:
		return append(v.list.detail.actions(v.host, row), v.recordActions(row)...)
	case selected && v.list.opened:
		return v.list.actions(v.host)
	}
	return append(v.list.actions(v.host), v.list.table.Actions(v.Shell)...)
}

func (v *rowsScreen) Render(width, height int) []ui.Text {
	if v.list.opened {
		return v.list.render(width, height)
	}
	var head []ui.Text
	for _, line := range v.about.Head {
		head = append(head, line.Wrap(width)...)
	}
	return kit.WithHeader(head, width, height, v.list.render)
}
