package records

import (
	"strconv"
	"time"

	"kwhere/internal/records"
	"kwhere/internal/serde"
	"kwhere/internal/text/human"
	"kwhere/kafka/record"
	"kwhere/themes"
	"kwhere/ui"
	"kwhere/views/kit"
)

// list is a table of records, and the one under its cursor in more detail.
type list struct {
	table  ui.Table[*records.Row]
	detail detail
	opened bool // the detail fills the screen
	fields fieldColumns
}

// newList marks the records below logStart, which only files still have, as deleted.
func newList(logStart int64) list {
	const keyWidth, valueWidth = 36, 240
	return list{table: ui.Table[*records.Row]{
		ID: func(r *records.Row) string {
			return r.Batch.String() + "@" + strconv.FormatInt(r.Offset, 10)
		},
		NamedBelow: true,
		Columns: []ui.Column[*records.Row]{
			{Title: "TIME", Optional: 2, Cell: timeCell, Export: exportedTime},
			{Title: "P", Numeric: true, Optional: 1, Cell: partitionCell},
			{Title: "OFFSET", Numeric: true, Cell: func(r *records.Row) ui.Text {
				if r.Offset < logStart {
					return ui.Cat(ui.Warning("deleted "), kit.Count(r.Offset))
				}
				return kit.Count(r.Offset)
			}},
			{Title: "TXN", Optional: 1, Cell: transactionCell},
			{Title: "KEY", Shrink: 8, Names: true, Export: exportedKey, Cell: func(r *records.Row) ui.Text {
				if r.Batch.Control {
					return nil
				}
				return decodedPreview(r.DecodedKey, keyWidth)
			}},
			{Title: "VALUE", Shrink: 16, Export: exportedValue, Cell: func(r *records.Row) ui.Text { return valuePreview(r, valueWidth) }},
		},
	}}
}

// show replaces the rows and puts the cursor on one, among its
// neighbours. With a negative cursor, what is on screen stays where it is.
// An open record is closed rather than swapped for another.
func (l *list) show(rows []*records.Row, cursor int) {
	inView := l.table.InView()
	selected, _ := l.table.Selected()
	l.table.SetRows(rows)
	l.fields.setRows(rows)
	switch {
	case cursor >= 0:
		l.table.Select(l.table.ID(rows[cursor]))
		l.table.Center()
		l.opened = l.opened && selected != nil && l.table.ID(selected) == l.table.ID(rows[cursor])
	case len(rows) > 0 && len(inView) > 0:
		// The table scrolls only as far as its cursor takes it.
		for _, row := range []*records.Row{rows[len(rows)-1], inView[0], selected} {
			l.table.Select(l.table.ID(row))
			l.table.InView()
		}
	}
}

func (l *list) render(width, height int) []ui.Text {
	const besideFrom, belowFrom = 140, 14
	row, selected := l.table.Selected()
	switch {
	case selected && l.opened:
		return l.detail.render(row, width, height, true)
	case !selected || height < belowFrom && width < besideFrom:
		return l.rows(width, height)
	case width >= besideFrom:
		right := width * 2 / 5
		left := width - right - 3
		return ui.Beside(left, height, l.rows(left, height), l.detail.render(row, right, height, false))
	}
	below := min(height/3, 10)
	return append(ui.Fill(l.rows(width, height-below), height-below), shortDetail(row, width, below)...)
}

// rows draws the table without its count of rows, which would be taken for that of the whole log.
func (l *list) rows(width, height int) []ui.Text {
	if l.table.Len() > height {
		height++
		return ui.Fill(l.table.Render(width, height), height-1)
	}
	return l.table.Render(width, height)
}

// shortDetail is the record under the cursor in a few lines, for the pane below the table. The value comes first, and
// leaves one line to the headers.
func shortDetail(r *records.Row, width, height int) []ui.Text {
	lines := append([]ui.Text{ui.Rule(width, ui.Strong(r.Place()), valueLabel(r))}, decodingRemarks(r.DecodedValue, width)...)
	headers := headerTexts(r.Headers, width)
	value := valuePreview(r, max(height-len(lines)-min(len(headers), 1), 1)*width)
	for at := 0; at < value.Width(); at += width {
		lines = append(lines, value.Slice(at, at+width))
	}
	return ui.Fill(append(lines, ui.Facts(headers...)), height)
}

func timeCell(r *records.Row) ui.Text {
	if r.Timestamp == record.NoTimestamp {
		return nil
	}
	return ui.Dim(human.RecentMillis(time.UnixMilli(r.Timestamp), time.Now()))
}

func partitionCell(r *records.Row) ui.Text {
	if r.Batch.Segment != "" {
		return nil
	}
	return ui.Plain(strconv.Itoa(int(r.Batch.Partition)))
}

func transactionCell(r *records.Row) ui.Text {
	switch outcome := r.Batch.Outcome; {
	case r.Batch.Control:
		return ui.Dim("marker")
	case outcome == record.Committed:
		return ui.Dim(string(outcome))
	case outcome == record.Aborted:
		return ui.Bad(string(outcome))
	default:
		return ui.Warning(string(outcome))
	}
}

func valuePreview(r *records.Row, width int) ui.Text {
	if r.Batch.Control {
		return ui.Dim("<" + r.Marker() + " marker>")
	}
	return decodedPreview(withCauses(r.DecodedValue, width), width)
}

func valueLabel(r *records.Row) ui.Text {
	if r.Value == nil || r.Batch.Control {
		return nil
	}
	return ui.Dim(r.DecodedValue.Label() + " · " + human.Bytes(len(r.Value)))
}

// decodedPreview marks what did not decode with a !, and what decoded with a warning with a ?.
func decodedPreview(d serde.Decoded, width int) (preview ui.Text) {
	switch text := d.Preview(width); {
	case len(d.Raw) == 0:
		preview = ui.Dim(text)
	case d.Kind == serde.JSON:
		preview = highlightJSON(text)
	case d.Kind == serde.Binary:
		preview = ui.Styled(themes.Number, text)
	default:
		preview = ui.Plain(text)
	}
	if d.Err != nil {
		return ui.Cat(ui.Warning("! "), preview)
	}
	if d.Warning != "" {
		return ui.Cat(ui.Warning("? "), preview)
	}
	return preview
}
