package transactions

import (
	"slices"
	"time"

	"kwhere/internal/change"
	"kwhere/internal/cluster"
	"kwhere/internal/transactions"
	"kwhere/ui"
	"kwhere/views/kit"
)

// holdRow is a partition of a transaction, with one of the groups that it is in the way of, if there is any.
type holdRow struct {
	transactions.Hold
	reader *transactions.Reader
}

func (r holdRow) group() string {
	if r.reader == nil {
		return ""
	}
	return kit.GroupName(r.reader.Group)
}

// holdList follows one transaction's partitions, and then those of its producer's next transactions.
type holdList struct {
	kit.List[holdRow]
	read *kit.Watch[[]transaction]
	of   transaction
	// ended says that of is as it was last seen.
	ended bool
	now   time.Time
}

func openHolds(from *list, t transaction) {
	v := &holdList{read: watch(from.Session, transactions.Query{Topics: from.query.Topics}), of: t}
	v.List = kit.List[holdRow]{
		Session: from.Session, Name: t.Name(), Watches: kit.Watches{v.read}, Table: newHoldTable(),
		Rows: v.rows, Head: v.head, Note: holdNote, Offers: v.offers,
	}
	from.Shell.Push(v)
}

func (v *holdList) Update(now time.Time) {
	v.now = now
	v.List.Update(now)
}

func (v *holdList) rows() (rows []holdRow) {
	i := slices.IndexFunc(v.read.Value, func(t transaction) bool { return idOf(t) == idOf(v.of) })
	v.ended = i < 0
	if v.ended {
		return nil
	}
	v.of = v.read.Value[i]
	for _, h := range v.of.Holds {
		if len(h.Readers) == 0 {
			rows = append(rows, holdRow{Hold: h})
		}
		for i := range h.Readers {
			rows = append(rows, holdRow{h, &h.Readers[i]})
		}
	}
	return rows
}

func (v *holdList) head(width int) []ui.Text {
	lines := describe(v.of, v.now, width)
	if v.ended && v.read.Err == nil {
		lines = []ui.Text{ui.Good("It has ended.")}
	} else if v.ended {
		lines = []ui.Text{ui.Warning("It was not found again.")}
	}
	return slices.Concat(ui.Strong(v.of.Name()).Wrap(width), lines, v.read.Notice(width))
}

func newHoldTable() ui.Table[holdRow] {
	type row = holdRow
	return ui.Table[row]{
		ID:        func(r row) string { return r.String() + " " + r.group() },
		Name:      row.String,
		Continues: func(above, r row) bool { return above.TopicPartition == r.TopicPartition },
		Problem:   func(r row) bool { return r.reader != nil && r.reader.Waiting },
		Empty:     ui.Dim("no partitions"),
		Columns: []ui.Column[row]{
			{Title: "PARTITION", Shrink: 16, Names: true, Once: true, Cell: func(r row) ui.Text { return ui.Plain(r.String()) }},
			{Title: "FROM", Numeric: true, Once: true, Cell: fromCell},
			{Title: "STABLE", Numeric: true, Once: true, Optional: 2, Cell: func(r row) ui.Text { return countCell(r.Stable) }},
			{Title: "END", Numeric: true, Once: true, Optional: 3, Cell: func(r row) ui.Text { return countCell(r.End) }},
			{Title: "HELD", Numeric: true, Once: true, Cell: func(r row) ui.Text { return countCell(r.Held()) }, Compare: ui.By(row.Held)},
			{Title: "GROUP", Shrink: 12, Names: true, Cell: func(r row) ui.Text { return ui.Plain(r.group()) }, Compare: ui.By(row.group)},
			{Title: "COMMITTED", Numeric: true, Optional: 1, Cell: committedCell},
			{Title: "STATUS", Cell: statusCell},
		},
	}
}

// fromCell is empty for a partition that the transaction has not written to.
func fromCell(r holdRow) ui.Text {
	if r.From == cluster.Unknown && r.Held() == 0 {
		return nil
	}
	return countCell(r.From)
}

func committedCell(r holdRow) ui.Text {
	if r.reader == nil || r.reader.Committed == cluster.Unknown {
		return nil
	}
	return kit.Count(r.reader.Committed)
}

func statusCell(r holdRow) ui.Text {
	switch {
	case r.reader == nil:
		return nil
	case len(r.reader.Pending) > 0:
		return ui.Warning("commits held")
	case r.reader.Waiting:
		return ui.Warning("waiting")
	}
	return ui.Plain("on its way")
}

func holdNote(r holdRow, width int) []ui.Text {
	var text string
	switch {
	case r.reader != nil && len(r.reader.Pending) > 0:
		text = "The group's commits for " + change.Some(r.reader.Pending) +
			" wait for a transaction in this partition. A consumer that is assigned those does not start to read."
	case r.From > r.Stable && r.Stable != cluster.Unknown:
		text = "An older transaction holds this partition back too."
	case r.reader != nil:
		text = "Only a read_committed consumer stops here. No broker knows whether this group is one."
	default:
		return nil
	}
	return append([]ui.Text{ui.Rule(width, nil, nil)}, ui.Plain(text).Wrap(width)...)
}

func (v *holdList) offers(r holdRow, ok bool) (actions []ui.Action) {
	if !ok {
		return nil
	}
	if r.reader != nil {
		group := kit.Group{Key: r.reader.Group, Topic: r.Topic, Partition: &r.Partition}
		actions = append(actions, kit.Do("enter", "group", "open the group of this row", func() { v.Show(group) }))
	}
	actions = append(actions, v.ToPartition("p", r.TopicPartition))
	if r.From != cluster.Unknown {
		first := kit.Offset{TopicPartition: r.TopicPartition, Offset: max(r.From, r.Stable)}
		actions = append(actions, kit.Do("m", "records", "open the records where the transaction starts", func() { v.Show(first) }))
	}
	return append(actions, abortAction(v.Session, v.of, v.read.Refresh))
}
