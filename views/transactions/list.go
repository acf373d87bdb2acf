package transactions

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"kwhere/internal/change"
	"kwhere/internal/cluster"
	"kwhere/internal/live"
	"kwhere/internal/text/human"
	"kwhere/internal/transactions"
	"kwhere/kafka"
	"kwhere/themes"
	"kwhere/ui"
	"kwhere/views/kit"
)

type transaction = transactions.Transaction

// list has the transactions of a topic or of the cluster.
type list struct {
	kit.List[transaction]
	query transactions.Query
	read  *kit.Watch[[]transaction]
	now   time.Time
	// wanted is the transaction to put the cursor on, once the list is read.
	wanted *kit.Transaction
}

func newList(s *kit.Session, topic string, wanted *kit.Transaction) *list {
	var query transactions.Query
	if topic != "" {
		query.Topics = []string{topic}
	}
	return newListOf(s, query, wanted)
}

func newListOf(s *kit.Session, query transactions.Query, wanted *kit.Transaction) *list {
	v := &list{query: query, read: watch(s, query), wanted: wanted}
	v.List = kit.List[transaction]{
		Session: s, Name: "transactions", Watches: kit.Watches{v.read}, Table: v.newTable(),
		Rows: func() []transaction { return v.read.Value }, Head: v.head, Note: v.note, Offers: v.offers,
	}
	return v
}

func watch(s *kit.Session, query transactions.Query) *kit.Watch[[]transaction] {
	pace := 2 * time.Second
	if len(query.Topics) == 0 {
		pace = 5 * time.Second // each poll asks for the offsets of every partition
	}
	return kit.Poll(s, live.Every[[]transaction](pace), func(ctx context.Context, _ []transaction) ([]transaction, error) {
		all, err := transactions.Read(ctx, s.Cluster, query)
		if groupsErr := transactions.ReadReaders(ctx, s.Cluster, all); groupsErr != nil {
			err = kafka.Partial(err, fmt.Errorf("groups may be missing: %w", cluster.WithoutPartial(groupsErr)))
		}
		return all, err
	})
}

// idOf tells a producer's hanging writes from its transactions, which follow each other in one row.
func idOf(t transaction) string { return fmt.Sprint(t.Name(), "\x00", t.Timeout > 0) }

func (v *list) Update(now time.Time) {
	v.now = now
	v.List.Update(now)
	if v.wanted == nil || !v.read.Loaded() {
		return
	}
	if t, found := find(v.read.Value, *v.wanted); found {
		v.Table.Select(idOf(t))
	} else if v.read.Err == nil {
		v.Shell.Notify(ui.Plain("That transaction has ended."))
	}
	v.wanted = nil
}

// find returns, of the transactions that fit a subject, the one that starts first in the subject's partition.
func find(all []transaction, about kit.Transaction) (best transaction, found bool) {
	bestFrom := cluster.Unknown
	for _, t := range all {
		from := cluster.Unknown
		i := slices.Index(t.Partitions(), about.In)
		if i >= 0 {
			from = t.Holds[i].From
		}
		fits := about.ID != "" && t.ID == about.ID || about.HasProducer && t.ProducerID == about.ProducerID ||
			about.ID == "" && !about.HasProducer && i >= 0
		if fits && (!found || from != cluster.Unknown && (bestFrom == cluster.Unknown || from < bestFrom)) {
			best, bestFrom, found = t, from, true
		}
	}
	return best, found
}

// summary is empty until the list is read.
func (v *list) summary() ui.Text {
	open, hanging := 0, 0
	for _, t := range v.read.Value {
		if t.Open() {
			open++
		}
		if t.Hanging {
			hanging++
		}
	}
	if open == 0 && v.read.Err != nil || !v.read.Loaded() {
		return nil
	}
	facts := []ui.Text{ui.Plain(human.Plural(open, "open transaction"))}
	if hanging > 0 {
		facts = append(facts, ui.Bad(fmt.Sprint(hanging, " hanging")))
	}
	if v.query.Idle {
		facts = append(facts, ui.Dim(human.Plural(len(v.read.Value)-open, "idle id")))
	}
	return ui.Facts(facts...)
}

