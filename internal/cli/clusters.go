package cli

import (
	"cmp"
	"strings"

	"github.com/spf13/cobra"

	"kwhere/internal/cli/output/null"
	"kwhere/internal/config"
	"kwhere/internal/config/configfile"
	"kwhere/kafka"
)

type clusterRow struct {
	Name      string   `json:"name"`
	Default   bool     `json:"default"`
	ReadOnly  bool     `json:"read_only"`
	Color     *string  `json:"color"`
	Brokers   []string `json:"brokers"`
	ZooKeeper *string  `json:"zookeeper"`
	Protocol  *string  `json:"security_protocol"`
	Mechanism *string  `json:"sasl_mechanism"`
}

func newClustersCommand(e *env) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "clusters",
		Short:   "List, add and remove the clusters that -c knows by name",
		Example: "  kwhere clusters\n  kwhere clusters add prod -F client.properties --read-only --color red",
		Args:    noArgs,
		RunE:    func(*cobra.Command, []string) error { return listClusters(e) },
	}
	cmd.AddCommand(newAddClusterCommand(e), newRemoveClusterCommand(e), newDefaultClusterCommand(e))
	return prints[clusterRow](e, cmd)
}

func listClusters(e *env) error {
	file, err := configfile.Load()
	if err != nil {
		return usageErrorf("%w", err)
	}
	if len(file.Clusters) == 0 {
		e.notef("%s names no cluster yet: add one with 'kwhere clusters add NAME -b host:9092'", configfile.Path())
	}
	var rows []clusterRow
	var unread []error
	for _, c := range file.Clusters {
		outline, err := config.OutlineOf(c)
		unread = append(unread, err)
		rows = append(rows, clusterRow{
			Name: c.Name, Default: c.Name == file.Default, ReadOnly: c.ReadOnly, Color: null.IfEmpty(c.Color),
			Brokers: nonNil(outline.Brokers), ZooKeeper: null.IfEmpty(outline.ZooKeeper),
			Protocol: null.IfEmpty(outline.SecurityProtocol), Mechanism: null.IfEmpty(outline.Mechanism),
		})
	}
	return printResult(e, rows, kafka.Partial(unread...))
}

func newRemoveClusterCommand(e *env) *cobra.Command {
	return &cobra.Command{
		Use:     "remove NAME",
		Short:   "Take a cluster out of the config file",
		Example: "  kwhere clusters remove staging",
		Args:    exactArgs("NAME"),
		RunE: func(_ *cobra.Command, args []string) error {
			if err := configfile.Remove(args[0]); err != nil {
				return err
			}
			e.notef("removed %s from %s", args[0], configfile.Path())
			return nil
		},
	}
}

func newDefaultClusterCommand(e *env) *cobra.Command {
	var none bool
	cmd := &cobra.Command{
		Use:     "default (NAME | --none)",
		Short:   "Choose the cluster to use when none is given",
		Example: "  kwhere clusters default staging",
		Args: func(cmd *cobra.Command, args []string) error {
			if none {
				return exactArgs()(cmd, args)
			}
			return exactArgs("NAME")(cmd, args)
		},
		RunE: func(_ *cobra.Command, args []string) error {
			name := strings.Join(args, "")
			if err := configfile.SetDefault(name); err != nil {
				return err
			}
			e.notef("%s is the default now", cmp.Or(name, "no cluster"))
			return nil
		},
	}
	cmd.Flags().BoolVar(&none, "none", false, "have no default")
	return cmd
}
