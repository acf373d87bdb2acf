package views

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"kwhere/internal/human"
	"kwhere/internal/live"
	"kwhere/logreader"
	"kwhere/themes"
	"kwhere/ui"
)

const mostFindingsKept = 10_000

// verifyScreen checks partitions, and lists what it finds as it goes.
type verifyScreen struct {
	*session
	copies []diskCopy
	// deep also parses every record.
	deep  bool
	feed  *live.Feed[verification]
	state verification
	table ui.Table[verifyFinding]

	running context.Context
	stop    context.CancelFunc
	// detour is set when the screen is covered by one of its findings, and the check is to go on.
	detour *atomic.Bool
}

// verification is how far a check has come.
type verification struct {
	logreader.Totals
	size     int64
	findings []verifyFinding
	unlisted int
	took     time.Duration
	done     bool
}

type verifyFinding struct {
	*logreader.Finding
	number  int
	replica diskCopy
	// segment is nil if the partition could not be listed.
	segment *logreader.Segment
}

func newVerifyScreen(s *session, copies []diskCopy, deep bool) *verifyScreen {
	return &verifyScreen{session: s, copies: copies, deep: deep, table: ui.Table[verifyFinding]{
		ID:      func(f verifyFinding) string { return fmt.Sprint(f.number) },
		Words:   func(f verifyFinding) string { return f.Path + " " + string(f.Kind) + " " + f.Detail },
		Copy:    func(f verifyFinding) string { return filepath.Dir(f.Path) + string(filepath.Separator) + f.Error() },
		Problem: func(f verifyFinding) bool { return f.Damage() },
		Columns: []ui.Column[verifyFinding]{
			{Title: "KIND", Cell: func(f verifyFinding) ui.Text { return spanKind(logreader.Span{Finding: f.Finding}) }},
			{Title: "PARTITION", Shrink: 10, Names: true, Cell: func(f verifyFinding) ui.Text { return ui.Plain(f.replica.folder) }},
			{Title: "FILE", Shrink: 14, Cell: func(f verifyFinding) ui.Text { return ui.Plain(shortFileName(f.Path)) }},
			{Title: "BYTE", Numeric: true, Cell: func(f verifyFinding) ui.Text { return diskNumber(f.Position) }},
			{Title: "LAST GOOD", Numeric: true, Cell: func(f verifyFinding) ui.Text { return diskNumber(f.LastGoodOffset) }},
			{Title: "DETAIL", Shrink: 16, Optional: 1, Cell: func(f verifyFinding) ui.Text { return ui.Dim(f.Detail) }},
		},
	}}
}

// shortFileName gives …034.log for a segment's file.
func shortFileName(path string) string {
	name := filepath.Base(path)
	if zeros := len(name) - len(strings.TrimLeft(name, "0")); zeros > 2 {
		return "…" + name[zeros-1:]
	}
	return name
}

func (v *verifyScreen) Title() string { return "verify" }

func (v *verifyScreen) Open(shown context.Context) {
	if v.running == nil || v.running.Err() != nil && !v.feed.Latest().Value.done {
		v.feed = live.NewFeed[verification](v.shell.Wake)
		v.running, v.stop = context.WithCancel(v.ctx)
		check := diskVerifier{feed: v.feed, deep: v.deep, started: time.Now()}
		v.shell.Go(v.running, func(ctx context.Context) { check.run(ctx, v.copies) })
	}
	detour, stop := new(atomic.Bool), v.stop
	v.detour = detour
	context.AfterFunc(shown, func() {
		if !detour.Load() {
			stop()
		}
	})
}

// diskVerifier is a check under way.
type diskVerifier struct {
	verification
	feed               *live.Feed[verification]
	deep               bool
	started, published time.Time
}

func (c *diskVerifier) run(ctx context.Context, copies []diskCopy) {
	usage, _ := measureCopies(ctx, copies) // it fails only as ctx ends
	for _, u := range usage {
		c.size += u.size
	}
	for _, replica := range copies {
		if c.check(ctx, replica) != nil {
			return
		}
	}
	c.done = true
	c.publish()
}

// check fails only as ctx ends.
func (c *diskVerifier) check(ctx context.Context, replica diskCopy) error {
	log, err := logreader.Open(replica.Path)
	if err != nil {
		kind := logreader.Unreadable
		if errors.Is(err, fs.ErrNotExist) {
			kind = logreader.Vanished
		}
		c.report(verifyFinding{replica: replica, Finding: &logreader.Finding{Kind: kind, Path: replica.Path, LastGoodOffset: -1, Detail: err.Error()}})
		return ctx.Err()
	}
	before := c.Totals
	totals, err := log.Verify(ctx, logreader.VerifyOptions{
		Records: c.deep,
		Report: func(f *logreader.Finding) {
			c.report(verifyFinding{Finding: f, replica: replica, segment: segmentOfFile(log, f.Path)})
		},
		Progress: func(t logreader.Totals) {
			c.Segments, c.Batches, c.Bytes = before.Segments+t.Segments, before.Batches+t.Batches, before.Bytes+t.Bytes
			if time.Since(c.published) > 100*time.Millisecond {
				c.publish()
			}
		},
	})
	c.Segments = before.Segments + totals.Segments
	return err
}

