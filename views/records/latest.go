package records

import (
	"context"
	"slices"
	"strconv"
	"time"

	"kwhere/internal/live"
	"kwhere/internal/records"
	"kwhere/internal/text/human"
	"kwhere/internal/text/when"
	"kwhere/themes"
	"kwhere/ui"
	"kwhere/views/kit"
)

var latestAction = kit.Quiet(kit.Keyed("K", "latest", "show the newest record of each key"))

// latestScreen reads all keys, and then is the record screen on the newest record of each.
type latestScreen struct {
	*screen
	place searchPlace
	job   *kit.Job[records.LatestReport]
	found records.LatestReport
}

func openLatest(s *kit.Session, about kit.Topic) {
	s.Shell.Push(newLatestScreen(s, searchPlace{topic: about.Name}))
}

func newLatestScreen(s *kit.Session, place searchPlace) *latestScreen {
	v := &latestScreen{place: place}
	if place.log != nil {
		v.screen = newDiskScreen(s, place.log, place.absent, -1)
	} else {
		v.screen = newScreen(s, place.topic, place.partition)
	}
	v.browser.Uncommitted = false
	return v
}

func (v *latestScreen) Title() string { return "latest" }

func (v *latestScreen) Open(ctx context.Context) {
	if v.found.Done {
		v.screen.Open(ctx)
		return
	}
	v.ctx = ctx
	v.start()
}

func (v *latestScreen) start() {
	ctx, source := v.restart(), v.place.consumable(v.Session, records.Query{Topics: v.topic})
	v.found, v.window, v.loaded, v.err = records.LatestReport{}, records.Window{}, false, nil
	v.list.show(nil, -1)
	v.job = kit.Start(ctx, v.Session, func(ctx context.Context, feed *live.Feed[records.LatestReport]) {
		records.FindLatest(ctx, source, func(report records.LatestReport) {
			if ctx.Err() == nil {
				feed.Publish(report, nil)
			}
		})
	})
}

func (v *latestScreen) Update(now time.Time) {
	if !v.found.Done && v.job.Update() && v.job.Loaded() {
		v.found = v.job.Value
		if v.ready() {
			v.browser.Source = v.found.Source()
			v.seek(when.Position{Kind: when.Latest})
		}
	}
	v.screen.Update(now)
}

func (v *latestScreen) ready() bool { return v.found.Done && v.found.Err == nil }

// Actions are the record screen's, without those that would bring other records into view.
func (v *latestScreen) Actions() []ui.Action {
	again := kit.Do("r", "again", "read all keys again, up to the present end", v.start)
	if !v.ready() {
		return []ui.Action{again}
	}
	actions := v.screen.Actions()
	if _, selected := v.list.table.Selected(); selected && v.list.opened {
		return actions
	}
	actions = slices.DeleteFunc(actions, func(a ui.Action) bool {
		return len(a.Keys) > 0 && slices.Contains([]string{"f", "u", "p", "#", "K"}, a.Keys[0])
	})
	for i, action := range actions {
		switch {
		case slices.Contains(action.Keys, "/"):
			actions[i].Help, actions[i].Run = "search the newest records by text, key or jq", v.askQuery
		case slices.Contains(action.Keys, "ctrl+e"):
			actions[i] = v.exportAction(v.command, v.unread())
		}
	}
	return slices.Insert(actions, min(3, len(actions)), again)
}

func (v *latestScreen) askQuery() {
	place := v.place
	place.latest = v.found.Source()
	askSearch(v.Session, place, records.Query{Topics: v.topic}, v.Shell.Push)
}

func (v *latestScreen) command() []string {
	arguments, name := []string{"consume", "--latest"}, v.topic
	switch {
	case v.log != nil:
		arguments, name = []string{"log", "dump", "--latest"}, v.logPath
	case v.partition != nil:
		arguments = append(arguments, "--partition", strconv.Itoa(int(*v.partition)))
	}
	return slices.Concat(arguments, formatFlags(v.RecordDecoder(v.topic)), []string{"--", name})
}

func (v *latestScreen) Render(width, height int) []ui.Text {
	if _, selected := v.list.table.Selected(); selected && v.list.opened {
		return v.list.render(width, height)
	}
	name := ui.Strong(v.name())
	if v.log != nil {
		name = ui.Facts(name, ui.Plain("on disk"))
	}
	found := v.found
	switch {
	case !found.Done:
		return []ui.Text{ui.Facts(name, ui.Plain("finding the newest record of each key")),
			kit.ProgressText(found.Progress.Share(), ui.Plain(found.Progress.String()))}
	case found.Err != nil:
		return append([]ui.Text{name}, kit.ErrorAlert(width, themes.Bad, "", found.Err)...)
	}
	head := append(ui.Facts(name, v.keysText()).Wrap(width), v.notices(width)...)
	switch {
	case v.list.table.Len() > 0:
		return kit.WithHeader(head, width, height, v.list.render)
	case v.loading != nil:
		return append(head, ui.Dim("  loading…"))
	case found.Keys == 0 && found.Missing() == nil:
		return append(head, nil, ui.Plain("  No key has a value."))
	}
	return head
}

func (v *latestScreen) keysText() ui.Text {
	found := v.found
	facts := []ui.Text{ui.Plain("the newest record of " + human.Plural(found.Keys, "key"))}
	if found.Deleted > 0 {
		facts = append(facts, ui.Dim(human.Count(found.Deleted)+" more deleted"))
	}
	return ui.Facts(append(facts, ui.Dim("read at "+human.Clock(found.At)))...)
}

func (v *latestScreen) unread() error {
	if v.window.Unread != nil {
		return v.window.Unread
	}
	return v.found.Missing()
}

func (v *latestScreen) notices(width int) []ui.Text {
	unread := v.unread()
	lines := kit.ErrorAlert(width, themes.Warning, "incomplete: ", unread)
	// A page without a record fails with what was not read.
	if v.err != nil && (unread == nil || v.err.Error() != unread.Error()) {
		lines = append(kit.ErrorAlert(width, themes.Bad, "", v.err), lines...)
	}
	for _, note := range v.found.Notes() {
		lines = append(lines, ui.Paragraph(width, themes.Dim, note)...)
	}
	return lines
}
