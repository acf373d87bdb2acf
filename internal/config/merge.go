package config

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"kwhere/internal/config/configfile"
)

// Reach says which servers a command talks to. A named cluster's settings for other servers are left out, so their secrets
// are not fetched.
type Reach int

// From the widest to the narrowest.
const (
	AllServers Reach = iota
	OnlyRegistry
	NoServer
)

func (r Reach) needs(name string) bool {
	forRegistry := strings.HasPrefix(name, "schema.registry.") || strings.HasPrefix(name, "basic.auth.") || name == proxyName
	return r == AllServers || r == OnlyRegistry && forRegistry || slices.Contains(producerNames(), name)
}

// chooseCluster uses the default cluster only if nothing suggests that another is meant. A properties file with a login
// counts as such a sign, since most client.properties files name no server.
func chooseCluster(flags Flags, given values, fallback string) (name, note string) {
	if flags.Cluster != "" || fallback == "" || flags.NoDefault || given.has(brokersName) || given.has(zooKeeperName) {
		return flags.Cluster, ""
	}
	inFile := func(name string) bool { return given.has(name) && given[name].inProperties }
	logsIn := func(v *value) bool {
		startsName := func(prefix string) bool { return strings.HasPrefix(v.name, prefix) }
		return inFile(javaName(v.name)) && slices.ContainsFunc(loginPrefixes, startsName)
	}
	var own string
	switch {
	case flags.Reach == AllServers && slices.ContainsFunc(given.inOrder(), logsIn),
		flags.Reach != NoServer && inFile(registryUserName) && !given.has(registryName),
		flags.Reach == AllServers && inFile(connectUserName) && !given.has(connectName):
		own = "login"
	case flags.Reach != NoServer && inFile(proxyName): // the default cluster's login would pass through it
		own = "proxy"
	default:
		return fallback, ""
	}
	const unused = "%s has a %s of its own, so the default cluster is not used: if that is meant, add -c %s"
	return "", fmt.Sprintf(unused, flags.Properties, own, fallback)
}

var loginPrefixes = []string{"security.protocol", "sasl.", "ssl.key", "zookeeper.digest"}

// merge puts the given settings over the named cluster's.
func merge(ctx context.Context, named configfile.Cluster, given values, reach Reach) (values, error) {
	all, err := readCluster(ctx, named, func(name string) bool {
		return reach.needs(name) && (!given.has(name) || slices.Contains(addressNames, name))
	})
	if err != nil {
		return nil, err
	}
	if named.Line > 0 {
		// The file's login was checked against the cluster's brokers when it was added, or the user wrote them side by side.
		all.unbind(brokersName)
		all.bind()
	}
	maps.DeleteFunc(all, func(name string, v *value) bool { return !reach.needs(name) || v.invalid != nil && given[name] != nil })
	if err := all.invalid(); err != nil {
		return nil, err
	}
	if named.Name != "" && reach == AllServers {
		if err := restrictToClusterServers(named.Name, all, given); err != nil {
			return nil, err
		}
	}
	all.overlay(given)
	if source, _ := all.peek(registrySourceName).choice(registrySources...); reach == OnlyRegistry && source == inheritedLogin {
		return merge(ctx, named, given, AllServers)
	}
	return all, all.invalid()
}

// restrictToClusterServers ensures that a named cluster's credentials go only to its own brokers and ZooKeeper. If only some
// of the given brokers belong to the cluster, the others are dropped.
func restrictToClusterServers(name string, own, given values) error {
	if !own.has(brokersName) && !own.has(zooKeeperName) {
		return fmt.Errorf("the cluster %s has neither brokers nor zookeeper, nor a properties file with bootstrap.servers", name)
	}
	const elsewhere = "these are not the servers of %s, whose credentials would go to them: leave out -c, or this setting"
	if given.has(zooKeeperName) && given.text(zooKeeperName) != own.text(zooKeeperName) {
		return given[zooKeeperName].errorf(elsewhere, name)
	}
	ours, _ := parseBrokers(own.text(brokersName))
	theirs, _ := parseBrokers(given.text(brokersName))
	if len(theirs) == 0 {
		return nil
	}
	shared := slices.DeleteFunc(theirs, func(addr string) bool { return !hasServer(ours, addr) })
	if len(shared) == 0 {
		return given[brokersName].errorf(elsewhere, name)
	}
	given[brokersName].text = strings.Join(shared, ",")
	return nil
}
