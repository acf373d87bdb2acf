package records

import (
	"context"
	"errors"

	"kwhere/internal/coverage"
	"kwhere/internal/live"
	"kwhere/internal/records"
	"kwhere/internal/text/human"
	"kwhere/themes"
	"kwhere/ui"
	"kwhere/views/kit"
)

func queryText(q records.Query) ui.Text {
	part := func(label, text string) ui.Text {
		if text == "" {
			return nil
		}
		return ui.Cat(ui.Dim(label), ui.Accent(text))
	}
	return ui.Facts(part("key ", q.Key), part("matching ", q.Grep), part("where ", q.Where))
}

// search is a search and its hits.
type search struct {
	query records.Query
	list  list
	job   *kit.Job[records.Hits]
}

func (v *screen) askQuery() {
	grep := kit.Prefilled("regexp", v.query.Grep, "In the key, the value or a header. (?i) ignores case.")
	key := kit.Prefilled("key", v.query.Key,
		"The exact key, written as keys are decoded. The partitions that it hashes to are searched first.")
	where := kit.Prefilled("jq", v.query.Where, `As in .value.total > 100, or .headers[].key == "trace".`)
	v.Shell.Ask(&ui.Dialog{Title: "Search all of " + v.name(), Fields: []*ui.Field{grep, key, where}, Verb: "search", Submit: func() error {
		query := records.Query{Grep: grep.Value(), Key: key.Value(), Where: kit.Typed(where)}
		if err := query.Check(); err != nil {
			return err
		}
		v.hold()
		v.closeSearch()
		v.query, v.search = query, &search{query: query, list: newList(v.logStart)}
		v.search.start(v)
		return nil
	}})
}

func (v *screen) closeSearch() {
	if v.search != nil {
		v.search.job.Stop()
		v.search = nil
	}
}

func (s *search) start(v *screen) {
	if s.job != nil {
		s.job.Stop()
	}
	browser := v.browser
	s.job = kit.Start(v.ctx, v.Session, func(ctx context.Context, feed *live.Feed[records.Hits]) {
		browser.SearchQuery(ctx, s.query, func(hits records.Hits) { feed.Publish(hits, nil) })
	})
}

// update keeps the cursor on the newest hit until the user moves it.
func (s *search) update() {
	before := s.job.Value.Rows
	if !s.job.Update() || !s.job.Loaded() {
		return
	}
	row, selected := s.list.table.Selected()
	onNewest := !selected || len(before) == 0 || row == before[len(before)-1]
	cursor := -1
	if onNewest && !s.list.opened {
		cursor = len(s.job.Value.Rows) - 1
	}
	s.list.show(s.job.Value.Rows, cursor)
}

func (s *search) actions(v *screen) []ui.Action {
	actions := []ui.Action{{Keys: []string{"esc", "q"}, Label: "all records", Help: "close the search", Run: v.closeSearch}}
	if !s.job.Value.Done {
		actions[0] = ui.Action{Keys: []string{"esc", "q", "s"}, Label: "stop", Help: "stop searching, and keep the hits", Run: s.job.Stop}
	}
	if row, selected := s.list.table.Selected(); selected {
		actions = append(actions, kit.Do("c", "in context", "show this hit among the records around it", func() {
			v.closeSearch()
			v.showAround(row)
		}))
	}
	return actions
}

func (s *search) status(width int) []ui.Text {
	hits := s.job.Value
	found := ui.Strong(human.Plural(hits.Found, "hit"))
	if int64(len(hits.Rows)) < hits.Found {
		found = ui.Cat(found, ui.Dim(", the newest "+human.Count(len(hits.Rows))+" shown"))
	}
	searched := human.Plural(hits.Progress.Offsets, "offset")
	var state ui.Text
	switch {
	case !hits.Done:
		state = ui.Cat(ui.Gauge(min(width/5, 30), hits.Progress.Share(), themes.Accent), ui.Plain(" "+hits.Progress.String()))
	case hits.Stopped:
		state = ui.Warning("stopped after " + searched + " of " + human.Count(hits.Progress.Total))
	case !hits.Complete():
		state = ui.Warning("incomplete, " + searched + " searched")
	default:
		state = ui.Dim("all " + searched + " searched in " + human.Duration(hits.Progress.Elapsed))
	}
	lines := ui.Facts(found, state).Wrap(width)
	lines = append(lines, kit.ErrorAlert(width, themes.Warning, "retrying: ", hits.Trouble)...)
	lines = append(lines, kit.ErrorAlert(width, themes.Bad, "", hits.Unread)...)
	for _, note := range hits.Doubts.Notes() {
		lines = append(lines, ui.Alert(width, themes.Warning, note)...)
	}
	if errors.Is(hits.Unread, coverage.ErrOpenTransaction) {
		lines = append(lines, ui.Dim("  u also searches what an open transaction holds back."))
	}
	return lines
}

func (s *search) empty() ui.Text {
	switch {
	case !s.job.Value.Done:
		return ui.Dim("searching…")
	case s.job.Value.Complete():
		return ui.Plain("No record matches.")
	}
	return ui.Warning("No match so far. Not everything was searched, so there may still be one.")
}
