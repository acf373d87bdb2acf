package cli

import (
	"cmp"
	"context"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/spf13/cobra"

	"kwhere/internal/cluster"
	"kwhere/internal/config/configfile"
	"kwhere/themes"
)

// completionTimeout is how long a press of Tab may hold up the shell.
var completionTimeout = 2 * time.Second

// fromCluster offers the names that list finds in time. A failure offers fewer or none, and says nothing.
func (e *env) fromCluster(list func(context.Context, *cluster.Cluster) []string) cobra.CompletionFunc {
	return func(cmd *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
		if e.runsSecretCommand() {
			return completionsFor(nil, typed)
		}
		ctx, cancel := context.WithTimeout(cmd.Context(), completionTimeout)
		defer cancel()
		quiet := &env{Streams: Streams{Err: io.Discard}, flags: e.flags}
		quiet.flags.ReadOnly = true
		defer quiet.close()
		c, err := quiet.cluster(ctx)
		if err != nil {
			return completionsFor(nil, typed)
		}
		names := slices.DeleteFunc(list(ctx, c), unsafeForShell)
		slices.Sort(names)
		return completionsFor(slices.Compact(names), typed)
	}
}

// runsSecretCommand reports that connecting would start a program, such as a password manager that asks questions.
func (e *env) runsSecretCommand() bool {
	if e.flags.Brokers != "" || e.flags.ZooKeeper != "" {
		return false
	}
	file, _ := configfile.Load() // without it there is no such cluster
	named, _ := file.Cluster(cmp.Or(e.flags.Cluster, file.Default))
	return slices.ContainsFunc(named.Settings, func(s configfile.Setting) bool { return s.Value.Command != "" })
}

// unsafeForShell reports a name that a terminal or a completion script might interpret. Anyone can choose a group's name.
func unsafeForShell(name string) bool {
	return name == "" || strings.ContainsFunc(name, func(r rune) bool { return !unicode.IsPrint(r) || strings.ContainsRune("$`<>", r) })
}

func topicNames(ctx context.Context, c *cluster.Cluster) (names []string) {
	topology, _ := c.Kafka.Topology(ctx)
	for _, topic := range topology.Topics {
		names = append(names, topic.Name)
	}
	return names
}

func groupNames(ctx context.Context, c *cluster.Cluster) (names []string) {
	groups, _ := c.Kafka.Groups(ctx)
	for _, group := range groups {
		names = append(names, group.Name)
	}
	old, _ := c.OldGroups(ctx)
	for _, group := range old {
		names = append(names, group.Name)
	}
	return names
}

func clusterNames(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
	file, _ := configfile.Load()
	return completionsFor(file.Names(), typed)
}

func themeNames(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
	return completionsFor(themes.Names(filepath.Join(configfile.Dir(), "themes")), typed)
}