func (v *list) head(width int) []ui.Text {
	if len(v.query.Topics) > 0 { // the topic's screen has the summary
		return v.read.Notice(width)
	}
	return append([]ui.Text{v.summary()}, v.read.Notice(width)...)
}

func (v *list) newTable() ui.Table[transaction] {
	groups := func(t transaction) string { return strings.Join(t.Groups(false), " ") }
	return ui.Table[transaction]{
		ID: idOf, Name: transaction.Argument, NamedBelow: true, Command: v.command,
		Words: func(t transaction) string {
			return fmt.Sprint(t.ID, " ", t.ProducerID, " ", stateCell(t), t.Partitions(), groups(t))
		},
		Problem: func(t transaction) bool { return t.Hanging || t.Doubt != nil || v.overdue(t) },
		Empty:   ui.Dim("no open transaction was found"),
		Columns: []ui.Column[transaction]{
			{Title: "TRANSACTION", Shrink: 18, Names: true, Compare: ui.By(transaction.Name),
				Cell: func(t transaction) ui.Text { return ui.Plain(t.Name()) }},
			{Title: "PRODUCER", Numeric: true, Optional: 3, Cell: func(t transaction) ui.Text { return plainNumber(t.ProducerID) }},
			{Title: "EPOCH", Numeric: true, Optional: 4, Cell: func(t transaction) ui.Text { return plainNumber(int64(t.Epoch)) }},
			{Title: "STATE", Flash: true, Cell: stateCell, Compare: ui.By(func(t transaction) string { return stateCell(t).String() })},
			{Title: "OPEN FOR", Numeric: true, Cell: v.ageCell, Compare: ui.By(func(t transaction) time.Duration { return t.Age(v.now) })},
			{Title: "TIMES OUT", Numeric: true, Cell: v.deadlineCell},
			{Title: "HELD", Numeric: true, Cell: heldCell, Compare: ui.By(transaction.Held)},
			{Title: "PARTITIONS", Shrink: 12, Names: true, Optional: 1, Cell: partitionsCell,
				Export: func(t transaction) string { return strings.Trim(fmt.Sprint(t.Partitions()), "[]") }},
			{Title: "GROUPS", Shrink: 10, Optional: 2, Cell: func(t transaction) ui.Text { return ui.Plain(groups(t)) }},
		},
	}
}

func (v *list) command() []string {
	switch {
	case len(v.query.Topics) > 0:
		return []string{"transactions", "--topic=" + v.query.Topics[0]}
	case v.query.Idle:
		return []string{"transactions"}
	}
	return []string{"transactions", "--open"}
}

// plainNumber is for an id, which has no thousands.
func plainNumber(n int64) ui.Text {
	if n < 0 {
		return ui.Dim("?")
	}
	return ui.Plain(fmt.Sprint(n))
}

func countCell(n int64) ui.Text {
	if n == cluster.Unknown {
		return ui.Dim("?")
	}
	return kit.Count(n)
}

func stateCell(t transaction) ui.Text {
	switch {
	case t.Hanging:
		return ui.Bad("hanging")
	case t.Doubt != nil:
		return ui.Warning("unknown")
	case !t.Open():
		return ui.Dim(t.State)
	}
	return ui.Plain(t.State)
}

func (v *list) ageCell(t transaction) ui.Text {
	switch {
	case !t.Open():
		return nil
	case t.Started.IsZero():
		return ui.Dim("?")
	}
	return ui.Plain(human.Duration(t.Age(v.now).Truncate(time.Second)))
}

func (v *list) overdue(t transaction) bool {
	return !t.Deadline().IsZero() && t.Deadline().Before(v.now)
}

func (v *list) deadlineCell(t transaction) ui.Text {
	switch {
	case t.Doubt != nil:
		return ui.Dim("?")
	case t.Hanging || t.State == kafka.TransactionOngoing && t.Deadline().IsZero():
		return ui.Bad("never")
	case t.Deadline().IsZero():
		return nil
	case v.overdue(t):
		return ui.Warning("due")
	}
	return ui.Plain("in " + human.Duration(t.Deadline().Sub(v.now).Round(time.Second)))
}

