package disk

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"kwhere/internal/disk"
	"kwhere/internal/text/human"
	"kwhere/kafka"
	"kwhere/logreader"
	"kwhere/themes"
	"kwhere/ui"
	"kwhere/views/kit"
)

func openDirs(s *kit.Session, _ kit.TopLevel) {
	s.Shell.Reset(kit.Keep(s, "disk", func() *dirsScreen { return newDirsScreen(s) }))
}

func openSegments(s *kit.Session, about kit.Topic) {
	withCopy(s, about, "", func(c disk.Copy) { s.Shell.Push(newSegmentsScreen(s, c)) })
}

// dirsScreen lists the partitions of every log directory.
type dirsScreen struct {
	*kit.Session
	dirs *kit.Watch[logDirs]
	// usage is by path. It has to list every partition, so it comes later.
	usage *kit.Watch[map[string]disk.Usage]
	tabs  kit.Tabs
	table ui.Table[disk.Copy]
	files *filesTab
}

// logDirs are the partitions and the checkpoint files of the log directories.
type logDirs struct {
	disk.Listing
	files []disk.File
}

func newDirsScreen(s *kit.Session) *dirsScreen {
	v := &dirsScreen{Session: s, files: newFilesTab(s), tabs: kit.Tabs{Names: []string{"partitions", "checkpoints"}}}
	paths := s.Settings.LogDirs
	v.usage = poll(s, func(ctx context.Context, _ map[string]disk.Usage) (map[string]disk.Usage, error) {
		return disk.Measure(ctx, disk.List(paths).Copies)
	})
	v.dirs = poll(s, func(context.Context, logDirs) (logDirs, error) {
		listing := disk.List(paths)
		return logDirs{listing, listing.Files()}, nil
	})
	v.table = ui.Table[disk.Copy]{
		ID:         func(c disk.Copy) string { return c.Path },
		Words:      func(c disk.Copy) string { return c.Folder + " " + ownerText(s, c).String() },
		Problem:    func(c disk.Copy) bool { return v.usage.Value[c.Path].Err != nil || c.State != logreader.Current },
		Empty:      ui.Dim("No partitions here yet."),
		Columns:    v.columns(),
		Name:       disk.Copy.FolderPath,
		Command:    v.command,
		NamedBelow: true,
	}
	return v
}

// command is for the log directory of the selected row, since it takes only one.
func (v *dirsScreen) command() []string {
	dir := v.Settings.LogDirs[0]
	if c, ok := v.table.Selected(); ok {
		dir = c.Dir.Path
	}
	return []string{"log", "partitions", "--", dir}
}

func (v *dirsScreen) columns() []ui.Column[disk.Copy] {
	usage := func(c disk.Copy) disk.Usage { return v.usage.Value[c.Path] }
	measured := func(cell func(disk.Usage) ui.Text) func(disk.Copy) ui.Text {
		return func(c disk.Copy) ui.Text {
			u, measured := v.usage.Value[c.Path]
			if !measured || u.Err != nil {
				return kit.Missing(u.Err)
			}
			return cell(u)
		}
	}
	// A column that no file fills stays out.
	stored := func(title string, optional int, value func(disk.Copy) int64) ui.Column[disk.Copy] {
		return ui.Column[disk.Copy]{Title: title, Numeric: true, Optional: optional,
			Cell: func(c disk.Copy) ui.Text { return numberCell(value(c)) }}
	}
	return []ui.Column[disk.Copy]{
		{Title: "PARTITION", Shrink: 22, Names: true, Cell: func(c disk.Copy) ui.Text { return ui.Plain(c.Folder) }},
		stored("BROKER", 1, func(c disk.Copy) int64 { return int64(c.Dir.BrokerID) }),
		{Title: "ROLE", Optional: 2, Cell: func(c disk.Copy) ui.Text { return roleText(roleOf(v.Session, c)) }},
		{Title: "SIZE", Numeric: true, Cell: measured(func(u disk.Usage) ui.Text { return ui.Plain(human.Bytes(u.Size)) }),
			Compare: ui.By(func(c disk.Copy) int64 { return usage(c).Size })},
		{Title: "SEGMENTS", Numeric: true, Cell: measured(func(u disk.Usage) ui.Text { return kit.Count(u.Segments) }),
			Compare: ui.By(func(c disk.Copy) int { return usage(c).Segments })},
		stored("LOG START", 6, func(c disk.Copy) int64 { return c.LogStartOffset }),
		stored("CLEANED", 7, func(c disk.Copy) int64 { return c.CleanerOffset }),
		stored("RECOVERY", 5, func(c disk.Copy) int64 { return c.RecoveryPoint }),
		stored("WATERMARK", 3, func(c disk.Copy) int64 { return c.HighWatermark }),
		{Title: "WRITTEN", Numeric: true, Optional: 4, Cell: func(c disk.Copy) ui.Text { return ageCell(usage(c).Written) },
			Compare: ui.By(func(c disk.Copy) int64 { return usage(c).Written.UnixMilli() })},
	}
}

func (v *dirsScreen) Title() string { return "disk" }

func (v *dirsScreen) Open(ctx context.Context) {
	v.dirs.Open(ctx)
	v.usage.Open(ctx)
}

func (v *dirsScreen) Update(time.Time) {
	first := !v.dirs.Loaded()
	if (kit.Watches{v.dirs, v.usage}).Update() {
		v.table.SetRows(v.dirs.Value.Copies)
		v.files.table.SetRows(v.dirs.Value.files)
	}
	if first && v.dirs.Loaded() {
		v.enterOnlyCopy()
	}
}

