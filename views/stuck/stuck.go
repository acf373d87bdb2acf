// Package stuck shows what is odd about the record at a group's commit, and skips it.
package stuck

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"kwhere/internal/change"
	"kwhere/internal/cluster"
	"kwhere/internal/explain/stuck"
	"kwhere/internal/groups"
	"kwhere/internal/live"
	"kwhere/internal/text/human"
	"kwhere/kafka"
	"kwhere/themes"
	"kwhere/ui"
	"kwhere/views/kit"
)

// Links lead to the screen of this package.
var Links = []kit.Link{
	kit.Offer(kit.Keyed(kit.StuckKey, "why stuck", "say what is odd about the record at the commit, and skip it"), open),
}

func open(s *kit.Session, about kit.Group) {
	title, monitor := "Why is "+about.Key.Name+" stuck?", s.GroupMonitor()
	underCursor := func(p kafka.TopicPartition) bool {
		return p.Topic == about.Topic && (about.Partition == nil || p.Partition == *about.Partition)
	}
	read := func(ctx context.Context) ([]cluster.Claim, error) {
		return monitor.Suspects(ctx, about.Key, underCursor)
	}
	kit.ReadWithDialog(s, title, read, func(claims []cluster.Claim, err error) {
		switch {
		case len(claims) > 0:
			s.Shell.Push(newScreen(s, about.Key, claims, 0))
		case err != nil:
			s.Refuse(title, err)
		default:
			s.Shell.Ask(&ui.Dialog{Title: title, Body: []ui.Text{ui.Plain("No record waits after any commit of this group.")}})
		}
	})
}

type screen struct {
	kit.List[stuck.Finding]
	group cluster.GroupKey
	// claims are the partitions with lag, of which the one at the index is shown.
	claims []cluster.Claim
	index  int
	report *kit.Watch[stuck.Report]
}

func newScreen(s *kit.Session, group cluster.GroupKey, claims []cluster.Claim, index int) *screen {
	type row = stuck.Finding
	v := &screen{group: group, claims: claims, index: index}
	p, decoder := claims[index].TopicPartition, s.RecordDecoder(claims[index].Topic)
	v.report = kit.FillOnce(s, func(ctx context.Context, feed *live.Feed[stuck.Report]) {
		if feed.Latest().Loaded() {
			return
		}
		report, err := stuck.OfGroup(ctx, s.Cluster, decoder, group, p)
		if err == nil {
			feed.Publish(report, report.Unread)
		} else if ctx.Err() == nil {
			feed.Fail(err)
		}
	})
	v.List = kit.List[row]{
		Session: s, Name: "why stuck", Watches: kit.Watches{v.report}, Head: v.head, Note: v.note, Offers: v.offers,
		Rows: v.rows,
	}
	v.Table = ui.Table[row]{
		ID:    func(f row) string { return strconv.FormatInt(f.Offset, 10) },
		Words: func(f row) string { return f.DecodedKey.Preview(200) + " " + oddText(f).String() },
		Command: func() []string {
			return []string{"groups", "stuck", "--topic", p.Topic, "--partition", strconv.Itoa(int(p.Partition)), "--", group.Name}
		},
		Empty: ui.Dim("No record."),
		Columns: []ui.Column[row]{
			{Title: "OFFSET", Numeric: true, Cell: func(f row) ui.Text { return ui.Plain(strconv.FormatInt(f.Offset, 10)) }},
			{Title: "TIME", Optional: 1, Cell: func(f row) ui.Text { return ui.Dim(human.TimestampCell(f.Timestamp)) }},
			{Title: "KEY", Shrink: 10, Cell: func(f row) ui.Text { return ui.Plain(f.DecodedKey.Preview(40)) }},
			{Title: "ODD", Shrink: 24, Cell: oddText},
		},
	}
	return v
}

// rows puts the cursor on the first odd record. They come only once.
func (v *screen) rows() []stuck.Finding {
	if suspect, found := v.report.Value.Suspect(); found {
		v.Table.Select(v.Table.ID(suspect))
	}
	return v.report.Value.Findings
}

func oddText(f stuck.Finding) ui.Text {
	if len(f.Oddities) == 0 {
		return ui.Dim("nothing; it is at the commit")
	}
	var parts []ui.Text
	for _, o := range f.Oddities {
		parts = append(parts, ui.Warning(string(o.Kind)+" "+o.Path))
	}
	return ui.Facts(parts...)
}

