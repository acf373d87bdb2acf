package cluster

import (
	"kwhere/internal/config"
	"kwhere/internal/serde/registry"
)

// OpenRegistry returns the Schema Registry of the settings, or nil if they name none.
// It needs no cluster, since records on disk are decoded too.
func OpenRegistry(settings config.Settings) (*registry.Client, error) {
	if settings.Registry.URL == "" {
		return nil, nil
	}
	return registry.New(settings.Registry)
}
