package cli

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"kwhere/internal/change"
	"kwhere/internal/cli/output/null"
	"kwhere/internal/cluster"
	"kwhere/internal/transactions"
	"kwhere/kafka"
)

type transactionRow struct {
	TransactionalID *string `json:"transactional_id"`
	ProducerID      *int64  `json:"producer_id"`
	Epoch           *int32  `json:"epoch"`
	State           *string `json:"state"`
	Started         *int64  `json:"started" table:"time"`
	TimeoutMs       *int64  `json:"timeout_ms" table:"duration"`
	// Hanging is null if that is unknown.
	Hanging    *bool             `json:"hanging"`
	Held       *int64            `json:"held"`
	Partitions []transactionPart `json:"partitions"`
	// Groups is null if they could not be read.
	Groups        []string `json:"groups"`
	WaitingGroups []string `json:"waiting_groups" table:"-"`
	TimesOut      *int64   `json:"times_out" table:"-"`
	Coordinator   *int32   `json:"coordinator" table:"-"`
}

type transactionPart struct {
	Topic        string `json:"topic"`
	Partition    int32  `json:"partition"`
	FirstOffset  *int64 `json:"first_offset"`
	StableOffset *int64 `json:"stable_offset"`
	EndOffset    *int64 `json:"end_offset"`
}

func (p transactionPart) String() string {
	return kafka.TopicPartition{Topic: p.Topic, Partition: p.Partition}.String()
}

type producerRow struct {
	Partition       int32   `json:"partition"`
	ProducerID      int64   `json:"producer_id"`
	Epoch           int32   `json:"epoch"`
	TransactionalID *string `json:"transactional_id"`
	LastTimestamp   *int64  `json:"last_timestamp" table:"time"`
	// OpenFrom is the first offset of its open transaction.
	OpenFrom *int64 `json:"open_from"`
}

func newTransactionsCommand(e *env) *cobra.Command {
	var query transactions.Query
	var onlyOpen bool
	cmd := &cobra.Command{
		Use:   "transactions",
		Short: "List transactions with what they hold back, find hanging ones, and abort one",
		Long: `List transactions: hanging ones first, then the other open ones from the oldest, then the ids that have none open.

HELD counts the offsets that a transaction keeps from read_committed consumers, and GROUPS are those that it is in the
way of. A transaction hangs if a partition has it open and no coordinator will ever end it.`,
		Example: `  kwhere -b localhost:9092 transactions --open
  kwhere -b localhost:9092 transactions --topic payments -o json`,
		Args: noArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if slices.Contains(query.Topics, "") {
				return usageErrorf("--topic is empty: give a topic's name, or leave the flag out")
			}
			query.Idle = !onlyOpen && len(query.Topics) == 0
			return listTransactions(cmd.Context(), e, query)
		},
	}
	cmd.Flags().StringArrayVar(&query.Topics, "topic", nil, "only the transactions that are open in this `TOPIC`; repeatable")
	cmd.Flags().BoolVar(&onlyOpen, "open", false, "leave out the ids that have no open transaction")
	cmd.AddCommand(withPlan(e, &cobra.Command{
		Use:   "abort ID",
		Short: "Abort an open or hanging transaction",
		Long: `Abort the transaction of a transactional id. For a hanging one that has no id, give its producer id.

A transaction that its coordinator knows is aborted by the coordinator, which fences its producer. Only a hanging one is
ended with markers. One that is being committed is never aborted.`,
		Example: `  kwhere -b localhost:9092 transactions abort payment-gateway --dry-run
  kwhere -b localhost:9092 transactions abort 4017`,
		Args: exactArgs("ID"),
	}, func(ctx context.Context, c *cluster.Cluster, args []string) (*change.Plan, error) {
		return transactions.Abort(ctx, c, args[0])
	}))
	return prints[transactionRow](e, cmd)
}

func listTransactions(ctx context.Context, e *env, query transactions.Query) error {
	c, err := e.cluster(ctx)
	if err != nil {
		return err
	}
	all, err := transactions.Read(ctx, c, query)
	groupsErr := transactions.ReadReaders(ctx, c, all)
	if _, inPart := errors.AsType[*kafka.PartialError](err); inPart && len(all) == 0 { // none, as far as could be read
		return cmp.Or(printRows(e, []transactionRow{}), partial(err))
	}
	rows := make([]transactionRow, len(all))
	for i, t := range all {
		rows[i] = newTransactionRow(t)
		if groupsErr != nil && t.Held() != 0 && len(rows[i].Groups) == 0 {
			rows[i].Groups, rows[i].WaitingGroups = nil, nil
		}
	}
	return printResult(e, rows, kafka.Partial(err, optionalFieldError("groups", groupsErr)))
}

func newTransactionRow(t transactions.Transaction) transactionRow {
	row := transactionRow{
		TransactionalID: null.IfEmpty(t.ID), ProducerID: null.IfNegative(t.ProducerID), Epoch: null.IfNegative(t.Epoch),
		State: null.IfEmpty(t.State), Started: null.Unless(t.Started.UnixMilli(), !t.Started.IsZero()),
		TimeoutMs: null.Unless(t.Timeout.Milliseconds(), t.Timeout > 0), Hanging: null.Unless(t.Hanging, t.Doubt == nil),
		Held: null.IfNegative(t.Held()), Partitions: []transactionPart{}, Groups: t.Groups(false), WaitingGroups: t.Groups(true),
		TimesOut: null.Unless(t.Deadline().UnixMilli(), !t.Deadline().IsZero()), Coordinator: null.IfNegative(t.Coordinator),
	}
	for _, h := range t.Holds {
		row.Partitions = append(row.Partitions,
			transactionPart{h.Topic, h.Partition, null.IfNegative(h.From), null.IfNegative(h.Stable), null.IfNegative(h.End)})
	}
	return row
}

func newProducersCommand(e *env) *cobra.Command {
	return prints[producerRow](e, &cobra.Command{
		Use:     "producers TOPIC",
		Short:   "List the producers that write a topic",
		Long:    "List the producers that write a topic, by partition.\n\n" + transactions.ProducersCaveat + ".",
		Example: "  kwhere -b localhost:9092 producers payments",
		Args:    exactArgs("TOPIC"),
		RunE:    func(cmd *cobra.Command, args []string) error { return listProducers(cmd.Context(), e, args[0]) },
	})
}

func listProducers(ctx context.Context, e *env, topic string) error {
	c, err := e.cluster(ctx)
	if err != nil {
		return err
	}
	writers, err := transactions.ReadWriters(ctx, c, topic)
	rows := make([]producerRow, len(writers.Producers))
	for i, p := range writers.Producers {
		rows[i] = producerRow{
			p.Partition, p.ID, p.Epoch, null.IfEmpty(p.TransactionalID), null.IfNoTimestamp(p.LastTimestamp), null.IfNegative(p.OpenFrom),
		}
	}
	if len(rows) == 0 && err == nil {
		e.notef("%s", transactions.ProducersCaveat)
	}
	return printResult(e, rows, kafka.Partial(err, optionalFieldError("transactional ids", writers.NamesErr)))
}
