package journeys

import (
	"context"
	"fmt"
	"slices"
	"time"

	"kwhere/internal/explain/evidence"
	"kwhere/internal/explain/journey"
	"kwhere/internal/explain/trace"
	"kwhere/internal/live"
	"kwhere/themes"
	"kwhere/ui"
	"kwhere/views/kit"
)

// Screen is the tree of one record, which grows as the record travels.
type Screen struct {
	kit.List[journey.Line]
	search *search[journey.Journey]
	topic  string
	// placed says that the cursor has been put on the start.
	placed bool
}

func open(s *kit.Session, from journey.Origin, key *trace.Key) {
	v := &Screen{topic: from.Topic}
	v.search = newSearch(s, func(w *journey.Walker) func(context.Context, *live.Feed[journey.Journey]) {
		return (&journey.Follower{Walker: w, From: from, Key: key}).Follow
	})
	name := fmt.Sprintf("journey %d @ %d", from.Partition, from.Offset)
	if key != nil {
		name = "journey " + evidence.Typed(key.Text, key.Bytes)
	}
	v.List = kit.List[journey.Line]{
		Session: s, Name: name, Watches: kit.Watches{v.search}, Rows: v.rows, Head: v.head, Note: v.note, Offers: v.offers,
		Table: ui.Table[journey.Line]{
			Columns: columns(), ID: lineID, Command: v.command,
			Words:   func(l journey.Line) string { return l.String() + " " + l.Reason() + " " + l.Remark },
			Problem: func(l journey.Line) bool { return l.Tone() == evidence.Warning },
			Caveats: func(width int) []ui.Text { return v.search.caveats(width, v.search.Value.Coverage) },
		},
	}
	s.Shell.Push(v)
}

// Finished reports that the journey has been followed to its ends once.
func (v *Screen) Finished() bool { return v.search.Value.Finished }

func lineID(l journey.Line) string {
	switch {
	case l.OfRecord:
		return l.String()
	case l.Record != nil:
		return "to " + l.String()
	}
	return fmt.Sprint(l.From, l.Back, l.Via.Label(), l.Link)
}

func (v *Screen) rows() []journey.Line {
	j := v.search.Value
	if len(j.Steps) > 0 && !v.placed {
		v.placed = true
		v.Table.Select(j.Steps[0].String())
	}
	return j.Lines()
}

func (v *Screen) command() []string {
	args := append([]string{"journey"}, optionsOf(v.Session).flags()...)
	if steps := v.search.Value.Steps; len(steps) > 0 {
		args = append(args, "--partition", fmt.Sprint(steps[0].Partition), "--offset", fmt.Sprint(steps[0].Offset))
	}
	return append(args, "--", v.topic)
}

func columns() []ui.Column[journey.Line] {
	return []ui.Column[journey.Line]{
		{Title: "TIME", Cell: func(l journey.Line) ui.Text {
			if l.OfRecord {
				return ui.Plain(l.Clock())
			}
			return ui.Dim(l.Clock())
		}},
		{Title: "LINK", Cell: func(l journey.Line) ui.Text {
			switch {
			case l.OfRecord || l.Record == nil && l.Outcome != journey.NoOutput:
				return nil
			case l.Certain:
				return ui.Good("certain")
			case l.Candidates > 1:
				return ui.Warning(fmt.Sprint("1 of ", l.Candidates))
			}
			return ui.Warning("likely")
		}},
		{Title: "STEP", Shrink: 20, Flash: true, Cell: stepCell},
	}
}

func stepCell(l journey.Line) ui.Text {
	const valueWidth = 120
	branches, bad := ui.Dim(l.Branches), l.Tone() == evidence.Warning
	switch {
	case !l.OfRecord && l.Record == nil && bad:
		return ui.Cat(branches, ui.Warning("! "+l.Reason()))
	case !l.OfRecord && l.Record == nil:
		return ui.Cat(branches, ui.Plain(l.Reason()))
	case !l.OfRecord:
		return ui.Cat(branches, ui.Dim(l.Reason()))
	case l.Remark != "":
		return ui.Cat(branches, ui.Strong(l.String()), ui.Space(2), ui.Bad("! "+l.Remark))
	case l.Outcome == journey.Start:
		return ui.Cat(ui.Accent(l.String()), ui.Space(2), ui.Facts(ui.Dim(l.End()), ui.Plain(l.Aside(valueWidth))))
	}
	return ui.Cat(branches, ui.Strong(l.String()), ui.Space(2), ui.Facts(ui.Dim(l.End()), ui.Plain(l.Aside(valueWidth))))
}

