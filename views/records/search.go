package records

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"time"

	"kwhere/internal/disk"
	"kwhere/internal/live"
	"kwhere/internal/records"
	"kwhere/ui"
	"kwhere/views/kit"
)

// searchScreen shows the hits of a search of one topic or many, on one timeline. The search
// pauses while the screen is covered, and goes on from the same place.
type searchScreen struct {
	*kit.Session
	place searchPlace
	query records.Query
	list  list

	ctx     context.Context // lasts while the screen is in view
	search  *records.Search
	job     *kit.Job[records.Hits]
	hits    records.Hits
	formats topicFormats
	// What the user has asked for. The hits say what is the case.
	following, stopped bool
}

func newSearchScreen(s *kit.Session, place searchPlace, query records.Query) *searchScreen {
	v := &searchScreen{Session: s, place: place, query: query}
	v.reset()
	return v
}

// reset forgets the hits.
func (v *searchScreen) reset() {
	v.search, v.hits, v.stopped = v.place.newSearch(v.Session, v.query), records.Hits{}, false
	v.list = newList(0)
	v.list.table.Columns, v.list.table.Caveats = v.columns(v.list.table.Columns), v.caveats
	v.noteFormats()
}

// noteFormats is for whenever the topics may have changed.
func (v *searchScreen) noteFormats() {
	v.formats, v.list.table.Command = formatsOf(v.Session, v.hits.Topics), nil
	if v.place.log != nil {
		v.formats.shared = v.search.Decoder
	}
	if !v.place.isOnDisk() && !v.formats.differ {
		v.list.table.Command = v.command
	}
}

// command is the consume that prints all hits.
func (v *searchScreen) command() []string {
	args, q := []string{"consume", "--sort", "time"}, v.query
	for _, flag := range [][2]string{{"--grep", q.Pattern()}, {"--key", q.Key}, {"--where", q.Where}, {"--from", q.From}, {"--to", q.To}} {
		if flag[1] != "" {
			args = append(args, flag[:]...)
		}
	}
	if partition := v.place.partitionFor(q); partition != nil {
		args = append(args, "--partition", strconv.Itoa(int(*partition)))
	}
	if v.place.latest != nil {
		args = append(args, "--latest")
	}
	if v.place.uncommitted {
		args = append(args, "--isolation", "uncommitted")
	}
	return slices.Concat(args, v.formats.flags(), []string{"--"}, q.Words())
}

func (v *searchScreen) Title() string { return "search" }

func (v *searchScreen) Open(ctx context.Context) {
	v.ctx = ctx
	if !v.stopped {
		v.run()
	}
}

// run takes the search up where it is.
func (v *searchScreen) run() {
	if v.job != nil {
		v.job.Stop()
	}
	search, follow := v.search, v.following
	v.stopped = false
	v.job = kit.Start(v.ctx, v.Session, func(ctx context.Context, feed *live.Feed[records.Hits]) {
		search.Run(ctx, follow, func(hits records.Hits) { feed.Publish(hits, nil) })
	})
}

func (v *searchScreen) stop() {
	v.stopped, v.following = true, false
	v.job.Stop()
}

func (v *searchScreen) searchAgain() {
	v.reset()
	v.run()
}

// Update keeps the cursor on the newest hit until the user moves it.
func (v *searchScreen) Update(time.Time) {
	if v.job.Update() && v.job.Loaded() {
		before, topics := v.hits.Rows, v.hits.Topics
		v.hits = v.job.Value
		if !slices.Equal(topics, v.hits.Topics) {
			v.noteFormats()
		}
		row, selected := v.list.table.Selected()
		cursor := -1
		if onNewest := !selected || row == before[len(before)-1]; onNewest && !v.list.opened {
			cursor = len(v.hits.Rows) - 1
		}
		if !slices.Equal(before, v.hits.Rows) {
			v.list.show(v.hits.Rows, cursor)
		}
	}
	v.list.update(v.host())
}

// host has the files of the hit under the cursor.
func (v *searchScreen) host() host {
	h := host{Session: v.Session, ctx: v.ctx, log: v.place.log, absent: v.place.absent}
	if row, selected := v.list.table.Selected(); selected && h.log == nil {
		h.log, h.absent = v.logOf(row), v.hits.Absent[row.Batch.TopicPartition]
	}
	return h
}

// logOf is nil for a hit from the brokers.
func (v *searchScreen) logOf(row *records.Row) *disk.Log {
	return cmp.Or(v.place.log, v.hits.Logs[row.Batch.TopicPartition])
}

