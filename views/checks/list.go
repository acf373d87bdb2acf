package checks

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"kwhere/internal/checks"
	"kwhere/internal/explain/evidence"
	"kwhere/internal/live"
	"kwhere/internal/text/human"
	"kwhere/themes"
	"kwhere/ui"
	"kwhere/views/kit"
)

// row is a finding, or something that could not be checked.
type row struct {
	checks.Finding
	gap bool
}

type screen struct {
	kit.List[row]
	report *kit.Watch[checks.Report]
}

func open(s *kit.Session, _ kit.TopLevel) {
	s.Shell.Reset(kit.Keep(s, "", func() *screen {
		checker := checks.New(s.Cluster, checks.Defaults())
		report := kit.Fill(s, func(ctx context.Context, feed *live.Feed[checks.Report]) { checker.Repeat(ctx, feed) })
		v := newScreen(s, "check", report)
		v.Rows = v.allRows
		return v
	}))
}

func newScreen(s *kit.Session, name string, report *kit.Watch[checks.Report]) *screen {
	v := &screen{report: report}
	v.List = kit.List[row]{Session: s, Name: name, Table: newTable(), Watches: kit.Watches{report},
		Head: v.head, Note: note, Offers: v.offers}
	// The worst finding may come last, and a cursor that nobody has moved belongs on it.
	v.Filling = true
	v.Table.Caveats = v.caveats
	return v
}

func (v *screen) caveats(width int) []ui.Text {
	if report := v.report.Value; len(report.Watching)+len(report.Pending) > 0 {
		return kit.StillReading(width)
	}
	return v.Watches.Notices(width)
}

// openParts lists the topics that a folded finding stands for, as long as they have it.
func (v *screen) openParts(folded checks.Finding) {
	parts := newScreen(v.Session, string(folded.Kind), v.report)
	parts.Rows = func() (rows []row) {
		for _, f := range v.report.Value.Findings {
			if folded.StandsFor(f) {
				rows = append(rows, row{Finding: f})
			}
		}
		return rows
	}
	v.report.Invalidate()
	v.Shell.Push(parts)
}

// Open takes the rows afresh, since the screen of a fold's parts may have taken the last change of the watch that they share.
func (v *screen) Open(ctx context.Context) {
	v.report.Invalidate()
	v.List.Open(ctx)
}

// allRows has what could not be checked below the errors, since it may be hiding more of them.
func (v *screen) allRows() (rows []row) {
	report := v.report.Value
	for _, f := range report.Folded() {
		rows = append(rows, row{Finding: f})
	}
	at := slices.IndexFunc(rows, func(r row) bool { return r.Severity != checks.Error })
	if at < 0 {
		at = len(rows)
	}
	for i, gap := range report.Gaps {
		f := checks.Finding{Kind: "not checked", Subject: strings.ReplaceAll(gap.Names(), ",", ", "), Detail: gap.Err.Error()}
		rows = slices.Insert(rows, at+i, row{f, true})
	}
	return rows
}

func (v *screen) head(width int) []ui.Text {
	report := v.report.Value
	var facts []ui.Text
	for severity := checks.Error; severity >= checks.Note; severity-- {
		if n := report.Count(severity); n > 0 {
			facts = append(facts, ui.Styled(roles[severity], human.Plural(n, severity.String())))
		}
	}
	if len(report.Gaps) > 0 {
		facts = append(facts, ui.Warning("not all could be checked"))
	}
	v.Table.Empty = ui.Dim("nothing so far")
	switch {
	case len(report.Watching) > 0:
		facts = append(facts, ui.Dim("watching the commits of "+evidence.Some(report.Watching, 1)+"…"))
	case len(report.Pending) > 0:
		facts = append(facts, ui.Dim("checking "+evidence.Some(report.Pending, 2)+"…"))
	case v.report.Stale:
	default:
		if len(facts) == 0 {
			facts = append(facts, ui.Good("Nothing is wrong"))
		}
		facts, v.Table.Empty = append(facts, ui.Dim("read at "+human.Clock(v.report.At))), ui.Dim("no findings")
	}
	return append([]ui.Text{ui.Facts(facts...)}, v.report.Notice(width)...)
}

var roles = map[checks.Severity]themes.Role{checks.Error: themes.Bad, checks.Warning: themes.Warning, checks.Note: themes.Dim}

func (r row) severity() string {
	if r.gap {
		return "unknown"
	}
	return r.Severity.String()
}

func newTable() ui.Table[row] {
	return ui.Table[row]{
		ID:         row.ID,
		Name:       func(r row) string { return r.Subject },
		Command:    func() []string { return []string{"check"} },
		NamedBelow: true,
		Words: func(r row) string {
			words := []string{r.severity(), string(r.Kind), r.Subject, r.Detail}
			for _, part := range r.Parts {
				words = append(words, part.Subject)
			}
			return strings.Join(append(words, r.Groups...), " ")
		},
		Columns: []ui.Column[row]{
			{Title: "SEVERITY", Cell: func(r row) ui.Text {
				if r.gap {
					return ui.Warning(r.severity())
				}
				return ui.Styled(roles[r.Severity], r.severity())
			}},
			{Title: "KIND", Cell: func(r row) ui.Text { return ui.Plain(string(r.Kind)) },
				Compare: ui.By(func(r row) checks.Kind { return r.Kind })},
			{Title: "SUBJECT", Shrink: 16, Names: true, Cell: func(r row) ui.Text { return ui.Plain(r.Subject) },
				Compare: ui.By(func(r row) string { return r.Subject })},
			{Title: "DETAIL", Shrink: 24, Cell: func(r row) ui.Text { return ui.Plain(r.Detail) }},
			{Title: "HURTS", OnlyExported: true, Export: row.Who},
			{Title: "NEXT", OnlyExported: true, Export: func(r row) string { return r.Next }},
		},
	}
}

func note(r row, width int) []ui.Text {
	lines := []ui.Text{ui.Rule(width, ui.Plain(string(r.Kind)), nil)}
	lines = append(lines, ui.Cat(ui.Strong(r.Subject), ui.Plain(": "+r.Detail)).Wrap(width)...)
	for _, line := range [][2]string{{"hurts", r.Who()}, {"next", r.Next}} {
		if line[1] != "" {
			lines = append(lines, ui.Hang(width, ui.Dim(fmt.Sprintf("%-7s", line[0])), ui.Plain(line[1]))...)
		}
	}
	return lines
}

func (v *screen) offers(r row, ok bool) (actions []ui.Action) {
	switch {
	case !ok || r.gap:
	case len(r.Parts) > 0:
		actions = append(actions, kit.Do("enter", "topics", "list the topics that have this finding", func() { v.openParts(r.Finding) }))
	default:
		actions = slices.Concat(v.toPlace(r.Finding), v.toRemedy(r.Finding))
	}
	return append(actions, kit.Do("r", "again", "repeat the check now", v.report.Refresh))
}
