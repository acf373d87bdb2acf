// Package config turns flags, files and named clusters into one set of settings.
package config

import (
	"context"
	"fmt"
	"strings"
	"time"

	"kwhere/internal/serde/registry"
	"kwhere/kafka"
	"kwhere/zkmeta"
)

// Flags are the global command-line flags, as typed.
type Flags struct {
	Brokers   string
	ZooKeeper string
	Listener  string
	LogDirs   []string
	Registry  string
	Overrides []string // -X key=value
	ReadOnly  bool
	Timeout   time.Duration
	Theme     string
}

// Settings say which cluster to use and how.
type Settings struct {
	// Name is what the user calls the cluster; by default its first address.
	Name string
	// Color marks a named cluster: a colour's name, #rrggbb, or empty.
	Color string
	// Demo marks a throw-away cluster, on which nothing needs confirming.
	Demo, Simulated bool

	Kafka kafka.Config
	// SecurityProtocol is PLAINTEXT, SSL, SASL_PLAINTEXT or SASL_SSL.
	SecurityProtocol string
	ZooKeeper        zkmeta.Config
	Listener         string
	LogDirs          []string
	// Registry has no URL unless one was given.
	Registry registry.Config
	// Producer holds the producer's settings, by the names that the user gave.
	Producer map[string]string
	Theme    string
	// ThemeDir is where the user's own themes are.
	ThemeDir string
	// Notes are for the user to see once.
	Notes []string
}

// HasCluster reports that brokers or ZooKeeper were given.
func (s Settings) HasCluster() bool { return len(s.Kafka.Brokers) > 0 || s.ZooKeeper.Connect != "" }

// Resolve checks the flags and applies them.
func Resolve(_ context.Context, flags Flags) (Settings, error) {
	settings := Settings{
		Kafka:            kafka.Config{ReadOnly: flags.ReadOnly, Timeout: flags.Timeout},
		SecurityProtocol: "PLAINTEXT",
		ZooKeeper:        zkmeta.Config{Connect: flags.ZooKeeper, Timeout: flags.Timeout},
		Listener:         flags.Listener, LogDirs: flags.LogDirs, Registry: registry.Config{URL: flags.Registry}, Theme: flags.Theme,
		Producer: map[string]string{},
	}
	for _, override := range flags.Overrides {
		name, value, ok := strings.Cut(override, "=")
		if !ok {
			return Settings{}, fmt.Errorf("-X takes name=value, as in -X acks=1")
		}
		settings.Producer[strings.TrimSpace(name)] = strings.TrimSpace(value)
	}
	if flags.ZooKeeper != "" {
		ensemble, err := zkmeta.ParseConnect(flags.ZooKeeper)
		if err != nil {
			return Settings{}, fmt.Errorf("-z: %w", err)
		}
		settings.Name = ensemble.Servers[0] + ensemble.Chroot
	}
	if flags.Brokers != "" {
		brokers, err := ParseBrokers(flags.Brokers)
		if err != nil {
			return Settings{}, fmt.Errorf("-b: %w", err)
		}
		settings.Kafka.Brokers, settings.Name = brokers, brokers[0]
	}
	return settings, nil
}
