package checks

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"kwhere/internal/text/human"
	"kwhere/internal/transactions"
	"kwhere/kafka"
)

// openTransactions finds those that hang or have been open for long. One of which that cannot be told is in the error.
func (r *run) openTransactions(ctx context.Context) (findings []Finding, _ error) {
	var query transactions.Query
	if r.options.confined() {
		query.Topics = namesOf(slices.Concat(r.topics, r.read))
		if len(query.Topics) == 0 {
			return nil, r.topicsErr
		}
	}
	open, err := transactions.ReadIn(ctx, r.cluster, r.overview.Topology, query)
	now := time.Now()
	open = slices.DeleteFunc(open, func(t transactions.Transaction) bool { return !t.Hanging && t.Age(now) <= r.options.MaxTransaction })
	if len(open) > 0 {
		groups, _ := r.groups() // the sections on groups report it
		transactions.AddReaders(open, groups)
	}
	for _, t := range open {
		findings = append(findings, transactionFinding(t, now))
	}
	return findings, kafka.Partial(r.topicsErr, err)
}

func transactionFinding(t transactions.Transaction, now time.Time) Finding {
	f := Finding{Severity: Warning, Kind: LongTransaction, Subject: t.Name(), Detail: "it is open", Groups: t.Groups(false),
		Place: Place{Partitions: t.Partitions(), Transaction: &t}, weight: int64(t.Age(now)),
		Hurts: "consumers with read_committed, which cannot get past it", Next: "find out why its producer does not end it"}
	if age := t.Age(now); age > 0 {
		f.Detail = "it has been open for " + human.Duration(age)
	}
	if len(f.Partitions) > 0 {
		f.Detail += " in " + some(f.Partitions)
	}
	if held := t.Held(); held > 0 {
		f.Detail += ", and holds back " + human.Plural(held, "offset")
	}
	f.Detail += ". " + strings.TrimSuffix(t.Outlook(now), ".")
	if t.Hanging {
		f.Severity, f.Kind, f.Next = Error, HangingTransaction, command("transactions", "abort", t.Argument())
	} else if t.Argument() != "" {
		f.Next = fmt.Sprintf("%s, or %s", f.Next, command("transactions", "abort", t.Argument()))
	}
	return f
}
