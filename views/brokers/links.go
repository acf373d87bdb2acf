// Package brokers lists the brokers and their disks, and drains and balances them.
package brokers

import "kwhere/views/kit"

// Links lead to the screens of this package.
var Links = []kit.Link{
	kit.Offer(kit.Keyed("3", "brokers", ""), openBrokers),
	kit.Opens(openBroker),
	kit.Opens(openReplica),
	kit.Opens(askToDrain),
	kit.Opens(askToBalance),
	kit.Opens(askToElect),
	kit.Opens(askToThrottle),
}
