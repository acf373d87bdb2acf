package records

import (
	"cmp"
	"context"
	"iter"

	"kwhere/internal/diff"
	"kwhere/internal/live"
	"kwhere/internal/records"
	"kwhere/internal/records/outline"
	"kwhere/internal/serde"
	"kwhere/internal/serde/jsontext"
	"kwhere/internal/text/human"
	"kwhere/kafka/record"
	"kwhere/themes"
	"kwhere/ui"
	"kwhere/views/kit"
)

// side is one of two records to compare, and where it comes from. The session keeps the one that waits for the other.
type side struct {
	*records.Row
	from host
}

func (h host) differenceAction(row *records.Row) ui.Action {
	chosen := kit.Keep(h.Session, "", func() *side { return new(side) })
	action := kit.Do("=", "difference", "compare two records field by field: press it on one, and then on the other", func() {
		h.hold = nil // which would keep this screen's rows in memory
		first, second := *chosen, side{row, h}
		*chosen = side{}
		switch {
		case first.Row == nil:
			*chosen = second
			h.Shell.Notify(ui.Cat(ui.Accent(row.Place()), ui.Dim(" is chosen: press = on another record, of any topic")))
		case first.Row == row:
			h.Shell.Notify(ui.Dim(row.Place() + " is no longer chosen"))
		case first.Batch.TopicPartition == row.Batch.TopicPartition && row.Offset < first.Offset:
			showDifference(h.Session, second, first)
		default:
			showDifference(h.Session, first, second)
		}
	})
	action.Quiet = chosen.Row == nil
	return action
}

// changeRow is a change and its number, since a path may come twice.
type changeRow struct {
	diff.Change
	number int
}

// difference is the first changes, and how many there are.
type difference struct {
	rows  []changeRow
	total int
}

func collectChanges(ctx context.Context, changes iter.Seq[diff.Change], maxRows int) (d difference) {
	for change := range changes {
		if ctx.Err() != nil {
			break
		}
		d.total++
		if d.total <= maxRows {
			d.rows = append(d.rows, changeRow{change, d.total})
		}
	}
	return d
}

func showDifference(s *kit.Session, a, b side) {
	const maxRows = 10_000
	watch := kit.Fill(s, func(ctx context.Context, feed *live.Feed[difference]) {
		if d := collectChanges(ctx, diff.Records(a.Row, b.Row), maxRows); ctx.Err() == nil {
			feed.Publish(d, nil)
		}
	})
	v := &kit.List[changeRow]{Session: s, Name: "difference", Table: changeTable(), Watches: kit.Watches{watch},
		Rows: func() []changeRow { return watch.Value.rows }, Note: changeInFull}
	v.Table.Empty = ui.Plain("The keys, the values and the headers are the same, byte for byte.")
	v.Head = func(width int) []ui.Text {
		count := ui.Strong(human.Plural(watch.Value.total, "difference"))
		if watch.Value.total > maxRows {
			count = ui.Cat(count, ui.Warning(", the first "+human.Count(maxRows)+" shown: kwhere diff prints all"))
		}
		return append(append(sideLines("old", a.Row, width), sideLines("new", b.Row, width)...), count)
	}
	v.Offers = func(row changeRow, ok bool) []ui.Action {
		open := func(r side) func() { return func() { showRow(r.from, r.Row) } }
		actions := []ui.Action{kit.Do("o", "old", "open the old record", open(a)), kit.Do("n", "new", "open the new record", open(b))}
		if ok {
			actions = append(actions, kit.Do("c", "copy path", "copy the field's jq path", func() { s.Shell.Copy(row.Path) }))
		}
		return actions
	}
	s.Shell.Push(v)
}

func sideLines(name string, r *records.Row, width int) []ui.Text {
	var when, aborted ui.Text
	if r.Timestamp != record.NoTimestamp {
		when = ui.Dim(human.Timestamp(r.Timestamp))
	}
	if r.Batch.Outcome == record.Aborted {
		aborted = transactionCell(r)
	}
	lines := ui.Hang(width, ui.Dim(name+"  "), ui.Facts(ui.Strong(r.Place()), when, aborted))
	undecoded := cmp.Or(r.DecodedValue.Err, r.DecodedKey.Err)
	return append(lines, kit.ErrorAlert(width, themes.Warning, "compared as it is, since it did not decode: ", undecoded)...)
}

var changeMarks = map[diff.Kind]ui.Text{
	diff.Added: ui.Good("+"), diff.Removed: ui.Bad("-"), diff.Changed: ui.Warning("~"), diff.Rewritten: ui.Dim("≈"),
}

func changeTable() ui.Table[changeRow] {
	const valueWidth = 120
	return ui.Table[changeRow]{
		ID:    func(r changeRow) string { return human.Count(r.number) },
		Words: func(r changeRow) string { return r.Path + " " + r.String() },
		Copy: func(r changeRow) string {
			if r.New == nil {
				return jsontext.Value{Raw: r.Old}.Text()
			}
			return jsontext.Value{Raw: r.New}.Text()
		},
		Columns: []ui.Column[changeRow]{
			{Title: "  FIELD", Shrink: 16, Names: true, Cell: func(r changeRow) ui.Text {
				return ui.Cat(changeMarks[r.Kind], ui.Space(1), ui.Styled(themes.Name, outline.ShortPath(r.Path)))
			}},
			{Title: "OLD", Shrink: 12, Cell: func(r changeRow) ui.Text { return jsonPreview(r.Old, valueWidth) }},
			{Title: "NEW", Shrink: 12, Cell: func(r changeRow) ui.Text { return jsonPreview(r.New, valueWidth) }},
		},
	}
}

func jsonPreview(value []byte, width int) ui.Text {
	if value == nil {
		return nil
	}
	return highlightJSON(serde.Decoded{Kind: serde.JSON, Data: value}.Preview(width))
}

// changeInFull gives each side a few lines. Long values start shortly before where they first differ.
func changeInFull(r changeRow, width int) []ui.Text {
	const rows, label = 4, len("old  ")
	room, skipped := rows*(width-label)-2, 0
	if max(len(r.Old), len(r.New)) > room {
		for skipped < min(len(r.Old), len(r.New)) && r.Old[skipped] == r.New[skipped] {
			skipped++
		}
		skipped = max(skipped-width/2, 0)
	}
	remark := string(r.Kind)
	if r.Kind == diff.Rewritten {
		remark = "the same content in other bytes"
	}
	lines := []ui.Text{ui.Rule(width, ui.Strong(r.Path), ui.Dim(remark))}
	add := func(name string, value []byte) {
		text := jsonPreview(value, room)
		if skipped > 0 {
			text = ui.Cat(ui.Dim("…"), ui.Plain(serde.Decoded{Kind: serde.Text, Data: value[skipped:]}.Preview(room)))
		}
		for at, lead := 0, ui.Dim(name).Fit(label); at < text.Width(); at, lead = at+width-label, ui.Space(label) {
			lines = append(lines, ui.Cat(lead, text.Slice(at, at+width-label)))
		}
	}
	add("old", r.Old)
	add("new", r.New)
	return lines
}