// enterOnlyCopy goes to the partition that --log-dir named in place of a log directory.
func (v *dirsScreen) enterOnlyCopy() {
	if copies := v.dirs.Value.Copies; len(copies) == 1 && len(v.Settings.LogDirs) == 1 {
		if given, _ := filepath.Abs(v.Settings.LogDirs[0]); given == copies[0].Path {
			v.Shell.Push(newSegmentsScreen(v.Session, copies[0]))
		}
	}
}

func (v *dirsScreen) Actions() []ui.Action {
	if v.tabs.Current == 1 {
		return slices.Concat(v.files.actions(), v.tabs.Actions())
	}
	c, ok := v.table.Selected()
	if !ok {
		return slices.Concat(v.tabs.Actions(), v.table.Actions(v.Shell))
	}
	open := kit.Do("enter", "open", "show the partition's segments", func() { v.Shell.Push(newSegmentsScreen(v.Session, c)) })
	verifyAll := kit.Quiet(kit.Do("V", "verify all", "verify every partition of every log directory", func() {
		v.Shell.Push(newVerifyScreen(v.Session, v.dirs.Value.Listing, false))
	}))
	return slices.Concat([]ui.Action{open}, copyActions(v.Session, c), v.tabs.Actions(), []ui.Action{verifyAll}, v.table.Actions(v.Shell))
}

// copyActions are what every screen offers for a partition's files.
func copyActions(s *kit.Session, c disk.Copy) []ui.Action {
	partition := kafka.TopicPartition{Topic: c.Topic, Partition: c.Partition}
	return []ui.Action{
		kit.Quiet(s.ToPartition("o", partition)),
		s.ToBroker("open the broker whose files these are", kit.Replica{Broker: c.Dir.BrokerID, TopicPartition: partition}),
		kit.Do("w", "walk", "find an offset or a time through the indexes, step by step", func() { askWalk(s, c, s.Shell.Push) }),
		kit.Do("m", "records", "browse and search the records in these files", func() { browseRecords(s, c, -1) }),
		kit.Do("v", "verify", "check the checksums, the order of offsets and the indexes", func() {
			s.Shell.Push(newVerifyScreen(s, disk.Only(c), false))
		}),
	}
}

func (v *dirsScreen) Render(width, height int) []ui.Text {
	d := v.dirs.Value
	head := v.dirs.Notice(width)
	for _, problem := range d.Problems {
		head = append(head, ui.Alert(width, themes.Bad, problem.Error())...)
	}
	if len(d.Dirs) == 0 {
		return head
	}
	if v.tabs.Current == 1 {
		return kit.WithHeader(append(head, v.tabs.Render(width, nil)), width, height, v.files.table.Render)
	}
	return kit.WithHeaderAndFooter(append(head, v.tabs.Render(width, v.totals())), width, height, v.table.Render, v.detail(width))
}

func (v *dirsScreen) totals() ui.Text {
	var size int64
	for _, usage := range v.usage.Value {
		size += usage.Size
	}
	totals := ui.Facts(ui.Dim(human.Plural(len(v.dirs.Value.Dirs), "directory")),
		ui.Plain(human.Plural(len(v.dirs.Value.Copies), "partition")))
	if !v.usage.Loaded() {
		return totals
	}
	return ui.Facts(totals, ui.Plain(human.Bytes(size)))
}

// detail describes the directory of the row under the cursor.
func (v *dirsScreen) detail(width int) []ui.Text {
	c, ok := v.table.Selected()
	if !ok {
		return nil
	}
	lines := []ui.Text{ui.Rule(width, kit.PathEnd(c.Path, width-4), nil)}
	if err := v.usage.Value[c.Path].Err; err != nil {
		return append(lines, ui.Alert(width, themes.Bad, err.Error())...)
	}
	var cluster, shutdown ui.Text
	if c.Dir.ClusterID != "" {
		cluster = ui.Dim("cluster " + c.Dir.ClusterID)
	}
	if c.Dir.CleanShutdown {
		shutdown = ui.Dim("shut down cleanly")
	}
	return append(lines, ui.Facts(checkpointFacts(c), shutdown, cluster).Clip(width))
}

func checkpointFacts(c disk.Copy) ui.Text {
	fact := func(name string, offset int64) ui.Text {
		if offset < 0 {
			return nil
		}
		return ui.Cat(ui.Dim(name+" "), ui.Plain(fmt.Sprint(offset)))
	}
	facts := ui.Facts(fact("log start", c.LogStartOffset), fact("cleaned to", c.CleanerOffset),
		fact("recovery point", c.RecoveryPoint), fact("high watermark", c.HighWatermark))
	if facts == nil {
		return ui.Dim("in no checkpoint file")
	}
	return facts
}

// browseRecords opens the record screen on a partition's files, at an offset or, with -1, on the newest.
func browseRecords(s *kit.Session, c disk.Copy, offset int64) {
	type opened struct {
		log    *disk.Log
		absent []error
	}
	from := s.Shell.Top()
	ui.Await(s.Ctx, s.Shell, func(ctx context.Context) (opened, error) {
		log, err := c.Open(ctx)
		if err != nil {
			return opened{}, err
		}
		absent, err := log.Absent(ctx)
		return opened{log, absent}, err
	}, func(o opened, err error) {
		switch {
		case s.Shell.Top() != from: // the user has moved on
		case err != nil:
			s.Shell.Fail(err)
		default:
			s.Show(kit.Log{Log: o.log, Absent: o.absent, Offset: offset})
		}
	})
}
