package disk

import (
	"context"
	"fmt"
	"slices"
	"time"

	"kwhere/internal/disk"
	"kwhere/internal/text/human"
	"kwhere/logreader"
	"kwhere/themes"
	"kwhere/ui"
	"kwhere/views/kit"
)

// segmentScreen has a tab for a segment's batches, and one for each of its indexes.
type segmentScreen struct {
	*kit.Session
	replica disk.Copy
	segment *logreader.Segment
	listing *kit.Watch[*logreader.Log]
	tabs    kit.Tabs
	batches *pagedTable[logreader.Span]
	// indexes are the tabs after the first, in the order of indexKinds.
	indexes []*pagedTable[disk.IndexEntry]
	// ctx lasts while the screen is in view.
	ctx context.Context
}

func newSegmentScreen(s *kit.Session, c disk.Copy, segment *logreader.Segment) *segmentScreen {
	v := &segmentScreen{
		Session: s, replica: c, segment: segment, tabs: kit.Tabs{Names: []string{"batches"}}, batches: newBatchTable(s.Shell, segment),
		listing: poll(s, func(context.Context, *logreader.Log) (*logreader.Log, error) { return logreader.Open(c.Path) }),
	}
	v.batches.table.Command = func() []string { return []string{"log", "batches", "--", segment.Path} }
	for _, kind := range indexKinds {
		index := newIndexTable(s.Shell, segment, kind)
		index.table.Command = func() []string { return []string{"log", "index", "--", segment.Path} }
		v.tabs.Names, v.indexes = append(v.tabs.Names, kind.Suffix), append(v.indexes, index)
	}
	return v
}

// at opens the screen on a byte of the segment's .log or of one of its indexes.
func (v *segmentScreen) at(path string, position int64) *segmentScreen {
	if i := indexKindOf(path); i >= 0 {
		v.tabs.Current = i + 1
		v.indexes[i].Jump(position / indexKinds[i].EntrySize)
	} else {
		v.batches.Jump(position)
	}
	return v
}

func newBatchTable(shell *ui.Shell, segment *logreader.Segment) *pagedTable[logreader.Span] {
	ofBatch := func(cell func(*logreader.Batch) ui.Text) func(logreader.Span) ui.Text {
		return func(span logreader.Span) ui.Text {
			if span.Batch == nil {
				return nil
			}
			return cell(span.Batch)
		}
	}
	return newPagedTable(shell, disk.BatchPager(segment), "The segment is empty.", []ui.Column[logreader.Span]{
		{Title: "BYTE", Numeric: true, Cell: func(span logreader.Span) ui.Text { return numberCell(span.Start) }},
		{Title: "OFFSETS", Numeric: true, Cell: ofBatch(func(b *logreader.Batch) ui.Text { return ui.Plain(storedOffsets(b)) })},
		{Title: "RECORDS", Numeric: true, Optional: 2, Cell: ofBatch(func(b *logreader.Batch) ui.Text { return numberCell(b.Count) })},
		{Title: "SIZE", Numeric: true, Cell: func(span logreader.Span) ui.Text { return ui.Plain(human.Bytes(span.End - span.Start)) }},
		{Title: "LATEST TIME", Optional: 1, Cell: ofBatch(func(b *logreader.Batch) ui.Text { return timeCell(b.MaxTimestamp) })},
		{Title: "PRODUCER", Numeric: true, Optional: 3,
			Cell: ofBatch(func(b *logreader.Batch) ui.Text { return numberCell(b.ProducerID) })},
		{Title: "SEQUENCE", Numeric: true, Optional: 4, Cell: ofBatch(func(b *logreader.Batch) ui.Text {
			return numberCell(b.BaseSequence)
		})},
		{Title: "LEADER EPOCH", Numeric: true, Optional: 5,
			Cell: ofBatch(func(b *logreader.Batch) ui.Text { return numberCell(b.LeaderEpoch) })},
		{Title: "KIND", Shrink: 13, Cell: spanKind},
	})
}

func spanKind(span logreader.Span) ui.Text {
	switch f := span.Finding; {
	case f == nil:
		return batchKind(span.Batch)
	case f.Damage():
		return ui.Bad("! " + string(f.Kind))
	default:
		return ui.Dim(string(f.Kind))
	}
}

func (v *segmentScreen) Title() string { return fmt.Sprint("segment ", v.segment.BaseOffset) }

func (v *segmentScreen) Open(ctx context.Context) {
	v.ctx = ctx
	v.listing.Open(ctx)
}

// neighbour returns the segment so many after this one, or nil if either is not listed.
func (v *segmentScreen) neighbour(step int) *logreader.Segment {
	if !v.listing.Loaded() {
		return nil
	}
	segments := v.listing.Value.Segments
	i := slices.IndexFunc(segments, func(s *logreader.Segment) bool { return s.Path == v.segment.Path })
	if i < 0 || i+step < 0 || i+step >= len(segments) {
		return nil
	}
	return segments[i+step]
}

func (v *segmentScreen) Update(now time.Time) {
	if v.listing.Update() {
		v.takeListing()
	}
	if v.tabs.Current == 0 {
		v.batches.Update(v.ctx, now)
	} else {
		v.indexes[v.tabs.Current-1].Update(v.ctx, now)
	}
}