// segmentOfFile returns the segment that a .log file or an index belongs to, or nil.
func segmentOfFile(log *logreader.Log, path string) *logreader.Segment {
	stem := func(path string) string { name, _, _ := strings.Cut(filepath.Base(path), "."); return name }
	if i := slices.IndexFunc(log.Segments, func(s *logreader.Segment) bool { return stem(s.Path) == stem(path) }); i >= 0 {
		return log.Segments[i]
	}
	return nil
}

func (c *diskVerifier) report(f verifyFinding) {
	if f.Damage() {
		c.Damaged++
	}
	if f.number = len(c.findings); f.number == mostFindingsKept {
		c.unlisted++
		return
	}
	c.findings = append(c.findings, f) // a published part of it never changes
}

func (c *diskVerifier) publish() {
	c.published, c.took = time.Now(), time.Since(c.started)
	c.feed.Publish(c.verification, nil)
}

func (v *verifyScreen) Update(time.Time) {
	v.state = v.feed.Latest().Value
	v.table.SetRows(v.state.findings)
}

func (v *verifyScreen) Actions() (actions []ui.Action) {
	if f, ok := v.table.Selected(); ok && f.segment != nil {
		actions = append(actions, do("enter", "open", "show the place in its file", func() {
			v.detour.Store(true)
			v.shell.Push(newSegmentScreen(v.session, f.replica, f.segment).at(f.Path, f.Position))
		}))
	}
	return slices.Concat(actions, []ui.Action{
		do("r", "again", "verify what the files hold now", func() { v.shell.Replace(newVerifyScreen(v.session, v.copies, v.deep)) }),
		do("a", "parse all records", "verify again, and also decompress and parse every record", func() { v.shell.Replace(newVerifyScreen(v.session, v.copies, true)) }),
	}, v.table.Actions(v.shell))
}

func (v *verifyScreen) Render(width, height int) []ui.Text {
	what, checks := ui.Strong(human.Plural(len(v.copies), "partition")), "checksums, order of offsets, indexes"
	if len(v.copies) == 1 {
		c := v.copies[0]
		what = ui.Facts(ui.Strong(strings.TrimLeft(strings.TrimPrefix(c.Path, c.dir.Path), `/\`)), v.diskOwner(c))
	}
	if v.deep {
		checks += ", records"
	}
	head := slices.Concat(ui.Facts(what, ui.Dim(checks)).Wrap(width), v.state.progress(width), v.state.verdict().Wrap(width))
	f, ok := v.table.Selected()
	if len(v.state.findings) == 0 {
		return head
	}
	var note []ui.Text
	if ok {
		note = append([]ui.Text{ui.Rule(width, pathEnd(f.Path, width-4), nil)}, ui.Paragraph(width, themes.Plain, f.Detail)...)
	}
	return between(append(head, ui.Rule(width, nil, nil)), width, height, v.table.Render, note)
}

func (s verification) progress(width int) []ui.Text {
	fraction := min(float64(s.Bytes)/float64(max(s.size, 1)), 0.99)
	words := fmt.Sprintf("%s of %s", human.Bytes(s.Bytes), human.Bytes(s.size))
	switch {
	case s.done:
		fraction, words = 1, fmt.Sprintf("%s in %s", human.Bytes(s.Bytes), human.Duration(s.took))
	case s.took > time.Second && fraction > 0:
		words += fmt.Sprintf(" · %s/s · %s left", human.Bytes(int64(float64(s.Bytes)/s.took.Seconds())), human.Duration(time.Duration(float64(s.took)*(1/fraction-1))))
	}
	return []ui.Text{ui.Cat(ui.Gauge(min(width/3, 40), fraction, themes.Accent), ui.Space(2), ui.Plain(words))}
}

func (s verification) verdict() ui.Text {
	verdict := ui.Dim("no damage so far")
	switch {
	case s.Damaged > 0:
		verdict = ui.Bad("! damage at " + human.Plural(s.Damaged, "place"))
	case s.done:
		verdict = ui.Good("no damage found")
	}
	verdict = ui.Facts(verdict, ui.Dim(human.Plural(s.Segments, "segment")), ui.Dim(human.Plural(s.Batches, "sound batch")))
	if s.unlisted > 0 {
		return ui.Facts(verdict, ui.Warning(human.Plural(s.unlisted, "more finding")+": 'kwhere log verify' lists all"))
	}
	return verdict
}
