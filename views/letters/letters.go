package letters

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"kwhere/internal/deadletter/summary"
	"kwhere/internal/explain/evidence"
	"kwhere/internal/live"
	"kwhere/internal/records"
	"kwhere/internal/replay"
	"kwhere/internal/text/human"
	"kwhere/internal/text/stacktrace"
	"kwhere/themes"
	"kwhere/ui"
	"kwhere/views/kit"
)

type screen struct {
	kit.List[summary.Group]
	topic  string
	report *kit.Watch[summary.Report]
	// stop ends the reading, and keeps what was counted.
	stop chan struct{}
}

func open(s *kit.Session, about kit.Topic) { s.Shell.Push(newScreen(s, about.Name)) }

func newScreen(s *kit.Session, topic string) *screen {
	type row = summary.Group
	v := &screen{topic: topic, stop: make(chan struct{}, 1)}
	browser := records.Browser{Source: records.Brokers(s.Cluster.Kafka, topic), Decoder: s.RecordDecoder(topic)}
	v.report = kit.FillOnce(s, func(ctx context.Context, feed *live.Feed[summary.Report]) { v.read(ctx, browser, feed) })
	v.List = kit.List[row]{
		Session: s, Name: "dead letters", Watches: kit.Watches{v.report}, Head: v.head, Note: note, Offers: v.offers,
		Rows: func() []row { return v.report.Value.Groups },
	}
	v.Table = ui.Table[row]{
		ID:         func(g row) string { return g.Pattern },
		Words:      func(g row) string { return strings.Join(slices.Concat([]string{g.Pattern}, g.Topics, g.Readers), " ") },
		Command:    func() []string { return []string{"dead-letters", "--", topic} },
		Caveats:    v.caveats,
		NamedBelow: true,
		Columns: []ui.Column[row]{
			{Title: "LETTERS", Numeric: true, Cell: func(g row) ui.Text { return kit.Count(g.Count) },
				Compare: ui.By(func(g row) int64 { return g.Count })},
			{Title: "ERROR", Shrink: 44, Cell: func(g row) ui.Text { return ui.Plain(g.Pattern) },
				Compare: ui.By(func(g row) string { return g.Pattern })},
			{Title: "FROM", Shrink: 16, Names: true, Optional: 1,
				Cell: func(g row) ui.Text { return ui.Dim(strings.Join(g.Topics, ", ")) }},
			{Title: "LAST", Optional: 2, Cell: func(g row) ui.Text { return ui.Dim(human.TimestampCell(g.Last)) },
				Compare: ui.By(func(g row) int64 { return g.Last })},
		},
	}
	return v
}

// read starts afresh on a return to the screen, unless it has come to its end or was stopped.
func (v *screen) read(inView context.Context, browser records.Browser, feed *live.Feed[summary.Report]) {
	if feed.Latest().Value.Done {
		return
	}
	ctx, cancel := context.WithCancel(inView)
	defer cancel()
	go func() {
		select {
		case <-v.stop:
			cancel()
		case <-ctx.Done():
		}
	}()
	err := summary.Read(ctx, browser, func(r summary.Report) {
		if inView.Err() == nil {
			feed.Publish(r, r.Unread)
		}
	})
	if err != nil && inView.Err() == nil {
		feed.Fail(err)
	}
}

func (v *screen) head(width int) []ui.Text {
	r := v.report.Value
	facts := []ui.Text{ui.Strong(v.topic), ui.Plain(human.Plural(r.Letters, "dead letter")), ui.Plain(human.Plural(len(r.Groups), "error"))}
	if r.Plain > 0 {
		facts = append(facts, ui.Dim(human.Plural(r.Plain, "other record")))
	}
	if r.Done && r.Unread == nil {
		facts = append(facts, ui.Dim("all read"))
	}
	head := ui.Facts(facts...).Wrap(width)
	switch {
	case !r.Done:
		head = append(head, kit.ProgressText(r.Progress.Share(), ui.Plain(r.Progress.String())))
	case r.Letters == 0 && r.Plain > 0:
		head = append(head, ui.Paragraph(width, themes.Dim, "No record that was read has the headers of Kafka Connect, Kafka Streams, "+
			"Spring or a share group. Connect writes them only with errors.deadletterqueue.context.headers.enable=true.")...)
	}
	return append(head, v.report.Notice(width)...)
}

