package disk

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"kwhere/internal/disk"
	"kwhere/internal/text/human"
	"kwhere/kafka/record"
	"kwhere/logreader"
	"kwhere/themes"
	"kwhere/ui"
	"kwhere/views/kit"
)

// batchScreen shows one batch, or the bytes that stand in place of one.
type batchScreen struct {
	*kit.Session
	replica  disk.Copy
	segment  *logreader.Segment
	position int64
	content  *kit.Watch[batchContent]
	tabs     kit.Tabs
	table    ui.Table[batchRecord]
	pager    ui.Pager
}

type batchContent struct {
	// batch is nil where there is no sound one.
	batch   *logreader.Batch
	records []batchRecord
	total   int
	dump    fieldDump
	problem error
	// deleted is a note on records below the log start, if the batch has any.
	deleted string
}

type batchRecord struct {
	offset, timestamp int64
	headers           int
	key, value        ui.Text
}

const maxBatchRecords = 10_000

func newBatchScreen(s *kit.Session, c disk.Copy, segment *logreader.Segment, position int64) *batchScreen {
	return &batchScreen{
		Session: s, replica: c, segment: segment, position: position, tabs: kit.Tabs{Names: []string{"records", "bytes"}},
		content: poll(s, func(ctx context.Context, last batchContent) (batchContent, error) {
			if last.batch != nil && last.batch.Outcome != record.StillOpen {
				return last, nil
			}
			return readBatchContent(ctx, c, segment, position)
		}),
		table: ui.Table[batchRecord]{
			ID:    func(r batchRecord) string { return fmt.Sprint(r.offset) },
			Words: func(r batchRecord) string { return fmt.Sprint(r.offset, " ", r.key, " ", r.value) },
			Empty: ui.Dim("No records. Compaction leaves such a batch, to remember its producer."),
			Columns: []ui.Column[batchRecord]{
				{Title: "OFFSET", Numeric: true, Cell: func(r batchRecord) ui.Text { return numberCell(r.offset) }},
				{Title: "TIME", Optional: 1, Cell: func(r batchRecord) ui.Text { return timeCell(r.timestamp) }},
				{Title: "HEADERS", Numeric: true, Optional: 2, Cell: func(r batchRecord) ui.Text { return kit.Count(r.headers) }},
				{Title: "KEY", Shrink: 10, Cell: func(r batchRecord) ui.Text { return r.key }},
				{Title: "VALUE", Shrink: 28, Cell: func(r batchRecord) ui.Text { return r.value }},
			},
		},
	}
}

func readBatchContent(ctx context.Context, c disk.Copy, segment *logreader.Segment, position int64) (batchContent, error) {
	at, err := disk.ReadBatch(ctx, segment, position)
	content := batchContent{dump: fieldDump{position: position, data: at.Damaged}, problem: at.Problem}
	if at.Batch != nil {
		content.take(at.Batch)
		if log, err := c.Open(ctx); err == nil && len(content.records) > 0 && log.Deleted(content.records[0].offset) {
			content.deleted = log.StartNote()
		}
	}
	return content, err
}

// take keeps a row for each of the first records of a batch, and counts the rest.
func (c *batchContent) take(b *logreader.Batch) {
	c.batch, c.dump = b, batchDump(b)
	for r, err := range new(record.Decoder).Records(b.Batch) {
		if err != nil {
			c.problem = errors.Join(c.problem, fmt.Errorf("the batch cannot be read past %s: %w", human.Plural(c.total, "record"), err))
			return
		}
		c.total++
		if c.total > maxBatchRecords {
			continue
		}
		row := batchRecord{r.Offset, r.Timestamp, len(r.Headers), previewCell(r.Key, 40), previewCell(r.Value, 200)}
		if control, err := record.ParseControl(r); b.Control && err == nil {
			row.key, row.value = nil, ui.Accent(control.Type.String()+" marker")
		}
		c.records = append(c.records, row)
	}
}

func (v *batchScreen) Title() string            { return fmt.Sprint("byte ", v.position) }
func (v *batchScreen) Open(ctx context.Context) { v.content.Open(ctx) }

func (v *batchScreen) Update(time.Time) {
	if v.content.Update() {
		v.table.SetRows(v.content.Value.records)
	}
}

func (v *batchScreen) Actions() []ui.Action {
	if v.content.Value.batch == nil {
		return v.pager.Actions()
	}
	if v.tabs.Current == 1 {
		return slices.Concat(v.tabs.Actions(), v.pager.Actions())
	}
	var actions []ui.Action
	if r, ok := v.table.Selected(); ok && !v.content.Value.batch.Control {
		actions = append(actions,
			kit.Do("enter", "record", "open the record, decoded, among its neighbours", func() {
				browseRecords(v.Session, v.replica, r.offset)
			}),
			kit.Do("w", "walk", "find this record through the indexes, step by step", func() {
				v.Shell.Push(newWalkScreen(v.Session, v.replica, walkToOffset(r.offset)))
			}))
	}
	return slices.Concat(actions, v.tabs.Actions(), v.table.Actions(v.Shell))
}

func (v *batchScreen) Render(width, height int) []ui.Text {
	content := v.content.Value
	title := ui.Cat(ui.Strong(fmt.Sprint("byte ", v.position)), ui.Dim(" of "), segmentName(v.segment.Name(), themes.Plain))
	if b := content.batch; b != nil {
		title = ui.Facts(title, ui.Plain(human.Plural(content.total, "record")), ui.Plain(human.Bytes(b.Size)), batchKind(b))
	}
	head := append(title.Wrap(width), v.content.Notice(width)...)
	if content.problem != nil {
		head = append(head, ui.Alert(width, themes.Bad, content.problem.Error())...)
	}
	if content.deleted != "" {
		head = append(head, ui.Alert(width, themes.Warning, content.deleted)...)
	}
	dump := func(width, height int) []ui.Text { return content.dump.render(&v.pager, nil, width, height) }
	switch {
	case content.batch == nil:
		return kit.WithHeader(head, width, height, dump)
	case v.tabs.Current == 1:
		return kit.WithHeader(append(head, v.tabs.Render(width, nil)), width, height, dump)
	}
	var partly ui.Text
	if content.total > len(content.records) {
		partly = ui.Warning("only the first " + human.Count(len(content.records)) + ": enter browses all")
	}
	return kit.WithHeader(slices.Concat(head, fieldGrid(content.dump.fields, width), []ui.Text{v.tabs.Render(width, partly)}),
		width, height, v.table.Render)
}

// fieldGrid lays fields out in columns. A long one takes several.
func fieldGrid(fields []byteField, width int) (lines []ui.Text) {
	const column = 26
	for _, field := range fields {
		cell := ui.Cat(ui.Dim(field.name).Fit(15), ui.Plain(field.value))
		if last := len(lines) - 1; last >= 0 {
			if start := (lines[last].Width() + 1 + column) / column * column; start+cell.Width() <= width {
				lines[last] = ui.Cat(lines[last].Fit(start), cell)
				continue
			}
		}
		lines = append(lines, cell)
	}
	return lines
}