func (v *Screen) head(width int) (lines []ui.Text) {
	j := v.search.Value
	state := "live"
	switch {
	case v.search.stopped:
		state = "stopped"
	case !j.Finished:
		state = "looking for " + j.Doing + "…"
	}
	switch {
	case j.Awaiting != "" && !v.search.stopped:
		lines = slices.Concat(kit.VerdictText(width, evidence.Line{Text: j.Awaiting, Tone: evidence.Warning}),
			ui.Hang(width, ui.Space(2), ui.Dim("Send one, and its journey appears here.")))
	case len(j.Steps) == 0:
		lines = ui.Hang(width, ui.Space(2), ui.Dim(state))
	default:
		lines = append(kit.VerdictText(width, j.Verdict()), coverageText(width, evidence.Facts(j.Day(time.Now()), state), j.Coverage))
	}
	return append(slices.Concat(lines, v.search.caveats(width, j.Coverage)), nil)
}

// note gives the evidence of a link or verdict in full, and for a record its key and value.
func (v *Screen) note(l journey.Line, width int) []ui.Text {
	const valueLines = 3
	if !l.OfRecord {
		title := ui.Facts(ui.Strong(l.Reason()), ui.Styled(themes.Warning, l.Doubt()))
		return slices.Concat([]ui.Text{ui.Rule(width, nil, nil)}, ui.Hang(width, ui.Space(2), title),
			ui.Hang(width, ui.Space(2), ui.Plain(l.Detail)))
	}
	key := "no key"
	if l.Record.Key != nil {
		key = "key " + evidence.Key(l.Record.Key)
	}
	lines := []ui.Text{ui.Rule(width, nil, nil)}
	lines = append(lines, ui.Hang(width, ui.Space(2), ui.Facts(ui.Strong(l.String()), ui.Plain(key), ui.Bad(l.Remark)))...)
	if l.Bare {
		return lines
	}
	value := ui.Hang(width, ui.Space(2), ui.Dim(l.Value.Preview(valueLines*(width-2))))
	return append(lines, value[:min(len(value), valueLines)]...)
}

// unlessBare keeps a record without its value from being shown, or sent again, as a tombstone.
func unlessBare(l journey.Line, action ui.Action) ui.Action {
	if l.Bare {
		action.Unavailable = "its value could not be read: the record has gone, or the search was stopped"
	}
	return action
}

func (v *Screen) offers(l journey.Line, ok bool) (actions []ui.Action) {
	j := v.search.Value
	switch {
	case ok && l.OfRecord:
		about := kit.Record{Topic: l.Topic, Partition: l.Partition, Record: l.Record}
		actions = append(actions,
			unlessBare(l, kit.Do("enter", "record", "open the record", func() { v.Show(about) })),
			kit.Quiet(kit.Do("m", "neighbours", "open the record among its neighbours", func() {
				v.Show(kit.Offset{TopicPartition: l.TopicPartition, Offset: l.Offset})
			})),
			kit.Quiet(v.ToPartition("p", l.TopicPartition)),
			kit.Do("O", "flow", "map the topics before and after this record's", func() { openFlow(v.Session, l.Topic) }))
		if l.OpenProducer != nil {
			actions = append(actions, v.ToTransaction(kit.TransactionOf(*l.OpenProducer, l.TopicPartition)))
		}
		for _, link := range v.Links(about) {
			actions = append(actions, unlessBare(l, kit.Quiet(link)))
		}
		for i := range actions {
			actions[i] = elsewhere(actions[i], l.Cluster)
		}
	case ok:
		read := *l.From
		if l.Back && l.Record != nil {
			read = l.Place
		}
		actions = append(actions, elsewhere(viaAction(v.Session, "enter", l.Via, read.Topic, &read.Partition), read.Cluster))
		if l.OpenProducer != nil {
			about := kit.TransactionOf(*l.OpenProducer, read.TopicPartition)
			if about.HasProducer { // it may be open in other topics than the one that was read
				about.In.Topic = ""
			}
			actions = append(actions, elsewhere(v.ToTransaction(about), read.Cluster))
		}
	}
	return slices.Concat(actions, v.search.actions(j.Finished || j.Awaiting != ""), []ui.Action{coverageAction(v.Session, j.Coverage)})
}
