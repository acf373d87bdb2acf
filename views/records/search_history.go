package records

import (
	"context"
	"fmt"
	"time"

	"kwhere/internal/live"
	"kwhere/internal/records"
	"kwhere/internal/text/human"
	"kwhere/ui"
	"kwhere/views/kit"
)

// sessionSearches stand in for the stored history where nothing is stored.
func sessionSearches(s *kit.Session) *records.Searches {
	return kit.Keep(s, "", func() *records.Searches { return new(records.Searches) })
}

func rememberSearch(s *kit.Session, q records.Query) {
	now, file := time.Now(), records.SearchHistory(s.Settings.State)
	kept := sessionSearches(s)
	*kept = kept.With(q, now)
	ui.Await(s.Ctx, s.Shell, func(context.Context) (struct{}, error) {
		return struct{}{}, file.Update(func(past *records.Searches) { *past = past.With(q, now) })
	}, func(_ struct{}, err error) {
		if err != nil {
			s.Shell.Notify(ui.Warning(fmt.Sprint("the search was not added to the history: ", err)))
		}
	})
}

func searchesAction(s *kit.Session, place searchPlace) ui.Action {
	return kit.Do("ctrl+r", "earlier searches", "run or change an earlier search", func() { showSearches(s, place) })
}

func openSearches(s *kit.Session) { showSearches(s, everyTopic(s)) }

func showSearches(s *kit.Session, place searchPlace) {
	folder, ofSession := s.Settings.State, *sessionSearches(s)
	past := kit.Fill(s, func(_ context.Context, feed *live.Feed[records.Searches]) {
		if folder == "" || !folder.KeepsHistory() {
			feed.Publish(ofSession, nil)
		} else {
			feed.Publish(records.SearchHistory(folder).Read())
		}
	})
	v := &kit.List[records.PastSearch]{Session: s, Name: "searches", Watches: kit.Watches{past}}
	v.Rows = func() []records.PastSearch { return past.Value }
	v.Head = func(width int) []ui.Text {
		return append([]ui.Text{ui.Strong("Earlier searches")}, past.Notice(width)...)
	}
	v.Table = ui.Table[records.PastSearch]{
		ID:    func(p records.PastSearch) string { return fmt.Sprint(p.Query) },
		Empty: ui.Dim("None yet. F on the list of topics starts a search."),
		Columns: []ui.Column[records.PastSearch]{
			{Title: "RUN", Cell: func(p records.PastSearch) ui.Text {
				return ui.Dim(human.Recent(time.UnixMilli(p.At), time.Now()))
			}},
			{Title: "TOPICS", Shrink: 14, Cell: func(p records.PastSearch) ui.Text { return ui.Plain(searchPlace{}.name(p.Query)) }},
			{Title: "FROM", Optional: 1, Cell: func(p records.PastSearch) ui.Text { return ui.Plain(p.From) }},
			{Title: "TO", Optional: 2, Cell: func(p records.PastSearch) ui.Text { return ui.Plain(p.To) }},
			{Title: "FOR", Shrink: 24, Cell: func(p records.PastSearch) ui.Text { return conditionsText(p.Query) }},
		},
	}
	v.Offers = func(p records.PastSearch, ok bool) []ui.Action {
		if !ok {
			return nil
		}
		return []ui.Action{
			kit.Do("enter", "search", "run this search again; a time ago counts from now", func() {
				rememberSearch(s, p.Query)
				s.Shell.Replace(newSearchScreen(s, place, p.Query))
			}),
			kit.Do("e", "change", "change this search first", func() { askSearch(s, place, p.Query, s.Shell.Replace) }),
		}
	}
	s.Shell.Push(v)
}