// takeListing notices that the segment has shrunk, so that its rows must be read again, or that the broker has rolled it.
func (v *segmentScreen) takeListing() {
	listed := v.neighbour(0)
	if listed == nil {
		return
	}
	if listed.Size < v.segment.Size { // truncated or compacted
		if span, ok := v.batches.Selected(); ok && !v.batches.Following {
			v.batches.Jump(span.Start)
		}
		for _, pages := range v.indexes {
			pages.Jump(0)
		}
	}
	if v.batches.Following && v.tabs.Current == 0 && v.segment.Active && !listed.Active {
		v.Shell.Notify(ui.Dim("the broker has rolled a new segment: n goes there"))
	}
	v.segment = listed
}

func (v *segmentScreen) Actions() []ui.Action {
	open, movement := v.openAction()
	actions := slices.Concat(open, v.tabs.Actions(), []ui.Action{
		kit.Do("w", "walk", "find an offset or a time through the indexes, step by step", func() {
			askWalk(v.Session, v.replica, v.Shell.Push)
		}),
		kit.Do("m", "records", "browse and search the records from here on", func() {
			browseRecords(v.Session, v.replica, v.offsetInView())
		}),
	})
	if next := v.neighbour(1); next != nil {
		actions = append(actions, kit.Do("n", "next", "show the next segment", func() { v.showSegment(next) }))
	}
	if previous := v.neighbour(-1); previous != nil {
		actions = append(actions, kit.Quiet(kit.Do("p", "previous", "show the previous segment", func() { v.showSegment(previous) })))
	}
	alone := v.replica
	alone.Path = v.segment.Path
	return slices.Concat(actions, []ui.Action{
		kit.Do("v", "verify", "check this segment and its indexes", func() {
			v.Shell.Push(newVerifyScreen(v.Session, disk.Only(alone), false))
		}),
		kit.Quiet(kit.Do("y", "copy", "copy the segment's path", func() { v.Shell.Copy(v.segment.Path) })),
	}, movement)
}

func (v *segmentScreen) showSegment(segment *logreader.Segment) {
	next := newSegmentScreen(v.Session, v.replica, segment)
	next.tabs.Current = v.tabs.Current
	v.Shell.Replace(next)
}

func (v *segmentScreen) offsetInView() int64 {
	if span, ok := v.batches.Selected(); ok && span.Batch != nil && v.tabs.Current == 0 {
		if span.Batch.BaseOffset < 0 {
			return span.Batch.LastOffset
		}
		return span.Batch.BaseOffset
	}
	return v.segment.BaseOffset
}

// openAction has the keys of the tab in view.
func (v *segmentScreen) openAction() (open, movement []ui.Action) {
	if v.tabs.Current > 0 {
		pages := v.indexes[v.tabs.Current-1]
		if entry, ok := pages.Selected(); ok {
			open = append(open, kit.Do("enter", "batch", "open the batch that the entry points at", func() { v.follow(entry) }))
		}
		return append(open, pages.table.ExportAction(v.Shell)), pages.movement(v.ctx)
	}
	if span, ok := v.batches.Selected(); ok {
		open = append(open, kit.Do("enter", "open", "show the header, the records and the bytes", func() {
			v.Shell.Push(newBatchScreen(v.Session, v.replica, v.segment, span.Start))
		}))
	}
	return append(open, v.batches.table.ExportAction(v.Shell)), v.batches.movement(v.ctx)
}

func (v *segmentScreen) follow(entry disk.IndexEntry) {
	segment := v.segment
	ui.Await(v.ctx, v.Shell, func(ctx context.Context) (int64, error) {
		return entry.Locate(ctx, segment)
	}, func(position int64, err error) {
		if err != nil {
			v.Shell.Fail(err)
			return
		}
		v.Shell.Push(newBatchScreen(v.Session, v.replica, segment, position))
	})
}

func (v *segmentScreen) Render(width, height int) []ui.Text {
	head := ui.Facts(ui.Cat(ui.Plain(v.replica.Folder+"/"), segmentName(v.segment.Name(), themes.Strong)),
		ownerText(v.Session, v.replica), ui.Plain(human.Bytes(v.segment.Size)), segmentState(v.segment)).Wrap(width)
	if v.listing.Stale {
		head = append(head, v.listing.Notice(width)...)
	} else if v.listing.Loaded() && v.neighbour(0) == nil {
		head = append(head, ui.Alert(width, themes.Warning, "this segment has been deleted, as retention and compaction do")...)
	}
	draw, following, note := v.batches.render, v.batches.Following, v.spanNote(width)
	if i := v.tabs.Current - 1; i >= 0 {
		draw, following = v.indexes[i].render, v.indexes[i].Following
		note = append([]ui.Text{ui.Rule(width, nil, nil)}, ui.Paragraph(width, themes.Dim, indexKinds[i].about)...)
	}
	var remark ui.Text
	if following && v.segment.Active {
		remark = ui.Good("following")
	}
	return kit.WithHeaderAndFooter(append(head, v.tabs.Render(width, remark)), width, height, draw, note)
}

// spanNote shows where in the file the cursor is, and what is wrong there.
func (v *segmentScreen) spanNote(width int) []ui.Text {
	span, ok := v.batches.Selected()
	if !ok {
		return nil
	}
	place := fileMap{size: max(v.segment.Size, span.End), marks: []fileMark{{span.Start, span.End, foundGlyph, themes.Accent}}}
	if span.Finding == nil {
		return []ui.Text{place.draw(width)}
	}
	return append(ui.Alert(width, findingRole(span.Finding), span.Finding.Error()), place.draw(width))
}
