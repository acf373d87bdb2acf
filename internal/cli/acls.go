package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"kwhere/internal/acls"
	"kwhere/internal/change"
	"kwhere/internal/cluster"
)

type aclRow struct {
	Principal    string `json:"principal"`
	Permission   string `json:"permission"`
	Operation    string `json:"operation"`
	ResourceType string `json:"resource_type"`
	ResourceName string `json:"resource_name"`
	Pattern      string `json:"pattern"`
	Host         string `json:"host"`
	Source       string `json:"source" table:"-"`
}

func newACLsCommand(e *env) *cobra.Command {
	var selection acls.Selection
	cmd := &cobra.Command{
		Use:   "acls",
		Short: "List the access rules, change them, or ask what they allow",
		Long: `List the access rules, from the brokers or else from ZooKeeper.

A filter keeps the rules that apply to what it names, including prefixed and wildcard rules.`,
		Example: "  kwhere -b localhost:9092 acls --principal User:alice --topic orders",
		Args:    noArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return listACLs(cmd.Context(), e, selection) },
	}
	addSubjectFlags(cmd, &selection)
	cmd.AddCommand(newAddACLsCommand(e), newDeleteACLsCommand(e), newCheckACLsCommand(e))
	return prints[aclRow](e, cmd)
}

// addSubjectFlags adds the flags that name a principal and resources.
func addSubjectFlags(cmd *cobra.Command, s *acls.Selection) {
	cmd.Flags().StringVar(&s.Principal, "principal", "", "a `principal`, such as User:alice")
	cmd.Flags().StringVar(&s.Topic, "topic", "", "a topic's `name`")
	cmd.Flags().StringVar(&s.Group, "group", "", "a group's `name`")
	cmd.Flags().StringVar(&s.TransactionalID, "transactional-id", "", "a transactional `id`")
	cmd.Flags().BoolVar(&s.Cluster, "cluster-resource", false, "the cluster itself")
}

// refuseEmpty rejects a flag with an empty value, so that --topic "$UNSET" cannot mean every topic.
func refuseEmpty(cmd *cobra.Command, _ []string) error {
	if name := firstEmpty(cmd, "principal", "topic", "group", "transactional-id", "host", "operation"); name != "" {
		return fmt.Errorf("--%s is empty: give it a value, or leave it out", name)
	}
	return nil
}

func addOperationFlags(cmd *cobra.Command, s *acls.Selection) {
	cmd.PreRunE = refuseEmpty
	addSubjectFlags(cmd, s)
	cmd.Flags().StringVar(&s.Host, "host", "", "a client's IP `address`")
	cmd.Flags().StringSliceVar(&s.Operations, "operation", nil, "an `operation`, such as Read or DescribeConfigs; repeatable")
	cmd.Flags().BoolVar(&s.Producer, "producer", false,
		"Write, Describe and Create on --topic; Write and Describe on any --transactional-id")
	cmd.Flags().BoolVar(&s.Consumer, "consumer", false, "Read and Describe on --topic, and Read on --group")
}

func listACLs(ctx context.Context, e *env, selection acls.Selection) error {
	c, err := e.cluster(ctx)
	if err != nil {
		return err
	}
	rules, err := acls.Read(ctx, c)
	if err != nil {
		return err
	}
	if caveat := rules.Caveat(); caveat != "" {
		e.notef("%s", caveat)
	}
	var rows []aclRow
	for _, acl := range selection.Applicable(rules.ACLs) {
		rows = append(rows, aclRow{
			Principal: acl.Principal, Permission: acls.Permission(acl), Operation: acl.Operation, Host: acl.Host,
			ResourceType: acl.ResourceType, ResourceName: acl.ResourceName, Pattern: acls.Pattern(acl), Source: rules.Source(),
		})
	}
	return printResult(e, rows, rules.Missing)
}

func newAddACLsCommand(e *env) *cobra.Command {
	var selection acls.Selection
	cmd := &cobra.Command{
		Use:   "add --principal P RESOURCE... (--operation OP | --producer | --consumer)",
		Short: "Add access rules",
		Example: `  kwhere -b localhost:9092 acls add --principal User:alice --consumer --topic orders --group billing
  kwhere -b localhost:9092 acls add --principal User:bob --deny --operation Write --topic pay --prefixed`,
		Args: noArgs,
	}
	addOperationFlags(cmd, &selection)
	cmd.Flags().BoolVar(&selection.Prefixed, "prefixed", false, "the names are prefixes")
	cmd.Flags().BoolVar(&selection.Deny, "deny", false, "add rules that deny rather than allow")
	return withPlan(e, cmd, func(ctx context.Context, c *cluster.Cluster, _ []string) (*change.Plan, error) {
		return acls.Add(ctx, c, selection)
	})
}

func newDeleteACLsCommand(e *env) *cobra.Command {
	var selection acls.Selection
	cmd := &cobra.Command{
		Use:   "delete [--principal P] [RESOURCE...]",
		Short: "List the access rules that match, and delete those",
		Long: `List the access rules that match, and delete those.

What you name must be equal: --topic orders matches no rule for a prefix or for *.`,
		Example: "  kwhere -b localhost:9092 acls delete --principal User:alice --topic orders",
		Args:    noArgs,
	}
	addOperationFlags(cmd, &selection)
	cmd.Flags().BoolVar(&selection.Prefixed, "prefixed", false, "the rules for these prefixes")
	cmd.Flags().BoolVar(&selection.Allow, "allow", false, "only rules that allow")
	cmd.Flags().BoolVar(&selection.Deny, "deny", false, "only rules that deny")
	cmd.MarkFlagsMutuallyExclusive("allow", "deny")
	return withPlan(e, cmd, func(ctx context.Context, c *cluster.Cluster, _ []string) (*change.Plan, error) {
		matches, err := selection.Matcher()
		if err != nil {
			return nil, usageErrorf("%w", err)
		}
		return acls.Delete(ctx, c, matches)
	})
}
