package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"kwhere/internal/cli/output"
	"kwhere/internal/cli/output/null"
	"kwhere/internal/cluster"
	"kwhere/internal/explain/lag"
	"kwhere/internal/text/human"
	"kwhere/kafka"
)

type ownerRow struct {
	Group     string  `json:"group" table:"-"`
	Topic     *string `json:"topic"`
	Partition *int32  `json:"partition"`
	MemberID  *string `json:"member_id" table:"-"`
	Instance  *string `json:"instance_id" table:"-"`
	ClientID  *string `json:"client_id"`
	Host      *string `json:"host"`
	Committed *int64  `json:"committed"`
	EndOffset *int64  `json:"end_offset"`
	Lag       *int64  `json:"lag"`
	Expired   *int64  `json:"expired"`
	Behind    *int64  `json:"behind_ms" table:"duration"`
	Target    *string `json:"target_member_id" table:"-"`
	Source    string  `json:"source" table:"-"`
	// Notes has a sentence for each of the findings about lag.
	Findings []string `json:"findings"`
	Notes    []string `json:"notes" table:"-"`
	Regex    *string  `json:"regex" table:"-"`
}

func newOwnersCommand(e *env) *cobra.Command {
	var watch, noBehind bool
	cmd := &cobra.Command{
		Use:   "owners GROUP",
		Short: "Show who owns each partition in a group, and how far behind they are",
		Example: `  kwhere -b localhost:9092 owners billing
  kwhere -b localhost:9092 owners billing --watch -o json`,
		Args: exactArgs("GROUP"),
		RunE: func(cmd *cobra.Command, args []string) error {
			if watch {
				return watchOwners(cmd.Context(), e, args[0], !noBehind)
			}
			return listOwners(cmd.Context(), e, args[0], !noBehind)
		},
	}
	cmd.Flags().BoolVarP(&watch, "watch", "w", false, "keep running, and print each line again when it changes")
	cmd.Flags().BoolVar(&noBehind, "no-behind", false,
		"fetch no records: skip the age of the oldest unread one and the check for stuck partitions")
	return prints[watchedOwnerRow](e, cmd)
}

// listOwners prints who owns each partition. Owners or ages that could not be read make the result partial.
func listOwners(ctx context.Context, e *env, name string, behind bool) error {
	c, err := e.cluster(ctx)
	if err != nil {
		return err
	}
	survey, err := lag.Survey(ctx, c, name, lag.SurveyOptions{Behind: behind, Watching: func(p kafka.TopicPartition) {
		e.notef("watching %s for up to %s: it may be stuck (--no-behind skips this)", p, human.Duration(lag.WatchFor))
	}})
	failures := []error{err}
	var rows []ownerRow
	for _, group := range survey {
		report := group.Report
		if errors.Is(report.Err, kafka.ErrDenied) {
			e.notef("the age of the oldest unread record is left out: %v", report.Err)
		}
		e.noteNotReady(ctx, c, group.Group)
		rows = append(rows, ownerRows(group.Ownership, report)...)
		failures = append(failures, unknownOwners(group.Group),
			optionalFieldError("the age of the oldest unread record", report.Err), ctx.Err())
	}
	err = printResult(e, rows, kafka.Partial(failures...))
	if e.format == output.Table {
		explainFindings(e, rows)
	}
	return err
}

// explainFindings spells out each kind of finding once, since a table has room only for its name.
func explainFindings(e *env, rows []ownerRow) {
	told := map[string]bool{}
	for _, row := range rows {
		for i, note := range row.Notes {
			if !told[row.Findings[i]] {
				told[row.Findings[i]] = true
				e.notef("%s-%d: %s", *row.Topic, *row.Partition, note)
			}
		}
	}
}

var errOwnersHidden = errors.New("the brokers name no owners until it is done")

// unknownOwners returns an error if some owners cannot be known, so that their partitions do not appear to have none.
func unknownOwners(group cluster.Group) error {
	if group.AssignmentsHidden() && group.ReadsPartitions() {
		return fmt.Errorf("group %s is rebalancing, and %w", group.Name, errOwnersHidden)
	}
	for _, m := range group.Members {
		if m.Err != nil {
			return fmt.Errorf("member %s: %w", m.ID, m.Err)
		}
	}
	return nil
}

// ownerRows has a row for each owner of each partition, then one for each member without any.
func ownerRows(ownership cluster.Ownership, report lag.Report) []ownerRow {
	var rows []ownerRow
	add := func(row ownerRow, m kafka.Member) {
		row.Group, row.Source, row.Findings, row.Notes = ownership.Name, ownership.Source(), nonNil(row.Findings), nonNil(row.Notes)
		row.Instance, row.Regex = null.IfEmpty(m.InstanceID), null.IfEmpty(m.Regex)
		row.MemberID, row.ClientID, row.Host = null.IfEmpty(m.ID), null.IfEmpty(m.ClientID), null.IfEmpty(m.Host)
		rows = append(rows, row)
	}
	for _, claim := range ownership.Claims {
		row := claimRow(claim, report.Partitions[claim.TopicPartition])
		switch {
		case claim.WaitsFor != nil:
			add(row, kafka.Member{InstanceID: claim.WaitsFor.InstanceID})
		case len(claim.Owners) == 0:
			add(row, kafka.Member{})
		}
		for _, owner := range claim.Owners {
			add(row, owner)
		}
	}
	for _, m := range ownership.Members {
		switch {
		case !ownership.ReadsPartitions(), m.Err != nil:
			add(ownerRow{}, m)
		case len(m.Assigned) == 0 && m.Away:
			add(ownerRow{Findings: []string{string(lag.OwnerAway)}}, m)
		case cluster.OnStandby(m):
			add(ownerRow{Findings: []string{"standby"}}, m)
		case len(m.Assigned) == 0 && !ownership.AssignmentsHidden():
			add(ownerRow{Findings: []string{"idle"}}, m)
		}
	}
	return rows
}

// claimRow fills in the fields that do not depend on the owner.
func claimRow(claim cluster.Claim, meaning lag.Partition) ownerRow {
	behind, isBehind := meaning.Behind(time.Now())
	row := ownerRow{
		Topic: &claim.Topic, Partition: &claim.Partition,
		Committed: null.Unless(claim.Committed, claim.Committed != cluster.Unknown),
		EndOffset: null.Unless(claim.End, claim.End != cluster.Unknown),
		Lag:       null.Unless(claim.Lag()), Expired: null.Unless(claim.Expired()), Behind: null.Unless(behind.Milliseconds(), isBehind),
	}
	if claim.Target != nil {
		row.Target = &claim.Target.ID
	}
	for _, finding := range meaning.Findings {
		row.Findings, row.Notes = append(row.Findings, string(finding.Kind)), append(row.Notes, finding.Sentence)
	}
	return row
}
