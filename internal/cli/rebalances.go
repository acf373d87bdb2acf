package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"kwhere/internal/cli/output/null"
	"kwhere/internal/cluster"
	"kwhere/internal/explain/rebalance"
	"kwhere/kafka"
)

// rebalanceRow has null for its lists if nothing is known of the time before, and for moved if the assignments were not read.
type rebalanceRow struct {
	Time       int64       `json:"time" table:"time"`
	Generation *int32      `json:"generation"`
	Members    int         `json:"members"`
	Joined     []memberRef `json:"joined" table:"-"`
	Left       []memberRef `json:"left" table:"-"`
	Restarted  []memberRef `json:"restarted" table:"-"`
	Away       []memberRef `json:"away" table:"-"`
	Rebalanced bool        `json:"rebalanced" table:"-"`
	Moved      []moveRef   `json:"moved" table:"-"`
	Duration   *int64      `json:"duration_ms" table:"-"`
	Missing    *int32      `json:"missing_before" table:"-"`
	Source     string      `json:"source"`
	Summary    string      `json:"summary"`
}

type memberRef struct {
	MemberID string  `json:"member_id"`
	Instance *string `json:"instance_id"`
	ClientID *string `json:"client_id"`
	Host     *string `json:"host"`
}

// moveRef names its members by id; null is nobody.
type moveRef struct {
	Topic        string  `json:"topic"`
	Partition    int32   `json:"partition"`
	From         *string `json:"from"`
	To           *string `json:"to"`
	FromClientID *string `json:"from_client_id"`
	ToClientID   *string `json:"to_client_id"`
}

func newRebalancesCommand(e *env) *cobra.Command {
	var watch bool
	var scanMiB uint16
	cmd := &cobra.Command{
		Use:   "rebalances GROUP",
		Short: "List a group's rebalances: who joined or left, and what moved",
		Example: `  kwhere -b localhost:9092 rebalances billing
  kwhere -b localhost:9092 rebalances billing --watch -o json`,
		Args: exactArgs("GROUP"),
		RunE: func(cmd *cobra.Command, args []string) error {
			if scanMiB == 0 {
				return usageErrorf("--scan-mib must be at least 1")
			}
			c, err := e.cluster(cmd.Context())
			if err != nil {
				return err
			}
			if watch {
				return watchRebalances(cmd.Context(), e, c, args[0], int64(scanMiB)<<20)
			}
			return listRebalances(cmd.Context(), e, c, args[0], int64(scanMiB)<<20)
		},
	}
	cmd.Flags().BoolVarP(&watch, "watch", "w", false, "keep running, and print each rebalance as it ends")
	cmd.Flags().Uint16Var(&scanMiB, "scan-mib", rebalance.DefaultScan>>20,
		"read at most this many `MiB` of __consumer_offsets, from its end")
	return prints[rebalanceRow](e, cmd)
}

// listRebalances prints the history in __consumer_offsets, also for a deleted group. It exits 3 if older generations were
// cut off or some records could not be decoded.
func listRebalances(ctx context.Context, e *env, c *cluster.Cluster, name string, scan int64) error {
	groups, groupErr := c.GroupsNamed(ctx, name)
	group := kafka.Group{Name: name} // a deleted group may still have a past
	if len(groups) > 0 {
		group, groupErr = groups[0].Group, nil
	} else if !errors.Is(groupErr, kafka.ErrNotFound) {
		return groupErr
	}
	var recorder rebalance.Recorder
	reach, err := rebalance.NewJournal(c.Kafka, &recorder, scan).Read(ctx, group)
	history := recorder.History()
	switch {
	case groupErr != nil && len(history.Events) == 0:
		return groupErr
	case err != nil:
		return errors.New(err.Error() + "; --watch shows rebalances from now on")
	case groupErr != nil:
		e.notef("group %s no longer exists", name)
	}
	rows := make([]rebalanceRow, len(history.Events))
	for i, event := range history.Events {
		rows[i] = newRebalanceRow(event)
	}
	if err := printRows(e, rows); err != nil {
		return err
	}
	for _, event := range history.Events {
		noteIfAny(e, event.MissingSentence())
	}
	noteIfAny(e, append(reach.Caveats(), history.Churn(time.Now()))...)
	if history.Trimmed {
		return partial(fmt.Errorf("only the last %d generations are kept: 'kwhere consume %s' has the older ones",
			len(rows), kafka.OffsetsTopic))
	}
	if reach.Cut > 0 && !history.Founded() {
		return partial(errors.New("older generations were not read: a larger --scan-mib goes further back"))
	}
	if reach.Skipped > 0 {
		return &exitError{code: exitPartial}
	}
	return nil
}

