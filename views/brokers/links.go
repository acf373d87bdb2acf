// Package brokers lists the brokers and their disks.
package brokers

import "kwhere/views/kit"

// Links lead to the screens of this package.
var Links = []kit.Link{
	kit.Offer(kit.Keyed("3", "brokers", ""), openBrokers),
	kit.Opens(openBroker),
	kit.Opens(openReplica),
}
