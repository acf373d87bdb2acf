package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"kwhere/internal/cluster"
	"kwhere/kafka"
)

func init() { commands = append(commands, newOwnersCommand) }

type ownerRow struct {
	Group     string  `json:"group" table:"-"`
	Topic     *string `json:"topic"`
	Partition *int32  `json:"partition"`
	MemberID  *string `json:"member_id" table:"-"`
	ClientID  *string `json:"client_id"`
	Host      *string `json:"host"`
	Committed *int64  `json:"committed"`
	EndOffset *int64  `json:"end_offset"`
	Lag       *int64  `json:"lag"`
	Expired   *int64  `json:"expired"`
	Target    *string `json:"target_member_id" table:"-"`
	Source    string  `json:"source" table:"-"`
}

func newOwnersCommand(e *env) *cobra.Command {
	return &cobra.Command{
		Use:     "owners GROUP",
		Short:   "Show who owns each partition in a group, and how far behind they are",
		Example: "  kwhere -b localhost:9092 owners billing",
		Args:    needs("GROUP"),
		RunE:    func(cmd *cobra.Command, args []string) error { return listOwners(cmd.Context(), e, args[0]) },
	}
}

func listOwners(ctx context.Context, e *env, name string) error {
	c, err := e.cluster(ctx)
	if err != nil {
		return err
	}
	groups, groupsErr := c.GroupsNamed(ctx, name)
	bounds, boundsErr := c.Bounds(ctx, cluster.TopicsOf(groups...)...)
	failures := []error{groupsErr, boundsErr}
	var rows []ownerRow
	for _, group := range groups {
		rows = append(rows, ownerRows(bounds.Ownership(group))...)
		failures = append(failures, unknownOwners(group))
	}
	return printResult(e, rows, kafka.Partial(failures...))
}

// unknownOwners keeps an owner that is not known from passing for no owner.
func unknownOwners(group cluster.Group) error {
	if group.AssignmentsHidden() {
		return fmt.Errorf("group %s is rebalancing, and the brokers name no owners until it is done", group.Name)
	}
	for _, m := range group.Members {
		if m.Err != nil {
			return fmt.Errorf("member %s: %w", m.ID, m.Err)
		}
	}
	return nil
}

// ownerRows has a row for each owner of each partition, then one for each member without any.
func ownerRows(ownership cluster.Ownership) []ownerRow {
	var rows []ownerRow
	add := func(row ownerRow, m kafka.Member) {
		row.Group, row.Source = ownership.Name, ownership.Source()
		row.MemberID, row.ClientID, row.Host = nonEmpty(m.ID), nonEmpty(m.ClientID), nonEmpty(m.Host)
		rows = append(rows, row)
	}
	for _, claim := range ownership.Claims {
		row := ownerRow{
			Topic: &claim.Topic, Partition: &claim.Partition,
			Committed: known(claim.Committed, claim.Committed != cluster.Unknown),
			EndOffset: known(claim.End, claim.End != cluster.Unknown),
			Lag:       known(claim.Lag()), Expired: known(claim.Expired()),
		}
		if claim.Target != nil {
			row.Target = &claim.Target.ID
		}
		if len(claim.Owners) == 0 {
			add(row, kafka.Member{})
		}
		for _, owner := range claim.Owners {
			add(row, owner)
		}
	}
	for _, m := range ownership.Members {
		if len(m.Assigned) == 0 && !ownership.AssignmentsHidden() {
			add(ownerRow{}, m)
		}
	}
	return rows
}
