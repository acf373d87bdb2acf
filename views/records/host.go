package records

import (
	"context"
	"slices"
	"strings"

	"kwhere/internal/disk"
	"kwhere/internal/records"
	"kwhere/ui"
	"kwhere/views/kit"
)

// host is what a [list] needs of the screen that shows it.
type host struct {
	*kit.Session
	ctx context.Context // lasts while the screen is in view
	// log is nil for records from the brokers. absent names the offsets that its files lack.
	log    *disk.Log
	absent []error
	// logPath is for records from a log that is not open.
	logPath string
	// hold, if set, keeps the rows still, so that the one under the cursor stays the one that the user meant.
	hold func()
}

func (h host) subject(row *records.Row) kit.Record {
	about := kit.Record{Topic: row.Batch.Topic, Partition: row.Batch.Partition, Record: &row.Record.Record}
	about.LogPath, about.Outcome = h.diskPath(), row.Batch.Outcome
	return about
}

// diskPath is empty for records from the brokers.
func (h host) diskPath() string {
	if h.log != nil {
		return h.log.Path
	}
	return h.logPath
}

func (h host) holding(actions ...ui.Action) []ui.Action {
	for i, action := range actions {
		if h.hold != nil {
			actions[i].Run = func() { h.hold(); action.Run() }
		}
	}
	return actions
}

// actions are all that the list offers. While a record is open they are the screen's only ones; otherwise
// the screen adds its own, and movement.
func (l *list) actions(h host) []ui.Action {
	row, selected := l.table.Selected()
	switch {
	case !selected:
		return nil
	case l.opened:
		return l.viewerActions(h, row, l.table.Actions(h.Shell))
	}
	return append(l.openActions(h), l.rowActions(h, row)...)
}

func (l *list) openActions(h host) []ui.Action {
	return h.holding(kit.Do("enter", "open", "show the whole record", func() { l.opened = true }))
}

// viewerActions takes the keys that move through the list, of which it keeps up and down.
func (l *list) viewerActions(h host, row *records.Row, movement []ui.Action) []ui.Action {
	actions := l.detail.actions(h, row)
	for _, move := range movement {
		switch move.Label {
		case "down":
			actions = append(actions,
				ui.Action{Keys: []string{"n", "right", "l"}, Label: "next", Help: "open the next record", Run: move.Run})
		case "up":
			actions = append(actions, ui.Action{Keys: []string{"p", "left", "h"}, Label: "previous",
				Help: "open the record before", Run: move.Run, Quiet: true})
		}
	}
	return slices.Concat(actions, h.recordActions(row),
		[]ui.Action{{Keys: []string{"esc", "q"}, Label: "close", Run: func() { l.opened = false }}})
}

// rowActions are those on the row under the cursor, while no record is open.
func (l *list) rowActions(h host, row *records.Row) []ui.Action {
	if row.Batch.Control {
		return nil
	}
	copyValue := kit.Do("y", "copy", "copy the value as it is shown", func() { h.Shell.Copy(row.DecodedValue.String()) })
	if row.Value == nil {
		copyValue.Unavailable = "the value is null: Y copies the whole record"
	}
	everywhere := kit.Do("*", "everywhere", "search all topics for the record's key", func() {
		h.searchEverywhere(row, keyPart(row).field(0))
	})
	if row.Key == nil {
		everywhere.Unavailable = "the key is null: open the record, and choose a field"
	}
	columns := kit.Do("C", "columns", "choose the fields that show as columns", func() { l.askColumns(h, row.Batch.Topic) })
	return append(l.onMarked(h, h.recordActions(row)), h.holding(copyValue, everywhere, columns)...)
}

// recordActions are those on a whole record, open or not.
func (h host) recordActions(row *records.Row) (actions []ui.Action) {
	if row.Batch.Control {
		return nil
	}
	if row.Batch.Topic != "" {
		actions = h.Links(h.subject(row))
	}
	if row.Batch.Undecided() && h.log == nil {
		actions = append(actions, h.ToTransaction(kit.TransactionOf(row.Batch.ProducerID, row.Batch.TopicPartition)))
	}
	return h.holding(append(actions, h.historyAction(row), h.differenceAction(row),
		kit.Quiet(kit.Do("Y", "copy record", "copy the record as a line of JSON", func() { h.Shell.Copy(string(row.JSON())) })),
		kit.Do("S", "save", "save the record as JSON, for produce --input jsonl", func() { askToSave(h.Session, row) }))...)
}

func (h host) searchEverywhere(row *records.Row, f field) {
	const maxLength = 1000
	switch {
	case !f.single || strings.TrimSpace(f.text) == "":
		h.Shell.Notify(ui.Warning("only a string or a number can be searched for: choose such a field in the open record"))
	case len(f.text) > maxLength || strings.Contains(f.text, "\n"):
		h.Shell.Notify(ui.Warning("only one line of up to 1,000 bytes can be searched for: / in the list takes a part of it"))
	default:
		h.Show(kit.Search{Text: f.text, From: h.subject(row)})
	}
}