func heldCell(t transaction) ui.Text {
	if !t.Open() {
		return nil
	}
	return countCell(t.Held())
}

func partitionsCell(t transaction) ui.Text {
	switch len(t.Holds) {
	case 0:
		return nil
	case 1:
		return ui.Plain(t.Holds[0].String())
	}
	return ui.Plain(fmt.Sprintf("%s +%d", t.Holds[0].TopicPartition, len(t.Holds)-1))
}

// describe says who a transaction is, since when it is open, and how it will end.
func describe(t transaction, now time.Time, width int) []ui.Text {
	var facts []ui.Text
	if t.ProducerID >= 0 {
		facts = append(facts, ui.Plain(fmt.Sprintf("producer %d, epoch %d", t.ProducerID, t.Epoch)))
	}
	if t.Coordinator != kafka.NoBroker {
		facts = append(facts, ui.Plain(fmt.Sprint("coordinator ", t.Coordinator)))
	}
	if t.Coordinated() && !t.Started.IsZero() {
		facts = append(facts, ui.Plain("since "+human.Recent(t.Started, now)))
	} else if t.Open() && !t.Started.IsZero() {
		facts = append(facts, ui.Plain("its first record is dated "+human.Recent(t.Started, now)))
	}
	outlook := ui.Paragraph(width, themes.Plain, t.Outlook(now))
	if t.Hanging {
		outlook = ui.Alert(width, themes.Bad, t.Outlook(now))
	}
	return append(ui.Facts(facts...).Wrap(width), outlook...)
}

func (v *list) note(t transaction, width int) []ui.Text {
	lines := []ui.Text{ui.Rule(width, ui.Strong(t.Name()), nil)}
	if ui.Plain(t.Name()).Width() > width-6 {
		lines = append([]ui.Text{ui.Rule(width, nil, nil)}, ui.Strong(t.Name()).Wrap(width)...)
	}
	lines = append(lines, describe(t, v.now, width)...)
	add := func(label string, names []string) {
		if len(names) > 0 {
			lines = append(lines, ui.Hang(width, ui.Dim(label), ui.Plain(change.Some(names)))...)
		}
	}
	var partitions []string
	for _, p := range t.Partitions() {
		partitions = append(partitions, p.String())
	}
	waiting := t.Groups(true)
	add("partitions   ", partitions)
	add("waiting      ", waiting)
	add("on their way ", slices.DeleteFunc(t.Groups(false), func(name string) bool { return slices.Contains(waiting, name) }))
	return lines
}

func (v *list) offers(t transaction, ok bool) (actions []ui.Action) {
	if ok && t.Open() {
		actions = append(actions,
			kit.Do("enter", "partitions", "show each partition that it holds back, and the groups there", func() { openHolds(v, t) }),
			abortAction(v.Session, t, v.read.Refresh))
	}
	if ok && t.Coordinator != kafka.NoBroker {
		actions = append(actions, v.ToBroker("open its coordinator", kit.Replica{Broker: t.Coordinator}))
	}
	if len(v.query.Topics) > 0 {
		return actions
	}
	toggle := kit.Do("a", "all ids", "also list the transactional ids that have no open transaction", func() {
		v.Shell.Replace(newListOf(v.Session, transactions.Query{Idle: !v.query.Idle}, nil))
	})
	if v.query.Idle {
		toggle.Label, toggle.Help = "only open", "list only open transactions"
	}
	return append(actions, toggle)
}

func abortAction(s *kit.Session, t transaction, refresh func()) ui.Action {
	return kit.Writing(kit.Do("X", "abort", "abort the transaction", func() {
		s.Propose(kit.Proposal{
			Title:   "Abort transaction " + t.Name(),
			Plan:    func(ctx context.Context) (*change.Plan, error) { return transactions.AbortShown(ctx, s.Cluster, t) },
			Outcome: func(*ui.Dialog) { refresh() },
		})
	}))
}
