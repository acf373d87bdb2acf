package cli

import (
	"kwhere/internal/config"
	"kwhere/internal/console/topicrules"
	"kwhere/kafka/producer"
)

// forThroughput replaces those of Java's defaults that hold back a large input, unless the user has chosen them.
func forThroughput(c producer.Config, settings config.Settings, rules topicrules.Rules) producer.Config {
	if !settings.GivesProducer("batch.size") {
		c = rules.WithGrowingBatches(c)
	}
	// A socket sends at most its buffer in a round trip. The system grows one that was not set.
	if !settings.GivesProducer("send.buffer.bytes") {
		c.SendBuffer = -1
	}
	return c
}
