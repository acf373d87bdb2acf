package config

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"

	"kwhere/internal/config/configfile"
	"kwhere/internal/config/secret"
)

// ClusterOf returns what the flags say, to be saved under a name.
func ClusterOf(name string, flags Flags) (configfile.Cluster, error) {
	c := configfile.Cluster{
		Name: name, ReadOnly: flags.ReadOnly, Brokers: flags.Brokers, ZooKeeper: flags.ZooKeeper, Listener: flags.Listener,
		Registry: flags.Registry, Connect: flags.Connect,
		LogDirs: flags.LogDirs, Rewrites: flags.Rewrites, Proxy: flags.Proxy, Properties: flags.Properties,
	}
	for _, override := range flags.Overrides {
		name, text, err := splitOverride(override)
		if err != nil {
			return c, err
		}
		c.Set(name, secret.Value{Text: text})
	}
	return c, nil
}

// Anchored returns the cluster with its relative paths made absolute, so that they work from any folder.
func Anchored(c configfile.Cluster) configfile.Cluster {
	c.Properties = anchored(c.Properties)
	c.LogDirs, c.Settings = slices.Clone(c.LogDirs), slices.Clone(c.Settings)
	for i, dir := range c.LogDirs {
		c.LogDirs[i] = anchored(dir)
	}
	for i := range c.Settings {
		name, value := strings.ToLower(c.Settings[i].Name), &c.Settings[i].Value
		value.File = anchored(value.File)
		if namesFile(name, value.Text) {
			value.Text = anchored(value.Text)
		}
	}
	return c
}

func anchored(path string) string {
	absolute, err := filepath.Abs(path)
	if err != nil || path == "" || strings.HasPrefix(path, "~") {
		return path
	}
	return absolute
}

// Outline is what a list of clusters shows of one. It holds no secret.
type Outline struct {
	Brokers          []string
	ZooKeeper        string
	SecurityProtocol string
	Mechanism        string
}

// OutlineOf reads the cluster's properties file, but runs no command and opens no store.
func OutlineOf(c configfile.Cluster) (outline Outline, err error) {
	vs, err := readCluster(context.Background(), c, func(string) bool { return false })
	if err := cmp.Or(err, vs.peek(brokersName).invalid, vs.peek(zooKeeperName).invalid); err != nil {
		return outline, err
	}
	if list := vs.take(brokersName); list.text != "" {
		outline.Brokers, err = parseBrokers(list.text)
		if err != nil {
			return outline, list.withOrigin(err)
		}
	}
	if connect := vs.take(zooKeeperName); connect.text != "" {
		ensemble, err := parseZooKeeper(connect.text)
		if err != nil {
			return outline, connect.withOrigin(err)
		}
		outline.ZooKeeper = ensemble.String()
	}
	outline.SecurityProtocol, err = vs.take("security.protocol").choice(protocols...)
	if strings.HasPrefix(outline.SecurityProtocol, "SASL") && vs.has("sasl.mechanism") {
		outline.Mechanism, _ = vs.take("sasl.mechanism").choice(Mechanisms...) // connecting will say what is wrong with it
	}
	return outline, err
}
