package cli

import (
	"context"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"kwhere/internal/change"
	"kwhere/internal/cli/output/null"
	"kwhere/internal/cluster"
	"kwhere/internal/text/textfile"
	"kwhere/internal/topics"
	"kwhere/kafka"
)

type brokerConfigRow struct {
	// Broker is null for the cluster-wide default.
	Broker    *int32  `json:"broker" table:"-"`
	Name      string  `json:"name"`
	Override  bool    `json:"override"`
	Source    string  `json:"source"`
	ReadOnly  bool    `json:"read_only"`
	Sensitive bool    `json:"sensitive" table:"-"`
	Value     *string `json:"value"`
}

func newBrokerConfigCommand(e *env) *cobra.Command {
	var given confirmFlags
	var edit topics.BrokerEdit
	var set, setFromFile []string
	var onlyOverrides bool
	cmd := &cobra.Command{
		Use:   "config ID",
		Short: "List a broker's configs, or edit some and leave the rest",
		Long: `List a broker's configs, or edit some and leave the rest.

The ID "default" stands for the dynamic settings that all brokers inherit.`,
		Example: `  kwhere -b localhost:9092 brokers config 1 --overrides
  kwhere -b localhost:9092 brokers config default --set log.retention.ms=864000000 --dry-run`,
		Args: exactArgs("ID"),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			edit.Broker, err = parseBrokerOrDefault(args[0])
			if err != nil {
				return err
			}
			if len(set)+len(setFromFile)+len(edit.Unset) == 0 {
				return listBrokerConfig(cmd.Context(), e, edit.Broker, onlyOverrides)
			}
			edit.Set, err = brokerSettingsOf(set, setFromFile)
			if err != nil {
				return err
			}
			return e.change(cmd.Context(), given, func(ctx context.Context, c *cluster.Cluster) (*change.Plan, error) {
				return topics.ConfigureBrokers(ctx, c, edit)
			}, printStepRows)
		},
	}
	flags := cmd.Flags()
	flags.StringArrayVar(&set, "set", nil, "override one setting, as `name=value`; repeatable")
	flags.StringArrayVar(&setFromFile, "set-file", nil,
		"override one with a file's text, as `name=path`, to keep a secret off the command line")
	flags.StringSliceVar(&edit.Unset, "unset", nil, "remove the override of this `name`; repeatable")
	flags.BoolVar(&edit.Unlisted, "unlisted", false, "allow a name that the brokers do not list as editable, such as a plugin's")
	flags.BoolVar(&onlyOverrides, "overrides", false, "list only what is set dynamically for this broker")
	given.register(cmd)
	prints[stepRow](e, cmd)
	return prints[brokerConfigRow](e, cmd)
}

func parseBrokerOrDefault(arg string) (int32, error) {
	if arg == "default" {
		return kafka.AllBrokers, nil
	}
	id, err := strconv.ParseUint(arg, 10, 31)
	if err != nil {
		return 0, usageErrorf("%q is neither a broker's id nor the word default", arg)
	}
	return int32(id), nil
}

func brokerSettingsOf(set, fromFile []string) (map[string]string, error) {
	settings, err := topics.ParseSettings(set)
	if err != nil {
		return nil, usageErrorf("--set: %w", err)
	}
	paths, err := topics.ParseSettings(fromFile)
	if err != nil {
		return nil, usageErrorf("--set-file: %w", err)
	}
	for name, path := range paths {
		if _, twice := settings[name]; twice {
			return nil, usageErrorf("%s has both --set and --set-file", name)
		}
		text, err := textfile.Read(path)
		if err != nil {
			return nil, usageErrorf("--set-file: %w", err)
		}
		settings[name] = strings.TrimRight(strings.ReplaceAll(string(text), "\r\n", "\n"), "\r\n")
		if settings[name] == "" {
			return nil, usageErrorf("--set-file: %s is empty", path)
		}
	}
	return settings, nil
}

func listBrokerConfig(ctx context.Context, e *env, id int32, onlyOverrides bool) error {
	c, err := e.cluster(ctx)
	if err != nil {
		return err
	}
	settings, err := topics.BrokerSettings(ctx, c, id)
	var rows []brokerConfigRow
	for _, s := range settings {
		if s.Override || !onlyOverrides {
			rows = append(rows, brokerConfigRow{
				null.IfNegative(id), s.Name, s.Override, s.Source, s.ReadOnly, s.Sensitive, null.Unless(s.Value, !s.Sensitive),
			})
		}
	}
	return printResult(e, rows, err)
}
