package demo

import "kwhere/internal/config"

// Settings returns base aimed at the demo: through ZooKeeper where it has one,
// and with none of base's addresses or credentials.
func (c *Cluster) Settings(base config.Settings) config.Settings {
	settings := config.Settings{
		Name: "demo", Demo: true, Simulated: c.Simulated, SecurityProtocol: "PLAINTEXT", LogDirs: c.LogDirs,
		Producer: base.Producer, Theme: base.Theme, ThemeDir: base.ThemeDir, Persistent: base.Persistent,
	}
	settings.Kafka.ReadOnly, settings.Kafka.Timeout = base.Kafka.ReadOnly, base.Kafka.Timeout
	settings.ZooKeeper.Connect, settings.Connect.URL = c.ZooKeeper, c.Connect
	if c.ZooKeeper == "" {
		settings.Kafka.Brokers = c.Brokers
	}
	return settings
}