func (v *screen) head(width int) []ui.Text {
	r := v.report.Value
	facts := []ui.Text{ui.Strong(kit.GroupName(v.group)), ui.Strong(r.String()), ui.Plain(fmt.Sprint("commit ", r.Commit))}
	if len(v.claims) > 1 {
		facts = append(facts, ui.Dim(fmt.Sprintf("%d of %d partitions with lag", v.index+1, len(v.claims))))
	}
	head := slices.Concat(ui.Facts(facts...).Wrap(width), kit.VerdictText(width, r.Verdict()))
	if suspect, found := r.Suspect(); found {
		head = append(head, ui.Paragraph(width, themes.Plain, r.Ahead(suspect))...)
	}
	for _, note := range r.Notes() {
		head = append(head, ui.Paragraph(width, themes.Dim, note)...)
	}
	return append(append(head, v.report.Notice(width)...), nil)
}

// note has what the verdict does not say of the record under the cursor, and its value.
func (v *screen) note(f stuck.Finding, width int) []ui.Text {
	const maxLines = 40
	r := v.report.Value
	lines := []ui.Text{ui.Rule(width, ui.Strong(fmt.Sprint("offset ", f.Offset)), ui.Dim(f.DecodedValue.Label()))}
	suspect, _ := r.Suspect()
	for i, o := range f.Oddities {
		if i > 0 || f.Row != suspect.Row {
			lines = append(lines, ui.Alert(width, themes.Warning, fmt.Sprintf("%s (%s more ahead)", o.Detail, human.Count(f.Like[i])))...)
		}
	}
	return append(lines, ui.Plain(f.DecodedValue.Preview(width*maxLines)).Wrap(width)...)
}

func (v *screen) offers(f stuck.Finding, ok bool) (actions []ui.Action) {
	if ok {
		r := v.report.Value
		about := kit.Record{Topic: r.Topic, Partition: r.Partition, Record: &f.Record.Record, Outcome: f.Batch.Outcome}
		actions = append(actions,
			kit.Do("enter", "open", "show the whole record", func() { v.Show(about) }),
			kit.Writing(kit.Do("x", "save and skip", "save the records from the commit to this one, and move the commit past it",
				func() { v.Propose(v.skip(f, "")) })),
			kit.Quiet(kit.Writing(kit.Do("X", "skip, save as", "the same, with a file that you name", func() { v.askToSkip(f) }))),
			kit.Quiet(kit.Do("@", "in context", "show the record among those around it", func() {
				v.Show(kit.Offset{TopicPartition: r.TopicPartition, Offset: f.Offset})
			})))
		if f.Batch.Undecided() {
			actions = append(actions, v.ToTransaction(kit.TransactionOf(f.Batch.ProducerID, r.TopicPartition)))
		}
	}
	next := kit.Do("]", "next partition", "examine the next partition with lag", func() { v.step(1) })
	previous := kit.Quiet(kit.Do("[", "previous partition", "examine the one before", func() { v.step(-1) }))
	if len(v.claims) == 1 {
		next.Quiet, next.Unavailable = true, "no other partition has lag"
		previous.Unavailable = next.Unavailable
	}
	return append(actions, next, previous, kit.Quiet(kit.Do("r", "again", "read the commit and the records again", func() { v.step(0) })))
}

func (v *screen) step(by int) {
	v.Shell.Replace(newScreen(v.Session, v.group, v.claims, (v.index+by+len(v.claims))%len(v.claims)))
}

func (v *screen) askToSkip(f stuck.Finding) {
	file := kit.Prefilled("file", "skipped-"+f.FileName(), "A new file. 'kwhere produce --input jsonl' reads it.")
	v.AskFor("Save and skip", []*ui.Field{file}, func() (kit.Proposal, error) {
		if strings.TrimSpace(file.Value()) == "" {
			return kit.Proposal{}, errors.New("give the name of a file")
		}
		return v.skip(f, file.Value()), nil
	})
}

// skip names the record that is shown, so that no other is skipped if the commit has moved since.
func (v *screen) skip(f stuck.Finding, file string) kit.Proposal {
	target := groups.SkipTarget{TopicPartition: f.Batch.TopicPartition, Through: &f.Offset, File: file}
	return kit.Proposal{
		Title: fmt.Sprintf("Skip offset %d", f.Offset),
		Plan: func(ctx context.Context) (*change.Plan, error) {
			if v.group.InZooKeeper {
				return nil, errors.New("this group is kept in ZooKeeper, to which kwhere never writes")
			}
			plan, err := groups.Skip(ctx, v.Cluster, v.group.Name, target)
			if err != nil {
				return nil, err
			}
			return plan.Plan, nil
		},
		Applied: func() bool {
			if v.Shell.Top() == v {
				v.step(0)
			}
			return false
		},
	}
}
