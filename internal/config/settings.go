// Package config turns flags, files and named clusters into one set of settings.
// No error, note or printed value of it holds a secret.
package config

import (
	"fmt"
	"sync/atomic"
	"time"

	"kwhere/internal/config/userstate"
	"kwhere/internal/httpapi"
	"kwhere/internal/kerberos"
	"kwhere/kafka"
	"kwhere/zkmeta"
)

// Flags are the global command-line flags, as typed.
type Flags struct {
	Cluster    string // -c
	Properties string // -F
	Brokers    string
	ZooKeeper  string
	Listener   string
	LogDirs    []string
	Registry   string
	Connect    string
	Overrides  []string // -X key=value
	Rewrites   []string
	Proxy      string
	ReadOnly   bool
	Timeout    time.Duration
	Theme      string
	// NoDefault ignores the config file's default cluster.
	NoDefault bool
	Reach     Reach
}

// persistentFlags keeps the flags that still hold when the user switches to another cluster.
func (f Flags) persistentFlags() Flags {
	return Flags{ReadOnly: f.ReadOnly, Timeout: f.Timeout, Theme: f.Theme}
}

// Format leaves out the flags that may hold a password.
func (f Flags) Format(to fmt.State, _ rune) {
	fmt.Fprintf(to, "flags -c %q -F %q, and %d of -X", f.Cluster, f.Properties, len(f.Overrides))
}

// Settings say which cluster to use and how.
type Settings struct {
	// Name is what the user calls the cluster; by default its first address.
	Name string
	// Color marks a named cluster. It is as the user wrote it, or empty.
	Color string
	// Demo marks a throw-away cluster, on which nothing needs confirming.
	Demo, Simulated bool

	Kafka kafka.Config
	// SecurityProtocol is PLAINTEXT, SSL, SASL_PLAINTEXT or SASL_SSL.
	SecurityProtocol string
	// Kerberos is set if the brokers' login is GSSAPI.
	Kerberos  *kerberos.Login
	ZooKeeper zkmeta.Config
	Listener  string
	LogDirs   []string
	// Registry and Connect have no URL unless one was given.
	Registry, Connect httpapi.Config
	// ConnectStatusTopic is empty unless the user named it.
	ConnectStatusTopic string
	// Producer holds the producer's settings, by the names that the user gave. Their values are not checked yet.
	Producer map[string]string
	// lines gives the file and line of each setting in Producer.
	lines map[string]string
	// Transactional is set if the settings ask for transactions. Nothing may be produced then.
	Transactional error
	Theme         string
	// ThemeDir is where the user's own themes are.
	ThemeDir string
	// State is where histories and the like outlast the program. The demo has none.
	State userstate.Folder
	// Persistent are the flags that also hold for a cluster that the user switches to.
	Persistent Flags
	// Notes are for the user to see once.
	Notes []string

	location      location
	commandLine   commandLine
	readOnlyEntry string // the named cluster's name, if it has read_only
	readOnlyCause *atomic.Pointer[string]
}

// HasCluster reports that brokers or ZooKeeper were given.
func (s Settings) HasCluster() bool { return len(s.Kafka.Brokers) > 0 || s.ZooKeeper.Connect != "" }
