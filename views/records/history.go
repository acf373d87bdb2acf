package records

import (
	"context"
	"slices"
	"time"

	"kwhere/internal/keyhistory"
	"kwhere/internal/live"
	"kwhere/internal/records"
	"kwhere/internal/text/human"
	"kwhere/themes"
	"kwhere/ui"
	"kwhere/views/kit"
)

func (h host) historyAction(row *records.Row) ui.Action {
	action := kit.Do("H", "history", "show every version of the record's key, and what changed in each", func() {
		h.Shell.Push(newHistoryScreen(h, row))
	})
	switch fromDisk := h.diskPath() != "" || row.Batch.Segment != ""; {
	case row.Key == nil:
		action.Unavailable = "the record has no key"
	case fromDisk && h.log == nil:
		action.Unavailable = "open the record among those of its files first"
	case !fromDisk && h.Live == nil:
		action.Unavailable = "no cluster is connected"
	}
	return action
}

// historyScreen lists the versions of a record's key, with the changes of the one under the cursor.
type historyScreen struct {
	host
	of       *records.Row
	list     list
	job      *kit.Job[keyhistory.Report]
	versions map[*records.Row]keyhistory.Version
	placed   bool // the cursor has been put on the record that the user came from

	// changes are those of the version that the pane showed last.
	changes   ui.Table[changeRow]
	changesOf keyhistory.Version
}

func newHistoryScreen(h host, of *records.Row) *historyScreen {
	h.hold = nil
	v := &historyScreen{host: h, of: of, list: newList(0)}
	if h.log != nil {
		v.list = newList(h.log.Start)
	}
	v.list.table.Columns = append(slices.DeleteFunc(v.list.table.Columns, func(c ui.Column[*records.Row]) bool {
		return c.Title == "KEY" || c.Title == "VALUE"
	}), ui.Column[*records.Row]{Title: "CHANGE", Shrink: 24, Cell: v.changeCell})
	v.list.table.Words = func(r *records.Row) string { return v.changeCell(r).String() }
	v.list.table.Caveats = v.caveats
	return v
}

func (v *historyScreen) caveats(width int) []ui.Text {
	if !v.job.Value.Done {
		return kit.StillReading(width)
	}
	return kit.ErrorAlert(width, themes.Warning, "versions may be missing: ", v.job.Value.Unread)
}

func (v *historyScreen) changeCell(row *records.Row) ui.Text {
	switch version := v.versions[row]; version.Event {
	case keyhistory.Changed:
		return ui.Plain(version.Summary)
	case keyhistory.Same:
		return ui.Dim("the same again")
	case keyhistory.Deleted:
		return ui.Bad("deleted by a tombstone")
	default:
		return ui.Cat(ui.Accent(string(version.Event)+" "), valuePreview(row, 200))
	}
}

func (v *historyScreen) Title() string { return "history" }

// Open reads again if another screen cut the read short.
func (v *historyScreen) Open(ctx context.Context) {
	v.ctx = ctx
	if v.job == nil || !v.job.Value.Done || v.job.Value.Stopped {
		v.start()
	}
}

func (v *historyScreen) start() {
	if v.job != nil {
		v.job.Stop()
	}
	browser := records.Browser{Decoder: v.RecordDecoder(v.of.Batch.Topic)}
	if v.log != nil {
		browser.Source = records.Disk(v.log.Log, v.absent...)
	} else {
		browser.Source = records.Brokers(v.Cluster.Kafka, v.of.Batch.Topic)
	}
	v.job = kit.Start(v.ctx, v.Session, func(ctx context.Context, feed *live.Feed[keyhistory.Report]) {
		keyhistory.Read(ctx, browser, v.of, func(report keyhistory.Report) { feed.Publish(report, nil) })
	})
}

func (v *historyScreen) Update(time.Time) {
	if v.job.Update() && v.job.Loaded() {
		var rows []*records.Row
		v.versions = map[*records.Row]keyhistory.Version{}
		for _, version := range v.job.Value.Versions {
			rows, v.versions[version.Row] = append(rows, version.Row), version
		}
		v.list.show(rows, -1)
		id := v.list.table.ID(v.of)
		if !v.placed && slices.ContainsFunc(rows, func(r *records.Row) bool { return v.list.table.ID(r) == id }) {
			v.placed = true
			v.list.table.Select(id)
			v.list.table.Center()
		}
	}
	v.list.update(v.host)
}

