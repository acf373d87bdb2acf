package records

import (
	"context"
	"errors"
	"sync/atomic"

	"kwhere/internal/coverage"
	"kwhere/internal/records"
	"kwhere/internal/serde/filter"
	"kwhere/internal/text/human"
	"kwhere/themes"
	"kwhere/ui"
	"kwhere/views/kit"
)

// recordQuery is a search as it was typed.
type recordQuery struct{ grep, key, where string }

func (q recordQuery) text() ui.Text {
	part := func(label, text string) ui.Text {
		if text == "" {
			return nil
		}
		return ui.Cat(ui.Dim(label), ui.Accent(text))
	}
	return ui.Facts(part("key ", q.key), part("matching ", q.grep), part("where ", q.where))
}

// recordSearch is a search and its hits.
type recordSearch struct {
	query  recordQuery
	list   recordList
	hits   records.Hits
	latest *atomic.Pointer[records.Hits]
	stop   context.CancelFunc
}

func (v *recordsScreen) askQuery() {
	grep := kit.Prefilled("regexp", v.query.grep, "In the key, the value or a header. (?i) ignores case.")
	key := kit.Prefilled("key", v.query.key, "The exact key, written as keys are decoded. The partitions that it hashes to are searched first.")
	where := kit.Prefilled("jq", v.query.where, `As in .value.total > 100, or .headers[].key == "trace".`)
	v.Shell.Ask(&ui.Dialog{Title: "Search all of " + v.name(), Fields: []*ui.Field{grep, key, where}, Verb: "search", Submit: func() error {
		query := recordQuery{grep.Value(), key.Value(), kit.Typed(where)}
		if query == (recordQuery{}) {
			return errors.New("fill in at least one field; a record must meet all that are filled in")
		}
		if _, err := filter.New(filter.Query{Grep: query.grep, Where: query.where}, nil); err != nil {
			return err
		}
		v.hold()
		v.closeSearch()
		v.query, v.search = query, &recordSearch{query: query, list: newRecordList(v.logStart), stop: func() {}}
		v.search.start(v)
		return nil
	}})
}

func (v *recordsScreen) closeSearch() {
	if v.search != nil {
		v.search.stop()
		v.search = nil
	}
}

func (s *recordSearch) start(v *recordsScreen) {
	s.stop()
	ctx, stop := context.WithCancel(v.shown)
	browser, query, latest := v.browser, s.query, new(atomic.Pointer[records.Hits])
	s.hits, s.latest, s.stop = records.Hits{}, latest, stop
	publish := func(hits records.Hits) {
		latest.Store(&hits)
		v.Shell.Wake()
	}
	v.Shell.Go(ctx, func(ctx context.Context) {
		if f, key, err := query.compile(ctx, browser); err != nil {
			publish(records.Hits{Done: true, Stopped: true, Unread: err})
		} else {
			browser.Search(ctx, f, key, publish)
		}
	})
}

func (q recordQuery) compile(ctx context.Context, b records.Browser) (f *filter.Filter, key []byte, err error) {
	if q.key != "" {
		key, err = b.Decoder.EncodeKey(ctx, q.key)
		if err != nil {
			return nil, nil, err
		}
	}
	f, err = filter.New(filter.Query{Key: key, Grep: q.grep, Where: q.where}, b.Decoder)
	return f, key, err
}

// update keeps the cursor on the newest hit until the user moves it.
func (s *recordSearch) update() {
	hits := s.latest.Swap(nil)
	if hits == nil {
		return
	}
	cursor := -1
	if row, selected := s.list.table.Selected(); !s.list.opened && (!selected || len(s.hits.Rows) == 0 || row == s.hits.Rows[len(s.hits.Rows)-1]) {
		cursor = len(hits.Rows) - 1
	}
	s.hits = *hits
	s.list.show(hits.Rows, cursor)
}

func (s *recordSearch) actions(v *recordsScreen) []ui.Action {
	actions := []ui.Action{{Keys: []string{"esc", "q"}, Label: "all records", Help: "close the search", Run: v.closeSearch}}
	if !s.hits.Done {
		actions[0] = ui.Action{Keys: []string{"esc", "q", "s"}, Label: "stop", Help: "stop searching, and keep the hits", Run: s.stop}
	}
	if row, selected := s.list.table.Selected(); selected {
		actions = append(actions, kit.Do("c", "in context", "show this hit among the records around it", func() {
			v.closeSearch()
			v.showAround(row)
		}))
	}
	return actions
}

func (s *recordSearch) status(width int) []ui.Text {
	hits := s.hits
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

func (s *recordSearch) empty() ui.Text {
	switch {
	case !s.hits.Done:
		return ui.Dim("searching…")
	case s.hits.Complete():
		return ui.Plain("No record matches.")
	}
	return ui.Warning("No match so far. Not everything was searched, so there may still be one.")
}
