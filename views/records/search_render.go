package records

import (
	"cmp"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"kwhere/internal/coverage"
	"kwhere/internal/records"
	"kwhere/internal/serde"
	"kwhere/internal/text/human"
	"kwhere/internal/text/when"
	"kwhere/kafka"
	"kwhere/themes"
	"kwhere/ui"
	"kwhere/views/kit"
)

func (v *searchScreen) severalTopics() bool {
	words := v.query.Words()
	return v.place.log == nil && (len(words) > 1 || records.IsPattern(words[0]))
}

// columns turns those of a list of records into those of hits. With several topics, the
// topic takes the room of the partition and the offset, which the pane beside or below has.
func (v *searchScreen) columns(usual []ui.Column[*records.Row]) (columns []ui.Column[*records.Row]) {
	several := v.severalTopics()
	for _, column := range usual {
		switch cell := column.Cell; {
		case column.Title == "P" && several:
			column = ui.Column[*records.Row]{Title: "TOPIC", Shrink: 16, Names: true,
				Cell: func(r *records.Row) ui.Text { return ui.Plain(r.Batch.Topic) }}
		case column.Title == "OFFSET" && several:
			continue
		case column.Title == "TXN" && several && !v.place.uncommitted: // it could only say committed
			continue
		case column.Title == "KEY":
			column.Cell = func(r *records.Row) ui.Text {
				if v.hits.Matches[r].InKey {
					return cell(r).As(themes.Accent)
				}
				return cell(r)
			}
		case column.Title == "VALUE":
			column.Title, column.Shrink = "MATCH", 24
			column.Cell = func(r *records.Row) ui.Text { return v.matchCell(r, cell) }
		}
		columns = append(columns, column)
	}
	return columns
}

// matchCell falls back on the value, as where only the key has the match.
func (v *searchScreen) matchCell(r *records.Row, value func(*records.Row) ui.Text) (text ui.Text) {
	if log := v.logOf(r); log != nil && log.Deleted(r.Offset) {
		text = ui.Warning("deleted ")
	}
	parts := v.hits.Matches[r].Parts
	if parts == nil {
		return ui.Cat(text, value(r))
	}
	for _, part := range parts {
		if part.Matched {
			text = ui.Cat(text, ui.Accent(part.Text))
		} else {
			text = ui.Cat(text, ui.Plain(part.Text))
		}
	}
	return text
}

func (v *searchScreen) Render(width, height int) []ui.Text {
	if _, selected := v.list.table.Selected(); selected && v.list.opened {
		return v.list.render(width, height)
	}
	head := slices.Concat(v.summary().Wrap(width), v.status(width).Wrap(width), v.notices(width))
	if v.list.table.Len() == 0 {
		table := v.list.table // a copy, so that drawing changes nothing
		table.Empty = v.empty()
		return kit.WithHeader(head, width, height, table.Render)
	}
	return kit.WithHeader(head, width, height, v.list.render)
}

// name says what a query searches here.
func (p searchPlace) name(q records.Query) string {
	const maxLength = 44
	words := q.Words()
	switch partition := p.partitionFor(q); {
	case p.latest != nil:
		p.latest = nil
		return "the newest records of " + p.name(q)
	case p.log != nil:
		return filepath.Base(p.log.Path)
	case partition != nil:
		return kafka.TopicPartition{Topic: p.topic, Partition: *partition}.String()
	case slices.Contains(words, "*") && len(words) == 1:
		return "all topics"
	case len(words) > 1 && len(q.Topics) > maxLength:
		return words[0] + " and " + human.Count(len(words)-1) + " more"
	}
	return strings.Join(words, ", ")
}

func (v *searchScreen) summary() ui.Text {
	name := ui.Strong(v.place.name(v.query))
	if v.hits.Topics != nil && slices.ContainsFunc(v.query.Words(), records.IsPattern) {
		name = ui.Cat(name, ui.Dim(" ("+human.Count(len(v.hits.Topics))+")"))
	}
	facts := []ui.Text{name}
	if v.place.isOnDisk() {
		facts = append(facts, ui.Plain("on disk"))
	}
	facts = append(facts, conditionsText(v.query), spanText(v.hits.Span))
	return ui.Facts(append(facts, isolationText(v.place.uncommitted, v.place.isOnDisk()), v.formats.text())...)
}

func conditionsText(q records.Query) ui.Text {
	part := func(label, text string) ui.Text {
		const maxWidth = 120
		if text == "" {
			return nil
		}
		return ui.Cat(ui.Dim(label), ui.Accent(serde.Decoded{Kind: serde.Text, Data: []byte(text)}.Preview(maxWidth)))
	}
	labels := map[records.TextMatch]string{records.WholeWord: "word ", records.AnyCase: "text in any case ", records.Regexp: "regexp "}
	return ui.Facts(part(cmp.Or(labels[q.Match], "text "), q.Text), part("key ", q.Key), part("where ", q.Where))
}

func spanText(span records.Span) ui.Text {
	part := func(label string, p when.Position) ui.Text {
		switch p.Kind {
		case when.Time:
			return ui.Cat(ui.Dim(label), ui.Plain(strings.TrimSuffix(human.RecentMillis(p.Time, time.Now()), ".000")))
		case when.Offset:
			return ui.Cat(ui.Dim(label), ui.Plain(p.String()))
		default:
			return nil
		}
	}
	return ui.Facts(part("from ", span.From), part("to ", span.To))
}

