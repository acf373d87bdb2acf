package disk

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"kwhere/internal/disk"
	"kwhere/internal/live"
	"kwhere/internal/text/human"
	"kwhere/logreader"
	"kwhere/themes"
	"kwhere/ui"
	"kwhere/views/kit"
)

// verifyScreen checks partitions, and lists what it finds as it goes.
type verifyScreen struct {
	*kit.Session
	listing disk.Listing
	// deep also parses every record.
	deep  bool
	check *kit.Job[disk.Verification]
	table ui.Table[verifyFinding]

	// keepChecking lets the check go on once the screen is covered, and keptChecking says that it was called.
	keepChecking func() bool
	keptChecking bool
}

type verifyFinding struct {
	disk.Finding
	number int
}

func newVerifyScreen(s *kit.Session, listing disk.Listing, deep bool) *verifyScreen {
	v := &verifyScreen{Session: s, listing: listing, deep: deep}
	v.table = ui.Table[verifyFinding]{
		Caveats: v.caveats,
		ID:      func(f verifyFinding) string { return fmt.Sprint(f.number) },
		Words:   func(f verifyFinding) string { return f.Path + " " + string(f.Kind) + " " + f.Detail },
		Copy:    func(f verifyFinding) string { return filepath.Dir(f.Path) + string(filepath.Separator) + f.Error() },
		Problem: func(f verifyFinding) bool { return f.Damage() },
		Columns: []ui.Column[verifyFinding]{
			{Title: "KIND", Cell: func(f verifyFinding) ui.Text { return spanKind(logreader.Span{Finding: f.Finding.Finding}) }},
			{Title: "PARTITION", Shrink: 10, Names: true, Cell: func(f verifyFinding) ui.Text { return ui.Plain(f.Copy.Folder) }},
			{Title: "FILE", Shrink: 14, Cell: func(f verifyFinding) ui.Text { return ui.Plain(shortFileName(f.Path)) }},
			{Title: "BYTE", Numeric: true, Cell: func(f verifyFinding) ui.Text { return numberCell(f.Position) }},
			{Title: "LAST GOOD", Numeric: true, Cell: func(f verifyFinding) ui.Text { return numberCell(f.LastGoodOffset) }},
			{Title: "DETAIL", Shrink: 16, Optional: 1, Cell: func(f verifyFinding) ui.Text { return ui.Dim(f.Detail) }},
		},
	}
	return v
}

func (v *verifyScreen) caveats(width int) []ui.Text {
	if !v.check.Value.Done {
		return kit.StillReading(width)
	}
	if n := v.check.Value.Unlisted; n > 0 {
		return ui.Alert(width, themes.Warning, "not listed: "+human.Plural(n, "more finding"))
	}
	return nil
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

// Open starts the check, and starts it over if it was stopped when the screen was covered.
func (v *verifyScreen) Open(ctx context.Context) {
	if v.check == nil || !v.keptChecking && !v.check.Value.Done {
		v.check = kit.Start(v.Ctx, v.Session, func(ctx context.Context, feed *live.Feed[disk.Verification]) {
			v.listing.PublishVerification(ctx, v.deep, feed)
		})
	}
	v.keepChecking, v.keptChecking = context.AfterFunc(ctx, v.check.Stop), false
}

func (v *verifyScreen) Update(time.Time) {
	if !v.check.Update() {
		return
	}
	rows := make([]verifyFinding, len(v.check.Value.Findings))
	for i, f := range v.check.Value.Findings {
		rows[i] = verifyFinding{f, i}
	}
	v.table.SetRows(rows)
}

func (v *verifyScreen) Actions() (actions []ui.Action) {
	if f, ok := v.table.Selected(); ok && f.Segment != nil {
		actions = append(actions, kit.Do("enter", "open", "show the place in its file", func() {
			v.keptChecking = v.keepChecking()
			v.Shell.Push(newSegmentScreen(v.Session, f.Copy, f.Segment).at(f.Path, f.Position))
		}))
	}
	return slices.Concat(actions, []ui.Action{
		kit.Do("r", "again", "verify what the files hold now", func() { v.Shell.Replace(newVerifyScreen(v.Session, v.listing, v.deep)) }),
		kit.Do("a", "parse all records", "verify again, and also decompress and parse every record", func() {
			v.Shell.Replace(newVerifyScreen(v.Session, v.listing, true))
		}),
	}, v.table.Actions(v.Shell))
}

func (v *verifyScreen) Render(width, height int) []ui.Text {
	what, checks := ui.Strong(human.Plural(len(v.listing.Copies), "partition")), "checksums, order of offsets, indexes"
	if len(v.listing.Copies) == 1 {
		c := v.listing.Copies[0]
		what = ui.Facts(ui.Strong(strings.TrimLeft(strings.TrimPrefix(c.Path, c.Dir.Path), `/\`)), ownerText(v.Session, c))
	}
	if v.deep {
		checks += ", records"
	}
	head := slices.Concat(ui.Facts(what, ui.Dim(checks)).Wrap(width), verifyProgress(width, v.check.Value),
		verifyVerdict(v.check.Value).Wrap(width))
	f, ok := v.table.Selected()
	if len(v.check.Value.Findings) == 0 {
		return head
	}
	var note []ui.Text
	if ok {
		note = append([]ui.Text{ui.Rule(width, kit.PathEnd(f.Path, width-4), nil)}, ui.Paragraph(width, themes.Plain, f.Detail)...)
	}
	return kit.WithHeaderAndFooter(append(head, ui.Rule(width, nil, nil)), width, height, v.table.Render, note)
}

func verifyProgress(width int, s disk.Verification) []ui.Text {
	fraction := min(float64(s.Bytes)/float64(max(s.Size, 1)), 0.99)
	words := fmt.Sprintf("%s of %s", human.Bytes(s.Bytes), human.Bytes(s.Size))
	switch {
	case s.Done:
		fraction, words = 1, fmt.Sprintf("%s in %s", human.Bytes(s.Bytes), human.Duration(s.Took))
	case s.Took > time.Second && fraction > 0:
		rate, left := float64(s.Bytes)/s.Took.Seconds(), time.Duration(float64(s.Took)*(1/fraction-1))
		words += fmt.Sprintf(" · %s/s · %s left", human.Bytes(int64(rate)), human.Duration(left))
	}
	return []ui.Text{ui.Cat(ui.Gauge(min(width/3, 40), fraction, themes.Accent), ui.Space(2), ui.Plain(words))}
}

func verifyVerdict(s disk.Verification) ui.Text {
	verdict := ui.Dim("no damage so far")
	switch {
	case s.Damaged > 0:
		verdict = ui.Bad("! damage at " + human.Plural(s.Damaged, "place"))
	case s.Done:
		verdict = ui.Good("no damage found")
	}
	verdict = ui.Facts(verdict, ui.Dim(human.Plural(s.Segments, "segment")), ui.Dim(human.Plural(s.Batches, "sound batch")))
	if s.Skipped > 0 {
		verdict = ui.Facts(verdict, ui.Dim("skipped "+human.Plural(s.Skipped, "-delete directory")))
	}
	if s.Unlisted > 0 {
		return ui.Facts(verdict, ui.Warning(human.Plural(s.Unlisted, "more finding")+": 'kwhere log verify' lists all"))
	}
	return verdict
}
