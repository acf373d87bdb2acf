package config

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"kwhere/internal/config/configfile"
)

// commandLine is the flags that lead to a cluster, and the names of those that are left out since they may hold a secret.
type commandLine struct{ flags, leftOut []string }

// ConnectionFlags returns the flags with which a command reaches the same cluster. They hold no secret:
// leftOut names the flags that the user has to add again.
func (s Settings) ConnectionFlags() (flags, leftOut []string) {
	line := s.commandLine
	if line.flags == nil && line.leftOut == nil { // the demo's
		line.add("-b", strings.Join(s.Kafka.Brokers, ","))
		line.add("-z", s.ZooKeeper.Connect)
	}
	return slices.Clone(line.flags), line.leftOut
}

// shownSettings never hold a secret. Any other might, such as a misspelt password or the command that fetches one.
var shownSettings = []string{
	"bootstrap.servers", "metadata.broker.list", "client.id", "security.protocol", "sasl.mechanism", "sasl.mechanisms", "sasl.username",
	"ssl.ca.location", "ssl.certificate.location", "ssl.key.location", "ssl.keystore.location", "ssl.keystore.type",
	"ssl.truststore.location", "ssl.truststore.type", "ssl.endpoint.identification.algorithm",
}

func newCommandLine(flags Flags, named configfile.Cluster) (line commandLine) {
	line.add("-c", named.Name)
	properties := configfile.Locate(flags.Properties, currentDir)
	if named.Name != "" {
		named = configfile.Cluster{} // -c brings all of it
	}
	line.addPath("-F", cmp.Or(properties, configfile.Locate(named.Properties, configfile.Dir())))
	line.addAddress("-b", cmp.Or(flags.Brokers, named.Brokers))
	line.addAddress("-z", cmp.Or(flags.ZooKeeper, named.ZooKeeper))
	line.add("--listener", cmp.Or(flags.Listener, named.Listener))
	line.addAddress("--registry", cmp.Or(flags.Registry, named.Registry))
	line.addAddress("--proxy", cmp.Or(flags.Proxy, named.Proxy))
	for _, rule := range slices.Concat(flags.Rewrites, named.Rewrites) {
		line.add("--rewrite", rule)
	}
	for _, dir := range logDirs(flags, named) {
		line.addPath("--log-dir", dir)
	}
	for _, setting := range named.Settings {
		line.addSetting(setting.Name, setting.Value.Text, setting.Value.IsElsewhere())
	}
	for _, override := range flags.Overrides {
		if name, text, err := splitOverride(override); err == nil {
			line.addSetting(name, text, false)
		}
	}
	return line
}

func (l *commandLine) add(flag, value string) {
	if value != "" {
		l.flags = append(l.flags, flag, value)
	}
}

// addPath makes a path hold in any folder.
func (l *commandLine) addPath(flag, path string) {
	if absolute, err := filepath.Abs(path); err == nil && path != "" {
		path = absolute
	}
	l.add(flag, path)
}

// addAddress leaves out a URL with a login or a query.
func (l *commandLine) addAddress(flag, address string) {
	if strings.ContainsAny(address, "@?#") {
		l.leftOut = append(l.leftOut, flag)
	} else {
		l.add(flag, address)
	}
}

func (l *commandLine) addSetting(name, text string, elsewhere bool) {
	if slices.Contains(shownSettings, strings.ToLower(name)) && !elsewhere {
		l.add("-X", name+"="+text)
	} else {
		l.leftOut = append(l.leftOut, strings.TrimSpace("-X "+safeName(name)))
	}
}