func (v *historyScreen) Actions() []ui.Action {
	actions := v.list.actions(v.host)
	row, selected := v.list.table.Selected()
	if selected && v.list.opened {
		return actions
	}
	actions = slices.DeleteFunc(actions, func(a ui.Action) bool { return a.Label == "history" })
	if selected {
		previous := v.versions[row].Previous
		changes := kit.Do("c", "changes", "show all that this version changed", func() {
			showDifference(v.Session, side{previous, v.host}, side{row, v.host})
		})
		if previous == nil {
			changes.Unavailable = "there is no version before this one"
		}
		at := slices.IndexFunc(actions, func(a ui.Action) bool { return a.Label == "difference" })
		difference := actions[at]
		difference.Quiet = false
		actions = slices.Insert(slices.Delete(actions, at, at+1), 1, changes, difference)
	}
	ofTable := slices.DeleteFunc(v.list.table.Actions(v.Shell), func(a ui.Action) bool { return slices.Contains(a.Keys, "y") })
	return slices.Concat(actions, []ui.Action{kit.Do("r", "read again", "look for new versions", v.start)}, ofTable)
}

func (v *historyScreen) Render(width, height int) []ui.Text {
	row, selected := v.list.table.Selected()
	if selected && v.list.opened {
		return v.list.render(width, height)
	}
	return kit.WithHeader(v.head(width), width, height, func(width, height int) []ui.Text {
		const minHeight = 10
		if !selected || height < minHeight {
			return v.list.table.Render(width, height)
		}
		above := min(v.list.table.Len()+2, height*3/5)
		return append(ui.Fill(v.list.table.Render(width, above), above), v.pane(v.versions[row], width, height-above)...)
	})
}

func (v *historyScreen) head(width int) []ui.Text {
	report, where := v.job.Value, v.of.Batch.Topic
	searched := human.Plural(report.Progress.Offsets, "offset") + " of " + human.Plural(report.Searched, "partition")
	if v.log != nil {
		where, searched = v.log.Path, human.Plural(report.Progress.Offsets, "offset")+" of this one partition's files"
	}
	state := ui.Dim("all " + searched + " read")
	switch {
	case !report.Done:
		state = ui.Cat(ui.Gauge(min(width/5, 30), report.Progress.Share(), themes.Accent), ui.Plain(" "+report.Progress.String()))
	case report.Unread != nil:
		state = ui.Warning("incomplete: versions may be missing")
	}
	key := ui.Cat(ui.Dim("key "), decodedPreview(v.of.DecodedKey, width/2))
	lines := []ui.Text{ui.Facts(kit.PathEnd(where, width-key.Width()-3).As(themes.Strong), key)}
	lines = append(lines, ui.Facts(ui.Strong(human.Plural(len(report.Versions), "version")+" in the log"), state).Wrap(width)...)
	if spread := report.Spread(); spread != "" {
		lines = append(lines, ui.Alert(width, themes.Warning, spread)...)
	}
	lines = append(lines, kit.ErrorAlert(width, themes.Warning, "retrying: ", report.Trouble)...)
	return append(lines, kit.ErrorAlert(width, themes.Bad, "", report.Unread)...)
}

// pane has the first changes of a version.
func (v *historyScreen) pane(version keyhistory.Version, width, height int) []ui.Text {
	switch version.Event {
	case keyhistory.Oldest, keyhistory.Recreated:
		lines := shortDetail(version.Row, width, height-1)
		if version.Event == keyhistory.Oldest {
			return append(lines, ui.Dim("Retention or compaction may have removed earlier versions."))
		}
		return lines
	case keyhistory.Deleted:
		if version.Previous == nil {
			return shortDetail(version.Row, width, height)
		}
	}
	if v.changesOf != version {
		const maxRows = 100
		var rows []changeRow
		for change := range version.Changes() {
			rows = append(rows, changeRow{change, len(rows)})
			if len(rows) == maxRows {
				break
			}
		}
		v.changesOf, v.changes = version, changeTable()
		v.changes.Blurred, v.changes.Empty = true, ui.Dim("The same key, value and headers, byte for byte.")
		v.changes.SetRows(rows)
	}
	var more ui.Text
	if v.changes.Len() > height-2 {
		more = ui.Hint("c", "shows the rest")
	}
	title := ui.Cat(ui.Dim("since "), ui.Strong(version.Previous.Place()))
	return append([]ui.Text{ui.Rule(width, title, more)}, v.changes.Render(width, height-1)...)
}
