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

// segmentsScreen lists the segments of one copy of a partition.
type segmentsScreen struct {
	*kit.Session
	replica     disk.Copy
	log         *kit.Watch[openedLog]
	dirs        *kit.Watch[disk.Listing]
	checkpoints *kit.Watch[[]disk.File]
	// siblings are the topic's copies, this one among them.
	siblings []disk.Copy
	tabs     kit.Tabs
	table    ui.Table[segmentRow]
	files    *filesTab
	largest  int64
}

// openedLog is a copy's segments, and the offset after its last record: -1 if that could not be read.
type openedLog struct {
	*disk.Log
	end int64
}

type segmentRow struct {
	*logreader.Segment
	// end is the offset that follows the segment.
	end int64
}

func openLog(ctx context.Context, c disk.Copy) (openedLog, error) {
	log, err := c.Open(ctx)
	if err != nil {
		return openedLog{}, err
	}
	return openedLog{log, log.End(ctx)}, nil
}

func newSegmentsScreen(s *kit.Session, c disk.Copy) *segmentsScreen {
	v := &segmentsScreen{Session: s, replica: c, files: newFilesTab(s), tabs: kit.Tabs{Names: []string{"segments", "checkpoints"}}}
	v.log = poll(s, func(ctx context.Context, _ openedLog) (openedLog, error) { return openLog(ctx, c) })
	v.dirs = poll(s, func(context.Context, disk.Listing) (disk.Listing, error) { return disk.List(s.Settings.LogDirs), nil })
	v.checkpoints = poll(s, func(context.Context, []disk.File) ([]disk.File, error) {
		return disk.Files([]string{c.FolderPath()}), nil
	})
	v.table = ui.Table[segmentRow]{
		ID: func(r segmentRow) string { return r.Name() }, Name: func(r segmentRow) string { return r.Path },
		Command: func() []string { return []string{"log", "segments", "--", c.FolderPath()} },
		Columns: []ui.Column[segmentRow]{
			{Title: "SEGMENT", Shrink: 24, Cell: func(r segmentRow) ui.Text { return segmentName(r.Name(), themes.Plain) }},
			{Title: "OFFSETS", Numeric: true, Cell: segmentRow.offsets},
			{Title: "SIZE", Numeric: true, Cell: func(r segmentRow) ui.Text { return ui.Plain(human.Bytes(r.Size)) },
				Compare: ui.By(func(r segmentRow) int64 { return r.Size })},
			{Title: " ", Optional: 3, Cell: func(r segmentRow) ui.Text {
				return ui.Gauge(10, float64(r.Size)/float64(max(v.largest, 1)), themes.Accent)
			}},
			{Title: "WRITTEN", Numeric: true, Optional: 2, Cell: func(r segmentRow) ui.Text { return ageCell(r.ModTime) },
				Compare: ui.By(func(r segmentRow) int64 { return r.ModTime.UnixMilli() })},
			{Title: "STATE", Optional: 1, Cell: func(r segmentRow) ui.Text { return segmentState(r.Segment) }},
		},
	}
	return v
}

// segmentName dims the zeros that pad a base offset.
func segmentName(name string, role themes.Role) ui.Text {
	zeros := 0
	for zeros+1 < len(name) && name[zeros] == '0' && name[zeros+1] != '.' {
		zeros++
	}
	return ui.Cat(ui.Dim(name[:zeros]), ui.Styled(role, name[zeros:]))
}

func segmentState(s *logreader.Segment) ui.Text {
	if s.Active {
		return ui.Good("active")
	}
	return nil
}

func (r segmentRow) offsets() ui.Text {
	switch {
	case r.end < 0:
		return ui.Warning(fmt.Sprint(r.BaseOffset, "-?"))
	case r.end <= r.BaseOffset:
		return ui.Dim("none")
	}
	return ui.Plain(fmt.Sprint(r.BaseOffset, "-", r.end-1))
}

func (v *segmentsScreen) Title() string { return v.replica.Folder }

func (v *segmentsScreen) Open(ctx context.Context) {
	kit.Watches{v.log, v.dirs, v.checkpoints}.Open(ctx)
}

