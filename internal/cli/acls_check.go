package cli

import (
	"context"
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"kwhere/internal/acls"
	"kwhere/internal/cli/output/null"
)

type verdictRow struct {
	Principal    string   `json:"principal" table:"-"`
	Host         *string  `json:"host" table:"-"`
	Operation    string   `json:"operation"`
	ResourceType string   `json:"resource_type"`
	ResourceName string   `json:"resource_name"`
	Allowed      bool     `json:"allowed"`
	Reason       string   `json:"reason"`
	Pattern      *string  `json:"pattern" table:"-"`
	Caveats      []string `json:"caveats" table:"-"`
	Source       string   `json:"source" table:"-"`
}

func newCheckACLsCommand(e *env) *cobra.Command {
	var selection acls.Selection
	cmd := &cobra.Command{
		Use:   "check --principal P RESOURCE... [--operation OP | --producer | --consumer]",
		Short: "Say whether a principal may do something, and which rule decides",
		Long: `Say whether a principal may do something, and which rule decides.

The exit code is 1 if an operation that you name is denied. With none named, all are listed.`,
		Example: `  kwhere -b localhost:9092 acls check --principal User:alice --operation Read --topic orders
  kwhere -b localhost:9092 acls check --principal User:alice --consumer --topic orders --group billing --host 10.0.0.7`,
		Args: noArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return checkACLs(cmd.Context(), e, selection) },
	}
	addOperationFlags(cmd, &selection)
	return prints[verdictRow](e, cmd)
}

// checkACLs prints a verdict for each operation. It exits 1 only if the user named an operation that is denied and every
// rule could be read. If rules are missing, or a verdict depends on something unreadable, it exits 3.
func checkACLs(ctx context.Context, e *env, selection acls.Selection) error {
	questions, err := selection.Questions()
	if err != nil {
		return usageErrorf("%w", err)
	}
	c, err := e.cluster(ctx)
	if err != nil {
		return err
	}
	rules, err := acls.Read(ctx, c)
	if err != nil {
		return err
	}
	if rules.BrokersErr != nil && !rules.Unenforced() {
		e.notef("%s", rules.Caveat())
	}
	verdicts := acls.Check(rules, acls.ReadPolicy(ctx, c), questions...)
	rows := make([]verdictRow, len(verdicts))
	for i, v := range verdicts {
		rows[i] = verdictRow{
			Principal: v.Principal, Host: null.IfEmpty(v.Host), Operation: v.Operation,
			ResourceType: v.Resource.Type, ResourceName: v.Resource.Name,
			Allowed: v.Allowed, Reason: v.Reason, Caveats: nonNil(v.Caveats), Source: rules.Source(),
		}
		if v.Rule != nil {
			rows[i].Pattern = new(acls.Pattern(*v.Rule))
		}
	}
	if err := printRows(e, rows); err != nil {
		return err
	}
	for _, caveat := range acls.Caveats(verdicts) {
		e.notef("%s", caveat)
	}
	named := len(selection.Operations) > 0 || selection.Producer || selection.Consumer
	if named && rules.Missing == nil && slices.ContainsFunc(verdicts, func(v acls.Verdict) bool { return !v.Allowed }) {
		return &exitError{code: exitFailed}
	}
	if rules.Missing == nil && slices.ContainsFunc(verdicts, func(v acls.Verdict) bool { return v.Uncertain }) {
		return partial(errors.New("the brokers may decide otherwise, because of settings that kwhere cannot read"))
	}
	return partial(rules.Missing)
}