func (v *screen) caveats(width int) []ui.Text {
	if !v.report.Value.Done {
		return kit.StillReading(width)
	}
	return v.report.Notice(width)
}

func note(g summary.Group, width int) []ui.Text {
	f := g.Newest
	lines := []ui.Text{ui.Rule(width, ui.Strong("the newest"), ui.Dim("written by "+string(f.Writer)))}
	source := f.Topic
	if at, err := sourceOf(f, true); err == nil {
		source = fmt.Sprintf("%s offset %d", at.TopicPartition, at.Offset)
	}
	cause, _ := stacktrace.RootCause(f.StackTrace)
	facts := []evidence.Line{
		{Label: "error", Text: f.Reason()}, {Label: "at", Text: cause.Frame}, {Label: "source", Text: source},
		{Label: "failed in", Text: strings.Join(g.Readers, ", ")},
		{Label: "letters", Text: "from " + human.Timestamp(g.First) + " to " + human.Timestamp(g.Last)},
	}
	return append(lines, kit.EvidenceText(width, slices.DeleteFunc(facts, func(l evidence.Line) bool { return l.Text == "" }))...)
}

func (v *screen) offers(g summary.Group, ok bool) (actions []ui.Action) {
	if ok {
		source, err := sourceOf(g.Newest, true)
		toSource := kit.Do("@", "source", "open the record that the newest letter came from", func() { v.Show(source) })
		if err != nil {
			toSource.Unavailable = err.Error()
		}
		actions = []ui.Action{
			kit.Do("enter", "letters", "list the letters with this error", func() { v.showLetters(g) }), toSource,
			kit.Writing(kit.Do("R", "replay", "send the letters with this error again, or with the marked ones", func() { v.replay(g) })),
		}
	}
	if v.report.Loaded() && !v.report.Value.Done {
		return append(actions, kit.Do("s", "stop", "stop reading, and keep the counts", func() {
			select {
			case v.stop <- struct{}{}:
			default:
			}
		}))
	}
	again := func() { v.Shell.Replace(newScreen(v.Session, v.topic)) }
	return append(actions, kit.Quiet(kit.Do("r", "again", "read the topic again", again)))
}

func (v *screen) showLetters(g summary.Group) {
	count := human.Plural(g.Count, "letter")
	caveats := v.caveats
	if int64(len(g.Kept)) < g.Count {
		count = human.Count(len(g.Kept)) + " of " + count
		caveats = func(width int) []ui.Text {
			return append(ui.Alert(width, themes.Warning, "only "+count+" are listed"), v.caveats(width)...)
		}
	}
	rows := slices.SortedStableFunc(slices.Values(g.Kept), ui.By(func(r *records.Row) int64 { return r.Timestamp }))
	v.Show(kit.Rows{Title: "letters", Rows: rows, Caveats: caveats, Head: []ui.Text{
		ui.Strong(g.Pattern), ui.Facts(ui.Plain(count), ui.Hint("@", "source"), ui.Hint("R", "replay"), ui.Hint("space", "mark")),
	}})
}

// replay reads the offsets that were counted once more, since the screen holds only some of their letters.
func (v *screen) replay(underCursor summary.Group) {
	report, groups := v.report.Value, v.Table.Marked()
	if len(groups) == 0 {
		groups = []summary.Group{underCursor}
	}
	chosen, source := selection{topics: []string{v.topic}, letters: true}, records.Brokers(v.Cluster.Kafka, v.topic)
	for _, g := range groups {
		chosen.count += g.Count
	}
	chosen.add = func(ctx context.Context, job *replay.Replay) (string, error) {
		scan := &records.Scan{Source: source, Bounds: report.Bounds}
		if err := job.AddFrom(ctx, scan, report.Picks(groups)); err != nil {
			return "", err
		}
		if unread := scan.Coverage.Verdict().Err(); unread != nil {
			return unread.Error(), nil
		}
		return "", nil
	}
	askToReplay(v.Session, chosen)
}