func (v *segmentsScreen) Update(time.Time) {
	if v.checkpoints.Update() {
		v.files.table.SetRows(v.checkpoints.Value)
	}
	if v.dirs.Update() {
		v.siblings = v.dirs.Value.OfTopic(v.replica.Topic, func(c disk.Copy) disk.Role { return roleOf(v.Session, c) })
		if i := slices.IndexFunc(v.siblings, v.isShown); i >= 0 {
			v.replica = v.siblings[i]
		}
	}
	if !v.log.Update() || !v.log.Loaded() {
		return
	}
	segments, end := v.log.Value.Segments, v.log.Value.end
	rows := make([]segmentRow, len(segments))
	v.largest = 0
	for i, segment := range slices.Backward(segments) {
		rows[i], end, v.largest = segmentRow{segment, end}, segment.BaseOffset, max(v.largest, segment.Size)
	}
	v.table.SetRows(rows)
}

func (v *segmentsScreen) isShown(c disk.Copy) bool { return c.Path == v.replica.Path }

func (v *segmentsScreen) Actions() []ui.Action {
	if v.tabs.Current == 1 {
		return slices.Concat(v.files.actions(), v.tabs.Actions())
	}
	var open []ui.Action
	if row, ok := v.table.Selected(); ok {
		open = append(open, kit.Do("enter", "open", "show the segment's batches and indexes", func() {
			v.Shell.Push(newSegmentScreen(v.Session, v.replica, row.Segment))
		}))
	}
	return slices.Concat(open, copyActions(v.Session, v.replica), v.siblingActions(), v.tabs.Actions(), v.table.Actions(v.Shell))
}

// siblingActions lead to the partition's other copies, and to the topic's other partitions.
func (v *segmentsScreen) siblingActions() (actions []ui.Action) {
	offer := func(key, label, help string, among []disk.Copy, current func(disk.Copy) bool, step int) {
		if at := slices.IndexFunc(among, current); at >= 0 && len(among) > 1 {
			action := kit.Do(key, label, help, func() {
				v.Shell.Replace(newSegmentsScreen(v.Session, among[(at+step+len(among))%len(among)]))
			})
			action.Quiet = step < 0
			actions = append(actions, action)
		}
	}
	samePartition := func(c disk.Copy) bool { return c.Partition == v.replica.Partition }
	partitions := slices.CompactFunc(slices.Clone(v.siblings), func(a, b disk.Copy) bool { return a.Partition == b.Partition })
	offer("n", "next", "show the topic's next partition", partitions, samePartition, 1)
	offer("p", "previous", "show the topic's previous partition", partitions, samePartition, -1)
	copies := slices.DeleteFunc(slices.Clone(v.siblings), func(c disk.Copy) bool { return !samePartition(c) })
	offer("c", "other copy", "show another broker's copy of the partition", copies, v.isShown, 1)
	return actions
}

func (v *segmentsScreen) Render(width, height int) []ui.Text {
	head := append(v.summary().Wrap(width), v.log.Notice(width)...)
	if !v.log.Loaded() {
		return head
	}
	head = append(head, checkpointFacts(v.replica).Clip(width))
	if note := v.log.Value.StartNote(); note != "" {
		head = append(head, ui.Paragraph(width, themes.Dim, note)...)
	}
	if leftovers := v.log.Value.Leftovers; len(leftovers) > 0 {
		head = append(head, ui.Dim(fmt.Sprintf("not read: %s, such as %s",
			human.Plural(len(leftovers), "leftover file"), leftovers[0])).Wrap(width)...)
	}
	head = append(head, v.tabs.Render(width, kit.PathEnd(v.replica.Path, width-34)))
	if v.tabs.Current == 1 {
		return kit.WithHeader(head, width, height, v.files.table.Render)
	}
	return kit.WithHeader(head, width, height, v.table.Render)
}

func (v *segmentsScreen) summary() ui.Text {
	facts := ui.Facts(ui.Strong(v.replica.Folder), ownerText(v.Session, v.replica))
	if log := v.log.Value; v.log.Loaded() {
		facts = ui.Facts(facts, ui.Plain(human.Plural(len(log.Segments), "segment")), ui.Plain(human.Bytes(log.Size())))
		if log.end >= 0 {
			facts = ui.Facts(facts, ui.Cat(ui.Dim("end offset "), numberCell(log.end)))
		}
	}
	return facts
}
