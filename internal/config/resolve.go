package config

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"kwhere/internal/config/configfile"
	"kwhere/internal/config/tunnel"
	"kwhere/internal/config/userstate"
	"kwhere/kafka"
	"kwhere/zkmeta"
)

// Resolve checks the flags and applies them. The order of priority is: flags, -X, -F, the named cluster. If nothing names a
// server, the named cluster is the config file's default.
func Resolve(ctx context.Context, flags Flags) (Settings, error) {
	if flags.Cluster != "" && flags.Brokers+flags.ZooKeeper != "" {
		return Settings{}, errors.New(
			"-c cannot go with -b or -z, which would send one cluster's credentials to another: use one or the other")
	}
	if flags.Timeout < 0 {
		return Settings{}, errors.New("--timeout cannot be negative")
	}
	given, err := readFlags(flags)
	if err != nil {
		return Settings{}, err
	}
	file, fileErr := configfile.Load()
	if fileErr != nil && flags.Cluster != "" {
		return Settings{}, fileErr
	}
	name, note := chooseCluster(flags, given, file.Default)
	var named configfile.Cluster
	if name != "" {
		named, err = file.Cluster(name)
		if err != nil {
			return Settings{}, err
		}
	}
	settings, err := resolve(ctx, flags, given, named)
	if flags.Cluster == "" {
		settings.inheritReadOnly(file, fileErr, configfile.Locate(flags.Properties, currentDir))
	}
	if note != "" {
		settings.Notes = append(settings.Notes, note)
	}
	if fileErr != nil {
		settings.Notes = append(settings.Notes, fmt.Sprintf("going on without the config file: %v", fileErr))
	}
	settings.Theme = cmp.Or(flags.Theme, file.Theme)
	return settings, err
}

// ResolveCluster is Resolve for a cluster that need not be in the config file, and need not have a name.
func ResolveCluster(ctx context.Context, flags Flags, cluster configfile.Cluster) (Settings, error) {
	settings, err := resolve(ctx, flags.persistentFlags(), values{}, cluster)
	if err == nil && !settings.HasCluster() {
		err = errors.New("give brokers or ZooKeeper, or a properties file with bootstrap.servers")
	}
	if cluster.Name == "" {
		file, fileErr := configfile.Load()
		settings.inheritReadOnly(file, fileErr, configfile.Locate(cluster.Properties, configfile.Dir()))
	}
	return settings, err
}

// resolver builds Settings, one concern at a time.
type resolver struct {
	values
	Settings
	tunnel tunnel.Tunnel
	// brokerLogins are the settings whose secrets, or tokens, the brokers get.
	brokerLogins []value
}

func resolve(ctx context.Context, flags Flags, given values, named configfile.Cluster) (Settings, error) {
	all, err := merge(ctx, named, given, flags.Reach)
	if err != nil {
		return Settings{}, err
	}
	r := &resolver{values: all, Settings: Settings{
		Name: named.Name, Color: named.Color, State: userstate.UserFolder(),
		Kafka:      kafka.Config{ReadOnly: flags.ReadOnly || named.ReadOnly, Timeout: flags.Timeout, ClientID: all.text("client.id")},
		ZooKeeper:  zkmeta.Config{Timeout: flags.Timeout},
		Listener:   cmp.Or(flags.Listener, named.Listener),
		LogDirs:    logDirs(flags, named),
		Theme:      flags.Theme,
		Persistent: flags.persistentFlags(),
	}}
	r.Kafka.Advice = kafka.Advice{Timeout: "--timeout waits longer", HostName: "behind a port-forward, with --rewrite"}
	r.setProducer()
	if dir := configfile.Dir(); dir != "" {
		r.ThemeDir = filepath.Join(dir, "themes")
	}
	for _, step := range []func() error{
		func() error { return r.setRewrites(flags, named) },
		r.setProxy, r.setBrokers, r.setSecurity, r.setZooKeeper, r.restrictLoginToItsBrokers, r.setRegistry, r.setConnect,
	} {
		if err := step(); err != nil {
			return Settings{}, err
		}
	}
	if !r.tunnel.Direct() {
		r.Kafka.Dial, r.ZooKeeper.Dial = r.tunnel.Dial, r.tunnel.Dial
		r.Registry.Dial, r.Connect.Dial = r.tunnel.Dial, r.tunnel.Dial
	}
	r.location, r.commandLine = locate(r.values, r.tunnel), newCommandLine(flags, named)
	if named.ReadOnly {
		r.readOnlyEntry = named.Name
	}
	r.noteUnused()
	return r.Settings, nil
}

func logDirs(flags Flags, named configfile.Cluster) []string {
	if len(flags.LogDirs) > 0 {
		return flags.LogDirs
	}
	var dirs []string
	for _, dir := range named.LogDirs {
		dirs = append(dirs, configfile.Locate(dir, configfile.Dir()))
	}
	return dirs
}

func (r *resolver) setRewrites(flags Flags, named configfile.Cluster) error {
	for i, rule := range slices.Concat(flags.Rewrites, named.Rewrites) {
		if err := r.tunnel.AddRewrite(rule); err != nil && i < len(flags.Rewrites) {
			return fmt.Errorf("--rewrite: %w", err)
		} else if err != nil {
			return fmt.Errorf("%s: %w", fieldOrigin(named, "rewrite"), err)
		}
	}
	return nil
}

func (r *resolver) setProxy() error {
	if proxy := r.take(proxyName); proxy.text != "" {
		return proxy.withOrigin(r.tunnel.SetProxy(proxy.text))
	}
	return nil
}

func (r *resolver) setBrokers() error {
	list := r.take(brokersName)
	if list.text == "" {
		return nil
	}
	brokers, err := parseBrokers(list.text)
	if err != nil {
		return list.withOrigin(err)
	}
	r.Name = cmp.Or(r.Name, brokers[0])
	for _, addr := range brokers {
		r.Kafka.Brokers = append(r.Kafka.Brokers, r.tunnel.Original(addr))
	}
	return nil
}

func (r *resolver) setZooKeeper() error {
	connect := r.take(zooKeeperName)
	if connect.text == "" {
		return nil
	}
	ensemble, err := parseZooKeeper(connect.text)
	if err != nil {
		return connect.withOrigin(err)
	}
	r.Name, r.ZooKeeper.Connect = cmp.Or(r.Name, ensemble.Servers[0]+ensemble.Chroot), connect.text
	digest := r.take("zookeeper.digest")
	switch {
	case digest.text == "":
	case !digest.belongsTo(zooKeeperName, connect.text):
		r.noteWithheld(digest, "ZooKeeper")
	case !strings.Contains(digest.text, ":"):
		return withHints(digest.errorf("write user:password"), digest)
	default:
		r.ZooKeeper.Digest = digest.text
	}
	r.take("zookeeper.clientcnxnsocket") // Java needs it for TLS, and we do not
	secure, err := r.take("zookeeper.ssl.client.enable").boolean(false)
	if secure {
		r.ZooKeeper.TLS, err = r.tlsConfig("zookeeper.")
	}
	return err
}
