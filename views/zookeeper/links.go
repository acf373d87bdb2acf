// Package zookeeper browses the znodes.
package zookeeper

import "kwhere/views/kit"

// Links lead to the screens of this package.
var Links = []kit.Link{
	kit.Offer(kit.Keyed("4", "zookeeper", ""), openZooKeeper).Needing(needsZooKeeper),
}