func (v *searchScreen) status(width int) ui.Text {
	hits := v.hits
	found := ui.Strong(human.Plural(hits.Found, "hit"))
	if v.severalTopics() && hits.Found > 0 {
		found = ui.Cat(found, ui.Strong(" in "+human.Plural(hits.InTopics, "topic")))
	}
	if int64(len(hits.Rows)) < hits.Found {
		found = ui.Cat(found, ui.Dim(", the newest "+human.Count(len(hits.Rows))+" shown"))
	}
	var marked, tail ui.Text
	if n := len(v.list.table.Marked()); n > 0 {
		marked = ui.Accent(human.Count(n) + " marked")
	}
	switch {
	case hits.Following && hits.Arrived > 0:
		tail = ui.Cat(ui.Good("following"), ui.Plain(", "+human.Count(hits.Arrived)+" new"))
	case hits.Following:
		tail = ui.Good("following")
	case v.following && !hits.Done:
		tail = ui.Dim("will follow")
	case hits.Arrived > 0:
		tail = ui.Dim("paused, " + human.Count(hits.Arrived) + " new")
	}
	return ui.Facts(found, marked, coverageText(hits, width), tail)
}

func coverageText(hits records.Hits, width int) ui.Text {
	searched := human.Plural(hits.Progress.Offsets, "offset")
	switch {
	case !hits.Done && hits.Source == nil:
		return ui.Dim("looking up the offsets")
	case !hits.Done:
		return ui.Cat(ui.Gauge(min(width/5, 30), hits.Progress.Share(), themes.Accent), ui.Plain(" "+hits.Progress.String()))
	case hits.Source == nil:
		return ui.Warning("nothing was searched")
	case hits.Stopped:
		return ui.Warning("stopped after " + searched + " of " + human.Count(hits.Progress.Total))
	case !hits.Complete():
		return ui.Warning("incomplete, " + searched + " searched")
	}
	return ui.Dim("all " + searched + " searched in " + human.Duration(hits.Progress.Elapsed))
}

// caveats name no key, since they are read away from the screen.
func (v *searchScreen) caveats(width int) (lines []ui.Text) {
	if why := incompleteness(v.hits); why != "" {
		lines = ui.Alert(width, themes.Warning, "there may be more hits: "+why)
	}
	if listed := len(v.hits.Rows); int64(listed) < v.hits.Found {
		only := "only the newest " + human.Count(listed) + " of " + human.Plural(v.hits.Found, "hit") + " are listed"
		lines = append(lines, ui.Alert(width, themes.Warning, only)...)
	}
	return lines
}

func (v *searchScreen) notices(width int) []ui.Text {
	hits := v.hits
	lines := kit.ErrorAlert(width, themes.Warning, "retrying: ", hits.Trouble)
	lines = append(lines, v.unreadNotice(width)...)
	notes := hits.Doubts.Notes()
	if hits.Done || hits.Progress.Elapsed > time.Second { // not while the first topics may simply be of another kind
		notes = append(notes, hits.Hints...)
	}
	for _, note := range notes {
		lines = append(lines, ui.Alert(width, themes.Warning, note)...)
	}
	if v.place.logDirs != nil && hits.Source != nil {
		lines = append(lines, ui.Paragraph(width, themes.Dim, "Other brokers' disks may have more partitions and topics than these.")...)
	}
	if errors.Is(hits.Unread, coverage.ErrOpenTransaction) {
		lines = append(lines, ui.Dim("  u also searches what an open transaction holds back; f waits for it."))
	}
	return lines
}

// unreadNotice names only the first of several reasons, since a dead broker gives hundreds, and the hits need the room.
func (v *searchScreen) unreadNotice(width int) []ui.Text {
	reasons := v.unreadReasons()
	if len(reasons) < 2 || v.hits.Source == nil {
		return kit.ErrorAlert(width, themes.Bad, "", records.DenialsByTopic(v.hits.Unread))
	}
	return ui.Alert(width, themes.Bad, reasons[0].Error()+"; press ! for "+human.Count(len(reasons)-1)+" more")
}

func (v *searchScreen) unreadReasons() []error {
	unread := records.DenialsByTopic(v.hits.Unread)
	if all, ok := errors.AsType[*kafka.PartialError](unread); ok {
		return all.Failures
	}
	return []error{unread}
}

func (v *searchScreen) empty() ui.Text {
	const regexpSigns = `\|*+?()[]{}^$`
	switch q := v.query; {
	case !v.hits.Done:
		return ui.Dim("searching…")
	case v.hits.Source == nil && v.hits.Unread != nil:
		return nil
	case !v.hits.Complete():
		return ui.Warning("No match so far. Not everything was searched, so there may still be one.")
	case v.hits.Following:
		return ui.Plain("No record matches yet. New ones show as they come.")
	case q.Match != records.Regexp && strings.ContainsAny(q.Text, regexpSigns):
		return ui.Plain("No record has this text. For a regexp, press / and change \"text as\".")
	case v.place.logDirs != nil:
		return ui.Plain("No record in these log directories matches.")
	}
	return ui.Plain("No record matches.")
}

func (v *searchScreen) showUnread() {
	var body []ui.Text
	for _, reason := range v.unreadReasons() {
		body = append(body, ui.Plain(reason.Error()))
	}
	v.Shell.Ask(&ui.Dialog{Title: "Not searched", Body: body, Width: 120})
}
