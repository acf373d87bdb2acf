package cli

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"kwhere/internal/text/secrets"
)

// flagAliases are the names that Kafka's own tools use.
var flagAliases = map[string]string{"bootstrap-server": "brokers", "producer.config": "command-config", "consumer.config": "command-config"}

func addGlobalFlags(root *cobra.Command, e *env) {
	root.SetGlobalNormalizationFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName {
		if canonical, ok := flagAliases[name]; ok {
			name = canonical
		}
		return pflag.NormalizedName(name)
	})
	flags := root.PersistentFlags()
	flags.StringVarP(&e.flags.Brokers, "brokers", "b", "", "brokers as `host:port,...` (also --bootstrap-server)")
	flags.StringVarP(&e.flags.ZooKeeper, "zookeeper", "z", "", "ZooKeeper as `host:port,.../chroot`; enough by itself")
	flags.StringVar(&e.flags.Listener, "listener", "", "`name` of the listener to use among those in ZooKeeper")
	flags.StringArrayVar(&e.flags.LogDirs, "log-dir", nil, "a broker's log `directory`; repeatable")
	flags.StringVar(&e.flags.Registry, "registry", "", "Schema Registry `URL`")
	flags.StringVar(&e.flags.Connect, "connect", "", "`URL` of a Kafka Connect worker")
	flags.StringVarP(&e.flags.Cluster, "cluster", "c", "", "`name` of a cluster in the config file; see 'kwhere clusters'")
	flags.StringVarP(&e.flags.Properties, "command-config", "F", "", "a Java client.properties or a kcat config `file`")
	flags.StringArrayVar(&e.flags.Rewrites, "rewrite", nil,
		"connect to another address than a server advertises, as `host:port=host:port`; repeatable")
	flags.StringVar(&e.flags.Proxy, "proxy", "", "connect through a SOCKS5 proxy at this `host:port`")
	flags.StringArrayVarP(&e.flags.Overrides, "setting", "X", nil, "one `name=value` setting, by its Java or librdkafka name; repeatable")
	flags.VarP(&e.format, "output", "o", "table, json (one object a line) or csv")
	flags.BoolVar(&e.flags.ReadOnly, "read-only", false, "refuse to produce or to change anything")
	flags.DurationVar(&e.flags.Timeout, "timeout", 10*time.Second, "limit for each request")
	flags.StringVar(&e.flags.Theme, "theme", "", "dark, light, high-contrast or monochrome")
}

// namesNoServer reports an empty flag such as -b "$UNSET". The user meant some cluster, so the default one must not be
// used.
func namesNoServer(cmd *cobra.Command) bool {
	return firstEmpty(cmd, "brokers", "zookeeper", "cluster", "command-config") != ""
}

// firstEmpty returns the first of the flags that was given with no value, or "".
func firstEmpty(cmd *cobra.Command, names ...string) string {
	for _, name := range names {
		if flag := cmd.Flags().Lookup(name); flag != nil && flag.Changed &&
			slices.Contains([]string{"", "[]"}, strings.TrimSpace(flag.Value.String())) {
			return name
		}
	}
	return ""
}

var secretName = regexp.MustCompile(`(?i)^[^=]*(password|secret|jaas|digest|user\.info)`)

// withoutStraySecret replaces an error that quotes the argument after "-X secret.name=...". An unquoted space may have
// split that argument off a password. It also masks such a setting that stands by itself.
func withoutStraySecret(err error, args []string) error {
	for i := 2; i < len(args); i++ {
		if slices.Contains([]string{"-X", "--setting", "--set"}, args[i-2]) && secretName.MatchString(args[i-1]) &&
			strings.Contains(err.Error(), strconv.Quote(args[i])) {
			return fmt.Errorf("the word after %[1]s and its setting is not expected: write %[1]s name=value, in quotes if it has spaces",
				args[i-2])
		}
	}
	for _, arg := range args { // as with a forgotten -X or --set
		name, _, isPair := strings.Cut(arg, "=")
		if isPair && secretName.MatchString(arg) && strings.Contains(err.Error(), strconv.Quote(arg)) {
			return errors.New(strings.ReplaceAll(err.Error(), strconv.Quote(arg), strconv.Quote(name+"="+secrets.Mask)))
		}
	}
	return err
}

func addPartitionsFlag(cmd *cobra.Command, partitions *[]int32) {
	cmd.Flags().Int32SliceVarP(partitions, "partition", "p", nil, "only these partitions, as `N,...`; repeatable")
}
