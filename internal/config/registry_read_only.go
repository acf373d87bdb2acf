package config

import (
	"context"
	"fmt"
	"slices"

	"kwhere/internal/config/configfile"
)

// RegistryReadOnlyCause says why the registry must not be written although the cluster may be: a saved read-only cluster
// names it. As with brokers, a saved cluster that has the registry and is not read-only may change it.
func (s Settings) RegistryReadOnlyCause() string {
	file, err := configfile.Load()
	if err != nil && configfile.MayHaveReadOnly() {
		return fmt.Sprintf("the config file may mark this registry as read-only, so mend it first: %v", err)
	}
	ours, cause := originsOf(s.Registry.URL), ""
	for _, c := range file.Clusters {
		urls := c.Registry
		if vs, err := readCluster(context.Background(), c, func(name string) bool { return name == registryName }); err == nil {
			urls = vs.peek(registryName).text
		}
		switch shared := slices.ContainsFunc(originsOf(urls), func(origin string) bool { return slices.Contains(ours, origin) }); {
		case shared && c.ReadOnly:
			cause = "this is the registry of the read-only cluster " + c.Name
		case shared && c.Name == s.Name:
			return ""
		}
	}
	return cause
}
