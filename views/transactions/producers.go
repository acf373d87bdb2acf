package transactions

import (
	"context"
	"fmt"
	"time"

	"kwhere/internal/live"
	"kwhere/internal/text/human"
	"kwhere/internal/transactions"
	"kwhere/themes"
	"kwhere/ui"
	"kwhere/views/kit"
)

type producer = transactions.Producer

// producerList has a row for each producer in each partition of a topic.
type producerList struct {
	kit.List[producer]
	read *kit.Watch[transactions.Writers]
}

func newProducerList(s *kit.Session, topic string, showTransaction func(kit.Transaction)) *producerList {
	type writers = transactions.Writers
	v := &producerList{read: kit.Poll(s, live.Every[writers](5*time.Second), func(ctx context.Context, _ writers) (writers, error) {
		return transactions.ReadWriters(ctx, s.Cluster, topic)
	})}
	v.List = kit.List[producer]{
		Session: s, Name: "producers", Watches: kit.Watches{v.read}, Table: newProducerTable(topic),
		Rows: func() []producer { return v.read.Value.Producers }, Head: v.head,
		Offers: func(p producer, ok bool) (actions []ui.Action) {
			if ok && p.OpenFrom >= 0 {
				actions = append(actions, kit.Do("enter", "transaction", "show its open transaction", func() {
					showTransaction(kit.TransactionOf(p.ID, p.TopicPartition))
				}))
			}
			if ok {
				actions = append(actions, s.ToPartition("p", p.TopicPartition))
			}
			return actions
		},
	}
	return v
}

func (v *producerList) head(width int) []ui.Text {
	lines := append(ui.Dim(transactions.ProducersCaveat+".").Wrap(width), v.read.Notice(width)...)
	if err := v.read.Value.NamesErr; err != nil {
		lines = append(lines, kit.ErrorAlert(width, themes.Warning, "transactional ids may be missing: ", err)...)
	}
	return lines
}

func newProducerTable(topic string) ui.Table[producer] {
	name := func(p producer) string { return p.TransactionalID }
	return ui.Table[producer]{
		ID:        func(p producer) string { return fmt.Sprint(p.TopicPartition, " ", p.ID) },
		Words:     func(p producer) string { return fmt.Sprint(p.TopicPartition, " ", p.ID, " ", p.TransactionalID) },
		Command:   func() []string { return []string{"producers", "--", topic} },
		Continues: func(above, p producer) bool { return above.Partition == p.Partition },
		Empty:     ui.Dim("no producer is known"),
		Columns: []ui.Column[producer]{
			{Title: "PART", Numeric: true, Once: true, Cell: func(p producer) ui.Text { return kit.Count(p.Partition) }},
			{Title: "PRODUCER", Numeric: true, Cell: func(p producer) ui.Text { return plainNumber(p.ID) },
				Compare: ui.By(func(p producer) int64 { return p.ID })},
			{Title: "EPOCH", Numeric: true, Optional: 1, Cell: func(p producer) ui.Text { return plainNumber(int64(p.Epoch)) }},
			{Title: "TRANSACTIONAL ID", Shrink: 16, Names: true, Compare: ui.By(name),
				Cell: func(p producer) ui.Text { return ui.Plain(name(p)) }},
			{Title: "LAST TIMESTAMP", Numeric: true, Cell: lastTimestampCell,
				Compare: ui.By(func(p producer) int64 { return p.LastTimestamp }),
				Export:  func(p producer) string { return human.Timestamp(p.LastTimestamp) }},
			{Title: "OPEN FROM", Numeric: true, Cell: openFromCell, Compare: ui.By(func(p producer) int64 { return p.OpenFrom })},
		},
	}
}

func lastTimestampCell(p producer) ui.Text {
	if p.LastTimestamp < 0 {
		return nil
	}
	return ui.Plain(human.Recent(time.UnixMilli(p.LastTimestamp), time.Now()))
}

func openFromCell(p producer) ui.Text {
	if p.OpenFrom < 0 {
		return nil
	}
	return kit.Count(p.OpenFrom)
}
