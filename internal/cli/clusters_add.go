package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"kwhere/internal/cluster"
	"kwhere/internal/config"
	"kwhere/internal/config/configfile"
	"kwhere/internal/config/secret"
	"kwhere/themes"
)

type addClusterOptions struct {
	color                          string
	fromEnv, fromFile, fromCommand []string
}

func newAddClusterCommand(e *env) *cobra.Command {
	var o addClusterOptions
	cmd := &cobra.Command{
		Use:   "add NAME",
		Short: "Save the connection flags under a name",
		Long: "Save -b, -z, -F, -X, --read-only, --registry, --connect, --log-dir, --listener, --rewrite and --proxy under a name.\n" +
			"The settings are checked. A connection is made only for a read-only cluster with -z alone, to learn its brokers.",
		Example: `  kwhere clusters add prod -F client.properties --read-only --color red
  kwhere clusters add staging -b kafka:9093 -X security.protocol=SASL_SSL -X sasl.mechanism=PLAIN \
      -X sasl.username=alice --from-env sasl.password=KAFKA_PASSWORD`,
		Args: exactArgs("NAME"),
		RunE: func(cmd *cobra.Command, args []string) error { return addCluster(cmd.Context(), e, args[0], o) },
	}
	flags := cmd.Flags()
	flags.StringVar(&o.color, "color", "", "`colour` of its name in the explorer: red, green and so on, or #rrggbb")
	flags.StringArrayVar(&o.fromEnv, "from-env", nil, "take a setting from an environment variable, as `name=VARIABLE`")
	flags.StringArrayVar(&o.fromFile, "from-file", nil, "take a setting from a file, as `name=path`")
	flags.StringArrayVar(&o.fromCommand, "from-command", nil, "take a setting from what a command prints, as `name=command`")
	return cmd
}

// addCluster resolves the settings as a connection would, but without connecting, and saves them only if they are valid.
func addCluster(ctx context.Context, e *env, name string, o addClusterOptions) error {
	if e.flags.Cluster != "" {
		return usageErrorf("leave out -c: the new cluster's name follows 'add'")
	}
	file, err := configfile.Load()
	if err == nil {
		err = file.CheckNewName(name)
	}
	if err != nil {
		return usageErrorf("%w", err)
	}
	c, err := o.cluster(name, e.flags)
	if err != nil {
		return err
	}
	settings, err := config.ResolveCluster(ctx, e.flags, c)
	if err != nil {
		return usageErrorf("%w", err)
	}
	for _, note := range settings.Notes {
		e.notef("%s", note)
	}
	if err := configfile.Add(c); err != nil {
		return err
	}
	e.notef("added %s to %s; open it with 'kwhere -c %[1]s'", name, configfile.Path())
	if err := cluster.LearnBrokers(ctx, settings); err != nil {
		e.notef("%s is not yet read-only at its brokers' own addresses: %v; run 'kwhere -c %[1]s brokers' once that is mended", name, err)
	}
	return nil
}

// cluster builds the entry for the config file from the global flags and the --from-* flags.
func (o addClusterOptions) cluster(name string, flags config.Flags) (configfile.Cluster, error) {
	c, err := config.ClusterOf(name, flags)
	c.Color = o.color
	if err == nil && c.Color != "" {
		err = themes.CheckColor(c.Color)
	}
	if err != nil {
		return c, usageErrorf("%w", err)
	}
	for _, source := range []struct {
		pairs []string
		value func(string) secret.Value
	}{
		{o.fromEnv, func(variable string) secret.Value { return secret.Value{Env: variable} }},
		{o.fromFile, func(path string) secret.Value { return secret.Value{File: path} }},
		{o.fromCommand, func(command string) secret.Value { return secret.Value{Command: command} }},
	} {
		for _, pair := range source.pairs {
			setting, where, _ := strings.Cut(pair, "=")
			setting, where = strings.TrimSpace(setting), strings.TrimSpace(where)
			if setting == "" || where == "" {
				return c, usageErrorf("name the setting and its source, as in --from-env sasl.password=KAFKA_PASSWORD")
			}
			c.Set(setting, source.value(where))
		}
	}
	return config.Anchored(c), nil
}
