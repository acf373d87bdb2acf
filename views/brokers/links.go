// Package brokers lists the brokers and their disks, and drains and balances them.
package brokers

import (
	"kwhere/kafka"
	"kwhere/views/kit"
)

// Links lead to the screens of this package.
var Links = []kit.Link{
	kit.Offer(kit.Keyed("3", "brokers", ""), openBrokers),
	kit.Opens(openBroker),
	kit.Opens(openReplica),
	kit.Opens(askToDrain),
	kit.Opens(askToBalance),
	kit.Opens(askToElect),
	kit.Opens(askToThrottle),
	kit.NamedChange("drain a broker", "move every replica off it",
		func(s *kit.Session) { askToDrain(s, kit.Drain{Broker: kafka.NoBroker}) }),
	kit.NamedChange("balance the brokers", "even out their replicas and disks", func(s *kit.Session) { askToBalance(s, kit.Balance{}) }),
	kit.NamedChange("elect all leaders", "hand all partitions to their preferred leaders",
		func(s *kit.Session) { askToElect(s, kit.Election{}) }),
}
