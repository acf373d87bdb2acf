package disk

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"kwhere/internal/disk"
	"kwhere/internal/live"
	"kwhere/internal/text/human"
	"kwhere/logreader"
	"kwhere/themes"
	"kwhere/ui"
	"kwhere/views/kit"
)

const mostFindingsKept = 10_000

// verifyScreen checks partitions, and lists what it finds as it goes.
type verifyScreen struct {
	*kit.Session
	listing disk.Listing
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
	disk.Totals
	size     int64
	findings []verifyFinding
	unlisted int
	took     time.Duration
	done     bool
}

type verifyFinding struct {
	disk.Finding
	number int
}

func newVerifyScreen(s *kit.Session, listing disk.Listing, deep bool) *verifyScreen {
	return &verifyScreen{Session: s, listing: listing, deep: deep, table: ui.Table[verifyFinding]{
		ID:      func(f verifyFinding) string { return fmt.Sprint(f.number) },
		Words:   func(f verifyFinding) string { return f.Path + " " + string(f.Kind) + " " + f.Detail },
		Copy:    func(f verifyFinding) string { return filepath.Dir(f.Path) + string(filepath.Separator) + f.Error() },
		Problem: func(f verifyFinding) bool { return f.Damage() },
		Columns: []ui.Column[verifyFinding]{
			{Title: "KIND", Cell: func(f verifyFinding) ui.Text { return spanKind(logreader.Span{Finding: f.Finding.Finding}) }},
			{Title: "PARTITION", Shrink: 10, Names: true, Cell: func(f verifyFinding) ui.Text { return ui.Plain(f.Copy.Folder) }},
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
		v.feed = live.NewFeed[verification](v.Shell.Wake)
		v.running, v.stop = context.WithCancel(v.Ctx)
		feed := v.feed
		v.Shell.Go(v.running, func(ctx context.Context) { publishVerification(ctx, feed, v.listing, v.deep) })
	}
	detour, stop := new(atomic.Bool), v.stop
	v.detour = detour
	context.AfterFunc(shown, func() {
		if !detour.Load() {
			stop()
		}
	})
}

// publishVerification runs a check, and publishes how far it has come ten times a second.
func publishVerification(ctx context.Context, feed *live.Feed[verification], listing disk.Listing, deep bool) {
	var state verification
	started, published := time.Now(), time.Time{}
	publish := func(totals disk.Totals) {
		state.Totals, state.took, published = totals, time.Since(started), time.Now()
		feed.Publish(state, nil)
	}
	usage, _ := disk.Measure(ctx, listing.Copies) // it fails only as ctx ends
	for _, u := range usage {
		state.size += u.Size
	}
	totals, err := listing.Verify(ctx, disk.VerifyOptions{
		Records: deep,
		Report: func(f disk.Finding) {
			if len(state.findings) == mostFindingsKept {
				state.unlisted++
				return
			}
			state.findings = append(state.findings, verifyFinding{f, len(state.findings)}) // a published part of it never changes
		},
		Progress: func(totals disk.Totals) {
			if time.Since(published) > 100*time.Millisecond {
				publish(totals)
			}
		},
	})
	if err == nil {
		state.done = true
		publish(totals)
	}
}

func (v *verifyScreen) Update(time.Time) {
	v.state = v.feed.Latest().Value
	v.table.SetRows(v.state.findings)
}

func (v *verifyScreen) Actions() (actions []ui.Action) {
	if f, ok := v.table.Selected(); ok && f.Segment != nil {
		actions = append(actions, kit.Do("enter", "open", "show the place in its file", func() {
			v.detour.Store(true)
			v.Shell.Push(newSegmentScreen(v.Session, f.Copy, f.Segment).at(f.Path, f.Position))
		}))
	}
	return slices.Concat(actions, []ui.Action{
		kit.Do("r", "again", "verify what the files hold now", func() { v.Shell.Replace(newVerifyScreen(v.Session, v.listing, v.deep)) }),
		kit.Do("a", "parse all records", "verify again, and also decompress and parse every record", func() { v.Shell.Replace(newVerifyScreen(v.Session, v.listing, true)) }),
	}, v.table.Actions(v.Shell))
}

func (v *verifyScreen) Render(width, height int) []ui.Text {
	what, checks := ui.Strong(human.Plural(len(v.listing.Copies), "partition")), "checksums, order of offsets, indexes"
	if len(v.listing.Copies) == 1 {
		c := v.listing.Copies[0]
		what = ui.Facts(ui.Strong(strings.TrimLeft(strings.TrimPrefix(c.Path, c.Dir.Path), `/\`)), diskOwner(v.Session, c))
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
		note = append([]ui.Text{ui.Rule(width, kit.PathEnd(f.Path, width-4), nil)}, ui.Paragraph(width, themes.Plain, f.Detail)...)
	}
	return kit.WithHeaderAndFooter(append(head, ui.Rule(width, nil, nil)), width, height, v.table.Render, note)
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
	if s.Skipped > 0 {
		verdict = ui.Facts(verdict, ui.Dim("skipped "+human.Plural(s.Skipped, "-delete directory")))
	}
	if s.unlisted > 0 {
		return ui.Facts(verdict, ui.Warning(human.Plural(s.unlisted, "more finding")+": 'kwhere log verify' lists all"))
	}
	return verdict
}
