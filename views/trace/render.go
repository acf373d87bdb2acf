package trace

import (
	"slices"
	"strings"

	"kwhere/internal/explain/evidence"
	"kwhere/internal/explain/trace"
	"kwhere/internal/text/human"
	"kwhere/themes"
	"kwhere/ui"
	"kwhere/views/kit"
)

func (v *Screen) columns() []ui.Column[trace.Reader] {
	return []ui.Column[trace.Reader]{
		{Title: "GROUP", Shrink: 14, Names: true, Cell: func(r trace.Reader) ui.Text { return ui.Plain(r.Label()) }},
		{Title: "OWNER", Shrink: 14, Names: true, Flash: true, Cell: func(r trace.Reader) ui.Text {
			if len(r.Owners) == 0 {
				return ui.Dim(r.Owner())
			}
			return ui.Plain(r.Owner())
		}},
		{Title: "COMMITTED", Numeric: true, Cell: func(r trace.Reader) ui.Text { return ui.Plain(r.Commit()) }},
		{Title: "THIS OFFSET", Cell: func(r trace.Reader) ui.Text {
			standing, tone := v.story.Standing(r)
			return ui.Styled(kit.ToneRoles[tone], standing)
		}},
	}
}

func (v *Screen) Render(width, height int) []ui.Text {
	head := v.searchText(width)
	if v.followed == nil {
		return head
	}
	head = append(head, v.followed.watch.Notice(width)...)
	if v.story.Partitions == 0 {
		return head
	}
	if err := v.story.GroupsErr; err != nil {
		head = append(head, ui.Alert(width, themes.Warning, "a group may be missing: "+err.Error())...)
	}
	verdict, path, limits := kit.VerdictText(width, v.story.Verdict()), kit.EvidenceText(width, v.story.Path()),
		kit.LimitsText(width, v.story.Limits())
	var groupsHeight int
	if n := len(v.story.Readers); n > 0 {
		const minRows = 3
		groupsHeight = 2 + min(n, max(height-len(verdict)-len(head)-len(path)-len(limits)-2, minRows))
	}
	var gap []ui.Text
	if len(verdict)+len(head)+len(path)+groupsHeight+len(limits)+2 <= height {
		gap = []ui.Text{nil}
	}
	lines := slices.Concat(verdict, head, gap, path)
	if groupsHeight > 0 {
		rule := ui.Rule(width, ui.Strong("groups that read "+v.topic), nil)
		if groupsHeight-2 == len(v.story.Readers) {
			groupsHeight++ // for the selected group's name in full
		}
		lines = slices.Concat(lines, []ui.Text{rule}, v.table.Render(width, groupsHeight-1))
	}
	return kit.Paged(&v.pager, slices.Concat(lines, gap, limits), width, height)
}

// scrolling gives the arrows to the groups if there is a choice, and the page keys to the page.
func (v *Screen) scrolling() []ui.Action {
	page := v.pager.Actions()
	if len(v.story.Readers) < 2 {
		return page
	}
	rows := slices.DeleteFunc(v.table.Actions(v.Shell), func(a ui.Action) bool { return a.Label != "up" && a.Label != "down" })
	return append(rows, slices.DeleteFunc(page, func(a ui.Action) bool { return a.Label == "up" || a.Label == "down" })...)
}

// searchText says how far the search is, unless it is complete and has found the key.
func (v *Screen) searchText(width int) (lines []ui.Text) {
	if v.story.Search == nil {
		return nil
	}
	search, key := *v.story.Search, evidence.Typed(v.key.Text, v.key.Bytes)
	if err := v.search.Value.Failure; err != nil {
		return ui.Alert(width, themes.Bad, err.Error())
	}
	switch found := len(search.Sightings) > 0; {
	case v.searching() && found:
		lines = []ui.Text{kit.ProgressText(search.Fraction(), ui.Plain("looking for a newer one"),
			ui.Dim(evidence.Percent(search.Fraction())))}
	case v.searching():
		lines = []ui.Text{kit.ProgressText(search.Fraction(), ui.Plain("searching for "+key),
			ui.Dim(human.Plural(search.Read, "offset")+" read"))}
	case !found:
		lines = slices.Concat(kit.VerdictText(width, evidence.Line{Text: search.NotFound(v.topic, key), Tone: evidence.Warning}),
			[]ui.Text{nil},
			kit.EvidenceText(width, search.Missed(key, v.key.Bytes)), []ui.Text{nil},
			kit.LimitsText(width, search.Limits(v.story.Now)))
	case !search.Finished:
		lines = ui.Alert(width, themes.Warning,
			"the search was stopped at "+evidence.Percent(search.Fraction())+", so a newer record may exist")
	}
	if search.Retrying != nil {
		lines = append(lines, ui.Alert(width, themes.Warning, "retrying: "+search.Retrying.Error())...)
	}
	if search.Err != nil {
		lines = append(lines, ui.Alert(width, themes.Warning, "incomplete: "+search.Err.Error())...)
	}
	return lines
}

func (v *Screen) copy() {
	if v.story.Partitions == 0 {
		return
	}
	const width = 120
	var text strings.Builder
	for _, line := range slices.Concat(kit.VerdictText(width, v.story.Verdict()),
		kit.EvidenceText(width, v.story.Path()), kit.EvidenceTable(width, v.story.Groups())) {
		text.WriteString(strings.TrimRight(line.String(), " ") + "\n")
	}
	v.Shell.Copy(text.String())
}