func (v *searchScreen) Actions() []ui.Action {
	row, selected := v.list.table.Selected()
	ofRow := v.list.actions(v.host())
	if selected && v.list.opened {
		return append(ofRow, v.decodeAction())
	}
	actions := v.stateActions()
	if selected {
		// Here S saves the hits. An open record still has its own.
		ofRow = slices.DeleteFunc(ofRow, func(a ui.Action) bool { return slices.Contains(a.Keys, "S") })
		actions = append(actions, ofRow[0],
			kit.Do("c", "in context", "show this hit among the records around it", func() { v.showInContext(row) }))
	}
	actions = append(actions, v.followAction(),
		kit.Do("/", "change", "change the search", func() { askSearch(v.Session, v.place, v.query, v.Shell.Replace) }))
	if selected {
		actions = slices.Concat(actions, []ui.Action{v.saveAction()}, v.setActions(ofRow), ofRow[1:])
	}
	actions = append(actions, v.decodeAction(), v.isolationAction(),
		kit.Quiet(searchesAction(v.Session, v.place)))
	for _, action := range v.list.table.Actions(v.Shell) {
		if action.Label != "filter" && !slices.Contains(action.Keys, "y") {
			actions = append(actions, action)
		}
	}
	return actions
}

func (v *searchScreen) stateActions() (actions []ui.Action) {
	again := kit.Quiet(kit.Do("r", "again", "search again from the start", v.searchAgain))
	switch {
	case !v.hits.Done && !v.stopped:
		actions = append(actions,
			ui.Action{Keys: []string{"esc", "q", "s"}, Label: "stop", Help: "stop searching, and keep the hits", Run: v.stop})
	case v.hits.Stopped:
		actions = append(actions, kit.Do("r", "go on", "go on searching from where it stopped", v.run))
	default:
		actions = append(actions, again)
	}
	if v.hits.Unread != nil && v.hits.Source != nil {
		actions = append(actions, kit.Do("!", "not read", "list all that could not be read", v.showUnread))
	}
	return actions
}

func (v *searchScreen) followAction() ui.Action {
	if v.following {
		return kit.Do("f", "pause", "stop following", func() {
			v.following = false
			if v.hits.Done {
				v.job.Stop()
			} else {
				v.run()
			}
		})
	}
	action := kit.Do("f", "follow", "go on with new records, from where the search ends", func() {
		v.following = true
		v.run()
	})
	if !v.search.CanFollow() {
		action.Unavailable = "this search ends at " + v.query.To + ": press / and empty the field to"
	}
	if v.place.latest != nil {
		action.Unavailable = "the newest records are those of one moment: go back, and press r"
	}
	return action
}

// setActions are the links on the marked hits or, without marks, on all. A link on the one hit
// under the cursor that has the same key wins while nothing is marked.
func (v *searchScreen) setActions(ofRow []ui.Action) []ui.Action {
	rows, set := v.list.table.Marked(), kit.Records{}
	marked := len(rows) > 0
	if !marked {
		rows, set.Partial = v.hits.Rows, incompleteness(v.hits)
		if int64(len(rows)) < v.hits.Found {
			set.All = &kit.AllHits{Count: v.hits.Found, Topics: v.hits.Topics, Read: v.search.ReadAgain}
		}
	}
	for _, row := range rows {
		set.Records = append(set.Records, host{log: v.logOf(row)}.subject(row))
	}
	return slices.DeleteFunc(v.Links(set), func(a ui.Action) bool {
		return !marked && slices.ContainsFunc(ofRow, func(other ui.Action) bool { return slices.Equal(a.Keys, other.Keys) })
	})
}

// incompleteness says why the hits may not be all records that match.
func incompleteness(hits records.Hits) string {
	switch {
	case !hits.Done || hits.Stopped:
		return "the search has not reached its end"
	case !hits.Complete():
		return "not everything could be searched"
	}
	return ""
}

func (v *searchScreen) showInContext(row *records.Row) {
	if h := v.host(); h.log != nil {
		v.Shell.Push(newDiskScreen(v.Session, h.log, h.absent, row.Offset))
		return
	}
	around := newScreen(v.Session, row.Batch.Topic, v.place.partitionFor(v.query))
	around.following, around.browser.Uncommitted = false, v.place.uncommitted
	around.loading = func() { around.showAround(row) }
	v.Shell.Push(around)
}

func (v *searchScreen) decodeAction() ui.Action {
	topic, known := "", v.place.log != nil
	if row, selected := v.list.table.Selected(); selected {
		topic, known = row.Batch.Topic, true
	} else if known {
		topic = v.place.log.Topic
	} else if len(v.hits.Topics) == 1 {
		topic, known = v.hits.Topics[0], true
	}
	action := kit.Do("d", "decode", "choose how the topic's keys and values are decoded, and search again", func() {
		askFormats(v.host(), topic, v.searchAgain)
	})
	if !known {
		action.Unavailable = "formats are chosen for one topic: open its records, and press d there"
	}
	return action
}

func (v *searchScreen) isolationAction() ui.Action {
	action := kit.Do("u", "uncommitted", "also search aborted records and open transactions", func() {
		v.place.uncommitted = !v.place.uncommitted
		v.searchAgain()
	})
	if v.place.uncommitted {
		action.Label, action.Help = "committed", "leave out aborted records"
	}
	if v.place.latest != nil {
		action.Unavailable = "only committed records count as the newest"
	}
	return action
}
