package cli

import (
	"context"

	"github.com/spf13/cobra"

	"kwhere/internal/cli/output/null"
	"kwhere/internal/cluster"
	"kwhere/internal/groups"
	"kwhere/kafka"
)

type memberRow struct {
	Group    string   `json:"group" table:"-"`
	MemberID string   `json:"member_id"`
	Instance *string  `json:"instance_id"`
	ClientID *string  `json:"client_id"`
	Host     *string  `json:"host"`
	Topics   []string `json:"topics"`
	Regex    *string  `json:"regex"`
	// Assigned is null while it cannot be known.
	Assigned []string `json:"assigned"`
	Away     bool     `json:"away" table:"-"`
	Source   string   `json:"source" table:"-"`
}

func newMembersCommand(e *env) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "members GROUP",
		Short:   "List a group's members, what each subscribes to, and what it has",
		Example: "  kwhere -b localhost:9092 groups members billing",
		Args:    exactArgs("GROUP"),
		RunE:    func(cmd *cobra.Command, args []string) error { return listMembers(cmd.Context(), e, args[0]) },
	}
	return prints[memberRow](e, cmd)
}

func listMembers(ctx context.Context, e *env, name string) error {
	c, err := e.cluster(ctx)
	if err != nil {
		return err
	}
	named, err := c.GroupsNamed(ctx, name)
	var rows []memberRow
	for _, g := range named {
		for _, m := range g.Members {
			row := memberRow{
				Group: g.Name, MemberID: m.ID, Instance: null.IfEmpty(m.InstanceID), ClientID: null.IfEmpty(m.ClientID),
				Host: null.IfEmpty(m.Host), Topics: nonNil(m.Topics), Regex: null.IfEmpty(m.Regex), Away: m.Away, Source: g.Source(),
			}
			if m.Err == nil && g.ReadsPartitions() && !g.AssignmentsHidden() {
				row.Assigned = wordEach(m.Assigned, kafka.TopicPartition.String)
			}
			rows = append(rows, row)
		}
		err = kafka.Partial(err, unknownOwners(g))
	}
	return printResult(e, rows, err)
}

func wordEach[T any](items []T, word func(T) string) []string {
	words := make([]string, len(items))
	for i, item := range items {
		words[i] = word(item)
	}
	return words
}

type streamsTaskRow struct {
	Group       string   `json:"group" table:"-"`
	Task        string   `json:"task"`
	Subtopology string   `json:"subtopology" table:"-"`
	Partition   int32    `json:"partition" table:"-"`
	MemberID    *string  `json:"member_id" table:"-"`
	Member      *string  `json:"member"`
	ProcessID   *string  `json:"process_id" table:"-"`
	Endpoint    *string  `json:"endpoint" table:"-"`
	Host        *string  `json:"host"`
	Target      *string  `json:"target"`
	Standby     []string `json:"standby"`
	Warmup      []string `json:"warmup"`
	Lag         *int64   `json:"lag"`
	Inputs      []string `json:"inputs"`
}

func newTasksCommand(e *env) *cobra.Command {
	return prints[streamsTaskRow](e, withStreams(e, &cobra.Command{
		Use:     "tasks GROUP",
		Short:   "List a Streams group's tasks, who runs each, and who keeps a copy of its state",
		Example: "  kwhere -b localhost:9092 groups tasks word-count",
	}, func(ctx context.Context, c *cluster.Cluster, s groups.Streams, missing error) error {
		tasks, err := s.Tasks(ctx, c)
		rows := make([]streamsTaskRow, len(tasks))
		for i, t := range tasks {
			rows[i] = streamsTaskRow{
				Group: s.Name, Task: t.String(), Subtopology: t.Subtopology, Partition: t.Partition,
				Standby: wordEach(t.Standbys, cluster.MemberName), Warmup: wordEach(t.Warmups, cluster.MemberName),
				Lag: null.Unless(t.Lag.Offsets, t.Lag.Known && !t.Lag.Incomplete), Inputs: wordEach(t.Inputs, kafka.TopicPartition.String),
			}
			if m, row := t.Active, &rows[i]; m != nil {
				row.MemberID, row.Member, row.Host = &m.ID, new(cluster.MemberName(*m)), &m.Host
				row.ProcessID, row.Endpoint = &m.Streams.ProcessID, null.IfEmpty(m.Streams.Endpoint)
			}
			if t.Target != nil {
				rows[i].Target = new(cluster.MemberName(*t.Target))
			}
		}
		return printResult(e, rows, kafka.Partial(missing, err))
	}))
}

type topologyRow struct {
	Group       string `json:"group" table:"-"`
	Subtopology string `json:"subtopology"`
	Role        string `json:"role"`
	Topic       string `json:"topic"`
	Partitions  *int32 `json:"partitions"`
	Needed      *int32 `json:"needed_partitions" table:"-"`
	Missing     *bool  `json:"missing"`
}

func newTopologyCommand(e *env) *cobra.Command {
	return prints[topologyRow](e, withStreams(e, &cobra.Command{
		Use:     "topology GROUP",
		Short:   "List a Streams group's subtopologies with their topics, and mark those that are missing",
		Example: "  kwhere -b localhost:9092 groups topology word-count",
	}, func(_ context.Context, _ *cluster.Cluster, s groups.Streams, missing error) error {
		rows := make([]topologyRow, len(s.Topics))
		for i, t := range s.Topics {
			rows[i] = topologyRow{
				s.Name, t.Subtopology, t.Role, t.Name, null.Unless(t.Partitions, t.Err == nil), null.Unless(t.Needed, t.Needed > 0),
				null.Unless(t.Missing(), t.Err == nil || t.Missing()),
			}
		}
		return printResult(e, rows, missing)
	}))
}

// withStreams gives cmd a RunE that reads the named Streams group for list, which also gets what is missing from it.
func withStreams(e *env, cmd *cobra.Command, list func(context.Context, *cluster.Cluster, groups.Streams, error) error) *cobra.Command {
	cmd.Args = exactArgs("GROUP")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		c, err := e.cluster(cmd.Context())
		if err != nil {
			return err
		}
		s, err := groups.StreamsNamed(cmd.Context(), c, args[0])
		if s.Name == "" {
			return err
		}
		e.noteNotReady(cmd.Context(), c, s.Group)
		return list(cmd.Context(), c, s, err)
	}
	return cmd
}

func (e *env) noteNotReady(ctx context.Context, c *cluster.Cluster, group cluster.Group) {
	if why := groups.WhyNotReady(ctx, c, group.Group); why != "" {
		e.notef("group %s is %s: %s", group.Name, group.State, why)
	}
}