func noteIfAny(e *env, sentences ...string) {
	for _, sentence := range sentences {
		if sentence != "" {
			e.notef("%s", sentence)
		}
	}
}

// watchRebalances prints the history, and then each new rebalance. It waits a few seconds for the log's record of a
// rebalance, which says more than polling does.
func watchRebalances(ctx context.Context, e *env, c *cluster.Cluster, name string, scan int64) error {
	groups, err := c.GroupsNamed(ctx, name)
	if len(groups) == 0 {
		return err
	}
	w := newGroupWatch(ctx, e, c)
	feeds := w.monitor.NewGroup(groups[0].Key(), scan)
	w.start(feeds, feeds.RunJournal)
	out := newPrinter[rebalanceRow](e)
	var announcer rebalance.Announcer
	var started, churning bool
	return w.run(func() error {
		journal := feeds.Journal.Latest()
		w.noteErrorOnce("members", feeds.Members.Latest().Err)
		w.noteErrorOnce("journal", journal.Err)
		if !journal.Loaded() && !journal.Stale {
			return nil // the past comes first
		}
		maxWait := 3 * time.Second
		if journal.Stale || !started {
			maxWait = 0
		}
		if !started {
			noteIfAny(e, journal.Value.Caveats()...)
		}
		history := feeds.History()
		for _, event := range announcer.Due(history, time.Now(), maxWait) {
			noteIfAny(e, event.MissingSentence())
			if err := out.Print(newRebalanceRow(event)); err != nil {
				return err
			}
		}
		err := out.Flush()
		churn := history.Churn(time.Now())
		if !churning {
			noteIfAny(e, churn)
		}
		started, churning = true, churn != ""
		return err
	})
}

func newRebalanceRow(event rebalance.Event) rebalanceRow {
	row := rebalanceRow{
		Time: event.At.UnixMilli(), Generation: null.Unless(event.Generation, event.Generation != rebalance.Unnumbered),
		Members:  len(event.Members),
		Duration: null.Unless(event.Took.Milliseconds(), event.Took > 0), Missing: null.Unless(event.Missing, event.Logged()),
		Rebalanced: !event.NoRebalance, Source: event.Source(), Summary: strings.Join(event.Summary(), "; "),
	}
	if !event.Compared {
		return row
	}
	row.Joined, row.Left = memberRefs(event.Joined), memberRefs(event.Left)
	row.Restarted, row.Away = memberRefs(event.Restarted), memberRefs(event.Away)
	if event.AssignmentsUnread {
		return row
	}
	row.Moved = make([]moveRef, len(event.Moved))
	for i, move := range event.Moved {
		ref := &row.Moved[i]
		ref.Topic, ref.Partition = move.Topic, move.Partition
		if move.From != nil {
			ref.From, ref.FromClientID = &move.From.ID, null.IfEmpty(move.From.ClientID)
		}
		if move.To != nil {
			ref.To, ref.ToClientID = &move.To.ID, null.IfEmpty(move.To.ClientID)
		}
	}
	return row
}

func memberRefs(members []kafka.Member) []memberRef {
	refs := make([]memberRef, len(members))
	for i, m := range members {
		refs[i] = memberRef{m.ID, null.IfEmpty(m.InstanceID), null.IfEmpty(m.ClientID), null.IfEmpty(m.Host)}
	}
	return refs
}
