package cli

import (
	"context"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"kwhere/internal/change"
	"kwhere/internal/cli/output/null"
	"kwhere/internal/cluster"
	"kwhere/internal/quotas"
	"kwhere/internal/topics"
	"kwhere/kafka"
)

// quotaValue is a number that tables and CSV write without an exponent.
type quotaValue float64

func (v quotaValue) String() string { return quotas.Number(float64(v)) }

type quotaRow struct {
	User     *string    `json:"user"`
	ClientID *string    `json:"client_id"`
	Name     string     `json:"name"`
	Value    quotaValue `json:"value"`
	IP       *string    `json:"ip"`
}

// entityFlags name whom a quota is for.
type entityFlags struct {
	cmd   *cobra.Command
	parts [3]entityFlag
}

type entityFlag struct {
	flag, name string
	isDefault  bool
}

func addEntityFlags(cmd *cobra.Command) *entityFlags {
	f := &entityFlags{cmd, [3]entityFlag{{flag: "user"}, {flag: "client-id"}, {flag: "ip"}}}
	for i, word := range []string{"user", "client id", "IP address"} {
		part := &f.parts[i]
		cmd.Flags().StringVar(&part.name, part.flag, "", "the "+word+" of this `name`")
		cmd.Flags().BoolVar(&part.isDefault, "default-"+part.flag, false, "each "+word+" that has no quota of its own")
		cmd.MarkFlagsMutuallyExclusive(part.flag, "default-"+part.flag)
	}
	return f
}

// entity refuses an empty name, as from an unset variable, since leaving it out would widen the change.
func (f *entityFlags) entity() (kafka.QuotaEntity, error) {
	var names [3]string
	for i, part := range f.parts {
		names[i] = part.name
		if part.isDefault {
			names[i] = kafka.DefaultEntity
		} else if part.name == "" && f.cmd.Flags().Changed(part.flag) {
			return kafka.QuotaEntity{}, usageErrorf("--%s is empty: give a name, or use --default-%s", part.flag, part.flag)
		}
	}
	return kafka.QuotaEntity{User: names[0], ClientID: names[1], IP: names[2]}, nil
}

func newQuotasCommand(e *env) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "quotas",
		Short: "List the quotas of users, client ids and addresses, or change some",
		Long: `List the quotas of users, client ids and addresses, or change some.

With a name, it lists those that could apply to such a client, including the defaults.`,
		Example: "  kwhere -b localhost:9092 quotas --client-id billing",
		Args:    noArgs,
	}
	whom := addEntityFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		entity, err := whom.entity()
		if err != nil {
			return err
		}
		return listQuotas(cmd.Context(), e, entity)
	}
	cmd.AddCommand(newSetQuotasCommand(e), newUnsetQuotasCommand(e))
	return prints[quotaRow](e, cmd)
}

func listQuotas(ctx context.Context, e *env, of kafka.QuotaEntity) error {
	c, err := e.cluster(ctx)
	if err != nil {
		return err
	}
	all, err := c.Kafka.Quotas(ctx)
	var rows []quotaRow
	for _, q := range all {
		if quotas.CouldApply(q.QuotaEntity, of) {
			rows = append(rows, quotaRow{null.IfEmpty(q.User), null.IfEmpty(q.ClientID), q.Name, quotaValue(q.Value), null.IfEmpty(q.IP)})
		}
	}
	return printResult(e, rows, err)
}

func newSetQuotasCommand(e *env) *cobra.Command {
	return withQuotaPlan(e, &cobra.Command{
		Use:   "set NAME=VALUE...",
		Short: "Set quotas of a user, a client id, both, or an address, and leave its others",
		Example: `  kwhere -b localhost:9092 quotas set --client-id nightly-export consumer_byte_rate=10MB
  kwhere -b localhost:9092 quotas set --user reports --default-client-id request_percentage=50`,
	}, func(args []string) (kafka.QuotaEdit, error) {
		pairs, err := topics.ParseSettings(args)
		if err != nil {
			return kafka.QuotaEdit{}, usageErrorf("give each quota once, as name=value, such as producer_byte_rate=10MB")
		}
		edit := kafka.QuotaEdit{Set: map[string]float64{}}
		for _, name := range slices.Sorted(maps.Keys(pairs)) {
			edit.Set[name], err = quotas.ParseValue(name, pairs[name])
			if err != nil {
				break
			}
		}
		return edit, err
	})
}

func newUnsetQuotasCommand(e *env) *cobra.Command {
	return withQuotaPlan(e, &cobra.Command{
		Use:     "unset NAME...",
		Short:   "Remove quotas of a user, a client id, both, or an address",
		Example: "  kwhere -b localhost:9092 quotas unset --client-id nightly-export consumer_byte_rate",
	}, func(args []string) (kafka.QuotaEdit, error) { return kafka.QuotaEdit{Unset: args}, nil })
}

func withQuotaPlan(e *env, cmd *cobra.Command, parse func(args []string) (kafka.QuotaEdit, error)) *cobra.Command {
	whom := addEntityFlags(cmd)
	cmd.Args = func(_ *cobra.Command, args []string) error {
		if len(args) == 0 {
			return usageErrorf("name a quota, such as producer_byte_rate")
		}
		return nil
	}
	return withPlan(e, cmd, func(ctx context.Context, c *cluster.Cluster, args []string) (*change.Plan, error) {
		edit, err := parse(args)
		if err != nil {
			return nil, err
		}
		edit.Entity, err = whom.entity()
		if err != nil {
			return nil, err
		}
		return quotas.Edit(ctx, c, edit)
	})
}
